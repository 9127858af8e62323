//! `indexer --follow`: keeps this host's index level with a database that other hosts write.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Result;
use crate::config::{Config, DbAddr};
use crate::index::{self, Visitor};
use crate::privacy;
use crate::search::Engine;
use crate::store::{self, Store};
use crate::web::monitoring::{self, Metrics, Subject};
use crate::web::transport::http;

/// The least time between rounds. After a longer round the pause is as long, to leave searches a core.
const PAUSE: Duration = Duration::from_secs(2);
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// How often named lists are made anew though no document has changed, and spooled queries are sent.
const UPKEEP: Duration = Duration::from_mins(1);

/// Goes on through every failure, until SIGTERM or SIGINT. It may not be called from async code.
pub(super) fn run(configs: Vec<Config>, metrics_address: Option<&str>) -> Result {
    let configs: Vec<_> = configs.into_iter().map(Arc::new).collect();
    let engines = configs.iter().cloned().map(Engine::new).collect();
    let status = Arc::new(Status { engines, rounds: Mutex::default() });
    let _monitoring =
        metrics_address.map(|address| monitoring::serve(address, status.clone())).transpose()?;
    super::block_on(async {
        tokio::select! {
            () = http::stop_signal()? => Ok(()),
            () = follow(&configs, &status) => Ok(()),
        }
    })
}

async fn follow(configs: &[Arc<Config>], status: &Status) {
    let of_each =
        configs.iter().flat_map(|config| config.databases.iter().map(|it| Follower::new(config, it)));
    let mut followers: Vec<_> = of_each.collect();
    loop {
        let (start, mut outcome) = (Instant::now(), Ok(()));
        for follower in &mut followers {
            outcome = outcome.and(follower.level().await);
        }
        status.note(outcome);
        tokio::time::sleep(start.elapsed().clamp(PAUSE, MAX_PAUSE)).await;
    }
}

/// Of one database.
struct Follower<'a> {
    config: &'a Config,
    address: &'a DbAddr,
    store: Option<Store>,
    /// The index's checksums have been read, as they are once.
    is_verified: bool,
    last_upkeep: Option<Instant>,
    has_warned_of_queries: bool,
}

impl<'a> Follower<'a> {
    fn new(config: &'a Config, address: &'a DbAddr) -> Self {
        Self {
            config,
            address,
            store: None,
            is_verified: false,
            last_upkeep: None,
            has_warned_of_queries: false,
        }
    }

    async fn level(&mut self) -> Result {
        let config = self.config;
        let store = Store::follow(self.address, &config.var_dir, self.store.take()).await?;
        privacy::close_files(config);
        let updated = if self.is_verified {
            index::update(config, &store).await
        } else {
            index::repair(config, &store).await
        }?;
        self.is_verified = true;
        if updated.changes > 0 {
            tracing::info!("{}: {} changes applied", self.address, updated.changes);
        }
        // It stays due until it has succeeded.
        let upkept = self.last_upkeep.take().filter(|last| last.elapsed() < UPKEEP);
        if upkept.is_none() {
            self.send_queries(&store).await;
        }
        if upkept.is_none() || updated.changes > 0 {
            store.rewrite_lists(&config.lists).await?;
        }
        self.last_upkeep = upkept.or(Some(Instant::now()));
        self.store = Some(store).filter(Store::is_on_server);
        Ok(())
    }

    async fn send_queries(&mut self, store: &Store) {
        if let Err(error) = store.send_spool().await
            && !std::mem::replace(&mut self.has_warned_of_queries, true)
        {
            tracing::warn!("this host's searches are missing from the reports: {error}");
        }
    }
}

struct Status {
    engines: Vec<Engine>,
    rounds: Mutex<Rounds>,
}

#[derive(Clone, Default)]
struct Rounds {
    /// When the last good one ended, in Unix seconds.
    last_success: i64,
    failures: u64,
    /// Why the last one failed.
    failure: Option<String>,
}

impl Status {
    /// A failure that lasts is logged once.
    fn note(&self, outcome: Result) {
        let (mut rounds, failure) = (self.rounds(), outcome.err().map(|error| error.to_string()));
        match &failure {
            _ if failure == rounds.failure => {}
            Some(failure) => tracing::error!("{failure}; trying again"),
            None => tracing::warn!("the index is level again"),
        }
        match failure {
            Some(_) => rounds.failures += 1,
            None => rounds.last_success = store::now(),
        }
        rounds.failure = failure;
    }

    fn rounds(&self) -> MutexGuard<'_, Rounds> {
        self.rounds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Subject for Status {
    fn report(&self, metrics: &mut Metrics) -> Result<(), String> {
        let Rounds { last_success, failures, failure } = self.rounds().clone();
        let help = "When the index was last level with SQL.";
        metrics.gauge("poisk_follow_success_timestamp_seconds", help, last_success);
        metrics.counter("poisk_follow_failures_total", "Attempts to level it that failed.", failures);
        let searchers = self.engines.iter().map(|engine| engine.searchers(&Visitor::default()));
        let searchers = searchers.collect::<Result<Vec<_>, _>>().map(|each| each.concat());
        metrics.indexes(searchers.as_deref().unwrap_or_default());
        match failure {
            Some(failure) => Err(failure),
            None if last_success == 0 => Err("The index is not level yet".into()),
            None => searchers.map(drop).map_err(|error| error.to_string()),
        }
    }
}
