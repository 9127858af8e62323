//! Values going into a statement, and rows coming out.

use std::borrow::Cow;

use encoding_rs::UTF_8;
use foldhash::HashMap;
use sqlx::mysql::MySqlRow;
use sqlx::postgres::{PgRow, PgValueFormat};
use sqlx::sqlite::SqliteRow;
use sqlx::{Column, Row as _, TypeInfo, ValueRef};

use super::{Error, Result};

/// A bound value. Poisk's tables have these four types only.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Int(i64),
    Real(f64),
    Text(&'a str),
    Blob(&'a [u8]),
}

/// An array of [`Value`]s.
macro_rules! values_array {
    ($($value:expr),* $(,)?) => { [$($crate::sql::Value::from($value)),*] };
}
pub(crate) use values_array as values;

macro_rules! value_from_integer {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value<'_> {
            fn from(number: $integer) -> Self {
                Self::Int(number as i64)
            }
        }
    )*};
}
value_from_integer!(bool, u8, u16, u32, u64, usize, i64);

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a [u8]> for Value<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Blob(bytes)
    }
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
    MySql(MySqlRow),
}

macro_rules! with_row {
    ($self:expr, |$row:ident| $body:expr) => {
        match $self {
            Row::Sqlite($row) => $body,
            Row::Postgres($row) => $body,
            Row::MySql($row) => $body,
        }
    };
}

impl Row {
    pub fn width(&self) -> usize {
        with_row!(self, |row| row.len())
    }

    pub fn name(&self, column: usize) -> &str {
        with_row!(self, |row| row.column(column).name())
    }

    /// NULL is 0.
    pub fn int(&self, column: usize) -> Result<i64> {
        let number = with_row!(self, |row| row.try_get_unchecked::<Option<i64>, _>(column));
        Ok(number.map_err(Error::Column)?.unwrap_or(0))
    }

    pub fn real(&self, column: usize) -> Result<f64> {
        with_row!(self, |row| row.try_get_unchecked(column)).map_err(Error::Column)
    }

    /// A text or blob; or, from [`super::Connection::stream`], a value of any type. NULL is `None`.
    pub fn bytes(&self, column: usize) -> Result<Option<Cow<'_, [u8]>>> {
        let bytes = match self {
            Self::Sqlite(row) => row.try_get_unchecked::<Option<&[u8]>, _>(column),
            Self::MySql(row) => row.try_get_unchecked(column),
            Self::Postgres(row) => return postgres_bytes(row, column).map_err(Error::Column),
        };
        Ok(bytes.map_err(Error::Column)?.map(Cow::Borrowed))
    }

    /// NULL is empty.
    pub fn blob(&self, column: usize) -> Result<Vec<u8>> {
        Ok(self.bytes(column)?.unwrap_or_default().into_owned())
    }

    /// NULL is empty.
    pub fn text(&self, column: usize) -> Result<String> {
        Ok(UTF_8.decode_without_bom_handling(&self.bytes(column)?.unwrap_or_default()).0.into_owned())
    }

    pub fn texts(&self) -> Result<Vec<String>> {
        (0..self.width()).map(|column| self.text(column)).collect()
    }

    /// Each column's text by its name in lower case, for a table whose columns aren't known.
    pub fn by_name(&self, decode: impl Fn(&[u8]) -> String) -> Result<HashMap<String, String>> {
        let entry =
            |column| Ok((self.name(column).to_lowercase(), decode(&self.bytes(column)?.unwrap_or_default())));
        (0..self.width()).map(entry).collect()
    }
}

fn postgres_bytes(row: &PgRow, column: usize) -> sqlx::Result<Option<Cow<'_, [u8]>>> {
    let value = row.try_get_raw(column)?;
    if value.is_null() {
        Ok(None)
    } else if value.format() == PgValueFormat::Text && value.type_info().name() == "BYTEA" {
        row.try_get(column).map(|decoded| Some(Cow::Owned(decoded)))
    } else {
        value.as_bytes().map(|bytes| Some(Cow::Borrowed(bytes))).map_err(sqlx::Error::Decode)
    }
}
