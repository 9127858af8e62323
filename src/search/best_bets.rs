//! Pages that the operator has pinned to queries.

use std::cell::LazyCell;

use super::interpret::{Reading, Wording};
use super::query::Mode;
use super::run::Search;
use super::{BestBet, Error};

impl Search<'_> {
    /// The bets all of whose words the query asks for, as typed or as reworded, each page once.
    pub fn best_bets(&self, reading: &Reading) -> Result<Vec<BestBet>, Error> {
        let typed = LazyCell::new(|| self.interpreter.parse(&self.interpreter.wording()));
        let asked = || reading.parsed.words.iter().chain(&typed.words);
        let is_asked = |word: &String| asked().any(|it| !it.negated && it.text == *word);
        // A bet on `c++` is none on `c`.
        let has_symbols = |query: &str| {
            let words = self.interpreter.parse(&Wording { text: query.into(), mode: Mode::All }).words;
            let mut names = words.iter().filter_map(|word| word.symbol_name.as_ref());
            names.all(|name| asked().any(|it| it.symbol_name.as_ref() == Some(name)))
        };
        // A query that was pinned from a report may have operators, which are no words to ask for.
        let spelling = |query: &str| {
            let signs = query.chars().filter(|c| !c.is_whitespace() && *c != '"');
            signs.flat_map(char::to_lowercase).collect::<String>()
        };
        let very_query = LazyCell::new(|| self.interpreter.wording().text);
        let very_words = LazyCell::new(|| self.interpreter.analyzer().split(&very_query));
        let mut bets: Vec<BestBet> = Vec::new();
        for bet in &self.interpreter.engine.config.best_bets {
            let words = self.interpreter.analyzer().split(&bet.query);
            let is_placed = (words.iter().all(is_asked) && has_symbols(&bet.query))
                || (words == *very_words && spelling(&bet.query) == spelling(&very_query));
            if words.is_empty() || !is_placed || bets.iter().any(|it| it.url == bet.url) {
                continue;
            }
            // The operator's title and text would give the page away.
            let url = bet.url.split('#').next().unwrap_or_default();
            if self.is_hidden(url)? {
                continue;
            }
            let title = match &bet.title {
                Some(title) => title.clone(),
                None => self.indexed_title(url)?.unwrap_or_else(|| bet.url.clone()),
            };
            bets.push(BestBet { url: bet.url.clone(), title, text: bet.text.clone().unwrap_or_default() });
        }
        Ok(bets)
    }

    fn is_hidden(&self, url: &str) -> Result<bool, Error> {
        self.interpreter
            .searchers
            .iter()
            .try_fold(false, |hidden, searcher| Ok(hidden || searcher.hides(url)?))
    }

    fn indexed_title(&self, url: &str) -> Result<Option<String>, Error> {
        for searcher in &self.interpreter.searchers {
            if let Some(hit) = searcher.find_url(url)? {
                let mut stored = searcher.document(&hit)?.stored.into_iter();
                return Ok(stored
                    .find(|section| section.name.eq_ignore_ascii_case("title"))
                    .map(|it| it.value));
            }
        }
        Ok(None)
    }
}
