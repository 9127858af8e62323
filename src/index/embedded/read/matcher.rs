//! Finds the documents that match a plan, and their BM25F scores.
//!
//! It goes a word at a time, into arrays that cover all documents, which gives exact totals. Where all
//! words are required the rarest goes first, and of the others only its documents need be read.

use fixedbitset::FixedBitSet;

use super::counting::{self, Counted, numbers};
use super::dictionary::{Node, PhrasePlan, Plan, Sought};
use super::phrase::{Edges, PhraseFinder};
use super::view::View;
use crate::index::embedded::lists::Totals;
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
        wanted: None,
        word_counts: vec![Vec::new(); plan.words.len()],
        scores: vec![0.0; view.span],
        ceiling: 0.0,
        worths: vec![0.0; plan.words.len()],
    };
    let mut found = matcher.node(&plan.root, true)?;
    found.intersect_with(&matcher.considered);
    let Matcher { scores, ceiling, worths, word_counts, .. } = matcher;
    Ok(Matches {
        documents: numbers(&found),
        scores,
        ceiling,
        worths,
        word_counts: word_counts.into_iter().flatten().collect(),
    })
}

/// What it finds is right only among the documents that are still wanted.
struct Matcher<'a> {
    view: &'a View,
    plan: &'a Plan,
    /// The weighted counts of the word in hand; zero between words.
    counts: Vec<f32>,
    /// The documents that have any word of the query.
    considered: FixedBitSet,
    /// Those that have all the required parts so far.
    wanted: Option<FixedBitSet>,
    /// For each word of the plan.
    word_counts: Vec<Vec<WordCount>>,
    scores: Vec<f32>,
    ceiling: f32,
    worths: Vec<f32>,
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

    /// A node is required if no document matches without it.
    fn node(&mut self, node: &Node, is_required: bool) -> Result<FixedBitSet> {
        match node {
            Node::Nothing => Ok(self.none()),
            Node::Everything => self.everything(),
            Node::Stopword(_) => Ok(self.all()),
            Node::Word(number) => Ok(self.word(*number)),
            Node::Phrase(phrase) => self.phrase(phrase, is_required),
            Node::AtLeast(count, nodes) if *count == nodes.len() => self.all_of(nodes, is_required),
            Node::AtLeast(count, nodes) => self.at_least(*count, nodes),
            Node::Not(inner) => {
                let mut found = self.node(inner, false)?;
                found.toggle_range(..);
                Ok(found)
            }
        }
    }

    fn all_of(&mut self, nodes: &[Node], is_required: bool) -> Result<FixedBitSet> {
        let cost = |node: &Node| match node {
            Node::Word(number) => counting::entries(&self.plan.words[*number]),
            _ => usize::MAX,
        };
        let mut order: Vec<_> = nodes.iter().map(cost).zip(0..).collect();
        order.sort_unstable();
        let mut found = self.all();
        for (_, at) in order {
            found.intersect_with(&self.node(&nodes[at], is_required)?);
            if is_required {
                self.wanted.get_or_insert_with(|| found.clone()).intersect_with(&found);
            }
        }
        Ok(found)
    }

    fn everything(&mut self) -> Result<FixedBitSet> {
        let mut found = self.all();
        self.view.all_omitted().for_each(|number| found.remove(number));
        self.view.with_mark(CLONE_MARK)?.into_iter().for_each(|clone| found.remove(clone as usize));
        found.ones().for_each(|number| self.counts[number] = 1.0);
        let all = Counted { totals: Totals { documents: found.count_ones(..) as u64, hits: 0 }, read: found };
        self.add_scores(&all, 1.0);
        self.considered.union_with(&all.read);
        Ok(all.read)
    }

    fn at_least(&mut self, count: usize, nodes: &[Node]) -> Result<FixedBitSet> {
        if count == 1 {
            let mut found = self.none();
            for node in nodes {
                found.union_with(&self.node(node, false)?);
            }
            return Ok(found);
        }
        let mut tally = vec![0u16; self.view.span];
        for node in nodes {
            self.node(node, false)?.ones().for_each(|number| tally[number] = tally[number].saturating_add(1));
        }
        let mut found = self.none();
        found.extend((0..tally.len()).filter(|&number| usize::from(tally[number]) >= count));
        Ok(found)
    }

    fn word(&mut self, number: usize) -> FixedBitSet {
        let sought = &self.plan.words[number];
        let (typed, is_wildcard) = (&sought.forms[0], sought.word.matching != Matching::Whole);
        if is_wildcard && number < MAX_WITNESSED_WORDS && WITNESSED_TERMS.contains(&typed.terms.len()) {
            let mut witnesses = vec![0u16; self.view.span];
            counting::for_each_entry(self.view, typed, |document, term| {
                witnesses[document] = witnesses[document].max(term as u16)
            });
            sought.witnesses.get_or_init(|| witnesses);
        }
        let (found, of_forms) = counting::word(self.view, sought, self.wanted.as_ref(), &mut self.counts);
        for (form, Totals { documents, hits }) in sought.forms.iter().zip(of_forms) {
            // A form that only hidden or deleted documents have must not be named.
            if documents > 0 || sought.was_given(form) {
                let (order, word) = (sought.word.order, form.text.clone());
                self.word_counts[number].push(WordCount {
                    order,
                    word,
                    origin: form.origin,
                    hits,
                    documents,
                });
            }
        }
        let importance = sought.importance();
        let worth = importance * self.rarity(&found);
        self.add_scores(&found, worth);
        self.worths[number] = worth;
        if let Some(name) = &sought.symbol_name {
            let (named, lead) = (counting::form(self.view, name, None, &mut self.counts), symbol_lead(worth));
            named.read.ones().for_each(|number| self.scores[number] += lead);
            self.ceiling += lead;
            self.add_scores(&named, importance * self.rarity(&named));
        }
        self.considered.union_with(&found.read);
        found.read
    }

    fn rarity(&self, counted: &Counted) -> f32 {
        rarity(counted.totals.documents as usize, self.view.shown())
    }

    /// Turns the counts in hand into scores.
    fn add_scores(&mut self, counted: &Counted, worth: f32) {
        let (counts, scores) = (&mut self.counts[..], &mut self.scores[..]);
        counted
            .read
            .ones()
            .for_each(|number| scores[number] += worth * saturate(std::mem::take(&mut counts[number])));
        if counted.totals.documents > 0 {
            self.ceiling += worth;
        }
    }

    /// Its words score as they would on their own; re-ranking counts the phrase.
    fn phrase(&mut self, phrase: &PhrasePlan, is_required: bool) -> Result<FixedBitSet> {
        // A page may have the name without its words.
        let has_name = phrase.joined.as_ref().is_some_and(|joined| !joined.terms.is_empty());
        let mut candidates = self.all_of(&phrase.places, is_required && !has_name)?;
        self.wanted.iter().for_each(|wanted| candidates.intersect_with(wanted));
        // A word that the phrase repeats is read once.
        let mut words = Vec::<(&Sought, Vec<u32>)>::new();
        for (offset, place) in (0..).zip(&phrase.places) {
            let Node::Word(number) = *place else { continue };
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
            let named = counting::form(self.view, joined, None, &mut self.counts);
            named.read.ones().for_each(|number| self.counts[number] *= IDENTIFIER_COUNT);
            self.add_scores(&named, first.importance() * self.rarity(&named) * IDENTIFIER_SHARE);
            self.considered.union_with(&named.read);
            found.union_with(&named.read);
        }
        Ok(found)
    }
}
