//! The reports of one database.

use std::io;

use jiff::civil::Date;

use super::{Result, date_of};
use crate::config::Config;
use crate::store::{BrokenLink, Databases, Ranking, Store, Tally, Window};

/// How many queries or broken links are held at a time while all are written.
const CHUNK: usize = 250;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    Searches,
    Queries,
    NoResults,
    BrokenLinks,
}

impl Report {
    pub const ALL: [Self; 4] = [Self::Searches, Self::Queries, Self::NoResults, Self::BrokenLinks];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|report| report.name() == name)
    }

    pub fn name(self) -> &'static str {
        ["searches", "queries", "no-results", "broken-links"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Searches", "Top queries", "No results", "Broken links"][self as usize]
    }

    fn ranking(self) -> Ranking {
        if self == Self::NoResults { Ranking::Misses } else { Ranking::Searches }
    }

    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Searches => &["day", "searches", "no result"],
            Self::Queries | Self::NoResults => &["query", "searches", "no result"],
            Self::BrokenLinks => &["url", "status", "reason", "since", "pages", "linked from"],
        }
    }
}

/// A value in a report's row. Text may be a visitor's or a crawled site's.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Text(&'a str),
    Number(i64),
    Day(Date),
}

type Sink<'a> = dyn FnMut(&[Cell]) -> io::Result<()> + 'a;

pub struct Reports {
    databases: Databases,
    /// Where searches are recorded. `TrackQuery yes` records each in every database, so one is enough.
    log: Store,
}

impl Reports {
    /// Takes in the searches since the last report or crawl.
    pub async fn open(config: &Config) -> Result<Self> {
        let databases = Databases::open(config).await?;
        let mut log = &databases.stores()[0];
        for store in databases.stores().iter().rev() {
            store.refresh_queries(config.indexer.expire_queries).await?;
            if store.has_searches().await? {
                log = store;
            }
        }
        Ok(Self { log: log.clone(), databases })
    }

    /// Each day of the window, the oldest first.
    pub async fn searches(&self, window: Window) -> Result<Vec<(Date, Tally)>> {
        Ok(self.log.searches_by_day(window).await?)
    }

    /// The queries of [`Report::NoResults`], or else of [`Report::Queries`].
    pub async fn queries(&self, report: Report, window: Window, most: usize) -> Result<Vec<(String, Tally)>> {
        Ok(self.log.ranked_queries(window, report.ranking(), None, most).await?)
    }

    /// Those after the place `after`, and how many there are in all.
    pub async fn broken_links(&self, after: u64, most: usize) -> Result<(Vec<BrokenLink>, u64)> {
        Ok((self.databases.broken_links(after, most).await?, self.databases.count_broken_links().await?))
    }

    /// Gives `sink` the rows of [`Report::columns`], for up to `most` queries or broken links.
    pub async fn rows(&self, report: Report, window: Window, most: usize, sink: &mut Sink<'_>) -> Result {
        match report {
            Report::BrokenLinks => self.broken_link_rows(most, sink).await,
            Report::Queries | Report::NoResults => {
                self.query_rows(report.ranking(), window, most, sink).await
            }
            Report::Searches => {
                let days = self.searches(window).await?;
                Ok(days.iter().try_for_each(|(day, tally)| sink(&tally_cells(Cell::Day(*day), tally)))?)
            }
        }
    }

    async fn query_rows(&self, by: Ranking, window: Window, most: usize, sink: &mut Sink<'_>) -> Result {
        let mut last = None;
        for done in (0..most).step_by(CHUNK) {
            let mut queries =
                self.log.ranked_queries(window, by, last.as_ref(), CHUNK.min(most - done)).await?;
            queries.iter().try_for_each(|(query, tally)| sink(&tally_cells(Cell::Text(query), tally)))?;
            if queries.len() < CHUNK {
                break;
            }
            last = queries.pop();
        }
        Ok(())
    }

    /// A row for each page that links to each.
    async fn broken_link_rows(&self, most: usize, sink: &mut Sink<'_>) -> Result {
        for after in (0..most).step_by(CHUNK) {
            let links = self.databases.broken_links(after as u64, CHUNK.min(most - after)).await?;
            for link in &links {
                let since = date_of(link.since);
                for source in &link.sources {
                    sink(&[
                        Cell::Text(&link.url),
                        Cell::Number(link.status.into()),
                        Cell::Text(&link.reason),
                        Cell::Day(since),
                        Cell::Number(link.pages as i64),
                        Cell::Text(source),
                    ])?;
                }
            }
            if links.len() < CHUNK {
                break;
            }
        }
        Ok(())
    }
}

fn tally_cells<'a>(name: Cell<'a>, tally: &Tally) -> [Cell<'a>; 3] {
    [name, Cell::Number(tally.searches), Cell::Number(tally.misses)]
}
