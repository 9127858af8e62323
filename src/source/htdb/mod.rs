//! `htdb:` addresses: the rows of the operator's SQL as documents.

mod connection;
mod list;
#[cfg(feature = "odbc")]
mod odbc;
mod path;
mod queries;
mod result;
mod scan;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once, PoisonError};

use encoding_rs::{Encoding, UTF_8};

use self::connection::{Fault, Query, Row};
use self::list::LinkOf;
use self::queries::Queries;
use self::scan::Scan;
use super::{Body, Failure, Reply};
use crate::config::{Config, Fillable, HtdbAddr, ServerSettings};
use crate::sql::{Dialect, Template};
use crate::url::Url;

/// The databases of a run's `htdb:` documents, each opened when it is first asked.
pub struct Htdb {
    /// The first `DBAddr`, for servers without `HTDBAddr`.
    default: HtdbAddr,
    /// For temporary files: beside the index, since `/tmp` may be memory.
    dir: PathBuf,
    /// The names of the sections that a column can fill.
    sections: Vec<String>,
    sources: Mutex<Vec<Arc<Source>>>,
}

/// A database, and the query for one kind of document in it.
struct Source {
    address: HtdbAddr,
    sql: Option<Fillable>,
    encoding: &'static Encoding,
    template: Result<Arc<Template>, Failure>,
    /// Shared by all the sources of the database.
    queries: Queries,
    /// The latest pass over an `HTDBQuery`.
    scan: Mutex<Option<Arc<Scan>>>,
    columns_checked: Once,
}

impl Htdb {
    pub fn new(config: &Config) -> Self {
        let first = &config.databases[0];
        let dir = first.index_dir(&config.var_dir).with_file_name("");
        let sections =
            config.sections.iter().filter(|it| it.pattern.is_none()).map(|it| it.name.clone()).collect();
        Self { default: HtdbAddr::Sql(first.clone().into()), dir, sections, sources: Mutex::default() }
    }

    /// Fetches a list if the path ends in `/`, else a document. `DocTimeOut` limits each query.
    pub async fn fetch(&self, url: &Url, settings: &ServerSettings) -> Result<Reply, Failure> {
        let source = self.source(settings);
        let parts = path::parts(url.path(), source.encoding);
        if url.path().ends_with('/') {
            Box::pin(source.list(parts, settings, &self.dir)).await
        } else {
            source.document(url, parts, settings, &self.sections).await
        }
    }

    fn source(&self, settings: &ServerSettings) -> Arc<Source> {
        let (address, sql) =
            (settings.htdb.database.as_ref().unwrap_or(&self.default), &settings.htdb.document);
        let is_converted = matches!(address, HtdbAddr::Sql(address) if address.mysql_charset().is_none());
        let encoding = if is_converted { UTF_8 } else { settings.remote_charset };
        let mut sources = self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(source) =
            sources.iter().find(|it| (&it.sql, it.encoding, &it.address) == (sql, encoding, address))
        {
            return source.clone();
        }
        let sibling = sources.iter().find(|source| source.address == *address);
        let source = Arc::new(Source {
            address: address.clone(),
            sql: sql.clone(),
            encoding,
            template: template("HTDBDoc", sql.as_ref(), address, encoding),
            queries: sibling.map_or_else(|| Queries::start(address), |sibling| sibling.queries.clone()),
            scan: Mutex::default(),
            columns_checked: Once::new(),
        });
        sources.push(source.clone());
        source
    }
}

fn template(
    command: &str,
    sql: Option<&Fillable>,
    address: &HtdbAddr,
    encoding: &'static Encoding,
) -> Result<Arc<Template>, Failure> {
    let missing =
        || Failure::unavailable(format!("no {command} or HTDBQuery precedes this URL's Server or Realm"));
    let (dialect, charset) = match address {
        HtdbAddr::Sql(address) => {
            (Dialect::of(address).map_err(Failure::unavailable)?, address.mysql_charset())
        }
        // SQLite reads the standard's strings, and the quoted names of most other databases.
        HtdbAddr::Odbc(_) => (Dialect::Sqlite, None),
    };
    let template = Template::new(sql.ok_or_else(missing)?, dialect).map_err(Failure::unavailable)?;
    Ok(Arc::new(template.in_charset(charset, encoding)))
}

impl Source {
    async fn list(
        &self,
        values: Vec<String>,
        settings: &ServerSettings,
        dir: &Path,
    ) -> Result<Reply, Failure> {
        let template = template("HTDBList", settings.htdb.list.as_ref(), &self.address, self.encoding)?;
        let (encoding, keys) = (self.encoding, settings.htdb.keys.clone());
        let link_of: LinkOf = if keys.is_empty() {
            Box::new(move |row| Ok(row.text(0, encoding)))
        } else {
            let failed = |error: &_| {
                tracing::warn!("{}: HTDBQuery's rows are read one by one: {error}", dir.display())
            };
            let (scan, mut writer) = Scan::start(dir).inspect_err(failed).ok().unzip();
            *self.scan.lock().unwrap_or_else(PoisonError::into_inner) = scan;
            Box::new(move |row| {
                let Some(key) = key_of(&row, &keys, encoding)? else { return Ok(None) };
                writer.iter_mut().for_each(|writer| writer.add(&key, &row));
                Ok(Some(path::link(&key)))
            })
        };
        let query = Query { template, values, timeout: settings.doc_timeout };
        Ok(Reply::new(
            200,
            Body::List(list::start(&self.address, query, settings.htdb.limit, link_of).await?),
        ))
    }

    async fn document(
        &self,
        url: &Url,
        parts: Vec<String>,
        settings: &ServerSettings,
        sections: &[String],
    ) -> Result<Reply, Failure> {
        let (template, keys) = (self.template.clone()?, &settings.htdb.keys);
        let run = |values| self.queries.run(Query { template, values, timeout: settings.doc_timeout });
        let mut rows = Vec::new();
        if keys.is_empty() {
            rows = run(parts).await?;
        } else {
            let key = path::key(parts, keys.len());
            let scan = self.scan.lock().unwrap_or_else(PoisonError::into_inner).clone();
            let scanned = if let Some(scan) = scan { scan.row(&key).await } else { None };
            // An `OR` before the condition on the keys lets other rows through.
            for row in if let Some(row) = scanned { vec![row] } else { run(key.clone()).await? } {
                if key_of(&row, keys, self.encoding)?.as_ref() == Some(&key) {
                    rows.push(row);
                }
            }
        }
        match &rows[..] {
            [row] => result::reply(row, keys, self.encoding).inspect(|reply| {
                if reply.status == 200 && matches!(reply.body, Body::Row(_)) && wants_columns(settings) {
                    self.columns_checked.call_once(|| check_columns(url, row, keys, sections));
                }
            }),
            [] if keys.is_empty() => Err(Failure::new(404, no_row(url, self.encoding))),
            [] => Err(Failure::new(404, "HTDBQuery has no row with that key")),
            _ => Err(Failure::new(404, "its query gives more than one row")),
        }
    }
}

/// Whether a row's text has to come from its columns.
fn wants_columns(settings: &ServerSettings) -> bool {
    settings.index && settings.sql_import_section.is_none()
}

/// Goes by the names alone, since a NULL in one row is no mistake.
fn check_columns(url: &Url, row: &Row, keys: &[String], sections: &[String]) {
    if !row.names.iter().any(|name| sections.iter().any(|section| section.eq_ignore_ascii_case(name))) {
        let (command, columns) =
            (if keys.is_empty() { "HTDBDoc" } else { "HTDBQuery" }, row.names.join(", "));
        tracing::warn!(
            "{url} and the other rows of its {command} give no text: no Section is named as one of its columns \
             ({columns}). Rename them, as in `AS body`, or add Section lines."
        );
    }
}

/// Names the parts, since a query easily takes the wrong one.
fn no_row(url: &Url, encoding: &'static Encoding) -> String {
    let parts = (1..).zip(path::parts(url.path(), encoding));
    let parts: Vec<String> = parts.map(|(number, part)| format!("${number} = {part:?}")).collect();
    format!("HTDBDoc gives no row for {}", parts.join(", "))
}

/// `None` if a part of it is NULL.
fn key_of(row: &Row, keys: &[String], encoding: &'static Encoding) -> Result<Option<Vec<String>>, Fault> {
    let value = |key: &String| match row.names.iter().position(|name| name.eq_ignore_ascii_case(key)) {
        Some(column) => Ok(row.text(column, encoding)),
        None => Err(Fault { message: format!("the result of HTDBQuery has no column '{key}'"), state: None }),
    };
    keys.iter().map(value).collect()
}
