//! Raises the scores of the best documents by where the query's words stand in them.
//!
//! The same few are re-ranked whichever page is asked for, and a score only rises, so pages never overlap.

use super::positions::{Focus, Seen, Sweep, for_each_start};
use super::scoring::saturate;
use crate::index::Origin;
use crate::index::plan::Plan;
use crate::index::term::{Kind, Spot};

/// How many documents are re-ranked.
pub const DEPTH: usize = 24;

/// Neighbours of the query count as near each other up to so many words apart.
const NEAR: u32 = 5;
/// A passage reaches so many words to each side of the query's rarest word.
const PASSAGE_REACH: u32 = 15;
/// A word that a document has very often is judged by its first occurrences.
pub const FOCUS: Focus = Focus { most: 96, reach: PASSAGE_REACH };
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
    fn shares(self) -> [(&'static str, f32); 7] {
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

/// What a word's name with symbols adds. No page with the bare word can catch up, whatever re-ranking adds.
pub fn symbol_lead(worth: f32) -> f32 {
    worth * (1.0 + most_bonus())
}

/// The share that all signals together can add.
fn most_bonus() -> f32 {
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

pub struct Reranker {
    /// The words of the plan that it goes by.
    pub typed: Vec<usize>,
    body_section: Option<u8>,
    /// For each typed word, its place in the query and its share of the query's worth.
    places: Vec<(usize, u32)>,
    shares: Vec<f32>,
    /// The worth of the typed words together.
    pub worth: f32,
}

impl Reranker {
    pub fn new<P>(plan: &Plan<P>, worths: &[f32], body_section: Option<u8>) -> Self {
        let order = |number: usize| plan.words[number].word.order;
        let is_typed =
            |&number: &usize| worths[number] > 0.0 && plan.words[number].word.origin == Origin::Typed;
        let mut typed: Vec<usize> = (0..plan.words.len()).filter(is_typed).collect();
        typed.sort_by_key(|&number| order(number));
        typed.dedup_by_key(|number| order(*number));
        typed.truncate(MAX_WORDS);
        let worth: f32 = typed.iter().map(|&number| worths[number]).sum();
        Self {
            places: typed
                .iter()
                .map(|&number| (order(number) - order(typed[0])) as u32)
                .enumerate()
                .collect(),
            shares: typed.iter().map(|&number| worths[number] / worth).collect(),
            worth,
            typed,
            body_section,
        }
    }

    /// What turns a score into points out of 100, if no score reaches `ceiling` before re-ranking.
    pub fn percent(&self, ceiling: f32) -> f32 {
        100.0 / (ceiling + self.worth * most_bonus()).max(f32::MIN_POSITIVE)
    }

    /// What each signal adds to a score.
    pub fn parts(&self, signals: Signals) -> [(String, f32); 7] {
        signals.shares().map(|(name, share)| (name.to_owned(), share * self.worth))
    }

    /// `lists` has the occurrences of each of `typed` in a document.
    pub fn signals(&self, lists: &[Vec<Seen>], popularity: f32) -> Signals {
        let mut signals = Signals { popularity, ..Signals::default() };
        let (mut in_a_row, mut opens_name, mut is_name, mut opens_block) = (0.0, 0.0, 0.0, 0.0);
        for_each_start(lists, &self.places, |_, Seen { slot, weight, is_exact, marks, .. }| {
            in_a_row += weight;
            if marks & Spot::OPENS == 0 {
                return;
            }
            if slot.kind == Kind::Text && Some(slot.section) == self.body_section {
                opens_block += f32::from(is_exact);
            } else {
                opens_name += weight;
                is_name += if marks & Spot::CLOSES == 0 { 0.0 } else { weight };
            }
        });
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
        signals
    }
}

/// How often `second` stands near `first`. Being `gap` words after it, as in the query, counts most.
fn near_count(first: &[Seen], second: &[Seen], gap: u32) -> f32 {
    let (few, many, gap) = if first.len() <= second.len() {
        (first, second, i64::from(gap))
    } else {
        (second, first, -i64::from(gap))
    };
    let mut many = Sweep(many);
    let closeness = |seen: &Seen| {
        let slip = |other: &Seen| (i64::from(other.position) - i64::from(seen.position) - gap).unsigned_abs();
        let near = many
            .around(seen.position, NEAR)
            .map(|other| seen.weight.min(other.weight) / (1 + slip(other)) as f32);
        near.fold(0.0, f32::max)
    };
    few.iter().map(closeness).sum()
}

/// The largest share of the query that one passage holds besides its rarest word.
fn best_passage(lists: &[Vec<Seen>], shares: &[f32]) -> f32 {
    let present = (0..lists.len()).filter(|&word| !lists[word].is_empty());
    let Some(lead) = present.min_by_key(|&word| lists[word].len()) else { return 0.0 };
    let others = lists.iter().zip(shares).enumerate().filter(|&(word, _)| word != lead);
    let mut others: Vec<_> = others.map(|(_, (list, &share))| (Sweep(list), share)).collect();
    let (all, mut most) = (others.iter().map(|(_, share)| share).sum::<f32>(), 0.0);
    for seen in &lists[lead] {
        let near = others
            .iter_mut()
            .filter_map(|(list, share)| list.around(seen.position, PASSAGE_REACH).next().and(Some(*share)));
        most = near.sum::<f32>().max(most);
        if most >= all {
            break;
        }
    }
    if most > 0.0 { most + shares[lead] } else { 0.0 }
}
