//! Looks up a query's words in the segments.

use std::cmp::Reverse;
use std::sync::Arc;

use super::view::View;
use crate::index::commit::Settings;
use crate::index::embedded::lexicon::stem_hash;
use crate::index::embedded::lists::List;
use crate::index::error::Result;
use crate::index::expand::{Dictionary, Stem};
use crate::index::term::{Slot, Spelling};
use crate::index::{Matching, Word, plan};
use crate::text::{Stemmer, without_accents};

pub type Plan = plan::Plan<Postings>;
pub type Node = plan::Node<Postings>;
pub type PhrasePlan = plan::PhrasePlan<Postings>;
pub type Sought = plan::Sought<Postings>;
pub type Form = plan::Form<Postings>;
pub type Term = plan::Term<Postings>;

/// A word's list, and the place of one of its slots.
pub struct Postings {
    pub list: Arc<List>,
    pub slot: usize,
}

impl Dictionary for View {
    type Postings = Postings;

    fn settings(&self) -> &Settings {
        &self.commit.settings
    }

    fn segments(&self) -> usize {
        self.segments.len()
    }

    fn languages(&self, segment: usize) -> &[String] {
        &self.segments[segment].tables.summary.languages
    }

    fn terms(
        &self,
        segment: usize,
        word: &str,
        any_accents: bool,
        mut each: impl FnMut(&str, Slot, Postings),
    ) -> Result<()> {
        let (tables, bare) = (&self.segments[segment].tables, without_accents(word));
        for listed in tables.lexicon.starting_with(&bare) {
            match listed.spelling() {
                spelling if spelling.bare != bare => break,
                Spelling { written, .. } if any_accents || written == word => {
                    let list = Arc::new(List::open(&tables.lists, listed.list)?);
                    for (place, &slot) in list.slots.iter().enumerate() {
                        each(written, slot, Postings { list: list.clone(), slot: place });
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn kin(&self, segment: usize, stem: &Stem) -> impl Iterator<Item = Spelling<'_>> {
        let tables = &self.segments[segment].tables;
        let hashed_by = Stemmer::of_language(&tables.summary.main_language)
            .unwrap_or_else(|| Stemmer::of_script(stem.word));
        let (lexicon, hash) = (&tables.lexicon, (stem.stemmer == hashed_by).then(|| stem_hash(stem.bare)));
        let words = lexicon.starting_with(stem.start);
        words.filter(move |word| hash.is_none_or(|hash| word.stem_hash == hash)).map(|word| word.spelling())
    }

    fn covered(&self, segment: usize, word: &Word, fold_accents: bool, most: usize) -> Vec<&str> {
        let (lexicon, bare) = (&self.segments[segment].tables.lexicon, without_accents(&word.text));
        let mut words = match word.matching {
            Matching::Whole | Matching::Prefix => lexicon.starting_with(&bare).collect(),
            Matching::Suffix | Matching::Substring => lexicon.containing(&bare),
            Matching::Between(..) | Matching::Below(_) | Matching::Above(_) => lexicon
                .words()
                .filter(|other| word.covers(other.spelling(), fold_accents.then_some(&bare)))
                .collect(),
        };
        // The lexicon's own answer is exact for these.
        let is_settled = fold_accents && matches!(word.matching, Matching::Prefix | Matching::Substring);
        if !is_settled {
            words.retain(|other| word.covers(other.spelling(), fold_accents.then_some(&bare)));
        }
        let mut places: Vec<usize> = (0..words.len()).collect();
        if places.len() > most {
            let itself = words.iter().position(|other| other.bytes == bare.as_bytes());
            places.select_nth_unstable_by_key(most, |&at| {
                (Some(at) != itself, Reverse(words[at].documents), at)
            });
            places.truncate(most);
            places.sort_unstable();
        }
        places.into_iter().map(|at| words[at].spelling().written).collect()
    }
}
