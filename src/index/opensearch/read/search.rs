//! One search, and what can be asked of its result.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::json;

use super::Plan;
use super::counts::Counts;
use super::dictionary::plan;
use super::fetched::{Fetched, Listing, READ_TOGETHER, read_all};
use super::limits::{chosen, facet_aggregations, facet_counts, within};
use super::matching::{all, clauses, matching};
use super::regrouping::Adjustments;
use super::scoring::scores;
use super::searcher::Searcher;
use super::view::View;
use crate::index::backend::Details;
use crate::index::body::BodyText;
use crate::index::entry::Entry;
use crate::index::error::{Error, Result};
use crate::index::opensearch::schema::{MAX_CLAUSES, WINDOW};
use crate::index::ranking::explain;
use crate::index::ranking::positions::Focus;
use crate::index::ranking::rerank::{self, DEPTH, Reranker, Signals};
use crate::index::showing::{Spotter, shows_whole_text};
use crate::index::{Excerpt, ExcerptSettings, Found, Grouping, Highlighter, Hit, Request};

/// For the visitor's rights, and for what grouping keeps.
const OTHER_CLAUSES: usize = 4;

pub fn search(searcher: &Searcher, request: &Request) -> Result<Found> {
    let view = &*searcher.view;
    let plan = plan(view, request)?;
    let ranks = request.ranks.start.min(WINDOW)..request.ranks.end.min(WINDOW);
    let (filter, choices) =
        (all([matching(view, &plan), within(view, &request.limits)?]), chosen(&request.facets, None));
    let room = MAX_CLAUSES.checked_sub(clauses(&filter) + clauses(&choices)).ok_or(Error::TooComplex)?;
    let is_total_enough = ranks.is_empty() && request.is_probe;
    let counts =
        if is_total_enough { Counts::none(&plan) } else { Counts::new(view, &plan, !request.is_probe)? };
    let should = if ranks.is_empty() {
        Vec::new()
    } else {
        scores(view, &counts.shares, room.saturating_sub(OTHER_CLAUSES))
    };
    let query = view
        .among_shown(json!({ "bool": { "filter": filter, "should": should, "minimum_should_match": 0 } }));

    // The leaders stay ahead of the rest, unless something changes the scores or the order.
    let is_plain = request.is_by_score() && request.boosts.is_empty() && request.grouping == Grouping::None;
    let first = Listing { query, order: &[], ranks: first_ranks(&ranks, is_plain) };
    let mut search = first.search(first.ranks.len() <= READ_TOGETHER);
    search["post_filter"] = choices.clone();
    search["aggs"] = facet_aggregations(&request.facets);
    let answer = view.ask_one(search)?;
    let (mut total, facets) = (answer.total() as usize, facet_counts(&request.facets, &answer.aggregations));
    let mut documents = first.fetched(answer.rows())?;

    let mut ranking = Ranking::new(view, &plan, &counts);
    let leaders = if first.ranks.start == 0 { documents.len().min(DEPTH) } else { 0 };
    let mut adjustments = Adjustments::new(&request.boosts);
    adjustments.bonuses = ranking.rerank(&mut documents[..leaders])?;
    if is_plain {
        documents = documents
            .into_iter()
            .skip(ranks.start.saturating_sub(first.ranks.start))
            .take(ranks.len())
            .collect();
    } else if total > 0 {
        let query = json!({ "bool": { "must": first.query, "filter": choices } });
        let sites = adjustments.group(view, &query, request)?;
        if request.grouping == Grouping::BestOfSite {
            total = sites.count;
        }
        let page = Listing { query: adjustments.applied_to(&query), order: &request.order, ranks };
        let searches =
            Vec::from_iter((!page.ranks.is_empty()).then(|| page.search(page.ranks.len() <= READ_TOGETHER)));
        documents =
            page.fetched(view.ask(searches)?.into_iter().flat_map(|answer| answer.rows()).collect())?;
        for Fetched { hit, .. } in &mut documents {
            hit.per_site = sites.matches.get(&hit.site_id).copied().unwrap_or(0);
        }
    }
    ranking.finish(&mut documents, request.explain)?;

    let hits = documents.into_iter().map(|fetched| searcher.shelf.keep(fetched)).collect();
    let Counts { words, worths, .. } = counts;
    let spotter = Spotter::new(&plan, &worths);
    Ok(Found::new(total, hits, words, facets, Kept { searcher: searcher.clone(), plan, spotter }))
}

/// What the first search fetches: the leaders if they matter, and the page if that is by score alone.
fn first_ranks(ranks: &Range<usize>, is_plain: bool) -> Range<usize> {
    match is_plain {
        _ if ranks.is_empty() => 0..0,
        true if ranks.start >= DEPTH => ranks.clone(),
        true => 0..ranks.end.max(DEPTH),
        false => 0..DEPTH,
    }
}

struct Ranking<'a> {
    view: &'a View,
    plan: &'a Plan,
    counts: &'a Counts<'a>,
    reranker: Reranker,
    /// Of the leaders, by `url.rec_id`.
    signals: BTreeMap<i64, Signals>,
}

impl<'a> Ranking<'a> {
    fn new(view: &'a View, plan: &'a Plan, counts: &'a Counts) -> Self {
        let reranker = Reranker::new(plan, &counts.worths, view.state.commit.settings.body_section);
        Self { view, plan, counts, reranker, signals: BTreeMap::new() }
    }

    /// Raises the leaders' scores and puts them in order. Returns what each gained.
    fn rerank(&mut self, leaders: &mut [Fetched]) -> Result<BTreeMap<i64, f32>> {
        read_all(self.view, leaders.iter())?;
        let words: Vec<_> = self.reranker.typed.iter().map(|&number| &self.plan.words[number]).collect();
        let mut bonuses = BTreeMap::new();
        for leader in leaders.iter_mut() {
            let Some(places) = leader.packed().map(|packed| packed.places()).transpose()? else { continue };
            let lists = places.read(&words, rerank::FOCUS, &self.view.state.summary);
            let signals = self.reranker.signals(&lists, leader.hit.popularity);
            let bonus = self.reranker.worth * signals.bonus();
            leader.hit.score += bonus;
            bonuses.insert(leader.hit.id, bonus);
            self.signals.insert(leader.hit.id, signals);
        }
        leaders.sort_by(|a, b| b.hit.score.total_cmp(&a.hit.score).then(a.hit.id.cmp(&b.hit.id)));
        Ok(bonuses)
    }

    /// Turns the scores into points out of 100.
    fn finish(&self, documents: &mut [Fetched], explains: bool) -> Result<()> {
        read_all(self.view, documents.iter().filter(|_| explains))?;
        let percent = self.reranker.percent(self.counts.ceiling);
        for document in documents {
            if let Some(packed) = document.packed().filter(|_| explains) {
                let words: Vec<_> = self.plan.words.iter().collect();
                let lists = packed.places()?.read(&words, Focus::ALL, &self.view.state.summary);
                let mut parts = explain::words(self.plan, &self.counts.worths, &lists);
                parts.extend(
                    self.signals.get(&document.hit.id).into_iter().flat_map(|it| self.reranker.parts(*it)),
                );
                document.hit.explanation = explain::lines(parts, document.hit.score, percent);
            }
            document.hit.score = (document.hit.score * percent).min(100.0);
        }
        Ok(())
    }
}

/// What excerpts are made from.
struct Kept {
    searcher: Searcher,
    plan: Plan,
    spotter: Spotter,
}

impl Details for Kept {
    fn highlighter(&self, mark_stopwords: bool) -> Highlighter {
        let view = &self.searcher.view;
        self.plan.highlighter(view.analyzer.clone(), &view.state.commit.settings, mark_stopwords)
    }

    fn excerpt(&self, hit: &Hit, highlighter: &Highlighter, settings: &ExcerptSettings) -> Result<Excerpt> {
        let (view, spotter) = (&*self.searcher.view, &self.spotter);
        self.searcher.shelf.read(view, hit, |packed| {
            let Entry { card, body, text, .. } = packed.entry()?;
            if !shows_whole_text(&body, card.has_cached_copy, settings) {
                return Ok(card.excerpt(highlighter, settings));
            }
            let words: Vec<_> = spotter.words.iter().map(|&number| &self.plan.words[number]).collect();
            let sightings =
                spotter.sightings(&packed.places()?.read(&words, rerank::FOCUS, &view.state.summary));
            let text = BodyText { body, bytes: &|range| Ok(text.get(range).unwrap_or_default().to_vec()) };
            text.excerpt(&sightings, highlighter, &view.analyzer, settings)
        })
    }
}
