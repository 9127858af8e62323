//! The seam that every format writes to.

use super::blocks::Blocks;
use super::robots::Robots;
use super::{html, metadata};
use crate::config::{Config, Markup, ServerSettings};
use crate::document::Link;

/// What has been read of a document. Text for a section that nobody declared is dropped.
pub(super) struct Draft<'a> {
    pub config: &'a Config,
    pub settings: &'a ServerSettings,
    /// One for each of the configuration's sections.
    pub texts: Vec<Blocks>,
    pub links: Vec<Link>,
    pub base: Option<String>,
    pub canonical: Option<String>,
    pub robots: Robots,
    /// The language that the document itself names.
    pub language: Option<String>,
    /// When it was last changed, by its own account, in Unix time.
    pub date: Option<i64>,
    pub metadata: Vec<metadata::Entry>,
    /// The operator picked the body's text.
    pub selected: bool,
}

impl<'a> Draft<'a> {
    pub fn new(config: &'a Config, settings: &'a ServerSettings) -> Self {
        Self {
            config,
            settings,
            texts: config.sections.iter().map(|_| Blocks::default()).collect(),
            links: Vec::new(),
            base: None,
            canonical: None,
            robots: Robots::default(),
            language: None,
            date: None,
            metadata: Vec::new(),
            selected: false,
        }
    }

    /// The place in `texts` of a section that takes the document's own text rather than a pattern's.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.config.sections.iter().position(|it| it.name.eq_ignore_ascii_case(name) && it.pattern.is_none())
    }

    /// The places of the sections `PREFIX` + `X`, each with its `X`.
    pub fn family(&self, prefix: &'a str) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        self.config.sections.iter().enumerate().filter_map(move |(place, section)| {
            let (start, member) = section.name.split_at_checked(prefix.len())?;
            (start.eq_ignore_ascii_case(prefix) && section.pattern.is_none()).then_some((place, member))
        })
    }

    pub fn section(&mut self, name: &str) -> Option<&mut Blocks> {
        self.find(name).map(|place| &mut self.texts[place])
    }

    /// Adds one block of text as it is.
    pub fn add(&mut self, name: &str, text: &str) {
        if let Some(section) = self.section(name) {
            section.add(text);
        }
    }

    pub fn add_if_empty(&mut self, name: &str, text: &str) {
        if let Some(section) = self.section(name).filter(|section| section.position() == 0) {
            section.add(text);
        }
    }

    /// Adds a value, such as a column's, that has the markup which its `Section` line names.
    pub fn add_value(&mut self, name: &str, value: &str) {
        let Some(place) = self.find(name) else { return };
        match self.config.sections[place].markup {
            Markup::Text => self.texts[place].add(value),
            Markup::Html => self.texts[place].append(html::without_tags(value)),
            Markup::Wiki => self.texts[place].append(html::without_tags(&without_brackets(value))),
        }
    }
}

/// Turns `[a:b:shown]` into `shown`, and drops other bracketed text.
fn without_brackets(mut wiki: &str) -> String {
    let mut text = String::with_capacity(wiki.len());
    while let Some((before, rest)) = wiki.split_once('[')
        && let Some((inside, after)) = rest.split_once(']')
    {
        text.extend([before, inside.splitn(3, ':').nth(2).unwrap_or(" ")]);
        wiki = if inside.starts_with('[') { after.strip_prefix(']').unwrap_or(after) } else { after };
    }
    text + wiki
}
