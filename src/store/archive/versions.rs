//! Earlier versions and originals.
//!
//! A version is found by the hash of its URL, since it outlives its document's row. An original's
//! owner is its document's `rec_id`, or else the negated key of its version.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::counts::Tally;
use crate::sql::{Connection, values};
use crate::store::limits::Condition;
use crate::store::restore::Restored;
use crate::store::write::{Transaction, ids};
use crate::store::{Databases, Known, PAGE, PackedContent, Result, Store, now, stable_hash};

/// An original is cut into rows of this size, since MariaDB limits that of a statement.
const PART_BYTES: usize = 1 << 20;
/// How many texts are in memory while they become versions.
const SHELVED_AT_ONCE: usize = 64;
const NUMBERS: &str = "SELECT target, number FROM poisk_version WHERE target IN";
const COLUMNS: &str = "id, archive, url, target, number, gathered, replaced, docsize, bytes, content";

/// A reply as it was fetched, packed by the crawler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedOriginal(pub Vec<u8>);

impl PackedOriginal {
    pub(in crate::store) fn fits_a_row(&self) -> bool {
        self.0.len() <= PART_BYTES
    }
}

/// One state of a document's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    /// From 1.
    pub number: i64,
    pub gathered: i64,
    /// As fetched.
    pub size: u64,
    /// It is the one that is searched.
    pub is_current: bool,
    pub has_original: bool,
    database: usize,
    owner: i64,
}

impl Transaction<'_> {
    pub async fn add_originals(&mut self, originals: &[(i64, &PackedOriginal)]) -> Result<()> {
        let mut rows = Vec::new();
        for (id, original) in originals {
            rows.extend(
                original.0.chunks(PART_BYTES).enumerate().flat_map(|(n, part)| values![*id, n, part]),
            );
        }
        Ok(self.insert("poisk_original", "owner, part, packed", &rows).await?)
    }

    /// Makes versions of the present texts of those `documents` that are in one of `archives`.
    pub async fn shelve(&mut self, documents: &[i64], archives: &[i64]) -> Result<()> {
        let sql = "SELECT rec_id, url, number, poisk_change.archive, gathered, docsize, bytes, content FROM url \
                   JOIN poisk_change ON poisk_change.url_id = rec_id \
                   JOIN poisk_content ON poisk_content.url_id = rec_id WHERE provisional = 0 AND rec_id IN";
        for documents in documents.chunks(SHELVED_AT_ONCE).filter(|_| !archives.is_empty()) {
            let mut texts = Vec::new();
            for row in self.query_ids(sql, documents).await? {
                if archives.contains(&row.int(3)?) {
                    let url = row.text(1)?;
                    texts.push((stable_hash(&url), url, row.blob(7)?, row));
                }
            }
            let latest = self.latest_numbers(&Vec::from_iter(texts.iter().map(|text| text.0))).await?;
            let (mut tally, mut rows, mut owners) = (Tally::default(), Vec::new(), Vec::new());
            for (target, url, content, row) in &texts {
                // The number of a text's last change is never used again, and so serves as the key.
                let (key, archive, bytes) = (row.int(2)?, row.int(3)?, row.int(6)?);
                let number = latest.get(target).unwrap_or(&0) + 1;
                rows.extend(values![key, archive, url, *target, number]);
                rows.extend(values![row.int(4)?, now(), row.int(5)?, bytes, &content[..]]);
                owners.extend(values![row.int(0)?, -key]);
                tally.version(archive, bytes);
            }
            self.insert("poisk_version", COLUMNS, &rows).await?;
            self.update("poisk_original", "owner, owner", &owners).await?;
            self.count(tally).await?;
        }
        Ok(())
    }

    async fn latest_numbers(&mut self, targets: &[i64]) -> Result<HashMap<i64, i64>> {
        let mut latest = HashMap::default();
        for row in self.query_ids(NUMBERS, targets).await? {
            let number = latest.entry(row.int(0)?).or_default();
            *number = row.int(1)?.max(*number);
        }
        Ok(latest)
    }

    /// `documents` are URLs with their new archives.
    pub(super) async fn move_versions(
        &mut self,
        documents: &[(String, i64)],
        tally: &mut Tally,
    ) -> Result<()> {
        let archives: HashMap<_, _> = documents.iter().map(|(url, to)| (stable_hash(url), *to)).collect();
        let sql = "SELECT id, target, archive, bytes FROM poisk_version WHERE target IN";
        let mut rows = Vec::new();
        for row in self.query_ids(sql, &Vec::from_iter(archives.keys().copied())).await? {
            let (to, bytes) = (archives[&row.int(1)?], row.int(3)?);
            tally.version(row.int(2)?, -bytes);
            tally.version(to, bytes);
            rows.extend(values![row.int(0)?, to]);
        }
        Ok(self.update("poisk_version", "id, archive", &rows).await?)
    }

    pub(super) async fn delete_versions(&mut self, keys: &[i64]) -> Result<()> {
        let mut tally = Tally::default();
        for row in self.query_ids("SELECT archive, bytes FROM poisk_version WHERE id IN", keys).await? {
            tally.version(row.int(0)?, -row.int(1)?);
        }
        let owners = Vec::from_iter(keys.iter().map(|key| -key));
        self.query_ids("DELETE FROM poisk_original WHERE owner IN", &owners).await?;
        self.query_ids("DELETE FROM poisk_version WHERE id IN", keys).await?;
        self.count(tally).await
    }
}

impl Store {
    /// Loads the versions of a dump. Returns each one's key; `None` if its URL has such a version already.
    pub(in crate::store) async fn restore_versions(&self, versions: &[Restored]) -> Result<Vec<Option<i64>>> {
        let mut transaction = self.begin().await?;
        let targets = Vec::from_iter(versions.iter().map(|version| stable_hash(version.text("url"))));
        let mut taken = HashSet::default();
        for row in transaction.query_ids(NUMBERS, &targets).await? {
            taken.insert((row.int(0)?, row.int(1)?));
        }
        let first = transaction.take_numbers(versions.len()).await?;
        let (mut tally, mut rows, mut originals, mut keys) =
            (Tally::default(), Vec::new(), Vec::new(), Vec::new());
        for ((version, target), key) in versions.iter().zip(targets).zip(first..) {
            let [archive, number, gathered, replaced, size, bytes] =
                ["archive", "number", "gathered", "replaced", "docsize", "bytes"]
                    .map(|it| version.number(it));
            let content = version.content.as_ref().filter(|_| taken.insert((target, number)));
            keys.push(content.map(|_| key));
            if let Some(content) = content {
                rows.extend(values![key, archive, version.text("url"), target, number]);
                rows.extend(values![gathered, replaced, size, bytes, &content.0[..]]);
                originals.extend(version.original.as_ref().map(|original| (-key, original)));
                tally.version(archive, bytes);
            }
        }
        transaction.insert("poisk_version", COLUMNS, &rows).await?;
        transaction.add_originals(&originals).await?;
        transaction.count(tally).await?;
        transaction.commit().await.map(|()| keys)
    }

    /// Deletes the earlier versions of the documents that meet `condition`.
    pub(in crate::store) async fn delete_versions_where(&self, condition: &Condition<'_>) -> Result<()> {
        let (sql, mut after) = (format!("{} LIMIT {PAGE}", select("id", &condition.sql)), i64::MIN);
        loop {
            let mut transaction = self.begin().await?;
            let keys = ids(transaction.query(&sql, &condition.values_after(&values![after])).await?)?;
            transaction.delete_versions(&keys).await?;
            transaction.commit().await?;
            let Some(&last) = keys.last() else { return Ok(()) };
            after = last;
        }
    }
}

impl Databases {
    /// A document's versions with numbers below `before`, the newest first.
    pub async fn versions(&self, archive: i64, url: &str, before: i64, limit: usize) -> Result<Vec<Version>> {
        const HAS_ORIGINAL: &str = "SELECT owner FROM poisk_original WHERE part = 0 AND owner =";
        let current = format!(
            "SELECT rec_id, (SELECT COALESCE(MAX(number), 0) + 1 FROM poisk_version WHERE target = ?), gathered, \
             docsize, ({HAS_ORIGINAL} rec_id) FROM url JOIN poisk_change ON url_id = rec_id \
             WHERE url = ? AND url.archive = ? AND bytes > 0"
        );
        let earlier = format!(
            "SELECT -id, number, gathered, docsize, ({HAS_ORIGINAL} -id) FROM poisk_version \
             WHERE target = ? AND archive + 0 = ? AND number < ? ORDER BY number DESC LIMIT ?"
        );
        let (target, mut versions) = (stable_hash(url), Vec::new());
        for (database, store) in self.stores().iter().enumerate() {
            let mut session = store.session().await?;
            let mut rows = session.query(&current, &values![target, url, archive]).await?;
            rows.extend(session.query(&earlier, &values![target, archive, before, limit]).await?);
            for row in rows {
                let (owner, number, gathered, size) =
                    (row.int(0)?, row.int(1)?, row.int(2)?, row.int(3)? as u64);
                let (is_current, has_original) = (owner > 0, row.int(4)? != 0);
                versions.push(Version { number, gathered, size, is_current, has_original, database, owner });
            }
        }
        versions.retain(|version| version.number < before);
        versions.truncate(limit);
        Ok(versions)
    }

    /// `None` if it has just gone.
    pub async fn content_of(&self, version: &Version) -> Result<Option<PackedContent>> {
        let sql = match version.is_current {
            true => "SELECT content FROM poisk_content WHERE url_id = ?",
            false => "SELECT content FROM poisk_version WHERE id = ?",
        };
        let mut session = self.stores()[version.database].session().await?;
        let rows = session.query(sql, &values![version.owner.abs()]).await?;
        Ok(rows.first().map(|row| row.blob(0).map(PackedContent)).transpose()?)
    }

    pub async fn original_of(&self, version: &Version) -> Result<Option<PackedOriginal>> {
        original(&mut *self.stores()[version.database].session().await?, version.owner).await
    }

    /// The original of a document's present text.
    pub async fn original(&self, document: &Known) -> Result<Option<PackedOriginal>> {
        original(&mut *self.stores()[document.id.database].session().await?, document.id.rec_id).await
    }

    /// Sets [`Known::lacks_original`].
    pub async fn look_for_originals(&self, documents: &mut [Known]) -> Result<()> {
        for (database, store) in self.stores().iter().enumerate() {
            let is_here = |known: &Known| known.has_text && known.id.database == database;
            let owners = Vec::from_iter(documents.iter().filter(|it| is_here(it)).map(|it| it.id.rec_id));
            let kept = having_originals(&mut *store.session().await?, &owners).await?;
            for known in documents.iter_mut().filter(|known| is_here(known)) {
                known.lacks_original = !kept.contains(&known.id.rec_id);
            }
        }
        Ok(())
    }
}

/// The versions after a key, in their order, that meet a condition on `url`. One whose document's row
/// has gone still has a URL and an archive.
pub fn select(columns: &str, condition: &str) -> String {
    format!(
        "SELECT {columns} FROM (SELECT poisk_version.*, rec_id, status, seed, doc_tag, doc_category \
         FROM poisk_version LEFT JOIN url ON url.url = poisk_version.url) AS url \
         WHERE id > ? AND {condition} ORDER BY id"
    )
}

/// Those of the `owners` that have an original.
pub async fn having_originals(connection: &mut Connection, owners: &[i64]) -> Result<HashSet<i64>> {
    let sql = "SELECT owner FROM poisk_original WHERE part = 0 AND owner IN";
    Ok(HashSet::from_iter(ids(connection.query_ids(sql, owners).await?)?))
}

pub async fn original(connection: &mut Connection, owner: i64) -> Result<Option<PackedOriginal>> {
    let sql = "SELECT packed FROM poisk_original WHERE owner = ? ORDER BY part";
    let parts = connection.query(sql, &values![owner]).await?;
    let parts = parts.iter().map(|row| row.blob(0)).collect::<Result<Vec<_>, _>>()?;
    Ok((!parts.is_empty()).then(|| PackedOriginal(parts.concat())))
}
