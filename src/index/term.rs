//! The terms of an index: a word, and the slot in which it stands.
//!
//! A word is spelt `BARE [0x01 WRITTEN]`. BARE is the word without accents, so that all its spellings
//! lie together in the dictionary.

use serde::{Deserialize, Serialize};

use crate::text::without_accents;

const BEFORE_WRITTEN: char = '\x01';

/// Marks are listed as words are, but no word starts as they do.
const MARK: u8 = 2;
/// These stand at the first, and at the last, position of a section, even if that is a stopword's.
pub const START_MARK: &str = "\x02^";
pub const END_MARK: &str = "\x02$";
/// A clone has no words, but this mark, and another that goes on with its checksum.
pub const CLONE_MARK: &str = "\x02=";

pub fn is_mark(spelling: &[u8]) -> bool {
    spelling.first() == Some(&MARK)
}

/// A word's position, and whether a block begins or ends with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spot(pub u32);

impl Spot {
    /// It is the first word of a heading, a link, a section, or a paragraph, cell or item of the body.
    pub const OPENS: u8 = 1;
    /// It is the last word of a heading, a link, or a section other than the body.
    pub const CLOSES: u8 = 2;

    #[inline]
    pub fn new(position: u32, marks: u8) -> Self {
        Self(position << 2 | u32::from(marks))
    }

    #[inline]
    pub fn position(self) -> u32 {
        self.0 >> 2
    }

    #[inline]
    pub fn marks(self) -> u8 {
        self.0 as u8 & (Self::OPENS | Self::CLOSES)
    }
}

/// The part that words play in their section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    Text,
    Heading,
    DefinedTerm,
    LinkText,
    FileName,
    /// Another name of the word at that position: `map` for `HashMap`, `c++` for `C`. Never in a phrase.
    Alias,
}

const KINDS: [Kind; 6] =
    [Kind::Text, Kind::Heading, Kind::DefinedTerm, Kind::LinkText, Kind::FileName, Kind::Alias];

impl Kind {
    /// Whether a reader of the document sees such words.
    pub fn is_shown(self) -> bool {
        matches!(self, Self::Text | Self::Heading | Self::DefinedTerm)
    }
}

/// A field in the sense of BM25F.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub section: u8,
    pub kind: Kind,
}

impl Slot {
    /// A number below 2,048.
    pub fn number(self) -> usize {
        usize::from(self.section) * 8 + self.kind as usize
    }

    pub fn numbered(number: usize) -> Option<Self> {
        Some(Self { section: (number / 8) as u8, kind: *KINDS.get(number % 8)? })
    }
}

/// Appends a folded word as terms and the lexicon spell it.
#[inline]
pub fn push_spelling(term: &mut String, word: &str) {
    if !word.is_ascii() {
        let bare = without_accents(word);
        if bare != word {
            term.push_str(&bare);
            term.push(BEFORE_WRITTEN);
        }
    }
    term.push_str(word);
}

/// A word in a term or in the lexicon.
#[derive(Clone, Copy, Debug)]
pub struct Spelling<'a> {
    pub bare: &'a str,
    pub written: &'a str,
}

impl<'a> Spelling<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let text = std::str::from_utf8(bytes).unwrap_or_default();
        match bytes
            .iter()
            .position(|&byte| byte == BEFORE_WRITTEN as u8)
            .and_then(|at| text.split_at_checked(at))
        {
            Some((bare, written)) => Self { bare, written: &written[1..] },
            None => Self { bare: text, written: text },
        }
    }
}
