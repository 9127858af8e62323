//! The history of runs, with the progress of those under way.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::LogEntry;
use crate::sql::{Row, values};
use crate::store::lock::RunLock;
use crate::store::write::Transaction;
use crate::store::{Databases, Error, Result, Store, now};

/// An archive's history has at most so many runs.
const MAX_RUNS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunKind {
    /// Every document is revisited. Schedules go by these.
    Gather,
    /// Those that are due.
    Update,
    Reprocess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    Running,
    Finished,
    /// It reached a limit on documents, bytes or time.
    Limited,
    /// By SIGINT or SIGTERM.
    Stopped,
    Failed,
    /// Its program went away without a word.
    Killed,
}

/// Each is stored as its place here.
const KINDS: [(RunKind, &str); 3] =
    [(RunKind::Gather, "gathering"), (RunKind::Update, "update"), (RunKind::Reprocess, "reprocessing")];
const STATES: [(RunState, &str); 6] = [
    (RunState::Running, "running"),
    (RunState::Finished, "finished"),
    (RunState::Limited, "reached its limit"),
    (RunState::Stopped, "stopped"),
    (RunState::Failed, "failed"),
    (RunState::Killed, "killed"),
];

/// The documents that a run took up, by what became of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunCounts {
    /// New or changed.
    pub indexed: u64,
    pub unchanged: u64,
    /// Lists, files of other types, and pages that are not to be indexed.
    pub without_text: u64,
    pub redirected: u64,
    pub gone: u64,
    /// They keep their text, and are tried again.
    pub failed: u64,
    /// No longer covered by the rules, or forbidden by robots.txt.
    pub dropped: u64,
    pub put_off: u64,
    /// The size of those indexed.
    pub bytes: u64,
}

/// A run, as far as it has got.
#[derive(Clone, Debug)]
pub struct RunRecord {
    pub number: i64,
    pub kind: RunKind,
    pub state: RunState,
    pub started: i64,
    pub ended: Option<i64>,
    /// The documents that were due or have been found, done or not.
    pub queued: u64,
    pub counts: RunCounts,
    /// Why it failed, or what else the operator should know.
    pub message: String,
}

/// What a run has to say, every second or so.
#[derive(Default)]
pub struct Progress {
    pub queued: u64,
    pub counts: RunCounts,
    /// Those since the last time.
    pub entries: Vec<LogEntry>,
}

/// A run's row, and the lock that shows it to be alive.
pub struct Gathering {
    store: Store,
    archive: i64,
    number: i64,
    kind: RunKind,
    lock: Option<RunLock>,
}

impl RunCounts {
    /// All but the indexed, each with what it counts.
    pub fn others(&self) -> [(u64, &'static str); 7] {
        [
            (self.unchanged, "unchanged"),
            (self.without_text, "without text"),
            (self.redirected, "redirected"),
            (self.gone, "missing or forbidden"),
            (self.failed, "failed"),
            (self.dropped, "dropped"),
            (self.put_off, "put off"),
        ]
    }

    pub fn done(&self) -> u64 {
        self.indexed + self.others().iter().map(|(count, _)| count).sum::<u64>()
    }
}

impl Databases {
    pub async fn begin_gathering(&self, archive: i64, kind: RunKind) -> Result<Gathering> {
        let store = self.stores()[0].clone();
        store.write_ahead().await?;
        note_killed_runs(&store, archive).await?;
        let mut transaction = store.begin().await?;
        transaction.ensure_archive(archive).await?;
        let row = values![archive, kind as u8, now(), "{}"];
        transaction.insert("poisk_gathering", "archive, kind, started, counts", &row).await?;
        let last_key = transaction.dialect().last_key();
        let number = transaction.number(last_key, &[]).await?;
        // The positive numbers are those of the locks on claims, which end before a run does.
        let lock = RunLock::take(&store, &mut transaction, -number).await?;
        if kind == RunKind::Gather {
            transaction
                .query("UPDATE poisk_archive SET gathered = ? WHERE id = ?", &values![now(), archive])
                .await?;
        }
        transaction.commit().await?;
        Ok(Gathering { store, archive, number, kind, lock })
    }

    /// When the last run of [`RunKind::Gather`] began.
    pub async fn last_gathering(&self, archive: i64) -> Result<Option<i64>> {
        let sql = "SELECT gathered FROM poisk_archive WHERE id = ?";
        let time = self.stores()[0].session().await?.number(sql, &values![archive]).await?;
        Ok((time > 0).then_some(time))
    }

    /// Those under way, and then the others; each the newest first.
    pub async fn runs(&self, archive: i64, limit: usize) -> Result<Vec<RunRecord>> {
        let store = &self.stores()[0];
        note_killed_runs(store, archive).await?;
        let sql = "SELECT number, kind, state, started, ended, queued, counts, message FROM poisk_gathering \
                   WHERE archive = ? ORDER BY state <> 0, number DESC LIMIT ?";
        store.session().await?.query(sql, &values![archive, limit]).await?.iter().map(run_record).collect()
    }
}

impl Gathering {
    pub async fn report(&self, progress: Progress) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        self.write(&mut transaction, progress).await?;
        transaction.commit().await
    }

    pub async fn finish(self, progress: Progress, state: RunState, message: &str) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        let is_idle =
            progress.counts.done() == 0 && progress.entries.is_empty() && state == RunState::Finished;
        if is_idle && self.kind == RunKind::Update {
            // Those of a frequent cron job would push all others out of the history.
            transaction.query("DELETE FROM poisk_gathering WHERE number = ?", &values![self.number]).await?;
        } else {
            self.write(&mut transaction, progress).await?;
            let sql = "UPDATE poisk_gathering SET state = ?, message = ? WHERE number = ?";
            transaction.query(sql, &values![state as u8, message, self.number]).await?;
            self.forget_old_runs(&mut transaction).await?;
        }
        transaction.commit().await?;
        let Some(lock) = self.lock else { return Ok(()) };
        lock.release(&mut *self.store.session().await?).await
    }

    async fn write(&self, transaction: &mut Transaction<'_>, progress: Progress) -> Result<()> {
        let counts = serde_json::to_string(&progress.counts).expect("numbers always serialise");
        let sql = "UPDATE poisk_gathering SET ended = ?, queued = ?, counts = ? WHERE number = ?";
        transaction.query(sql, &values![now(), progress.queued, &counts, self.number]).await?;
        transaction.log(self.archive, self.number, &progress.entries).await
    }

    async fn forget_old_runs(&self, transaction: &mut Transaction<'_>) -> Result<()> {
        let sql =
            "SELECT number FROM poisk_gathering WHERE archive = ? ORDER BY number DESC LIMIT 1 OFFSET ?";
        let last = transaction.number(sql, &values![self.archive, MAX_RUNS]).await?;
        let sql = "DELETE FROM poisk_gathering WHERE archive = ? AND number <= ? AND state <> 0";
        transaction.query(sql, &values![self.archive, last]).await?;
        Ok(())
    }
}

async fn note_killed_runs(store: &Store, archive: i64) -> Result<()> {
    let sql = "SELECT number FROM poisk_gathering WHERE archive = ? AND state = 0";
    let mut session = store.session().await?;
    for row in session.query(sql, &values![archive]).await? {
        let number = row.int(0)?;
        if let Some(lock) = RunLock::take(store, &mut session, -number).await? {
            // It may have finished since the first look.
            let sql = "UPDATE poisk_gathering SET state = ? WHERE number = ? AND state = 0";
            session.query(sql, &values![RunState::Killed as u8, number]).await?;
            lock.release(&mut session).await?;
        }
    }
    Ok(())
}

fn run_record(row: &Row) -> Result<RunRecord> {
    let state = STATES.get(row.int(2)? as usize).ok_or(Error::Damaged)?.0;
    let (started, last_heard) = (row.int(3)?, row.int(4)?);
    let counts: RunCounts = serde_json::from_str(&row.text(6)?).map_err(|_| Error::Damaged)?;
    Ok(RunRecord {
        number: row.int(0)?,
        kind: KINDS.get(row.int(1)? as usize).ok_or(Error::Damaged)?.0,
        state,
        started,
        ended: (state != RunState::Running).then_some(last_heard.max(started)),
        // It may have taken over another run's documents.
        queued: counts.done().max(row.int(5)? as u64),
        counts,
        message: row.text(7)?,
    })
}

impl fmt::Display for RunKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(KINDS[*self as usize].1)
    }
}

impl fmt::Display for RunState {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(STATES[*self as usize].1)
    }
}
