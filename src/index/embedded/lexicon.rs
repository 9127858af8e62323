//! A segment's words in order, each with the place of its list.
//!
//! Scanning it for a word's forms, a substring or a typo is ten to a hundred times faster than
//! walking tantivy's dictionary, and a word is found with one small read.

use std::ops::Range;
use std::sync::OnceLock;

use tantivy::directory::{FileSlice, OwnedBytes};

use super::file::{Lazy, read};
use super::lists::{Extent, Written};
use crate::index::error::Result;
use crate::index::expand::has_forms;
use crate::index::numbers::{Numbers, push_number, push_varying, set_number, take_varying};
use crate::index::term::{Spelling, is_mark};
use crate::text::{Stemmer, without_accents};

const BLOCK_WORDS: usize = 16;
const PAGE_BLOCKS: usize = 32;
const PAGE_WORDS: usize = BLOCK_WORDS * PAGE_BLOCKS;
const BLOCK_ENDS_BYTES: usize = PAGE_BLOCKS * size_of::<u32>();

/// A word is read with its page, of about 8 kB.
///
/// A page has where each of its blocks ends, and then the blocks. A block has where its first list
/// starts, and then its words. A word is its spelling's length and bytes, the hash of its stem, its
/// documents, and the bytes of its list's two parts.
pub struct Lexicon {
    file: FileSlice,
    pages: Box<[OnceLock<OwnedBytes>]>,
    page_ends: OwnedBytes,
    first_words: OwnedBytes,
    first_word_ends: OwnedBytes,
    shapes: Lazy,
}

/// The parts of a lexicon.
#[derive(Default)]
pub struct Parts<Bytes> {
    pub pages: Bytes,
    pub page_ends: Bytes,
    /// Of each page.
    pub first_words: Bytes,
    pub first_word_ends: Bytes,
    /// Each word's [`Shape`].
    pub shapes: Bytes,
}

impl Parts<Vec<u8>> {
    /// Words come in order, as their lists do. Stems are hashed for one language.
    pub fn add(&mut self, spelling: &[u8], list: &Written, stemmer: Option<Stemmer>) {
        let number = Numbers::new(&self.shapes).len();
        if number.is_multiple_of(PAGE_WORDS) {
            self.first_words.extend_from_slice(spelling);
            push_number(&mut self.first_word_ends, self.first_words.len());
            self.pages.extend([0; BLOCK_ENDS_BYTES]);
            push_number(&mut self.page_ends, self.pages.len());
        }
        if number.is_multiple_of(BLOCK_WORDS) {
            push_varying(&mut self.pages, list.extent.start as u64);
        }
        let (word, is_word) = (Spelling::parse(spelling), !is_mark(spelling));
        let stem = || stemmer.unwrap_or_else(|| Stemmer::of_script(word.written)).stem(word.written);
        push_varying(&mut self.pages, spelling.len() as u64);
        self.pages.extend_from_slice(spelling);
        self.pages.push(if is_word && has_forms(word.written) { stem_hash(&stem()) } else { 0 });
        for number in [list.documents as usize, list.extent.outline_bytes, list.extent.position_bytes] {
            push_varying(&mut self.pages, number as u64);
        }
        push_number(&mut self.shapes, Shape::of(word.bare).0 as usize);

        let (page, end) = (number / PAGE_WORDS, self.pages.len());
        let start = Numbers::new(&self.page_ends).span(page).map_or(0, |span| span.start);
        set_number(&mut self.page_ends, page, end);
        set_number(
            &mut self.pages[start..],
            number / BLOCK_WORDS % PAGE_BLOCKS,
            end - start - BLOCK_ENDS_BYTES,
        );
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
            self.rest = self.lexicon.block_bytes(self.next_block)?;
            (self.next_block, self.start) = (self.next_block + 1, take_varying(&mut self.rest)? as usize);
        }
        Listed::take(&mut self.rest, self.start).inspect(|word| self.start = word.list.end())
    }
}

impl Lexicon {
    pub fn open(parts: Parts<FileSlice>) -> Result<Self> {
        let page_ends = parts.page_ends.read_bytes()?;
        Ok(Self {
            file: parts.pages,
            pages: Numbers::new(&page_ends).iter().map(|_| OnceLock::new()).collect(),
            page_ends,
            first_words: parts.first_words.read_bytes()?,
            first_word_ends: parts.first_word_ends.read_bytes()?,
            shapes: Lazy::new(parts.shapes),
        })
    }

    /// Where its blocks end, and their bytes. A page that can't be read has none, and its file knows.
    fn page(&self, number: usize) -> Option<(Numbers<'_>, &[u8])> {
        let read = || read(&self.file, Numbers::new(&self.page_ends).span(number)?).ok();
        let page = self.pages.get(number)?.get_or_init(|| read().unwrap_or_else(OwnedBytes::empty));
        page.split_at_checked(BLOCK_ENDS_BYTES).map(|(ends, blocks)| (Numbers::new(ends), blocks))
    }

    /// One read, before a scan: a large lexicon is then mapped, not copied page by page.
    fn read_all_pages(&self) {
        let Ok(all) = self.file.read_bytes() else { return };
        for (number, page) in self.pages.iter().enumerate() {
            if let Some(span) =
                Numbers::new(&self.page_ends).span(number).filter(|span| span.end <= all.len())
            {
                page.get_or_init(|| all.slice(span));
            }
        }
    }

    fn block_bytes(&self, number: usize) -> Option<&[u8]> {
        let (ends, blocks) = self.page(number / PAGE_BLOCKS)?;
        blocks.get(ends.span(number % PAGE_BLOCKS)?)
    }

    fn read_from(&self, block: usize) -> Reading<'_> {
        Reading { lexicon: self, next_block: block, rest: &[], start: 0 }
    }

    fn block(&self, number: usize) -> impl Iterator<Item = Listed<'_>> {
        self.read_from(number).take(BLOCK_WORDS)
    }

    pub fn words_and_marks(&self) -> Reading<'_> {
        self.read_all_pages();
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
            .take_while(|word| word.bytes.iter().take(bare.len()).eq(bare.as_bytes()))
            .filter(Listed::is_word)
    }

    /// All that don't sort before a spelling.
    fn seek(&self, spelling: &[u8]) -> Reading<'_> {
        let page = last_before(0..self.pages.len(), spelling, |page| {
            self.first_words.get(Numbers::new(&self.first_word_ends).span(page)?)
        });
        let blocks = page * PAGE_BLOCKS..(page + 1) * PAGE_BLOCKS;
        let mut words =
            self.read_from(last_before(blocks, spelling, |block| Some(self.block(block).next()?.bytes)));
        loop {
            let before = words;
            if !words.next().is_some_and(|word| word.bytes.iter().lt(spelling)) {
                return before;
            }
        }
    }

    /// The words in which `bare` stands, with or without their accents.
    pub fn containing(&self, bare: &str) -> Vec<Listed<'_>> {
        self.read_all_pages();
        let (finder, mut words) = (memchr::memmem::Finder::new(bare), Vec::new());
        for (page, (ends, blocks)) in (0..self.pages.len()).filter_map(|page| Some((page, self.page(page)?)))
        {
            let (mut ends, mut from) = (ends.iter().map(|end| end as usize).enumerate(), 0);
            while let Some(found) = blocks.get(from..).and_then(|rest| finder.find(rest))
                && let Some((block, end)) = ends.find(|&(_, end)| end > from + found)
            {
                let in_block = self.block(page * PAGE_BLOCKS + block);
                words.extend(in_block.filter(|word| finder.find(word.bytes).is_some() && word.is_word()));
                from = end;
            }
        }
        words
    }

    /// The words that may lie within so many edits of `bare`, going by their shapes.
    pub fn shaped_like(&self, bare: &str, edits: u32) -> Vec<Listed<'_>> {
        let shape = Shape::of(bare);
        // In two passes, each of which takes many words at a time.
        let is_near: Vec<u8> = Numbers::new(&self.shapes)
            .iter()
            .map(|other| shape.is_near(Shape(other), edits).into())
            .collect();
        let near = memchr::memchr_iter(true.into(), &is_near);
        near.filter_map(|at| self.block(at / BLOCK_WORDS).nth(at % BLOCK_WORDS))
            .filter(Listed::is_word)
            .collect()
    }
}

/// The last of some pages or blocks that starts no later than a spelling, or else the first.
fn last_before<'a>(
    mut among: Range<usize>,
    spelling: &[u8],
    first_word: impl Fn(usize) -> Option<&'a [u8]>,
) -> usize {
    while among.len() > 1 {
        let middle = among.start.midpoint(among.end);
        match first_word(middle).is_some_and(|first| first.iter().le(spelling)) {
            true => among.start = middle,
            false => among.end = middle,
        }
    }
    among.start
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
        let lacks_few = |a: Self, b: Self| {
            // Each step clears a bit. Counting them would keep the compiler from taking four shapes at once.
            let clear = |bits: u32, step: u32| bits & bits.wrapping_sub((step < edits).into());
            (edits > 2) | ((0..2).fold((a.0 & !b.0) << (32 - Self::LETTER_BITS), clear) == 0)
        };
        let longer = (self.0 >> Self::LETTER_BITS).wrapping_sub(other.0 >> Self::LETTER_BITS);
        (longer.wrapping_add(edits) <= 2 * edits) & lacks_few(self, other) & lacks_few(other, self)
    }
}
