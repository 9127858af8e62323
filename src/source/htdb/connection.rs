//! A connection to a source, through Poisk's own drivers or ODBC.

use std::sync::Arc;
use std::time::Duration;

use encoding_rs::Encoding;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;

use crate::config::{HtdbAddr, Piece};
use crate::source::Failure;
use crate::sql::{self, Access, Dialect, Template};

/// The operator's SQL with its values.
pub struct Query {
    pub template: Arc<Template>,
    /// Of `$1`, `$2` and so on.
    pub values: Vec<String>,
    pub timeout: Duration,
}

impl Query {
    pub fn value_of(&self, place: &Piece) -> &str {
        let Piece::Number(number) = place else { return "" };
        self.values.get(number.wrapping_sub(1)).map_or("", String::as_str)
    }

    fn used_values(&self) -> impl Iterator<Item = &str> {
        self.template.places().map(|place| self.value_of(place))
    }

    /// Whether the database refused a value as one that its column's type can't hold.
    pub fn is_misfit(&self, fault: &Fault) -> bool {
        const DATA_EXCEPTION: &str = "22";
        let is_named =
            |value| ['"', '\''].iter().any(|quote| fault.message.contains(&format!("{quote}{value}{quote}")));
        fault.state.as_ref().is_some_and(|state| state.starts_with(DATA_EXCEPTION))
            && self.used_values().any(is_named)
    }

    /// MySQL takes `7a` for the number 7, and `a` for 0, and tells so only in a warning. So such a
    /// query's result is followed by that of `SHOW WARNINGS`.
    pub fn needs_warnings(&self) -> bool {
        self.template.dialect() == Dialect::MySql
            && self.used_values().any(|value| value.parse::<u64>().is_err())
    }

    pub fn was_cut(&self, warnings: &[Row]) -> bool {
        const TRUNCATED_VALUE: &str = "1292";
        // A message shortens a long value, and spells unusual characters its own way.
        let start = |value: &str| -> String {
            value.chars().take(64).take_while(|&c| !c.is_control() && c <= '\u{FFFF}').collect()
        };
        let text = |row: &Row, column| row.text(column, encoding_rs::UTF_8).unwrap_or_default();
        let mut messages =
            warnings.iter().filter(|row| text(row, 1) == TRUNCATED_VALUE).map(|row| text(row, 2));
        messages
            .any(|message| self.used_values().any(|value| message.contains(&format!("'{}", start(value)))))
    }

    fn sql(&self) -> String {
        self.template.fill(&|place| self.value_of(place).to_owned())
    }
}

/// A row, each value as text or bytes.
pub struct Row {
    pub names: Arc<[String]>,
    /// `None` is NULL.
    pub values: Vec<Option<Vec<u8>>>,
}

impl Row {
    pub fn text(&self, column: usize, encoding: &'static Encoding) -> Option<String> {
        Some(encoding.decode_without_bom_handling(self.values.get(column)?.as_ref()?).0.into_owned())
    }
}

pub struct Fault {
    pub message: String,
    /// The database's code, if it refused a statement; the connection is then still good.
    pub state: Option<String>,
}

impl From<sql::Error> for Fault {
    fn from(error: sql::Error) -> Self {
        let state = error.refusal().map(|refusal| refusal.code().unwrap_or_default().into_owned());
        Self { message: error.to_string(), state }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::unavailable(fault.message)
    }
}

pub fn timed_out() -> Failure {
    Failure::timed_out("the query took longer than DocTimeOut")
}

/// Each statement's rows, and then `None`.
pub type Results<'a> = BoxStream<'a, Result<Option<Row>, Fault>>;

pub enum Connection {
    Sql(sql::Connection),
    #[cfg(feature = "odbc")]
    Odbc(super::odbc::Connection),
}

impl Connection {
    pub async fn open(address: &HtdbAddr) -> Result<Self, Fault> {
        match address {
            HtdbAddr::Sql(address) => Ok(Self::Sql(sql::Connection::open(address, Access::Source).await?)),
            #[cfg(feature = "odbc")]
            HtdbAddr::Odbc(text) => super::odbc::Connection::open(text).await.map(Self::Odbc),
            #[cfg(not(feature = "odbc"))]
            HtdbAddr::Odbc(_) => Err(Fault { message: "this Poisk has no ODBC".into(), state: None }),
        }
    }

    /// Runs the queries in one exchange; `with_warnings`, as [`Query::needs_warnings`] says.
    pub fn run(&mut self, queries: &[&Query], with_warnings: bool) -> Results<'_> {
        match self {
            Self::Sql(connection) => {
                let end = |query: &Query| {
                    if with_warnings && query.needs_warnings() { ";SHOW WARNINGS;" } else { ";" }
                };
                owned_rows(
                    connection
                        .stream(&queries.iter().map(|query| query.sql() + end(query)).collect::<String>()),
                )
            }
            #[cfg(feature = "odbc")]
            Self::Odbc(connection) => connection.run(queries),
        }
    }
}

fn owned_rows(results: sql::Results<'_>) -> Results<'_> {
    let mut names: Arc<[String]> = Arc::default();
    let mut owned = move |row: sql::Row| {
        let own_names = || (0..row.width()).map(|column| row.name(column));
        if !own_names().eq(names.iter()) {
            names = own_names().map(String::from).collect();
        }
        let values = (0..row.width()).map(|column| Ok(row.bytes(column)?.map(Vec::from)));
        Ok::<_, sql::Error>(Row { names: names.clone(), values: values.collect::<sql::Result<_>>()? })
    };
    results.map(move |row| Ok(row?.map(&mut owned).transpose()?)).boxed()
}
