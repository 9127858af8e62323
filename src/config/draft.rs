//! Files of commands that a program writes. Any text can be an argument, and is read back as it was.
//!
//! A checksum tells such a file from one that a person has written or edited, which is never replaced.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::expansion::character;
use super::{Command, syntax};

const HEAD: &str = "# Written by poisk panel. Edit it, and the panel will only show it. Checksum: ";
/// It overrides the `LocalCharset` of the file that includes this one.
const BOM: char = '\u{feff}';

/// Commands with their arguments.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Draft(Vec<(&'static str, Vec<String>)>);

/// Whose file it is.
pub enum Managed {
    Missing,
    /// It is as [`Draft::save`] left it.
    Own(Draft),
    /// A person wrote it, or has edited it since.
    Edited,
}

impl Managed {
    pub fn read(path: &Path) -> io::Result<Self> {
        match fs::read(path) {
            Ok(bytes) => {
                Ok(str::from_utf8(&bytes).ok().and_then(Draft::parse).map_or(Self::Edited, Self::Own))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::Missing),
            Err(error) => Err(naming(path, "read", &error)),
        }
    }
}

impl Draft {
    pub fn command(&mut self, name: &'static str, arguments: impl IntoIterator<Item = impl Into<String>>) {
        self.0.push((name, arguments.into_iter().map(Into::into).collect()));
    }

    pub fn commands(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        self.0.iter().map(|(name, arguments)| (*name, arguments.as_slice()))
    }

    /// The whole file. Its first line is a comment, and each command takes one line.
    pub fn text(&self) -> String {
        let mut lines = String::new();
        for (name, arguments) in self.commands() {
            lines += name;
            arguments.iter().for_each(|text| lines.extend([" ", &argument(text)]));
            lines.push('\n');
        }
        let mark = if lines.is_ascii() { String::new() } else { BOM.into() };
        format!("{mark}{HEAD}{:08x}\n{lines}", crc32fast::hash(lines.as_bytes()))
    }

    /// `None` unless `text` is just what [`Self::text`] gives.
    fn parse(text: &str) -> Option<Self> {
        let mut draft = Self::default();
        for (_, line) in syntax::commands(text.trim_start_matches(BOM), 1) {
            let (name, rest) = syntax::split_name(&line);
            draft.command(Command::find(name)?.name, syntax::arguments(rest).into_iter().map(unescaped));
        }
        (draft.text() == text).then_some(draft)
    }

    /// Replaces the file in one step, unless it is a person's. Only its owner can read a `private` one.
    pub fn save(&self, path: &Path, private: bool) -> io::Result<()> {
        if let Managed::Edited = Managed::read(path)? {
            return Err(io::Error::other(format!(
                "{} was edited by hand, and is left as it is",
                path.display()
            )));
        }
        replace_file(path, &self.text(), private)
    }
}

/// Readers find the old text or the new, also after a crash. A missing folder is made.
pub(crate) fn replace_file(path: &Path, text: &str, private: bool) -> io::Result<()> {
    let replace = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let permissions = Permissions::from_mode(if private { 0o600 } else { 0o644 });
        let mut file =
            tempfile::Builder::new().suffix(".new").permissions(permissions).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        fs::File::open(folder)?.sync_all()
    };
    replace().map_err(|error| naming(path, "write", &error))
}

fn naming(path: &Path, verb: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("can't {verb} {}: {error}", path.display()))
}

/// One argument that can start no variable, line or further argument.
fn argument(text: &str) -> String {
    let quote = if text.contains('"') && !text.contains('\'') { '\'' } else { '"' };
    let mut written = String::new();
    for (at, c) in text.char_indices() {
        let starts_variable = ["$(", "$%("].iter().any(|start| text[at..].starts_with(start));
        if starts_variable || c == quote || c.is_control() {
            written += &format!("$(U+{:04X})", u32::from(c));
        } else {
            written.push(c);
        }
    }
    let needs_quotes = text.is_empty() || text.contains([' ', '"', '\'']) || text.ends_with('\\');
    if needs_quotes { format!("{quote}{written}{quote}") } else { written }
}

fn unescaped(argument: &str) -> String {
    let mut parts = argument.split("$(");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (name, rest) in parts.filter_map(|part| part.split_once(')')) {
        text.extend(character(name).into_iter().chain(rest.chars()));
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::config::{Config, Program};

    const AWKWARD: &str =
        r#"(\$\(|\$%\(|U\+0041|ENV\.HOME|FILE:x|[$()%"'\\# \t\r\n\x0c\x00é\u{feff}\u{85}a]|\PC){0,12}"#;

    proptest! {
        #![proptest_config(crate::fuzz::seeded(512))]

        #[test]
        fn the_loader_reads_back_exactly_what_was_typed(name in AWKWARD, value in AWKWARD) {
            let mut draft = Draft::default();
            draft.command("LoginForm", ["http://h/"]);
            draft.command("LoginField", [&name, &value]);
            draft.command("Access", ["public"]);
            draft.command("Server", ["http://h/"]);
            let config = Config::parse(&draft.text(), Program::Indexer).unwrap();
            prop_assert_eq!(config.statements.len(), 4);
            let (read_name, read_value) = &config.servers[0].settings.form_login.as_ref().unwrap().fields[0];
            prop_assert_eq!((read_name, read_value.expose()), (&name, value.as_str()));
            prop_assert!(Draft::parse(&draft.text()) == Some(draft));
        }
    }

    #[test]
    fn its_text_holds_under_another_charset() {
        let dir = tempfile::tempdir().unwrap();
        let mut draft = Draft::default();
        draft.command("Tag", ["цапля"]);
        draft.save(&dir.path().join("own.conf"), false).unwrap();
        fs::write(dir.path().join("main.conf"), "LocalCharset koi8-r\nInclude own.conf\nServer http://h/")
            .unwrap();
        assert_eq!(Config::load(&dir.path().join("main.conf")).unwrap().servers[0].settings.tag, "цапля");
    }

    #[test]
    fn a_file_that_a_person_touched_is_never_replaced() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("new/own.conf");
        let mut draft = Draft::default();
        draft.command("MaxHops", ["3"]);
        draft.save(&path, true).unwrap();
        draft.save(&path, true).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        for edited in
            [draft.text().replace("Hops 3", "Hops 4"), draft.text() + "# note\n", "MaxHops 3\n".into()]
        {
            fs::write(&path, &edited).unwrap();
            assert!(draft.save(&path, true).is_err());
            assert_eq!(fs::read_to_string(&path).unwrap(), edited);
        }
    }
}
