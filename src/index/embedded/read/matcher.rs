//! Finds the documents that match a plan, and their BM25F scores.
//!
//! It goes a word at a time: each posting list is read once, from end to end, into arrays that
//! cover all documents. That gives exact totals and word counts for nothing.

use fixedbitset::FixedBitSet;

use super::dictionary::{Form, Node, PhrasePlan, Plan, Sought};
use super::opened::Opened;
use super::phrase::{Edges, PhraseFinder};
use super::view::View;
use crate::index::error::Result;
use crate::index::ranking::rerank::symbol_lead;
use crate::index::ranking::scoring::{IDENTIFIER_COUNT, IDENTIFIER_SHARE, rarity, saturate};
use crate::index::term::{CLONE_MARK, END_MARK, START_MARK};
use crate::index::{Matching, WordCount};

/// A word with so many terms gets witnesses. They take memory, so only a query's first words do.
const WITNESSED_TERMS: std::ops::Range<usize> = 48..1 << 16;
const MAX_WITNESSED_WORDS: usize = 16;

pub struct Matches {
    /// Ascending.
    pub documents: Vec<u32>,
    /// For every document number.
    pub scores: Vec<f32>,
    /// What no score reaches.
    pub ceiling: f32,
    /// For each word of the plan, the most that it adds to a score.
    pub worths: Vec<f32>,
    pub word_counts: Vec<WordCount>,
}

pub fn matches(view: &View, plan: &Plan) -> Result<Matches> {
    let mut matcher = Matcher {
        view,
        plan,
        counts: vec![0.0; view.span],
        considered: FixedBitSet::with_capacity(view.span),
        result: Matches {
            documents: Vec::new(),
            scores: vec![0.0; view.span],
            ceiling: 0.0,
            worths: vec![0.0; plan.words.len()],
            word_counts: Vec::new(),
        },
    };
    let mut found = matcher.node(&plan.root)?;
    found.intersect_with(&matcher.considered);
    matcher.result.documents = numbers(&found);
    Ok(matcher.result)
}

/// The live documents that have a form.
pub fn documents_with(view: &View, form: &Form) -> usize {
    let mut documents = FixedBitSet::with_capacity(view.span);
    read_entries(view, form, |number, _| documents.insert(number));
    documents.count_ones(..)
}

fn numbers(set: &FixedBitSet) -> Vec<u32> {
    let mut numbers = Vec::with_capacity(set.count_ones(..));
    numbers.extend(set.ones().map(|number| number as u32));
    numbers
}

/// Passes on the number of each document that has a form, with the place of each term that it has.
fn read_entries(view: &View, form: &Form, mut each: impl FnMut(usize, usize)) {
    for opened in Opened::all(view, form.terms.iter()) {
        let (first, end) = (opened.segment.numbers.start, opened.segment.docs().end);
        opened.for_each(|doc, searched, _| {
            if doc < end {
                each((first + doc) as usize, searched.place);
            }
        });
    }
}

struct Matcher<'a> {
    view: &'a View,
    plan: &'a Plan,
    /// The weighted counts of the word in hand; zero between words.
    counts: Vec<f32>,
    /// The documents that have any word of the query.
    considered: FixedBitSet,
    result: Matches,
}

impl Matcher<'_> {
    fn none(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.view.span)
    }

    fn all(&self) -> FixedBitSet {
        let mut all = self.none();
        all.insert_range(..);
        all
    }

    fn node(&mut self, node: &Node) -> Result<FixedBitSet> {
        match node {
            Node::Nothing => Ok(self.none()),
            Node::Everything => self.everything(),
            Node::Stopword(_) => Ok(self.all()),
            Node::Word(number) => Ok(self.word(*number)),
            Node::Phrase(phrase) => self.phrase(phrase),
            Node::AtLeast(count, nodes) => self.at_least(*count, nodes),
            Node::Not(inner) => {
                let mut found = self.node(inner)?;
                found.toggle_range(..);
                Ok(found)
            }
        }
    }

    fn everything(&mut self) -> Result<FixedBitSet> {
        let mut found = self.none();
        for segment in &self.view.segments {
            let shown = segment.docs().filter(|&doc| self.view.shows(segment, doc));
            found.extend(shown.map(|doc| (segment.numbers.start + doc) as usize));
        }
        self.view.with_mark(CLONE_MARK)?.into_iter().for_each(|clone| found.remove(clone as usize));
        found.ones().for_each(|number| self.counts[number] = 1.0);
        self.add_scores(&found, 1.0);
        self.considered.union_with(&found);
        Ok(found)
    }

    fn at_least(&mut self, count: usize, nodes: &[Node]) -> Result<FixedBitSet> {
        if count == 1 || count == nodes.len() {
            let mut found = if count == 1 { self.none() } else { self.all() };
            for node in nodes {
                let part = self.node(node)?;
                if count == 1 { found.union_with(&part) } else { found.intersect_with(&part) }
            }
            return Ok(found);
        }
        let mut tally = vec![0u16; self.view.span];
        for node in nodes {
            self.node(node)?.ones().for_each(|number| tally[number] = tally[number].saturating_add(1));
        }
        let mut found = self.none();
        found.extend((0..tally.len()).filter(|&number| usize::from(tally[number]) >= count));
        Ok(found)
    }

    fn word(&mut self, number: usize) -> FixedBitSet {
        let sought = &self.plan.words[number];
        let mut found = self.none();
        for (place, form) in sought.forms.iter().enumerate() {
            let is_witnessed = place == 0
                && number < MAX_WITNESSED_WORDS
                && WITNESSED_TERMS.contains(&form.terms.len())
                && sought.word.matching != Matching::Whole;
            if is_witnessed {
                let mut witnesses = vec![0u16; self.view.span];
                read_entries(self.view, form, |document, term| {
                    witnesses[document] = witnesses[document].max(term as u16)
                });
                sought.witnesses.get_or_init(|| witnesses);
            }
            let (with_form, hits) = self.count(form);
            let (order, documents) = (sought.word.order, with_form.count_ones(..) as u64);
            // A form that only hidden or deleted documents have must not be named.
            if documents > 0 || sought.was_given(form) {
                self.result.word_counts.push(WordCount {
                    order,
                    word: form.text.clone(),
                    origin: form.origin,
                    hits,
                    documents,
                });
            }
            found.union_with(&with_form);
        }
        let importance = sought.importance();
        let worth = importance * self.rarity(&found);
        self.add_scores(&found, worth);
        self.result.worths[number] = worth;
        if let Some(name) = &sought.symbol_name {
            let (named, _) = self.count(name);
            let lead = symbol_lead(worth);
            named.ones().for_each(|number| self.result.scores[number] += lead);
            self.result.ceiling += lead;
            self.add_scores(&named, importance * self.rarity(&named));
        }
        self.considered.union_with(&found);
        found
    }

    /// Adds a form's weighted counts to `counts`. Returns its documents, and its hits.
    fn count(&mut self, form: &Form) -> (FixedBitSet, u64) {
        let (mut documents, lists) = (self.none(), Opened::all(self.view, form.terms.iter()));
        let hits = lists.iter().map(|list| list.add_counts(&mut self.counts, &mut documents)).sum();
        (documents, hits)
    }

    fn rarity(&self, documents: &FixedBitSet) -> f32 {
        rarity(documents.count_ones(..), self.view.shown())
    }

    /// Turns the counts in hand into scores.
    fn add_scores(&mut self, documents: &FixedBitSet, worth: f32) {
        let (counts, scores) = (&mut self.counts[..], &mut self.result.scores[..]);
        documents
            .ones()
            .for_each(|number| scores[number] += worth * saturate(std::mem::take(&mut counts[number])));
        if !documents.is_clear() {
            self.result.ceiling += worth;
        }
    }

    /// Its words score as they would on their own; re-ranking counts the phrase.
    fn phrase(&mut self, phrase: &PhrasePlan) -> Result<FixedBitSet> {
        // A word that the phrase repeats is read once.
        let (mut candidates, mut words) = (self.all(), Vec::<(&Sought, Vec<u32>)>::new());
        for (offset, place) in (0..).zip(&phrase.places) {
            let Node::Word(number) = *place else { continue };
            candidates.intersect_with(&self.word(number));
            let sought = &self.plan.words[number];
            match words.iter_mut().find(|(known, _)| known.is_like(sought)) {
                Some((_, offsets)) => offsets.push(offset),
                None => words.push((sought, vec![offset])),
            }
        }
        let Some(&(first, _)) = words.first() else { return Ok(candidates) };

        let (mut found, last) = (self.none(), phrase.places.len() as u32 - 1);
        for (segment, candidates) in self.view.by_segment(&numbers(&candidates)) {
            let mut finder = PhraseFinder::new(self.view, segment, &words, candidates.len())?;
            let marks = if phrase.whole_section {
                segment.mark(START_MARK)?.zip(segment.mark(END_MARK)?)
            } else {
                None
            };
            let mut edges =
                marks.as_ref().map(|(starts, ends)| [starts, ends].map(|list| Edges::new(segment, list)));
            for &number in candidates {
                let doc = number - segment.numbers.start;
                let stands = match (finder.starts(doc, phrase.whole_section)?, &mut edges) {
                    ([], _) => false,
                    (_, None) => !phrase.whole_section,
                    (starts, Some([openings, closings])) => {
                        let (openings, closings) = (openings.of(doc)?, closings.of(doc)?);
                        let fills =
                            |it: &(u32, u8)| openings.contains(it) && closings.contains(&(it.0 + last, it.1));
                        starts.iter().any(fills)
                    }
                };
                found.set(number as usize, stands);
            }
        }
        if let Some(joined) = &phrase.joined {
            // Pages that have the name come before those that have only its words in a row.
            let (named, _) = self.count(joined);
            named.ones().for_each(|number| self.counts[number] *= IDENTIFIER_COUNT);
            self.add_scores(&named, first.importance() * self.rarity(&named) * IDENTIFIER_SHARE);
            self.considered.union_with(&named);
            found.union_with(&named);
        }
        Ok(found)
    }
}
