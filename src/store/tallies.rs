//! Running counts of the query log, so that a report reads only the rows that it shows.
//!
//! Each search is added once: to its day's total, to its query's count for that day, and to its query's
//! count in each window of recent days. When a day leaves a window, its counts are taken off again.

use std::collections::BTreeMap;

use jiff::civil::{Date, date};
use jiff::{Span, Timestamp};

use super::schema::MAX_NAME_LENGTH;
use super::sql::{Connection, Row, values};
use super::{PAGE, Result, Store, now};
use crate::config::local_zone;

const DAY: i64 = 86_400;
const EPOCH: Date = date(1970, 1, 1);

/// How many searches one transaction counts.
const BATCH: usize = 32 * PAGE;

/// The days, up to and with today, that a report covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Window {
    Week = 7,
    #[default]
    Month = 30,
    Quarter = 90,
}

impl Window {
    /// The shortest first.
    pub const ALL: [Self; 3] = [Self::Week, Self::Month, Self::Quarter];

    pub fn days(self) -> i64 {
        self as i64
    }

    pub fn of_days(days: i64) -> Option<Self> {
        Self::ALL.into_iter().find(|window| window.days() == days)
    }

    fn first_day(self, today: i64) -> i64 {
        today + 1 - self.days()
    }
}

/// A number of searches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub searches: i64,
    /// Those that found nothing.
    pub misses: i64,
}

impl Tally {
    fn of(row: &Row) -> Result<Self> {
        Ok(Self { searches: row.int(1)?, misses: row.int(2)? })
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.searches += other.searches;
        self.misses += other.misses;
    }
}

/// What queries are ranked by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ranking {
    Searches,
    Misses,
}

/// The form in which a query is counted: in lower case, on one line, with single spaces.
pub fn counted_form(query: &str) -> String {
    let words = query.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line: String =
        words.collect::<Vec<_>>().join(" ").to_lowercase().chars().take(MAX_NAME_LENGTH).collect();
    line.trim_end().to_owned()
}

/// Local days since 1970.
fn day_of(time: i64) -> i64 {
    let offset = Timestamp::from_second(time).map_or(0, |time| local_zone().to_offset(time).seconds());
    time.saturating_add(offset.into()).div_euclid(DAY)
}

/// The first day that each of [`Window::ALL`] counts.
type Starts = [i64; Window::ALL.len()];

/// Counts by a day or a window's length, and a query.
type Counts = BTreeMap<(i64, String), Tally>;

impl Store {
    /// Brings the counts level with the log and the clock. No query stays from a day before `oldest`.
    pub(super) async fn count_queries(&self, oldest: i64) -> Result<()> {
        let today = day_of(now());
        let wanted = Window::ALL.map(|window| window.first_day(today).max(day_of(oldest)));
        // A report must not wait for a crawl's transaction when there is nothing to do.
        while is_behind(&mut *self.session().await?, wanted).await? {
            let mut transaction = self.begin().await?;
            let starts = move_windows(&mut transaction, wanted).await?;
            count_batch(&mut transaction, starts, today).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Whether a search was ever counted here.
    pub async fn has_searches(&self) -> Result<bool> {
        Ok(self.session().await?.number("SELECT counted_query FROM poisk_state", &[]).await? > 0)
    }

    /// Each day of the window, the oldest first.
    pub async fn searches_by_day(&self, window: Window) -> Result<Vec<(Date, Tally)>> {
        let first = window.first_day(day_of(now()));
        let sql = "SELECT day_number, searches, misses FROM poisk_search_day WHERE day_number >= ?";
        let rows = self.session().await?.query(sql, &values![first]).await?;
        let days: BTreeMap<_, _> =
            rows.iter().map(|row| Ok((row.int(0)?, Tally::of(row)?))).collect::<Result<_>>()?;
        let entry =
            |day| (EPOCH.saturating_add(Span::new().days(day)), days.get(&day).copied().unwrap_or_default());
        Ok((first..first + window.days()).map(entry).collect())
    }

    /// The `most` queries that come after one: the highest count first, and then by their words.
    pub async fn ranked_queries(
        &self,
        window: Window,
        by: Ranking,
        after: Option<&(String, Tally)>,
        most: usize,
    ) -> Result<Vec<(String, Tally)>> {
        let (column, count): (_, fn(&Tally) -> i64) = match by {
            Ranking::Searches => ("searches", |tally| tally.searches),
            Ranking::Misses => ("misses", |tally| tally.misses),
        };
        let select = "SELECT words, searches, misses FROM poisk_query_recent WHERE days = ?";
        let (mut session, mut rows) = (self.session().await?, Vec::new());
        if let Some((words, tally)) = after {
            let sql = format!("{select} AND {column} = ? AND words > ? ORDER BY words LIMIT ?");
            rows = session.query(&sql, &values![window.days(), count(tally), words, most]).await?;
        }
        let sql = format!("{select} AND {column} < ? AND {column} > 0 ORDER BY {column} DESC, words LIMIT ?");
        let below = after.map_or(i64::MAX, |(_, tally)| count(tally));
        rows.extend(session.query(&sql, &values![window.days(), below, most - rows.len()]).await?);
        rows.iter().map(|row| Ok((row.text(0)?, Tally::of(row)?))).collect()
    }
}

async fn starts(connection: &mut Connection) -> Result<Starts> {
    let mut starts = Starts::default();
    for (start, window) in starts.iter_mut().zip(Window::ALL) {
        let sql = "SELECT first_day FROM poisk_query_window WHERE days = ?";
        *start = connection.number(sql, &values![window.days()]).await?;
    }
    Ok(starts)
}

async fn is_behind(connection: &mut Connection, wanted: Starts) -> Result<bool> {
    let counted = connection.number("SELECT counted_query FROM poisk_state", &[]).await?;
    if connection.number("SELECT MAX(rec_id) FROM qtrack", &[]).await? > counted {
        return Ok(true);
    }
    Ok(counted > 0 && starts(connection).await?.iter().zip(wanted).any(|(&start, wanted)| start < wanted))
}

/// Takes off the days that have left each window. A window never moves back.
async fn move_windows(connection: &mut Connection, wanted: Starts) -> Result<Starts> {
    let mut starts = starts(connection).await?;
    for ((window, start), wanted) in Window::ALL.into_iter().zip(&mut starts).zip(wanted) {
        if *start >= wanted {
            continue;
        }
        let sql = "SELECT MIN(day_number) FROM poisk_query_day WHERE day_number >= ? AND day_number < ?";
        let mut next = *start;
        while let day @ 1.. = connection.number(sql, &values![next, wanted]).await? {
            take_off(connection, window, day).await?;
            next = day + 1;
        }
        let key = values![window.days()];
        connection.query("DELETE FROM poisk_query_recent WHERE days = ? AND searches <= 0", &key).await?;
        let moved = values![window.days(), wanted - *start];
        connection.add("poisk_query_window", "days", "first_day", &moved).await?;
        *start = wanted;
    }
    let first = starts.into_iter().min().unwrap_or(0);
    connection.query("DELETE FROM poisk_query_day WHERE day_number < ?", &values![first]).await?;
    Ok(starts)
}

async fn take_off(connection: &mut Connection, window: Window, day: i64) -> Result<()> {
    let sql = format!(
        "SELECT words, -searches, -misses FROM poisk_query_day WHERE day_number = ? AND words > ? \
         ORDER BY words LIMIT {BATCH}"
    );
    let mut after = String::new();
    loop {
        let rows = connection.query(&sql, &values![day, &after]).await?;
        let Some(last) = rows.last() else { return Ok(()) };
        after = last.text(0)?;
        let entry = |row: &Row| Ok(((window.days(), row.text(0)?), Tally::of(row)?));
        let counts = rows.iter().map(entry).collect::<Result<_>>()?;
        add(connection, "poisk_query_recent", "days, words", &counts).await?;
    }
}

/// Counts the next rows of `qtrack`. Further pages of a search, which `TrackQuery yes` logs, are left out.
async fn count_batch(connection: &mut Connection, starts: Starts, today: i64) -> Result<()> {
    let sql = format!(
        "SELECT rec_id, qwords, qtime, found, \
         (SELECT COUNT(*) FROM qinfo WHERE q_id = rec_id AND name IN ('np', 'offs') AND value <> '0') \
         FROM qtrack WHERE rec_id > ? ORDER BY rec_id LIMIT {BATCH}"
    );
    let mut counted = connection.number("SELECT counted_query FROM poisk_state", &[]).await?;
    let (mut totals, mut daily, mut recent) = (BTreeMap::<i64, Tally>::new(), Counts::new(), Counts::new());
    for row in connection.query(&sql, &values![counted]).await? {
        counted = row.int(0)?;
        let (words, day) = (counted_form(&row.text(1)?), day_of(row.int(2)?).min(today));
        if words.is_empty() || row.int(4)? > 0 {
            continue;
        }
        let tally = Tally { searches: 1, misses: (row.int(3)? == 0).into() };
        *totals.entry(day).or_default() += tally;
        for (window, _) in Window::ALL.into_iter().zip(starts).filter(|&(_, start)| day >= start) {
            *recent.entry((window.days(), words.clone())).or_default() += tally;
        }
        if starts.iter().any(|&start| day >= start) {
            *daily.entry((day, words)).or_default() += tally;
        }
    }
    let totals: Vec<_> = totals.iter().flat_map(|(&day, it)| values![day, it.searches, it.misses]).collect();
    connection.add("poisk_search_day", "day_number", "searches, misses", &totals).await?;
    add(connection, "poisk_query_day", "day_number, words", &daily).await?;
    add(connection, "poisk_query_recent", "days, words", &recent).await?;
    connection.query("UPDATE poisk_state SET counted_query = ?", &values![counted]).await?;
    Ok(())
}

async fn add(connection: &mut Connection, table: &str, keys: &str, counts: &Counts) -> Result<()> {
    let rows: Vec<_> = counts
        .iter()
        .flat_map(|((number, words), it)| values![*number, words, it.searches, it.misses])
        .collect();
    Ok(connection.add(table, keys, "searches, misses", &rows).await?)
}
