//! A run from start to end: the start URLs, the crawl, the named lists and the index.

use std::cell::Cell;
use std::num::NonZero;
use std::thread::{self, Scope};
use std::time::Duration;

use futures_util::TryFutureExt;
use tokio::runtime::{Handle, Runtime};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::digest::Digester;
use super::host::Hosts;
use super::journal::Journal;
use super::ledger::Ledger;
use super::links::Links;
use super::pipeline::Pipeline;
use super::report::Report;
use super::rules::{Rules, Start};
use super::signals::Signals;
use super::site::Sites;
use super::unfetched::Reprocessing;
use super::visitor::Visitor;
use super::workers::Workers;
use super::{Error, Options};
use crate::config::{ArchiveSettings, Config};
use crate::index;
use crate::shell;
use crate::source::Sources;
use crate::store::{Databases, HeldBack, Limits, NewUrl, Turns};
use crate::url::Url;

/// The waits between a long crawl's updates of the index double from the first to the last.
const EAGER_UPDATE: Duration = Duration::from_secs(2);
const PATIENT_UPDATE: Duration = Duration::from_mins(3);
const MAX_WORKERS: usize = 64;

/// One archive's part in a crawl.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    /// That of the archive's database.
    pub config: &'a Config,
    pub archive: &'a ArchiveSettings,
    pub options: &'a Options,
    pub inserted: &'a [Url],
}

impl Turn<'_> {
    /// Returns how many documents it took up. `signals` are caught once there is work to end cleanly.
    pub fn take(self, runtime: &Runtime, signals: &mut Option<Signals>) -> Result<u64, Error> {
        let Self { config, archive, options, inserted } = self;
        let rules = Rules::new(config, inserted);
        let links = Links::new(&rules);
        let (force, keeps_originals) =
            (options.force || options.reprocess, archive.keep_originals || options.reprocess);
        let digester = Digester { config, rules: &rules, links: &links, force, keeps_originals };

        let databases = runtime.block_on(Databases::open(config))?;
        let report = Report::new(config, &rules, options);
        let run =
            Run { digester: &digester, archive, options, inserted, databases: &databases, report: &report };
        let done = thread::scope(|scope| runtime.block_on(run.journalled(scope, signals)));
        let _context = runtime.enter();
        drop(databases);
        done
    }
}

#[derive(Clone, Copy)]
struct Run<'a> {
    digester: &'a Digester<'a>,
    archive: &'a ArchiveSettings,
    options: &'a Options,
    inserted: &'a [Url],
    databases: &'a Databases,
    report: &'a Report<'a>,
}

impl<'a> Run<'a> {
    async fn journalled(self, scope: &'a Scope<'a, '_>, signals: &mut Option<Signals>) -> Result<u64, Error> {
        let places = self.digester.config.indexer.max_crawlers;
        if !self.databases.join_team(&self.options.limits, places).await? {
            return Err(Error::Crowded(places));
        }
        let journal = Journal::begin(self.databases, self.archive.id, self.options, self.report).await?;
        let signals = match signals {
            Some(signals) => signals,
            None => signals.insert(Signals::catch()?),
        };
        let (running, ended) = oneshot::channel::<()>();
        let run = async {
            let _running = running;
            self.perform(scope, signals).await
        };
        let result = tokio::join!(run, journal.keep_until(ended)).0;
        if matches!(result, Ok(_) | Err(Error::HeldBack { .. })) {
            self.report.finish(self.archive, signals.have_arrived());
        }
        journal.finish(result, signals.have_arrived()).await
    }

    /// Returns what else the history should say of the run.
    async fn perform(self, scope: &'a Scope<'a, '_>, signals: &mut Signals) -> Result<String, Error> {
        let ledger =
            Ledger::begin(self.databases, self.digester.rules, self.digester.config, self.options).await?;
        let indexer = Workers::start(scope, 1);
        let (crawling, crawled) = oneshot::channel::<()>();
        let crawl = async {
            let _crawling = crawling;
            match self.options.reprocess {
                true => self.reprocess(scope, &ledger, signals).await.map(|note| (note, Vec::new())),
                false => self.crawl(scope, &ledger, signals).await.map(|held| (String::new(), held)),
            }
        };
        let (note, sources) = tokio::join!(crawl, self.update_index_until(&indexer, crawled)).0?;

        self.report.doing("updating the index");
        self.databases.collect(self.archive).await?;
        // A mistake in the SQL of a named list must not keep the crawl from being searchable.
        let listed = ledger.finish().await;
        match update_index(self.digester.config, self.databases).await {
            Err(Error::Index(error @ index::Error::Unavailable { .. })) => {
                self.report
                    .warn(format_args!("the next run, or indexer --index, will update the index: {error}"));
            }
            updated => updated?,
        }
        listed?;
        if sources.is_empty() { Ok(note) } else { Err(Error::HeldBack { sources }) }
    }

    async fn reprocess(
        &self,
        scope: &'a Scope<'a, '_>,
        ledger: &Ledger<'a>,
        signals: &Signals,
    ) -> Result<String, Error> {
        let Self { digester, databases, report, .. } = *self;
        let count = worker_count(digester.config, None);
        let reprocessing = Reprocessing { archive: self.archive.id, digester, databases, report, ledger };
        reprocessing.run(&Workers::start(scope, count), 2 * count, signals).await
    }

    async fn mark_due(&self) -> Result<(), Error> {
        let (Options { limits, expire_patterns: patterns, .. }, inserted) = (self.options, self.inserted);
        if !inserted.is_empty() {
            self.databases.mark_urls_due(&inserted.iter().map(Url::to_string).collect::<Vec<_>>()).await?;
        } else if patterns.is_empty() {
            self.databases.mark_due(limits).await?;
        } else {
            self.databases.mark_due(&Limits { urls: patterns.clone(), ..limits.clone() }).await?;
        }
        Ok(())
    }

    fn starts(&self) -> Vec<NewUrl> {
        let rules = self.digester.rules;
        let new_url = |Start { url, hops, archive, .. }: &Start| {
            let is_own = archive
                .map_or(self.archive.id == 0 || self.options.archive.is_some(), |id| id == self.archive.id);
            let refusal = match rules.server(url) {
                Ok(server) if server.settings.archive == self.archive.id => {
                    return Some(NewUrl {
                        url: url.to_string(),
                        hops: *hops,
                        referrer: None,
                        server: server.index,
                    });
                }
                Ok(_) if archive.is_none() && self.options.archive.is_none() => return None,
                Ok(server) => format!("the server at {}, in another archive, covers it", server.line.origin),
                Err(refusal) => refusal.to_string(),
            };
            if is_own {
                self.report.warn(format_args!("{url} is not queued: {refusal}"));
            }
            None
        };
        rules
            .starts()
            .iter()
            .filter(|start| !(start.of_server && self.options.skip_starts))
            .filter_map(new_url)
            .collect()
    }

    async fn crawl(
        &self,
        scope: &'a Scope<'a, '_>,
        ledger: &Ledger<'a>,
        signals: &mut Signals,
    ) -> Result<Vec<HeldBack>, Error> {
        if self.options.expire {
            self.mark_due().await?;
        }
        ledger.queue_starts(&self.starts()).await?;
        self.report.queued(self.databases.count_due(&self.options.limits, self.options.max_documents).await?);

        let config = self.digester.config;
        // A pause is meant to slow the run down, which it wouldn't beside dozens of other requests.
        let for_pause = (!self.options.pause.is_zero()).then_some(1);
        let requests =
            self.options.threads.or(config.indexer.crawler_threads).or(for_pause).map(|it| it.max(1));
        let visitor = Visitor {
            digester: self.digester,
            workers: Workers::start(scope, worker_count(config, requests)),
            sources: Sources::new(config),
            databases: self.databases,
            hosts: Hosts::new(requests),
            turns: Turns::of(self.databases),
            sites: Sites::default(),
            report: self.report,
            deadline: self.options.max_time.and_then(|time| Instant::now().checked_add(time)),
            bytes_in_hand: Cell::new(0),
        };
        let crawled = Pipeline::new(&visitor, ledger, self.options, requests).run(signals.wait()).await;
        drop(visitor);
        // Programs are only left running by visits that were dropped.
        shell::kill_running();
        crawled
    }

    /// Lets searches see a long crawl's progress.
    async fn update_index_until(&self, indexer: &Workers<'a>, mut crawled: oneshot::Receiver<()>) {
        let (config, databases) = (self.digester.config, self.databases);
        let mut wait = if self.options.is_trial { EAGER_UPDATE } else { PATIENT_UPDATE };
        while timeout(wait, &mut crawled).await.is_err() {
            let runtime = Handle::current();
            let update = indexer.run(move || runtime.block_on(update_index(config, databases)));
            if let Err(error) = update.err_into().await.flatten() {
                self.report.warn(format_args!("the index will be updated later: {error}"));
            }
            wait = (wait * 2).min(PATIENT_UPDATE);
        }
    }
}

/// Brings the index of each database level with its record.
pub async fn update_index(config: &Config, databases: &Databases) -> Result<(), Error> {
    // One index that fails must not hold back the others.
    let mut outcome = Ok(());
    for store in databases.stores() {
        outcome = outcome.and(index::update(config, store).await.map(drop));
    }
    Ok(outcome?)
}

/// One for each core, and more where they will spend their time waiting for the operator's programs.
fn worker_count(config: &Config, requests: Option<usize>) -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let runs_programs =
        config.indexer.alias_program.is_some() || config.parsers.iter().any(|it| it.command.is_some());
    if runs_programs { requests.unwrap_or(cores * 2).max(cores) } else { cores }.min(MAX_WORKERS)
}
