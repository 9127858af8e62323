//! One request's search: it asks every database and node, for one wording of the query or several.

use std::ops::Range;

use super::engine::Database;
use super::interpret::{Interpreter, Reading, Wording};
use super::{Engine, Error, Page, Parameters, Request, Results, WordStat, node, statistics, within};
use crate::index::{self, Found, Grouping, Limit, OrderKey, Query, Stemming};

pub(super) struct Search<'a> {
    pub request: Request<'a>,
    pub interpreter: Interpreter<'a>,
    pub page: Page,
    /// For each of `Engine::databases`: all that stays the same whatever the wording.
    asks: Vec<index::Request>,
    /// The searches whose results this one stays within.
    earlier: Vec<Parameters>,
}

/// What one wording finds.
pub(super) struct Outcome {
    pub reading: Reading,
    /// One for each of `Engine::databases`.
    pub found: Vec<Found>,
    /// By `dbnum`.
    pub nodes: Vec<(usize, node::Answer)>,
    pub total: usize,
    pub words: Vec<WordStat>,
}

impl<'a> Search<'a> {
    pub fn new(engine: &'a Engine, request: Request<'a>) -> Result<Self, Error> {
        let searchers =
            engine.databases.iter().map(|it| it.index.searcher(request.visitor)).collect::<Result<_, _>>()?;
        let interpreter = Interpreter::new(engine, request.settings, request.parameters, searchers);
        let mut asks = Vec::new();
        for database in &engine.databases {
            let (order, boosts) = (interpreter.order_in(database)?, interpreter.boosts(database)?);
            asks.push(index::Request { order, boosts, ..eligible(&interpreter, database)? });
        }
        let page = Page::new(request.parameters, request.settings.results_limit);
        let mut search = Self { request, interpreter, page, asks, earlier: Vec::new() };
        search.stay_within_earlier()?;
        Ok(search)
    }

    /// What signs a `qid`, if a `DBAddr` has `qcache=yes`.
    fn signing_key(&self) -> Option<i64> {
        let position = self.interpreter.engine.databases.iter().position(|it| it.address.query_cache)?;
        Some(self.interpreter.searchers[position].commit().database)
    }

    fn stay_within_earlier(&mut self) -> Result<(), Error> {
        let token = self.request.parameters.text("pqid");
        let Some(key) = self.signing_key().filter(|_| !token.is_empty()) else { return Ok(()) };
        // An unknown token stands for a search without words, which finds nothing.
        self.earlier = within::decode(token, key).unwrap_or_else(|| vec![Parameters::default()]);
        let Interpreter { engine, settings, searchers, .. } = &self.interpreter;
        for parameters in &self.earlier {
            let step = Interpreter::new(engine, settings, parameters, searchers.clone());
            let query = step.read(step.wording())?.query;
            for (ask, database) in self.asks.iter_mut().zip(&engine.databases) {
                let mut earlier = index::Request { query: query.clone(), ..eligible(&step, database)? };
                earlier.limits.extend(step.facet_limits());
                ask.limits.push(Limit::FoundBy(Box::new(earlier)));
            }
        }
        Ok(())
    }

    pub fn results(mut self) -> Result<Results, Error> {
        let mut results = Results { page: self.page, ..Results::default() };
        let mut outcome = self.best_outcome(&mut results)?;
        self.run_user_cache_query(&outcome)?;
        results.documents = self.page_of(&mut outcome)?;
        results.total = outcome.total;
        results.reachable = outcome.total.min(self.depth());
        results.facets = self.interpreter.facets(&outcome.found);
        if self.page.skip == 0 {
            results.best_bets = self.best_bets(&outcome.reading)?;
        }
        if let Some(key) = self.signing_key().filter(|_| outcome.total > 0) {
            self.earlier.push(within::step(self.request.parameters, &outcome.reading.wording));
            results.qid = within::encode(&self.earlier, key);
        }
        results.is_partial = self.interpreter.searchers.iter().any(|searcher| searcher.is_partial());
        results.words = outcome.words;
        results.found =
            self.interpreter.engine.databases.iter().map(|it| it.number).zip(outcome.found).collect();
        results.mark_stopwords = self.request.settings.excerpt_stopword;
        Ok(results)
    }

    /// The number of results that can be paged to.
    fn depth(&self) -> usize {
        let limit = Some(self.request.settings.results_limit).filter(|&limit| limit > 0);
        self.interpreter
            .searchers
            .iter()
            .map(|searcher| searcher.depth())
            .chain(limit)
            .min()
            .unwrap_or(usize::MAX)
    }

    /// The places of this page's results in the whole, from 0.
    pub fn shown(&self) -> Range<usize> {
        let end = self.page.skip.saturating_add(self.page.size).min(self.depth());
        self.page.skip.min(end)..end
    }

    /// Whether there is nothing to merge, so that the one index can do the paging.
    pub fn is_single(&self) -> bool {
        self.asks.len() == 1 && self.interpreter.engine.config.databases.len() == 1
    }

    /// Whether a `UserOrder` sorts the results of one of `Engine::databases`.
    pub fn has_user_order(&self, position: usize) -> bool {
        self.asks[position].order.iter().any(|order| matches!(order.key, OrderKey::Listed(_)))
    }

    /// Searches for the page, with its facets.
    pub fn run(&mut self, reading: Reading) -> Result<Outcome, Error> {
        let shown = self.shown();
        let ranks = if self.is_single() { shown } else { 0..shown.end };
        let found = self.ask_indexes(&reading.query, ranks, true)?;
        let nodes = self.ask_nodes(&reading.wording)?;
        let engine = self.interpreter.engine;
        let totals =
            found.iter().zip(&engine.databases).map(|(found, it)| found.total.min(it.most_results()));
        let total = totals.chain(nodes.iter().map(|(_, answer)| answer.total)).fold(0, usize::saturating_add);
        let words = statistics::word_stats(&reading, &found, nodes.iter().flat_map(|(_, it)| &it.words));
        Ok(Outcome { reading, found, nodes, total, words })
    }

    /// As [`Self::run`] under a further limit, which stays only if something is found.
    pub fn run_within(&mut self, reading: Reading, limit: &Limit) -> Result<Option<Outcome>, Error> {
        self.asks.iter_mut().for_each(|ask| ask.limits.push(limit.clone()));
        let outcome = self.run(reading)?;
        if outcome.total == 0 {
            self.asks.iter_mut().for_each(|ask| drop(ask.limits.pop()));
        }
        Ok((outcome.total > 0).then_some(outcome))
    }

    /// The best `most` hits of each index, without groups or nodes. The visitor's facets and order are
    /// left out too, since choosing one must not change what the query is taken to mean.
    pub fn probe(&mut self, query: &Query, most: usize) -> Result<Vec<Found>, Error> {
        let orders: Vec<_> = self.asks.iter_mut().map(|ask| std::mem::take(&mut ask.order)).collect();
        let found = self.ask_indexes(query, 0..most, false);
        self.asks.iter_mut().zip(orders).for_each(|(ask, order)| ask.order = order);
        found
    }

    /// Makes the visitor's facets hold for probes too.
    pub fn probe_within_facets(&mut self) {
        self.asks.iter_mut().for_each(|ask| ask.limits.extend(self.interpreter.facet_limits()));
    }

    pub fn set_stemming(&mut self, stemming: &Stemming) {
        self.asks.iter_mut().for_each(|ask| ask.forms.stemming = stemming.clone());
    }

    /// How many documents of the indexes a wording finds, within the request's limits.
    pub fn count(&mut self, wording: Wording) -> Result<u64, Error> {
        let query = self.interpreter.read(wording)?.query;
        Ok(self.probe(&query, 0)?.iter().map(|found| found.total as u64).sum())
    }

    pub fn ask_indexes(
        &mut self,
        query: &Query,
        ranks: Range<usize>,
        in_full: bool,
    ) -> Result<Vec<Found>, Error> {
        let interpreter = &self.interpreter;
        let indexes = interpreter.engine.databases.iter().zip(&interpreter.searchers);
        let mut answers = Vec::new();
        for (ask, (database, searcher)) in self.asks.iter_mut().zip(indexes) {
            let end = ranks.end.min(database.most_results()).min(searcher.documents() as usize);
            ask.query = query.clone();
            ask.ranks = ranks.start.min(end)..end;
            ask.is_probe = !in_full;
            ask.explain = in_full && self.request.explain;
            ask.grouping = if in_full { interpreter.grouping() } else { Grouping::None };
            ask.facets = if in_full { interpreter.facet_requests() } else { Vec::new() };
            answers.push(searcher.search(ask)?);
        }
        Ok(answers)
    }

    fn ask_nodes(&self, wording: &Wording) -> Result<Vec<(usize, node::Answer)>, Error> {
        let engine = self.interpreter.engine;
        let nodes: Vec<_> = engine.nodes().collect();
        if nodes.is_empty() {
            return Ok(Vec::new());
        }
        let Page { number, size, .. } = self.page;
        let to_page_end = size.saturating_mul(number.saturating_add(1));
        let wanted = to_page_end.saturating_add(self.request.parameters.count("offs"));
        // Grouping leaves fewer.
        let wanted = wanted
            .saturating_mul(if self.interpreter.grouping() == Grouping::None { 1 } else { 3 })
            .to_string();
        let typed = self.interpreter.wording();
        let charset =
            self.request.settings.browser_charset.as_ref().map_or(encoding_rs::UTF_8, |it| it.encoding);
        let text = charset.encode(&wording.text).0;
        let added = [
            (wording.text != typed.text).then_some(("q", &*text)),
            (wording.mode != typed.mode).then_some(("m", wording.mode.name().as_bytes())),
            Some(("ps", wanted.as_bytes())),
        ];
        let added: Vec<_> = added.into_iter().flatten().collect();
        let query_string = node::query_string(self.request.query_string, &["np", "offs"], &added);
        let mut answers = engine.ask(&nodes, &query_string, &self.request)?;
        for (number, answer) in &mut answers {
            answer.total =
                answer.total.min(engine.config.databases[*number].max_results.unwrap_or(usize::MAX));
            answer.documents.truncate(answer.total);
        }
        Ok(answers)
    }
}

impl Database {
    fn most_results(&self) -> usize {
        self.address.max_results.unwrap_or(usize::MAX)
    }
}

/// The part of a request that decides, with its query, what is found.
fn eligible(interpreter: &Interpreter, database: &Database) -> Result<index::Request, Error> {
    Ok(index::Request {
        weights: interpreter.weights(database),
        forms: interpreter.index_forms(),
        limits: interpreter.limits(database)?,
        ..index::Request::default()
    })
}
