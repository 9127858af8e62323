//! A document's terms and positions in one string, which is how they reach tantivy.
//!
//! We find the words ourselves, since the same pass counts the slots and places the excerpts'
//! checkpoints. tantivy's own type for that takes an allocation a word.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use crate::index::embedded::term::{Slot, push_spelling};

/// Ends a word that takes the next position. Alone, it skips a position.
const NEXT: u8 = b'\n';
/// Ends a word that shares the latest position.
const SAME: u8 = b'\t';
/// Ends the suffix of the slot that the following words are in.
const SLOT: u8 = 0x0b;

#[derive(Default)]
pub struct TermList {
    text: String,
    slot: Option<Slot>,
    /// The words in each slot.
    lengths: Vec<(Slot, u32)>,
    /// The place of `slot` in `lengths`.
    current: usize,
}

impl TermList {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ..Self::default() }
    }

    /// Adds a word at the next position.
    #[inline]
    pub fn word(&mut self, word: &str, slot: Slot) {
        self.push(word, slot, NEXT);
        self.lengths[self.current].1 += 1;
    }

    /// Adds another name for the latest word.
    pub fn alias(&mut self, word: &str, slot: Slot) {
        self.push(word, slot, SAME);
        self.lengths[self.current].1 += 1;
    }

    /// Marks the latest position.
    pub fn mark(&mut self, mark: &str, slot: Slot) {
        self.push(mark, slot, SAME);
    }

    pub fn skip(&mut self, positions: usize) {
        self.text.extend(std::iter::repeat_n(char::from(NEXT), positions));
    }

    #[inline]
    fn push(&mut self, word: &str, slot: Slot, end: u8) {
        if self.slot != Some(slot) {
            self.enter(slot);
        }
        push_spelling(&mut self.text, word);
        self.text.push(char::from(end));
    }

    fn enter(&mut self, slot: Slot) {
        self.slot = Some(slot);
        slot.push_suffix(&mut self.text);
        self.text.push(char::from(SLOT));
        self.current = self.lengths.iter().position(|&(known, _)| known == slot).unwrap_or_else(|| {
            self.lengths.push((slot, 0));
            self.lengths.len() - 1
        });
    }

    pub fn finish(mut self) -> (String, Vec<(Slot, u32)>) {
        self.lengths.retain(|&(_, words)| words > 0);
        (self.text, self.lengths)
    }
}

#[derive(Clone)]
pub struct TermListTokenizer;

impl Tokenizer for TermListTokenizer {
    type TokenStream<'a> = TermListStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> TermListStream<'a> {
        // A token's position starts one before 0.
        TermListStream { rest: text, suffix: "", token: Token::default() }
    }
}

pub struct TermListStream<'a> {
    rest: &'a str,
    suffix: &'a str,
    token: Token,
}

impl TokenStream for TermListStream<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        while let Some(at) = self.rest.bytes().position(|byte| matches!(byte, SAME | NEXT | SLOT)) {
            let (word, end) = (&self.rest[..at], self.rest.as_bytes()[at]);
            self.rest = &self.rest[at + 1..];
            self.token.position = self.token.position.wrapping_add(usize::from(end == NEXT));
            if end == SLOT {
                self.suffix = word;
            } else if !word.is_empty() {
                self.token.text.clear();
                self.token.text.push_str(word);
                self.token.text.push_str(self.suffix);
                return true;
            }
        }
        false
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}
