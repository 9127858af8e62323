//! Drops the documents that a request's limits exclude.

use super::attributes::Values;
use super::matcher::{Matches, matches};
use super::plan::Plan;
use super::snapshot::Snapshot;
use crate::index::embedded::schema::Number;
use crate::index::error::Result;
use crate::index::{Attribute, Limit, Request};

/// The matches of a plan within the request's limits.
pub fn matches_within(snapshot: &Snapshot, plan: &Plan, request: &Request) -> Result<Matches> {
    let mut found = matches(snapshot, plan)?;
    for limit in &request.limits {
        let passing = passing(snapshot, limit, &found.documents)?;
        keep(&mut found.documents, &passing);
    }
    Ok(found)
}

pub fn keep(documents: &mut Vec<u32>, passing: &[bool]) {
    let mut passing = passing.iter();
    documents.retain(|_| passing.next() == Some(&true));
}

/// Whether the limit holds, for each of the ascending documents.
fn passing(snapshot: &Snapshot, limit: &Limit, documents: &[u32]) -> Result<Vec<bool>> {
    let by_number = |column, test: &dyn Fn(&i64) -> bool| {
        Ok(snapshot.numbers(column, documents)?.iter().map(test).collect())
    };
    let listed = |column, listed: &[i64]| {
        let listed: foldhash::HashSet<i64> = listed.iter().copied().collect();
        by_number(column, &|number| listed.contains(number))
    };
    match limit {
        Limit::Matches(attribute, patterns) => by_attribute(snapshot, attribute, documents, &|text| {
            patterns.iter().any(|pattern| pattern.matches(text))
        }),
        Limit::Equals(attribute, values) => equal_to(snapshot, attribute, values, documents),
        Limit::Modified(times) => by_number(Number::Modified, &|time| times.contains(time)),
        Limit::Site(sites) => listed(Number::Site, sites),
        Limit::Documents(ids) => listed(Number::Id, ids),
        Limit::FoundBy(earlier) => {
            let mut found = matches_within(snapshot, &Plan::new(snapshot, earlier)?, earlier)?.documents;
            super::facets::count_and_limit(snapshot, &earlier.facets, &mut found)?;
            Ok(documents.iter().map(|number| found.binary_search(number).is_ok()).collect())
        }
        Limit::Not(limit) => {
            Ok(passing(snapshot, limit, documents)?.into_iter().map(|passes| !passes).collect())
        }
    }
}

pub fn equal_to(
    snapshot: &Snapshot,
    attribute: &Attribute,
    values: &[String],
    documents: &[u32],
) -> Result<Vec<bool>> {
    by_attribute(snapshot, attribute, documents, &|text| values.iter().any(|value| value == text))
}

fn by_attribute(
    snapshot: &Snapshot,
    attribute: &Attribute,
    documents: &[u32],
    test: &dyn Fn(&str) -> bool,
) -> Result<Vec<bool>> {
    let mut passing = Vec::with_capacity(documents.len());
    for (segment, documents) in snapshot.by_segment(documents) {
        passing.extend(Values::read(segment, attribute, documents)?.passing(test)?);
    }
    Ok(passing)
}
