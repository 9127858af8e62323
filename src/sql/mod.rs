//! One connection type over sqlx's three drivers, so that the rest is written once.
//!
//! This is the only place where text becomes a statement. Poisk's own SQL is built from constants,
//! with every value bound; the operator's has its values filled in by [`Template`].

mod batch;
mod connect;
mod dialect;
mod error;
mod template;
mod value;

use std::io::ErrorKind;
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, TryStreamExt};
use sqlx::{AssertSqlSafe, Either, Executor, MySqlConnection, PgConnection, SqliteConnection};

pub use connect::Access;
pub use dialect::Dialect;
pub use error::Error;
#[cfg(feature = "odbc")]
pub use template::Parameter;
pub use template::{Template, ValueOf};
pub(crate) use value::values;
pub use value::{Row, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

enum Driver {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
    MySql(MySqlConnection),
}

/// Evaluates `$body` for whichever driver it is; `$row` makes a [`Row`] of that driver's.
macro_rules! with_driver {
    ($driver:expr, |$connection:ident, $row:ident| $body:expr) => {
        match $driver {
            Driver::Sqlite($connection) => {
                let $row = Row::Sqlite;
                $body
            }
            Driver::Postgres($connection) => {
                let $row = Row::Postgres;
                $body
            }
            Driver::MySql($connection) => {
                let $row = Row::MySql;
                $body
            }
        }
    };
}

/// What a run of statements yields: each one's rows, and then `None`.
pub type Results<'a> = BoxStream<'a, Result<Option<Row>>>;

pub struct Connection {
    driver: Driver,
    /// The address without its password.
    name: String,
    /// `debugsql=yes`.
    logs: bool,
    /// How long a query may take.
    patience: Option<Duration>,
}

impl Connection {
    pub fn dialect(&self) -> Dialect {
        match self.driver {
            Driver::Sqlite(_) => Dialect::Sqlite,
            Driver::Postgres(_) => Dialect::Postgres,
            Driver::MySql(_) => Dialect::MySql,
        }
    }

    /// Runs one of Poisk's statements, which has a `?` for each value, and keeps it prepared.
    pub async fn query(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let (patience, answer) = (self.patience, rows(self.prepared(sql, values)));
        let Some(patience) = patience else { return answer.await };
        let answer = tokio::time::timeout(patience, answer).await;
        answer.map_err(|_| Error::Sql {
            database: self.name.clone(),
            cause: sqlx::Error::Io(ErrorKind::TimedOut.into()),
        })?
    }

    pub fn give_up_after(&mut self, patience: Duration) {
        self.patience = Some(patience);
    }

    /// The first value of a query's result, or 0 if it is NULL or there is no row.
    pub async fn number(&mut self, sql: &str, values: &[Value<'_>]) -> Result<i64> {
        self.query(sql, values).await?.first().map_or(Ok(0), |row| row.int(0))
    }

    /// Runs statements that have no bound values.
    pub async fn run(&mut self, sql: &str) -> Result<Vec<Row>> {
        rows(self.stream(sql)).await
    }

    /// As [`Self::run`], row by row. The servers send text then, so a column of any type can be read.
    pub fn stream(&mut self, sql: &str) -> Results<'_> {
        self.log(sql);
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        with_driver!(&mut self.driver, |connection, row| results(connection.fetch_many(sql), row, &self.name))
    }

    fn prepared(&mut self, sql: &str, values: &[Value<'_>]) -> Results<'_> {
        self.log(sql);
        let sql = AssertSqlSafe(self.dialect().with_placeholders(sql));
        with_driver!(&mut self.driver, |connection, row| {
            let query = values.iter().fold(sqlx::query(sql), |query, value| match *value {
                Value::Int(number) => query.bind(number),
                Value::Real(number) => query.bind(number),
                // PostgreSQL can't store a NUL.
                Value::Text(text) if text.contains('\0') => query.bind(text.replace('\0', " ")),
                Value::Text(text) => query.bind(text),
                Value::Blob(bytes) => query.bind(bytes),
            });
            results(connection.fetch_many(query), row, &self.name)
        })
    }

    /// Waits until the connection is closed, which dropping it doesn't.
    pub async fn close(self) {
        // All that matters was committed before.
        let _ = with_driver!(self.driver, |connection, _row| sqlx::Connection::close(connection).await);
    }

    fn log(&self, sql: &str) {
        if self.logs {
            tracing::warn!("SQL: {}", sql.escape_debug());
        }
    }
}

fn results<'a, Done: 'a, Native: 'a>(
    stream: impl Stream<Item = sqlx::Result<Either<Done, Native>>> + Send + 'a,
    row: fn(Native) -> Row,
    database: &'a str,
) -> Results<'a> {
    let convert = move |item: sqlx::Result<Either<Done, Native>>| match item {
        Ok(item) => Ok(item.right().map(row)),
        Err(cause) => Err(Error::Sql { database: database.to_owned(), cause }),
    };
    stream.map(convert).boxed()
}

async fn rows(mut results: Results<'_>) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    while let Some(row) = results.try_next().await? {
        rows.extend(row);
    }
    Ok(rows)
}

/// Waits for `work` from blocking code, whether or not the caller is within a runtime.
pub fn blocking<T: Send>(work: impl Future<Output = T> + Send) -> T {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
        tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime for SQL")
    });
    std::thread::scope(|scope| scope.spawn(|| RUNTIME.block_on(work)).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
