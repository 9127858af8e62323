//! The ranking's formulas and constants. `benches/run relevance` judges them.
//!
//! BM25F: a word's counts are weighted and normalised by length in each slot, summed, and then
//! saturated once.

use serde::{Deserialize, Serialize};

use crate::index::term::{Kind, Slot};
use crate::index::{Origin, Weights};

/// BM25's k1: the weighted count that earns half of a word's score.
pub const HALF_SATURATION: f32 = 2.0;

/// An identifier found whole scores as this share of one more word, and each time counts so often.
pub const IDENTIFIER_SHARE: f32 = 0.3;
pub const IDENTIFIER_COUNT: f32 = 4.0;

/// Slots that average fewer words are titles, names and the like.
const SHORT_SLOT_WORDS: f32 = 24.0;

/// What a count in this slot is worth; 0 if it is not searched.
pub fn slot_weight(slot: Slot, weights: &Weights) -> f32 {
    let part = match slot.kind {
        Kind::Text => 1.0,
        Kind::Heading => 4.0,
        Kind::DefinedTerm => 3.0,
        Kind::LinkText => 8.0,
        Kind::FileName => 10.0,
        Kind::Alias => 0.8,
    };
    part * f32::from(weights.0[usize::from(slot.section)])
}

/// What a form counts beside the word as typed.
pub fn form_weight(origin: Origin) -> f32 {
    match origin {
        Origin::Typed => 1.0,
        Origin::Form | Origin::Synonym => 0.5,
    }
}

/// How much a word tells: BM25's IDF.
pub fn rarity(with_word: usize, documents: u64) -> f32 {
    let with_word = with_word as f32;
    (((documents as f32 - with_word).max(0.0) + 0.5) / (with_word + 0.5)).ln_1p()
}

/// What a weighted count earns, from 0 towards 1.
#[inline]
pub fn saturate(count: f32) -> f32 {
    count / (count + HALF_SATURATION)
}

/// The words in a slot, and the documents that have any.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SlotSize {
    pub words: u64,
    pub documents: u64,
}

/// How the length of a slot bears on its counts: they are divided by `base + per_word * words`.
#[derive(Clone, Copy, Debug)]
pub struct LengthEffect {
    pub base: f32,
    pub per_word: f32,
}

impl LengthEffect {
    pub fn new(kind: Kind, size: SlotSize) -> Self {
        let average = size.words as f32 / size.documents as f32;
        // BM25's b.
        let strength = match kind {
            Kind::Text if average >= SHORT_SLOT_WORDS => 0.45,
            Kind::FileName => 0.5,
            Kind::Text | Kind::Alias => 0.3,
            Kind::Heading | Kind::LinkText => 0.15,
            // A page that defines many terms defines each of them no less.
            Kind::DefinedTerm => 0.0,
        };
        Self { base: 1.0 - strength, per_word: strength / average }
    }

    /// What a count is multiplied by.
    pub fn of(self, words: u32) -> f32 {
        1.0 / (self.base + self.per_word * words as f32)
    }
}
