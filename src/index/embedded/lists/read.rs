//! Reads lists. Whatever bytes a damaged one has, it ends early or fails, within the time of a sound one.

use std::ops::Range;
use std::sync::OnceLock;

use tantivy::DocId;
use tantivy::directory::{FileSlice, OwnedBytes};

use super::{Extent, Size, Totals, WIDTHS_BITS};
use crate::index::embedded::file::read;
use crate::index::error::{Error, Result};
use crate::index::numbers::{GROUP, Group, take_bits, take_varying};
use crate::index::term::{Slot, Spot};

/// Copying so much costs less than asking for the positions of each of a few dozen documents.
const SHORT_BYTES: usize = 40 << 10;

pub struct List {
    /// An entry names its slot by the place here.
    pub slots: Vec<Slot>,
    pub entries: usize,
    /// Only a long list has them.
    pub totals: Option<Totals>,
    /// The blocks, and what follows them: of a short list, all its positions.
    bytes: OwnedBytes,
    /// Where the positions start in `bytes`, and where they lie in the file.
    positions_start: usize,
    positions: Range<usize>,
    /// Those of a long list, once all are wanted.
    all_positions: OnceLock<OwnedBytes>,
}

/// An entry of the document that a [`Cursor`] has reached.
#[derive(Clone, Copy)]
pub struct Run {
    /// Its place in [`List::slots`].
    pub slot: usize,
    pub size: Size,
    /// Where its bytes start among the list's positions.
    pub start: usize,
}

impl Run {
    pub fn end(self) -> usize {
        self.start + self.size.bytes()
    }

    /// Reads at least the first so many of its spots, and all up to a position. `bytes` begin with them.
    pub fn unpack(self, mut bytes: &[u8], (least, until): (usize, u32), spots: &mut Vec<Spot>) {
        let (mut left, mut group, mut position) = (self.size.count as usize, [0; GROUP], 0u32);
        let (mark_bits, marks) = (self.size.mark_bits(), (1 << self.size.mark_bits()) - 1);
        spots.clear();
        while left > 0 && (spots.len() < least || position <= until) {
            let count = left.min(GROUP);
            take_bits(&mut bytes, count, self.size.bits(), &mut group);
            let mut reached = position;
            spots.extend(group[..count].iter().map(move |number| {
                reached = reached.wrapping_add(number >> mark_bits);
                Spot::new(reached, (number & marks) as u8)
            }));
            (left, position) = (left - count, spots[spots.len() - 1].position());
        }
    }
}

fn damaged() -> Error {
    Error::Damaged("a word's list is garbled".into())
}

impl List {
    /// `file` has all the lists.
    pub fn open(file: &FileSlice, extent: Extent) -> Result<Self> {
        let positions = extent.start.saturating_add(extent.outline_bytes)..extent.end();
        let is_short = extent.end() - extent.start <= SHORT_BYTES;
        let end = if is_short { positions.end } else { positions.start };
        let mut bytes = read(file, extent.start..end)?;
        let mut rest = &bytes[..extent.outline_bytes];
        let mut number = || take_varying(&mut rest).ok_or_else(damaged);
        let slots = (0..number()?).map(|_| Slot::numbered(number()? as usize).ok_or_else(damaged));
        let (slots, entries) = (slots.collect::<Result<_>>()?, number()? as u32 as usize);
        let totals =
            if entries > GROUP { Some(Totals { documents: number()?, hits: number()? }) } else { None };
        let positions_start = rest.len();
        bytes.advance(extent.outline_bytes - positions_start);
        Ok(Self { slots, entries, totals, bytes, positions_start, positions, all_positions: OnceLock::new() })
    }

    /// Lists sort by it as their words do.
    pub fn place(&self) -> usize {
        self.positions.start
    }

    pub fn position_bytes(&self) -> usize {
        self.positions.len()
    }

    #[inline(always)]
    pub fn for_each_block(&self, mut each: impl FnMut(&Block)) {
        let mut cursor = self.cursor();
        while cursor.enter_block(0).is_some() {
            each(&cursor.block);
        }
    }

    /// Passes on each entry's document, the place of its slot, and its size.
    pub fn for_each(&self, mut each: impl FnMut(DocId, usize, Size)) {
        self.for_each_block(|block| block.entries().for_each(|(doc, slot, size)| each(doc, slot, size)));
    }

    /// Likewise, with the slot itself and the packed positions.
    pub fn for_each_packed(
        &self,
        file: &FileSlice,
        mut each: impl FnMut(DocId, Slot, Size, &[u8]),
    ) -> Result<()> {
        self.load_positions(file)?;
        let (mut rest, mut is_whole) = (self.loaded_positions().unwrap_or_default(), true);
        self.for_each(|doc, slot, size| match (self.slots.get(slot), rest.split_off(..size.bytes())) {
            (Some(&slot), Some(positions)) => each(doc, slot, size, positions),
            _ => is_whole = false,
        });
        (is_whole && rest.is_empty()).then_some(()).ok_or_else(damaged)
    }

    pub fn cursor(&self) -> Cursor<'_> {
        let block = Block { length: 0, docs: [0; GROUP], counts: [0; GROUP], slots: [0; GROUP] };
        Cursor { block, at: 0, start: 0, rest: &self.bytes, rest_entries: self.entries, next: (0, 0) }
    }

    /// For those who will read the positions of many documents.
    pub fn load_positions(&self, file: &FileSlice) -> Result<()> {
        if self.loaded_positions().is_none() {
            let all = read(file, self.positions.clone())?;
            self.all_positions.get_or_init(|| all);
        }
        Ok(())
    }

    #[inline]
    fn loaded_positions(&self) -> Option<&[u8]> {
        let beside = self.bytes.get(self.positions_start..).filter(|bytes| !bytes.is_empty());
        beside.or_else(|| self.all_positions.get().map(|bytes| &bytes[..]))
    }

    /// Passes on each of a document's runs, with bytes that begin with its positions.
    #[inline]
    pub fn read_runs(&self, file: &FileSlice, runs: &[Run], mut each: impl FnMut(Run, &[u8])) -> Result<()> {
        let (Some(first), Some(last)) = (runs.first(), runs.last()) else { return Ok(()) };
        if last.end() > self.positions.len()
            || runs.iter().any(|run| run.start < first.start || run.end() > last.end())
        {
            return Err(damaged());
        }
        let (start, part) = (self.positions.start + first.start, &mut None);
        let bytes = match self.loaded_positions() {
            Some(all) => &all[first.start..],
            None => part.insert(read(file, start..self.positions.start + last.end())?),
        };
        runs.iter().for_each(|&run| each(run, &bytes[run.start - first.start..]));
        Ok(())
    }
}

/// Some entries, unpacked.
pub struct Block {
    length: usize,
    docs: Group,
    /// These two as they are packed.
    counts: Group,
    slots: Group,
}

impl Block {
    /// Each one's document, the place of its slot, and its size.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (DocId, usize, Size)> {
        (0..self.length.min(GROUP)).map(|at| self.entry(at))
    }

    #[inline]
    fn entry(&self, at: usize) -> (DocId, usize, Size) {
        let size = Size {
            count: self.counts[at].wrapping_add(1),
            widths: self.slots[at] as u8 & !(1 << WIDTHS_BITS),
        };
        (self.docs[at], (self.slots[at] >> WIDTHS_BITS) as usize, size)
    }
}

/// Finds the entries of ascending documents.
pub struct Cursor<'a> {
    block: Block,
    /// The block's next entry, and where its positions start.
    at: usize,
    start: usize,
    /// The blocks that follow.
    rest: &'a [u8],
    rest_entries: usize,
    /// The document before the next block, and where that block's positions start.
    next: (DocId, usize),
}

impl Cursor<'_> {
    /// Appends a document's entries.
    pub fn find(&mut self, sought: DocId, runs: &mut Vec<Run>) {
        if self.rest_entries > 0 && self.next.0 < sought {
            self.at = GROUP;
        }
        while self.at < self.block.length || self.enter_block(sought).is_some() {
            let mut start = self.start;
            for at in self.at..self.block.length.min(GROUP) {
                let (doc, slot, size) = self.block.entry(at);
                if doc > sought {
                    return (self.at, self.start) = (at, start);
                } else if doc == sought {
                    runs.push(Run { slot, size, start });
                }
                start += size.bytes();
            }
            self.at = GROUP;
        }
    }

    /// Moves to the next block that doesn't end before a document.
    fn enter_block(&mut self, sought: DocId) -> Option<()> {
        loop {
            let length = Some(self.rest_entries.min(GROUP)).filter(|&entries| entries > 0)?;
            self.rest_entries -= length;
            let (mut doc, start) = self.next;
            if self.rest_entries > 0 {
                let (advance, bytes) = (take_varying(&mut self.rest)?, take_varying(&mut self.rest)?);
                self.next = (doc.checked_add(advance as u32)?, start.checked_add(bytes as u32 as usize)?);
            }
            let (bits, arrays) = self.rest.split_first_chunk::<3>()?;
            if self.rest_entries > 0 && self.next.0 < sought {
                self.rest = arrays.get(bits.iter().map(|&bits| GROUP / 8 * usize::from(bits)).sum()..)?;
                continue;
            }
            (self.rest, self.at, self.start, self.block.length) = (arrays, 0, start, length);
            let Block { docs, counts, slots, .. } = &mut self.block;
            for (array, &bits) in [&mut *docs, counts, slots].into_iter().zip(bits) {
                take_bits(&mut self.rest, length, bits, array);
            }
            for step in &mut docs[..length] {
                doc = doc.wrapping_add(*step);
                *step = doc;
            }
            return Some(());
        }
    }
}
