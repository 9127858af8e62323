//! A word's list: the documents that have it, in every slot, and where it stands in them.
//!
//! With a list for each slot, as tantivy keeps them, a query of two words and their forms opens forty.
//! A list here is an *outline* and then the *positions*. The outline has, as numbers of varying length,
//! the count of its slots, each slot's number, the count of its entries, and if those fill more than a
//! block its [`Totals`]; then the entries, in blocks.
//! An entry is one slot of one document. A block is:
//!
//! - unless it is the last, how far it advances the document number, and the bytes of its positions;
//! - a byte each for the bits that the numbers of three arrays take;
//! - for each entry, the distance from the document before;
//! - for each entry, its count less one;
//! - for each entry, the place of its slot in the outline, and its [`Size::widths`].

mod read;
#[cfg(test)]
mod tests;
mod write;

pub use read::{Cursor, List, Run};
pub use write::{ListWriter, Written, pack_spots, take_spots};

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

/// Of a whole list, so that a search needn't read it all to count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Totals {
    pub documents: u64,
    pub hits: u64,
}

/// How an entry's positions are packed: each as its distance from the one before and then its marks,
/// all in the same number of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub count: u32,
    /// Five bits for a position's bits less one, and then two for those of them that its marks take.
    pub widths: u8,
}

const WIDTHS_BITS: u32 = 7;

impl Size {
    #[inline]
    fn bits(self) -> u8 {
        (self.widths & 31) + 1
    }

    #[inline]
    fn mark_bits(self) -> u8 {
        self.widths >> 5 & 3
    }

    #[inline]
    pub fn bytes(self) -> usize {
        (self.count as usize * usize::from(self.bits())).div_ceil(8)
    }
}
