//! Drops the documents that a request's limits exclude.

use super::attributes::Values;
use super::dictionary::Plan;
use super::matcher::{Matches, matches};
use super::view::View;
use crate::index::embedded::schema::Number;
use crate::index::error::Result;
use crate::index::{Attribute, Limit, Request};

/// The matches of a plan within the request's limits.
pub fn matches_within(view: &View, plan: &Plan, request: &Request) -> Result<Matches> {
    let mut found = matches(view, plan)?;
    for limit in &request.limits {
        let passing = passing(view, limit, &found.documents)?;
        keep(&mut found.documents, &passing);
    }
    Ok(found)
}

pub fn keep(documents: &mut Vec<u32>, passing: &[bool]) {
    let mut passing = passing.iter();
    documents.retain(|_| passing.next() == Some(&true));
}

/// Whether the limit holds, for each of the ascending documents.
fn passing(view: &View, limit: &Limit, documents: &[u32]) -> Result<Vec<bool>> {
    let by_number =
        |column, test: &dyn Fn(&i64) -> bool| Ok(view.numbers(column, documents)?.iter().map(test).collect());
    let listed = |column, listed: &[i64]| {
        let listed: foldhash::HashSet<i64> = listed.iter().copied().collect();
        by_number(column, &|number| listed.contains(number))
    };
    match limit {
        Limit::Matches(attribute, patterns) => by_attribute(view, attribute, documents, &|text| {
            patterns.iter().any(|pattern| pattern.matches(text))
        }),
        Limit::Equals(attribute, values) => equal_to(view, attribute, values, documents),
        Limit::Modified(times) => by_number(Number::Modified, &|time| times.contains(time)),
        Limit::Gathered(times) => by_number(Number::Gathered, &|time| times.contains(time)),
        Limit::Archive(archive) => by_number(Number::Archive, &|id| id == archive),
        Limit::Site(sites) => listed(Number::Site, sites),
        Limit::Documents(ids) => listed(Number::Id, ids),
        Limit::FoundBy(earlier) => {
            let mut found = matches_within(view, &Plan::new(view, earlier)?, earlier)?.documents;
            super::facets::count_and_limit(view, &earlier.facets, &mut found)?;
            Ok(documents.iter().map(|number| found.binary_search(number).is_ok()).collect())
        }
        Limit::Not(limit) => Ok(passing(view, limit, documents)?.into_iter().map(|passes| !passes).collect()),
    }
}

pub fn equal_to(
    view: &View,
    attribute: &Attribute,
    values: &[String],
    documents: &[u32],
) -> Result<Vec<bool>> {
    by_attribute(view, attribute, documents, &|text| values.iter().any(|value| value == text))
}

fn by_attribute(
    view: &View,
    attribute: &Attribute,
    documents: &[u32],
    test: &dyn Fn(&str) -> bool,
) -> Result<Vec<bool>> {
    let mut passing = Vec::with_capacity(documents.len());
    for (segment, documents) in view.by_segment(documents) {
        passing.extend(Values::read(segment, attribute, documents)?.passing(test)?);
    }
    Ok(passing)
}
