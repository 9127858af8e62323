//! A word's list: the documents that have it, in every slot, and where it stands in them.
//!
//! With a list for each slot, as tantivy keeps them, a query of two words and their forms opens forty.
//! A list here is an *outline* and then the *positions*. The outline has, as numbers of varying length,
//! the count of its slots, each slot's number, and the count of its entries; then the entries, in blocks.
//! An entry is one slot of one document. A block is:
//!
//! - unless it is the last, how far it advances the document number, and the bytes of its positions;
//! - a byte each for the bits that the numbers of two arrays take;
//! - for each entry, the distance from the document before, and the slot's place in the outline;
//! - for each entry, its [`Size`].

mod read;
#[cfg(test)]
mod tests;
mod write;

pub use read::{Cursor, List, Run};
pub use write::{ListWriter, Written, pack_spots};

const BLOCK_ENTRIES: u32 = 64;
/// So many bytes follow the last list, so that any number can be read as a word of memory.
pub const PADDING: usize = 8;

/// Where a list lies among all of a segment's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub start: usize,
    pub outline_bytes: usize,
    pub position_bytes: usize,
}

impl Extent {
    pub fn end(self) -> usize {
        self.start.saturating_add(self.outline_bytes).saturating_add(self.position_bytes)
    }
}

/// How an entry's positions are packed: each as its distance from the one before and then its marks,
/// all in the same number of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

impl Size {
    fn new(count: usize, bits: u8, mark_bits: u8) -> Self {
        Self((count as u64 - 1) << 7 | u64::from(mark_bits) << 5 | u64::from(bits - 1))
    }

    #[inline]
    pub fn count(self) -> u32 {
        ((self.0 >> 7) as u32).saturating_add(1)
    }

    #[inline]
    fn bits(self) -> u8 {
        (self.0 as u8 & 31) + 1
    }

    #[inline]
    fn mark_bits(self) -> u8 {
        self.0 as u8 >> 5 & 3
    }

    #[inline]
    pub fn bytes(self) -> usize {
        (self.count() as usize * usize::from(self.bits())).div_ceil(8)
    }
}

/// The bits that tell so many slots apart.
fn slot_bits(slots: usize) -> u8 {
    slots.next_power_of_two().ilog2() as u8
}
