//! Reads lists. Whatever bytes a damaged one has, it ends early or fails, within the time of a sound one.

use std::ops::Range;
use std::sync::OnceLock;

use tantivy::DocId;
use tantivy::directory::{FileSlice, OwnedBytes};

use super::{BLOCK_ENTRIES, Extent, PADDING, Size, slot_bits};
use crate::index::embedded::file::{MAX_COPIED_BYTES, read};
use crate::index::error::{Error, Result};
use crate::index::numbers::{Bits, take_varying};
use crate::index::term::{Slot, Spot};

pub struct List {
    /// An entry names its slot by the place here.
    pub slots: Vec<Slot>,
    entries: u32,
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

    /// `bytes` begin with its positions.
    #[inline]
    pub fn spots(self, bytes: &[u8]) -> impl Iterator<Item = Spot> {
        let (mark_bits, mut position) = (self.size.mark_bits(), 0u32);
        let mut numbers = Bits::new(bytes, self.size.bits());
        (0..self.size.count()).map(move |_| {
            let number = numbers.take() as u32;
            position = position.wrapping_add(number >> mark_bits);
            Spot::new(position, (number & ((1 << mark_bits) - 1)) as u8)
        })
    }
}

fn damaged() -> Error {
    Error::Damaged("a word's list is garbled".into())
}

impl List {
    /// `file` has all the lists.
    pub fn open(file: &FileSlice, extent: Extent) -> Result<Self> {
        let positions = extent.start.saturating_add(extent.outline_bytes)..extent.end();
        let is_short = extent.end() - extent.start + PADDING <= MAX_COPIED_BYTES;
        let end = if is_short { positions.end } else { positions.start };
        let mut bytes = read(file, extent.start..end.saturating_add(PADDING))?;
        let mut rest = &bytes[..extent.outline_bytes];
        let mut head = || {
            let slots =
                (0..take_varying(&mut rest)?).map(|_| Slot::numbered(take_varying(&mut rest)? as usize));
            Some((slots.collect::<Option<_>>()?, take_varying(&mut rest)? as u32))
        };
        let ((slots, entries), positions_start) = (head().ok_or_else(damaged)?, rest.len());
        bytes.advance(extent.outline_bytes - positions_start);
        Ok(Self { slots, entries, bytes, positions_start, positions, all_positions: OnceLock::new() })
    }

    /// Lists sort by it as their words do.
    pub fn place(&self) -> usize {
        self.positions.start
    }

    pub fn position_bytes(&self) -> usize {
        self.positions.len()
    }

    /// Passes on each entry's document, the place of its slot, and its size.
    #[inline]
    pub fn for_each(&self, mut each: impl FnMut(DocId, usize, Size)) {
        let mut cursor = self.cursor();
        while cursor.enter_block(0).is_some() {
            let mut block = cursor.block;
            for _ in 0..block.left {
                let (doc, slot, size) = block.take();
                each(doc, slot, size);
            }
        }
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
        (is_whole && rest.len() == PADDING).then_some(()).ok_or_else(damaged)
    }

    pub fn cursor(&self) -> Cursor<'_> {
        let block = Block { slot_bits: slot_bits(self.slots.len()), ..Block::default() };
        Cursor { block, rest: &self.bytes, rest_entries: self.entries, next: (0, 0), start: 0 }
    }

    /// For those who will read the positions of many documents.
    pub fn load_positions(&self, file: &FileSlice) -> Result<()> {
        if self.loaded_positions().is_none() {
            let all = read(file, self.positions.start..self.positions.end + PADDING)?;
            self.all_positions.get_or_init(|| all);
        }
        Ok(())
    }

    #[inline]
    fn loaded_positions(&self) -> Option<&[u8]> {
        let beside = self.bytes.get(self.positions_start..).filter(|bytes| bytes.len() > PADDING);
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
            None => part.insert(read(file, start..self.positions.start + last.end() + PADDING)?),
        };
        runs.iter().for_each(|&run| each(run, &bytes[run.start - first.start..]));
        Ok(())
    }
}

/// What is left of a block's entries.
#[derive(Clone, Copy, Default)]
struct Block<'a> {
    left: u32,
    /// Of the entry before.
    doc: DocId,
    slot_bits: u8,
    steps: Bits<'a>,
    sizes: Bits<'a>,
}

impl Block<'_> {
    #[inline]
    fn take(&mut self) -> (DocId, usize, Size) {
        let step = self.steps.take();
        self.doc = self.doc.wrapping_add((step >> self.slot_bits) as u32);
        self.left -= 1;
        (self.doc, (step & ((1 << self.slot_bits) - 1)) as usize, Size(self.sizes.take()))
    }
}

/// Finds the entries of ascending documents.
pub struct Cursor<'a> {
    block: Block<'a>,
    /// Where the positions of the block's next entry start.
    start: usize,
    /// The blocks that follow.
    rest: &'a [u8],
    rest_entries: u32,
    /// The document before the next block, and where that block's positions start.
    next: (DocId, usize),
}

impl Cursor<'_> {
    /// Appends a document's entries.
    #[inline]
    pub fn find(&mut self, sought: DocId, runs: &mut Vec<Run>) {
        if self.rest_entries > 0 && self.next.0 < sought {
            self.block.left = 0;
        }
        while self.block.left > 0 || self.enter_block(sought).is_some() {
            let mut block = self.block;
            let (doc, slot, size) = block.take();
            if doc > sought {
                return;
            } else if doc == sought {
                runs.push(Run { slot, size, start: self.start });
            }
            (self.block, self.start) = (block, self.start.saturating_add(size.bytes()));
        }
    }

    /// Moves to the next block that doesn't end before a document.
    fn enter_block(&mut self, sought: DocId) -> Option<()> {
        loop {
            let entries = Some(self.rest_entries.min(BLOCK_ENTRIES)).filter(|&entries| entries > 0)?;
            self.rest_entries -= entries;
            let (doc, start) = self.next;
            if self.rest_entries > 0 {
                let (advance, bytes) = (take_varying(&mut self.rest)?, take_varying(&mut self.rest)?);
                self.next = (doc.checked_add(advance as u32)?, start.checked_add(bytes as u32 as usize)?);
            }
            let (&[step_bits, size_bits], steps) = self.rest.split_first_chunk()?;
            let after = |bits: u8| (entries as usize * usize::from(bits)).div_ceil(8)..;
            let sizes = steps.get(after(step_bits))?;
            self.rest = sizes.get(after(size_bits))?;
            if self.rest_entries == 0 || self.next.0 >= sought {
                let (steps, sizes) = (Bits::new(steps, step_bits), Bits::new(sizes, size_bits));
                (self.block, self.start) = (Block { left: entries, doc, steps, sizes, ..self.block }, start);
                return Some(());
            }
        }
    }
}
