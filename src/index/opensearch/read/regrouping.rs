//! What changes scores after the first search: re-ranking, boosts, and grouping by site.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::answer::{Row, buckets};
use super::limits::sort;
use super::matching::terms;
use super::scoring::scripted;
use super::view::View;
use crate::index::error::Result;
use crate::index::opensearch::schema::WINDOW;
use crate::index::{Boost, Grouping, Request};

/// `search.max_buckets` is 65,535. More sites than this are counted roughly.
const MAX_SITES: usize = 60_000;
/// So many of the best documents, and the best one of so many sites, get their true place within
/// their site. The others of a site all come next.
const SPREAD_DEPTH: usize = 1_000;

const ADJUSTED: &str = "String id = Long.toString(doc['id'].value), site = Long.toString(doc['site'].value); \
    double score = _score + params.bonuses.getOrDefault(id, 0); \
    score *= params.documents.getOrDefault(id, 1) * params.sites.getOrDefault(site, 1); \
    return score / params.places.getOrDefault(id, params.later.getOrDefault(site, 1));";

/// Each by `url.rec_id` or by site.
#[derive(Default, serde::Serialize)]
pub struct Adjustments {
    /// Added first.
    pub bonuses: BTreeMap<i64, f32>,
    /// Factors.
    documents: BTreeMap<i64, f32>,
    sites: BTreeMap<i64, f32>,
    /// Divisors: a document's place within its site, or else the place after those of its site.
    places: BTreeMap<i64, usize>,
    later: BTreeMap<i64, usize>,
    /// Only these documents are left.
    #[serde(skip)]
    kept: Option<Vec<i64>>,
}

/// The sites of the matches.
#[derive(Default)]
pub struct Sites {
    pub count: usize,
    pub matches: BTreeMap<i64, usize>,
}

impl Adjustments {
    pub fn new(boosts: &[Boost]) -> Self {
        let mut adjustments = Self::default();
        for boost in boosts {
            let (products, factors) = match boost {
                Boost::Documents(factors) => (&mut adjustments.documents, factors),
                Boost::Sites(factors) => (&mut adjustments.sites, factors),
            };
            for (key, factor) in factors.iter().copied().collect::<BTreeMap<_, _>>() {
                *products.entry(key).or_insert(1.0) *= factor.max(0.0);
            }
        }
        adjustments
    }

    pub fn applied_to(&self, query: &Value) -> Value {
        let query = scripted(query.clone(), ADJUSTED, json!(self));
        match &self.kept {
            Some(ids) => json!({ "bool": { "must": query, "filter": terms("id", ids) } }),
            None => query,
        }
    }

    /// Applies `GroupBySite`, in one round trip.
    pub fn group(&mut self, view: &View, query: &Value, request: &Request) -> Result<Sites> {
        let best = |size: usize| {
            json!({
                "query": self.applied_to(query), "size": size.min(WINDOW), "sort": sort(&[]), "track_scores": true,
                "track_total_hits": false, "stored_fields": "_none_", "docvalue_fields": ["id", "site"],
            })
        };
        let mut searches = match request.grouping {
            Grouping::None => return Ok(Sites::default()),
            Grouping::BestOfSite if request.is_by_score() => vec![best(request.ranks.end.max(1))],
            Grouping::BestOfSite => vec![best(WINDOW)],
            Grouping::SpreadSites => vec![best(SPREAD_DEPTH), best(SPREAD_DEPTH)],
        };
        searches[0]["collapse"] = json!({ "field": "site" });
        searches[0]["aggs"] = json!({
            "sites": { "terms": { "field": "site", "size": MAX_SITES } },
            "count": { "cardinality": { "field": "site" } },
        });
        let answers = view.ask(searches)?;
        let aggregations = &answers[0].aggregations;
        let matches =
            buckets(&aggregations["sites"]).filter_map(|(site, count)| Some((site.as_i64()?, count)));
        let matches: BTreeMap<_, _> = matches.collect();
        let rough = aggregations["count"]["value"].as_u64().filter(|_| matches.len() == MAX_SITES);
        let count = matches.len().max(rough.unwrap_or_default() as usize);

        // The documents of any one site are in order.
        let rows = answers.into_iter().flat_map(|answer| answer.rows());
        if request.grouping == Grouping::BestOfSite {
            self.kept = Some(rows.map(|row| row.number("id")).collect());
        } else {
            rows.for_each(|row| self.place(&row));
        }
        Ok(Sites { count, matches })
    }

    fn place(&mut self, row: &Row) {
        let next = self.later.entry(row.number("site")).or_insert(1);
        self.places.entry(row.number("id")).or_insert_with(|| std::mem::replace(next, *next + 1));
    }
}
