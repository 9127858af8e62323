//! `Facet` commands: what to count, what the visitor chose, and the counts of all databases together.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::interpret::Interpreter;
use super::{Facet, FacetValue};
use crate::index::{Attribute, FacetRequest, Found, Limit};

/// Each listed choice gets a link that repeats all the others, so a page would grow as their square.
const MAX_RARE_CHOICES: usize = 20;

impl Interpreter<'_> {
    /// One for each `Facet` command.
    pub fn facet_requests(&self) -> Vec<FacetRequest> {
        let request = |facet: &crate::config::Facet| {
            let choices =
                self.parameters.family("f.NAME").filter(|(name, _)| name.eq_ignore_ascii_case(&facet.name));
            let chosen = choices.map(|(_, value)| value.to_owned()).collect();
            FacetRequest { attribute: attribute(&facet.name), chosen, size: facet.size }
        };
        self.engine.config.facets.iter().map(request).collect()
    }

    /// The visitor's choices, for a search that counts nothing.
    pub fn facet_limits(&self) -> impl Iterator<Item = Limit> {
        let with_choices = self.facet_requests().into_iter().filter(|facet| !facet.chosen.is_empty());
        with_choices.map(|facet| Limit::Equals(facet.attribute, facet.chosen))
    }

    pub fn facets(&self, answers: &[Found]) -> Vec<Facet> {
        let declared = self.engine.config.facets.iter().zip(self.facet_requests()).enumerate();
        let facet = |(position, (facet, request)): (usize, (&crate::config::Facet, _))| {
            let counts = answers.iter().filter_map(|found| found.facets.get(position)).flatten();
            Facet {
                name: facet.name.clone(),
                parameter: format!("f.{}", facet.name),
                values: values(counts, &request),
            }
        };
        declared.map(facet).collect()
    }
}

/// Whether a facet counts a stored section, rather than something that every index keeps.
pub fn facet_needs_section(name: &str) -> bool {
    matches!(attribute(name), Attribute::Stored(_))
}

fn attribute(name: &str) -> Attribute {
    match name.to_ascii_lowercase().as_str() {
        "area" => Attribute::Area,
        "type" => Attribute::MediaType,
        "language" => Attribute::Language,
        "year" => Attribute::Year,
        "tag" => Attribute::Tag,
        _ => Attribute::Stored(name.to_owned()),
    }
}

/// The commonest values, and the chosen ones however rare: the visitor must be able to undo a choice.
fn values<'a>(
    counts: impl Iterator<Item = &'a (String, usize)>,
    request: &'a FacetRequest,
) -> Vec<FacetValue> {
    let mut sums: BTreeMap<_, _> = request.chosen.iter().map(|value| (value, 0)).collect();
    for (value, count) in counts.filter(|(value, _)| !value.is_empty()) {
        *sums.entry(value).or_default() += count;
    }
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|&(_, count)| Reverse(count));
    let listed = sums.into_iter().enumerate().filter_map(|(place, (value, count))| {
        let chosen = request.chosen.contains(value);
        (chosen || place < request.size).then(|| FacetValue { value: value.clone(), count, chosen })
    });
    listed.take(request.size.saturating_add(MAX_RARE_CHOICES)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_summed_and_a_choice_stays_in_view() {
        let counts =
            [("a", 3), ("b", 2), ("", 9), ("b", 2), ("c", 1)].map(|(value, count)| (value.to_owned(), count));
        let request = FacetRequest { attribute: Attribute::Tag, chosen: vec!["z".into()], size: 2 };
        let listed = values(counts.iter(), &request);
        let listed: Vec<_> = listed.iter().map(|it| (it.value.as_str(), it.count, it.chosen)).collect();
        assert_eq!(listed, [("b", 4, false), ("a", 3, false), ("z", 0, true)]);
        let flood = FacetRequest { chosen: (0..900).map(|n| n.to_string()).collect(), ..request.clone() };
        assert_eq!(values(counts.iter(), &flood).len(), 2 + MAX_RARE_CHOICES);
    }
}
