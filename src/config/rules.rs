//! The global lists: filters, aliases, types by file name and external parsers.

use encoding_rs::Encoding;

use super::{Fillable, Origin, Pattern};

/// What is done with a URL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Allow,
    Disallow,
    HrefOnly,
    CheckOnly,
    Skip,
    CheckMp3,
    CheckMp3Only,
    ImportOnly,
}

impl Method {
    pub const NAMES: [(&str, Self); 8] = [
        ("Allow", Self::Allow),
        ("Disallow", Self::Disallow),
        ("HrefOnly", Self::HrefOnly),
        ("CheckOnly", Self::CheckOnly),
        ("Skip", Self::Skip),
        ("CheckMP3", Self::CheckMp3),
        ("CheckMP3Only", Self::CheckMp3Only),
        ("ImportOnly", Self::ImportOnly),
    ];

    /// The name of its command.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

/// One pattern of an `Allow`, `Disallow` or like line.
#[derive(Clone, Debug)]
pub struct Filter {
    pub method: Method,
    /// The id of the archive that it stands in; with 0 it applies to all.
    pub archive: i64,
    pub pattern: Pattern,
    pub origin: Origin,
}

/// The command of a [`ContentFilter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContentAction {
    Index,
    NoIndex,
    Skip,
}

/// One pattern of an `IndexIf`, `NoIndexIf` or `SkipIf` line.
#[derive(Clone, Debug)]
pub struct ContentFilter {
    pub action: ContentAction,
    /// The id of the archive that it stands in; with 0 it applies to all.
    pub archive: i64,
    /// The text to test. A bare name has become `${NAME}`.
    pub subject: Fillable,
    pub pattern: Pattern,
    pub origin: Origin,
}

/// An `Alias` or `ReverseAlias` line.
#[derive(Clone, Debug)]
pub struct Alias {
    /// A prefix or a regular expression.
    pub from: Pattern,
    /// As written; a prefix's target is used as it is, and an expression's has `$N`.
    pub to: String,
    pub origin: Origin,
}

impl Alias {
    /// The new URL, if the alias applies. Whether it stays within the target is not checked.
    pub fn apply(&self, url: &str) -> Option<String> {
        match self.from.after_prefix(url) {
            Some(rest) => Some([&self.to, rest].concat()),
            None => Some(self.from.groups(url)?.fill(&Fillable::with_groups(&self.to))),
        }
    }
}

/// One pattern of an `AddType` or `AddEncoding` line.
#[derive(Clone, Debug)]
pub struct NameRule {
    pub pattern: Pattern,
    /// As a `Content-Type` or `Content-Encoding` header would have it.
    pub value: String,
    pub origin: Origin,
}

/// A `Mime` line.
#[derive(Clone, Debug)]
pub struct Mime {
    /// Wildcards for a type without its parameters.
    pub from: Pattern,
    /// The type of the output, in lower case and without parameters.
    pub to: String,
    /// The charset of the output.
    pub charset: Option<&'static Encoding>,
    /// A shell command line with `$1`, `$2` and `${NAME}`.
    pub command: Option<Fillable>,
    /// Text with `${NAME}` that is sent in place of the body.
    pub source: Option<Fillable>,
    pub origin: Origin,
}
