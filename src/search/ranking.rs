//! The parameters that weigh, order, group and page the results.

use super::engine::Database;
use super::interpret::Interpreter;
use super::{Error, Page, Parameters, limits};
use crate::config::{GroupBySite, ListKind};
use crate::index::{Attribute, Boost, Grouping, Order, OrderKey, Weights};

const DEFAULT_PAGE_SIZE: usize = 10;
/// Unless `ResultsLimit` is larger.
const MAX_PAGE_SIZE: usize = 1000;
/// What a user score of 255 multiplies a score by, and -255 divides it by, at `UserScoreFactor 255`.
const STRONGEST_BOOST: f32 = 16.0;

impl Page {
    pub fn new(parameters: &Parameters, results_limit: usize) -> Self {
        let number = parameters.count("np");
        let size = match parameters.count("ps") {
            0 => DEFAULT_PAGE_SIZE,
            size => size.min(MAX_PAGE_SIZE.max(results_limit)),
        };
        let skip = match parameters.count("offs") {
            0 => number.saturating_mul(size),
            offset => offset,
        };
        Self { number, size, skip }
    }
}

impl Interpreter<'_> {
    pub fn weights(&self, database: &Database) -> Weights {
        let requested = Some(self.parameters.text("wf")).filter(|digits| !digits.is_empty());
        let digits = database.address.weights.as_deref().or(requested).or(self.settings.weights.as_deref());
        parse_weights(digits.unwrap_or(""))
    }

    pub fn grouping(&self) -> Grouping {
        let requested = || match self.parameters.is("GroupBySite", "rank") {
            true => GroupBySite::Rank,
            false if self.parameters.flag("GroupBySite") => GroupBySite::Yes,
            false => GroupBySite::No,
        };
        match self.settings.group_by_site.unwrap_or_else(requested) {
            _ if limits::sites(self.parameters).next().is_some() => Grouping::None,
            GroupBySite::No => Grouping::None,
            GroupBySite::Yes => Grouping::BestOfSite,
            GroupBySite::Rank => Grouping::SpreadSites,
        }
    }

    /// The keys that `s` names, each once.
    pub fn order(&self) -> Vec<Order> {
        let mut order: Vec<Order> = Vec::new();
        let mut used = String::new();
        for letter in self.parameters.text("s").chars() {
            let capital = letter.to_ascii_uppercase();
            let (key, capital_descends) = match (capital, self.parameters.text("su")) {
                _ if used.contains(capital) => continue,
                ('R', _) => (OrderKey::Score, true),
                ('P', _) => (OrderKey::Popularity, true),
                ('D', _) => (OrderKey::Modified, true),
                ('U', _) => (OrderKey::Attribute(Attribute::Url), false),
                ('S', name) if !name.is_empty() => {
                    (OrderKey::Attribute(Attribute::Stored(name.into())), false)
                }
                _ => continue,
            };
            used.push(capital);
            order.push(Order { key, descending: (letter == capital) == capital_descends });
        }
        order
    }

    /// [`Self::order`], with the database's `UserOrder` in place of the section of its name.
    pub fn order_in(&self, database: &Database) -> Result<Vec<Order>, Error> {
        let mut order = self.order();
        for Order { key, .. } in &mut order {
            let OrderKey::Attribute(Attribute::Stored(name)) = key else { continue };
            if let Some(mut places) = database.sql.list(ListKind::UserOrder, name)? {
                places.sort_by_key(|&(_, place)| place);
                *key = OrderKey::Listed(places.into_iter().map(|(id, _)| id).collect());
            }
        }
        Ok(order)
    }

    /// `us` and `ss`.
    pub fn boosts(&self, database: &Database) -> Result<Vec<Boost>, Error> {
        let strength = f32::from(self.settings.user_score_factor) / 255.0;
        let factor = |score: i64| STRONGEST_BOOST.powf(strength * score.clamp(-255, 255) as f32 / 255.0);
        let mut boosts = Vec::new();
        let documents: fn(_) -> _ = Boost::Documents;
        for (parameter, kind, boost) in
            [("us", ListKind::UserScore, documents), ("ss", ListKind::UserSiteScore, Boost::Sites)]
        {
            let name = self.parameters.text(parameter);
            if !name.is_empty() && strength > 0.0 {
                let scores = self.list(database, kind, name)?;
                boosts.push(boost(scores.into_iter().map(|(id, score)| (id, factor(score))).collect()));
            }
        }
        Ok(boosts)
    }
}

/// The digits of a `wf`.
pub fn parse_weights(digits: &str) -> Weights {
    let mut weights = Weights::default();
    let digits = digits.chars().rev().filter(|c| !matches!(c, '-' | '.'));
    for (weight, digit) in weights.0[1..].iter_mut().zip(digits) {
        *weight = digit.to_digit(16).unwrap_or(0) as u8;
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_run_from_the_right_and_default_to_one() {
        assert_eq!(parse_weights("F-x.0a").0[1..=5], [10, 0, 0, 15, 1]);
        assert_eq!(parse_weights(&format!("97{}", "0".repeat(254))).0[254..], [0, 7]);
    }

    #[test]
    fn a_page_is_bounded() {
        let page = |query: &str, limit| {
            let page = Page::new(&query.split('&').filter_map(|pair| pair.split_once('=')).collect(), limit);
            (page.size, page.skip)
        };
        assert_eq!(page("ps=-3&np=-1", 1000), (10, 0));
        assert_eq!(page("ps=5000&np=2", 0), (1000, 2000));
        assert_eq!(page("ps=5000&np=2&offs=7", 3000), (3000, 7));
        assert_eq!(page("np=99999999999999999999", 0), (10, usize::MAX));
    }
}
