//! Turns a record of the database into a document of the index.

use percent_encoding::percent_decode_str;
use tantivy::schema::{Field, OwnedValue};

use super::words::Layout;
use crate::document::{CACHED_COPY, Content, Role, Section};
use crate::index::Attribute;
use crate::index::body::BodyBuilder;
use crate::index::commit::Settings;
use crate::index::embedded::entry::{Entry, Head};
use crate::index::embedded::schema::{
    self, ACCESS_ATTRIBUTE, ATTRIBUTES, CLONE_KEY, KEYS, Number, POPULARITY_SCALE, WORDS,
};
use crate::index::embedded::term::{Kind, Slot};
use crate::index::menus::Menus;
use crate::store::{Record, popularity};
use crate::text::Analyzer;

/// A link text counts once more each time that the pages which use it double, up to so many times.
const MAX_LINK_REPEATS: u32 = 4;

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

    pub fn prepare(&self, incoming: &Incoming) -> Prepared {
        prepare(incoming, self)
    }
}

/// A document, unpacked and split into words.
pub struct Prepared {
    pub(super) id: i64,
    fields: Vec<FieldValue>,
    /// The packed [`Entry`].
    pub(super) entry: Vec<u8>,
    /// About how much memory it takes.
    pub bytes: usize,
    /// Held until the document is indexed, to bound those that wait.
    pub room: Option<tokio::sync::OwnedSemaphorePermit>,
}

type FieldValue = (Field, OwnedValue);

impl tantivy::Document for Prepared {
    type Value<'a> = &'a OwnedValue;
    type FieldsValuesIter<'a> =
        std::iter::Map<std::slice::Iter<'a, FieldValue>, fn(&FieldValue) -> (Field, &OwnedValue)>;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        self.fields.iter().map(|(field, value)| (*field, value))
    }
}

fn prepare(incoming: &Incoming, preparer: &Preparer) -> Prepared {
    let record = &incoming.record;
    let content = record.content.unpack().unwrap_or_else(|error| {
        tracing::warn!("{}: {error}", record.url);
        Content::default()
    });
    let text_bytes = content.sections.iter().map(|section| section.text.len()).sum();
    let mut layout = Layout::new(&preparer.analyzer, preparer.settings.split_identifiers, text_bytes);
    let (mut body, mut keys) = (BodyBuilder::default(), vec![schema::id_key(incoming.id)]);
    if record.is_clone {
        keys.extend([CLONE_KEY.to_owned(), schema::clone_key(record.crc32 as i32)]);
    } else {
        if let Some(section) = content.body() {
            let dropped = incoming.menus.as_ref().map(|menus| menus.find(&content, section));
            layout.section(section, &dropped.unwrap_or_default(), Some(&mut body));
        }
        for section in content.sections.iter().filter(|section| !section.is_body()) {
            layout.section(section, &[], None);
        }
        add_outside_words(&mut layout, record, &preparer.settings);
    }
    let (terms, lengths) = (layout.terms.encode(), layout.terms.lengths());
    let terms_bytes = terms.len();

    let mut fields = vec![(WORDS, terms.into()), (ATTRIBUTES, attributes(incoming, &content))];
    fields.extend(keys.into_iter().map(|key| (KEYS, key.into())));
    fields.extend(Number::ALL.map(|number| (number.field(), value_of(number, incoming).into())));

    let stored = record.stored.iter().map(|stored| (stored.name.as_str(), stored.value.as_str()));
    let (copies, stored): (Vec<_>, _) = stored.partition(|(name, _)| name.eq_ignore_ascii_case(CACHED_COPY));
    let entry = Entry {
        head: Head { language: &content.language, is_restricted: !record.access.is_empty(), lengths },
        url: &record.url,
        size: record.size,
        crc32: record.crc32 as i32,
        tag: &record.tag,
        media_type: &content.media_type,
        stored,
        body: body.pack(),
        cached_copy: copies.first().map_or(&[], |(_, copy)| copy.as_bytes()),
    };
    let entry = postcard::to_extend(&entry, Vec::with_capacity(text_bytes / 2 + 1024));
    let entry = entry.expect("writing to memory can't fail");
    Prepared { id: incoming.id, fields, bytes: terms_bytes + entry.capacity(), entry, room: None }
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

fn value_of(number: Number, Incoming { id, record, .. }: &Incoming) -> i64 {
    match number {
        Number::Id => *id,
        Number::Site => record.site_id,
        Number::Modified => record.modified,
        Number::Popularity => (popularity(record.inlinks.pages) * f64::from(POPULARITY_SCALE)).round() as i64,
    }
}

fn attributes(Incoming { record, area, .. }: &Incoming, content: &Content) -> OwnedValue {
    let modified = jiff::Timestamp::from_second(record.modified).ok().filter(|_| record.modified != 0);
    let year =
        modified.map(|time| jiff::tz::Offset::UTC.to_datetime(time).year().to_string()).unwrap_or_default();
    let stored = record
        .stored
        .iter()
        .filter(|stored| !stored.value.is_empty() && !stored.name.eq_ignore_ascii_case(CACHED_COPY));
    let all = [
        (Attribute::Url, &record.url),
        (Attribute::Area, area),
        (Attribute::Tag, &record.tag),
        (Attribute::Category, &record.category),
        (Attribute::MediaType, &content.media_type),
        (Attribute::Language, &content.language),
        (Attribute::Year, &year),
    ];
    let all =
        all.into_iter().chain(stored.map(|stored| (Attribute::Stored(stored.name.clone()), &stored.value)));
    let keyed = all.filter_map(|(attribute, value)| Some((schema::attribute_key(&attribute)?, value)));
    // Empty values are kept, since a column without gaps is faster to read.
    let present =
        keyed.chain((!record.access.is_empty()).then(|| (ACCESS_ATTRIBUTE.to_owned(), &record.access)));
    OwnedValue::Object(present.map(|(key, value)| (key, value.as_str().into())).collect())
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
