//! The gathering log. A row is a packed batch of entries, and an archive's entries are numbered in
//! the order of their commits, so that a reader who follows a run misses none.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::local_zone;
use crate::sql::{Row, Value, values};
use crate::store::write::Transaction;
use crate::store::{Databases, Error, Result, now};

const ENTRIES_A_ROW: usize = 512;
const ROWS_AT_ONCE: usize = 4;
/// An archive's log keeps about so many entries, for so many seconds.
const MAX_ENTRIES: i64 = 200_000;
const MAX_AGE: i64 = 90 * 86_400;
const MAX_DETAIL_BYTES: usize = 500;

/// What became of a document. One that is unchanged is only counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    New,
    Changed,
    WithoutText,
    Redirected,
    Gone,
    Failed,
    Dropped,
    Added,
    Removed,
    Restored,
    Collected,
}

/// It is displayed as a line of the exported log, with tabs between its parts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogEntry {
    /// 0 for what was done by hand.
    #[serde(skip)]
    pub run: i64,
    pub time: i64,
    pub url: String,
    pub event: Event,
    /// 0 if nothing was asked of the source.
    pub status: u16,
    pub detail: String,
}

/// A place between two entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogCursor(i64);

#[derive(Clone, Copy, Debug, Default)]
pub struct LogQuery {
    /// Only the entries of this run.
    pub run: Option<i64>,
    pub after: Option<LogCursor>,
    pub limit: usize,
}

#[derive(Clone, Debug, Default)]
pub struct LogPage {
    /// The oldest first.
    pub entries: Vec<LogEntry>,
    /// Where to go on, also if there is no more just now.
    pub next: LogCursor,
}

impl LogEntry {
    pub fn new(event: Event, url: &str, status: u16, detail: &str) -> Self {
        let detail = detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)].to_owned();
        Self { run: 0, time: now(), url: url.to_owned(), event, status, detail }
    }
}

impl Transaction<'_> {
    pub(super) async fn log(&mut self, archive: i64, run: i64, entries: &[LogEntry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let mut last = self.number(LOGGED, &values![archive]).await?;
        let packed = entries.chunks(ENTRIES_A_ROW).map(|batch| Ok((batch.len(), pack(batch)?)));
        let (packed, mut rows) = (packed.collect::<Result<Vec<_>>>()?, Vec::new());
        for (count, batch) in &packed {
            last += *count as i64;
            rows.extend(values![archive, run, last, now(), &batch[..]]);
        }
        self.insert("poisk_log", "archive, run, last_entry, written, entries", &rows).await?;
        self.query("UPDATE poisk_archive SET logged = ? WHERE id = ?", &values![last, archive]).await?;

        let sql =
            "SELECT last_entry FROM poisk_log WHERE archive = ? AND written > ? ORDER BY last_entry LIMIT 1";
        let first_fresh = self.number(sql, &values![archive, now() - MAX_AGE]).await?;
        let sql = "DELETE FROM poisk_log WHERE archive = ? AND last_entry < ?";
        self.query(sql, &values![archive, first_fresh.max(last - MAX_ENTRIES)]).await?;
        Ok(())
    }
}

const LOGGED: &str = "SELECT logged FROM poisk_archive WHERE id = ?";

impl Databases {
    /// Logs what was done outside a run.
    pub async fn write_log(&self, archive: i64, entries: &[LogEntry]) -> Result<()> {
        let mut transaction = self.stores()[0].begin().await?;
        transaction.ensure_archive(archive).await?;
        transaction.log(archive, 0, entries).await?;
        transaction.commit().await
    }

    pub async fn log(&self, archive: i64, LogQuery { run, after, limit }: LogQuery) -> Result<LogPage> {
        let sql = format!(
            "SELECT last_entry, run, entries FROM poisk_log WHERE archive = ? AND last_entry > ? {} \
             ORDER BY last_entry LIMIT {ROWS_AT_ONCE}",
            if run.is_some() { "AND run = ?" } else { "" }
        );
        let mut session = self.stores()[0].session().await?;
        let mut page = LogPage { entries: Vec::new(), next: after.unwrap_or_default() };
        while page.entries.len() < limit {
            let mut values = values![archive, page.next.0].to_vec();
            values.extend(run.map(Value::Int));
            let rows = session.query(&sql, &values).await?;
            rows.iter().try_for_each(|row| page.fill(row, limit))?;
            if rows.len() < ROWS_AT_ONCE {
                break;
            }
        }
        Ok(page)
    }

    /// The latest entries.
    pub async fn log_tail(&self, archive: i64, limit: usize) -> Result<LogPage> {
        let last = self.stores()[0].session().await?.number(LOGGED, &values![archive]).await?;
        let after = LogCursor(last.saturating_sub_unsigned(limit as u64).max(0));
        self.log(archive, LogQuery { run: None, after: Some(after), limit }).await
    }
}

impl LogPage {
    fn fill(&mut self, row: &Row, limit: usize) -> Result<()> {
        if self.entries.len() == limit {
            return Ok(());
        }
        let (last, run, entries) = (row.int(0)?, row.int(1)?, unpack(&row.blob(2)?)?);
        for (number, entry) in (last + 1 - entries.len() as i64..).zip(entries) {
            if number > self.next.0 && self.entries.len() < limit {
                self.entries.push(LogEntry { run, ..entry });
                self.next = LogCursor(number);
            }
        }
        Ok(())
    }
}

fn pack(entries: &[LogEntry]) -> Result<Vec<u8>> {
    Ok(zstd::bulk::compress(&postcard::to_stdvec(entries).expect("numbers and texts always serialise"), 1)?)
}

fn unpack(blob: &[u8]) -> Result<Vec<LogEntry>> {
    let bytes = zstd::decode_all(blob).map_err(|_| Error::Damaged)?;
    postcard::from_bytes(&bytes).map_err(|_| Error::Damaged)
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::WithoutText => out.pad("without text"),
            _ => out.pad(&format!("{self:?}").to_lowercase()),
        }
    }
}

impl fmt::Display for LogEntry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { event, status, .. } = self;
        let time = Timestamp::from_second(self.time).unwrap_or_default();
        let [url, detail] = [&self.url, &self.detail].map(|text| text.replace(char::is_control, " "));
        write!(
            out,
            "{}\t{event}\t{status}\t{url}\t{detail}",
            time.display_with_offset(local_zone().to_offset(time))
        )
    }
}

impl fmt::Display for LogCursor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl FromStr for LogCursor {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        text.parse().map(Self)
    }
}
