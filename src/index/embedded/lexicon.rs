//! A segment's words in order, each with the place of its list.
//!
//! Scanning it for a word's forms, a substring or a typo is ten to a hundred times faster than
//! walking tantivy's dictionary, and a word is found in two pages of memory rather than seven.

use tantivy::directory::OwnedBytes;

use super::lists::{Extent, Written};
use crate::index::expand::has_forms;
use crate::index::numbers::{Numbers, push_number, push_varying, take_varying};
use crate::index::term::{Spelling, is_mark};
use crate::text::{Stemmer, without_accents};

const BLOCK_WORDS: usize = 16;
const KEY_BYTES: usize = 8;

#[derive(Default)]
pub struct Lexicon<Bytes = OwnedBytes> {
    /// Each has where its first list starts, and then its words. A word is its spelling's length and
    /// bytes, the hash of its stem, its documents, and the bytes of its list's two parts.
    pub blocks: Bytes,
    pub block_ends: Bytes,
    /// The start of each block's first word.
    pub keys: Bytes,
    /// Each word's [`Shape`].
    pub shapes: Bytes,
}

impl Lexicon<Vec<u8>> {
    /// Words come in order, as their lists do. Stems are hashed for one language.
    pub fn add(&mut self, spelling: &[u8], list: &Written, stemmer: Option<Stemmer>) {
        if Numbers::new(&self.shapes).len().is_multiple_of(BLOCK_WORDS) {
            self.keys.extend(key_of(spelling));
            push_varying(&mut self.blocks, list.extent.start as u64);
        } else {
            self.block_ends.truncate(self.block_ends.len() - size_of::<u32>());
        }
        let (word, is_word) = (Spelling::parse(spelling), !is_mark(spelling));
        let stem = || stemmer.unwrap_or_else(|| Stemmer::of_script(word.written)).stem(word.written);
        push_varying(&mut self.blocks, spelling.len() as u64);
        self.blocks.extend_from_slice(spelling);
        self.blocks.push(if is_word && has_forms(word.written) { stem_hash(&stem()) } else { 0 });
        for number in [list.documents as usize, list.extent.outline_bytes, list.extent.position_bytes] {
            push_varying(&mut self.blocks, number as u64);
        }
        push_number(&mut self.block_ends, self.blocks.len());
        push_number(&mut self.shapes, Shape::of(word.bare).0 as usize);
    }
}

/// A word of a lexicon.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    /// As a term spells it.
    pub bytes: &'a [u8],
    pub stem_hash: u8,
    /// About how many show it; deleted ones count.
    pub documents: usize,
    pub list: Extent,
}

impl<'a> Listed<'a> {
    #[inline]
    fn take(rest: &mut &'a [u8], start: usize) -> Option<Self> {
        let length = take_varying(rest)? as usize;
        let (bytes, &stem_hash) = (rest.split_off(..length)?, rest.split_off_first()?);
        let mut number = || take_varying(rest).map(|number| number as usize);
        let (documents, outline_bytes, position_bytes) = (number()?, number()?, number()?);
        Some(Self { bytes, stem_hash, documents, list: Extent { start, outline_bytes, position_bytes } })
    }

    pub fn spelling(&self) -> Spelling<'a> {
        Spelling::parse(self.bytes)
    }

    fn is_word(&self) -> bool {
        !is_mark(self.bytes)
    }
}

/// Words and marks in order, to the end of the lexicon.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    lexicon: &'a Lexicon,
    next_block: usize,
    rest: &'a [u8],
    /// Of the next list.
    start: usize,
}

impl<'a> Iterator for Reading<'a> {
    type Item = Listed<'a>;

    #[inline]
    fn next(&mut self) -> Option<Listed<'a>> {
        if self.rest.is_empty() {
            self.rest =
                Numbers::new(&self.lexicon.block_ends).piece(&self.lexicon.blocks, self.next_block)?;
            (self.next_block, self.start) = (self.next_block + 1, take_varying(&mut self.rest)? as usize);
        }
        Listed::take(&mut self.rest, self.start).inspect(|word| self.start = word.list.end())
    }
}

impl Lexicon {
    fn read_from(&self, block: usize) -> Reading<'_> {
        Reading { lexicon: self, next_block: block, rest: &[], start: 0 }
    }

    fn block(&self, number: usize) -> impl Iterator<Item = Listed<'_>> {
        self.read_from(number).take(BLOCK_WORDS)
    }

    pub fn words_and_marks(&self) -> Reading<'_> {
        self.read_from(0)
    }

    pub fn words(&self) -> impl Iterator<Item = Listed<'_>> {
        self.words_and_marks().filter(Listed::is_word)
    }

    pub fn mark(&self, mark: &str) -> Option<Listed<'_>> {
        self.seek(mark.as_bytes()).next().filter(|listed| listed.bytes == mark.as_bytes())
    }

    /// The words whose bare spelling starts so. The word itself and its spellings come first.
    pub fn starting_with<'a, 'b>(&'a self, bare: &'b str) -> impl Iterator<Item = Listed<'a>> + use<'a, 'b> {
        self.seek(bare.as_bytes())
            .take_while(|word| word.bytes.starts_with(bare.as_bytes()))
            .filter(Listed::is_word)
    }

    /// All that don't sort before a spelling.
    fn seek(&self, spelling: &[u8]) -> Reading<'_> {
        let (sought, keys) = (u64::from_be_bytes(key_of(spelling)), self.keys.as_chunks::<KEY_BYTES>().0);
        let (mut first, mut end) = (0, keys.len());
        // Finds the last block that starts no later. The keys settle most steps.
        while first + 1 < end {
            let middle = first.midpoint(end);
            let in_full = || self.block(middle).next().map(|word| word.bytes).cmp(&Some(spelling));
            match u64::from_be_bytes(keys[middle]).cmp(&sought).then_with(in_full).is_le() {
                true => first = middle,
                false => end = middle,
            }
        }
        let mut words = self.read_from(first);
        loop {
            let before = words;
            if !words.next().is_some_and(|word| word.bytes.iter().lt(spelling)) {
                return before;
            }
        }
    }

    /// The words in which `bare` stands, with or without their accents.
    pub fn containing(&self, bare: &str) -> Vec<Listed<'_>> {
        let (ends, finder) = (Numbers::new(&self.block_ends), memchr::memmem::Finder::new(bare));
        let (mut words, mut number, mut from) = (Vec::new(), 0, 0);
        while let Some(found) = self.blocks.get(from..).and_then(|rest| finder.find(rest)) {
            number = ends.first_above(from + found, number);
            let Some(end) = ends.get(number).filter(|&end| end > from) else { break };
            words.extend(
                self.block(number).filter(|word| finder.find(word.bytes).is_some() && word.is_word()),
            );
            from = end;
        }
        words
    }

    /// The words that may lie within so many edits of `bare`, going by their shapes.
    pub fn shaped_like(&self, bare: &str, edits: u32) -> impl Iterator<Item = Listed<'_>> {
        let shape = Shape::of(bare);
        let shapes = Numbers::new(&self.shapes).iter().enumerate();
        let near = shapes.filter(move |&(_, other)| shape.is_near(Shape(other), edits));
        near.filter_map(|(at, _)| self.block(at / BLOCK_WORDS).nth(at % BLOCK_WORDS)).filter(Listed::is_word)
    }
}

fn key_of(spelling: &[u8]) -> [u8; KEY_BYTES] {
    std::array::from_fn(|at| spelling.get(at).copied().unwrap_or(0))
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
