//! One crawl's use of the databases: its beginning, the recording of outcomes, and its end.

use tokio::sync::Mutex;

use super::lease::Lease;
use super::lock::RunLock;
use super::losses::{self, Outset};
use super::servers::{ServerOf, Servers};
use super::team::{Standing, end_run};
use super::{Databases, HeldBack, Limits, Outcome, Result, ServerRow, now, record};
use crate::sql::values;

pub struct Run {
    pub(super) databases: Databases,
    pub(super) servers: Servers,
    pub(super) limits: Limits,
    /// One for each database.
    pub(super) shares: Vec<Mutex<Share>>,
    outsets: Vec<Outset>,
    /// The operator has confirmed whatever losses the run finds.
    pub accepts_losses: bool,
}

/// A run's part in one database.
pub(super) struct Share {
    pub number: i64,
    lock: Option<RunLock>,
    lease: Option<Lease>,
    /// The `next_index_time` and `rec_id` up to which the queue has been read.
    pub cursor: (i64, i64),
    pub standing: Standing,
}

pub(super) const START_OF_QUEUE: (i64, i64) = (i64::MIN, i64::MIN);

impl Share {
    /// The time, but never before the cursor's: what is queued must lie ahead of it even if the clock is set back.
    pub fn now(&self) -> i64 {
        now().max(self.cursor.0)
    }
}

impl Databases {
    /// If the servers differ from the last run's, known documents get the tags and categories of these.
    pub async fn begin_run(
        &self,
        servers: Vec<ServerRow>,
        limits: &Limits,
        server_of: &ServerOf<'_>,
    ) -> Result<Run> {
        let servers = Servers::new(servers);
        let (mut shares, mut outsets) = (Vec::new(), Vec::new());
        for store in self.stores() {
            store.write_ahead().await?;
            let lease = Lease::take(store, self.lease_term()).await?;
            let mut transaction = store.begin().await?;
            let number = transaction.last_run + 1;
            let lock = RunLock::take(store, &mut transaction, number).await?;
            let mut share =
                Share { number, lock, lease, cursor: START_OF_QUEUE, standing: Standing::new(limits) };
            share.look_around(store, &mut transaction).await?;
            transaction.query("UPDATE poisk_state SET last_run = ?", &values![number]).await?;
            transaction.insert("poisk_run", "number, team", &values![number, share.standing.team]).await?;
            transaction.set_servers(&servers, server_of).await?;
            let newest = transaction.number("SELECT MAX(rec_id) FROM url", &[]).await?;
            outsets.push(Outset { run: number, newest });
            transaction.commit().await?;
            shares.push(Mutex::new(share));
        }
        Ok(Run {
            databases: self.clone(),
            servers,
            limits: limits.clone(),
            shares,
            outsets,
            accepts_losses: false,
        })
    }
}

impl Run {
    /// Records outcomes in one transaction for each database. A page's links must be queued before.
    pub async fn record(&self, mut outcomes: Vec<Outcome>) -> Result<()> {
        for (database, store) in self.databases.stores().iter().enumerate() {
            let mut outcomes: Vec<&mut Outcome> =
                outcomes.iter_mut().filter(|outcome| outcome.id().database == database).collect();
            if !outcomes.is_empty() {
                let mut transaction = store.begin().await?;
                transaction.drop_overruled(&mut outcomes).await?;
                let outset = (!self.accepts_losses).then_some(self.outsets[database]);
                losses::stage(&mut transaction, &self.servers, outset, &mut outcomes).await?;
                let outcomes: Vec<&Outcome> = outcomes.into_iter().map(|outcome| &*outcome).collect();
                record::outcomes(&mut transaction, &self.servers, &outcomes).await?;
                transaction.commit().await?;
            }
        }
        Ok(())
    }

    /// Applies the staged losses of the sources that are in order, and returns those that are held back.
    pub async fn settle_losses(&self) -> Result<Vec<HeldBack>> {
        losses::settle(&self.databases, &self.servers, &self.outsets, !self.limits.urls.is_empty()).await
    }

    /// Gives back what was claimed and not recorded, and remakes the named lists.
    pub async fn finish(&self) -> Result<()> {
        for (store, share) in self.databases.stores().iter().zip(&self.shares) {
            let mut share = share.lock().await;
            if let Some(lock) = share.lock.take() {
                let mut transaction = store.begin().await?;
                end_run(&mut transaction, share.number, lock).await?;
                transaction.commit().await?;
            }
            if let Some(lease) = share.lease.take() {
                lease.end(store).await?;
            }
        }
        self.databases.list_broken_links().await?;
        self.databases.rewrite_lists().await
    }
}
