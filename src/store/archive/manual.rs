//! What the operator does by hand: adding and removing documents.
//!
//! A document that was added or removed by hand keeps its row, with a `next_index_time` that never
//! comes. So no link queues it again, no run takes it up, and a crawl pays nothing for either.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::sql::values;
use crate::store::servers::site_id;
use crate::store::write::{Transaction, ids};
use crate::store::{
    Databases, Known, Outcome, PackedLinks, Result, now, place_of_seed, seed_of, stable_hash,
};

/// In the year 9999, and so later than any `Period` ends.
pub const ADDED_BY_HAND: i64 = 253_400_000_000;
pub const REMOVED_BY_HAND: i64 = ADDED_BY_HAND + 1;

const REMOVAL: &str = "it was removed by hand";

/// A URL that stays out.
#[derive(Clone, Debug)]
pub struct Removed {
    /// Its `url.rec_id`.
    pub id: i64,
    pub url: String,
    pub time: i64,
}

impl Transaction<'_> {
    /// Drops the outcomes of documents that have been deleted, or added or removed by hand, since they were claimed.
    pub async fn drop_overruled(&mut self, outcomes: &mut Vec<&mut Outcome>) -> Result<()> {
        let documents = Vec::from_iter(outcomes.iter().map(|outcome| outcome.id().rec_id));
        // Nearly always none was, and a count costs less than the rows. The sum keeps the planner to the keys.
        let sql =
            format!("SELECT COUNT(*) FROM url WHERE next_index_time + 0 < {ADDED_BY_HAND} AND rec_id IN");
        if ids(self.query_ids(&sql, &documents).await?)?.iter().sum::<i64>() == documents.len() as i64 {
            return Ok(());
        }
        let rows =
            self.query_ids("SELECT rec_id, next_index_time FROM url WHERE rec_id IN", &documents).await?;
        let times =
            rows.iter().map(|row| Ok((row.int(0)?, row.int(1)?))).collect::<Result<HashMap<_, _>>>()?;
        outcomes.retain(|outcome| match (times.get(&outcome.id().rec_id), &**outcome) {
            (Some(..ADDED_BY_HAND), _) => true,
            (Some(&mark), Outcome::Visited(visited)) => visited.document.visit.next_index_time == mark,
            _ => false,
        });
        Ok(())
    }
}

impl Databases {
    /// Deletes a document's text and links, and keeps it out.
    pub async fn keep_out(&self, document: &Known) -> Result<()> {
        let id = document.id.rec_id;
        let mut transaction = self.stores()[document.id.database].begin().await?;
        transaction.set_texts(&BTreeMap::from([(id, None)])).await?;
        transaction.set_outlinks(&BTreeMap::from([(id, (&PackedLinks::default(), true))])).await?;
        transaction.query_ids("DELETE FROM poisk_loss WHERE url_id IN", &[id]).await?;
        let row = values![id, REMOVED_BY_HAND, now(), REMOVAL];
        transaction.update("url", "rec_id, next_index_time, bad_since_time, reason", &row).await?;
        transaction.commit().await
    }

    /// The same for a URL whose row has gone.
    pub async fn keep_url_out(&self, archive: i64, url: &str) -> Result<()> {
        let seed = seed_of(url);
        let mut transaction = self.stores()[place_of_seed(seed, self.stores().len())].begin().await?;
        let row = values![url, seed, site_id(url), archive, REMOVED_BY_HAND, now(), REMOVAL];
        let columns = "url, seed, site_id, archive, next_index_time, bad_since_time, reason";
        transaction.insert("url", columns, &row).await?;
        transaction.commit().await
    }

    /// Deletes the earlier versions of a URL.
    pub async fn forget_versions(&self, archive: i64, url: &str) -> Result<()> {
        for store in self.stores() {
            let mut transaction = store.begin().await?;
            let sql = "SELECT id FROM poisk_version WHERE target = ? AND archive + 0 = ?";
            let versions = ids(transaction.query(sql, &values![stable_hash(url), archive]).await?)?;
            transaction.delete_versions(&versions).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Makes a document that was kept out due, or else forgets it.
    pub async fn let_in(&self, document: &Known, is_due: bool) -> Result<()> {
        let id = document.id.rec_id;
        let mut transaction = self.stores()[document.id.database].begin().await?;
        if is_due {
            let row = values![id, now(), 0_i64, 0_i64, ""];
            transaction
                .update("url", "rec_id, next_index_time, bad_since_time, status, reason", &row)
                .await?;
        } else {
            transaction.delete_documents(&[id]).await?;
        }
        transaction.commit().await
    }

    /// Those that are kept out, in the order of their URLs.
    pub async fn removed(&self, archive: i64, limit: usize) -> Result<Vec<Removed>> {
        let sql = "SELECT rec_id, url, bad_since_time FROM url WHERE next_index_time = ? AND archive = ?";
        let mut removed = Vec::new();
        for store in self.stores() {
            for row in store.session().await?.query(sql, &values![REMOVED_BY_HAND, archive]).await? {
                removed.push(Removed { id: row.int(0)?, url: row.text(1)?, time: row.int(2)? });
            }
        }
        removed.sort_unstable_by(|one, other| one.url.cmp(&other.url));
        removed.truncate(limit);
        Ok(removed)
    }
}
