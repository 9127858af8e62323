//! A run from start to end: the start URLs, the crawl, the named lists and the index.

use std::cell::Cell;
use std::num::NonZero;
use std::thread::{self, Scope};
use std::time::Duration;

use futures_util::TryFutureExt;
use tokio::runtime::{self, Handle};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::digest::Digester;
use super::host::Hosts;
use super::ledger::Ledger;
use super::links::Links;
use super::pipeline::Pipeline;
use super::report::{Report, Summary};
use super::rules::{Rules, Start};
use super::signals::Signals;
use super::site::Sites;
use super::visitor::Visitor;
use super::workers::Workers;
use super::{Error, Options};
use crate::config::{Config, without_passwords};
use crate::index;
use crate::shell;
use crate::source::Sources;
use crate::store::{Databases, HeldBack, Limits, NewUrl, Turns};
use crate::url::Url;

/// The waits between a long crawl's updates of the index double from the first to the last.
const EAGER_UPDATE: Duration = Duration::from_secs(2);
const PATIENT_UPDATE: Duration = Duration::from_mins(3);
const MAX_WORKERS: usize = 64;

/// Crawls what is due, and makes it searchable. It blocks, and may not be called from async code.
pub fn run(config: &Config, options: &Options) -> Result<Summary, Error> {
    let parse = |url: &String| {
        config.url(url).map_err(|cause| Error::Url { url: without_passwords(url).into(), cause })
    };
    let inserted = options.insert.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    let rules = Rules::new(config, &inserted);
    let links = Links::new(&rules);
    let digester = Digester { config, rules: &rules, links: &links, force: options.force };

    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let summary = runtime.block_on(Databases::open(config)).map_err(Error::from).and_then(|databases| {
        let report = Report::new(config, &rules, options.progress);
        let run = Run { digester: &digester, options, databases: &databases, report: &report };
        let summary = thread::scope(|scope| runtime.block_on(run.perform(scope, &inserted)));
        let _context = runtime.enter();
        drop(databases);
        summary
    });
    // A name that is still being looked up is not worth the wait.
    runtime.shutdown_background();
    summary
}

#[derive(Clone, Copy)]
struct Run<'a> {
    digester: &'a Digester<'a>,
    options: &'a Options,
    databases: &'a Databases,
    report: &'a Report<'a>,
}

impl<'a> Run<'a> {
    async fn perform(self, scope: &'a Scope<'a, '_>, inserted: &[Url]) -> Result<Summary, Error> {
        let ledger =
            Ledger::begin(self.databases, self.digester.rules, self.digester.config, self.options).await?;
        let mut signals = Signals::catch()?;
        if self.options.expire {
            self.mark_due(inserted).await?;
        }
        ledger.queue_starts(&self.starts()).await?;
        if self.options.progress {
            self.report.queued(self.databases.count_due(&self.options.limits).await?);
        }

        let indexer = Workers::start(scope, 1);
        let (crawling, crawled) = oneshot::channel::<()>();
        let crawl = async {
            let _crawling = crawling;
            self.crawl(scope, &ledger, &mut signals).await
        };
        let sources = tokio::join!(crawl, self.update_index_until(&indexer, crawled)).0?;

        self.report.doing("updating the index");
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
        let summary = self.report.finish(signals.have_arrived());
        if sources.is_empty() {
            Ok(summary)
        } else {
            Err(Error::HeldBack { sources, summary: summary.into() })
        }
    }

    async fn mark_due(&self, inserted: &[Url]) -> Result<(), Error> {
        let Options { limits, expire_patterns: patterns, .. } = self.options;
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
        let new_url = |Start { url, hops, .. }: &Start| {
            let server = rules
                .server(url)
                .inspect_err(|why| self.report.warn(format_args!("{url} is not queued: {why}")));
            Some(NewUrl { url: url.to_string(), hops: *hops, referrer: None, server: server.ok()?.index })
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
        let mut wait = if self.options.eager_index { EAGER_UPDATE } else { PATIENT_UPDATE };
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

async fn update_index(config: &Config, databases: &Databases) -> Result<(), Error> {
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
