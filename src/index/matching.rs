//! Whether an indexed word is one that a wildcard or a range stands for.

use std::ops::RangeBounds;

use super::Matching;

impl Matching {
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

fn number(word: &str) -> Option<f64> {
    // `parse` alone would take `1e5` and `inf`.
    word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.').then(|| word.parse().ok())?
}
