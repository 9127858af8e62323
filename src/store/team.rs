//! The runs of one database, and how they share the work.
//!
//! Runs with the same limits on a database server are mates. One that has nothing to do says so, and
//! stays while a mate is busy; a busy one then gives back some of its claims.

use std::time::Duration;

use super::lock::RunLock;
use super::run::{Run, START_OF_QUEUE, Share};
use super::sql::{Connection, Dialect, values};
use super::{Databases, DocumentId, Limits, Result, Store, stable_hash};

/// How often an idle run looks for work.
const REST: Duration = Duration::from_millis(250);

/// How many mates a run has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mates {
    pub busy: usize,
    pub idle: usize,
}

/// What a run knows of the others in one database, and they of it.
#[derive(Default)]
pub(super) struct Standing {
    /// Mates have the same.
    pub team: i64,
    /// Each other run's number, and how often it has given claims back.
    others: Vec<(i64, i64)>,
    is_idle: bool,
    has_given_back: bool,
    /// No mate was busy at the last rest.
    was_quiet: bool,
}

impl Standing {
    pub fn new(limits: &Limits) -> Self {
        Self { team: team_of(limits), ..Self::default() }
    }
}

fn team_of(limits: &Limits) -> i64 {
    stable_hash(&format!("{limits:?}"))
}

impl Databases {
    /// Takes one of the `places` of the team that has these limits, unless all are taken. It is a lock of
    /// the session, so it lasts until the index has been written too, and never longer than its crawler.
    pub async fn join_team(&self, limits: &Limits, places: usize) -> Result<bool> {
        let first = self.within(limits).into_iter().find(|(_, store)| store.is_on_server());
        let Some((_, store)) = first.filter(|_| places > 0) else { return Ok(true) };
        let mut session = store.session().await?;
        for place in 0..places {
            if RunLock::take(store, &mut session, team_of(limits) ^ place as i64).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Run {
    pub fn may_have_mates(&self) -> bool {
        self.servers_shared().next().is_some()
    }

    /// Counts the mates that are alive.
    pub async fn mates(&self) -> Result<Mates> {
        let mut most = Mates::default();
        for (database, store) in self.servers_shared() {
            let mates = self.shares[database].lock().await.meet(store).await?;
            most = Mates { busy: most.busy.max(mates.busy), idle: most.idle.max(mates.idle) };
        }
        Ok(most)
    }

    /// For a run with nothing in hand: lets its mates know, and gives them a moment. It should claim
    /// next; `false` means that if it gets nothing then, no more will come.
    pub async fn rest(&self) -> Result<bool> {
        let mates = self.mates().await?;
        let mut is_over = true;
        for (database, store) in self.servers_shared() {
            let mut share = self.shares[database].lock().await;
            if std::mem::take(&mut share.standing.has_given_back) {
                share.cursor = START_OF_QUEUE;
            }
            if mates != Mates::default() {
                share.set_idle(store, true).await?;
                // A mate seems idle for a moment after it has claimed, so one look is not enough.
                is_over &=
                    std::mem::replace(&mut share.standing.was_quiet, mates.busy == 0) && mates.busy == 0;
            }
        }
        if !is_over {
            tokio::time::sleep(REST).await;
        }
        Ok(!is_over)
    }

    /// Lets others claim documents that this run has not begun.
    pub async fn give_back(&self, documents: &[DocumentId]) -> Result<()> {
        for (database, store) in self.databases.within(&self.limits) {
            let own = documents.iter().filter(|id| id.database == database);
            let own: Vec<i64> = own.map(|id| id.rec_id).collect();
            let mut share = self.shares[database].lock().await;
            let mut transaction = store.begin().await?;
            transaction.query_ids("DELETE FROM poisk_claim WHERE url_id IN", &own).await?;
            let sql = "UPDATE poisk_run SET givings = givings + 1 WHERE number = ?";
            transaction.query(sql, &values![share.number]).await?;
            transaction.commit().await?;
            share.standing.has_given_back = true;
        }
        Ok(())
    }

    pub(super) async fn set_busy(&self) -> Result<()> {
        for (database, store) in self.servers_shared() {
            let mut share = self.shares[database].lock().await;
            share.standing.was_quiet = false;
            share.set_idle(store, false).await?;
        }
        Ok(())
    }

    fn servers_shared(&self) -> impl Iterator<Item = (usize, &Store)> {
        self.databases.within(&self.limits).into_iter().filter(|(_, store)| store.is_on_server())
    }
}

impl Share {
    async fn meet(&mut self, store: &Store) -> Result<Mates> {
        if store.dialect() == Dialect::Postgres {
            return self.look_around(store, &mut *store.session().await?).await;
        }
        let mut transaction = store.begin().await?;
        let mates = self.look_around(store, &mut transaction).await?;
        transaction.commit().await.and(Ok(mates))
    }

    /// Ends the runs whose indexers are gone, and goes back in the queue if any claims may be free.
    /// Except on PostgreSQL, it must be within a transaction.
    pub(super) async fn look_around(&mut self, store: &Store, connection: &mut Connection) -> Result<Mates> {
        let sql = "SELECT number, givings, team, is_idle FROM poisk_run WHERE number <> ? ORDER BY number";
        let (mut mates, mut others) = (Mates::default(), Vec::new());
        for row in connection.query(sql, &values![self.number]).await? {
            let number = row.int(0)?;
            if let Some(lock) = RunLock::take(store, connection, number).await? {
                end_run(connection, number, lock).await?;
                self.cursor = START_OF_QUEUE;
                continue;
            }
            others.push((number, row.int(1)?));
            if row.int(2)? == self.standing.team {
                *if row.int(3)? == 0 { &mut mates.busy } else { &mut mates.idle } += 1;
            }
        }
        if others != self.standing.others {
            (self.standing.others, self.cursor) = (others, START_OF_QUEUE);
        }
        Ok(mates)
    }

    async fn set_idle(&mut self, store: &Store, is_idle: bool) -> Result<()> {
        if std::mem::replace(&mut self.standing.is_idle, is_idle) != is_idle {
            let sql = "UPDATE poisk_run SET is_idle = ? WHERE number = ?";
            store.session().await?.query(sql, &values![is_idle, self.number]).await?;
        }
        Ok(())
    }
}

pub(super) async fn end_run(connection: &mut Connection, run: i64, lock: RunLock) -> Result<()> {
    connection.query("DELETE FROM poisk_claim WHERE run = ?", &values![run]).await?;
    connection.query("DELETE FROM poisk_run WHERE number = ?", &values![run]).await?;
    lock.release(connection).await
}
