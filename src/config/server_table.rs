//! `ServerTable`: servers and filters that are rows in a database.

use std::path::Path;
use std::sync::Arc;

use encoding_rs::UTF_8;

use super::commands::Line;
use super::loading::Loading;
use super::value::Value;
use super::{
    BadValue, Command, Config, DbAddr, Error, Loader, Origin, Problem, Program, Scope, ServerSettings,
    syntax, without_passwords,
};

/// A `ServerTable` line.
#[derive(Clone, Debug)]
pub struct ServerTable {
    pub database: DbAddr,
    /// The name of the table shaped like `server`: letters, digits, `_` and `.`.
    pub table: String,
    /// The same for the one shaped like `srvinfo`.
    pub info_table: String,
    pub origin: Origin,
    settings: Arc<ServerSettings>,
    servers_before: usize,
    filters_before: usize,
}

/// An enabled row of a [`ServerTable`].
#[derive(Clone, Debug, Default)]
pub struct TableRow {
    /// `S` for a server, `F` for a filter.
    pub command: String,
    /// A URL or a pattern.
    pub url: String,
    /// Names and values: its rows in the second table, and its `Tag`, `Category` and `ServerWeight`.
    pub settings: Vec<(String, String)>,
}

/// Notes the table; its rows are read later.
pub(super) fn record(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let (place, options) = line.word(0).split_once('?').unwrap_or((line.word(0), ""));
    let (database, table) = place.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
    let info_table = options.split('&').filter_map(|option| option.split_once('='));
    let info_table = info_table
        .filter(|(name, _)| name.eq_ignore_ascii_case("srvinfo"))
        .map(|(_, table)| table)
        .next_back();
    let name = |name: &str| match !name.is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
    {
        true => Ok(name.to_owned()),
        false => Err(BadValue("the address must end in the name of a table: letters, digits and _".into())),
    };
    let mut settings = ServerSettings::clone(&loading.next_server);
    settings.drop_credentials();
    let config = &mut loading.config;
    config.server_tables.push(ServerTable {
        database: Value::read(&format!("{database}/{}{options}", if options.is_empty() { "" } else { "?" }))?,
        table: name(table)?,
        info_table: name(info_table.unwrap_or("srvinfo"))?,
        origin: line.origin.clone(),
        settings: settings.into(),
        servers_before: config.servers.len(),
        filters_before: config.filters.len(),
    });
    Ok(())
}

impl Config {
    /// Puts the rows of each `ServerTable` among the servers and filters, in its line's place.
    pub fn load_server_tables<E: From<Error>>(
        &mut self,
        mut rows: impl FnMut(&ServerTable) -> Result<Vec<TableRow>, E>,
    ) -> Result<(), E> {
        if self.server_tables.is_empty() {
            return Ok(());
        }
        // From the last, so that the places of the others stay true.
        while let Some(table) = self.server_tables.pop() {
            let mut loading = Loading::new(Loader::new(Program::Indexer), UTF_8);
            let file: Arc<Path> = Path::new(&format!("{}, table {}", table.origin, table.table)).into();
            for (line, row) in (1..).zip(rows(&table)?) {
                let origin = Origin { file: file.clone(), line, text: without_passwords(&row.url).into() };
                loading.next_server = table.settings.clone();
                row.run(&mut loading, &origin).map_err(|problem| Error { origin, problem })?;
            }
            self.servers.splice(table.servers_before..table.servers_before, loading.config.servers);
            self.filters.splice(table.filters_before..table.filters_before, loading.config.filters);
        }
        self.anchor_mirrors();
        self.access_errors().into_iter().next().map_or(Ok(()), |error| Err(error.into()))
    }
}

impl TableRow {
    /// Runs the commands that the row stands for.
    fn run(&self, loading: &mut Loading, origin: &Origin) -> Result<(), Problem> {
        for (name, value) in self.settings.iter().filter(|(_, value)| !value.is_empty()) {
            if let Some(command) =
                Command::find(name).filter(|it| matches!(it.scope, Scope::Forward | Scope::Next))
            {
                // A single value needs no quotes here.
                let words = if command.arguments.ends_with("...") {
                    syntax::arguments(value.trim())
                } else {
                    vec![&**value]
                };
                command.check_count(&words)?;
                loading.run(&Line { command, words: &words, origin })?;
            }
        }
        let (name, mut words) = self.command_and_keywords();
        words.retain(|keyword| !keyword.is_empty());
        words.push(&self.url);
        words.extend(self.setting("Alias").filter(|_| !self.is_filter()));
        let command = Command::find(name).filter(|command| !self.is_filter() || command.is_filter());
        let command = command.ok_or_else(|| BadValue::is_not(name, "a method, such as Allow or Disallow"))?;
        loading.run(&Line { command, words: &words, origin })
    }

    fn command_and_keywords(&self) -> (&str, Vec<&str>) {
        let method = self.setting("Method").unwrap_or("Allow");
        let case = if self.setting("case_sense") == Some("0") { "NoCase" } else { "" };
        let negation = if self.setting("nomatch") == Some("1") { "NoMatch" } else { "" };
        let extent = match self.setting("Follow") {
            Some("0") => "page",
            Some("1") | None => "path",
            Some("2") => "site",
            Some("3") => "world",
            Some(word) => word,
        };
        let kind = match self.setting("match_type") {
            Some("4") => "Regex",
            Some("5") => "String",
            _ => "",
        };
        match (self.is_filter(), kind) {
            (true, _) => (self.setting("Arg").unwrap_or(method), vec![case, negation, kind]),
            (false, "") => ("Server", vec![method, extent, case]),
            (false, _) => ("Realm", vec![method, extent, case, negation, kind]),
        }
    }

    fn is_filter(&self) -> bool {
        self.command.trim().eq_ignore_ascii_case("F")
    }

    fn setting(&self, name: &str) -> Option<&str> {
        let found =
            self.settings.iter().rfind(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_empty());
        found.map(|(_, value)| value.as_str())
    }
}
