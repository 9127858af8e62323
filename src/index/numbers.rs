//! The forms of numbers in an index, which are read where they lie.

use std::ops::Range;

use bitpacking::{BitPacker as _, BitPacker1x};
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

    /// The place of piece number `at`, where the numbers are the pieces' ends.
    #[inline]
    pub fn span(self, at: usize) -> Option<Range<usize>> {
        let start = at.checked_sub(1).map_or(Some(0), |before| self.get(before))?;
        Some(start..self.get(at)?).filter(|span| span.start <= span.end)
    }

    /// The place of the first of these ascending numbers that exceeds `value`.
    pub fn first_above(self, value: usize) -> usize {
        self.0.partition_point(|&bytes| u32::from_le_bytes(bytes) as usize <= value)
    }
}

/// Adds a number to such an array.
pub fn push_number(array: &mut Vec<u8>, number: usize) {
    array.extend_from_slice(&(number as u32).to_le_bytes());
}

pub fn set_number(array: &mut [u8], at: usize, number: usize) {
    array.as_chunks_mut().0[at] = (number as u32).to_le_bytes();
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
pub fn push_bits(bytes: &mut Vec<u8>, mut numbers: impl Iterator<Item = u32>, bits: u8) {
    let mut packer = BitPacker::new();
    (numbers.try_for_each(|number| packer.write(number.into(), bits, bytes)))
        .and_then(|()| packer.flush(bytes))
        .expect("writing to memory can't fail");
}

/// So many such numbers are read at a time. They fill whole bytes.
pub const GROUP: usize = BitPacker1x::BLOCK_LEN;
pub type Group = [u32; GROUP];

/// Reads the next `count` numbers into a group, and moves past them. Those past the end of `bytes` are 0.
#[inline]
pub fn take_bits(bytes: &mut &[u8], count: usize, bits: u8, group: &mut Group) {
    let (bits, size) = (bits.min(32), count * usize::from(bits));
    match bytes.first_chunk() {
        // Most lists are short, and most words stand once or twice in a document.
        Some(&word) if count <= 4 && size <= 64 => {
            let (mut word, mask) = (u64::from_le_bytes(word), (1 << bits) - 1);
            for number in &mut group[..4] {
                (*number, word) = ((word & mask) as u32, word >> bits);
            }
        }
        _ => unpack(bytes, bits, group),
    }
    *bytes = bytes.get(size.div_ceil(8)..).unwrap_or_default();
}

/// The library reads a whole group, as words in the machine's order.
fn unpack(bytes: &[u8], bits: u8, group: &mut Group) {
    let (size, mut words) = (GROUP / 8 * usize::from(bits), None);
    let whole = bytes.get(..size).filter(|_| cfg!(target_endian = "little")).unwrap_or_else(|| {
        let (words, size) = (words.insert([0; size_of::<Group>()]), size.min(bytes.len()));
        words[..size].copy_from_slice(&bytes[..size]);
        words.as_chunks_mut().0.iter_mut().for_each(|word| *word = u32::from_le_bytes(*word).to_ne_bytes());
        words
    });
    BitPacker1x::new().decompress(whole, group, bits);
}

/// Has serde write a slice in one piece rather than byte by byte.
pub fn as_bytes<S: serde::Serializer>(bytes: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
