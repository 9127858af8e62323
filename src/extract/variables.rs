//! The variables of one document, for `${NAME}`.

use super::Input;
use super::format::media_type;
use crate::config::{Config, Fillable, Piece};
use crate::source::Body;

/// Names, in any letter case, and their values.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// Poisk's own. They hide headers, so that no server can forge one.
    own: Vec<(String, String)>,
    headers: Vec<(String, String)>,
}

impl Variables {
    /// What is known before the document is parsed.
    pub fn new(input: &Input) -> Self {
        let reply = input.reply;
        let mut variables = Self { own: Vec::with_capacity(16), headers: reply.headers.clone() };
        variables.set("URL", input.url.as_str());
        variables.set("Status", reply.status.to_string());
        variables.set("Hops", input.hops.to_string());
        variables.set("Tag", &input.settings.tag);
        variables.set("Content-Type", media_type(reply.header("Content-Type").unwrap_or_default()));
        if let Body::Bytes(bytes) = &reply.body {
            variables.set("Content-Length", bytes.len().to_string());
        }
        variables
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.own(name).or_else(|| self.headers_named(name).next())
    }

    /// The operator's text with the variables filled in.
    pub fn fill(&self, text: &Fillable) -> String {
        text.fill(|name| self.get(name))
    }

    /// A variable that is not just a header.
    pub(super) fn own(&self, name: &str) -> Option<&str> {
        self.own.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<String>) {
        match self.own.iter_mut().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((_, old)) => *old = value.into(),
            None => self.own.push((name.to_owned(), value.into())),
        }
    }

    /// Sets a variable as large as the body, but only if the configuration mentions it.
    pub(super) fn set_if_used(&mut self, config: &Config, name: &str, value: impl FnOnce() -> String) {
        let sources = config.sections.iter().filter_map(|it| it.pattern.as_ref()?.source.as_ref());
        let subjects = config.content_filters.iter().map(|filter| &filter.subject);
        let commands = config.parsers.iter().flat_map(|parser| parser.command.iter().chain(&parser.source));
        let mut pieces = sources
            .chain(subjects)
            .chain(commands)
            .chain(&config.indexer.custom_log)
            .flat_map(Fillable::pieces);
        let is_it = |piece: &Piece| matches!(piece, Piece::Variable(it) if it.eq_ignore_ascii_case(name));
        if pieces.any(is_it) || config.section(name).is_some_and(|section| section.length > 0) {
            self.set(name, value());
        }
    }

    /// Each value of a header.
    pub(super) fn headers_named<'v>(&'v self, name: &str) -> impl Iterator<Item = &'v str> {
        self.headers
            .iter()
            .filter(move |(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| &**value)
    }

    /// Adds the headers of a reply within the reply. They come first.
    pub(super) fn add_headers(&mut self, headers: &[(String, String)]) {
        self.headers.splice(..0, headers.iter().cloned());
    }
}
