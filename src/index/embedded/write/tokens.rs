//! The string in which a document's terms reach tantivy.
//!
//! They go grouped by term, which keeps its large tables in the processor's cache, and as one
//! string, since its own type for tokens takes an allocation each.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use crate::index::analysis::{MAX_POSITION, TermList};

/// The string has, for each term, its length, itself, its count and its positions. A number takes
/// so many bytes of seven bits, which keeps the string valid UTF-8.
const NUMBER_BYTES: usize = 4;
const _: () = assert!(MAX_POSITION < 1 << (7 * NUMBER_BYTES));

pub fn encode_terms(list: &TermList) -> String {
    let length = list.terms().map(|(term, count)| term.len() + NUMBER_BYTES * (2 + count)).sum();
    let mut bytes = Vec::with_capacity(length);
    let cursors = list.terms().map(|(term, count)| {
        bytes.extend(encode(term.len()));
        bytes.extend_from_slice(term.as_bytes());
        bytes.extend(encode(count));
        let cursor = bytes.len();
        bytes.resize(cursor + NUMBER_BYTES * count, 0);
        cursor
    });
    let mut cursors: Vec<usize> = cursors.collect();
    for &(place, position) in list.occurrences() {
        let cursor = &mut cursors[place as usize];
        bytes[*cursor..][..NUMBER_BYTES].copy_from_slice(&encode(position as usize));
        *cursor += NUMBER_BYTES;
    }
    String::from_utf8(bytes).expect("words, and bytes of seven bits")
}

#[inline]
fn encode(number: usize) -> [u8; NUMBER_BYTES] {
    std::array::from_fn(|at| (number >> (7 * at)) as u8 & 0x7f)
}

/// Reads what [`encode_terms`] wrote.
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
