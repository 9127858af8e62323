//! Turns a record of the database into what any back end indexes: terms with positions, attributes
//! and an entry.

mod layout;
mod term_list;

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

pub use term_list::{Counted, TermList};

use self::layout::Layout;
use super::Attribute;
use super::body::BodyBuilder;
use super::commit::Settings;
use super::entry::{Card, Entry, Head};
use super::menus::Menus;
use super::term::{Kind, Slot};
use crate::document::{CACHED_COPY, Content, Role, Section};
use crate::store::{Record, popularity};
use crate::text::Analyzer;

/// A link text counts once more each time that the pages which use it double, up to so many times.
const MAX_LINK_REPEATS: u32 = 4;

/// Popularity is kept in hundred-thousandths.
pub const POPULARITY_SCALE: f32 = 100_000.0;

/// A document on its way into the index.
pub struct Incoming {
    pub id: i64,
    pub record: Record,
    pub area: String,
    /// `None` keeps them.
    pub menus: Option<Menus>,
}

/// Does the work on a document that needs no index, and so can run on any thread.
pub struct Preparer {
    settings: Settings,
    analyzer: Analyzer,
}

impl Preparer {
    pub fn new(settings: &Settings) -> Self {
        Self { settings: settings.clone(), analyzer: Analyzer::new(&settings.text) }
    }

    pub fn analyse<'a>(&self, incoming: &'a Incoming) -> Analysed<'a> {
        analyse(incoming, self)
    }
}

/// A document, unpacked and split into words.
pub struct Analysed<'a> {
    pub id: i64,
    pub record: &'a Record,
    /// A clone has none.
    pub terms: TermList,
    /// The packed [`Entry`].
    pub entry: Vec<u8>,
    pub language: String,
    area: &'a str,
    media_type: String,
}

impl Analysed<'_> {
    /// In parts of [`POPULARITY_SCALE`].
    pub fn popularity(&self) -> i64 {
        (popularity(self.record.inlinks.pages) * f64::from(POPULARITY_SCALE)).round() as i64
    }

    /// Those that every document has, if only empty, and then its stored sections.
    pub fn attributes(&self) -> impl Iterator<Item = (Attribute, Cow<'_, str>)> {
        let record = self.record;
        let modified = jiff::Timestamp::from_second(record.modified).ok().filter(|_| record.modified != 0);
        let year = modified.map(|time| jiff::tz::Offset::UTC.to_datetime(time).year().to_string());
        let stored = record
            .stored
            .iter()
            .filter(|stored| !stored.value.is_empty() && !stored.name.eq_ignore_ascii_case(CACHED_COPY));
        let own = [
            (Attribute::Url, Cow::from(&record.url)),
            (Attribute::Area, self.area.into()),
            (Attribute::Tag, Cow::from(&record.tag)),
            (Attribute::Category, Cow::from(&record.category)),
            (Attribute::MediaType, Cow::from(&self.media_type)),
            (Attribute::Language, Cow::from(&self.language)),
            (Attribute::Year, year.unwrap_or_default().into()),
        ];
        own.into_iter().chain(stored.map(|it| (Attribute::Stored(it.name.clone()), Cow::from(&it.value))))
    }
}

fn analyse<'a>(incoming: &'a Incoming, preparer: &Preparer) -> Analysed<'a> {
    let record = &incoming.record;
    let content = record.content.unpack().unwrap_or_else(|error| {
        tracing::warn!("{}: {error}", record.url);
        Content::default()
    });
    let text_bytes = content.sections.iter().map(|section| section.text.len()).sum();
    let mut layout = Layout::new(&preparer.analyzer, preparer.settings.split_identifiers, text_bytes);
    let mut body = BodyBuilder::with_capacity(text_bytes + text_bytes / 16);
    if !record.is_clone {
        if let Some(section) = content.body() {
            let dropped = incoming.menus.as_ref().map(|menus| menus.find(&content, section));
            layout.section(section, &dropped.unwrap_or_default(), Some(&mut body));
        }
        for section in content.sections.iter().filter(|section| !section.is_body()) {
            layout.section(section, &[], None);
        }
        add_outside_words(&mut layout, record, &preparer.settings);
    }
    let (lengths, terms) = (layout.terms.lengths(), layout.terms);

    let stored = record.stored.iter().map(|stored| (stored.name.as_str(), stored.value.as_str()));
    let (copies, stored): (Vec<_>, _) = stored.partition(|(name, _)| name.eq_ignore_ascii_case(CACHED_COPY));
    let cached_copy = copies.first().map_or(&[][..], |(_, copy)| copy.as_bytes());
    let (body, text) = body.finish();
    let entry = Entry {
        head: Head { language: &content.language, is_restricted: !record.access.is_empty(), lengths },
        card: Card {
            size: record.size,
            crc32: record.crc32 as i32,
            has_cached_copy: !cached_copy.is_empty(),
            language: &content.language,
            tag: &record.tag,
            media_type: &content.media_type,
            url: &record.url,
            stored,
        },
        body,
        text: text.as_bytes(),
        cached_copy,
    };
    let entry = postcard::to_extend(&entry, Vec::with_capacity(text_bytes + text_bytes / 8 + 1024));
    let entry = entry.expect("writing to memory can't fail");
    let Content { language, media_type, .. } = content;
    Analysed { id: incoming.id, record, terms, entry, language, area: &incoming.area, media_type }
}

/// Adds the words that aren't the document's own: of the links to it, and of its address.
fn add_outside_words(layout: &mut Layout, record: &Record, settings: &Settings) {
    if let Some(number) = settings.crosswords_section {
        let mut section = Section { number, ..Section::default() };
        record.inlinks.texts.iter().for_each(|(text, _)| section.push(text, Role::Text, None));
        layout.section(&section, &[], None);
    }
    let Some(section) = settings.body_section else { return };
    if settings.link_text {
        for (text, pages) in &record.inlinks.texts {
            for _ in 0..MAX_LINK_REPEATS.min(1 + pages.checked_ilog2().unwrap_or(0)) {
                layout.label(text, Slot { section, kind: Kind::LinkText });
            }
        }
    }
    if settings.file_names {
        layout.label(
            &percent_decode_str(file_name(&record.url)).decode_utf8_lossy(),
            Slot { section, kind: Kind::FileName },
        );
    }
}

/// The last part of the path that says something, without its extension. A bare number says nothing.
fn file_name(url: &str) -> &str {
    let address = url.split('?').next().unwrap_or(url);
    let path = address
        .split_once("://")
        .map_or(address, |(_, rest)| rest)
        .split_once('/')
        .map_or("", |(_, path)| path);
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let is_extension = |end: &str| end.len() <= 5 && end.starts_with(|c: char| c.is_ascii_alphabetic());
    let name = file.rsplit_once('.').filter(|(_, end)| is_extension(end)).map_or(file, |(name, _)| name);
    let is_folder = ["", "index", "default"].iter().any(|usual| name.eq_ignore_ascii_case(usual));
    let name = if is_folder { folders.rsplit('/').next().unwrap_or("") } else { name };
    if name.contains(char::is_alphabetic) { name } else { "" }
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn a_file_name_is_the_last_telling_part_of_the_path() {
        for (url, name) in [
            ("http://h/docs/sql-select.html?x=1", "sql-select"),
            ("http://h/docs/prices/", "prices"),
            ("http://h/docs/prices/Index.php", "prices"),
            ("http://h/release-9.6", "release-9.6"),
            ("http://h/", ""),
            ("htdb:/17", ""),
        ] {
            assert_eq!(file_name(url), name, "{url}");
        }
    }
}
