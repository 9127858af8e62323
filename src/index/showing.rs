//! Makes the excerpt of a found document, from its entry and the positions of the query's words.

use super::entry::Entry;
use super::error::Result;
use super::excerpt::{MAX_PIECE_SPAN, Sighting, Text, passage};
use super::plan::Plan;
use super::ranking::positions::{Focus, Seen};
use super::{Excerpt, ExcerptSettings, Highlighter};
use crate::text::Analyzer;

/// An excerpt is chosen around so many occurrences of the rarest word. A lone word needs fewer.
const MAX_SIGHTINGS: usize = 128;
const MAX_LONE_SIGHTINGS: usize = 8;
/// A longer query is shown by its first different words.
const MAX_EXCERPT_WORDS: usize = 32;
const MAX_HEADING_BYTES: usize = 200;

/// Knows which words of a query an excerpt should show.
pub struct Spotter {
    /// By their places in the plan.
    pub words: Vec<usize>,
    worths: Vec<f32>,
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
        Self { worths: words.iter().map(|&number| worths[number] + f32::EPSILON).collect(), words }
    }

    pub fn focus(&self) -> Focus {
        let most = if self.words.len() == 1 { MAX_LONE_SIGHTINGS } else { MAX_SIGHTINGS };
        Focus { most, reach: MAX_PIECE_SPAN / 2 }
    }

    /// The occurrences of all words, in order.
    pub fn sightings(&self, lists: &[Vec<Seen>]) -> Vec<Sighting> {
        let mut sightings = Vec::with_capacity(lists.iter().map(Vec::len).sum());
        for (word, (list, worth)) in lists.iter().zip(&self.worths).enumerate() {
            let sighting =
                |seen: &Seen| Sighting { position: seen.position, word, worth: worth * seen.prominence() };
            sightings.extend(list.iter().map(sighting));
        }
        sightings.sort_by_key(|sighting| sighting.position);
        sightings
    }
}

impl Entry<'_> {
    pub fn excerpt(
        &self,
        sightings: impl FnOnce() -> Result<Vec<Sighting>>,
        highlighter: &Highlighter,
        analyzer: &Analyzer,
        settings: &ExcerptSettings,
    ) -> Result<Excerpt> {
        let body = &self.body;
        if body.length() == 0 || (self.cached_copy.is_empty() && !settings.whole_text) {
            return Ok(Excerpt {
                text: highlighter.excerpt(self.stored("body"), settings),
                ..Excerpt::default()
            });
        }
        let mut sightings = sightings()?;
        sightings.retain(|sighting| sighting.position < body.words);
        let passage = passage(body, sightings, analyzer, settings)?;
        let mut excerpt = Excerpt { text: highlighter.mark(&passage.text), ..Excerpt::default() };
        if let Some((anchor, heading)) = passage.best_match.and_then(|offset| body.anchor_above(offset)) {
            excerpt.anchor = Some(anchor);
            if !heading.is_empty() {
                excerpt.heading =
                    Some(body.read(heading.start..heading.end.min(heading.start + MAX_HEADING_BYTES))?.text);
            }
        }
        Ok(excerpt)
    }
}
