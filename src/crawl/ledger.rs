//! The crawl's side of SQL: queuing URLs and recording visits, a batch at a time.

use std::cell::RefCell;
use std::collections::HashMap;

use super::Options;
use super::loss_limit::LossLimits;
use super::rules::{Rules, Server};
use crate::config::{Config, ServerSettings};
use crate::store::{self, Databases, Known, NewUrl, Outcome, Run, ServerRow};
use crate::url::origin_of;

pub struct Ledger<'a> {
    databases: &'a Databases,
    rules: &'a Rules<'a>,
    run: Run,
    /// The rows of each site; empty unless some server has `MaxDocPerSite`.
    site_sizes: RefCell<HashMap<String, u64>>,
}

impl<'a> Ledger<'a> {
    pub async fn begin(
        databases: &'a Databases,
        rules: &'a Rules<'a>,
        config: &Config,
        options: &Options,
    ) -> Result<Self, store::Error> {
        let loss_limits = LossLimits::new(config);
        let rows = rules.servers().iter().map(|server| server_row(server, config, &loss_limits)).collect();
        let server_of = |url: &str| Some(rules.server(&rules.url(url).ok()?).ok()?.index);
        let mut run = databases.begin_run(rows, &options.limits, &server_of).await?;
        run.accepts_losses = options.accept_losses;
        Ok(Self { databases, rules, run, site_sizes: RefCell::default() })
    }

    /// Start URLs count towards `MaxDocPerSite`, but are not held to it.
    pub async fn queue_starts(&self, starts: &[NewUrl]) -> Result<(), store::Error> {
        self.insert(starts).await?;
        if self.rules.servers().iter().any(|server| server.settings.max_docs_per_site > 0) {
            self.site_sizes.replace(self.databases.documents_per_site().await?);
        }
        Ok(())
    }

    /// Returns how many were new.
    pub async fn queue(&self, mut urls: Vec<NewUrl>) -> Result<u64, store::Error> {
        let mut added = 0;
        // Only SQL knows which are new, so a site near its limit is filled in several rounds.
        while !urls.is_empty() {
            let fitting;
            (fitting, urls) = self.split_by_room(urls);
            let new = self.insert(&fitting).await?;
            added += new.len() as u64;
            let mut sizes = self.site_sizes.borrow_mut();
            if !sizes.is_empty() {
                new.iter().for_each(|url| *sizes.entry(origin_of(&url.url).to_owned()).or_default() += 1);
            }
        }
        Ok(added)
    }

    /// Those that fit their site even if all are new, and those that may yet fit.
    fn split_by_room(&self, urls: Vec<NewUrl>) -> (Vec<NewUrl>, Vec<NewUrl>) {
        let sizes = self.site_sizes.borrow();
        let mut promised = HashMap::<String, u64>::new();
        let (mut fitting, mut undecided) = (Vec::with_capacity(urls.len()), Vec::new());
        for url in urls {
            let limit = self.settings(&url).max_docs_per_site;
            if limit == 0 {
                fitting.push(url);
                continue;
            }
            let site = origin_of(&url.url);
            let room = limit.saturating_sub(sizes.get(site).copied().unwrap_or(0));
            let promised = promised.entry(site.to_owned()).or_default();
            if *promised < room {
                *promised += 1;
                fitting.push(url);
            } else if room > 0 {
                undecided.push(url);
            } else {
                tracing::debug!("{} is not queued: its site has reached MaxDocPerSite", url.url);
            }
        }
        (fitting, undecided)
    }

    /// Returns those that were new.
    async fn insert<'u>(&self, urls: &'u [NewUrl]) -> Result<Vec<&'u NewUrl>, store::Error> {
        let are_new = self.run.queue(urls).await?;
        let new: Vec<_> =
            urls.iter().zip(are_new).filter_map(|(url, is_new)| is_new.then_some(url)).collect();
        for url in &new {
            if let Some(sql) = &self.settings(url).sql_export_href {
                self.databases.export_href(sql, &url.url, url.hops).await?;
            }
        }
        Ok(new)
    }

    fn settings(&self, url: &NewUrl) -> &ServerSettings {
        self.rules.servers()[url.server].settings
    }

    pub async fn claim(&self, most: usize) -> Result<Vec<Known>, store::Error> {
        self.run.claim(most).await
    }

    /// For sharing the work with other crawlers, and settling losses.
    pub fn run(&self) -> &Run {
        &self.run
    }

    pub async fn record(&self, outcomes: Vec<Outcome>) -> Result<(), store::Error> {
        self.run.record(outcomes).await
    }

    pub async fn finish(self) -> Result<(), store::Error> {
        self.run.finish().await
    }
}

fn server_row(server: &Server, config: &Config, loss_limits: &LossLimits) -> ServerRow {
    let settings = server.settings;
    let flag = |on| if on { "yes" } else { "no" }.to_owned();
    let shown = [
        ("Method", server.line.method.name().to_owned()),
        ("Period", settings.period.as_secs().to_string()),
        ("MaxHops", settings.max_hops.to_string()),
        ("MaxDocPerSite", settings.max_docs_per_site.to_string()),
        ("Index", flag(settings.index)),
        ("Robots", flag(settings.robots)),
        ("DetectClones", flag(settings.detect_clones)),
        ("CollectLinks", flag(settings.collect_links)),
        ("RemoteCharset", settings.remote_charset.name().to_owned()),
    ];
    ServerRow {
        url: server.name.clone(),
        tag: settings.tag.clone(),
        category: settings.category.clone(),
        access: settings.access.clone(),
        weight: settings.weight,
        detect_clones: settings.detect_clones,
        collect_links: settings.collect_links,
        archive: settings.archive,
        keep_versions: config.archive_of(settings).keep_versions,
        loss_limit: loss_limits.of(server),
        settings: shown.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
    }
}
