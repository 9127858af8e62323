//! Compiles BM25F. A term scores its count (see `schema`), so the rest is sums and two short scripts.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Term;
use super::matching::{any, clauses, having, in_languages};
use super::view::View;
use crate::index::opensearch::schema::{EITHER, MAX_CLAUSES};
use crate::index::ranking::scoring::{HALF_SATURATION, LengthEffect, saturate};
use crate::index::term::Slot;

/// A word of more terms scores as if each document had it once.
pub const MAX_COUNTED_TERMS: usize = 5_000;

const BY_LENGTH: &str = "_score / (params.base + params.per_word * doc[params.field].value)";
const SATURATED: &str = "params.worth * _score / (_score + params.half)";

/// One part of a score.
pub enum Share<'p> {
    /// So much for each document that a query matches.
    Fixed(Value, f32),
    /// Up to `worth`, by the terms' weighted counts times `factor`.
    Counted { terms: Vec<&'p Term>, worth: f32, factor: f32 },
}

/// Queries whose scores add up to a document's, with at most `room` clauses. In a very long query the
/// later words score roughly, and the last not at all.
pub fn scores(view: &View, shares: &[Share], mut room: usize) -> Vec<Value> {
    let fixed = |query: Value, score: f32| json!({ "constant_score": { "filter": query, "boost": score } });
    let mut queries = Vec::new();
    for (at, share) in shares.iter().enumerate() {
        let query = match share {
            Share::Fixed(query, score) => fixed(query.clone(), *score),
            Share::Counted { terms, worth, factor } => (terms.len() <= MAX_COUNTED_TERMS)
                .then(|| saturated(view, terms, *worth, *factor))
                .filter(|exact| clauses(exact) + (shares.len() - at) <= room)
                .unwrap_or_else(|| fixed(having(view, terms.iter().copied()), worth * saturate(*factor))),
        };
        let Some(left) = room.checked_sub(clauses(&query)) else { break };
        room = left;
        queries.push(query);
    }
    queries
}

fn saturated(view: &View, terms: &[&Term], worth: f32, factor: f32) -> Value {
    let mut by_slot = BTreeMap::<Slot, Vec<&Term>>::new();
    terms.iter().for_each(|term| by_slot.entry(term.slot).or_default().push(term));
    let slots = by_slot.into_iter().map(|(slot, terms)| {
        let counts = counted(view, terms, |term| term.weight);
        match view.state.summary.size(slot).map(|size| LengthEffect::new(slot.kind, size)) {
            Some(LengthEffect { base, per_word }) if per_word > 0.0 => {
                let field = format!("lengths.{}", slot.number());
                scripted(counts, BY_LENGTH, json!({ "base": base, "per_word": per_word, "field": field }))
            }
            _ => counts,
        }
    });
    scripted(any(slots), SATURATED, json!({ "worth": worth, "half": HALF_SATURATION / factor }))
}

/// Scores the sum of the terms' counts, each times its weight.
pub fn counted<'t>(
    view: &View,
    terms: impl IntoIterator<Item = &'t Term>,
    weight: fn(&Term) -> f32,
) -> Value {
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    for term in terms {
        groups.entry((term.languages.as_deref(), weight(term).to_bits())).or_default().push(&term.info);
    }
    any(groups.iter().flat_map(|(&(languages, weight), texts)| {
        // Terms at one position are one clause, which adds up their counts.
        texts.chunks(MAX_CLAUSES).map(move |texts| {
            let counts = json!({ "match": { "words": { "query": texts.join(EITHER), "boost": f32::from_bits(weight) } } });
            match languages {
                None => counts,
                Some(_) => json!({ "bool": { "must": counts, "filter": in_languages(view, languages) } }),
            }
        })
    }))
}

/// The sources are constant, since OpenSearch limits how often it compiles.
pub fn scripted(query: Value, source: &'static str, params: Value) -> Value {
    json!({ "script_score": { "query": query, "script": { "source": source, "params": params } } })
}
