//! A segment's words in order, each with the places of its posting lists.
//!
//! Scanning it for a word's forms, a substring or a typo is ten to a hundred times faster than
//! walking tantivy's dictionary, and a word is found in two pages of memory rather than seven.

use serde::{Deserialize, Serialize};
use tantivy::directory::OwnedBytes;
use tantivy::postings::TermInfo;
use tantivy::termdict::TermDictionary;

use crate::index::expand::has_forms;
use crate::index::numbers::{Numbers, as_bytes, push_number};
use crate::index::term::{self, MARKS, Slot, Spelling};
use crate::text::{Stemmer, without_accents};

const BLOCK_WORDS: usize = 32;
const KEY_BYTES: usize = 8;

#[derive(Default)]
pub struct Lexicon<Bytes = OwnedBytes> {
    /// Each is its [`Offsets`], and then so many [`Row`]s.
    pub blocks: Bytes,
    pub block_ends: Bytes,
    /// The start of each block's first word.
    pub keys: Bytes,
    /// Each word's [`Shape`].
    pub shapes: Bytes,
}

/// Where a block's first lists of documents and of positions start. All others follow them.
type Offsets = (usize, usize);

/// A term's slot, its documents, and the bytes of its two lists.
type Sizes = (u16, u32, usize, usize);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Row<'a> {
    #[serde(serialize_with = "as_bytes")]
    spelling: &'a [u8],
    stem_hash: u8,
    documents: u32,
    /// Of each of its terms.
    #[serde(serialize_with = "as_bytes")]
    sizes: &'a [u8],
}

impl Lexicon<Vec<u8>> {
    /// Stems are hashed for one language.
    pub fn build(dictionary: &TermDictionary, language: &str) -> std::io::Result<Self> {
        let (mut lexicon, stemmer) = (Self::default(), Stemmer::of_language(language));
        let (mut terms, mut spelling, mut of_word) = (dictionary.stream()?, Vec::new(), Vec::new());
        while let Some((term, info)) = terms.next() {
            let Some((next, slot)) = term::split(term) else { continue };
            if next != spelling {
                lexicon.add(&spelling, &of_word, stemmer).map_err(std::io::Error::other)?;
                next.clone_into(&mut spelling);
                of_word.clear();
            }
            of_word.push((slot, info.clone()));
        }
        lexicon.add(&spelling, &of_word, stemmer).map_err(std::io::Error::other)?;
        push_number(&mut lexicon.block_ends, lexicon.blocks.len());
        Ok(lexicon)
    }

    fn add(
        &mut self,
        spelling: &[u8],
        terms: &[(Slot, TermInfo)],
        stemmer: Option<Stemmer>,
    ) -> postcard::Result<()> {
        let Some((_, first)) = terms.first() else { return Ok(()) };
        if Numbers::new(&self.shapes).len().is_multiple_of(BLOCK_WORDS) {
            if !self.blocks.is_empty() {
                push_number(&mut self.block_ends, self.blocks.len());
            }
            self.keys.extend(key_of(spelling));
            let offsets: Offsets = (first.postings_range.start, first.positions_range.start);
            postcard::to_io(&offsets, &mut self.blocks)?;
        }
        let (word, mut sizes) = (Spelling::parse(spelling), Vec::with_capacity(8 * terms.len()));
        for (slot, TermInfo { doc_freq, postings_range, positions_range }) in terms {
            let of_term: Sizes =
                (slot.number() as u16, *doc_freq, postings_range.len(), positions_range.len());
            postcard::to_io(&of_term, &mut sizes)?;
        }
        let stem = || stemmer.unwrap_or_else(|| Stemmer::of_script(word.written)).stem(word.written);
        let shown = terms.iter().filter(|(slot, _)| slot.kind.is_shown());
        let row = Row {
            spelling,
            stem_hash: if has_forms(word.written) { stem_hash(&stem()) } else { 0 },
            documents: shown.map(|(_, info)| info.doc_freq).max().unwrap_or(0),
            sizes: &sizes,
        };
        push_number(&mut self.shapes, Shape::of(word.bare).0 as usize);
        postcard::to_io(&row, &mut self.blocks).map(drop)
    }
}

/// A word of a lexicon.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    row: Row<'a>,
    /// Its block, as far as its row.
    before: &'a [u8],
}

impl<'a> Listed<'a> {
    pub fn spelling(&self) -> Spelling<'a> {
        Spelling::parse(self.row.spelling)
    }

    pub fn is_spelt(&self, spelling: &str) -> bool {
        self.row.spelling == spelling.as_bytes()
    }

    pub fn stem_hash(&self) -> u8 {
        self.row.stem_hash
    }

    /// About how many documents show it; deleted ones count.
    pub fn documents(&self) -> usize {
        self.row.documents as usize
    }

    pub fn terms(&self) -> impl Iterator<Item = (Slot, TermInfo)> + use<'a> {
        let (mut starts, earlier) = postcard::take_from_bytes::<Offsets>(self.before).unwrap_or_default();
        for (.., postings, positions) in values::<Row>(earlier).flat_map(|row| values::<Sizes>(row.sizes)) {
            starts = (starts.0 + postings, starts.1 + positions);
        }
        values::<Sizes>(self.row.sizes).map_while(move |(slot, doc_freq, postings, positions)| {
            let (postings_range, positions_range) =
                (starts.0..starts.0 + postings, starts.1..starts.1 + positions);
            starts = (postings_range.end, positions_range.end);
            Some((Slot::numbered(slot.into())?, TermInfo { doc_freq, postings_range, positions_range }))
        })
    }

    fn is_word(&self) -> bool {
        !MARKS.iter().any(|mark| self.is_spelt(mark))
    }
}

/// The values that are packed one after another.
fn values<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || {
        let value;
        (value, bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(value)
    })
}

impl Lexicon {
    fn block_count(&self) -> usize {
        self.keys.len() / KEY_BYTES
    }

    fn block(&self, number: usize) -> impl Iterator<Item = Listed<'_>> {
        let block = Numbers::new(&self.block_ends).piece(&self.blocks, number).unwrap_or_default();
        let (_, mut rest) = postcard::take_from_bytes::<Offsets>(block).unwrap_or_default();
        std::iter::from_fn(move || {
            let (before, row) = (&block[..block.len() - rest.len()], postcard::take_from_bytes(rest).ok()?);
            rest = row.1;
            Some(Listed { row: row.0, before })
        })
    }

    pub fn all(&self) -> impl Iterator<Item = Listed<'_>> {
        (0..self.block_count()).flat_map(|number| self.block(number)).filter(Listed::is_word)
    }

    /// The words, and marks, whose bare spelling starts so. The word itself and its spellings come first.
    pub fn starting_with<'a, 'b>(&'a self, bare: &'b str) -> impl Iterator<Item = Listed<'a>> + use<'a, 'b> {
        let (bare, keys) = (bare.as_bytes(), self.keys.as_chunks::<KEY_BYTES>().0);
        let sought = u64::from_be_bytes(key_of(bare));
        let (mut first, mut end) = (0, keys.len());
        // Finds the last block that starts no later. The keys settle most steps.
        while first + 1 < end {
            let middle = first.midpoint(end);
            let in_full = || self.block(middle).next().map(|word| word.row.spelling).cmp(&Some(bare));
            match u64::from_be_bytes(keys[middle]).cmp(&sought).then_with(in_full).is_le() {
                true => first = middle,
                false => end = middle,
            }
        }
        let words = (first..keys.len()).flat_map(|number| self.block(number));
        words
            .skip_while(move |word| word.row.spelling < bare)
            .take_while(move |word| word.row.spelling.starts_with(bare))
    }

    /// The words in which `bare` stands, with or without their accents.
    pub fn containing(&self, bare: &str) -> Vec<Listed<'_>> {
        let (ends, finder) = (Numbers::new(&self.block_ends), memchr::memmem::Finder::new(bare));
        let (mut words, mut number, mut from) = (Vec::new(), 0, 0);
        while let Some(found) = self.blocks.get(from..).and_then(|rest| finder.find(rest)) {
            number = ends.first_above(from + found, number);
            let Some(end) = ends.get(number) else { break };
            words.extend(self.block(number).filter(|word| finder.find(word.row.spelling).is_some()));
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
