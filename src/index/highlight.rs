//! Marks a query's words in any text.

use std::ops::Range;

use super::error::Result;
use super::excerpt::{CHECKPOINT_STRIDE, Sighting, Text, passage};
use super::term::Spelling;
use super::{ExcerptSettings, Matching};
use crate::text::{Analyzer, Marked, camel_case_parts, is_tied_to_next, without_accents, zero_width_parts};

/// Knows the words of one query, with the forms that the index found for them.
#[derive(Debug)]
pub struct Highlighter {
    analyzer: std::sync::Arc<Analyzer>,
    /// Each spelling, and the numbers of the query words that it matches.
    spellings: foldhash::HashMap<String, Vec<usize>>,
    /// The [`sign`] of each spelling, which rules out most words without a look-up.
    signs: u128,
    /// A word on its own is a phrase of one place.
    phrases: Vec<Vec<Place>>,
    split_identifiers: bool,
    fold_accents: bool,
    wildcards: Vec<Wildcard>,
    /// The different words of the query. A word's number is its place here.
    words: Vec<(String, Matching)>,
}

/// A query word that is not matched whole.
#[derive(Debug)]
struct Wildcard {
    number: usize,
    /// Without accents, if they are folded.
    bare: Option<String>,
}

/// The words of a text, and the query words among them by position.
struct Reading<'t> {
    text: &'t str,
    spans: Vec<Range<usize>>,
    found: Vec<(usize, usize)>,
}

/// One position of a phrase, with the number of a query word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Word(usize),
    /// Takes any word, or none at the text's edge. The stopword itself is marked, if it has a number.
    Stopword(Option<usize>),
}

impl Highlighter {
    pub(super) fn new(
        analyzer: std::sync::Arc<Analyzer>,
        split_identifiers: bool,
        fold_accents: bool,
    ) -> Self {
        Self {
            analyzer,
            spellings: Default::default(),
            signs: 0,
            phrases: Vec::new(),
            split_identifiers,
            fold_accents,
            wildcards: Vec::new(),
            words: Vec::new(),
        }
    }

    /// Adds a query word, and returns its number.
    pub(super) fn add_word<'w>(
        &mut self,
        typed: &'w str,
        matching: &Matching,
        forms: impl Iterator<Item = &'w str>,
    ) -> usize {
        let known = self.words.iter().position(|word| word.0 == typed && word.1 == *matching);
        let number = known.unwrap_or_else(|| {
            if *matching != Matching::Whole {
                let bare = self.fold_accents.then(|| without_accents(typed).into_owned());
                self.wildcards.push(Wildcard { number: self.words.len(), bare });
            }
            self.words.push((typed.to_owned(), matching.clone()));
            self.words.len() - 1
        });
        for spelling in forms.chain((*matching == Matching::Whole).then_some(typed)) {
            self.signs |= sign(spelling);
            let numbers = self.spellings.entry(spelling.to_owned()).or_default();
            if !numbers.contains(&number) {
                numbers.push(number);
            }
        }
        number
    }

    pub(super) fn add_phrase(&mut self, places: Vec<Place>) {
        if !self.phrases.contains(&places) {
            self.phrases.push(places);
        }
    }

    /// The text with its matching words marked. Words of a phrase are marked only where it stands.
    pub fn mark(&self, text: impl Into<String>) -> Marked {
        let text = text.into();
        let reading = self.read(&text);
        let mut marks: Vec<Range<usize>> = Vec::new();
        for (position, _) in self.matches(&reading) {
            let span = reading.spans[position].clone();
            match marks.last_mut() {
                Some(last) if last.end >= span.start => last.end = span.end,
                _ => marks.push(span),
            }
        }
        Marked { text, marks }
    }

    /// Pieces of the text around its matches, marked.
    pub fn excerpt(&self, text: &str, settings: &ExcerptSettings) -> Marked {
        let reading = self.read(text);
        let sighting = |(position, word)| Sighting { position: position as u32, word, worth: 1.0 };
        let sightings = self.matches(&reading).into_iter().map(sighting).collect();
        let passage = passage(&reading, sightings, &self.analyzer, settings);
        // A text in memory can't fail to be read.
        passage.map(|passage| self.mark(passage.text)).unwrap_or_default()
    }

    fn read<'t>(&self, text: &'t str) -> Reading<'t> {
        let mut reading = Reading { text, spans: Vec::with_capacity(text.len() / 5), found: Vec::new() };
        let (mut words, mut joined, mut first_joined) = (self.analyzer.words(text), String::new(), 0);
        while let Some(token) = words.next_word() {
            let position = reading.spans.len();
            let mut note =
                |spelling: &str| self.matched_by(spelling, |number| reading.found.push((position, number)));
            note(token.text);
            if self.split_identifiers {
                let written = &text[token.span.clone()];
                if token.has_zero_width_space(written) {
                    zero_width_parts(written).for_each(|part| note(&self.analyzer.fold(part)));
                } else if token.has_inner_capital(written) {
                    camel_case_parts(written).for_each(|part| note(&self.analyzer.fold(part)));
                }
                if is_tied_to_next(text, token.span.end) {
                    first_joined = if joined.is_empty() { position } else { first_joined };
                    joined.push_str(token.text);
                } else if !joined.is_empty() {
                    joined.push_str(token.text);
                    self.matched_by(&joined, |number| reading.note_name(first_joined..position + 1, number));
                    joined.clear();
                }
            }
            reading.spans.push(token.span);
        }
        reading.found.sort_unstable();
        reading
    }

    /// Passes on the number of each query word that stands for a spelling.
    #[inline]
    fn matched_by(&self, written: &str, mut each: impl FnMut(usize)) {
        if self.signs & sign(written) != 0 {
            self.spellings.get(written).into_iter().flatten().for_each(|&number| each(number));
        }
        if self.wildcards.is_empty() {
            return;
        }
        let bare = if self.fold_accents { without_accents(written) } else { written.into() };
        for wildcard in &self.wildcards {
            let (typed, matching) = &self.words[wildcard.number];
            // Most words have no accents, and need one test.
            let typed_bare = wildcard.bare.as_deref().filter(|it| it != typed || bare != written);
            if matching.covers(typed, typed_bare, Spelling { bare: &bare, written }) {
                each(wildcard.number);
            }
        }
    }

    /// The positions to mark, in order, each with its query word.
    fn matches(&self, reading: &Reading) -> Vec<(usize, usize)> {
        let mut matches = Vec::new();
        for places in &self.phrases {
            let Some(lead) = places.iter().position(|place| matches!(place, Place::Word(_))) else {
                continue;
            };
            for &(lead_at, _) in reading.found.iter().filter(|&&(_, word)| Place::Word(word) == places[lead])
            {
                let found = |(offset, place): (usize, &Place)| {
                    let (Place::Word(word) | Place::Stopword(Some(word))) = *place else { return None };
                    let pair = ((lead_at + offset).checked_sub(lead)?, word);
                    reading.found.binary_search(&pair).is_ok().then_some(pair)
                };
                let holds =
                    |place: (usize, &Place)| matches!(place.1, Place::Stopword(_)) || found(place).is_some();
                if places.iter().enumerate().all(holds) {
                    matches.extend(places.iter().enumerate().filter_map(found));
                }
            }
        }
        matches.sort_unstable();
        matches
    }
}

impl Reading<'_> {
    /// Notes a query word at all parts of the latest name, unless one of them matches it alone.
    fn note_name(&mut self, parts: Range<usize>, number: usize) {
        let mut within = self.found.iter().rev().take_while(|found| found.0 >= parts.start);
        if within.all(|found| found.1 != number) {
            self.found.extend(parts.map(|position| (position, number)));
        }
    }
}

/// One bit, chosen by a word's length and last byte.
#[inline]
fn sign(word: &str) -> u128 {
    1 << ((word.len() * 27 + usize::from(word.as_bytes().last().copied().unwrap_or(0))) % 128)
}

impl Text for Reading<'_> {
    fn length(&self) -> usize {
        self.text.len()
    }

    fn checkpoint(&self, number: usize) -> Option<usize> {
        self.spans.get(number * CHECKPOINT_STRIDE as usize).map(|span| span.start)
    }

    fn bytes(&self, range: Range<usize>) -> Result<Vec<u8>> {
        Ok(self.text.as_bytes()[range].to_vec())
    }
}
