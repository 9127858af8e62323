//! The table of commands. It drives the loader, `poisk check` and the reference.
//!
//! To add a command, give its setting a field, and add a row to the file of its topic.

mod archives;
mod basics;
mod crawling;
mod documents;
mod fetching;
mod foreign;
mod keywords;
mod lookup;
#[cfg(test)]
mod manual;
mod obsolete;
mod searching;
mod section;
mod servers;

use std::borrow::Cow;

pub(super) use foreign::unknown_command;

use super::loading::Loading;
use super::secret::{splits_password, without_password};
use super::syntax;
use super::{BadValue, Config, Origin, Problem, Program, SearchSettings, ServerSettings, without_passwords};

/// The commands under their headings in the reference.
static TOPICS: [(&str, &[Command]); 15] = [
    ("Files, databases and the log", basics::BASICS),
    ("What is crawled", servers::RULES),
    ("Archives", archives::ARCHIVES),
    ("When and how far", crawling::SCHEDULE),
    ("Requests", crawling::REQUESTS),
    ("Form logins and certificates", fetching::LOGINS),
    ("Fetching plugins", fetching::PLUGINS),
    ("Database sources and mirrors", crawling::SOURCES),
    ("Types, parsers and charsets", documents::FORMATS),
    ("What is indexed", documents::INDEXING),
    ("Words", documents::WORDS),
    ("Queries", searching::QUERIES),
    ("Results", searching::RESULTS),
    ("Pages", searching::PAGES),
    ("Accepted, with no effect", obsolete::OBSOLETE),
];

/// A row of the table.
#[derive(Debug)]
pub struct Command {
    pub name: &'static str,
    /// The synopsis, which also says how many there are: `[` starts optional ones, `...` repeats.
    pub arguments: &'static str,
    /// The fewest and the most arguments.
    counts: (usize, usize),
    pub scope: Scope,
    pub acts: Acts,
    pub default: &'static str,
    pub doc: &'static str,
    pub(super) handler: Handler,
    /// What it does to a search, if a template's operator block may do so too.
    pub(super) setting: Option<Setter<SearchSettings>>,
    /// Its arguments may hold a password, so no message shows them.
    is_secret: bool,
    /// The handler gets `$(NAME)` as written.
    pub(super) expands_itself: bool,
}

/// What a command applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The last value counts, wherever it stands.
    Global,
    /// It adds to a list.
    List,
    /// Every later server takes it.
    Forward,
    /// The next server alone takes it.
    Next,
    /// It applies to the archive that it stands in, else to the default one.
    Archive,
    /// It acts on the lines below it.
    Here,
}

/// The programs in whose file a command has an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acts {
    Indexer,
    Search,
    Both,
    Nowhere,
}

impl Acts {
    pub fn includes(self, program: Program) -> bool {
        matches!(
            (self, program),
            (Self::Both, _) | (Self::Indexer, Program::Indexer) | (Self::Search, Program::Search)
        )
    }
}

type Setter<T> = fn(&mut T, &str) -> Result<(), BadValue>;
type LineHandler = fn(&mut Loading, &Line) -> Result<(), Problem>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Handler {
    None,
    Global(Setter<Config>),
    Forward(Setter<ServerSettings>),
    Line(LineHandler),
}

/// A command with its arguments.
pub(super) struct Line<'a> {
    pub command: &'static Command,
    pub words: &'a [&'a str],
    pub origin: &'a Origin,
}

impl<'a> Line<'a> {
    /// An argument; empty if it is left out.
    pub fn word(&self, index: usize) -> &'a str {
        self.words.get(index).copied().unwrap_or_default()
    }
}

type Text = &'static str;

/// Starts a row: a command of `indexer.conf` that does nothing yet.
const fn command(name: Text, arguments: Text, default: Text, doc: Text) -> Command {
    Command {
        name,
        arguments,
        counts: counts(arguments),
        scope: Scope::Global,
        acts: Acts::Indexer,
        default,
        doc,
        handler: Handler::None,
        setting: None,
        is_secret: false,
        expands_itself: false,
    }
}

/// How many arguments a synopsis asks for, and how many it allows.
const fn counts(synopsis: Text) -> (usize, usize) {
    let (mut least, mut most, mut depth) = (0, 0_usize, 0);
    let (mut rest, mut starts_word) = (synopsis.as_bytes(), true);
    while let [byte, after @ ..] = rest {
        match rest {
            [b'[', ..] => depth += 1,
            [b']', ..] => depth -= 1,
            [b'.', b'.', b'.', ..] => most = usize::MAX,
            _ => {}
        }
        if starts_word {
            least += (depth == 0) as usize;
            most = most.saturating_add(1);
        }
        (rest, starts_word) = (after, *byte == b' ');
    }
    (least, most)
}

/// The parts of a row.
impl Command {
    const fn global(self, handler: Setter<Config>) -> Self {
        Self { handler: Handler::Global(handler), ..self }
    }

    const fn forward(self, handler: Setter<ServerSettings>) -> Self {
        Self { scope: Scope::Forward, handler: Handler::Forward(handler), ..self }
    }

    const fn list(self, handler: LineHandler) -> Self {
        self.line(Scope::List, handler)
    }

    const fn line(self, scope: Scope, handler: LineHandler) -> Self {
        Self { scope, handler: Handler::Line(handler), ..self }
    }

    const fn setting(self, setting: Setter<SearchSettings>) -> Self {
        let acts = if matches!(self.handler, Handler::None) { Acts::Search } else { Acts::Both };
        Self { acts, setting: Some(setting), ..self }
    }

    const fn acts(self, acts: Acts) -> Self {
        Self { acts, ..self }
    }

    const fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }
}

impl Command {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TOPICS.iter().flat_map(|(_, commands)| *commands)
    }

    pub(super) fn takes_rest_of_line(&self) -> bool {
        self.arguments == searching::REST_OF_LINE
    }

    /// Whether the commands that bind forward bind to it.
    pub fn is_server(&self) -> bool {
        matches!(self.name, "Server" | "Realm" | "Subnet" | "ServerTable")
    }

    pub(super) fn is_filter(&self) -> bool {
        super::Method::NAMES.iter().any(|(name, _)| *name == self.name)
    }

    /// Whether its effect can be kept within an archive.
    pub(super) fn fits_archive(&self) -> bool {
        match self.scope {
            Scope::Global => self.acts == Acts::Nowhere,
            Scope::List => {
                self.is_server()
                    || self.is_filter()
                    || matches!(
                        self.name,
                        "URL" | "IndexIf" | "NoIndexIf" | "SkipIf" | "DBAddr" | "IndexAddr"
                    )
            }
            Scope::Here => self.name != "DBListFree",
            Scope::Forward | Scope::Next | Scope::Archive => true,
        }
    }

    /// Whether `$(NAME)` gives its value.
    pub(super) fn sets_variable(&self) -> bool {
        self.scope == Scope::Global || self.setting.is_some()
    }

    /// A line of this command as it may be shown.
    pub(super) fn shown<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !self.is_secret && !text.contains('@') {
            return text.trim_ascii().into();
        }
        let words = syntax::arguments(text.trim_ascii());
        if self.is_secret || splits_password(&words) {
            return format!("{} ***", self.name).into();
        }
        let masked = words
            .into_iter()
            .fold(text.into(), |text: String, word| text.replace(word, &without_password(word)));
        without_passwords(masked.trim_ascii()).into_owned().into()
    }

    pub(super) fn check_count(&self, words: &[&str]) -> Result<(), BadValue> {
        let (least, most) = self.counts;
        match words.get(most) {
            Some(word) => Err(self.too_many(word)),
            None if words.len() < least => Err(self.too_few()),
            None => Ok(()),
        }
    }

    pub(super) fn too_few(&self) -> BadValue {
        BadValue(format!("too few arguments; write {} {}", self.name, self.arguments))
    }

    fn too_many(&self, word: &str) -> BadValue {
        let shown = if self.is_secret { "***".into() } else { without_password(word) };
        let advice = match word.starts_with('#') {
            true => "a comment needs a line of its own".into(),
            false => format!("write {} {}", self.name, self.arguments),
        };
        BadValue(format!("too many arguments, from '{shown}' on; {}", advice.trim_end()))
    }
}
