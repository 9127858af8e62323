//! Which documents are eligible. Limits of different kinds must all hold; repeats of one are alternatives.

use std::collections::{BTreeMap, BTreeSet};

use super::engine::Database;
use super::interpret::Interpreter;
use super::{Error, Parameters, Role, dates};
use crate::config::{self, Fillable, ListKind};
use crate::index::{Attribute, Limit};
use crate::text::{Wildcard, leading_integer};
use crate::url::normalize_escapes;

/// The most values of limits in one request. Leaving some out would widen the search, so more is an error.
pub(super) const MAX_LIMITS: usize = 1000;

impl Interpreter<'_> {
    pub fn limits(&self, database: &Database) -> Result<Vec<Limit>, Error> {
        let parameters = self.parameters;
        if parameters.filled().nth(MAX_LIMITS).is_some()
            && parameters.of_role(Role::Limit).count() > MAX_LIMITS
        {
            return Err(Error::TooManyLimits);
        }
        let mut limits = pattern_limits(parameters);
        let sites: Vec<_> = sites(parameters).collect();
        if !sites.is_empty() {
            limits.push(Limit::Site(sites));
        }
        // Finding the time zone reads a file.
        if !parameters.text("dt").is_empty() {
            let now = jiff::Timestamp::now().to_zoned_datetime(config::local_zone().clone());
            limits.extend(dates::modified(parameters, &now).map(Limit::Modified));
        }
        limits.extend(self.named_limit(database)?);
        limits.extend_from_slice(&self.engine.limits);
        Ok(limits)
    }

    /// `fl`: the documents that some list has, or that some list with a minus lacks.
    fn named_limit(&self, database: &Database) -> Result<Option<Limit>, Error> {
        let mut names: BTreeSet<_> = self.parameters.all("fl").collect();
        if names.is_empty() {
            names.extend(database.address.limit.as_deref());
        }
        let (mut listed, mut barred) = (BTreeSet::new(), None::<BTreeSet<i64>>);
        for name in &names {
            let inverse = name.strip_prefix('-');
            let list = self.list(database, ListKind::Limit, inverse.unwrap_or(name))?;
            let ids = list.into_iter().map(|(id, _)| id);
            match inverse {
                Some(_) => {
                    barred = Some(ids.filter(|id| barred.as_ref().is_none_or(|it| it.contains(id))).collect())
                }
                None => listed.extend(ids),
            }
        }
        Ok(match barred {
            Some(barred) => Some(not(Limit::Documents(barred.difference(&listed).copied().collect()))),
            None => (!names.is_empty()).then(|| Limit::Documents(listed.into_iter().collect())),
        })
    }

    /// The ids and values of a named list: the template's, made now, or else the indexer's.
    pub fn list(&self, database: &Database, kind: ListKind, name: &str) -> Result<Vec<(i64, i64)>, Error> {
        let parameters = self.parameters;
        let mut lists = self.engine.config.lists.iter();
        let own = lists.find(|list| list.kind == kind && list.name.eq_ignore_ascii_case(name));
        let Some(own) = own else { return Ok(database.sql.list(kind, name)?.unwrap_or_default()) };
        let sql = Fillable::with_variables(&own.sql);
        let rows = database.sql.query(&sql, &|place| parameters.at(place))?;
        let cell = |row: &[String], column: usize| row.get(column).map_or(0, |text| leading_integer(text));
        Ok(rows.iter().map(|row| (cell(row, 0), cell(row, 1))).collect())
    }
}

/// The ids that `site` names.
pub(super) fn sites(parameters: &Parameters) -> impl Iterator<Item = i64> {
    parameters.all("site").map(leading_integer).filter(|&id| id != 0)
}

fn pattern_limits(parameters: &Parameters) -> Vec<Limit> {
    let patterns = |name| parameters.all(name).map(Wildcard::like).collect::<Vec<_>>();
    let urls = |name| parameters.all(name).flat_map(url_spellings);
    let url_parts = |name| urls(name).map(|pattern| url_part(&pattern)).collect::<Vec<_>>();
    let whole_urls = urls("u").map(|pattern| Wildcard::like(&pattern)).collect();
    let categories = parameters.all("cat").map(Wildcard::starting_with).collect();
    let mut sections = BTreeMap::<_, Vec<_>>::new();
    for (name, pattern) in parameters.family("sl.NAME") {
        sections.entry(name.to_lowercase()).or_default().push(Wildcard::like(pattern));
    }
    let stored = [("content-language", patterns("g")), ("content-type", patterns("type"))];
    let stored = stored.into_iter().map(|(name, patterns)| (name.to_owned(), patterns)).chain(sections);
    let kinds = [
        (Attribute::Url, [url_parts("ul"), whole_urls].concat()),
        (Attribute::Tag, patterns("t")),
        (Attribute::Category, categories),
    ];
    let kinds = kinds.into_iter().chain(stored.map(|(name, patterns)| (Attribute::Stored(name), patterns)));
    let matches = |(attribute, patterns): (_, Vec<_>)| {
        (!patterns.is_empty()).then_some(Limit::Matches(attribute, patterns))
    };
    kinds.filter_map(matches).chain(matches((Attribute::Url, url_parts("ue"))).map(not)).collect()
}

/// A pattern as it was typed, and as an address is stored, where `/café/` is `/caf%C3%A9/`.
fn url_spellings(pattern: &str) -> impl Iterator<Item = String> {
    // A phone adds a space after a word.
    let typed = Some(pattern.trim()).filter(|it| !it.is_empty()).unwrap_or(pattern);
    // A pattern has no way to write a plain `%`.
    let escaped =
        Vec::from_iter(typed.split('%').map(|part| normalize_escapes(part).replace('%', "_"))).join("%");
    (escaped != typed).then_some(escaped).into_iter().chain([typed.to_owned()])
}

/// With a scheme, the start of an address; else any part of it.
fn url_part(pattern: &str) -> Wildcard {
    let is_scheme = |scheme: &str| scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let has_scheme =
        pattern.split_once(":/").is_some_and(|(scheme, _)| !scheme.is_empty() && is_scheme(scheme));
    Wildcard::like(&format!("{}{pattern}%", if has_scheme { "" } else { "%" }))
}

fn not(limit: Limit) -> Limit {
    Limit::Not(Box::new(limit))
}

#[cfg(test)]
mod tests {
    use super::url_part;

    #[test]
    fn a_scheme_ties_a_pattern_to_the_start() {
        let redirect = "http://a.example/go?to=http://b.example/";
        assert!(url_part("HTTP://a.example/").matches(redirect));
        assert!(!url_part("http://b.example/").matches(redirect));
        assert!(url_part("/go?to=http://b").matches(redirect));
        assert!(url_part("example:8080/").matches("http://a.example:8080/x"));
    }
}
