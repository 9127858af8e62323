//! A document's terms and their positions.

use std::hash::BuildHasher;

use crate::index::term::{Slot, Spot, is_mark, push_spelling};

/// Any further words all stand here.
const MAX_POSITION: u32 = (1 << 28) - 1;

pub struct TermList {
    /// The next free position.
    next: u32,
    /// A term's place in `terms`, by a hash that no two terms of one document can be expected to share.
    places: foldhash::HashMap<u64, u32>,
    terms: Vec<Tally>,
    spellings: String,
    /// Each with its place in `terms`.
    occurrences: Vec<(u32, Spot)>,
    /// The place in `occurrences` of the word at the latest position, unless that was skipped.
    latest_word: Option<usize>,
}

/// One of a document's different terms.
pub struct Counted<'a> {
    pub spelling: &'a str,
    pub slot: Slot,
    pub count: usize,
}

struct Tally {
    spelling_end: usize,
    slot: Slot,
    count: usize,
}

impl TermList {
    pub fn with_capacity(words: usize) -> Self {
        let terms = words.min(16 * words.isqrt());
        Self {
            next: 0,
            places: foldhash::HashMap::with_capacity_and_hasher(terms, Default::default()),
            terms: Vec::with_capacity(terms),
            spellings: String::with_capacity(12 * terms),
            occurrences: Vec::with_capacity(words),
            latest_word: None,
        }
    }

    /// Adds a word at the next position.
    #[inline]
    pub fn word(&mut self, word: &str, slot: Slot) {
        self.skip(1);
        self.latest_word = Some(self.occurrences.len());
        self.push(word, slot);
    }

    /// Adds a mark, or another name for the word, at the latest position.
    pub fn beside(&mut self, word: &str, slot: Slot) {
        self.push(word, slot);
    }

    /// Notes that the word at the latest position opens or closes a block.
    pub fn mark_word(&mut self, marks: u8) {
        if let Some((_, spot)) = self.latest_word.map(|at| &mut self.occurrences[at]) {
            *spot = Spot::new(spot.position(), spot.marks() | marks);
        }
    }

    #[inline]
    pub fn skip(&mut self, positions: u32) {
        self.next = (self.next + positions).min(MAX_POSITION);
        self.latest_word = None;
    }

    #[inline]
    fn push(&mut self, word: &str, slot: Slot) {
        let hash = foldhash::quality::FixedState::default().hash_one(word) ^ slot.number() as u64;
        let place = *self.places.entry(hash).or_insert_with(|| {
            push_spelling(&mut self.spellings, word);
            self.terms.push(Tally { spelling_end: self.spellings.len(), slot, count: 0 });
            self.terms.len() as u32 - 1
        });
        self.terms[place as usize].count += 1;
        self.occurrences.push((place, Spot::new(self.next - 1, 0)));
    }

    /// The words in each slot that has any.
    pub fn lengths(&self) -> Vec<(Slot, u32)> {
        let mut lengths: Vec<(Slot, u32)> = Vec::new();
        for term in self.terms().filter(|term| !is_mark(term.spelling.as_bytes())) {
            match lengths.iter_mut().find(|(slot, _)| *slot == term.slot) {
                Some((_, words)) => *words += term.count as u32,
                None => lengths.push((term.slot, term.count as u32)),
            }
        }
        lengths
    }

    pub fn terms(&self) -> impl Iterator<Item = Counted<'_>> {
        let mut start = 0;
        self.terms.iter().map(move |term| {
            let start = std::mem::replace(&mut start, term.spelling_end);
            Counted {
                spelling: &self.spellings[start..term.spelling_end],
                slot: term.slot,
                count: term.count,
            }
        })
    }

    /// Each with its place among [`Self::terms`], by ascending position.
    pub fn occurrences(&self) -> &[(u32, Spot)] {
        &self.occurrences
    }
}
