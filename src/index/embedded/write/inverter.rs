//! Gathers a new segment's lists.
//!
//! Other threads pack each term's positions, so that the one that indexing waits for only appends them.

use std::io;

use tantivy::DocId;
use tantivy_stacker::{ArenaHashMap, ExpUnrolledLinkedList, MemoryArena};

use crate::index::analysis::TermList;
use crate::index::embedded::lists::{Size, pack_spots, take_spots};
use crate::index::embedded::tables::WordsWriter;
use crate::index::numbers::{push_varying, take_varying};
use crate::index::term::{Slot, Spot};

const FIRST_TABLE_SIZE: usize = 1 << 12;

/// A document's terms. Each spelling is followed by a run: the slot's number, and the packed positions.
#[derive(Default)]
pub struct Runs {
    bytes: Vec<u8>,
    /// Of each spelling, and of its run.
    ends: Vec<[u32; 2]>,
}

impl Runs {
    pub fn of_words(list: &TermList) -> Self {
        let mut total = 0;
        let cursors = list.terms().map(|term| {
            total += term.count;
            total - term.count
        });
        let (mut cursors, mut spots): (Vec<usize>, _) =
            (cursors.collect(), vec![Spot::default(); list.occurrences().len()]);
        for &(place, spot) in list.occurrences() {
            spots[cursors[place as usize]] = spot;
            cursors[place as usize] += 1;
        }
        let mut runs = Self {
            bytes: Vec::with_capacity(16 * cursors.len() + 2 * total),
            ends: Vec::with_capacity(cursors.len()),
        };
        for (term, end) in list.terms().zip(cursors) {
            runs.push(term.spelling, term.slot, &spots[end - term.count..end]);
        }
        runs
    }

    pub fn push(&mut self, spelling: &str, slot: Slot, spots: &[Spot]) {
        self.bytes.extend_from_slice(spelling.as_bytes());
        let spelling_end = self.bytes.len() as u32;
        push_varying(&mut self.bytes, slot.number() as u64);
        pack_spots(&mut self.bytes, spots);
        self.ends.push([spelling_end, self.bytes.len() as u32]);
    }

    pub fn memory(&self) -> usize {
        self.bytes.capacity() + size_of_val(&self.ends[..])
    }
}

pub struct Inverter {
    words: ArenaHashMap,
    lists: MemoryArena,
}

#[derive(Clone, Copy, Default)]
struct Gathered {
    /// For each entry, the distance from the document before, and its run.
    bytes: ExpUnrolledLinkedList,
    last: DocId,
}

impl Default for Inverter {
    fn default() -> Self {
        Self { words: ArenaHashMap::with_capacity(FIRST_TABLE_SIZE), lists: MemoryArena::default() }
    }
}

impl Inverter {
    pub fn add(&mut self, doc: DocId, runs: &Runs) {
        let mut start = 0;
        for &[spelling_end, end] in &runs.ends {
            let (spelling, run) = runs.bytes[start..end as usize].split_at(spelling_end as usize - start);
            self.words.mutate_or_create(spelling, |list: Option<Gathered>| {
                let mut list = list.unwrap_or_default();
                let mut writer = list.bytes.writer(&mut self.lists);
                writer.write_u32_vint(doc - list.last);
                writer.extend_from_slice(run);
                Gathered { last: doc, ..list }
            });
            start = end as usize;
        }
    }

    pub fn memory(&self) -> usize {
        self.words.mem_usage() + self.lists.mem_usage()
    }

    pub fn write(self, writer: &mut WordsWriter) -> io::Result<()> {
        let mut words: Vec<_> = self.words.iter().collect();
        words.sort_unstable_by_key(|&(spelling, _)| spelling);
        let mut bytes = Vec::new();
        for (spelling, address) in words {
            bytes.clear();
            self.words.read::<Gathered>(address).bytes.read_to_end(&self.lists, &mut bytes);
            let (mut rest, mut doc) = (&bytes[..], 0);
            while let Some((distance, slot, size, positions)) = take_entry(&mut rest) {
                doc += distance;
                writer.list.add(doc, slot, size, positions);
            }
            writer.end_word(spelling)?;
        }
        Ok(())
    }
}

#[inline]
fn take_entry<'a>(rest: &mut &'a [u8]) -> Option<(DocId, Slot, Size, &'a [u8])> {
    let (distance, slot) = (take_varying(rest)? as DocId, Slot::numbered(take_varying(rest)? as usize)?);
    let (size, positions) = take_spots(rest)?;
    Some((distance, slot, size, positions))
}
