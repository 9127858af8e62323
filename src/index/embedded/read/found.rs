//! One search, and what can be asked of its result.

use std::sync::OnceLock;

use super::limits::matches_within;
use super::matcher::Matches;
use super::plan::{Plan, Sought};
use super::positions::{Focus, Positions, Seen};
use super::rerank::{self, Reranker};
use super::searcher::Searcher;
use super::view::View;
use super::{explain, facets, order};
use crate::index::embedded::schema::Number;
use crate::index::error::Result;
use crate::index::excerpt::{MAX_PIECE_SPAN, Sighting, Text, passage};
use crate::index::{Boost, Excerpt, ExcerptSettings, FacetCounts, Highlighter, Hit, Request, WordCount};

/// An excerpt is chosen around so many occurrences of the rarest word. A lone word needs fewer.
const MAX_SIGHTINGS: usize = 128;
const MAX_LONE_SIGHTINGS: usize = 8;
/// A longer query is shown by its first different words.
const MAX_EXCERPT_WORDS: usize = 32;
const MAX_HEADING_BYTES: usize = 200;

/// The result of a search.
pub struct Found {
    pub total: usize,
    /// The ranks that the request asked for.
    pub hits: Vec<Hit>,
    /// Each word of the query, followed by its forms.
    pub words: Vec<WordCount>,
    pub facets: Vec<FacetCounts>,
    searcher: Searcher,
    plan: Plan,
    worths: Vec<f32>,
    /// Without and with the stopwords.
    highlighters: [OnceLock<Highlighter>; 2],
    /// For each hit, by ascending number. They are read together, when the first excerpt is made.
    sightings: OnceLock<Vec<(u32, Vec<Sighting>)>>,
}

impl Found {
    pub(super) fn search(searcher: &Searcher, request: &Request) -> Result<Self> {
        let view = &searcher.view;
        let plan = Plan::new(view, request)?;
        let Matches { mut documents, mut scores, ceiling, worths, word_counts } =
            matches_within(view, &plan, request)?;
        let facets = facets::count_and_limit(view, &request.facets, &mut documents)?;

        let depth = if request.ranks.is_empty() { 0 } else { rerank::DEPTH };
        let mut leaders = order::best(view, &documents, &scores, depth);
        leaders.sort_unstable();
        let mut reranker = Reranker::new(view, &plan, &worths, &leaders);
        let mut signals = Vec::with_capacity(leaders.len());
        for &number in &leaders {
            let found = reranker.signals(number)?;
            scores[number as usize] += reranker.worth * found.bonus();
            signals.push(found);
        }
        let reranked_worth = reranker.worth;
        let percent = 100.0 / (ceiling + reranked_worth * rerank::most_bonus()).max(f32::MIN_POSITIVE);

        for boost in &request.boosts {
            apply(view, boost, &documents, &mut scores)?;
        }
        let per_site = order::group(view, request.grouping, &mut documents, &mut scores)?;
        // The leaders stay ahead of the rest, unless something has changed the scores or the order.
        let leaders_suffice = request.ranks.end <= leaders.len()
            && order::is_by_score(&request.order)
            && request.boosts.is_empty()
            && per_site.is_empty();
        let contenders = if leaders_suffice { &leaders } else { &documents };
        let first = order::first(view, &request.order, contenders, &scores, request.ranks.end)?;

        let mut hits = Vec::new();
        for &number in first.iter().skip(request.ranks.start) {
            let mut hit = searcher.hit(number)?;
            hit.score = (scores[number as usize] * percent).min(100.0);
            hit.per_site = per_site.get(&hit.site_id).copied().unwrap_or(0);
            if request.explain {
                let mut parts = explain::words(view, &plan, &worths, number)?;
                let shares = leaders.binary_search(&number).into_iter().flat_map(|at| signals[at].shares());
                parts.extend(shares.map(|(name, share)| (name.to_owned(), share * reranked_worth)));
                hit.explanation = explain::lines(parts, scores[number as usize], percent);
            }
            hits.push(hit);
        }
        Ok(Self {
            total: documents.len(),
            hits,
            words: word_counts,
            facets,
            searcher: searcher.clone(),
            plan,
            worths,
            highlighters: Default::default(),
            sightings: OnceLock::new(),
        })
    }

    pub fn highlighter(&self, mark_stopwords: bool) -> &Highlighter {
        self.highlighters[usize::from(mark_stopwords)]
            .get_or_init(|| self.plan.highlighter(&self.searcher.view, mark_stopwords))
    }

    /// The text around the matches in one of `hits`. Without a cached copy or `whole_text`, it is
    /// taken from the stored copy of `body`.
    pub fn excerpt(&self, hit: &Hit, settings: &ExcerptSettings) -> Result<Excerpt> {
        let (entry, highlighter) = (self.searcher.entry(hit)?, self.highlighter(settings.mark_stopwords));
        let body = &entry.body;
        if body.length() == 0 || (entry.cached_copy.is_empty() && !settings.whole_text) {
            return Ok(Excerpt {
                text: highlighter.excerpt(entry.stored("body"), settings),
                ..Excerpt::default()
            });
        }
        let sightings =
            self.sightings(hit.number)?.iter().take_while(|sighting| sighting.position < body.words);
        let passage = passage(body, sightings.copied().collect(), self.searcher.analyzer(), settings)?;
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
        let mut wanted: Vec<(&Sought, f32)> = Vec::new();
        for (sought, worth) in self.plan.words.iter().zip(&self.worths).filter(|(sought, _)| !sought.negated)
        {
            if wanted.len() < MAX_EXCERPT_WORDS && !wanted.iter().any(|(known, _)| known.is_like(sought)) {
                wanted.push((sought, worth + f32::EPSILON));
            }
        }
        let (words, worths): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        let mut numbers: Vec<u32> = self.hits.iter().map(|hit| hit.number).collect();
        numbers.sort_unstable();
        let most = if worths.len() == 1 { MAX_LONE_SIGHTINGS } else { MAX_SIGHTINGS };
        let focus = Focus { documents: Some(&numbers), most, reach: MAX_PIECE_SPAN / 2 };
        let mut positions = Positions::new(&self.searcher.view, words.into_iter(), focus);
        numbers
            .into_iter()
            .map(|number| Ok((number, sightings_among(positions.read(number)?, &worths))))
            .collect()
    }
}

/// The occurrences of all words, in order.
fn sightings_among(lists: &[Vec<Seen>], worths: &[f32]) -> Vec<Sighting> {
    let mut sightings = Vec::with_capacity(lists.iter().map(Vec::len).sum());
    for (word, (list, worth)) in lists.iter().zip(worths).enumerate() {
        let sighting =
            |seen: &Seen| Sighting { position: seen.position, word, worth: worth * seen.prominence() };
        sightings.extend(list.iter().map(sighting));
    }
    sightings.sort_by_key(|sighting| sighting.position);
    sightings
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
