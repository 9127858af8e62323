//! The terms of an index: a word, and the slot in which it stands.
//!
//! A term is `BARE [0x01 WRITTEN] 0x00 SLOT`. BARE is the word without accents, so that all its
//! spellings and slots lie together in the dictionary, and undeclared sections cost nothing.

use serde::{Deserialize, Serialize};

use crate::text::without_accents;

const BEFORE_SLOT: char = '\0';
const BEFORE_WRITTEN: char = '\x01';
const SLOT_BYTES: usize = 3;

/// Marks stand at the position of the first, and of the last, word of a section, heading or link.
pub const START_MARK: &str = "^";
pub const END_MARK: &str = "$";
/// Stands at the first word of each paragraph, cell or item of the body.
pub const BLOCK_MARK: &str = "<";

pub const MARKS: [&str; 3] = [START_MARK, END_MARK, BLOCK_MARK];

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

    /// Appends what follows the word in a term. It is ASCII, and holds no white space.
    pub fn push_suffix(self, term: &mut String) {
        let digit = |value: usize| char::from(b'0' + value as u8);
        term.extend([BEFORE_SLOT, digit(self.number() / 64), digit(self.number() % 64)]);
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

/// A term's spelling and slot.
pub fn split(term: &[u8]) -> Option<(&[u8], Slot)> {
    let (spelling, &[_, high, low]) = term.split_last_chunk::<SLOT_BYTES>()?;
    let number = usize::from(high.checked_sub(b'0')?) * 64 + usize::from(low.checked_sub(b'0')?);
    Some((spelling, Slot::numbered(number)?))
}
