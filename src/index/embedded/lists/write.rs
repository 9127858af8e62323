//! Packs lists.

use std::io::{self, Write};
use std::ops::BitOr;

use tantivy::DocId;
use tantivy_bitpacker::compute_num_bits;

use super::{Extent, Size, WIDTHS_BITS};
use crate::index::numbers::{GROUP, push_bits, push_varying, take_varying};
use crate::index::term::{Slot, Spot};

/// Appends the size of an entry, and then its positions, which ascend and are at least one.
pub fn pack_spots(bytes: &mut Vec<u8>, spots: &[Spot]) {
    let steps = || {
        let mut previous = 0;
        spots
            .iter()
            .map(move |it| (it.position() - std::mem::replace(&mut previous, it.position()), it.marks()))
    };
    let (all_steps, all_marks) = steps().fold((1, 0), |all, (step, marks)| (all.0 | step, all.1 | marks));
    let mark_bits = compute_num_bits(all_marks.into());
    let bits = compute_num_bits(all_steps.into()) + mark_bits;
    push_varying(bytes, spots.len() as u64);
    bytes.push(mark_bits << 5 | (bits - 1));
    push_bits(bytes, steps().map(|(step, marks)| step << mark_bits | u32::from(marks)), bits);
}

/// Moves past what [`pack_spots`] has appended.
#[inline]
pub fn take_spots<'a>(bytes: &mut &'a [u8]) -> Option<(Size, &'a [u8])> {
    let size = Size { count: take_varying(bytes)? as u32, widths: *bytes.split_off_first()? };
    Some((size, bytes.split_off(..size.bytes())?))
}

/// Writes lists one after another.
#[derive(Default)]
pub struct ListWriter {
    written: usize,
    /// Each with its count of documents.
    slots: Vec<(Slot, u32)>,
    entries: Vec<Entry>,
    positions: Vec<u8>,
    outline: Vec<u8>,
}

struct Entry {
    doc: DocId,
    /// Its place in `slots`.
    slot: u32,
    size: Size,
}

/// What the lexicon keeps of a list.
pub struct Written {
    pub extent: Extent,
    /// Of the slot that readers see in the most documents.
    pub documents: u32,
}

impl ListWriter {
    /// Adds to the list in hand. Documents don't descend.
    #[inline]
    pub fn add(&mut self, doc: DocId, slot: Slot, size: Size, positions: &[u8]) {
        let place = self.slots.iter().position(|known| known.0 == slot).unwrap_or_else(|| {
            self.slots.push((slot, 0));
            self.slots.len() - 1
        });
        self.slots[place].1 += 1;
        self.entries.push(Entry { doc, slot: place as u32, size });
        self.positions.extend_from_slice(positions);
    }

    /// Writes the list in hand, unless it is empty, and begins the next.
    pub fn finish(&mut self, file: &mut impl Write) -> io::Result<Option<Written>> {
        if self.entries.is_empty() {
            return Ok(None);
        }
        self.pack_outline();
        file.write_all(&self.outline)?;
        file.write_all(&self.positions)?;
        let extent = Extent {
            start: self.written,
            outline_bytes: self.outline.len(),
            position_bytes: self.positions.len(),
        };
        let shown = self.slots.drain(..).filter(|(slot, _)| slot.kind.is_shown());
        let documents = shown.map(|(_, documents)| documents).max().unwrap_or(0);
        self.written = extent.end();
        self.entries.clear();
        self.positions.clear();
        Ok(Some(Written { extent, documents }))
    }

    fn pack_outline(&mut self) {
        let outline = &mut self.outline;
        outline.clear();
        push_varying(outline, self.slots.len() as u64);
        self.slots.iter().for_each(|(slot, _)| push_varying(outline, slot.number() as u64));
        push_varying(outline, self.entries.len() as u64);
        if self.entries.len() > GROUP {
            push_varying(outline, self.entries.chunk_by(|a, b| a.doc == b.doc).count() as u64);
            push_varying(outline, self.entries.iter().map(|entry| u64::from(entry.size.count)).sum());
        }
        let (mut blocks, mut before) = (self.entries.chunks(GROUP), 0);
        while let Some(block @ [.., last]) = blocks.next() {
            if blocks.len() > 0 {
                push_varying(outline, (last.doc - before).into());
                push_varying(outline, block.iter().map(|entry| entry.size.bytes() as u64).sum());
            }
            let mut arrays = [[0; GROUP]; 3];
            for (at, &Entry { doc, slot, size }) in block.iter().enumerate() {
                arrays[0][at] = doc - std::mem::replace(&mut before, doc);
                arrays[1][at] = size.count - 1;
                arrays[2][at] = slot << WIDTHS_BITS | u32::from(size.widths);
            }
            let arrays = arrays.each_ref().map(|array| array[..block.len()].iter().copied());
            let bits = arrays.clone().map(|array| compute_num_bits(array.fold(0, BitOr::bitor).into()));
            outline.extend(bits);
            arrays.into_iter().zip(bits).for_each(|(array, bits)| push_bits(outline, array, bits));
        }
    }
}
