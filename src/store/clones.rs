//! `DetectClones`: of the documents with one text and one audience, the first is the original.
//!
//! A clone keeps its text, so that it can take the original's place without being fetched.

use std::collections::BTreeSet;

use super::sql::values;
use super::write::{Transaction, ids};
use super::{Result, stable_hash};

/// Equal for documents that are clones of each other.
#[derive(Clone, Copy)]
pub struct CloneKey {
    /// Of the text alone.
    fingerprint: i64,
    /// Of the text and its audience.
    checksum: i64,
}

impl CloneKey {
    pub fn new(fingerprint: i64, access: &str) -> Self {
        Self { fingerprint, checksum: fingerprint ^ stable_hash(access) }
    }
}

impl Transaction<'_> {
    /// Forgets the keys of the documents in `earlier`, and adds the documents and keys in `new`.
    pub async fn set_clone_keys(&mut self, earlier: &[i64], new: &[(i64, CloneKey)]) -> Result<()> {
        const ORIGINALS: &str = "SELECT checksum FROM poisk_checksum WHERE is_clone = 0 AND";
        let vacated = ids(self.query_ids(&format!("{ORIGINALS} url_id IN"), earlier).await?)?;
        self.query_ids("DELETE FROM poisk_checksum WHERE url_id IN", earlier).await?;

        let keys = Vec::from_iter(new.iter().map(|(_, key)| key.checksum).collect::<BTreeSet<_>>());
        let taken = ids(self.query_ids(&format!("{ORIGINALS} checksum IN"), &keys).await?)?;
        let mut taken = BTreeSet::from_iter(taken);
        let rows: Vec<_> = new
            .iter()
            .flat_map(|&(id, key)| values![id, key.fingerprint, key.checksum, !taken.insert(key.checksum)])
            .collect();
        self.insert("poisk_checksum", "url_id, fingerprint, checksum, is_clone", &rows).await?;

        let mut heirs = Vec::new();
        for key in vacated.into_iter().filter(|key| !taken.contains(key)) {
            let sql = "SELECT url_id FROM poisk_checksum WHERE checksum = ? AND is_clone = 1 LIMIT 1";
            heirs.extend(ids(self.query(sql, &values![key]).await?)?);
        }
        self.query_ids("UPDATE poisk_checksum SET is_clone = 0 WHERE url_id IN", &heirs).await?;
        self.touch(&heirs).await
    }

    /// Finds the clones of these documents anew, after a change to who may see them.
    pub async fn regroup_clones(&mut self, documents: &[i64]) -> Result<()> {
        let sql = "SELECT url_id, checksum, fingerprint, doc_access FROM poisk_checksum JOIN url ON rec_id = url_id WHERE url_id IN";
        let mut changed = Vec::new();
        for row in self.query_ids(sql, documents).await? {
            let key = CloneKey::new(row.int(2)?, &row.text(3)?);
            if key.checksum != row.int(1)? {
                changed.push((row.int(0)?, key));
            }
        }
        self.set_clone_keys(&changed.iter().map(|&(id, _)| id).collect::<Vec<_>>(), &changed).await
    }
}
