//! `htdb:` addresses: the rows of the operator's SQL as documents.

mod list;
mod queries;
mod result;

use std::sync::{Arc, Mutex, PoisonError};

use encoding_rs::{Encoding, UTF_8};
use percent_encoding::percent_decode_str;

use self::queries::{Queries, Query};
use super::{Body, Failure, Reply};
use crate::config::{Config, DbAddr, Fillable, Piece, ServerSettings};
use crate::store::sql::{Dialect, Template};
use crate::url::Url;

/// The databases of a run's `htdb:` documents, each opened when it is first asked.
pub struct Htdb {
    /// The first `DBAddr`, for servers without `HTDBAddr`.
    default: DbAddr,
    sources: Mutex<Vec<Arc<Source>>>,
}

/// A database, and one `HTDBDoc` on it.
struct Source {
    address: DbAddr,
    sql: Fillable,
    encoding: &'static Encoding,
    template: Template,
    /// Shared by all the sources of the database.
    queries: Queries,
}

impl Htdb {
    pub fn new(config: &Config) -> Self {
        Self { default: config.databases[0].clone(), sources: Mutex::default() }
    }

    /// Fetches a list if the path ends in `/`, else a document. `DocTimeOut` limits each query.
    pub async fn fetch(&self, url: &Url, settings: &ServerSettings) -> Result<Reply, Failure> {
        let address = settings.htdb.database.as_ref().unwrap_or(&self.default);
        let dialect = Dialect::of(address).map_err(Failure::unavailable)?;
        let set_names = address.set_names.as_deref().filter(|_| dialect == Dialect::MySql);
        let encoding = if set_names.is_some() { settings.remote_charset } else { UTF_8 };
        let parse = |sql| {
            let template = Template::new(sql, dialect).map_err(Failure::unavailable)?;
            Ok(match set_names {
                Some(name) => template.in_charset(name, encoding),
                None => template,
            })
        };
        let values = path_parts(url, encoding);
        let missing =
            |command| Failure::unavailable(format!("no {command} precedes this URL's Server or Realm"));

        if url.path().ends_with('/') {
            let sql = settings.htdb.list.as_ref().ok_or_else(|| missing("HTDBList"))?;
            let query = Query::new(&parse(sql)?, values, settings.doc_timeout);
            let list = list::start(address, query, settings.htdb.limit, encoding).await?;
            return Ok(Reply::new(200, Body::List(list)));
        }
        let sql = settings.htdb.document.as_ref().ok_or_else(|| missing("HTDBDoc"))?;
        let source = self.source(address, sql, encoding, || parse(sql))?;
        match &source.queries.run(Query::new(&source.template, values, settings.doc_timeout)).await?[..] {
            [row] => result::reply(row, encoding),
            _ => Ok(Reply::new(404, Body::None)),
        }
    }

    fn source(
        &self,
        address: &DbAddr,
        sql: &Fillable,
        encoding: &'static Encoding,
        parse: impl FnOnce() -> Result<Template, Failure>,
    ) -> Result<Arc<Source>, Failure> {
        let mut sources = self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (sql, encoding, address);
        if let Some(source) =
            sources.iter().find(|source| (&source.sql, source.encoding, &source.address) == key)
        {
            return Ok(source.clone());
        }
        let template = parse()?;
        let queries = match sources.iter().find(|source| source.address == *address) {
            Some(other) => other.queries.clone(),
            None => Queries::start(address, template.dialect()),
        };
        let source =
            Arc::new(Source { address: address.clone(), sql: sql.clone(), encoding, template, queries });
        sources.push(source.clone());
        Ok(source)
    }
}

/// The values of `$1`, `$2` and so on.
struct PathParts(Vec<String>);

impl PathParts {
    fn value_of(&self, place: &Piece) -> String {
        let Piece::Number(number) = place else { return String::new() };
        self.0.get(number.wrapping_sub(1)).cloned().unwrap_or_default()
    }
}

/// Links are escaped as UTF-8. Bytes that aren't come from a site's own URLs, and are read in `encoding`.
fn path_parts(url: &Url, encoding: &'static Encoding) -> PathParts {
    let decode = |part: &str| {
        // No SQL text can hold a NUL, so it stands as the replacement character.
        String::from_utf8(percent_decode_str(&part.replace('+', " ").replace("%00", "\u{FFFD}")).collect())
            .unwrap_or_else(|other| encoding.decode_without_bom_handling(other.as_bytes()).0.into_owned())
    };
    PathParts(url.path().split('/').skip(1).map(decode).collect())
}
