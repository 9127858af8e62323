//! Listing, pinning and removing best bets.

use super::tuning::{edited_by_hand, plain_query, worded_query};
use super::{Error, Result, Tuning};
use crate::config::{BestBet, Draft, Managed, without_passwords};
use crate::url::Url;

const FILE: &str = "best-bets.conf";

impl Tuning {
    /// All that `search.htm` has, each with whether it can be removed here: a person wrote the others.
    pub fn best_bets(&self) -> Vec<(&BestBet, bool)> {
        let own = self.own_best_bets().unwrap_or_default();
        self.template.best_bets.iter().map(|bet| (bet, own.contains(bet))).collect()
    }

    pub fn has_best_bet(&self, query: &str) -> bool {
        let query = plain_query(query);
        self.template.best_bets.iter().any(|bet| bet.query.to_lowercase() == query)
    }

    /// Shows a page first for a query. An empty title stands for the page's own.
    pub fn pin(&self, query: &str, url: &str, title: &str, text: &str) -> Result<BestBet> {
        let filled = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let bet = BestBet {
            query: worded_query(query)?,
            url: address(url)?,
            title: filled(title),
            text: filled(text),
        };
        let _turn = self.take_turn()?;
        let mut bets = self.own_best_bets()?;
        bets.retain(|other| (&other.query, &other.url) != (&bet.query, &bet.url));
        bets.push(bet.clone());
        self.save_best_bets(&bets)?;
        Ok(bet)
    }

    /// Removes one of a query's best bets, or all of them.
    pub fn unpin(&self, query: &str, url: Option<&str>) -> Result {
        let (query, url) = (plain_query(query), url.map(address).transpose()?);
        let _turn = self.take_turn()?;
        let mut bets = self.own_best_bets()?;
        let count = bets.len();
        bets.retain(|bet| bet.query != query || url.as_ref().is_some_and(|url| *url != bet.url));
        if bets.len() == count {
            return Err(Error::Refused(format!(
                "{} has no such best bet for “{query}”",
                self.file(FILE).display()
            )));
        }
        self.save_best_bets(&bets)
    }

    fn own_best_bets(&self) -> Result<Vec<BestBet>> {
        let draft = match Managed::read(&self.file(FILE))? {
            Managed::Own(draft) => draft,
            Managed::Missing => Draft::default(),
            Managed::Edited => return Err(edited_by_hand(&self.file(FILE))),
        };
        let bet = |(_, arguments): (_, &[String])| {
            let filled = |place: usize| arguments.get(place).filter(|text| !text.is_empty()).cloned();
            Some(BestBet { query: filled(0)?, url: filled(1)?, title: filled(2), text: filled(3) })
        };
        Ok(draft.commands().filter_map(bet).collect())
    }

    fn save_best_bets(&self, bets: &[BestBet]) -> Result {
        let mut draft = Draft::default();
        for bet in bets {
            let title = bet.title.as_deref().or(bet.text.as_ref().map(|_| ""));
            draft.command(
                "BestBet",
                [bet.query.as_str(), &bet.url].into_iter().chain(title).chain(bet.text.as_deref()),
            );
        }
        Ok(draft.save(&self.file(FILE), false)?)
    }
}

/// The address as the index has it, so that a hidden page's best bet is hidden with it.
fn address(text: &str) -> Result<String> {
    let (page, fragment) = text.trim().split_once('#').unwrap_or((text.trim(), ""));
    let url = Url::parse(page).map_err(|_| {
        Error::Refused(format!(
            "“{}” is not an address such as https://www.example.org/",
            without_passwords(text)
        ))
    })?;
    Ok(if fragment.is_empty() { url.into() } else { format!("{url}#{fragment}") })
}
