//! A document's terms and their positions, and the string in which they reach tantivy.
//!
//! We find the words ourselves, since the same pass counts the slots and places the excerpts'
//! checkpoints. They go to tantivy grouped by term, which keeps its large tables in the processor's
//! cache, and as one string, since its own type for tokens takes an allocation each.

use std::hash::BuildHasher;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use crate::index::embedded::term::{Slot, push_spelling};

/// The string has, for each term, its length, itself, its count and its positions. A number takes
/// so many bytes of seven bits, which keeps the string valid UTF-8.
const NUMBER_BYTES: usize = 4;
const MAX_POSITION: u32 = (1 << (7 * NUMBER_BYTES)) - 1;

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

    pub fn encode(&self) -> String {
        let numbers = 2 * self.terms.len() + self.occurrences.len();
        let mut bytes = Vec::with_capacity(self.spellings.len() + NUMBER_BYTES * numbers);
        let (mut cursors, mut start) = (Vec::with_capacity(self.terms.len()), 0);
        for term in &self.terms {
            bytes.extend(encode(term.spelling_end - start));
            bytes.extend_from_slice(&self.spellings.as_bytes()[start..term.spelling_end]);
            bytes.extend(encode(term.count));
            cursors.push(bytes.len());
            bytes.resize(bytes.len() + NUMBER_BYTES * term.count, 0);
            start = term.spelling_end;
        }
        for &(place, position) in &self.occurrences {
            let cursor = &mut cursors[place as usize];
            bytes[*cursor..][..NUMBER_BYTES].copy_from_slice(&encode(position as usize));
            *cursor += NUMBER_BYTES;
        }
        String::from_utf8(bytes).expect("words, and bytes of seven bits")
    }
}

#[inline]
fn encode(number: usize) -> [u8; NUMBER_BYTES] {
    std::array::from_fn(|at| (number >> (7 * at)) as u8 & 0x7f)
}

/// Reads what [`TermList::encode`] wrote.
#[derive(Clone)]
pub struct TermListTokenizer;

impl Tokenizer for TermListTokenizer {
    type TokenStream<'a> = TermListStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> TermListStream<'a> {
        TermListStream { text, at: 0, positions_left: 0, token: Token::default() }
    }
}

pub struct TermListStream<'a> {
    text: &'a str,
    at: usize,
    positions_left: usize,
    token: Token,
}

impl TermListStream<'_> {
    #[inline]
    fn number(&mut self) -> usize {
        let bytes = &self.text.as_bytes()[self.at..][..NUMBER_BYTES];
        self.at += NUMBER_BYTES;
        bytes.iter().rev().fold(0, |number, &byte| number << 7 | usize::from(byte))
    }
}

impl TokenStream for TermListStream<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        if self.at == self.text.len() {
            return false;
        }
        if self.positions_left == 0 {
            let length = self.number();
            self.token.text.clear();
            self.token.text.push_str(&self.text[self.at..][..length]);
            self.at += length;
            self.positions_left = self.number();
        }
        self.positions_left -= 1;
        self.token.position = self.number();
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}
