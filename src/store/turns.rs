//! Each site's crawl delay, kept by all the crawlers of a database server together.

use std::time::Duration;

use tokio::sync::Mutex;

use super::sql::{Access, Connection, Dialect, values};
use super::{Databases, Result, stable_hash};
use crate::config::DbAddr;

/// A request that seems further ahead than this was made before the server's clock was set back.
const MAX_AHEAD_MILLISECONDS: i64 = 60_000;

pub struct Turns {
    address: DbAddr,
    /// Its own, so that no request waits for a batch to be recorded. It is taken out for each use, so
    /// one that fails or is cut short is not used again.
    connection: Mutex<Option<Connection>>,
}

impl Turns {
    /// `None` unless a database is on a server. It connects when it is first asked.
    pub fn of(databases: &Databases) -> Option<Self> {
        let store = databases.stores().iter().find(|store| store.is_on_server())?;
        Some(Self { address: store.address().clone(), connection: Mutex::default() })
    }

    /// Returns once no crawler has asked `site` for `delay`, and makes the others wait as long again.
    pub async fn take(&self, site: &str, delay: Duration) -> Result<()> {
        let (site, delay) = (stable_hash(site), delay.as_millis() as i64);
        loop {
            let mut kept = self.connection.lock().await;
            let mut connection = self.or_connect(kept.take()).await?;
            let wait = try_take(&mut connection, site, delay).await?;
            *kept = Some(connection);
            drop(kept);
            let Some(wait) = wait else { return Ok(()) };
            tokio::time::sleep(wait).await;
        }
    }

    /// Counts the delay from now, when the site has answered.
    pub async fn restart(&self, site: &str) -> Result<()> {
        let mut kept = self.connection.lock().await;
        let mut connection = self.or_connect(kept.take()).await?;
        let sql =
            format!("UPDATE poisk_turn SET asked = {} WHERE site = ?", connection.dialect().milliseconds());
        connection.query(&sql, &values![stable_hash(site)]).await?;
        *kept = Some(connection);
        Ok(())
    }

    async fn or_connect(&self, kept: Option<Connection>) -> Result<Connection> {
        if let Some(connection) = kept {
            return Ok(connection);
        }
        let mut connection = Connection::open(&self.address, Access::Write).await?;
        if connection.dialect() == Dialect::Postgres {
            // A turn is not worth a wait for the disk.
            connection.run("SET synchronous_commit = off").await?;
        }
        Ok(connection)
    }
}

/// How long to wait, unless the turn is taken. No lock outlasts a statement, so a frozen host holds none.
async fn try_take(connection: &mut Connection, site: i64, delay: i64) -> Result<Option<Duration>> {
    let (now, token) = (connection.dialect().milliseconds(), fastrand::i64(1..));
    let take = format!(
        "UPDATE poisk_turn SET asked = {now}, token = ? \
         WHERE site = ? AND {now} - asked NOT BETWEEN -{MAX_AHEAD_MILLISECONDS} AND ?"
    );
    connection.query(&take, &values![token, site, delay]).await?;
    let look = format!("SELECT token, {now} - asked FROM poisk_turn WHERE site = ?");
    let Some(row) = connection.query(&look, &values![site]).await?.pop() else {
        let add = match connection.dialect() {
            Dialect::MySql => "INSERT IGNORE INTO poisk_turn (site) VALUES (?)",
            _ => "INSERT INTO poisk_turn (site) VALUES (?) ON CONFLICT DO NOTHING",
        };
        connection.query(add, &values![site]).await?;
        return Ok(Some(Duration::ZERO));
    };
    let wait = Duration::from_millis((delay + 1 - row.int(1)?).max(0) as u64);
    Ok((row.int(0)? != token).then_some(wait))
}
