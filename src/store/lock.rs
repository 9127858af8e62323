//! Locks that end with the process that holds them, however it ends.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use super::sql::{Connection, Dialect, values};
use super::{Error, Result, Store};
use crate::config::Backend;

/// MySQL's locks are named for the whole server, not for a database.
const MYSQL_NAME: &str = "MD5(CONCAT(DATABASE(), ?))";

/// Waits for a server's lock. SQLite needs none, since it has one writer at a time.
pub async fn wait_for(connection: &mut Connection, key: i64) -> Result<()> {
    let sql = match connection.dialect() {
        Dialect::Sqlite => return Ok(()),
        Dialect::Postgres => "SELECT pg_advisory_lock(?)",
        Dialect::MySql => &format!("SELECT GET_LOCK({MYSQL_NAME}, 86400)"),
    };
    connection.query(sql, &values![key]).await?;
    Ok(())
}

pub async fn release(connection: &mut Connection, key: i64) -> Result<()> {
    let sql = match connection.dialect() {
        Dialect::Sqlite => return Ok(()),
        Dialect::Postgres => "SELECT pg_advisory_unlock(?)",
        Dialect::MySql => &format!("SELECT RELEASE_LOCK({MYSQL_NAME})"),
    };
    connection.query(sql, &values![key]).await?;
    Ok(())
}

/// Shows other indexers that a run is alive.
pub enum RunLock {
    File { path: PathBuf, _locked: File },
    Server { key: i64 },
}

impl RunLock {
    /// `None` while another process holds it.
    pub async fn take(store: &Store, connection: &mut Connection, run: i64) -> Result<Option<Self>> {
        let sql = match &store.address().backend {
            Backend::Sqlite(file) => return Self::take_file(file.with_added_extension(format!("run{run}"))),
            Backend::Postgres(_) => "SELECT CAST(pg_try_advisory_lock(?) AS INTEGER)",
            _ => &format!("SELECT GET_LOCK({MYSQL_NAME}, 0)"),
        };
        let key = store.identity() ^ run;
        Ok((connection.number(sql, &values![key]).await? == 1).then_some(Self::Server { key }))
    }

    fn take_file(path: PathBuf) -> Result<Option<Self>> {
        // Reading is enough to lock the file of another user's run.
        let file = File::open(&path).or_else(|_| File::create(&path)).map_err(Error::file(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self::File { path, _locked: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::File { path, cause }),
        }
    }

    pub async fn release(self, connection: &mut Connection) -> Result<()> {
        match self {
            Self::File { path, .. } => std::fs::remove_file(&path).map_err(Error::file(&path)),
            Self::Server { key } => release(connection, key).await,
        }
    }
}
