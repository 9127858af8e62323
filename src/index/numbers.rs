//! The forms of numbers in an index, which are read where they lie.

use tantivy_bitpacker::BitPacker;

/// The little-endian `u32`s in some bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Numbers<'a>(&'a [[u8; 4]]);

impl<'a> Numbers<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0)
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn get(self, at: usize) -> Option<usize> {
        self.0.get(at).map(|&bytes| u32::from_le_bytes(bytes) as usize)
    }

    pub fn iter(self) -> impl Iterator<Item = u32> + 'a {
        self.0.iter().map(|&bytes| u32::from_le_bytes(bytes))
    }

    /// Piece number `at` of `bytes`, where the numbers are the pieces' ends.
    #[inline]
    pub fn piece(self, bytes: &[u8], at: usize) -> Option<&[u8]> {
        let start = at.checked_sub(1).map_or(Some(0), |before| self.get(before))?;
        bytes.get(start..self.get(at)?)
    }

    /// The place of the first of these ascending numbers that exceeds `value`. It lies at `from` or
    /// later, and is found the sooner the nearer it is.
    pub fn first_above(self, value: usize, from: usize) -> usize {
        let mut reach = 1;
        while self.get(from + reach).is_some_and(|number| number <= value) {
            reach *= 4;
        }
        let near = self.0.get(from..self.len().min(from + reach)).unwrap_or_default();
        from + near.partition_point(|&bytes| u32::from_le_bytes(bytes) as usize <= value)
    }
}

/// Adds a number to such an array.
pub fn push_number(array: &mut Vec<u8>, number: usize) {
    array.extend_from_slice(&(number as u32).to_le_bytes());
}

/// Seven bits a byte, the lowest first; the last byte has its top bit set. tantivy's arena does the same.
#[inline]
pub fn push_varying(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 & 0x7f);
        number >>= 7;
    }
    bytes.push(number as u8 | 0x80);
}

#[inline]
pub fn take_varying(bytes: &mut &[u8]) -> Option<u64> {
    let (mut number, mut shift) = (0, 0u32);
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f).wrapping_shl(shift);
        if byte >= 0x80 {
            return Some(number);
        }
        shift = shift.wrapping_add(7);
    }
}

/// Appends numbers of so many bits each, and fills up the last byte.
#[inline]
pub fn push_bits(bytes: &mut Vec<u8>, mut numbers: impl Iterator<Item = u64>, bits: u8) {
    let mut packer = BitPacker::new();
    (numbers.try_for_each(|number| packer.write(number, bits, bytes)))
        .and_then(|()| packer.flush(bytes))
        .expect("writing to memory can't fail");
}

/// Reads such numbers in turn. Eight more bytes must follow them, or the last are read as 0.
#[derive(Clone, Copy, Default)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
    bits: u8,
    mask: u64,
}

impl<'a> Bits<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], bits: u8) -> Self {
        Self { bytes, at: 0, bits, mask: (1 << bits.min(56)) - 1 }
    }

    #[inline]
    pub fn take(&mut self) -> u64 {
        let (byte, bit) = (self.at / 8, self.at % 8);
        self.at += usize::from(self.bits);
        let word = self.bytes.get(byte..byte + 8).and_then(|word| word.try_into().ok());
        word.map_or(0, u64::from_le_bytes) >> bit & self.mask
    }
}

/// Has serde write a slice in one piece rather than byte by byte.
pub fn as_bytes<S: serde::Serializer>(bytes: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
