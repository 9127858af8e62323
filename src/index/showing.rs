//! Makes the excerpt of a found document, from its entry and the positions of the query's words.

use super::body::{Body, BodyText};
use super::entry::Card;
use super::error::Result;
use super::excerpt::{Sighting, Text, passage};
use super::plan::{Node, Plan};
use super::ranking::positions::{Seen, for_each_start};
use super::{Excerpt, ExcerptSettings, Highlighter};
use crate::text::Analyzer;

/// A lone word is shown by one of its first occurrences, unless a later one weighs more.
const LONE_SIGHTINGS: usize = 12;
/// A longer query is shown by its first different words.
const MAX_EXCERPT_WORDS: usize = 32;
const MAX_HEADING_BYTES: usize = 200;

/// Knows which words of a query an excerpt should show.
pub struct Spotter {
    /// By their places in the plan.
    pub words: Vec<usize>,
    worths: Vec<f32>,
    /// For each word of each phrase, its place in `words` and its offset.
    phrases: Vec<Vec<(usize, u32)>>,
}

impl Spotter {
    pub fn new<P>(plan: &Plan<P>, worths: &[f32]) -> Self {
        let mut words: Vec<usize> = Vec::new();
        for (number, sought) in plan.words.iter().enumerate().filter(|(_, sought)| !sought.negated) {
            if words.len() < MAX_EXCERPT_WORDS
                && !words.iter().any(|&known| plan.words[known].is_like(sought))
            {
                words.push(number);
            }
        }
        let worths = words.iter().map(|&number| worths[number] + f32::EPSILON).collect();
        let mut spotter = Self { words, worths, phrases: Vec::new() };
        spotter.add_phrases(plan, &plan.root);
        spotter
    }

    fn add_phrases<P>(&mut self, plan: &Plan<P>, node: &Node<P>) {
        match node {
            Node::AtLeast(_, nodes) => nodes.iter().for_each(|node| self.add_phrases(plan, node)),
            Node::Phrase(phrase) => {
                let places = phrase.places.iter().zip(0..).filter_map(|(place, offset)| {
                    let Node::Word(number) = *place else { return None };
                    let is_it = |&known: &usize| plan.words[known].is_like(&plan.words[number]);
                    Some((self.words.iter().position(is_it)?, offset))
                });
                self.phrases.push(places.collect());
            }
            _ => {}
        }
    }

    /// Each word and position that is part of a phrase, sorted.
    fn in_phrases(&self, lists: &[Vec<Seen>]) -> Vec<(usize, u32)> {
        let mut parts = Vec::new();
        for places in &self.phrases {
            for_each_start(lists, places, |start, _| {
                parts.extend(places.iter().map(|&(word, offset)| (word, start + offset)));
            });
        }
        parts.sort_unstable();
        parts
    }

    /// `lists` has the occurrences of each of `words`, within re-ranking's focus.
    pub fn sightings(&self, lists: &[Vec<Seen>]) -> Vec<Sighting> {
        let mut sightings = Vec::with_capacity(lists.iter().map(Vec::len).sum());
        let in_phrases = self.in_phrases(lists);
        for (word, (list, worth)) in lists.iter().zip(&self.worths).enumerate() {
            let sighting =
                |seen: &Seen| Sighting { position: seen.position, word, worth: worth * seen.prominence() };
            // A phrase's words are highlighted only where they stand in a row.
            if in_phrases.binary_search_by_key(&word, |part| part.0).is_ok() {
                let is_part = |seen: &&Seen| in_phrases.binary_search(&(word, seen.position)).is_ok();
                sightings.extend(list.iter().filter(is_part).map(sighting));
                continue;
            }
            let first = if lists.len() == 1 { LONE_SIGHTINGS.min(list.len()) } else { list.len() };
            sightings.extend(list[..first].iter().map(sighting));
            sightings.extend(list[first..].iter().filter(|seen| seen.weight > list[0].weight).map(sighting));
        }
        sightings
    }
}

/// Whether excerpts are taken from a document's whole text, rather than its stored copy of `body`.
pub fn shows_whole_text(body: &Body, has_cached_copy: bool, settings: &ExcerptSettings) -> bool {
    body.length > 0 && (has_cached_copy || settings.whole_text)
}

impl Card<'_> {
    pub fn excerpt(&self, highlighter: &Highlighter, settings: &ExcerptSettings) -> Excerpt {
        Excerpt { text: highlighter.excerpt(self.stored("body"), settings), ..Excerpt::default() }
    }
}

impl BodyText<'_> {
    pub fn excerpt(
        &self,
        sightings: &[Sighting],
        highlighter: &Highlighter,
        analyzer: &Analyzer,
        settings: &ExcerptSettings,
    ) -> Result<Excerpt> {
        let mut sightings = sightings.to_vec();
        sightings.retain(|sighting| sighting.position < self.body.words);
        sightings.sort_by_key(|sighting| sighting.position);
        let passage = passage(self, sightings, analyzer, settings)?;
        let mut excerpt = Excerpt { text: highlighter.mark(passage.text), ..Excerpt::default() };
        if let Some([anchor, heading]) = passage.best_match.and_then(|at| self.body.anchor_above(at)) {
            excerpt.anchor = Some(String::from_utf8_lossy(&self.bytes(anchor)?).into_owned());
            if !heading.is_empty() {
                excerpt.heading =
                    Some(self.read(heading.start..heading.end.min(heading.start + MAX_HEADING_BYTES))?.text);
            }
        }
        Ok(excerpt)
    }
}
