//! The query log: the tables `qtrack` and `qinfo`.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::sql::{Connection, values};
use super::write::ids;
use super::{PAGE, Result, Store, now};

/// One search, for the log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracked {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub ip: String,
    /// `q` as typed.
    pub words: String,
    pub time: i64,
    pub milliseconds: u64,
    pub found: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<(String, String)>,
}

pub(super) async fn insert(connection: &mut Connection, queries: &[Tracked]) -> Result<()> {
    // A query with parameters is inserted alone, to learn its key.
    for batch in queries.chunk_by(|a, b| a.parameters.is_empty() && b.parameters.is_empty()) {
        let rows: Vec<_> = batch
            .iter()
            .flat_map(|it| values![&it.ip, &it.words, it.time, it.milliseconds, it.found])
            .collect();
        connection.insert("qtrack", "ip, qwords, qtime, wtime, found", &rows).await?;
        let parameters = &batch[0].parameters;
        if !parameters.is_empty() {
            let id = connection.number(connection.dialect().last_key(), &[]).await?;
            let rows: Vec<_> = parameters.iter().flat_map(|(name, value)| values![id, name, value]).collect();
            connection.insert("qinfo", "q_id, name, value", &rows).await?;
        }
    }
    Ok(())
}

impl Store {
    /// Imports the spool, counts what is new, and forgets the queries that are older than `lifetime`.
    /// It costs what has come and gone since the last time.
    pub async fn refresh_queries(&self, lifetime: Option<Duration>) -> Result<()> {
        let oldest = lifetime.map_or(0, |lifetime| now().saturating_sub_unsigned(lifetime.as_secs()).max(0));
        self.import_spool().await?;
        self.count_queries(oldest).await?;
        if lifetime.is_some() { self.expire_queries(oldest).await } else { Ok(()) }
    }

    async fn expire_queries(&self, oldest: i64) -> Result<()> {
        let sql = format!("SELECT rec_id FROM qtrack WHERE qtime < ? LIMIT {}", 16 * PAGE);
        loop {
            let expired = ids(self.session().await?.query(&sql, &values![oldest]).await?)?;
            if expired.is_empty() {
                return Ok(());
            }
            let mut transaction = self.begin().await?;
            transaction.query_ids("DELETE FROM qinfo WHERE q_id IN", &expired).await?;
            transaction.query_ids("DELETE FROM qtrack WHERE rec_id IN", &expired).await?;
            transaction.commit().await?;
        }
    }
}
