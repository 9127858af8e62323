//! A segment's words as one sorted text.
//!
//! Scanning it for a word's forms, a substring or a typo is ten to a hundred times faster than
//! walking tantivy's dictionary.

use std::ops::Range;

use tantivy::directory::OwnedBytes;
use tantivy::termdict::TermDictionary;

use super::term::{self, END_MARK, START_MARK, Spelling};
use crate::index::numbers::{Numbers, push_number};

/// The parts of a lexicon: the spellings, and for each its end, its documents and its [`Shape`].
pub struct Lexicon<Bytes = OwnedBytes> {
    pub text: Bytes,
    pub ends: Bytes,
    pub documents: Bytes,
    pub shapes: Bytes,
}

impl Lexicon<Vec<u8>> {
    pub fn build(dictionary: &TermDictionary) -> std::io::Result<Self> {
        let mut lexicon =
            Self { text: Vec::new(), ends: Vec::new(), documents: Vec::new(), shapes: Vec::new() };
        let (mut terms, mut start, mut documents) = (dictionary.stream()?, 0, Vec::new());
        while let Some((term, info)) = terms.next() {
            let Some((spelling, slot)) = term::split(term) else { continue };
            if spelling == START_MARK.as_bytes() || spelling == END_MARK.as_bytes() {
                continue;
            }
            if spelling != &lexicon.text[start..] {
                start = lexicon.text.len();
                lexicon.text.extend_from_slice(spelling);
                push_number(&mut lexicon.ends, lexicon.text.len());
                push_number(&mut lexicon.shapes, Shape::of(Spelling::parse(spelling).bare).0 as usize);
                documents.push(0);
            }
            if let Some(most) = documents.last_mut().filter(|_| slot.kind.is_shown()) {
                *most = info.doc_freq.max(*most);
            }
        }
        documents.into_iter().for_each(|count| push_number(&mut lexicon.documents, count as usize));
        Ok(lexicon)
    }
}

impl Lexicon {
    pub fn all(&self) -> Range<usize> {
        0..Numbers::new(&self.ends).len()
    }

    #[inline]
    fn bytes(&self, number: usize) -> &[u8] {
        Numbers::new(&self.ends).piece(&self.text, number).unwrap_or_default()
    }

    #[inline]
    pub fn word(&self, number: usize) -> Spelling<'_> {
        Spelling::parse(self.bytes(number))
    }

    /// About how many documents show the word; deleted ones count.
    pub fn documents(&self, number: usize) -> usize {
        Numbers::new(&self.documents).get(number).unwrap_or(0)
    }

    /// The words whose bare spelling starts so.
    pub fn starting_with(&self, bare: &str) -> Range<usize> {
        let first_failing = |mut range: Range<usize>, test: &dyn Fn(&[u8]) -> bool| {
            while !range.is_empty() {
                let middle = range.start.midpoint(range.end);
                if test(self.bytes(middle)) { range.start = middle + 1 } else { range.end = middle }
            }
            range.start
        };
        let start = first_failing(self.all(), &|word| word < bare.as_bytes());
        start..first_failing(start..self.all().end, &|word| word.starts_with(bare.as_bytes()))
    }

    /// The words that hold `bare`, and a few in which it only begins.
    pub fn containing(&self, bare: &str) -> Vec<usize> {
        let (ends, finder) = (Numbers::new(&self.ends), memchr::memmem::Finder::new(bare));
        let (mut numbers, mut from) = (Vec::new(), 0);
        while let Some(found) = self.text.get(from..).and_then(|rest| finder.find(rest)) {
            let number = ends.partition_point(|end| end <= from + found);
            let Some(end) = ends.get(number) else { break };
            numbers.push(number);
            from = end;
        }
        numbers
    }

    /// The words that may lie within so many edits of `bare`, going by their shapes.
    pub fn shaped_like(&self, bare: &str, edits: u32) -> impl Iterator<Item = usize> {
        let shape = Shape::of(bare);
        let shapes = Numbers::new(&self.shapes).iter().enumerate();
        shapes.filter(move |&(_, other)| shape.is_near(Shape(other), edits)).map(|(number, _)| number)
    }
}

/// A word's length in the top bits, and the set of its letters, hashed, in the others.
#[derive(Clone, Copy)]
struct Shape(u32);

impl Shape {
    const LETTER_BITS: u32 = 27;
    const MAX_LENGTH: u32 = u32::MAX >> Self::LETTER_BITS;

    fn of(word: &str) -> Self {
        let (letters, length) = word
            .chars()
            .fold((0, 0), |(set, length), c| (set | 1 << (c as u32 % Self::LETTER_BITS), length + 1));
        Self(Self::MAX_LENGTH.min(length) << Self::LETTER_BITS | letters)
    }

    /// An edit changes the length by one at most, and brings or takes one letter at most.
    #[inline]
    fn is_near(self, other: Self, edits: u32) -> bool {
        let only_in = |a: Self, b: Self| ((a.0 & !b.0) << (32 - Self::LETTER_BITS)).count_ones();
        ((self.0 >> Self::LETTER_BITS).abs_diff(other.0 >> Self::LETTER_BITS) <= edits)
            & (only_in(self, other) <= edits)
            & (only_in(other, self) <= edits)
    }
}
