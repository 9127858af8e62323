//! Classifies eight bytes of text at once, so that a word's end costs no branch for each of its letters.

const ONES: u64 = u64::MAX / 0xff;
const TOPS: u64 = ONES << 7;

/// Some of eight bytes, as the top bit of each.
#[derive(Clone, Copy)]
pub struct Flags(u64);

impl Flags {
    #[inline]
    pub fn any(self) -> bool {
        self.0 != 0
    }

    #[inline]
    pub fn count(self) -> u32 {
        ((self.0 >> 7).wrapping_mul(ONES) >> 56) as u32
    }

    /// How many bytes in a row, from the first.
    #[inline]
    pub fn leading(self) -> usize {
        (!self.0 & TOPS).trailing_zeros() as usize / 8
    }

    /// Those that another doesn't follow. The last byte is never one.
    #[inline]
    pub fn run_ends(self) -> Self {
        Self(self.0 & !(self.0 >> 8) & (TOPS >> 8))
    }

    /// Those that stand in the leading row of another set.
    #[inline]
    pub fn within_leading(self, row: Self) -> Self {
        let others = !row.0 & TOPS;
        Self(self.0 & others.wrapping_sub(1) & !others)
    }
}

#[derive(Clone, Copy)]
pub struct Eight(u64);

impl Eight {
    pub const BYTES: usize = size_of::<u64>();

    /// The first of some bytes, with zeros past their end.
    #[inline]
    pub fn of(bytes: &[u8]) -> Self {
        let padded = || bytes.iter().rev().fold(0, |eight, &byte| eight << 8 | u64::from(byte));
        Self(bytes.first_chunk().map_or_else(padded, |&eight| u64::from_le_bytes(eight)))
    }

    #[inline]
    pub fn is_ascii(self) -> bool {
        self.0 & TOPS == 0
    }

    /// Of ASCII.
    #[inline]
    pub fn alphanumerics(self) -> Flags {
        Flags(Self(self.0 | (ONES * 0x20)).between(b'a', b'z').0 | self.between(b'0', b'9').0)
    }

    /// Of ASCII.
    #[inline]
    pub fn capitals(self) -> Flags {
        self.between(b'A', b'Z')
    }

    /// Seven bits and the sum added to them never carry into the next byte.
    #[inline]
    fn between(self, first: u8, last: u8) -> Flags {
        let reaches = |least: u8| (self.0 & !TOPS) + ONES * u64::from(0x80 - least);
        Flags(reaches(first) & !reaches(last + 1) & !self.0 & TOPS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_classified_in_every_place() {
        for (byte, at) in (0..=u8::MAX).flat_map(|byte| (0..Eight::BYTES).map(move |at| (byte, at))) {
            let mut bytes = *b"abcd1234";
            bytes[at] = byte;
            let eight = Eight::of(&bytes);
            assert_eq!(eight.is_ascii(), byte.is_ascii());
            assert_eq!(eight.capitals().count(), u32::from(byte.is_ascii_uppercase()));
            assert_eq!(eight.alphanumerics().leading(), if byte.is_ascii_alphanumeric() { 8 } else { at });
            assert_eq!(Eight::of(&b"abcd1234"[..at]).alphanumerics().leading(), at);
        }
    }
}
