//! Marks a query's words in any text.

use std::ops::Range;

use super::error::Result;
use super::excerpt::{CHECKPOINT_STRIDE, Sighting, Text, passage};
use super::{ExcerptSettings, Matching};
use crate::text::{Analyzer, Marked, camel_case_parts};

/// Knows the words of one query, with the forms that the index found for them.
#[derive(Debug)]
pub struct Highlighter {
    analyzer: std::sync::Arc<Analyzer>,
    /// Each spelling, and the numbers of the query words that it matches.
    spellings: foldhash::HashMap<String, Vec<usize>>,
    wildcards: Vec<(usize, Matching, String)>,
    /// A place is a query word's number; `None` takes any word, and leaves it unmarked.
    /// A word on its own is a phrase of one place.
    phrases: Vec<Vec<Option<usize>>>,
    split_identifiers: bool,
    words: usize,
}

/// The words of a text, and the query words among them by position.
struct Reading<'t> {
    text: &'t str,
    spans: Vec<Range<usize>>,
    found: Vec<(usize, usize)>,
}

/// Stands in a phrase for any word, which is marked.
const ANY_WORD: usize = usize::MAX;

impl Highlighter {
    pub(super) fn new(analyzer: std::sync::Arc<Analyzer>, split_identifiers: bool) -> Self {
        let spellings = Default::default();
        Self { analyzer, spellings, wildcards: Vec::new(), phrases: Vec::new(), split_identifiers, words: 0 }
    }

    /// Adds a query word, and returns its place for [`Self::add_phrase`].
    pub(super) fn add_word<'w>(
        &mut self,
        typed: &'w str,
        matching: &Matching,
        forms: impl Iterator<Item = &'w str>,
    ) -> Option<usize> {
        let number = self.words;
        self.words += 1;
        let whole = *matching == Matching::Whole;
        if !whole {
            self.wildcards.push((number, matching.clone(), typed.to_owned()));
        }
        for spelling in forms.chain(whole.then_some(typed)) {
            let numbers = self.spellings.entry(spelling.to_owned()).or_default();
            if numbers.last() != Some(&number) {
                numbers.push(number);
            }
        }
        Some(number)
    }

    /// The place of a stopword in a phrase.
    pub(super) fn any_word(marked: bool) -> Option<usize> {
        marked.then_some(ANY_WORD)
    }

    pub(super) fn add_phrase(&mut self, places: Vec<Option<usize>>) {
        self.phrases.push(places);
    }

    /// The text with its matching words marked. Words of a phrase are marked only where it stands.
    pub fn mark(&self, text: &str) -> Marked {
        let reading = self.read(text);
        let mut marks: Vec<Range<usize>> = Vec::new();
        for (position, _) in self.matches(&reading) {
            let span = reading.spans[position].clone();
            match marks.last_mut() {
                Some(last) if last.end >= span.start => last.end = span.end,
                _ => marks.push(span),
            }
        }
        Marked { text: text.to_owned(), marks }
    }

    /// Pieces of the text around its matches, marked.
    pub fn excerpt(&self, text: &str, settings: &ExcerptSettings) -> Marked {
        let reading = self.read(text);
        let sighting = |(position, word)| Sighting { position: position as u32, word, worth: 1.0 };
        let words = self.matches(&reading).into_iter().filter(|&(_, word)| word != ANY_WORD);
        let passage = passage(&reading, words.map(sighting).collect(), &self.analyzer, settings);
        // A text in memory can't fail to be read.
        passage.map(|passage| self.mark(&passage.text)).unwrap_or_default()
    }

    fn read<'t>(&self, text: &'t str) -> Reading<'t> {
        let mut reading = Reading { text, spans: Vec::with_capacity(text.len() / 5), found: Vec::new() };
        let mut words = self.analyzer.words(text);
        while let Some(token) = words.next_word() {
            let position = reading.spans.len();
            let mut note = |spelling: &str| {
                let numbers = self.spellings.get(spelling).into_iter().flatten();
                reading.found.extend(numbers.map(|&number| (position, number)));
            };
            note(token.text);
            let written = &text[token.span.clone()];
            if self.split_identifiers && written != token.text {
                camel_case_parts(written).for_each(|part| note(&self.analyzer.fold(part)));
            }
            let admitted =
                self.wildcards.iter().filter(|(_, matching, typed)| matching.admits(typed, token.text));
            reading.found.extend(admitted.map(|&(number, ..)| (position, number)));
            reading.spans.push(token.span);
        }
        reading.found.sort_unstable();
        reading
    }

    /// The positions to mark, in order, each with its query word.
    fn matches(&self, reading: &Reading) -> Vec<(usize, usize)> {
        let is_word = |place: &Option<usize>| place.is_some_and(|word| word != ANY_WORD);
        let mut matches = Vec::new();
        for places in &self.phrases {
            let Some(lead) = places.iter().position(is_word) else { continue };
            let leads = reading.found.iter().filter(|&&(_, word)| Some(word) == places[lead]);
            for start in leads.filter_map(|&(position, _)| position.checked_sub(lead)) {
                let placed = || {
                    (start..reading.spans.len()).zip(places).filter_map(|(at, place)| Some((at, (*place)?)))
                };
                let holds =
                    |pair: (usize, usize)| pair.1 == ANY_WORD || reading.found.binary_search(&pair).is_ok();
                if start + places.len() <= reading.spans.len() && placed().all(holds) {
                    matches.extend(placed());
                }
            }
        }
        matches.sort_unstable();
        matches
    }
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
