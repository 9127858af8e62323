//! Writes the table of commands out as the reference and the man page, and tests the table.

use super::{Acts, Command, Scope, TOPICS};
use crate::config::reference::{assert_current, assert_file_current, table};
use crate::config::{Config, Program};
use crate::usage::{add_section, inlines};

const DESCRIPTION: &str = "`indexer.conf` says what `indexer` crawls and what it keeps. The lines between \
    `<!--variables` and `-->` in `search.htm` have the same syntax, and each program accepts the other's commands.\n\n\
    A line is a command's name and its arguments, between spaces or tabs. Names and keywords ignore case. \
    A line that starts with `#` is a comment, and one that ends in a backslash goes on in the next. An argument \
    with spaces needs single or double quotes. `$(NAME)` is a variable, and `$(ENV.NAME)` one of the environment.\n\n\
    A FLAG is `yes` or `no`. A PERIOD is seconds, or terms such as `4h30M`, with the units `s`, `M` (minute), `h`, \
    `d`, `m` (30 days) and `y`. A PATTERN has the wildcards `*` and `?`, and must match the whole text. The \
    KEYWORD `Regex` makes it a POSIX extended expression, `NoMatch` inverts it, and `NoCase` makes it heed letter case.\n\n\
    The scope of a command is `global` if its last value counts, `list` if it adds to a list whose first match wins, \
    `below` if it applies to the servers below it, `next` if only to the next server, and `archive` if to the \
    archive that it stands in.";

impl Command {
    fn synopsis(&self) -> String {
        format!("{} {}", self.name, self.arguments).trim_end().into()
    }

    fn scope_name(&self) -> &'static str {
        match self.scope {
            Scope::Global => "global",
            Scope::List => "list",
            Scope::Forward => "below",
            Scope::Next => "next",
            Scope::Archive => "archive",
            Scope::Here => "here",
        }
    }

    fn files(&self) -> &'static str {
        match self.acts {
            Acts::Indexer => "indexer.conf",
            Acts::Search => "search.htm",
            Acts::Both | Acts::Nowhere => "both",
        }
    }
}

/// Neighbours with one description share an entry.
fn entries(commands: &[Command]) -> impl Iterator<Item = (String, &Command)> {
    commands.chunk_by(|one, next| one.doc == next.doc).map(|alike| {
        let name = |it: &Command| if it.acts == Acts::Nowhere { it.name.into() } else { it.synopsis() };
        (alike.iter().map(|it| format!("`{}`", name(it))).collect::<Vec<_>>().join(", "), &alike[0])
    })
}

#[test]
fn the_reference_is_current() {
    let topics = TOPICS.iter().map(|(title, commands)| {
        let rows = entries(commands);
        let table = match commands[0].acts {
            Acts::Nowhere => table(&["commands", "why"], rows.map(|(names, it)| [names, it.doc.into()])),
            _ => table(
                &["command", "file", "scope", "default", "effect"],
                rows.map(|(names, it)| {
                    [&names, it.files(), it.scope_name(), it.default, it.doc].map(String::from)
                }),
            ),
        };
        format!("### {title}\n\n{table}")
    });
    assert_current("docs/commands.md", "commands", &topics.collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_man_page_is_current() {
    let mut page = roff::Roff::new();
    page.control("TH", ["INDEXER.CONF", "5", "\"\"", "Poisk", "File Formats"]);
    add_section(&mut page, "Name", "indexer.conf - the commands of Poisk's crawler and search templates");
    add_section(&mut page, "Description", DESCRIPTION);
    for (title, commands) in TOPICS {
        page.control("SH", [&*title.to_uppercase()]);
        for (names, command) in entries(commands) {
            page.control("TP", []).text(inlines(&names)).text(inlines(command.doc));
            if command.acts != Acts::Nowhere {
                let default = if command.default.is_empty() { "" } else { "; default: " };
                let (files, scope) = (command.files(), command.scope_name());
                page.text(inlines(&format!("(File: {files}; scope: {scope}{default}{}.)", command.default)));
            }
        }
    }
    add_section(&mut page, "See also", "`indexer`(1), `poisk`(1), `search-cgi`(1)");
    assert_file_current("man/indexer.conf.5", &page.render());
}

#[test]
fn each_name_is_declared_once() {
    for command in Command::all() {
        assert!(std::ptr::eq(Command::find(command.name).unwrap(), command), "{}", command.name);
    }
}

#[test]
fn a_stated_default_is_the_real_one() {
    let settings = |line: &str| {
        let config = Config::parse(&format!("{line}\nServer http://h/"), Program::Indexer).ok()?;
        let Config { servers, indexer, mut search, words, .. } = config;
        // These two are unset by default, and then act as stated.
        (search.browser_charset, search.group_by_site) = (None, None);
        Some(format!("{:?}", (&servers[0].settings, indexer, search, words)))
    };
    let is_value = |it: &&Command| !it.default.is_empty() && it.default.chars().all(char::is_alphanumeric);
    for command in
        Command::all().filter(is_value).filter(|it| !["none", "automatic", "public"].contains(&it.default))
    {
        assert_eq!(
            settings(&format!("{} {}", command.name, command.default)),
            settings(""),
            "{}",
            command.name
        );
    }
}
