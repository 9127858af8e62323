//! The `HTDB` commands: where `htdb:` documents come from.

use percent_encoding::percent_decode_str;

use super::value::{Value, put_fillable};
use super::{BadValue, DbAddr, Fillable, Login, Secret};

/// The places in an `HTDBQuery` for the condition on its keys, and the word that starts it there.
const MARKERS: [(&str, &str); 2] = [("--!!!PKW!!!--", "WHERE"), ("--!!!PKA!!!--", "AND")];

#[derive(Clone, Debug, Default)]
pub struct Htdb {
    /// `None` is the first `DBAddr`.
    pub database: Option<HtdbAddr>,
    /// SQL with `$N`. Under `HTDBQuery` it reads every row.
    pub list: Option<Fillable>,
    /// Under `HTDBQuery`, `$N` is the Nth key.
    pub document: Option<Fillable>,
    /// The columns of `HTDBQuery`'s result that name a row; empty without that command.
    pub keys: Vec<String>,
    /// 0 is no limit.
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HtdbAddr {
    Sql(Box<DbAddr>),
    /// A connection string.
    Odbc(Secret),
}

impl Htdb {
    pub(super) fn set_list(&mut self, sql: &str) -> Result<(), BadValue> {
        self.forget_query();
        put_fillable(&mut self.list, sql, Fillable::htdb_query)
    }

    pub(super) fn set_document(&mut self, sql: &str) -> Result<(), BadValue> {
        self.forget_query();
        put_fillable(&mut self.document, sql, Fillable::htdb_query)
    }

    fn forget_query(&mut self) {
        if !std::mem::take(&mut self.keys).is_empty() {
            (self.list, self.document) = (None, None);
        }
    }

    /// Makes the two queries that `HTDBQuery` stands for.
    pub(super) fn set_query(&mut self, sql: &str, keys: &[&str]) -> Result<(), BadValue> {
        // It has no places of its own, so it is taken as written.
        let sql = sql.replace('\\', r"\\").replace('$', r"\$");
        let found: Vec<_> =
            MARKERS.iter().flat_map(|marker| sql.matches(marker.0).map(move |_| marker)).collect();
        let [(marker, word)] = found[..] else {
            return Err(BadValue(
                "the query needs exactly one --!!!PKW!!!-- where a WHERE could stand, or --!!!PKA!!!-- where an AND could".into(),
            ));
        };
        let (mut columns, mut tests) = (Vec::new(), Vec::new());
        for (number, key) in (1..).zip(keys) {
            let (name, kind) = key.rsplit_once(':').unwrap_or((key, "number"));
            let column = name.rsplit('.').next().unwrap_or(name).trim_matches(['"', '`', '[', ']']);
            tests.push(match kind.to_ascii_lowercase().as_str() {
                "number" if !column.is_empty() => format!("{name} = ${number}"),
                "string" if !column.is_empty() => format!("{name} = '${number}'"),
                _ => {
                    return Err(BadValue::is_not(key, "a key: write COLUMN, COLUMN:number or COLUMN:string"));
                }
            });
            columns.push(column.to_owned());
        }
        self.list = Some(Fillable::htdb_query(&sql.replace(marker, " ")));
        self.document =
            Some(Fillable::htdb_query(&sql.replace(marker, &format!(" {word} {} ", tests.join(" AND ")))));
        self.keys = columns;
        Ok(())
    }
}

impl Value for HtdbAddr {
    fn read(text: &str) -> Result<Self, BadValue> {
        let Some((_, rest)) = text.split_once(':').filter(|(kind, _)| kind.eq_ignore_ascii_case("odbc"))
        else {
            return DbAddr::read(text).map(|address| Self::Sql(address.into()));
        };
        let connection = rest.strip_prefix("//").map_or(Some(rest.to_owned()), data_source);
        match connection.filter(|connection| connection.contains('=')) {
            None => {
                Err(BadValue("write odbc://[USER[:PASSWORD]@]/DSN/, or odbc: and a connection string".into()))
            }
            Some(_) if !cfg!(feature = "odbc") => Err(BadValue(
                "this Poisk has no ODBC: build it with 'cargo build --release --features odbc'".into(),
            )),
            Some(connection) => Ok(Self::Odbc(Secret::new(connection))),
        }
    }
}

/// The connection string for `[USER[:PASSWORD]@][HOST]/DSN/`. The data source knows its host.
fn data_source(address: &str) -> Option<String> {
    let (login, place) = address.rsplit_once('@').unwrap_or(("", address));
    let name = place.split('?').next()?.rsplit('/').find(|part| !part.is_empty())?;
    let Login { user, password } = Login::percent_decoded(login);
    let attribute = |(name, value): (&str, &str)| match value {
        "" => String::new(),
        _ if value.contains([';', '{', '}', '+', '=']) => format!("{name}={{{}}};", value.replace('}', "}}")),
        _ => format!("{name}={value};"),
    };
    let name = percent_decode_str(name).decode_utf8_lossy();
    Some([("DSN", &*name), ("UID", &user), ("PWD", password.expose())].map(attribute).concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_query_stands_for_a_list_and_a_document() {
        let mut htdb = Htdb::default();
        htdb.set_query(r"SELECT '\$1' FROM t WHERE a--!!!PKA!!!--", &["t.id", "\"Code\":String"]).unwrap();
        assert_eq!(htdb.keys, ["id", "Code"]);
        let document = r#"SELECT '\\\$1' FROM t WHERE a AND t.id = $1 AND "Code" = '$2' "#;
        assert_eq!(htdb.document, Some(Fillable::htdb_query(document)));
        htdb.set_list("SELECT 1").unwrap();
        assert!(htdb.keys.is_empty() && htdb.document.is_none());
    }

    #[test]
    fn a_query_has_exactly_one_marker_and_keys_of_known_types() {
        for (sql, key) in
            [("SELECT 1", "id"), ("--!!!PKW!!!-- --!!!PKA!!!--", "id"), ("--!!!PKW!!!--", "id:date")]
        {
            assert!(Htdb::default().set_query(sql, &[key]).is_err(), "{sql} {key}");
        }
    }

    #[test]
    fn a_login_adds_no_attributes_to_a_connection_string() {
        assert_eq!(data_source("ann:a%3Bb}@/my%20shop/").unwrap(), "DSN=my shop;UID=ann;PWD={a;b}}};");
        assert_eq!(data_source("shop").unwrap(), "DSN=shop;");
    }
}
