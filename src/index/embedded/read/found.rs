//! One search, and what can be asked of its result.

use std::sync::OnceLock;

use super::dictionary::Plan;
use super::limits::matches_within;
use super::matcher::Matches;
use super::positions::{Marks, Positions};
use super::searcher::Searcher;
use super::view::View;
use super::{facets, order};
use crate::index::analysis::POPULARITY_SCALE;
use crate::index::backend::Details;
use crate::index::embedded::schema::Number;
use crate::index::error::Result;
use crate::index::excerpt::Sighting;
use crate::index::ranking::explain;
use crate::index::ranking::positions::Focus;
use crate::index::ranking::rerank::{self, Reranker};
use crate::index::showing::Spotter;
use crate::index::{Boost, Excerpt, ExcerptSettings, Found, Highlighter, Hit, Request};

/// What excerpts are made from.
struct Kept {
    searcher: Searcher,
    plan: Plan,
    worths: Vec<f32>,
    /// Of the hits, ascending.
    numbers: Vec<u32>,
    /// For each hit, by ascending number. They are read together, when the first excerpt is made.
    sightings: OnceLock<Vec<(u32, Vec<Sighting>)>>,
}

pub fn search(searcher: &Searcher, request: &Request) -> Result<Found> {
    let view = &searcher.view;
    let plan = Plan::new(view, request)?;
    let Matches { mut documents, mut scores, ceiling, worths, word_counts } =
        matches_within(view, &plan, request)?;
    let facets = facets::count_and_limit(view, &request.facets, &mut documents)?;

    let depth = if request.ranks.is_empty() { 0 } else { rerank::DEPTH };
    let mut leaders = order::best(view, &documents, &scores, depth);
    leaders.sort_unstable();
    let reranker = Reranker::new(&plan, &worths, view.commit.settings.body_section);
    let typed = reranker.typed.iter().map(|&number| &plan.words[number]);
    let (mut positions, mut marks) =
        (Positions::new(view, typed, Some(&leaders), rerank::FOCUS), Marks::new(view));
    let mut signals = Vec::with_capacity(leaders.len());
    for &number in &leaders {
        let popularity = view.number(Number::Popularity, number)? as f32 / POPULARITY_SCALE;
        let stands = |mark, slot, position| marks.stands(mark, slot, number, position);
        let found = reranker.signals(positions.read(number)?, popularity, stands)?;
        scores[number as usize] += reranker.worth * found.bonus();
        signals.push(found);
    }
    let percent = reranker.percent(ceiling);

    for boost in &request.boosts {
        apply(view, boost, &documents, &mut scores)?;
    }
    let per_site = order::group(view, request.grouping, &mut documents, &mut scores)?;
    // The leaders stay ahead of the rest, unless something has changed the scores or the order.
    let leaders_suffice = request.ranks.end <= leaders.len()
        && request.is_by_score()
        && request.boosts.is_empty()
        && per_site.is_empty();
    let contenders = if leaders_suffice { &leaders } else { &documents };
    let first = order::first(view, request, contenders, &scores, request.ranks.end)?;

    let mut hits = Vec::new();
    for &number in first.iter().skip(request.ranks.start) {
        let mut hit = searcher.hit(number)?;
        hit.score = (scores[number as usize] * percent).min(100.0);
        hit.per_site = per_site.get(&hit.site_id).copied().unwrap_or(0);
        if request.explain {
            let mut positions = Positions::new(view, plan.words.iter(), None, Focus::ALL);
            let mut parts = explain::words(&plan, &worths, positions.read(number)?);
            parts.extend(
                leaders.binary_search(&number).into_iter().flat_map(|at| reranker.parts(signals[at])),
            );
            hit.explanation = explain::lines(parts, scores[number as usize], percent);
        }
        hits.push(hit);
    }
    let mut numbers: Vec<u32> = hits.iter().map(|hit| hit.number).collect();
    numbers.sort_unstable();
    let kept = Kept { searcher: searcher.clone(), plan, worths, numbers, sightings: OnceLock::new() };
    Ok(Found::new(documents.len(), hits, word_counts, facets, kept))
}

impl Details for Kept {
    fn highlighter(&self, mark_stopwords: bool) -> Highlighter {
        let view = &self.searcher.view;
        self.plan.highlighter(view.analyzer.clone(), &view.commit.settings, mark_stopwords)
    }

    fn excerpt(&self, hit: &Hit, highlighter: &Highlighter, settings: &ExcerptSettings) -> Result<Excerpt> {
        let sightings = || Ok(self.sightings(hit.number)?.to_vec());
        self.searcher.entry(hit)?.excerpt(sightings, highlighter, &self.searcher.view.analyzer, settings)
    }
}

impl Kept {
    fn sightings(&self, number: u32) -> Result<&[Sighting]> {
        let all = match self.sightings.get() {
            Some(all) => all,
            None => {
                let all = self.read_sightings()?;
                self.sightings.get_or_init(|| all)
            }
        };
        Ok(all.binary_search_by_key(&number, |(number, _)| *number).map_or(&[], |at| &all[at].1))
    }

    fn read_sightings(&self) -> Result<Vec<(u32, Vec<Sighting>)>> {
        let spotter = Spotter::new(&self.plan, &self.worths);
        let words = spotter.words.iter().map(|&number| &self.plan.words[number]);
        let mut positions = Positions::new(&self.searcher.view, words, Some(&self.numbers), spotter.focus());
        self.numbers.iter().map(|&number| Ok((number, spotter.sightings(positions.read(number)?)))).collect()
    }
}

fn apply(view: &View, boost: &Boost, documents: &[u32], scores: &mut [f32]) -> Result<()> {
    let (column, factors) = match boost {
        Boost::Documents(factors) => (Number::Id, factors),
        Boost::Sites(factors) => (Number::Site, factors),
    };
    let factors: foldhash::HashMap<i64, f32> = factors.iter().copied().collect();
    for (key, &number) in view.numbers(column, documents)?.iter().zip(documents) {
        scores[number as usize] *= factors.get(key).map_or(1.0, |factor| factor.max(0.0));
    }
    Ok(())
}
