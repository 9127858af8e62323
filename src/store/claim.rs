//! Taking the documents that are due.
//!
//! A claim lasts as long as its run holds a lock, so that of a killed run is free at once, and that of
//! a silent one when its lease ends. A recorded document carries the number of the latest run begun,
//! and only later runs may take it again.

use super::known::{KNOWN_COLUMNS, known};
use super::run::Share;
use super::{Known, Result, Run};
use crate::sql::{Connection, Dialect, values};

impl Run {
    /// Takes up to `max` due documents within the limits, those longest due first.
    pub async fn claim(&self, max: usize) -> Result<Vec<Known>> {
        let mut claimed = Vec::new();
        for (database, store) in self.databases.within(&self.limits) {
            let wanted = max - claimed.len();
            if wanted == 0 {
                break;
            }
            let mut share = self.shares[database].lock().await;
            if store.dialect() == Dialect::Postgres {
                // No transaction, so it waits for no other crawler's batch.
                let mut session = store.session().await?;
                share.look_around(store, &mut session).await?;
                claimed.extend(self.claim_next(&mut session, &mut share, database, wanted).await?);
            } else {
                let mut transaction = store.begin().await?;
                share.look_around(store, &mut transaction).await?;
                claimed.extend(self.claim_next(&mut transaction, &mut share, database, wanted).await?);
                transaction.commit().await?;
            }
        }
        if !claimed.is_empty() {
            self.set_busy().await?;
        }
        Ok(claimed)
    }

    /// Reads the queue on from the cursor, so that rows outside the limits are passed only once.
    async fn claim_next(
        &self,
        connection: &mut Connection,
        share: &mut Share,
        database: usize,
        max: usize,
    ) -> Result<Vec<Known>> {
        let dialect = connection.dialect();
        let (condition, ahead) = (self.limits.condition(dialect), dialect.after("next_index_time", "rec_id"));
        let mut sql = format!(
            "SELECT {KNOWN_COLUMNS} FROM url WHERE next_index_time <= ? AND {ahead} AND last_run < ? \
             AND NOT EXISTS (SELECT 1 FROM poisk_claim WHERE url_id = rec_id) AND {} \
             ORDER BY next_index_time, rec_id LIMIT ?",
            condition.sql
        );
        let (now, (time, id)) = (share.now(), share.cursor);
        let mut values = condition.values_after(&values![now, time, time, id, share.number]);
        values.push(max.into());
        if dialect == Dialect::Postgres {
            sql = claiming_in_postgres(&sql);
            values.push(share.number.into());
        }
        let rows = connection.query(&sql, &values).await?;
        let mut due = rows.iter().map(|row| known(row, database)).collect::<Result<Vec<_>>>()?;
        share.cursor = match due.last() {
            Some(last) if due.len() == max => (last.visit.next_index_time, last.id.rec_id),
            // All that is due has been seen, and what this run queues later gets a higher key.
            _ => (now, connection.number("SELECT MAX(rec_id) FROM url", &[]).await?),
        };
        if dialect == Dialect::Postgres {
            let mut are_taken = rows.iter().map(|row| matches!(row.int(row.width() - 1), Ok(1)));
            due.retain(|_| are_taken.next() == Some(true));
        } else {
            let claims: Vec<_> = due.iter().flat_map(|it| values![it.id.rec_id, share.number]).collect();
            connection.insert("poisk_claim", "url_id, run", &claims).await?;
        }
        Ok(due)
    }
}

/// Claims what `select` finds, passing over the rows that others are claiming. A last column says whether
/// each was taken: another's claim may have been committed since the statement began.
fn claiming_in_postgres(select: &str) -> String {
    format!(
        "WITH due AS ({select} FOR UPDATE OF url SKIP LOCKED), taken AS (INSERT INTO poisk_claim (url_id, run) \
         SELECT rec_id, ? FROM due ON CONFLICT DO NOTHING RETURNING url_id) \
         SELECT *, CAST(CAST(rec_id IN (SELECT url_id FROM taken) AS INTEGER) AS BIGINT) FROM due \
         ORDER BY next_index_time, rec_id"
    )
}
