//! For tests: seeded generators of damaged input.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make every property test run longer, or on other cases.

use std::fmt;
use std::ops::Deref;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Where counts and lengths overflow, as text and as little-endian fields.
const NUMBERS: &[&str] =
    &["0", "-1", "255", "65536", "2147483648", "4294967295", "9223372036854775807", "18446744073709551616"];
const FIELDS: &[&[u8]] = &[b"\0\0\0\0", b"\x01\0", b"\xFF\xFF", b"\xFF\xFF\xFF\x7F", b"\xFF\xFF\xFF\xFF"];
/// What any text may meet: line ends, controls, and characters of each length or that grow when folded.
const STRAYS: &[&str] = &["\r", "\n", "\r\n", "\0", "\x1B", "\t", " ", "é", "İ", "鷺", "🦦", "\u{FEFF}"];

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// Bytes that a failing test prints as text.
#[derive(Clone)]
pub struct Input(Vec<u8>);

impl Input {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self).into_owned()
    }
}

impl Deref for Input {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "b\"{}\"", self.escape_ascii())
    }
}

#[derive(Clone, Debug)]
enum Edit {
    Insert(&'static str),
    Remove(usize),
    Repeat {
        length: usize,
        times: usize,
    },
    Overwrite(Vec<u8>),
    /// Replaces the next run of digits.
    Renumber(&'static str),
    Cut,
}

impl Edit {
    fn apply(&self, bytes: &mut Vec<u8>, place: Index) {
        let start = place.index(bytes.len() + 1);
        let span = |length: usize| start..bytes.len().min(start + length);
        let (replaced, new) = match self {
            Self::Insert(token) => (span(0), token.as_bytes().to_vec()),
            Self::Remove(length) => (span(*length), Vec::new()),
            Self::Repeat { length, times } => (span(0), bytes[span(*length)].repeat(*times)),
            Self::Overwrite(new) => (span(new.len()), new.clone()),
            Self::Renumber(number) => {
                let start = start + bytes[start..].iter().take_while(|it| !it.is_ascii_digit()).count();
                let digits = bytes[start..].iter().take_while(|it| it.is_ascii_digit()).count();
                (start..start + digits, number.as_bytes().to_vec())
            }
            Self::Cut => (span(bytes.len()), Vec::new()),
        };
        bytes.splice(replaced, new);
    }
}

/// A sound `sample` after a few edits, some of which insert `tokens` of its grammar, given between bars.
pub fn mutated(sample: impl Into<Vec<u8>>, tokens: &'static str) -> BoxedStrategy<Input> {
    let edit = prop_oneof![
        6 => select(Vec::from_iter(tokens.split('|'))).prop_map(Edit::Insert),
        2 => select(STRAYS).prop_map(Edit::Insert),
        3 => (1..24usize).prop_map(Edit::Remove),
        2 => (1..48usize, 1..40usize).prop_map(|(length, times)| Edit::Repeat { length, times }),
        2 => any::<u8>().prop_map(|byte| Edit::Overwrite(vec![byte])),
        1 => select(FIELDS).prop_map(|field| Edit::Overwrite(field.into())),
        2 => select(NUMBERS).prop_map(Edit::Renumber),
        1 => Just(Edit::Cut),
    ];
    let sample = sample.into();
    let apply = move |edits: Vec<(Edit, Index)>| {
        let mut bytes = sample.clone();
        edits.iter().for_each(|(edit, place)| edit.apply(&mut bytes, *place));
        Input(bytes)
    };
    prop::collection::vec((edit, any::<Index>()), 1..6).prop_map(apply).boxed()
}
