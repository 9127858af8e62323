//! Addresses of databases and cluster nodes.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{BadValue, Fillable, IndexAddr, Login, flag, without_passwords};

/// What is escaped in the name of an index's folder.
const NOT_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

/// A `DBAddr` with its options. It prints as written, with `***` for the password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DbAddr {
    pub backend: Backend,
    /// `dbmode=single`: the table `dict` is filled.
    pub fills_dict: bool,
    pub debug_sql: bool,
    /// `setnames`: the charset of a MySQL connection; letters, digits and `_`.
    pub set_names: Option<String>,
    /// `wf`.
    pub weights: Option<String>,
    /// `fl`.
    pub limit: Option<String>,
    pub max_results: Option<usize>,
    /// `qcache`.
    pub query_cache: bool,
    pub track_query: bool,
    /// Its `IndexAddr`. Without one it has the embedded index.
    pub index: Option<IndexAddr>,
    shown: String,
}

/// What a [`DbAddr`] leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backend {
    Sqlite(PathBuf),
    Postgres(DbServer),
    MySql(DbServer),
    Node(Node),
}

/// A database on a server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DbServer {
    /// `None` is this machine. An IPv6 address has no brackets.
    pub host: Option<String>,
    pub port: Option<u16>,
    pub socket: Option<PathBuf>,
    pub login: Option<Login>,
    pub database: String,
}

/// Another `search.cgi`, or a file with its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// An `http:`, `https:` or `file:` URL without its login. `${NAME}` stands only after the host.
    pub url: Fillable,
    pub login: Option<Login>,
}

impl DbAddr {
    /// The address of a SQLite file.
    pub fn sqlite(path: PathBuf) -> Self {
        let shown = format!("sqlite3://{}/", path.display());
        Self::new(Backend::Sqlite(path), shown)
    }

    fn new(backend: Backend, shown: String) -> Self {
        Self {
            backend,
            fills_dict: false,
            debug_sql: false,
            set_names: None,
            weights: None,
            limit: None,
            max_results: None,
            query_cache: false,
            track_query: false,
            index: None,
            shown,
        }
    }

    /// The folder of the database's index: beside a SQLite file, else in `var_dir`, under a name
    /// that is the same for every user of the database. A node has none, so its folder never exists.
    pub fn index_dir(&self, var_dir: &Path) -> PathBuf {
        let (kind, server, usual_port) = match &self.backend {
            Backend::Sqlite(file) => return file.with_added_extension("index"),
            Backend::Node(_) => return PathBuf::new(),
            Backend::Postgres(server) => ("pgsql", server, 5432),
            Backend::MySql(server) => ("mysql", server, 3306),
        };
        let host = match (&server.socket, server.host.as_deref()) {
            (Some(socket), _) => {
                format!("socket{:08x}", crc32fast::hash(socket.as_os_str().as_encoded_bytes()))
            }
            (None, None | Some("127.0.0.1" | "::1")) => "localhost".into(),
            (None, Some(host)) => host.to_ascii_lowercase(),
        };
        let name = format!("{kind}-{host}-{}-{}.index", server.port.unwrap_or(usual_port), server.database);
        var_dir.join(utf8_percent_encode(&name, NOT_IN_NAMES).to_string())
    }

    /// Where its index is, in words for the operator.
    pub fn index_place(&self, var_dir: &Path) -> String {
        self.index
            .as_ref()
            .map_or_else(|| self.index_dir(var_dir).display().to_string(), IndexAddr::to_string)
    }

    /// The charset of `setnames`, which only MySQL heeds.
    pub fn mysql_charset(&self) -> Option<&str> {
        self.set_names.as_deref().filter(|_| matches!(self.backend, Backend::MySql(_)))
    }

    fn set_option(&mut self, name: &str, value: &str) -> Result<(), BadValue> {
        let bad = |wanted: &str| BadValue(format!("'{value}' is no value for {name}: write {wanted}"));
        let flag = || flag(value).ok_or_else(|| bad("yes or no"));
        match (name.to_ascii_lowercase().as_str(), &mut self.backend) {
            ("dbmode", _) => match value.to_ascii_lowercase().as_str() {
                mode @ ("blob" | "single" | "multi" | "rawblob") => self.fills_dict = mode == "single",
                _ => return Err(bad("blob, single, multi or rawblob")),
            },
            ("socket", Backend::Postgres(server) | Backend::MySql(server)) => {
                server.socket = Some(value.into())
            }
            ("setnames", _) if !value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                return Err(bad("a MySQL charset, such as cp1251"));
            }
            ("setnames", _) => self.set_names = Some(value.into()),
            ("debugsql", _) => self.debug_sql = flag()?,
            ("wf", _) => self.weights = Some(value.into()),
            ("fl", _) => self.limit = Some(value.into()),
            ("maxresults", _) => {
                self.max_results = Some(value.parse().map_err(|_| bad("a number"))?).filter(|&most| most > 0);
            }
            ("qcache", _) => self.query_cache = flag()?,
            ("trackquery", _) => self.track_query = flag()?,
            _ => {}
        }
        Ok(())
    }
}

impl FromStr for DbAddr {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        // A faulty address is not quoted: there is no telling which part of it is the password.
        let malformed =
            || BadValue("a database address is TYPE://[USER[:PASSWORD]@][HOST[:PORT]]/DATABASE/".into());
        let (kind, rest) = text.split_once("://").ok_or_else(malformed)?;
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = place.split_once('/').unwrap_or((place, ""));
        let name = decoded(path.trim_end_matches('/'));
        let server = || DbServer::new(authority, &name).ok_or_else(malformed);
        let backend = match kind.to_ascii_lowercase().as_str() {
            "sqlite" | "sqlite3" if name.is_empty() => return Err(malformed()),
            "sqlite" | "sqlite3" => Backend::Sqlite(Path::new("/").join(&name)),
            "pgsql" | "postgres" | "postgresql" => Backend::Postgres(server()?),
            "mysql" | "mariadb" => Backend::MySql(server()?),
            "http" | "https" | "file" if authority.contains("${") => {
                return Err(BadValue(
                    "in the address of a node, ${NAME} may stand only after the host".into(),
                ));
            }
            "http" | "https" | "file" => {
                let (url, login) = Login::take_from(text);
                Backend::Node(Node { url: Fillable::with_variables(&url), login })
            }
            _ => {
                return Err(BadValue(format!(
                    "'{kind}' is not a supported database type: use sqlite3, pgsql or mysql"
                )));
            }
        };
        let shown = match authority.rsplit_once('@').and_then(|(login, _)| login.split_once(':')) {
            Some((user, password)) => {
                text.replacen(&format!("{user}:{password}@"), &format!("{user}:***@"), 1)
            }
            None => without_passwords(text).into(),
        };
        let mut address = Self::new(backend, shown);
        for (name, value) in options.split('&').filter_map(|option| option.split_once('=')) {
            if name.eq_ignore_ascii_case("password") {
                return Err(BadValue(
                    "a password goes before the host, as in pgsql://USER:PASSWORD@HOST/DATABASE/".into(),
                ));
            }
            if !value.is_empty() && !value.contains("${") {
                address.set_option(name, &decoded(value))?;
            }
        }
        Ok(address)
    }
}

impl DbServer {
    fn new(authority: &str, database: &str) -> Option<Self> {
        let (login, place) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (host, port) = match place.rsplit_once(':') {
            Some((host, port)) if !place.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (place, None),
        };
        (!database.is_empty() && !database.contains('/')).then(|| Self {
            host: (!host.is_empty()).then(|| host.trim_matches(['[', ']']).into()),
            port,
            socket: None,
            login: (!login.is_empty()).then(|| Login::percent_decoded(login)),
            database: database.into(),
        })
    }
}

impl fmt::Display for DbAddr {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.shown)
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::{Backend, DbAddr};

    fn address(text: &str) -> DbAddr {
        text.parse().unwrap()
    }

    #[test]
    fn the_parts_are_decoded_and_the_password_is_never_shown() {
        let found = address("pgsql://finder:p%40ss@/my%20site?DBMode=Single&socket=/run/pg&ps=yes&wf=");
        let Backend::Postgres(server) = &found.backend else { panic!("{found:?}") };
        assert_eq!((server.host.as_deref(), server.database.as_str()), (None, "my site"));
        assert_eq!(server.login.as_ref().unwrap().password.expose(), "p@ss");
        assert!(found.fills_dict && found.weights.is_none() && server.socket.is_some());
        assert!(found.to_string().starts_with("pgsql://finder:***@/my%20site?"));
        assert!(!format!("{found:?}").contains("p%40ss"));
    }

    #[test]
    fn every_user_of_a_database_finds_the_same_index() {
        let dir = |text| address(text).index_dir(Path::new("/var"));
        assert_eq!(dir("mysql://a:b@localhost/find/"), dir("mariadb://c@127.0.0.1:3306/find"));
        assert_ne!(dir("mysql://localhost/find/"), dir("mysql://localhost:3307/find/"));
        assert_eq!(dir("sqlite3://ignored/srv/site.db/?dbmode=blob"), Path::new("/srv/site.db.index"));
    }

    #[test]
    fn a_faulty_address_is_refused_without_its_password() {
        for text in [
            "oracle://a:secret@h/d/",
            "mysql://a:sec/ret@h/d/",
            "a:secret@h",
            "pgsql://a@h/d?password=secret",
            "pgsql://a:secret@h/d?dbmode=x",
        ] {
            assert!(!text.parse::<DbAddr>().unwrap_err().0.contains("sec"), "{text}");
        }
    }
}
