//! Whether an indexed word is one that a wildcard or a range stands for.

use std::ops::RangeBounds;

use super::term::Spelling;
use super::{Matching, Word};

impl Word {
    /// Whether it stands for an indexed word. `bare` is its text without accents, if they are folded.
    #[inline]
    pub(super) fn covers(&self, other: Spelling, bare: Option<&str>) -> bool {
        self.matching.covers(&self.text, bare, other)
    }
}

impl Matching {
    /// As [`Word::covers`], for the query word `typed`.
    #[inline]
    pub(super) fn covers(&self, typed: &str, bare: Option<&str>, other: Spelling) -> bool {
        self.admits(typed, other.written) || bare.is_some_and(|bare| self.admits(bare, other.bare))
    }

    /// Whether `word` matches the query word `typed`.
    pub(super) fn admits(&self, typed: &str, word: &str) -> bool {
        match self {
            Self::Whole => word == typed,
            Self::Prefix => word.starts_with(typed),
            Self::Suffix => word.ends_with(typed),
            Self::Substring => word.contains(typed),
            Self::Between(from, to) => RangeBounds::<str>::contains(
                &(from.as_ref().map(String::as_str), to.as_ref().map(String::as_str)),
                word,
            ),
            Self::Below(limit) => number(word).is_some_and(|number| number < *limit),
            Self::Above(limit) => number(word).is_some_and(|number| number > *limit),
        }
    }
}

pub(super) fn number(word: &str) -> Option<f64> {
    // `parse` alone would take `1e5` and `inf`.
    word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.').then(|| word.parse().ok())?
}
