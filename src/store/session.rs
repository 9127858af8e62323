//! One database, and the connection that its users take turns on.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard};

use super::sql::{Access, Connection, Dialect, blocking};
use super::{Error, Result, clock, schema};
use crate::config::{Backend, DbAddr};

/// A follower gives up a statement after this long, since a server whose host has vanished never answers.
const FOLLOWERS_PATIENCE: Duration = Duration::from_mins(5);

const IDENTITY: &str = "SELECT identity FROM poisk_state";

/// The record in one database. Clones share a connection.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    address: DbAddr,
    var_dir: PathBuf,
    dialect: Dialect,
    access: Access,
    identity: i64,
    state: Mutex<State>,
}

struct State {
    connection: Connection,
    in_transaction: bool,
}

/// A turn on the connection.
pub struct Session<'a>(MutexGuard<'a, State>);

impl Store {
    /// Tables of an earlier version are upgraded. Missing ones are made only under [`Access::Create`].
    pub(super) async fn open(address: &DbAddr, var_dir: &Path, access: Access) -> Result<Self> {
        let no_tables = || Error::NoTables { database: address.to_string() };
        if let Backend::Sqlite(file) = &address.backend {
            match file.parent() {
                Some(dir) if access == Access::Create => {
                    std::fs::create_dir_all(dir).map_err(Error::file(dir))?
                }
                _ if matches!(file.try_exists(), Ok(false)) => return Err(no_tables()),
                _ => {}
            }
        }
        let mut connection = Connection::open(address, access).await?;
        connection.tune().await?;
        match schema::version(&mut connection, address).await? {
            Some(schema::VERSION) => {}
            None if access != Access::Create => return Err(no_tables()),
            _ => schema::upgrade(&mut connection, address).await?,
        }
        let identity = connection.number(IDENTITY, &[]).await?;
        let dialect = connection.dialect();
        let state = Mutex::new(State { connection, in_transaction: false });
        Ok(Self(Arc::new(Shared {
            address: address.clone(),
            var_dir: var_dir.to_owned(),
            dialect,
            access,
            identity,
            state,
        })))
    }

    /// Opens a database only to read it. `kept` serves again if it still answers, with the same tables.
    pub async fn follow(address: &DbAddr, var_dir: &Path, kept: Option<Self>) -> Result<Self> {
        if let Some(kept) = kept
            && kept.session().await?.number(IDENTITY, &[]).await.is_ok_and(|found| found == kept.identity())
        {
            return Ok(kept);
        }
        let store = Self::open(address, var_dir, Access::Read).await?;
        store.session().await?.give_up_after(FOLLOWERS_PATIENCE);
        clock::set_by(&store).await?;
        Ok(store)
    }

    pub fn is_read_only(&self) -> bool {
        self.0.access == Access::Read
    }

    pub fn address(&self) -> &DbAddr {
        &self.0.address
    }

    pub(super) fn var_dir(&self) -> &Path {
        &self.0.var_dir
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.0.dialect
    }

    /// Whether other hosts may be using it too.
    pub fn is_on_server(&self) -> bool {
        self.dialect() != Dialect::Sqlite
    }

    /// A random number, made with the tables.
    pub fn identity(&self) -> i64 {
        self.0.identity
    }

    pub(super) async fn session(&self) -> Result<Session<'_>> {
        let mut session = Session(self.0.state.lock().await);
        if session.0.in_transaction {
            session.set_in_transaction(false);
            match session.run("ROLLBACK").await {
                // SQLite ends a transaction by itself after some errors.
                Err(error) if error.refusal().is_none() => return Err(error.into()),
                _ => {}
            }
        }
        Ok(session)
    }

    /// Has SQLite keep a write-ahead log until the store is dropped, so that readers never wait.
    pub(super) async fn write_ahead(&self) -> Result<()> {
        const BUSY: &str = "5";
        let mut session = self.session().await?;
        while let Backend::Sqlite(file) = &self.address().backend {
            // The last one only reads, which makes the log's files.
            let sql = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; \
                PRAGMA wal_autocheckpoint = 32000; PRAGMA schema_version";
            match session.run(sql).await {
                // This is the one lock that SQLite may not wait for by itself.
                Err(error) if error.refusal().and_then(|it| it.code()).is_some_and(|code| code == BUSY) => {
                    tokio::time::sleep(Duration::from_millis(20)).await;
                }
                result => return Ok(result.map(|_| crate::privacy::share_logs(file))?),
            }
        }
        Ok(())
    }

    /// Has SQLite copy its log into the database now, while a core is free, rather than when it is closed.
    pub async fn checkpoint(&self) -> Result<()> {
        if !self.is_on_server() {
            self.session().await?.run("PRAGMA wal_checkpoint(PASSIVE)").await?;
        }
        Ok(())
    }
}

impl Drop for Shared {
    /// At rest, a database with a write-ahead log can be read only by users who may create its files.
    fn drop(&mut self) {
        let State { connection, in_transaction } = self.state.get_mut();
        if connection.dialect() == Dialect::Sqlite {
            let rollback = if *in_transaction { "ROLLBACK;" } else { "" };
            let sql = format!("{rollback} PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
            // It fails while another program has the database open, and the log's files then stay.
            let _ = blocking(connection.run(&sql));
        }
    }
}

impl Session<'_> {
    pub fn set_in_transaction(&mut self, in_transaction: bool) {
        self.0.in_transaction = in_transaction;
    }
}

impl Deref for Session<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0.connection
    }
}

impl DerefMut for Session<'_> {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.0.connection
    }
}
