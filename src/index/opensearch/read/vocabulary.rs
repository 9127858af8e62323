//! Questions about the indexed words: for corrections and completions.
//!
//! The records of terms name the contenders. Their counts are rough, and hidden and deleted documents
//! are in them, so each contender is then counted among the documents that are shown.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::dictionary::{commonest, in_slots};
use super::matching::terms;
use super::searcher::Searcher;
use super::view::count;
use crate::index::KnownWord;
use crate::index::backend::{MAX_SIMILAR, Vocabulary};
use crate::index::error::Result;
use crate::index::opensearch::schema::{self, MAX_TERM_BYTES};
use crate::text::without_accents;

/// Lucene's fuzzy queries reach no further.
const MAX_EDITS: u8 = 2;
/// So many times as many words as are wanted may be counted, in rounds, until enough have documents.
const CONTENDERS: usize = 8;

impl Vocabulary for Searcher {
    fn frequency(&self, word: &str) -> Result<u64> {
        Ok(self.view.ask_one(self.counting(word))?.total())
    }

    fn similar(&self, word: &str, max_edits: u8) -> Result<Vec<KnownWord>> {
        let near = |edits: u8| json!({ "fuzzy": { "word": { "value": word, "fuzziness": edits, "rewrite": "constant_score" } } });
        let queries = (1..=max_edits.min(MAX_EDITS)).filter(|_| word.len() <= MAX_TERM_BYTES).map(near);
        let mut words = self.contenders(queries, MAX_SIMILAR)?;
        words.iter_mut().for_each(|other| other.edits = strsim::osa_distance(word, &other.word) as u8);
        words.retain(|other| (1..=max_edits).contains(&other.edits));
        words.sort_by_key(|other| other.edits);
        self.commonest(words, MAX_SIMILAR)
    }

    fn completions(&self, start: &str, count: usize) -> Result<Vec<KnownWord>> {
        let starting = json!({ "prefix": { "bare": without_accents(start) } });
        let query = in_slots(&self.view, starting, |slot| slot.kind.is_shown());
        self.commonest(self.contenders([query].into_iter(), count)?, count)
    }
}

impl Searcher {
    fn counting(&self, word: &str) -> Value {
        let slots = self.view.state.summary.slots.iter();
        let texts: Vec<_> = slots.map(|&(slot, _)| schema::term(word, slot)).collect();
        count(self.view.among_shown(terms("words", &texts)))
    }

    /// The words that seem commonest among the records of each query, each once.
    fn contenders(&self, queries: impl Iterator<Item = Value>, count: usize) -> Result<Vec<KnownWord>> {
        let search = |query| {
            let mut search = commonest(query, count.saturating_mul(CONTENDERS).max(1));
            search["collapse"] = json!({ "field": "word" });
            search
        };
        let rows = self.view.ask(queries.map(search).collect())?.into_iter().flat_map(|answer| answer.rows());
        let mut seen = foldhash::HashSet::default();
        let words = rows.map(|row| row.text("word").to_owned()).filter(|word| seen.insert(word.clone()));
        Ok(words.map(|word| KnownWord { word, documents: 0, edits: 0 }).collect())
    }

    /// Keeps the first words that shown documents have.
    fn commonest(&self, contenders: Vec<KnownWord>, count: usize) -> Result<Vec<KnownWord>> {
        let mut words = Vec::new();
        for round in contenders.chunks(count.saturating_add(MAX_SIMILAR)) {
            let answers = self.view.ask(round.iter().map(|known| self.counting(&known.word)).collect())?;
            let counted = round
                .iter()
                .zip(answers)
                .map(|(known, answer)| KnownWord { documents: answer.total(), ..known.clone() });
            words.extend(counted.filter(|known| known.documents > 0));
            if words.len() >= count {
                break;
            }
        }
        words.sort_by(|a, b| {
            (a.edits, Reverse(a.documents), &a.word).cmp(&(b.edits, Reverse(b.documents), &b.word))
        });
        words.truncate(count);
        Ok(words)
    }
}
