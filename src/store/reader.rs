//! What a template may ask of a database. It blocks, and opens nothing until it is asked.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use futures_util::future::BoxFuture;

use super::sql::{Access, Connection, Dialect, Row, Template, ValueOf, blocking};
use super::{Error, Result, Tracked, lists, spool, tracking};
use crate::config::{DbAddr, Fillable, ListKind};

pub struct Reader {
    address: DbAddr,
    var_dir: PathBuf,
    /// Connections to a server. One to SQLite is cheap to make, and would hold on to its files.
    idle: Mutex<Vec<Connection>>,
}

/// A row of the table `categories`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Category {
    pub path: String,
    pub link: String,
    pub name: String,
}

type Work<'a> = dyn Fn(&mut Connection) -> BoxFuture<'_, Result<Vec<Row>>> + Sync + 'a;

impl Reader {
    pub fn new(address: &DbAddr, var_dir: &Path) -> Self {
        Self { address: address.clone(), var_dir: var_dir.to_owned(), idle: Mutex::default() }
    }

    /// The rows of the operator's query, as text. There are none if a value outside quotes has anything
    /// but letters, digits and `_`.
    pub fn query(&self, sql: &Fillable, value_of: &ValueOf<'_>) -> Result<Vec<Vec<String>>> {
        match filled(&Template::new(sql, Dialect::of(&self.address)?)?, value_of) {
            Some(sql) => self.run(Access::Read, &sql)?.iter().map(|row| Ok(row.texts()?)).collect(),
            None => Ok(Vec::new()),
        }
    }

    /// Runs the operator's statement for each set of values that [`Self::query`] would accept, in one
    /// transaction.
    pub fn execute(&self, sql: &Fillable, sets: &[&ValueOf<'_>]) -> Result<()> {
        let dialect = Dialect::of(&self.address)?;
        let template = Template::new(sql, dialect)?;
        let statements: String =
            sets.iter().filter_map(|set| filled(&template, set)).map(|sql| sql + ";").collect();
        if !statements.is_empty() {
            self.run(Access::WriteBriefly, &format!("{};{statements}COMMIT", dialect.begin()))?;
        }
        Ok(())
    }

    /// A list of `indexer.conf`, if there is one of that name: ids, each with its score or its place.
    /// The name of a `Limit` is a `LIKE` pattern. No SQL is opened.
    pub fn list(&self, kind: ListKind, name: &str) -> Result<Option<Vec<(i64, i64)>>> {
        lists::read(&lists::dir(&self.address, &self.var_dir), kind, name)
    }

    /// In the order of their paths.
    pub fn categories(&self) -> Result<Vec<Category>> {
        let rows = self.run(Access::Read, "SELECT path, link, name FROM categories ORDER BY path")?;
        rows.iter()
            .map(|row| Ok(Category { path: row.text(0)?, link: row.text(1)?, name: row.text(2)? }))
            .collect()
    }

    /// Logs queries: in the spool folder if there is one or the database can't be written, else at once.
    pub fn track(&self, queries: &[Tracked]) -> Result<()> {
        let spool = spool::spool_dir(&self.address, &self.var_dir);
        if spool.is_dir() && spool::append(&spool, queries).is_ok() {
            return Ok(());
        }
        let written = self.with_connection(Access::WriteBriefly, &|connection| {
            let queries = queries.to_vec();
            Box::pin(async move {
                connection.run(connection.dialect().begin()).await?;
                tracking::insert(connection, &queries).await?;
                Ok(connection.run("COMMIT").await?)
            })
        });
        written.map(drop).or_else(|error| {
            spool::append(&spool, queries).map_err(|_| Error::Untracked { cause: Box::new(error), spool })
        })
    }

    /// Logs queries in the spool folder, with one open and one write.
    pub fn spool(&self, queries: &[Tracked]) -> Result<()> {
        let spool = spool::spool_dir(&self.address, &self.var_dir);
        spool::append(&spool, queries)
            .map_err(|cause| Error::Untracked { cause: Box::new(cause.into()), spool })
    }

    fn run(&self, access: Access, sql: &str) -> Result<Vec<Row>> {
        self.with_connection(access, &|connection| {
            let sql = sql.to_owned();
            Box::pin(async move { Ok(connection.run(&sql).await?) })
        })
    }

    fn with_connection(&self, access: Access, work: &Work<'_>) -> Result<Vec<Row>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut kept = idle().pop();
        blocking(async {
            // The server may have closed it meanwhile.
            if let Some(connection) = &mut kept
                && connection.run("SELECT 1").await.is_err()
            {
                kept = None;
            }
            let mut connection = match kept {
                Some(connection) => connection,
                None => Connection::open(&self.address, access).await?,
            };
            let rows = work(&mut connection).await;
            if rows.is_ok() && connection.dialect() != Dialect::Sqlite {
                idle().push(connection);
            } else {
                connection.close().await;
            }
            rows
        })
    }
}

fn filled(template: &Template, value_of: &ValueOf<'_>) -> Option<String> {
    let is_word = |value: String| !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || c == '_');
    template.bare_places().map(value_of).all(is_word).then(|| template.fill(value_of))
}
