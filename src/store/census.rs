//! Counts the rows of `url`, and notices those that another SQL client has deleted.
//!
//! `poisk_state` has the counts up to some `rec_id`, and Poisk's own changes keep them true. Keys are
//! never used again, so while the total agrees, only the rows after that one need a look.

use super::sql::{Value, values};
use super::write::{Transaction, ids};
use super::{Error, PAGE, Result, Store};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Census {
    last_id: i64,
    rows: i64,
    public_rows: i64,
}

const NOT_TAKEN: Census = Census { last_id: i64::MIN, rows: 0, public_rows: 0 };

impl Store {
    /// Brings the counts up to date, and finishes the deletion of rows that are missing.
    pub(super) async fn take_census(&self) -> Result<()> {
        let mut transaction = self.begin().await?;
        let total = transaction.number("SELECT COUNT(*) FROM url", &[]).await?;
        let recorded = transaction.census().await?;
        let (mut from, mut census) = (recorded, transaction.count_on(recorded).await?);
        if census.rows != total {
            (from, census) = (NOT_TAKEN, transaction.count_on(NOT_TAKEN).await?);
        }
        if census != recorded {
            transaction.set_census(census).await?;
        }
        let has_gaps = census.last_id.checked_sub(from.last_id) != Some(census.rows - from.rows);
        let whole_up_to = if has_gaps { from.last_id } else { census.last_id };
        transaction.sweep("poisk_change", "url_id", "bytes > 0", whole_up_to).await?;
        transaction.sweep("poisk_outlinks", "url_id", "1 = 1", whole_up_to).await?;
        transaction.commit().await
    }

    /// How many rows of `url` everyone may know of, as of the last [`Store::refresh`].
    pub async fn public_rows(&self) -> Result<u64> {
        Ok(self.session().await?.number("SELECT census_public_rows FROM poisk_state", &[]).await? as u64)
    }
}

impl Transaction<'_> {
    /// Has the next census look at every row.
    pub async fn forget_census(&mut self) -> Result<()> {
        self.set_census(NOT_TAKEN).await
    }

    /// Takes rows out of the counts with a `sign` of -1, and puts them back with 1.
    pub async fn tally(&mut self, documents: &[i64], sign: i64) -> Result<()> {
        let sql =
            "SELECT doc_access FROM url WHERE rec_id <= (SELECT census_id FROM poisk_state) AND rec_id IN";
        let rows = self.query_ids(sql, documents).await?;
        if rows.is_empty() {
            return Ok(());
        }
        let mut census = self.census().await?;
        for row in rows {
            census.rows += sign;
            census.public_rows += sign * i64::from(row.text(0)?.is_empty());
        }
        self.set_census(census).await
    }

    /// Finishes the deletion of the documents after an id that `table` still has rows for.
    pub async fn sweep(&mut self, table: &str, column: &str, condition: &str, mut after: i64) -> Result<()> {
        let sql = format!(
            "SELECT DISTINCT {column} FROM {table} WHERE {column} > ? AND {condition} \
             AND NOT EXISTS (SELECT 1 FROM url WHERE rec_id = {column}) ORDER BY {column} LIMIT {PAGE}"
        );
        loop {
            let documents = ids(self.query(&sql, &values![after]).await?)?;
            let Some(&last) = documents.last() else { return Ok(()) };
            self.delete_documents(&documents).await?;
            after = last;
        }
    }

    /// Adds the rows that come after those of a census.
    async fn count_on(&mut self, census: Census) -> Result<Census> {
        let sql = "SELECT MAX(rec_id), COUNT(*), COUNT(CASE WHEN doc_access = '' THEN 1 END) FROM url WHERE rec_id > ?";
        let later = self.read_census(sql, &values![census.last_id]).await?;
        Ok(Census {
            last_id: if later.rows > 0 { later.last_id } else { census.last_id },
            rows: census.rows + later.rows,
            public_rows: census.public_rows + later.public_rows,
        })
    }

    async fn census(&mut self) -> Result<Census> {
        self.read_census("SELECT census_id, census_rows, census_public_rows FROM poisk_state", &[]).await
    }

    async fn read_census(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Census> {
        let row = self.query(sql, values).await?.pop().ok_or(Error::Damaged)?;
        Ok(Census { last_id: row.int(0)?, rows: row.int(1)?, public_rows: row.int(2)? })
    }

    async fn set_census(&mut self, Census { last_id, rows, public_rows }: Census) -> Result<()> {
        let sql = "UPDATE poisk_state SET census_id = ?, census_rows = ?, census_public_rows = ?";
        self.query(sql, &values![last_id, rows, public_rows]).await?;
        Ok(())
    }
}
