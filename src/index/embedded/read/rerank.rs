//! Raises the scores of the best documents by where the query's words stand in them.
//!
//! The same few are re-ranked whichever page is asked for, and a score only rises, so pages never overlap.

use super::plan::Plan;
use super::positions::{Focus, Marks, Positions, Seen, phrase_starts};
use super::scoring::saturate;
use super::view::View;
use crate::index::Origin;
use crate::index::embedded::schema::{Number, POPULARITY_SCALE};
use crate::index::embedded::term::{BLOCK_MARK, END_MARK, Kind, START_MARK};
use crate::index::error::Result;

/// How many documents are re-ranked.
pub const DEPTH: usize = 24;

/// Neighbours of the query count as near each other up to so many words apart.
const NEAR: u32 = 5;
/// A passage reaches so many words to each side of the query's rarest word.
const PASSAGE_REACH: u32 = 15;
/// A word that a document has more often is judged by its first occurrences.
const MAX_OCCURRENCES: usize = 96;
/// Longer queries are ranked by their first words.
const MAX_WORDS: usize = 32;

/// Each is from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signals {
    whole_query: f32,
    neighbours: f32,
    passage: f32,
    opens_name: f32,
    is_name: f32,
    opens_block: f32,
    popularity: f32,
}

impl Signals {
    /// Each signal's name, and what it adds as a share of the words' own worth.
    pub fn shares(self) -> [(&'static str, f32); 7] {
        [
            ("the words in a row, as typed", self.whole_query * 0.6),
            ("words near each other", self.neighbours * 0.2),
            ("the best passage", self.passage * 0.1),
            ("a title, heading, term or link starts with the query", self.opens_name * 0.25),
            ("a title, heading, term or link is the query", self.is_name * 0.3),
            ("a paragraph or cell starts with the query", self.opens_block * 0.2),
            ("links from other pages", self.popularity * 0.05),
        ]
    }

    pub fn bonus(self) -> f32 {
        self.shares().iter().map(|(_, share)| share).sum()
    }
}

/// The share that all signals together can add.
pub fn most_bonus() -> f32 {
    Signals {
        whole_query: 1.0,
        neighbours: 1.0,
        passage: 1.0,
        opens_name: 1.0,
        is_name: 1.0,
        opens_block: 1.0,
        popularity: 1.0,
    }
    .bonus()
}

pub struct Reranker<'a> {
    view: &'a View,
    positions: Positions<'a>,
    marks: Marks<'a>,
    /// For each typed word, its place in the query and its share of the query's worth.
    places: Vec<(usize, u32)>,
    shares: Vec<f32>,
    /// The worth of the typed words together.
    pub worth: f32,
}

impl<'a> Reranker<'a> {
    pub fn new(view: &'a View, plan: &'a Plan, worths: &[f32], documents: &[u32]) -> Self {
        let order = |number: usize| plan.words[number].word.order;
        let is_typed =
            |&number: &usize| worths[number] > 0.0 && plan.words[number].word.origin == Origin::Typed;
        let mut typed: Vec<usize> = (0..plan.words.len()).filter(is_typed).collect();
        typed.sort_by_key(|&number| order(number));
        typed.dedup_by_key(|number| order(*number));
        typed.truncate(MAX_WORDS);
        let worth: f32 = typed.iter().map(|&number| worths[number]).sum();
        let focus = Focus { documents: Some(documents), most: MAX_OCCURRENCES, reach: PASSAGE_REACH };
        Self {
            view,
            positions: Positions::new(view, typed.iter().map(|&number| &plan.words[number]), focus),
            marks: Marks::new(view),
            places: typed
                .iter()
                .map(|&number| (order(number) - order(typed[0])) as u32)
                .enumerate()
                .collect(),
            shares: typed.iter().map(|&number| worths[number] / worth).collect(),
            worth,
        }
    }

    /// For ascending documents.
    pub fn signals(&mut self, number: u32) -> Result<Signals> {
        let popularity = self.view.number(Number::Popularity, number)? as f32 / POPULARITY_SCALE;
        let mut signals = Signals { popularity, ..Signals::default() };
        let lists = self.positions.read(number)?;
        let span = self.places.last().map_or(0, |place| place.1);
        let (mut in_a_row, mut opens_name, mut is_name, mut opens_block) = (0.0, 0.0, 0.0, 0.0);
        for (start, Seen { slot, weight, is_exact, .. }) in phrase_starts(lists, &self.places) {
            in_a_row += weight;
            if slot.kind == Kind::Text && Some(slot.section) == self.view.settings().body_section {
                if is_exact && self.marks.stands(BLOCK_MARK, slot, number, start)? {
                    opens_block += 1.0;
                }
            } else if self.marks.stands(START_MARK, slot, number, start)? {
                opens_name += weight;
                if self.marks.stands(END_MARK, slot, number, start + span)? {
                    is_name += weight;
                }
            }
        }
        signals.opens_name = saturate(opens_name);
        signals.is_name = saturate(is_name);
        // One such block is most of the evidence: it is how a definition reads.
        signals.opens_block = saturate(4.0 * opens_block);
        if lists.len() > 1 {
            signals.whole_query = saturate(in_a_row);
            signals.passage = best_passage(lists, &self.shares);
            for at in 1..lists.len() {
                let count = near_count(&lists[at - 1], &lists[at], self.places[at].1 - self.places[at - 1].1);
                signals.neighbours += self.shares[at - 1].min(self.shares[at]) * saturate(2.0 * count);
            }
        }
        Ok(signals)
    }
}

/// How often `second` stands near `first`. Being `gap` words after it, as in the query, counts most.
fn near_count(first: &[Seen], second: &[Seen], gap: u32) -> f32 {
    let (few, many, gap) = if first.len() <= second.len() {
        (first, second, i64::from(gap))
    } else {
        (second, first, -i64::from(gap))
    };
    let closeness = |seen: &Seen| {
        let slip = |other: &Seen| (i64::from(other.position) - i64::from(seen.position) - gap).unsigned_abs();
        let near = around(many, seen.position, NEAR)
            .map(|other| seen.weight.min(other.weight) / (1 + slip(other)) as f32);
        near.fold(0.0, f32::max)
    };
    few.iter().map(closeness).sum()
}

/// The largest share of the query that one passage holds besides its rarest word.
fn best_passage(lists: &[Vec<Seen>], shares: &[f32]) -> f32 {
    let present = (0..lists.len()).filter(|&word| !lists[word].is_empty());
    let Some(lead) = present.min_by_key(|&word| lists[word].len()) else { return 0.0 };
    let held = |seen: &Seen| {
        let near = |&word: &usize| {
            word != lead && around(&lists[word], seen.position, PASSAGE_REACH).next().is_some()
        };
        (0..lists.len()).filter(near).map(|word| shares[word]).sum::<f32>()
    };
    let most = lists[lead].iter().map(held).fold(0.0, f32::max);
    if most > 0.0 { most + shares[lead] } else { 0.0 }
}

/// The occurrences within `reach` of a position.
fn around(list: &[Seen], position: u32, reach: u32) -> impl Iterator<Item = &Seen> {
    let from = list.partition_point(|seen| seen.position + reach < position);
    list[from..].iter().take_while(move |seen| seen.position <= position + reach)
}
