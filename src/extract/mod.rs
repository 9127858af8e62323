//! One module a format: bytes in, blocks of text and links out.
//!
//! `reading` takes a reply through its coding, type, external parser and charset to a format,
//! which writes to a `Draft`; `sections` then makes the declared sections of that. All of it is
//! blocking, and only external parsers and the child process of `paper` touch anything but memory.
//!
//! A new format is a module with a `read` function, a variant of `Format`, and an arm in `reading`.

mod blocks;
mod charset;
mod coding;
mod draft;
mod error;
mod external;
mod format;
mod guess;
mod html;
mod language;
mod markdown;
mod message;
mod metadata;
pub mod mp3;
mod paper;
mod plain;
mod reading;
mod robots;
mod sections;
#[cfg(test)]
mod tests;
mod variables;
mod xml;

pub use coding::{Unpacked, unpack};
pub use error::Error;
pub use paper::{Fault, serve_if_asked};
pub use variables::Variables;

use std::borrow::Cow;

use encoding_rs::UTF_8;

use crate::config::{Config, ContentAction, ServerSettings};
use crate::document::{Content, Link, Section, Stored};
use crate::source::{self, Body, Reply, date};
use crate::url::Url;
use format::{Format, Labels, media_type};
use reading::Reading;
use robots::Robots;
use sections::Sections;

/// A fetched document.
pub struct Input<'a> {
    /// The public URL.
    pub url: &'a Url,
    /// The same, or what an alias made of it.
    pub fetched_url: &'a Url,
    pub settings: &'a ServerSettings,
    pub hops: u32,
    /// Without a body it gives only the sections of its address and headers.
    pub reply: &'a Reply,
    /// The section names and texts that `SQLImportSection` found.
    pub imported: &'a [(String, String)],
    /// The document's `.sbm` file.
    pub side_file: Option<&'a [u8]>,
}

/// What is to become of a document's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Index,
    /// It has no words or sections, but its links are followed.
    NoIndex(Objector),
    /// The reply is thrown away, links too, and the earlier text stays.
    Skip,
}

/// What keeps a document's text out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objector {
    /// `Index no` or `HrefOnly`.
    Settings,
    /// `NoIndexIf`
    Filter,
    /// Its own `noindex`.
    Page,
}

/// All that a document gave.
#[derive(Debug, Default)]
pub struct Extracted {
    pub verdict: Verdict,
    /// It has sections only if the verdict is `Index`; likewise `stored`.
    pub content: Content,
    pub stored: Vec<Stored>,
    /// As written, trimmed; none if the document forbids following them.
    pub links: Vec<Link>,
    /// `<base href>`, as written.
    pub base: Option<String>,
    /// The address that the document names as its own, as written.
    pub canonical: Option<String>,
    pub checksum: u32,
    /// Of the same text, but wide enough to tell millions of documents apart.
    pub fingerprint: u64,
    /// The Unix time that replaces the reply's `Last-Modified`.
    pub user_date: Option<i64>,
    /// Unpacking, or an external parser, gave more than `MaxDocSize`.
    pub truncated: bool,
    /// Some bytes were not of the document's charset.
    pub undecodable: bool,
    pub variables: Variables,
}

/// Reads documents as a configuration says.
#[derive(Clone, Copy)]
pub struct Extractor<'a> {
    config: &'a Config,
}

impl<'a> Extractor<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config }
    }

    pub fn extract(&self, input: &Input) -> Result<Extracted, Error> {
        Ok(self.finish(Reading::of(input, self.config)?, input.settings.index))
    }

    /// As [`Self::extract`], for a document of which only the links are wanted.
    pub fn links(&self, input: &Input) -> Result<Extracted, Error> {
        Ok(self.finish(Reading::of(input, self.config)?, false))
    }

    fn finish(&self, reading: Reading, wants_text: bool) -> Extracted {
        let Reading { input, mut draft, mut variables, source, truncated, undecodable, inner_date, .. } =
            reading;
        let undeclared = metadata::apply(&mut draft);
        sections::add_from_outside(input, &variables, &mut draft);
        let mut sections =
            Sections::new(self.config, draft.texts, source.as_deref().unwrap_or(""), &mut variables);
        sections.store_undeclared(undeclared, &mut variables);
        let language = self.language(draft.language.as_deref(), &sections.indexed, &variables);
        let language = language.unwrap_or_else(|| input.settings.default_language.clone());
        variables.set("Content-Language", &language);

        variables.headers_named("X-Robots-Tag").for_each(|directives| draft.robots.read(directives));
        let robots = if input.settings.robots { draft.robots } else { Robots::default() };
        let verdict = match self.filter(&variables, input.settings.archive) {
            ContentAction::Skip => Verdict::Skip,
            _ if !wants_text => Verdict::NoIndex(Objector::Settings),
            ContentAction::NoIndex => Verdict::NoIndex(Objector::Filter),
            ContentAction::Index if robots.no_index => Verdict::NoIndex(Objector::Page),
            ContentAction::Index => Verdict::Index,
        };
        sections.store_variables(&variables);
        if verdict != Verdict::Index {
            sections.indexed.clear();
            sections.stored.clear();
        } else if let Some(source) = source.filter(|_| !robots.no_archive) {
            sections.store_cached_copy(&source);
        }

        let selected = draft.selected || self.config.section("body").is_some_and(|it| it.pattern.is_some());
        let media_type = variables.get("Content-Type").unwrap_or_default().to_owned();
        let canonical = draft.canonical.or_else(|| variables.headers_named("Link").find_map(canonical_link));
        let own_date = draft.date.filter(|_| input.reply.header("Last-Modified").is_none());
        Extracted {
            verdict,
            checksum: sections.checksum(),
            fingerprint: sections.fingerprint,
            user_date: sections.user_date.or(inner_date).or(own_date),
            content: Content { sections: sections.indexed, language, media_type, selected },
            stored: sections.stored,
            links: if robots.no_follow || verdict == Verdict::Skip { Vec::new() } else { draft.links },
            base: draft.base,
            canonical,
            truncated,
            undecodable,
            variables,
        }
    }

    /// The language of the headers, else the one that the document names, else a guess.
    fn language(&self, named: Option<&str>, sections: &[Section], variables: &Variables) -> Option<String> {
        let settings = &self.config.indexer;
        let mut stated =
            variables.get("Content-Language").into_iter().chain(named.filter(|_| settings.guesser_use_meta));
        stated.find_map(language::primary_tag).or_else(|| {
            let longest =
                sections.iter().filter(|_| settings.guess_language).max_by_key(|it| it.text.len())?;
            language::guess(&longest.text).map(String::from)
        })
    }

    /// What the first `IndexIf`, `NoIndexIf` or `SkipIf` that matches says.
    fn filter(&self, variables: &Variables, archive: i64) -> ContentAction {
        let mut filters = self.config.content_filters.iter().filter(|it| [0, archive].contains(&it.archive));
        let first = filters.find(|filter| filter.pattern.matches(&variables.fill(&filter.subject)));
        first.map_or(ContentAction::Index, |filter| filter.action)
    }
}

impl source::Reader for Extractor<'_> {
    fn has_parser(&self, head: &Reply, urls: [&Url; 2]) -> bool {
        let labels = Labels::of(head, urls, self.config);
        if let Body::Bytes(start) = &head.body
            && guess::is_wanted(labels.content_type, self.config)
        {
            // The start of a packed body tells nothing.
            return !labels.coding.is_empty()
                || guess::has_signature(start)
                || guess::content_type(head, urls, start, self.config).is_some();
        }
        let media_type = media_type(labels.content_type);
        Format::of(&media_type).is_some()
            || self.config.parsers.iter().any(|parser| parser.from.matches(&media_type))
            || self.config.sections.iter().any(|section| section.after_headers)
    }
}

/// A body as text, by its byte order mark, its `Content-Type`, its own declaration or else UTF-8.
pub fn decode<'b>(bytes: &'b [u8], content_type: &str) -> Cow<'b, str> {
    let declared = || charset::declared(bytes, Format::of(&media_type(content_type))?);
    charset::parameter(content_type, "charset").or_else(declared).unwrap_or(UTF_8).decode(bytes).0
}

/// What the `body` section of an HTML page or a plain text would hold, menus and all.
pub fn plain_text(text: &str, is_html: bool) -> String {
    if is_html { html::body_text(text).finish().text } else { blocks::folded(text.as_bytes()) }
}

/// The address that a `Link` header names as `rel="canonical"`.
fn canonical_link(header: &str) -> Option<String> {
    header.split('<').find_map(|link| {
        let (url, parameters) = link.split_once('>')?;
        let rel = parameters
            .split(';')
            .find_map(|it| it.trim().to_ascii_lowercase().strip_prefix("rel").map(String::from))?;
        rel.split(|c: char| !c.is_alphabetic()).any(|word| word == "canonical").then(|| url.trim().to_owned())
    })
}
