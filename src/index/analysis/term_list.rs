//! A document's terms and their positions.

use std::hash::BuildHasher;

use crate::index::term::{Slot, push_spelling};

/// Any further words all stand here.
const MAX_POSITION: u32 = (1 << 28) - 1;

pub struct TermList {
    /// The next free position.
    next: u32,
    /// A term's place in `terms`, by a hash that no two terms of one document can be expected to share.
    places: foldhash::HashMap<u64, u32>,
    terms: Vec<Tally>,
    spellings: String,
    /// A place in `terms` and a position.
    occurrences: Vec<(u32, u32)>,
}

struct Tally {
    spelling_end: usize,
    slot: Slot,
    count: usize,
    is_mark: bool,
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
        }
    }

    /// Adds a word at the next position.
    #[inline]
    pub fn word(&mut self, word: &str, slot: Slot) {
        self.skip(1);
        self.push(word, slot, false);
    }

    /// Adds another name for the latest word.
    pub fn alias(&mut self, word: &str, slot: Slot) {
        self.push(word, slot, false);
    }

    /// Marks the latest position.
    pub fn mark(&mut self, mark: &str, slot: Slot) {
        self.push(mark, slot, true);
    }

    #[inline]
    pub fn skip(&mut self, positions: u32) {
        self.next = (self.next + positions).min(MAX_POSITION);
    }

    #[inline]
    fn push(&mut self, word: &str, slot: Slot, is_mark: bool) {
        let hash = foldhash::quality::FixedState::default().hash_one(word) ^ slot.number() as u64;
        let place = *self.places.entry(hash).or_insert_with(|| {
            push_spelling(&mut self.spellings, word);
            slot.push_suffix(&mut self.spellings);
            self.terms.push(Tally { spelling_end: self.spellings.len(), slot, count: 0, is_mark });
            self.terms.len() as u32 - 1
        });
        self.terms[place as usize].count += 1;
        self.occurrences.push((place, self.next - 1));
    }

    /// The words in each slot that has any.
    pub fn lengths(&self) -> Vec<(Slot, u32)> {
        let mut lengths: Vec<(Slot, u32)> = Vec::new();
        for term in self.terms.iter().filter(|term| !term.is_mark) {
            match lengths.iter_mut().find(|(slot, _)| *slot == term.slot) {
                Some((_, words)) => *words += term.count as u32,
                None => lengths.push((term.slot, term.count as u32)),
            }
        }
        lengths
    }

    /// Each different term, and how often it stands.
    pub fn terms(&self) -> impl Iterator<Item = (&str, usize)> {
        let mut start = 0;
        self.terms.iter().map(move |term| {
            let start = std::mem::replace(&mut start, term.spelling_end);
            (&self.spellings[start..term.spelling_end], term.count)
        })
    }

    /// A place among [`Self::terms`] and a position, by ascending position.
    pub fn occurrences(&self) -> &[(u32, u32)] {
        &self.occurrences
    }
}
