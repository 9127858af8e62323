//! Each archive's counters, changed in the transaction that changes what they count.

use std::collections::BTreeMap;

use crate::sql::values;
use crate::store::write::Transaction;
use crate::store::{Databases, PAGE, Result};

/// What an archive holds. Sizes are as stored: packed, and with the originals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Those that have text.
    pub documents: u64,
    pub bytes: u64,
    /// The earlier ones.
    pub versions: u64,
    pub version_bytes: u64,
}

/// Differences to [`Counts`], by archive.
#[derive(Default)]
pub struct Tally(BTreeMap<i64, [i64; 4]>);

impl Tally {
    /// Counts a text of so many bytes in, or with a negative size out.
    pub fn text(&mut self, archive: i64, bytes: i64) {
        let [count, size, ..] = self.0.entry(archive).or_default();
        (*count, *size) = (*count + bytes.signum(), *size + bytes);
    }

    /// The same for an earlier version.
    pub fn version(&mut self, archive: i64, bytes: i64) {
        let [.., count, size] = self.0.entry(archive).or_default();
        (*count, *size) = (*count + bytes.signum(), *size + bytes);
    }
}

impl Transaction<'_> {
    pub async fn count(&mut self, tally: Tally) -> Result<()> {
        let sql = "UPDATE poisk_archive SET documents = documents + ?, bytes = bytes + ?, \
                   versions = versions + ?, version_bytes = version_bytes + ? WHERE id = ?";
        for (archive, [documents, bytes, versions, version_bytes]) in tally.0 {
            self.ensure_archive(archive).await?;
            self.query(sql, &values![documents, bytes, versions, version_bytes, archive]).await?;
        }
        Ok(())
    }

    pub(super) async fn ensure_archive(&mut self, archive: i64) -> Result<()> {
        if self.query("SELECT id FROM poisk_archive WHERE id = ?", &values![archive]).await?.is_empty() {
            self.insert("poisk_archive", "id", &values![archive]).await?;
        }
        Ok(())
    }

    /// Has the texts and versions of documents follow their rows to another archive.
    pub async fn follow_archives(&mut self, documents: &[i64]) -> Result<()> {
        let sql = "SELECT url_id, url, url.archive, poisk_change.archive, bytes FROM poisk_change \
                   JOIN url ON rec_id = url_id WHERE url.archive <> poisk_change.archive AND url_id IN";
        let (mut tally, mut rows, mut moved) = (Tally::default(), Vec::new(), Vec::new());
        for row in self.query_ids(sql, documents).await? {
            let (to, from, bytes) = (row.int(2)?, row.int(3)?, row.int(4)?);
            tally.text(from, -bytes);
            tally.text(to, bytes);
            rows.extend(values![row.int(0)?, to]);
            moved.push((row.text(1)?, to));
        }
        self.update("poisk_change", "url_id, archive", &rows).await?;
        self.move_versions(&moved, &mut tally).await?;
        self.count(tally).await
    }

    /// Has all versions follow their servers, also those whose documents have gone.
    pub async fn refile_versions(&mut self, archive_of: &(dyn Fn(&str) -> Option<i64> + Sync)) -> Result<()> {
        let sql = format!("SELECT id, url, archive FROM poisk_version WHERE id > ? ORDER BY id LIMIT {PAGE}");
        let mut after = i64::MIN;
        loop {
            let rows = self.query(&sql, &values![after]).await?;
            let Some(last) = rows.last() else { return Ok(()) };
            after = last.int(0)?;
            let (mut tally, mut moved) = (Tally::default(), Vec::new());
            for row in &rows {
                let (url, from) = (row.text(1)?, row.int(2)?);
                moved.extend(archive_of(&url).filter(|&to| to != from).map(|to| (url, to)));
            }
            self.move_versions(&moved, &mut tally).await?;
            self.count(tally).await?;
        }
    }
}

impl Databases {
    pub async fn counts(&self, archive: i64) -> Result<Counts> {
        let sql = "SELECT documents, bytes, versions, version_bytes FROM poisk_archive WHERE id = ?";
        let mut counts = Counts::default();
        for store in self.stores() {
            for row in store.session().await?.query(sql, &values![archive]).await? {
                counts.documents += row.int(0)? as u64;
                counts.bytes += row.int(1)? as u64;
                counts.versions += row.int(2)? as u64;
                counts.version_bytes += row.int(3)? as u64;
            }
        }
        Ok(counts)
    }
}
