//! Gathers a new segment's posting lists, and has tantivy write them in its format.
//!
//! tantivy's own gathering looks a term up again for each of its positions, on the one thread that
//! indexing waits for. Here other threads pack each term's positions, and that one only appends them.

use std::io;

use tantivy::DocId;
use tantivy::postings::FieldSerializer;
use tantivy_stacker::{ArenaHashMap, ExpUnrolledLinkedList, MemoryArena};

use crate::index::analysis::TermList;

const FIRST_TABLE_SIZE: usize = 1 << 12;

/// A document's terms. Each is followed by a run of packed numbers: its count, and the distance of
/// each position from the one before.
#[derive(Default)]
pub struct Runs {
    bytes: Vec<u8>,
    /// Of each term, and of its run.
    ends: Vec<[u32; 2]>,
}

impl Runs {
    pub fn of_words(list: &TermList) -> Self {
        let mut total = 0;
        let cursors = list.terms().map(|(_, count)| {
            total += count;
            total - count
        });
        let (mut cursors, mut positions): (Vec<usize>, _) =
            (cursors.collect(), vec![0; list.occurrences().len()]);
        for &(place, position) in list.occurrences() {
            positions[cursors[place as usize]] = position;
            cursors[place as usize] += 1;
        }
        let mut runs = Self {
            bytes: Vec::with_capacity(16 * cursors.len() + 2 * total),
            ends: Vec::with_capacity(cursors.len()),
        };
        for ((term, count), end) in list.terms().zip(cursors) {
            runs.push(term, &positions[end - count..end]);
        }
        runs
    }

    pub fn push(&mut self, term: &str, positions: &[u32]) {
        self.bytes.extend_from_slice(term.as_bytes());
        let (term_end, mut previous) = (self.bytes.len() as u32, 0);
        push_number(&mut self.bytes, positions.len() as u32);
        for &position in positions {
            push_number(&mut self.bytes, position - std::mem::replace(&mut previous, position));
        }
        self.ends.push([term_end, self.bytes.len() as u32]);
    }

    pub fn memory(&self) -> usize {
        self.bytes.capacity() + size_of_val(&self.ends[..])
    }
}

/// Seven bits a byte, the lowest first; the last byte has its top bit set. tantivy's arena does the same.
#[inline]
fn push_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 & 0x7f);
        number >>= 7;
    }
    bytes.push(number as u8 | 0x80);
}

#[inline]
fn take_number(bytes: &mut impl Iterator<Item = u8>) -> Option<u32> {
    let mut number = 0;
    for (shift, byte) in (0..32).step_by(7).zip(bytes) {
        number |= u32::from(byte & 0x7f) << shift;
        if byte >= 0x80 {
            return Some(number);
        }
    }
    None
}

/// The lists of one field.
pub struct Inverter {
    terms: ArenaHashMap,
    lists: MemoryArena,
}

#[derive(Clone, Copy, Default)]
struct List {
    /// For each document, its distance from the one before, and its run.
    bytes: ExpUnrolledLinkedList,
    last: DocId,
    documents: u32,
}

impl Default for Inverter {
    fn default() -> Self {
        Self { terms: ArenaHashMap::with_capacity(FIRST_TABLE_SIZE), lists: MemoryArena::default() }
    }
}

impl Inverter {
    pub fn add(&mut self, doc: DocId, runs: &Runs) {
        let mut start = 0;
        for &[term_end, end] in &runs.ends {
            let (term, run) = runs.bytes[start..end as usize].split_at(term_end as usize - start);
            self.terms.mutate_or_create(term, |list: Option<List>| {
                let mut list = list.unwrap_or_default();
                let mut writer = list.bytes.writer(&mut self.lists);
                writer.write_u32_vint(doc - list.last);
                writer.extend_from_slice(run);
                List { last: doc, documents: list.documents + 1, ..list }
            });
            start = end as usize;
        }
    }

    pub fn memory(&self) -> usize {
        self.terms.mem_usage() + self.lists.mem_usage()
    }

    pub fn write(self, mut field: FieldSerializer) -> io::Result<()> {
        let mut terms: Vec<_> = self.terms.iter().collect();
        terms.sort_unstable_by_key(|&(term, _)| term);
        let (mut bytes, mut distances) = (Vec::new(), Vec::new());
        for (term, address) in terms {
            let list: List = self.terms.read(address);
            bytes.clear();
            list.bytes.read_to_end(&self.lists, &mut bytes);
            field.new_term(term, list.documents, true)?;
            let (mut bytes, mut doc) = (bytes.iter().copied(), 0);
            while let Some((distance, count)) = take_number(&mut bytes).zip(take_number(&mut bytes)) {
                doc += distance;
                distances.clear();
                distances.extend((0..count).map(|_| take_number(&mut bytes).unwrap_or(0)));
                field.write_doc(doc, count, &distances);
            }
            field.close_term()?;
        }
        field.close()
    }
}
