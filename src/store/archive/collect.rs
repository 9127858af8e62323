//! Garbage collection: the oldest go, until the rest are within their bounds.

use super::{ADDED_BY_HAND, Event, LogEntry};
use crate::config::{ArchiveSettings, Bounds};
use crate::sql::values;
use crate::store::{Databases, PAGE, Result, now};

/// The validator of a document whose text was collected. It stays without one until that changes.
pub const COLLECTED: &str = "collected";
const REASON: &str = "CollectDocuments took its text; it comes back when it changes";

/// How many a collection deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collected {
    pub documents: u64,
    pub versions: u64,
}

/// A document or a version. They sort from the oldest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    time: i64,
    database: usize,
    key: i64,
    bytes: u64,
    url: String,
}

impl Databases {
    pub async fn collect(&self, archive: &ArchiveSettings) -> Result<Collected> {
        // Rows that another SQL client has deleted count until a census notices.
        for store in self.stores().iter().filter(|_| archive.collect_documents != Bounds::default()) {
            store.take_census().await?;
        }
        let mut collected = Collected::default();
        let mut is_done = false;
        while !is_done {
            let (documents, versions) =
                (self.collect_documents(archive).await?, self.collect_versions(archive).await?);
            collected.documents += documents as u64;
            collected.versions += versions as u64;
            is_done = documents < PAGE && versions < PAGE;
        }
        Ok(collected)
    }

    async fn collect_documents(&self, archive: &ArchiveSettings) -> Result<usize> {
        if archive.collect_documents == Bounds::default() {
            return Ok(0);
        }
        let sql = format!(
            "SELECT gathered, url_id, bytes, url FROM poisk_change JOIN url ON rec_id = url_id \
             WHERE poisk_change.archive = ? AND gathered > 0 AND next_index_time <> {ADDED_BY_HAND} \
             ORDER BY gathered, url_id LIMIT {PAGE}"
        );
        // Counted last, so that what another crawler collects meanwhile isn't made up for.
        let (oldest, held) = (self.oldest(&sql, archive.id).await?, self.counts(archive.id).await?);
        let excess = excess(oldest, archive.collect_documents, held.documents, held.bytes);
        for (database, store) in self.stores().iter().enumerate().filter(|_| !excess.is_empty()) {
            let keys = keys_in(&excess, database);
            let rows: Vec<_> = keys.iter().flat_map(|&id| values![id, COLLECTED, REASON]).collect();
            let mut transaction = store.begin().await?;
            transaction.set_texts(&keys.iter().map(|&id| (id, None)).collect()).await?;
            transaction.update("url", "rec_id, validator, reason", &rows).await?;
            transaction.commit().await?;
        }
        let entries = Vec::from_iter(excess.iter().map(|it| LogEntry::new(Event::Collected, &it.url, 0, "")));
        self.write_log(archive.id, &entries).await?;
        Ok(excess.len())
    }

    async fn collect_versions(&self, archive: &ArchiveSettings) -> Result<usize> {
        if archive.collect_versions == Bounds::default() {
            return Ok(0);
        }
        let sql = format!(
            "SELECT replaced, id, bytes, '' FROM poisk_version WHERE archive = ? ORDER BY replaced, id LIMIT {PAGE}"
        );
        let (oldest, held) = (self.oldest(&sql, archive.id).await?, self.counts(archive.id).await?);
        let excess = excess(oldest, archive.collect_versions, held.versions, held.version_bytes);
        for (database, store) in self.stores().iter().enumerate().filter(|_| !excess.is_empty()) {
            let mut transaction = store.begin().await?;
            transaction.delete_versions(&keys_in(&excess, database)).await?;
            transaction.commit().await?;
        }
        Ok(excess.len())
    }

    async fn oldest(&self, sql: &str, archive: i64) -> Result<Vec<Candidate>> {
        let mut oldest = Vec::new();
        for (database, store) in self.stores().iter().enumerate() {
            for row in store.session().await?.query(sql, &values![archive]).await? {
                let (time, key, bytes, url) = (row.int(0)?, row.int(1)?, row.int(2)? as u64, row.text(3)?);
                oldest.push(Candidate { time, database, key, bytes, url });
            }
        }
        oldest.sort_unstable();
        oldest.truncate(PAGE);
        Ok(oldest)
    }
}

/// Those of the `oldest` that must go, of so many with such a size in all.
fn excess(oldest: Vec<Candidate>, bounds: Bounds, mut count: u64, mut size: u64) -> Vec<Candidate> {
    let oldest_time = bounds.age.map(|age| now().saturating_sub_unsigned(age.as_secs()));
    let must_go = |candidate: &Candidate| {
        let is_over =
            bounds.count.is_some_and(|most| count > most) || bounds.size.is_some_and(|most| size > most);
        (count, size) = (count.saturating_sub(1), size.saturating_sub(candidate.bytes));
        is_over || oldest_time.is_some_and(|time| candidate.time < time)
    };
    oldest.into_iter().take_while(must_go).collect()
}

fn keys_in(candidates: &[Candidate], database: usize) -> Vec<i64> {
    candidates.iter().filter(|it| it.database == database).map(|it| it.key).collect()
}
