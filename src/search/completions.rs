//! Completes the word that the visitor is typing.

use std::cmp::Reverse;

use super::Error;
use super::interpret::Wording;
use super::query::{Kind, Mode, Word, rewrite};
use super::run::Search;
use crate::index::{KnownWord, Stemming};

/// The most words that are tried with the rest of a query.
const MAX_TRIALS: usize = 64;
/// A longer query was pasted, not typed.
const MAX_COMPLETED_WORDS: usize = 12;

impl Search<'_> {
    pub fn completions(&mut self, most: usize) -> Result<Vec<String>, Error> {
        let typed = self.interpreter.wording();
        let words = self.interpreter.parse(&typed).words;
        let is_unfinished =
            |word: &&Word| word.span.end == typed.text.len() && word.kind == Kind::Plain && !word.negated;
        let Some(last) = words.last().filter(is_unfinished).filter(|_| words.len() <= MAX_COMPLETED_WORDS)
        else {
            return Ok(Vec::new());
        };
        self.probe_within_facets();
        let known = self.known_words(|searcher| searcher.completions(&last.text, MAX_TRIALS))?;
        // By its stem alone, `list comprehensive` would pass for `list comprehension`.
        self.set_stemming(&Stemming::Off);
        let as_spelt = self.best_completions(&typed, last, &known, most)?;
        let stemming = self.interpreter.stemming();
        if !as_spelt.is_empty() || stemming == Stemming::Off {
            return Ok(as_spelt);
        }
        self.set_stemming(&stemming);
        self.best_completions(&typed, last, &known, most)
    }

    fn best_completions(
        &mut self,
        typed: &Wording,
        last: &Word,
        known: &[KnownWord],
        most: usize,
    ) -> Result<Vec<String>, Error> {
        let mode = if typed.mode == Mode::Phrase { Mode::Phrase } else { Mode::All };
        let mut best: Vec<(u64, String)> = Vec::new();
        for known in known {
            // They come commonest first, and company only lowers a count.
            if best.len() == most && best.last().is_none_or(|(count, _)| *count >= known.documents) {
                break;
            }
            let text = rewrite(&typed.text, [(last.span.clone(), known.word.as_str())]);
            // A rare form must not borrow the documents of its common ones.
            let count = known.documents.min(self.count(Wording { text: text.clone(), mode })?);
            if count > 0 {
                best.push((count, text));
                best.sort_by_key(|(count, _)| Reverse(*count));
                best.truncate(most);
            }
        }
        Ok(best.into_iter().map(|(_, text)| text).collect())
    }
}
