//! A source whose documents are the rows of a query.
//!
//! The address is built here from its parts, so it can name no socket, ODBC driver or option.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::commands::Commands;
use super::form::{Form, Problem, SECRET};
use super::reach::Allowed;
use crate::config::Login;
use crate::setup::folder_url;

pub const ENGINES: [(&str, &str); 4] =
    [("pgsql", "PostgreSQL"), ("mysql", "MySQL or MariaDB"), ("sqlite3", "SQLite"), ("odbc", "ODBC")];

/// What is put around a query that doesn't say where the condition on its key goes.
const WRAPPING: (&str, &str) = ("SELECT * FROM (\n", "\n) found --!!!PKW!!!--");

pub fn write(form: &Form, allowed: Allowed, out: &mut Commands) -> Vec<Problem> {
    let address = address(form, allowed).map(|address| out.add("engine", "HTDBAddr", &[&address]));
    address.err().into_iter().chain(write_query(form, out).err()).collect()
}

fn address(form: &Form, allowed: Allowed) -> Result<String, Problem> {
    let escaped = |field| utf8_percent_encode(form.get(field), NON_ALPHANUMERIC);
    let (engine, database) = (form.get("engine"), form.required("database")?);
    let host = match engine {
        "sqlite3" => {
            return Ok(folder_url("sqlite3://", &allowed.path("database", database, Path::is_file)?));
        }
        "odbc" => {
            only("database", database, " ._-", "Give only the name of a data source in odbc.ini.")?;
            // Drivers split a connection string in ways of their own, whatever its braces say.
            if let Some(field) =
                ["user", SECRET].into_iter().find(|it| form.get(it).contains([';', '{', '}', '\0']))
            {
                return Err(Problem::new(field, "With ODBC, it can’t have a semicolon or a brace."));
            }
            ""
        }
        "pgsql" | "mysql" => {
            // Else the driver would fall back on the login of the panel's own user.
            form.required("user").and(form.required(SECRET))?;
            only("host", form.required("host")?, ".:[]_-", "Give a host’s name, and perhaps its :port.")?
        }
        _ => return Err(Problem::new("engine", "Choose one of these.")),
    };
    Ok(format!("{engine}://{}:{}@{host}/{}/", escaped("user"), escaped(SECRET), escaped("database")))
}

/// `text`, if it has nothing but letters, digits and `marks`.
fn only<'t>(field: &'static str, text: &'t str, marks: &str, advice: &str) -> Result<&'t str, Problem> {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || marks.contains(c));
    if is_plain { Ok(text) } else { Err(Problem::new(field, advice)) }
}

fn write_query(form: &Form, out: &mut Commands) -> Result<(), Problem> {
    let query = form.required("query")?.trim_end_matches(';');
    // SQLite's other statements can open and write any file.
    let first_word =
        query.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_ascii_uppercase();
    if query.contains(';') || !matches!(&*first_word, "SELECT" | "WITH") {
        return Err(Problem::new(
            "query",
            "Give one statement that starts with SELECT or WITH, and has no semicolon.",
        ));
    }
    let keys =
        only("keys", form.required("keys")?, " ,._:\"`[]", "Give the names of columns, between commas.")?;
    let marked =
        if query.contains("--!!!PK") { query.into() } else { [WRAPPING.0, query, WRAPPING.1].concat() };
    let keys = keys.split(',').map(str::trim).filter(|key| !key.is_empty());
    out.add("query", "HTDBQuery", &Vec::from_iter([&*marked].into_iter().chain(keys)));
    Ok(())
}

pub fn read(form: &mut Form, command: &str, words: &[&str]) {
    match (command, words) {
        ("HTDBAddr", [address]) => {
            let (address, login) = Login::take_from(address);
            let (engine, place) = address.split_once("://").unwrap_or_default();
            let (host, path) = place.split_at(place.find('/').unwrap_or_default());
            let database =
                if engine == "sqlite3" { path.trim_end_matches('/') } else { path.trim_matches('/') };
            let Login { user, password } = login.unwrap_or_default();
            form.set("engine", engine);
            form.set("host", host);
            form.set("database", percent_decode_str(database).decode_utf8_lossy());
            form.set("user", user);
            form.set(SECRET, password.expose());
        }
        ("HTDBQuery", [query, keys @ ..]) => {
            let unwrapped = query.strip_prefix(WRAPPING.0).and_then(|rest| rest.strip_suffix(WRAPPING.1));
            form.set("query", unwrapped.unwrap_or(query));
            form.set("keys", keys.join(", "));
        }
        _ => {}
    }
}
