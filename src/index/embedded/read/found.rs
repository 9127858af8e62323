//! One search, and what can be asked of its result.

use std::sync::OnceLock;

use super::dictionary::Plan;
use super::limits::matches_within;
use super::matcher::Matches;
use super::positions::Positions;
use super::searcher::Searcher;
use super::view::View;
use super::{facets, order};
use crate::index::analysis::POPULARITY_SCALE;
use crate::index::backend::Details;
use crate::index::body::BodyText;
use crate::index::embedded::schema::Number;
use crate::index::error::Result;
use crate::index::excerpt::Sighting;
use crate::index::ranking::explain;
use crate::index::ranking::positions::Focus;
use crate::index::ranking::rerank::{self, Reranker};
use crate::index::showing::{Spotter, shows_whole_text};
use crate::index::{Boost, Excerpt, ExcerptSettings, Found, Highlighter, Hit, Request};

/// What excerpts are made from.
struct Kept {
    searcher: Searcher,
    plan: Plan,
    spotter: Spotter,
    /// Re-ranking has read the positions of most hits.
    spotted: Vec<Spotted>,
    /// The other hits, ascending. Theirs are read together, when the first is needed.
    unspotted: Vec<u32>,
    spotted_late: OnceLock<Vec<Vec<Sighting>>>,
}

struct Spotted {
    number: u32,
    score: f32,
    sightings: Vec<Sighting>,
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
    let mut positions = Positions::new(view, typed, Some(&leaders), rerank::FOCUS);
    let (spotter, mut spotted) = (Spotter::new(&plan, &worths), Vec::new());
    let most_spotted =
        if request.is_by_score() && spotter.words == reranker.typed { request.ranks.end } else { 0 };
    let mut signals = Vec::with_capacity(leaders.len());
    for &number in &leaders {
        let popularity = view.number(Number::Popularity, number)? as f32 / POPULARITY_SCALE;
        let lists = positions.read(number)?;
        let found = reranker.signals(lists, popularity);
        let score = &mut scores[number as usize];
        *score += reranker.worth * found.bonus();
        if make_room(&mut spotted, most_spotted, *score) {
            spotted.push(Spotted { number, score: *score, sightings: spotter.sightings(lists) });
        }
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
    let mut unspotted: Vec<u32> = hits.iter().map(|hit| hit.number).collect();
    unspotted.retain(|&number| spotted.iter().all(|spotted| spotted.number != number));
    unspotted.sort_unstable();
    let kept =
        Kept { searcher: searcher.clone(), plan, spotter, spotted, unspotted, spotted_late: OnceLock::new() };
    Ok(Found::new(documents.len(), hits, word_counts, facets, kept))
}

impl Details for Kept {
    fn highlighter(&self, mark_stopwords: bool) -> Highlighter {
        let view = &self.searcher.view;
        self.plan.highlighter(view.analyzer.clone(), &view.commit.settings, mark_stopwords)
    }

    fn excerpt(&self, hit: &Hit, highlighter: &Highlighter, settings: &ExcerptSettings) -> Result<Excerpt> {
        let entry = self.searcher.entry(hit)?;
        entry.with_guide(|guide| {
            if !shows_whole_text(&guide.body, guide.has_cached_copy, settings) {
                return entry.with_card(|card| card.excerpt(highlighter, settings));
            }
            let text = BodyText { body: guide.body, bytes: &|range| entry.text(&guide, range) };
            text.excerpt(self.sightings(hit.number)?, highlighter, &self.searcher.view.analyzer, settings)
        })
    }
}

impl Kept {
    fn sightings(&self, number: u32) -> Result<&[Sighting]> {
        if let Some(spotted) = self.spotted.iter().find(|spotted| spotted.number == number) {
            return Ok(&spotted.sightings);
        }
        let late = match self.spotted_late.get() {
            Some(late) => late,
            None => {
                let late = self.spot_the_rest()?;
                self.spotted_late.get_or_init(|| late)
            }
        };
        Ok(self.unspotted.binary_search(&number).map_or(&[], |at| &late[at]))
    }

    fn spot_the_rest(&self) -> Result<Vec<Vec<Sighting>>> {
        let words = self.spotter.words.iter().map(|&number| &self.plan.words[number]);
        let mut positions = Positions::new(&self.searcher.view, words, Some(&self.unspotted), rerank::FOCUS);
        self.unspotted.iter().map(|&number| Ok(self.spotter.sightings(positions.read(number)?))).collect()
    }
}

/// Makes room for a document among the `most` that score best, unless it isn't one of them.
fn make_room(spotted: &mut Vec<Spotted>, most: usize, score: f32) -> bool {
    if spotted.len() == most {
        let worst = (0..most).min_by(|&a, &b| spotted[a].score.total_cmp(&spotted[b].score));
        worst.filter(|&at| spotted[at].score < score).map(|at| spotted.swap_remove(at));
    }
    spotted.len() < most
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
