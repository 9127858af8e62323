//! What the index reads: the documents that changed, in the order of their commits.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::sql::{Connection, Row, Value, values};
use super::write::ids;
use super::{Inlinks, PAGE, PackedContent, Result, Store, seed_of, signals, stable_hash};
use crate::config::Config;
use crate::document::Stored;

/// A batch of changes ends once it holds this much.
const MAX_BATCH_BYTES: i64 = 4 << 20;

/// The latest change of one document.
#[derive(Clone, Debug)]
pub struct Change {
    pub number: i64,
    /// Its `url.rec_id`.
    pub id: i64,
    /// `None` if it is deleted, or has no text.
    pub record: Option<Record>,
}

/// All that the index needs of a document.
#[derive(Clone, Debug)]
pub struct Record {
    pub url: String,
    pub site_id: i64,
    pub size: u64,
    pub modified: i64,
    pub crc32: u32,
    pub tag: String,
    pub category: String,
    /// Who may see it; empty for everyone.
    pub access: String,
    /// The id of its archive.
    pub archive: i64,
    /// When this text was first seen.
    pub gathered: i64,
    pub content: PackedContent,
    pub stored: Vec<Stored>,
    pub is_clone: bool,
    pub inlinks: Inlinks,
}

/// Some of the documents under a prefix.
pub struct Sample {
    pub ids: Vec<i64>,
    pub contents: Vec<PackedContent>,
    /// No document after this has a part in it. `None` if it has room for more.
    pub end: Option<SamplePlace>,
}

/// A document's place in the order in which samples are taken.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SamplePlace(u8, String);

impl SamplePlace {
    pub fn of(url: &str) -> Self {
        Self(seed_of(url), url.to_owned())
    }
}

impl Store {
    /// Brings what is derived within SQL up to date, ahead of reading the changes: the rows of
    /// documents that users deleted go, links are counted, `dict` and the listing are filled, and queries are imported
    /// and counted.
    pub async fn refresh(&self, config: &Config) -> Result<()> {
        self.take_census().await?;
        self.refresh_link_signals().await?;
        self.refresh_listing().await?;
        self.refresh_queries(config.indexer.expire_queries).await?;
        self.refresh_dict(config).await
    }

    /// Deletes the documents that `sql` selects: a page of ascending ids, those after its first value.
    pub(super) async fn delete_selected(&self, sql: &str, other_values: &[Value<'_>]) -> Result<()> {
        let mut after = i64::MIN;
        loop {
            let values = [&values![after], other_values].concat();
            let documents = ids(self.session().await?.query(sql, &values).await?)?;
            let Some(&last) = documents.last() else { return Ok(()) };
            let mut transaction = self.begin().await?;
            transaction.delete_documents(&documents).await?;
            transaction.commit().await?;
            after = last;
        }
    }

    /// The number of the latest change.
    pub async fn last_change(&self) -> Result<i64> {
        Ok(self.session().await?.number("SELECT MAX(number) FROM poisk_change", &[]).await?)
    }

    /// Up to `limit` of the changes after number `after`; none when there are no more.
    pub async fn changes(&self, after: i64, limit: usize) -> Result<Vec<Change>> {
        changes(&mut *self.session().await?, after, limit).await
    }

    /// The latest changes of some documents under a URL prefix, from the URL `from` on, which is moved
    /// past them. `None` when there are no more.
    pub async fn changes_under(
        &self,
        prefix: &str,
        from: &mut String,
        limit: usize,
    ) -> Result<Option<Vec<Change>>> {
        let sql = "SELECT number, url_id, bytes, url FROM url JOIN poisk_change ON url_id = rec_id \
                   WHERE url >= ? AND url < ? AND bytes > 0 ORDER BY url LIMIT ?";
        let mut session = self.session().await?;
        let rows = session.query(sql, &values![&*from, &prefix_end(prefix), limit]).await?;
        let changes = with_records(&mut session, &rows).await?;
        let Some(last) = rows[..changes.len()].last() else { return Ok(None) };
        *from = last.text(3)? + "\u{1}";
        Ok(Some(changes))
    }

    /// Up to `max` of the documents under a URL prefix. The choice is spread over them, and hardly
    /// changes as documents come and go. It costs a pass over them all.
    pub async fn sample(&self, prefix: &str, max: usize) -> Result<Sample> {
        let mut session = self.session().await?;
        let sql = format!(
            "SELECT rec_id, url {UNDER_PREFIX} AND NOT EXISTS \
             (SELECT 1 FROM poisk_checksum WHERE poisk_checksum.url_id = rec_id AND is_clone = 1) \
             ORDER BY seed, url LIMIT ?"
        );
        let chosen = session.query(&sql, &values![prefix, &prefix_end(prefix), max]).await?;
        let last = chosen.last().filter(|_| chosen.len() == max).map(|row| row.text(1)).transpose()?;
        let ids = ids(chosen)?;
        let rows = session.query_ids("SELECT content FROM poisk_content WHERE url_id IN", &ids).await?;
        let contents = rows.iter().map(|row| row.blob(0).map(PackedContent)).collect::<Result<_, _>>()?;
        Ok(Sample { ids, contents, end: last.as_deref().map(SamplePlace::of) })
    }

    /// Gives new change numbers to all the documents under a URL prefix.
    pub async fn touch(&self, prefix: &str) -> Result<()> {
        let sql = format!("SELECT rec_id, url {UNDER_PREFIX} ORDER BY url LIMIT {PAGE}");
        let (mut from, end) = (prefix.to_owned(), prefix_end(prefix));
        let mut transaction = self.begin().await?;
        loop {
            let rows = transaction.query(&sql, &values![&from, &end]).await?;
            let Some(last) = rows.last() else { return transaction.commit().await };
            from = last.text(1)? + "\u{1}";
            transaction.touch(&ids(rows)?).await?;
        }
    }
}

const UNDER_PREFIX: &str = "FROM url WHERE url >= ? AND url < ? \
     AND EXISTS (SELECT 1 FROM poisk_change WHERE url_id = rec_id AND bytes > 0)";

fn prefix_end(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}

/// Needs no snapshot: a document that changes between these queries gets a later number as well.
pub(super) async fn changes(connection: &mut Connection, after: i64, limit: usize) -> Result<Vec<Change>> {
    let sql = "SELECT number, url_id, bytes FROM poisk_change WHERE number > ? ORDER BY number LIMIT ?";
    let rows = connection.query(sql, &values![after, limit.min(4 * PAGE)]).await?;
    with_records(connection, &rows).await
}

/// The changes of as many of these rows of `poisk_change` as fit a batch.
async fn with_records(connection: &mut Connection, rows: &[Row]) -> Result<Vec<Change>> {
    let (mut changes, mut with_text, mut batch_bytes) = (Vec::new(), Vec::new(), 0);
    for row in rows {
        let (id, bytes) = (row.int(1)?, row.int(2)?);
        changes.push(Change { number: row.int(0)?, id, record: None });
        with_text.extend((bytes > 0).then_some(id));
        batch_bytes += bytes;
        if batch_bytes >= MAX_BATCH_BYTES {
            break;
        }
    }
    let mut records = records(connection, &with_text).await?;
    for change in &mut changes {
        change.record = records.remove(&change.id);
    }
    Ok(changes)
}

pub(super) async fn records(connection: &mut Connection, documents: &[i64]) -> Result<HashMap<i64, Record>> {
    let sql = "SELECT rec_id, url, site_id, docsize, last_mod_time, crc32, doc_tag, doc_category, content, is_clone, doc_access, \
               url.archive, gathered FROM url JOIN poisk_change ON poisk_change.url_id = rec_id \
               JOIN poisk_content ON poisk_content.url_id = rec_id \
               LEFT JOIN poisk_checksum ON poisk_checksum.url_id = rec_id WHERE rec_id IN";
    let rows = connection.query_ids(sql, documents).await?;
    let mut records = rows.into_iter().map(record).collect::<Result<HashMap<_, _>>>()?;

    let mut stored = stored_sections(connection, documents).await?;

    let targets: BTreeSet<i64> = records.values().map(|record| stable_hash(&record.url)).collect();
    let mut inlinks = signals::inlinks(connection, &Vec::from_iter(targets)).await?;
    for (id, record) in &mut records {
        record.stored = stored.remove(id).unwrap_or_default();
        record.inlinks = inlinks.remove(&stable_hash(&record.url)).unwrap_or_default();
    }
    Ok(records)
}

pub(super) async fn stored_sections(
    connection: &mut Connection,
    documents: &[i64],
) -> Result<HashMap<i64, Vec<Stored>>> {
    let mut stored: HashMap<i64, Vec<Stored>> = HashMap::default();
    for row in
        connection.query_ids("SELECT url_id, sname, sval FROM urlinfo WHERE url_id IN", documents).await?
    {
        stored.entry(row.int(0)?).or_default().push(Stored { name: row.text(1)?, value: row.text(2)? });
    }
    Ok(stored)
}

fn record(row: Row) -> Result<(i64, Record)> {
    let record = Record {
        url: row.text(1)?,
        site_id: row.int(2)?,
        size: row.int(3)? as u64,
        modified: row.int(4)?,
        crc32: row.int(5)? as u32,
        tag: row.text(6)?,
        category: row.text(7)?,
        content: PackedContent(row.blob(8)?),
        is_clone: row.int(9)? != 0,
        access: row.text(10)?,
        archive: row.int(11)?,
        gathered: row.int(12)?,
        stored: Vec::new(),
        inlinks: Inlinks::default(),
    };
    Ok((row.int(0)?, record))
}
