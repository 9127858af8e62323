//! Documents with pages and properties: PDF, office files and RTF.
//!
//! Each reader fills a [`Paper`]. They run only in the child process of `worker`, so that a bad
//! file costs nothing but itself.

mod cells;
mod compound;
mod doc;
mod package;
mod pdf;
mod ppt;
mod rtf;
#[cfg(test)]
mod tests;
mod worker;
mod xls;

pub(super) use worker::read as read_apart;
pub use worker::serve_if_asked;

use encoding_rs::{Encoding, WINDOWS_1252};
use serde::{Deserialize, Serialize};

use super::blocks::cut;
use super::draft::Draft;
use super::{date, language};
use crate::config;
use crate::document::Role;

/// Of a title, a list of keywords and the like, in bytes.
const LONGEST_PROPERTY: usize = 16 << 10;

/// The text and properties of one file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Paper {
    paragraphs: Vec<Paragraph>,
    properties: Vec<(Property, String)>,
    /// How many more bytes of text it takes.
    room: usize,
    pub truncated: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct Paragraph {
    text: String,
    is_heading: bool,
    /// From 1, in a format whose viewers can open a page.
    page: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Property {
    Title,
    Author,
    Subject,
    Keywords,
    Language,
    /// This and the next are in a form that `date::parse` reads.
    Created,
    Modified,
}

/// What is wrong with a file.
#[derive(Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Fault {
    #[error("the file is locked with a password")]
    Encrypted,
    #[error("the file is damaged, or not of the type that it claims ({0})")]
    Damaged(String),
    #[error("the file unpacks to far more than a document would")]
    Inflates,
    #[error("the file is from before Office 97; convert it, or name a parser with Mime")]
    TooOld,
}

impl Fault {
    fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// Reads a file in this process, keeping `limit` bytes of text. Its first bytes choose the reader,
/// since an RTF or a DOCX is often saved as `.doc`.
fn read(bytes: Vec<u8>, limit: usize) -> Result<Paper, Fault> {
    let mut paper = Paper { room: limit, ..Paper::default() };
    match bytes[..] {
        [b'P', b'K', ..] => package::read(&bytes, &mut paper)?,
        [0xD0, 0xCF, ..] => compound::read(&bytes, &mut paper)?,
        _ if rtf::is_rtf(&bytes) => rtf::read(&bytes, &mut paper),
        _ if pdf::is_pdf(&bytes) => pdf::read(bytes, &mut paper)?,
        _ => return Err(Fault::damaged("it starts as no known format does")),
    }
    Ok(paper)
}

impl Paper {
    fn add(&mut self, text: &str, is_heading: bool) {
        self.add_on_page(text, is_heading, None);
    }

    fn add_on_page(&mut self, text: &str, is_heading: bool, page: Option<usize>) {
        let text = text.trim();
        if self.truncated || text.is_empty() {
            return;
        }
        self.truncated = text.len() > self.room;
        self.paragraphs.push(Paragraph { text: cut(text, self.room).to_owned(), is_heading, page });
        self.room = self.room.saturating_sub(text.len() + 1);
    }

    fn set(&mut self, property: Property, value: &str) {
        let value = value.trim_matches(|c| c <= ' ');
        if !value.is_empty() {
            self.properties.retain(|(known, _)| *known != property);
            self.properties.push((property, cut(value, LONGEST_PROPERTY).to_owned()));
        }
    }

    fn get(&self, property: Property) -> Option<&str> {
        self.properties.iter().find(|(known, _)| *known == property).map(|(_, value)| value.as_str())
    }

    /// Writes it to the sections that a web page's title, body and `meta` tags would fill.
    pub fn write_to(&self, draft: &mut Draft) {
        let opening_heading = || self.paragraphs.iter().take(5).find(|it| it.is_heading).map(|it| &*it.text);
        draft.add("title", self.get(Property::Title).or_else(opening_heading).unwrap_or_default());
        for (property, section) in [
            (Property::Author, "meta.author"),
            (Property::Subject, "meta.description"),
            (Property::Keywords, "meta.keywords"),
        ] {
            draft.add(section, self.get(property).unwrap_or_default());
        }
        draft.language = self.get(Property::Language).and_then(language::primary_tag);
        draft.date = [Property::Modified, Property::Created]
            .into_iter()
            .find_map(|property| date::parse(self.get(property)?).filter(|&time| time > 0));

        let Some(body) = draft.section("body") else { return };
        for Paragraph { text, is_heading, page } in &self.paragraphs {
            body.write(text.as_bytes());
            let role = if *is_heading { Role::Heading } else { Role::Text };
            body.end_block(role, page.map(|page| format!("page={page}").into()));
        }
    }
}

/// The charset of a Windows code page.
fn code_page(number: u32) -> &'static Encoding {
    let label = match number {
        1200 => "utf-16le",
        10000 => "macintosh",
        10007 => "x-mac-cyrillic",
        20866 => "koi8-r",
        65001 => "utf-8",
        _ => &format!("cp{number}"),
    };
    config::charset(label).unwrap_or(WINDOWS_1252)
}

/// Whether a style's English name, which files keep in any language, is that of a heading.
fn is_heading_style(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    name == "title" || name.strip_prefix("heading").is_some_and(|level| level.trim().parse::<u8>().is_ok())
}
