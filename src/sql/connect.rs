//! Opening a connection.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::time::Duration;

use sqlx::mysql::MySqlConnectOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Executor};

use super::{Connection, Dialect, Driver};
use super::{Error, Result};
use crate::config::{Backend, DbAddr, DbServer};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Room for each of Poisk's statements in each of its sizes.
const PREPARED_STATEMENTS: usize = 300;

/// Where MySQL's own client looks when no host is named.
const MYSQL_SOCKET: &str = "/run/mysqld/mysqld.sock";

/// What a connection is for. Only [`Access::Create`] makes a missing SQLite file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Create,
    Write,
    /// Writing for a search, which doesn't wait long for the indexer.
    WriteBriefly,
    Read,
    /// Reading in the charset of `setnames`.
    Source,
}

impl Connection {
    pub async fn open(address: &DbAddr, access: Access) -> Result<Self> {
        let name = address.to_string();
        let connecting = match &address.backend {
            Backend::Sqlite(file) => Box::pin(sqlite(file, access)) as Connecting<'_>,
            Backend::Postgres(server) => Box::pin(postgres(server)),
            Backend::MySql(server) => {
                Box::pin(mysql(server, address.mysql_charset().filter(|_| access == Access::Source)))
            }
            Backend::Node(_) => return Err(Error::Node(name)),
        };
        let timed_out = |_| Err(io::Error::from(io::ErrorKind::TimedOut).into());
        match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await.unwrap_or_else(timed_out) {
            Ok(driver) => Ok(Self { driver, name, logs: address.debug_sql, patience: None }),
            Err(cause) => Err(Error::Connect { database: name, cause }),
        }
    }

    /// Sets the connection up for Poisk's own statements.
    pub async fn tune(&mut self) -> Result<()> {
        let settings = match self.dialect() {
            Dialect::Sqlite => {
                "PRAGMA page_size = 4096; PRAGMA cache_size = -56000; PRAGMA temp_store = MEMORY"
            }
            // They all go by keys. A plan made while a table was empty would scan it once it is full.
            Dialect::Postgres => {
                "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; \
                 SET enable_mergejoin = off; SET enable_sort = off; SET jit = off; SET client_min_messages = error"
            }
            Dialect::MySql => "SET innodb_lock_wait_timeout = 3600",
        };
        self.run(settings).await.map(drop)
    }
}

type Connecting<'a> = futures_util::future::BoxFuture<'a, sqlx::Result<Driver>>;

async fn sqlite(file: &Path, access: Access) -> sqlx::Result<Driver> {
    let patience = match access {
        Access::Create | Access::Write => 3600,
        Access::Read | Access::Source => 30,
        Access::WriteBriefly => 2,
    };
    let options = SqliteConnectOptions::new()
        .filename(file)
        .create_if_missing(access == Access::Create)
        .read_only(matches!(access, Access::Read | Access::Source))
        .busy_timeout(Duration::from_secs(patience))
        .statement_cache_capacity(PREPARED_STATEMENTS)
        .row_buffer_size(1024)
        .disable_statement_logging();
    let mut connection = options.connect().await?;
    // Two writers that end together can leave the file in WAL mode with no log. A user who may not create
    // the log can still read the file, which is whole then.
    let log = [file.as_os_str(), "-wal".as_ref()].join(OsStr::new(""));
    if access == Access::Read
        && connection.execute("PRAGMA schema_version").await.is_err_and(|error| is_read_only(&error))
        && !Path::new(&log).exists()
    {
        connection = options.immutable(true).connect().await?;
    }
    Ok(Driver::Sqlite(connection))
}

fn is_read_only(error: &sqlx::Error) -> bool {
    const READONLY: u32 = 8;
    const CANTOPEN: u32 = 14;
    let code = error.as_database_error().and_then(|refusal| refusal.code()?.parse::<u32>().ok());
    code.is_some_and(|code| matches!(code & 0xFF, READONLY | CANTOPEN))
}

async fn postgres(server: &DbServer) -> sqlx::Result<Driver> {
    let mut options = PgConnectOptions::new()
        .database(&server.database)
        .application_name("poisk")
        // Quoting relies on it.
        .options([("standard_conforming_strings", "on")])
        .statement_cache_capacity(PREPARED_STATEMENTS);
    if let Some(host) = &server.host {
        options = options.host(host);
    }
    if let Some(port) = server.port {
        options = options.port(port);
    }
    if let Some(socket) = &server.socket {
        // The driver wants the folder, and names the file by the port.
        let name = socket.file_name().and_then(|name| name.to_str());
        options = match (socket.parent(), name.and_then(|name| name.strip_prefix(".s.PGSQL.")?.parse().ok()))
        {
            (Some(folder), Some(port)) => options.socket(folder).port(port),
            _ => options.socket(socket),
        };
    }
    if let Some(login) = &server.login {
        options = options.username(&login.user);
        if !login.password.expose().is_empty() {
            options = options.password(login.password.expose());
        }
    }
    options.disable_statement_logging().connect().await.map(Driver::Postgres)
}

async fn mysql(server: &DbServer, charset: Option<&str>) -> sqlx::Result<Driver> {
    let mut options = MySqlConnectOptions::new()
        .database(&server.database)
        .charset(charset.unwrap_or("utf8mb4"))
        // The operator's SQL means what it means in MySQL's own client.
        .pipes_as_concat(false)
        .timezone(None)
        .statement_cache_capacity(PREPARED_STATEMENTS);
    if let Some(host) = &server.host {
        options = options.host(host);
    }
    if let Some(port) = server.port {
        options = options.port(port);
    }
    let is_local = server.port.is_none() && server.host.as_deref().is_none_or(|host| host == "localhost");
    let usual_socket = Some(Path::new(MYSQL_SOCKET)).filter(|socket| is_local && socket.exists());
    if let Some(socket) = server.socket.as_deref().or(usual_socket) {
        options = options.socket(socket);
    }
    if let Some(login) = &server.login {
        options = options.username(&login.user);
        if !login.password.expose().is_empty() {
            options = options.password(login.password.expose());
        }
    }
    options.disable_statement_logging().connect().await.map(Driver::MySql)
}
