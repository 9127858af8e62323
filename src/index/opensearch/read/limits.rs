//! Compiles limits, facets and the order.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};

use super::answer::buckets;
use super::dictionary::plan;
use super::matching::{all, any, matching, not, terms};
use super::view::View;
use crate::index::error::Result;
use crate::index::opensearch::schema::attribute_field;
use crate::index::{Attribute, FacetCounts, FacetRequest, Limit, Order, OrderKey};
use crate::text::Wildcard;

/// Each shard names so many of a facet's values. Counts are exact up to that many different ones.
const SHARD_VALUES: usize = 2_000;

pub fn within(view: &View, limits: &[Limit]) -> Result<Value> {
    Ok(all(limits.iter().map(|it| limit(view, it)).collect::<Result<Vec<_>>>()?))
}

fn limit(view: &View, wanted: &Limit) -> Result<Value> {
    Ok(match wanted {
        Limit::Matches(attribute, patterns) => {
            let field = attribute_field(attribute);
            let like =
                |pattern| json!({ "regexp": { &field: { "value": regexp(pattern), "flags": "NONE" } } });
            let empty = patterns.iter().any(|pattern| pattern.matches("")).then(|| lacking(&field));
            any(patterns.iter().map(like).chain(empty))
        }
        Limit::Equals(attribute, values) => one_of(attribute, values),
        Limit::Modified(times) => between("modified", times),
        Limit::Gathered(times) => between("gathered", times),
        Limit::Archive(archive) => terms("archive", &[*archive]),
        Limit::Site(sites) => terms("site", sites),
        Limit::Documents(ids) => terms("id", ids),
        Limit::FoundBy(earlier) => all([
            matching(view, &plan(view, earlier)?),
            within(view, &earlier.limits)?,
            chosen(&earlier.facets, None),
        ]),
        Limit::Not(inner) => not(limit(view, inner)?),
    })
}

fn between(field: &str, times: &RangeInclusive<i64>) -> Value {
    json!({ "range": { field: { "gte": times.start(), "lte": times.end() } } })
}

/// An empty value is not indexed.
fn lacking(field: &str) -> Value {
    not(json!({ "exists": { "field": field } }))
}

pub fn one_of(attribute: &Attribute, values: &[String]) -> Value {
    let field = attribute_field(attribute);
    any([terms(&field, values)]
        .into_iter()
        .chain(values.iter().any(String::is_empty).then(|| lacking(&field))))
}

/// In Lucene's syntax. Its own `case_insensitive` knows only ASCII.
fn regexp(pattern: &Wildcard) -> String {
    let place = |choices: Vec<char>| match choices[..] {
        [] => ".".to_owned(),
        [only] if only.is_ascii_punctuation() => format!("\\{only}"),
        [only] => only.to_string(),
        _ => format!("[{}]", String::from_iter(choices)),
    };
    let parts: Vec<String> = pattern.parts().map(|part| part.map(place).collect()).collect();
    format!("({})", parts.join(".*"))
}

/// The documents that the choices allow, those of one facet aside.
pub fn chosen(facets: &[FacetRequest], but: Option<usize>) -> Value {
    let choosing =
        facets.iter().enumerate().filter(|(at, facet)| Some(*at) != but && !facet.chosen.is_empty());
    all(choosing.map(|(_, facet)| one_of(&facet.attribute, &facet.chosen)))
}

/// Counts each facet within the choices made in the others.
pub fn facet_aggregations(facets: &[FacetRequest]) -> Value {
    let aggregation = |(at, facet): (usize, &FacetRequest)| {
        let values = |size: usize| {
            let field = attribute_field(&facet.attribute);
            json!({ "terms": { "field": field, "size": size.max(1), "shard_size": size.max(SHARD_VALUES) } })
        };
        let mut counts = json!({ "commonest": values(facet.size) });
        if !facet.chosen.is_empty() {
            counts["chosen"] = values(facet.chosen.len());
            counts["chosen"]["terms"]["include"] = json!(facet.chosen);
        }
        (at.to_string(), json!({ "filter": chosen(facets, Some(at)), "aggs": counts }))
    };
    facets.iter().enumerate().map(aggregation).collect::<Map<_, _>>().into()
}

pub fn facet_counts(facets: &[FacetRequest], aggregations: &Value) -> Vec<FacetCounts> {
    let counts = |(at, facet): (usize, &FacetRequest)| {
        let answer = &aggregations[at.to_string()];
        let values = buckets(&answer["commonest"]).take(facet.size).chain(buckets(&answer["chosen"]));
        let mut counts: FacetCounts =
            values.filter_map(|(value, count)| Some((value.as_str()?.into(), count))).collect();
        counts.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        counts.dedup_by(|a, b| a.0 == b.0);
        counts
    };
    facets.iter().enumerate().map(counts).collect()
}

/// Ties go by score, and then by `url.rec_id`.
pub fn sort(order: &[Order]) -> Value {
    let key = |Order { key, descending }: &Order| {
        let (order, missing) = if *descending { ("desc", "_last") } else { ("asc", "_first") };
        match key {
            OrderKey::Score => json!({ "_score": order }),
            OrderKey::Popularity => json!({ "popularity": order }),
            OrderKey::Modified => json!({ "modified": order }),
            OrderKey::Attribute(attribute) => {
                json!({ attribute_field(attribute): { "order": order, "missing": missing, "unmapped_type": "keyword" } })
            }
            OrderKey::Listed(ids) => {
                let places: Map<_, _> =
                    ids.iter().zip(0..).map(|(id, place)| (id.to_string(), place.into())).collect();
                let source = "params.places.getOrDefault(Long.toString(doc['id'].value), Integer.MAX_VALUE)";
                let script = json!({ "source": source, "params": { "places": places } });
                json!({ "_script": { "type": "number", "order": order, "script": script } })
            }
        }
    };
    let has_score = order.iter().any(|order| matches!(order.key, OrderKey::Score));
    let ties = (!has_score).then(|| json!({ "_score": "desc" })).into_iter().chain([json!({ "id": "asc" })]);
    order.iter().map(key).chain(ties).collect()
}
