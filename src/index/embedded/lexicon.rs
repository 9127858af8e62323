//! A segment's words as one sorted text.
//!
//! Scanning it for a word's forms, a substring or a typo is ten to a hundred times faster than
//! walking tantivy's dictionary.

use std::ops::Range;

use tantivy::directory::OwnedBytes;
use tantivy::termdict::TermDictionary;

use crate::index::expand::has_forms;
use crate::index::numbers::{Numbers, push_number};
use crate::index::term::{self, MARKS, Spelling};
use crate::text::{Stemmer, without_accents};

/// The parts of a lexicon: the spellings, and for each its end, its documents, its [`Shape`]
/// and a one-byte hash of its stem in the segment's main language.
#[derive(Default)]
pub struct Lexicon<Bytes = OwnedBytes> {
    pub text: Bytes,
    pub ends: Bytes,
    pub documents: Bytes,
    pub shapes: Bytes,
    pub stems: Bytes,
}

impl Lexicon<Vec<u8>> {
    pub fn build(dictionary: &TermDictionary, language: &str) -> std::io::Result<Self> {
        let (mut lexicon, stemmer) = (Self::default(), Stemmer::of_language(language));
        let (mut terms, mut start, mut documents) = (dictionary.stream()?, 0, Vec::new());
        while let Some((term, info)) = terms.next() {
            let Some((spelling, slot)) = term::split(term) else { continue };
            if MARKS.iter().any(|mark| mark.as_bytes() == spelling) {
                continue;
            }
            if spelling != &lexicon.text[start..] {
                start = lexicon.text.len();
                lexicon.text.extend_from_slice(spelling);
                push_number(&mut lexicon.ends, lexicon.text.len());
                let word = Spelling::parse(spelling);
                push_number(&mut lexicon.shapes, Shape::of(word.bare).0 as usize);
                let stemmer = stemmer.unwrap_or_else(|| Stemmer::of_script(word.written));
                lexicon.stems.push(if has_forms(word.written) {
                    stem_hash(&stemmer.stem(word.written))
                } else {
                    0
                });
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

    /// The words in which `bare` stands, with or without their accents.
    pub fn containing(&self, bare: &str) -> Vec<usize> {
        let (ends, finder) = (Numbers::new(&self.ends), memchr::memmem::Finder::new(bare));
        let (mut numbers, mut number, mut from) = (Vec::new(), 0, 0);
        while let Some(found) = self.text.get(from..).and_then(|rest| finder.find(rest)) {
            number = ends.first_above(from + found, number);
            let Some(end) = ends.get(number) else { break };
            if from + found + bare.len() <= end {
                numbers.push(number);
            }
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

pub fn stem_hash(stem: &str) -> u8 {
    without_accents(stem).bytes().fold(0, |hash: u8, byte| hash.wrapping_mul(31).wrapping_add(byte))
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
