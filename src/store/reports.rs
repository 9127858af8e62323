//! Counting, listing, marking and deleting the documents within the command line's limits.

use std::collections::{BTreeMap, HashMap};
use std::io;

use super::sql::{Value, values};
use super::{ADDED_BY_HAND, Databases, Limits, PAGE, REMOVED_BY_HAND, Result, now};
use crate::url::origin_of;

/// A line of `indexer -S`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatusCount {
    pub status: u16,
    pub expired: u64,
    pub total: u64,
}

/// Is given a document's status, its URL and its referrer's URL.
type Referred<'a> = dyn FnMut(u16, &str, &str) -> io::Result<()> + 'a;

impl Databases {
    /// In the order of the statuses. Expired are the documents that are due at `time`.
    pub async fn statistics(&self, limits: &Limits, time: i64) -> Result<Vec<StatusCount>> {
        let mut counts = BTreeMap::new();
        for (_, store) in self.within(limits) {
            let mut session = store.session().await?;
            let condition = limits.condition(session.dialect());
            let sql = format!(
                "SELECT status, COUNT(CASE WHEN next_index_time <= ? THEN 1 END), COUNT(*) FROM url \
                 WHERE {} GROUP BY status",
                condition.sql
            );
            for row in session.query(&sql, &condition.values_after(&values![time])).await? {
                let status = row.int(0)? as u16;
                let count = counts.entry(status).or_insert(StatusCount { status, expired: 0, total: 0 });
                count.expired += row.int(1)? as u64;
                count.total += row.int(2)? as u64;
            }
        }
        Ok(counts.into_values().collect())
    }

    /// It counts no further than `most`.
    pub async fn count_due(&self, limits: &Limits, most: Option<u64>) -> Result<u64> {
        let mut count = 0;
        for (_, store) in self.within(limits) {
            let mut session = store.session().await?;
            let condition = limits.condition(session.dialect());
            let mut due = format!("FROM url WHERE next_index_time <= ? AND {}", condition.sql);
            if let Some(left) = most.map(|most| (most - count).min(i64::MAX as u64)) {
                due = format!("FROM (SELECT 1 {due} ORDER BY next_index_time LIMIT {left}) AS head");
            }
            let sql = format!("SELECT COUNT(*) {due}");
            count += session.number(&sql, &condition.values_after(&values![now()])).await? as u64;
        }
        Ok(count)
    }

    /// The number of rows of each [`origin_of`].
    pub async fn documents_per_site(&self) -> Result<HashMap<String, u64>> {
        let mut counts = HashMap::new();
        for store in self.stores() {
            for row in store
                .session()
                .await?
                .query("SELECT MIN(url), COUNT(*) FROM url GROUP BY site_id", &[])
                .await?
            {
                *counts.entry(origin_of(&row.text(0)?).to_owned()).or_default() += row.int(1)? as u64;
            }
        }
        Ok(counts)
    }

    /// Reports each document whose first referrer is still known.
    pub async fn referrers(&self, limits: &Limits, report: &mut Referred<'_>) -> Result<()> {
        for (_, store) in self.within(limits) {
            let mut session = store.session().await?;
            let condition = limits.condition(session.dialect());
            let sql = format!(
                "SELECT url.rec_id, url.status, url.url, source.url, url.referrer_url \
                 FROM url LEFT JOIN url AS source ON source.rec_id = url.referrer \
                 WHERE url.rec_id > ? AND {} ORDER BY url.rec_id LIMIT {PAGE}",
                condition.sql
            );
            let mut after = Some(i64::MIN);
            while let Some(last) = after.take() {
                for row in session.query(&sql, &condition.values_after(&values![last])).await? {
                    after = Some(row.int(0)?);
                    // A referrer in another database is kept by its URL.
                    let referrer = row.text(3)? + &row.text(4)?;
                    if !referrer.is_empty() {
                        report(row.int(1)? as u16, &row.text(2)?, &referrer)?;
                    }
                }
            }
        }
        Ok(())
    }

    pub async fn mark_due(&self, limits: &Limits) -> Result<()> {
        for (_, store) in self.within(limits) {
            let mut transaction = store.begin().await?;
            let (condition, now) = (limits.condition(transaction.dialect()), now());
            let sql = format!(
                "UPDATE url SET next_index_time = ? WHERE next_index_time > ? AND next_index_time < {ADDED_BY_HAND} AND {}",
                condition.sql
            );
            transaction.query(&sql, &condition.values_after(&values![now, now])).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Puts these URLs at the head of the queue. That must precede a run's first claim.
    pub async fn mark_urls_due(&self, urls: &[String]) -> Result<()> {
        let urls: Vec<Value<'_>> = urls.iter().map(Value::from).collect();
        for store in self.stores() {
            let mut transaction = store.begin().await?;
            let sql = format!(
                "UPDATE url SET next_index_time = 0 WHERE next_index_time < {ADDED_BY_HAND} AND url IN"
            );
            transaction.query_in(&sql, &urls).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Deletes documents from every table, with their earlier versions. What was removed by hand still stays out.
    pub async fn delete(&self, limits: &Limits) -> Result<()> {
        for (_, store) in self.within(limits) {
            store.write_ahead().await?;
            let condition = limits.condition(store.session().await?.dialect());
            store.delete_versions_where(&condition).await?;
            let sql = format!(
                "SELECT rec_id FROM url WHERE rec_id > ? AND next_index_time <> {REMOVED_BY_HAND} AND {} \
                 ORDER BY rec_id LIMIT {PAGE}",
                condition.sql
            );
            store.delete_selected(&sql, &condition.values).await?;
        }
        self.list_broken_links().await
    }
}
