//! Where the three databases spell a statement differently.

use std::fmt::Write;

use super::{Error, Result};
use crate::config::{Backend, DbAddr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
    MySql,
}

impl Dialect {
    pub fn of(address: &DbAddr) -> Result<Self> {
        match address.backend {
            Backend::Sqlite(_) => Ok(Self::Sqlite),
            Backend::Postgres(_) => Ok(Self::Postgres),
            Backend::MySql(_) => Ok(Self::MySql),
            Backend::Node(_) => Err(Error::Node(address.to_string())),
        }
    }

    /// Poisk's statement with each `?` as the database wants it.
    pub(super) fn with_placeholders(self, sql: &str) -> String {
        if self != Self::Postgres {
            return sql.to_owned();
        }
        let mut numbered = String::with_capacity(sql.len() * 3);
        for (number, text) in sql.split('?').enumerate() {
            if number > 0 {
                let _ = write!(numbered, "${number}");
            }
            numbered.push_str(text);
        }
        numbered
    }

    /// Tests `column` against a bound `LIKE` pattern, in any letter case and with no escape character.
    pub fn like(self, column: &str) -> String {
        match self {
            Self::Sqlite => format!("{column} LIKE ?"),
            Self::Postgres => format!("{column} ILIKE ? ESCAPE ''"),
            Self::MySql => format!(
                "LOWER(CONVERT({column} USING utf8mb4)) COLLATE utf8mb4_bin \
                 LIKE REPLACE(LOWER(?), '!', '!!') ESCAPE '!'"
            ),
        }
    }

    /// Tests that two columns come after two numbers, in a form that an index on them can seek to.
    pub fn after(self, first: &str, second: &str) -> String {
        match self {
            // It seeks to a row's key only if that has a collation, and the `+` keeps it from seeking less far.
            Self::Sqlite => format!("+{first} >= ? AND ({first}, {second}) > (?, ? COLLATE BINARY)"),
            Self::Postgres => format!("{first} >= ? AND ({first}, {second}) > (?, ?)"),
            Self::MySql => format!("({first} > ? OR {first} = ? AND {second} > ?)"),
        }
    }

    /// Lists the names of the database's tables.
    pub fn tables(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')",
            Self::Postgres => {
                "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()"
            }
            Self::MySql => "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()",
        }
    }

    /// Selects the key that this connection's last `INSERT` generated.
    pub fn last_key(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT last_insert_rowid()",
            Self::Postgres => "SELECT lastval()",
            Self::MySql => "SELECT LAST_INSERT_ID()",
        }
    }

    /// The time by the database's clock, in Unix milliseconds.
    pub fn milliseconds(self) -> &'static str {
        match self {
            Self::Sqlite => "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
            Self::Postgres => "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
            Self::MySql => "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000)",
        }
    }

    /// Starts a transaction that will write.
    pub fn begin(self) -> &'static str {
        if self == Self::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" }
    }

    /// Ends a `SELECT` whose rows others must wait for. On SQLite, [`Self::begin`] has locked them all.
    pub fn for_update(self) -> &'static str {
        if self == Self::Sqlite { "" } else { " FOR UPDATE" }
    }
}
