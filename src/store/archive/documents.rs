//! All that is known of a document.

use super::{ADDED_BY_HAND, REMOVED_BY_HAND};
use crate::document::{Content, Stored};
use crate::sql::values;
use crate::store::{Databases, DocumentId, Inlinks, Known, Result, changes, signals, stable_hash};

/// How many referrers, and how many duplicates, are named.
const MAX_RELATED: usize = 10;

/// A URL's row, and its text if it has any. A time of 0 is none.
#[derive(Clone, Debug)]
pub struct Document {
    /// Its `url.rec_id`.
    pub id: i64,
    /// The place of its database among the `DBAddr` lines.
    pub database: usize,
    pub archive: i64,
    pub url: String,
    pub status: u16,
    /// Why the last visit failed or gave no words.
    pub reason: String,
    pub size: u64,
    pub modified: i64,
    pub gathered: i64,
    /// When its source was last asked for it.
    pub fetched: i64,
    pub next_due: i64,
    pub hops: u32,
    /// Who may find it, one a line; empty for everyone.
    pub access: String,
    pub by_hand: bool,
    pub is_removed: bool,
    pub is_clone: bool,
    pub content: Option<Content>,
    pub stored: Vec<Stored>,
}

/// The other documents that have to do with one.
#[derive(Clone, Debug, Default)]
pub struct Relations {
    /// The page on which it was found, and under `CollectLinks` some others.
    pub referrers: Vec<String>,
    pub inlinks: Inlinks,
    /// Some with the same text, the one that searches show first.
    pub duplicates: Vec<String>,
}

impl Databases {
    /// Some of the documents that have an original, from after the last of the previous call.
    pub async fn with_originals(
        &self,
        archive: i64,
        after: Option<DocumentId>,
        limit: usize,
    ) -> Result<Vec<Known>> {
        let DocumentId { database: first, mut rec_id } =
            after.unwrap_or(DocumentId { database: 0, rec_id: 0 });
        let sql = "SELECT url FROM poisk_original JOIN url ON rec_id = owner \
                   WHERE owner > ? AND part = 0 AND archive = ? ORDER BY owner LIMIT ?";
        let mut documents = Vec::new();
        for store in &self.stores()[first..] {
            let rows = store.session().await?.query(sql, &values![rec_id, archive, limit]).await?;
            for row in rows {
                documents.extend(self.find(&row.text(0)?).await?);
            }
            if !documents.is_empty() {
                break;
            }
            rec_id = 0;
        }
        Ok(documents)
    }

    pub async fn document(&self, url: &str) -> Result<Option<Document>> {
        let Some(Known { id, url, hops, visit, access, .. }) = self.find(url).await? else { return Ok(None) };
        let mut session = self.stores()[id.database].session().await?;
        let sql = "SELECT archive FROM url WHERE rec_id = ?";
        let Some(row) = session.query(sql, &values![id.rec_id]).await?.pop() else { return Ok(None) };
        let record = changes::records(&mut session, &[id.rec_id]).await?.remove(&id.rec_id);
        let (by_hand, is_removed) =
            (visit.next_index_time == ADDED_BY_HAND, visit.next_index_time == REMOVED_BY_HAND);
        Ok(Some(Document {
            id: id.rec_id,
            database: id.database,
            archive: row.int(0)?,
            url,
            status: visit.status,
            reason: visit.reason,
            size: visit.size,
            modified: visit.modified,
            gathered: record.as_ref().map_or(0, |record| record.gathered),
            fetched: visit.fetched,
            next_due: if by_hand || is_removed { 0 } else { visit.next_index_time.max(1) },
            hops,
            access,
            by_hand,
            is_removed,
            is_clone: record.as_ref().is_some_and(|record| record.is_clone),
            content: record.as_ref().map(|record| record.content.unpack()).transpose()?,
            stored: record.map(|record| record.stored).unwrap_or_default(),
        }))
    }

    pub async fn relations(&self, url: &str) -> Result<Relations> {
        let id = self.find(url).await?.map_or(DocumentId { database: 0, rec_id: 0 }, |known| known.id);
        let mut session = self.stores()[id.database].session().await?;
        let mut urls = async |sql: &str| -> Result<Vec<String>> {
            let rows = session.query(&format!("{sql} LIMIT {MAX_RELATED}"), &values![id.rec_id]).await?;
            rows.iter().map(|row| Ok(row.text(0)?)).collect()
        };
        let first = "SELECT COALESCE(source.url, url.referrer_url) FROM url \
                     LEFT JOIN url AS source ON source.rec_id = url.referrer WHERE url.rec_id = ?";
        let mut referrers = urls(first).await?;
        referrers.retain(|url| !url.is_empty());
        let mut others = urls("SELECT url FROM links JOIN url ON rec_id = ot WHERE k = ?").await?;
        others.retain(|url| !referrers.contains(url));
        referrers.extend(others);
        let same = "SELECT url FROM poisk_checksum JOIN url ON rec_id = url_id WHERE checksum = \
                    (SELECT checksum FROM poisk_checksum WHERE url_id = ?) ORDER BY is_clone";
        let mut duplicates = urls(same).await?;
        duplicates.retain(|other| other != url);
        let target = stable_hash(url);
        let inlinks = signals::inlinks(&mut session, &[target]).await?.remove(&target).unwrap_or_default();
        Ok(Relations { referrers, inlinks, duplicates })
    }
}
