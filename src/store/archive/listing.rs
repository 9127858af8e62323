//! A page of documents, in any order, read from an index.
//!
//! The order of gathering is that of `poisk_change`. The others are those of `poisk_listed`, which follows
//! the changes as the full-text index does. It is filled when one of them is first asked for, so that a
//! crawl pays nothing for orders that nobody looks at.

use std::cmp::Ordering;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::sql::{Connection, Row, Value, values};
use crate::store::write::ids;
use crate::store::{Databases, Result, Store};

/// How many changes one transaction lists. Each rewrites most pages of the table's indexes.
const BATCH: i64 = 1 << 17;

const LISTED_CHANGE: &str = "SELECT listed_change FROM poisk_state";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DocumentOrder {
    #[default]
    LastGathered,
    Newest,
    Oldest,
    Popular,
    Address,
}

/// How a page of one archive is narrowed to some times of gathering.
#[derive(Clone, Copy)]
enum Narrowing {
    None,
    /// The order is followed, past the documents of other times.
    Skipping,
    /// The documents of those times are sorted. There are no more than so many.
    Sorting(i64),
}

/// A document that has text.
#[derive(Clone, Debug)]
pub struct Listed {
    /// Its `url.rec_id`.
    pub id: i64,
    pub url: String,
    /// Empty unless the section `title` is stored.
    pub title: String,
    pub size: u64,
    pub modified: i64,
    /// When its present text was first seen.
    pub gathered: i64,
}

/// A place in an order, which goes by either the number or the URL.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DocumentCursor {
    /// A time, or the bits of a popularity, which sort as it does.
    number: i64,
    url: String,
    database: usize,
    id: i64,
}

#[derive(Clone, Debug, Default)]
pub struct DocumentPage {
    pub documents: Vec<Listed>,
    /// `None` if these are the last.
    pub next: Option<DocumentCursor>,
}

impl Databases {
    /// Those of some archives that come after a place, and were gathered within some Unix times.
    pub async fn documents(
        &self,
        archives: &[i64],
        order: DocumentOrder,
        gathered: Option<RangeInclusive<i64>>,
        after: Option<&DocumentCursor>,
        limit: usize,
    ) -> Result<DocumentPage> {
        // A time of 0 is that of a removed document.
        let (first, last) = gathered.as_ref().map_or((1, i64::MAX), |it| (1.max(*it.start()), *it.end()));
        let start = DocumentCursor { number: last.saturating_add(1), ..DocumentCursor::default() };
        let after = after.or((order == DocumentOrder::LastGathered).then_some(&start));
        let (mut found, wanted) = (Vec::new(), limit.saturating_add(1));
        for (database, store) in self.stores().iter().enumerate() {
            if order != DocumentOrder::LastGathered {
                store.list_changes().await?;
            }
            let mut session = store.session().await?;
            for &archive in archives {
                let within = values![archive, first, last];
                let (narrowing, within) = match order {
                    DocumentOrder::LastGathered => (Narrowing::None, &within[..2]),
                    _ if gathered.is_none() => (Narrowing::None, &within[..1]),
                    _ => (Narrowing::cheapest(&mut session, &within, wanted).await?, &within[..]),
                };
                for (range, bounds) in order.ranges(after, database) {
                    let values = [within, &bounds[..], &values![wanted]].concat();
                    for row in session.query(&order.select(&range, narrowing), &values).await? {
                        found.push((order.place_of(&row, database)?, listed(&row)?));
                    }
                }
            }
        }
        found.sort_unstable_by(|(one, _), (other, _)| order.directed(one.cmp(other)));
        let has_more = found.len() > limit;
        found.truncate(limit);
        let next = found.last().filter(|_| has_more).map(|(place, _)| place.clone());
        Ok(DocumentPage { documents: found.into_iter().map(|(_, document)| document).collect(), next })
    }
}

impl Narrowing {
    /// `within` has the archive and the two times. Sorting reads all `n` documents of those times, and
    /// skipping about `wanted * all / n`, so they cost the same at the root of `wanted * all`.
    async fn cheapest(connection: &mut Connection, within: &[Value<'_>], wanted: usize) -> Result<Self> {
        let all = connection.number("SELECT documents FROM poisk_archive WHERE id = ?", &within[..1]).await?;
        let few = all.max(1).saturating_mul(wanted.try_into().unwrap_or(i64::MAX)).isqrt();
        let count = connection.number(&format!("SELECT COUNT(*) FROM {}", dated(few)), within).await?;
        Ok(if count < few { Self::Sorting(few) } else { Self::Skipping })
    }
}

/// A table of an archive's documents from between two times. Its limit also makes databases read it first.
fn dated(most: i64) -> String {
    format!(
        "(SELECT url_id FROM poisk_change WHERE archive = ? AND gathered BETWEEN ? AND ? LIMIT {most}) AS dated"
    )
}

impl DocumentOrder {
    fn is_ascending(self) -> bool {
        matches!(self, Self::Oldest | Self::Address)
    }

    fn directed(self, ascending: Ordering) -> Ordering {
        if self.is_ascending() { ascending } else { ascending.reverse() }
    }

    fn column(self) -> &'static str {
        ["gathered", "modified", "modified", "popularity", "address"][self as usize]
    }

    /// Conditions with their values: two plain ranges, since not every database seeks to a pair of values.
    fn ranges(self, after: Option<&DocumentCursor>, database: usize) -> Vec<(String, Vec<Value<'_>>)> {
        let Some(after) = after else { return vec![("1 = 1".into(), Vec::new())] };
        let key = match self {
            Self::Address => Value::Text(&after.url),
            Self::Popular => Value::Real(f64::from_bits(after.number as u64)),
            _ => Value::Int(after.number),
        };
        let id = match database.cmp(&after.database) {
            Ordering::Less => i64::MAX,
            Ordering::Equal => after.id,
            Ordering::Greater => 0,
        };
        let (column, beyond) = (self.column(), if self.is_ascending() { ">" } else { "<" });
        vec![
            (format!("{column} = ? AND url_id {beyond} ?"), vec![key, id.into()]),
            (format!("{column} {beyond} ?"), vec![key]),
        ]
    }

    fn select(self, range: &str, narrowing: Narrowing) -> String {
        let (column, direction) = (self.column(), if self.is_ascending() { "ASC" } else { "DESC" });
        let rows = match narrowing {
            _ if self == Self::LastGathered => {
                format!("poisk_change WHERE archive = ? AND gathered >= ? AND {range}")
            }
            Narrowing::None => format!("poisk_listed WHERE archive = ? AND {range}"),
            Narrowing::Skipping => format!(
                "poisk_listed WHERE archive = ? AND (SELECT gathered FROM poisk_change \
                 WHERE poisk_change.url_id = poisk_listed.url_id) BETWEEN ? AND ? AND {range}"
            ),
            Narrowing::Sorting(most) => {
                format!("{} JOIN poisk_listed USING (url_id) WHERE {range}", dated(most))
            }
        };
        format!(
            "SELECT rec_id, url, docsize, last_mod_time, \
             (SELECT gathered FROM poisk_change WHERE poisk_change.url_id = rec_id), \
             (SELECT sval FROM urlinfo WHERE urlinfo.url_id = rec_id AND LOWER(sname) = 'title' LIMIT 1), \
             page.{column} FROM (SELECT url_id, {column} FROM {rows} \
             ORDER BY {column} {direction}, url_id {direction} LIMIT ?) AS page JOIN url ON rec_id = page.url_id"
        )
    }

    fn place_of(self, row: &Row, database: usize) -> Result<DocumentCursor> {
        let place = DocumentCursor { database, id: row.int(0)?, ..DocumentCursor::default() };
        Ok(match self {
            Self::Address => DocumentCursor { url: row.text(6)?, ..place },
            Self::Popular => DocumentCursor { number: row.real(6)?.to_bits() as i64, ..place },
            _ => DocumentCursor { number: row.int(6)?, ..place },
        })
    }
}

fn listed(row: &Row) -> Result<Listed> {
    Ok(Listed {
        id: row.int(0)?,
        url: row.text(1)?,
        size: row.int(2)? as u64,
        modified: row.int(3)?,
        gathered: row.int(4)?,
        title: row.text(5)?,
    })
}

impl Store {
    /// Keeps `poisk_listed` level, if it has ever been filled.
    pub(in crate::store) async fn refresh_listing(&self) -> Result<()> {
        let is_used = self.session().await?.number(LISTED_CHANGE, &[]).await? > 0;
        if is_used { self.list_changes().await } else { Ok(()) }
    }

    async fn list_changes(&self) -> Result<()> {
        let last = self.last_change().await?;
        // A page must not wait for a crawl's transaction when there is nothing to do.
        while self.session().await?.number(LISTED_CHANGE, &[]).await? < last {
            let mut transaction = self.begin().await?;
            list_batch(&mut transaction, last).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}

async fn list_batch(connection: &mut Connection, last: i64) -> Result<()> {
    let listed = connection.number(LISTED_CHANGE, &[]).await?;
    let range = values![listed, (listed + BATCH).min(last).max(listed)];
    let sql =
        "SELECT url_id FROM poisk_change JOIN poisk_listed USING (url_id) WHERE number > ? AND number <= ?";
    let stale = ids(connection.query(sql, &range).await?)?;
    connection.query_ids("DELETE FROM poisk_listed WHERE url_id IN", &stale).await?;
    let sql = "INSERT INTO poisk_listed (url_id, archive, modified, popularity, address) \
               SELECT rec_id, poisk_change.archive, last_mod_time, pop_rank, url \
               FROM poisk_change JOIN url ON rec_id = url_id WHERE number > ? AND number <= ? AND bytes > 0";
    connection.query(sql, &range).await?;
    connection.query("UPDATE poisk_state SET listed_change = ?", &range[1..]).await?;
    Ok(())
}

impl fmt::Display for DocumentCursor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}_{}_{}_{}", self.number, self.database, self.id, self.url)
    }
}

impl FromStr for DocumentCursor {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.splitn(4, '_');
        let mut part = || parts.next().unwrap_or_default();
        Ok(Self {
            number: part().parse()?,
            database: part().parse()?,
            id: part().parse()?,
            url: part().into(),
        })
    }
}
