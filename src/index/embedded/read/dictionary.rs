//! Looks up a query's words in the segments.

use std::cmp::Reverse;

use tantivy::postings::TermInfo;

use super::view::View;
use crate::index::commit::Settings;
use crate::index::embedded::lexicon::stem_hash;
use crate::index::error::Result;
use crate::index::expand::{Dictionary, Stem};
use crate::index::term::{self, Slot, Spelling};
use crate::index::{Matching, Word, plan};
use crate::text::{Stemmer, without_accents};

pub type Plan = plan::Plan<TermInfo>;
pub type Node = plan::Node<TermInfo>;
pub type PhrasePlan = plan::PhrasePlan<TermInfo>;
pub type Sought = plan::Sought<TermInfo>;
pub type Form = plan::Form<TermInfo>;
pub type Term = plan::Term<TermInfo>;

impl Dictionary for View {
    type Postings = TermInfo;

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
        mut each: impl FnMut(&str, Slot, TermInfo),
    ) -> Result<()> {
        let (from, to) = term::bounds(word, any_accents);
        let mut terms = self.segments[segment].words.terms().range().ge(from).lt(to).into_stream()?;
        while let Some((key, info)) = terms.next() {
            if let Some((spelling, slot)) = term::split(key) {
                each(Spelling::parse(spelling).written, slot, info.clone());
            }
        }
        Ok(())
    }

    fn kin(&self, segment: usize, stem: &Stem) -> impl Iterator<Item = Spelling<'_>> {
        let tables = &self.segments[segment].tables;
        let hashed_by = Stemmer::of_language(&tables.summary.main_language)
            .unwrap_or_else(|| Stemmer::of_script(stem.word));
        let (lexicon, hash) = (&tables.lexicon, (stem.stemmer == hashed_by).then(|| stem_hash(stem.bare)));
        let may_share =
            move |&number: &usize| hash.is_none_or(|hash| lexicon.stems.get(number) == Some(&hash));
        lexicon.starting_with(stem.start).filter(may_share).map(|number| lexicon.word(number))
    }

    fn covered(&self, segment: usize, word: &Word, fold_accents: bool, most: usize) -> Vec<&str> {
        let (lexicon, bare) = (&self.segments[segment].tables.lexicon, without_accents(&word.text));
        let mut numbers = match word.matching {
            Matching::Whole | Matching::Prefix => lexicon.starting_with(&bare).collect(),
            Matching::Suffix | Matching::Substring => lexicon.containing(&bare),
            Matching::Between(..) | Matching::Below(_) | Matching::Above(_) => lexicon.all().collect(),
        };
        // The lexicon's own answer is exact for these.
        let is_settled = fold_accents && matches!(word.matching, Matching::Prefix | Matching::Substring);
        if !is_settled {
            numbers.retain(|&number| word.covers(lexicon.word(number), fold_accents.then_some(&bare)));
        }
        if numbers.len() > most {
            let itself = lexicon.starting_with(&bare).start;
            numbers.select_nth_unstable_by_key(most, |&number| {
                (number != itself, Reverse(lexicon.documents(number)), number)
            });
            numbers.truncate(most);
            numbers.sort_unstable();
        }
        numbers.into_iter().map(|number| lexicon.word(number).written).collect()
    }
}
