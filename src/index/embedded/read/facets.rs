//! Counts the documents found by the values of an attribute.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::attributes::{Values, is_uniform};
use super::limits::{equal_to, keep};
use super::view::View;
use crate::index::error::Result;
use crate::index::{FacetCounts, FacetRequest};

/// Each value has so many counters, so that a run of it needn't wait for one.
const LANES: usize = 4;

/// Counts each facet within the choices made in the others, then keeps the documents that all choices allow.
pub fn count_and_limit(
    view: &View,
    facets: &[FacetRequest],
    documents: &mut Vec<u32>,
) -> Result<Vec<FacetCounts>> {
    let mut choices = Vec::new();
    for (number, facet) in facets.iter().enumerate().filter(|(_, facet)| !facet.chosen.is_empty()) {
        choices.push((number, equal_to(view, &facet.attribute, &facet.chosen, documents)?));
    }
    let allowed = |but: Option<usize>| {
        let others: Vec<_> = choices.iter().filter(|(number, _)| Some(*number) != but).collect();
        if others.is_empty() {
            return Cow::Borrowed(&documents[..]);
        }
        let passing: Vec<bool> =
            (0..documents.len()).map(|at| others.iter().all(|(_, passing)| passing[at])).collect();
        let mut kept = documents.clone();
        keep(&mut kept, &passing);
        Cow::Owned(kept)
    };
    let counts = facets.iter().enumerate().map(|(number, facet)| count(view, facet, &allowed(Some(number))));
    let counts = counts.collect::<Result<_>>()?;
    if let Cow::Owned(kept) = allowed(None) {
        *documents = kept;
    }
    Ok(counts)
}

fn count(view: &View, facet: &FacetRequest, documents: &[u32]) -> Result<FacetCounts> {
    let mut sums = FacetCounts::new();
    for (segment, documents) in view.by_segment(documents) {
        // Most sites have one language, or one type.
        let (read, times) = if is_uniform(segment, &facet.attribute)? {
            (&documents[..1], documents.len())
        } else {
            (documents, 1)
        };
        let values = Values::read(segment, &facet.attribute, read)?;
        let mut lanes = vec![[0u32; LANES]; values.span()];
        for ranks in values.ranks.chunks(LANES) {
            ranks.iter().enumerate().for_each(|(lane, &rank)| lanes[rank as usize][lane] += 1);
        }
        let counts: Vec<_> = lanes.iter().map(|lanes| lanes.iter().sum::<u32>() as usize * times).collect();
        let present = || (1..counts.len()).filter(|&rank| counts[rank] > 0);
        let mut ranks = present();
        values.texts(present().map(|rank| rank as u32), |text| {
            sums.extend(
                ranks.next().filter(|_| !text.is_empty()).map(|rank| (text.to_owned(), counts[rank])),
            );
        })?;
    }
    if view.segments.len() > 1 {
        sums.sort();
        sums.dedup_by(|again, first| {
            first.1 += if again.0 == first.0 { again.1 } else { 0 };
            again.0 == first.0
        });
    }
    sums.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    let mut places = 0..facet.size;
    sums.retain(|(value, _)| places.next().is_some() || facet.chosen.contains(value));
    Ok(sums)
}
