//! Questions about the indexed words: for corrections and completions.

use std::cmp::Reverse;

use super::counting::documents_with;
use super::order::least;
use super::searcher::Searcher;
use crate::index::backend::{MAX_SIMILAR, Vocabulary};
use crate::index::error::Result;
use crate::index::expand::Expander;
use crate::index::{Forms, KnownWord, Weights};
use crate::text::without_accents;

impl Vocabulary for Searcher {
    fn frequency(&self, word: &str) -> Result<u64> {
        let form = Expander::new(&self.view, &Weights::default(), &Forms::default()).exactly(word, None)?;
        Ok(documents_with(&self.view, &form))
    }

    fn similar(&self, word: &str, max_edits: u8) -> Result<Vec<KnownWord>> {
        let (bare, mut near) = (without_accents(word), Vec::new());
        for lexicon in self.view.segments.iter().map(|segment| &segment.tables.lexicon) {
            for listed in lexicon.shaped_like(&bare, max_edits.into()) {
                let other = listed.spelling().written;
                let edits = strsim::osa_distance(word, other);
                if (1..=max_edits.into()).contains(&edits) {
                    near.push((other, edits as u8, listed.documents));
                }
            }
        }
        self.commonest(near, MAX_SIMILAR)
    }

    fn completions(&self, start: &str, count: usize) -> Result<Vec<KnownWord>> {
        let (bare, mut words) = (without_accents(start), Vec::new());
        for lexicon in self.view.segments.iter().map(|segment| &segment.tables.lexicon) {
            let shown = lexicon.starting_with(&bare).filter(|word| word.documents > 0).enumerate();
            let commonest = least(shown, self.contenders(count), |(a, first), (b, second)| {
                (Reverse(first.documents), a).cmp(&(Reverse(second.documents), b))
            });
            words.extend(commonest.iter().map(|(_, word)| (word.spelling().written, 0, word.documents)));
        }
        self.commonest(words, count)
    }
}

impl Searcher {
    /// Sums each word's documents over the segments, and keeps the first words that shown documents have.
    fn commonest(&self, mut words: Vec<(&str, u8, usize)>, count: usize) -> Result<Vec<KnownWord>> {
        words.sort_unstable();
        let sum = |same: &[(&str, u8, usize)]| KnownWord {
            word: same[0].0.to_owned(),
            edits: same[0].1,
            documents: same.iter().map(|&(.., documents)| documents as u64).sum(),
        };
        let mut words: Vec<KnownWord> = words.chunk_by(|a, b| a.0 == b.0).map(sum).collect();
        let first = |words: &mut Vec<KnownWord>, count: usize| {
            words.sort_by_key(|word| (word.edits, Reverse(word.documents)));
            words.truncate(count);
        };
        if self.view.omits_any() {
            first(&mut words, self.contenders(count));
            for word in &mut words {
                word.documents = self.frequency(&word.word)?;
            }
            words.retain(|word| word.documents > 0);
        }
        first(&mut words, count);
        Ok(words)
    }

    /// How many words to look at for the best `count`. The lexicon's counts are rough: segments
    /// disagree, and deleted and hidden documents are in them.
    fn contenders(&self, count: usize) -> usize {
        count.saturating_mul(if self.view.hides_any() { 32 } else { 2 })
    }
}
