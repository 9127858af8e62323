//! Finds the terms that a query word stands for: its spellings, its forms, a wildcard's words.

use super::commit::Settings;
use super::error::Result;
use super::plan::{Form, Term};
use super::ranking::scoring::{form_weight, slot_weight};
use super::term::{Slot, Spelling};
use super::{Forms, Matching, Origin, Stemming, Weights, Word};
use crate::text::{Stemmer, without_accents};

/// A query's first wildcards each stand for at most so many words of a segment, the commonest; the
/// next as many for half as many, and so on. Once that is none, a wildcard is a whole word.
const MAX_WILDCARD_WORDS: usize = 1_000;
const WILDCARDS_A_STEP: usize = 4;
/// All ranges of a query stand for at most so many words.
const MAX_RANGE_WORDS: usize = 200_000;
const MAX_RANGES: usize = 32;
/// No ending of a form is longer, in characters.
const MAX_ENDING: usize = 10;

/// The words of an index, in segments that each have their own.
pub trait Dictionary {
    type Postings;

    fn settings(&self) -> &Settings;

    fn segments(&self) -> usize;

    /// The languages of a segment's documents; an unknown one is empty.
    fn languages(&self, segment: usize) -> &[String];

    /// Passes on the spelling and slot of each term of a word, or with `any_accents` of all its spellings.
    fn terms(
        &self,
        segment: usize,
        word: &str,
        any_accents: bool,
        each: impl FnMut(&str, Slot, Self::Postings),
    ) -> Result<()>;

    /// At least all the words that have a stem, accents aside.
    fn kin(&self, segment: usize, stem: &Stem) -> impl Iterator<Item = Spelling<'_>>;

    /// The commonest words that a wildcard or a range [`Word::covers`].
    fn covered(&self, segment: usize, word: &Word, fold_accents: bool, most: usize) -> Vec<&str>;
}

/// The stem of a query word.
pub struct Stem<'a> {
    pub word: &'a str,
    pub stemmer: Stemmer,
    /// Without accents, as `start` is.
    pub bare: &'a str,
    /// What its forms begin with.
    pub start: &'a str,
}

pub struct Expander<'a, D> {
    dictionary: &'a D,
    weights: &'a Weights,
    forms: &'a Forms,
    wildcards: usize,
    ranges: usize,
    range_words_left: usize,
}

/// One word to look up in one segment.
struct Lookup<'w> {
    segment: usize,
    word: &'w str,
    origin: Origin,
    section: Option<u8>,
    languages: Option<Box<[bool]>>,
}

impl<'a, D: Dictionary> Expander<'a, D> {
    pub fn new(dictionary: &'a D, weights: &'a Weights, forms: &'a Forms) -> Self {
        Self { dictionary, weights, forms, wildcards: 0, ranges: 0, range_words_left: MAX_RANGE_WORDS }
    }

    pub fn splits_identifiers(&self) -> bool {
        self.dictionary.settings().split_identifiers
    }

    /// The terms of this very spelling.
    pub fn exactly(&self, word: &str, section: Option<u8>) -> Result<Form<D::Postings>> {
        let mut form = Form { text: word.to_owned(), origin: Origin::Typed, terms: Vec::new() };
        for segment in 0..self.dictionary.segments() {
            let lookup = Lookup { segment, word, origin: Origin::Typed, section, languages: None };
            self.look_up(&lookup, false, &mut |_, _, term| form.terms.push(term))?;
        }
        Ok(form)
    }

    pub fn forms(&mut self, word: &Word) -> Result<Vec<Form<D::Postings>>> {
        let named = |text: &str, origin| Form { text: text.to_owned(), origin, terms: Vec::new() };
        let mut forms = vec![named(&word.text, word.origin)];
        let mut heads = Vec::with_capacity(1 + word.alternatives.len());
        match word.matching {
            Matching::Between(..) | Matching::Below(_) | Matching::Above(_) => {
                self.ranges += 1;
                if self.ranges <= MAX_RANGES {
                    forms[0].terms = self.covered(word, self.range_words_left)?;
                    self.range_words_left = self.range_words_left.saturating_sub(forms[0].terms.len());
                }
            }
            Matching::Prefix | Matching::Suffix | Matching::Substring if self.wildcard_words() > 0 => {
                forms[0].terms = self.covered(word, self.wildcard_words())?;
                self.wildcards += 1;
            }
            _ => heads.push((word.text.as_str(), word.origin)),
        }
        for (text, origin) in &word.alternatives {
            if forms.iter().all(|form| form.text != *text) {
                forms.push(named(text, *origin));
                heads.push((text, *origin));
            }
        }

        let mut add = |text: &str, origin: Origin, term: Term<D::Postings>| {
            let known = forms.iter().position(|form| form.text == text).unwrap_or_else(|| {
                forms.push(named(text, origin));
                forms.len() - 1
            });
            let terms = &mut forms[known].terms;
            if terms.iter().all(|known| (known.segment, known.slot) != (term.segment, term.slot)) {
                terms.push(term);
            }
        };
        for segment in 0..self.dictionary.segments() {
            let lookup = |text, origin, languages| Lookup {
                segment,
                word: text,
                origin,
                section: word.section,
                languages,
            };
            for &(text, origin) in &heads {
                self.look_up(&lookup(text, origin, None), self.forms.fold_accents, &mut add)?;
            }
            for &(text, origin) in &heads {
                for (form, languages) in self.stem_forms(segment, text) {
                    let languages = languages.contains(&false).then(|| languages.into());
                    self.look_up(&lookup(form, origin.max(Origin::Form), languages), false, &mut add)?;
                }
            }
        }
        Ok(forms)
    }

    /// Passes on each term of a word that the weights and the section prefix allow.
    fn look_up(
        &self,
        lookup: &Lookup,
        any_accents: bool,
        found: &mut impl FnMut(&str, Origin, Term<D::Postings>),
    ) -> Result<()> {
        self.dictionary.terms(lookup.segment, lookup.word, any_accents, |written, slot, info| {
            let origin = if written == lookup.word { lookup.origin } else { lookup.origin.max(Origin::Form) };
            let weight = slot_weight(slot, self.weights) * form_weight(origin);
            if weight > 0.0 && lookup.section.is_none_or(|section| section == slot.section) {
                let languages = lookup.languages.clone();
                found(
                    written,
                    origin,
                    Term {
                        segment: lookup.segment,
                        slot,
                        info,
                        weight,
                        is_exact: origin == Origin::Typed,
                        languages,
                    },
                );
            }
        })
    }

    /// The other words of a segment that share a word's stem, each with the languages in which it does.
    fn stem_forms(&self, segment: usize, word: &str) -> Vec<(&'a str, Vec<bool>)> {
        let mut forms: Vec<(&str, Vec<bool>)> = Vec::new();
        if self.forms.stemming == Stemming::Off || !has_forms(word) {
            return forms;
        }
        let languages = self.dictionary.languages(segment);
        let stemmers: Vec<_> = languages.iter().map(|language| self.stemmer(language, word)).collect();
        for (at, &stemmer) in stemmers.iter().enumerate() {
            let Some(stemmer) = stemmer.filter(|_| !stemmers[..at].contains(&stemmer)) else { continue };
            for form in self.same_stem(segment, stemmer, word) {
                let known = forms.iter().position(|(text, _)| *text == form).unwrap_or_else(|| {
                    forms.push((form, vec![false; languages.len()]));
                    forms.len() - 1
                });
                for (counts, of_language) in forms[known].1.iter_mut().zip(&stemmers) {
                    *counts |= *of_language == Some(stemmer);
                }
            }
        }
        forms
    }

    fn same_stem(&self, segment: usize, stemmer: Stemmer, word: &str) -> Vec<&'a str> {
        let (stem, start) = (stemmer.stem(word), stemmer.shared_start(word));
        // One letter would have a twentieth of all words stemmed.
        if start.chars().count() < 2 {
            return Vec::new();
        }
        let bare_stem = without_accents(&stem);
        let longest = bare_stem.chars().count() + MAX_ENDING;
        let shares_stem = |other: &Spelling| {
            if other.written == word || other.bare.chars().count() > longest {
                return false;
            }
            let other_stem = stemmer.stem(other.written);
            other_stem == stem || (self.forms.fold_accents && without_accents(&other_stem) == bare_stem)
        };
        let sought = Stem { word, stemmer, bare: &bare_stem, start: &start };
        let words = self.dictionary.kin(segment, &sought);
        words.filter(shares_stem).map(|other| other.written).collect()
    }

    /// The stemmer for a word in documents of one language.
    fn stemmer(&self, of_document: &str, word: &str) -> Option<Stemmer> {
        let Forms { stemming, language, default_language, .. } = self.forms;
        let stated = language.as_deref().or(Some(of_document).filter(|language| !language.is_empty()));
        let stemmer = stated.or(default_language.as_deref()).and_then(Stemmer::of_language);
        let stemmer = stemmer.unwrap_or_else(|| Stemmer::of_script(word));
        let wanted = match stemming {
            Stemming::Off => false,
            Stemming::Languages(all) => {
                all.iter().any(|language| Stemmer::of_language(language) == Some(stemmer))
            }
            Stemming::All => true,
        };
        wanted.then_some(stemmer)
    }

    fn wildcard_words(&self) -> usize {
        MAX_WILDCARD_WORDS >> (self.wildcards / WILDCARDS_A_STEP)
    }

    /// The terms of at most so many words a segment. Those that are the best to show come last.
    fn covered(&self, word: &Word, most: usize) -> Result<Vec<Term<D::Postings>>> {
        let mut terms = Vec::new();
        for segment in 0..self.dictionary.segments() {
            for other in self.dictionary.covered(segment, word, self.forms.fold_accents, most) {
                let origin = if other == word.text { word.origin } else { word.origin.max(Origin::Form) };
                let lookup = Lookup { segment, word: other, origin, section: word.section, languages: None };
                self.look_up(&lookup, false, &mut |_, _, term| terms.push(term))?;
            }
        }
        terms.sort_by_key(|term| (term.slot.kind.is_shown(), term.weight.to_bits()));
        Ok(terms)
    }
}

/// Words with digits are names or numbers.
pub fn has_forms(word: &str) -> bool {
    !word.contains(char::is_numeric)
}
