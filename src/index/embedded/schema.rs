//! The fields of the index. tantivy fixes them when the index is made.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tantivy::schema::{FAST, Field, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions};

use crate::index::Attribute;

pub const TOKENIZER: &str = "poisk";

pub const WORDS: Field = Field::from_field_id(0);
/// Terms by which a document is replaced, and by which clones are found.
pub const KEYS: Field = Field::from_field_id(1);
/// A JSON object, since each configuration has its own attributes.
pub const ATTRIBUTES: Field = Field::from_field_id(2);

/// The key, among the attributes, of the `Access` rule of a document that is not public.
pub const ACCESS_ATTRIBUTE: &str = "access";

/// The key of every document that is a clone, and so has no words.
pub const CLONE_KEY: &str = "clone";

/// The columns of numbers.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Id,
    Site,
    Modified,
    /// In hundred-thousandths.
    Popularity,
}

pub const POPULARITY_SCALE: f32 = 100_000.0;

impl Number {
    pub const ALL: [Self; 4] = [Self::Id, Self::Site, Self::Modified, Self::Popularity];

    pub fn name(self) -> &'static str {
        ["id", "site", "modified", "popularity"][self as usize]
    }

    pub fn field(self) -> Field {
        Field::from_field_id(ATTRIBUTES.field_id() + 1 + self as u32)
    }
}

pub fn schema() -> Schema {
    let words = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_fieldnorms(false)
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let mut builder = Schema::builder();
    builder.add_text_field("words", TextOptions::default().set_indexing_options(words));
    builder.add_text_field("keys", STRING);
    builder.add_json_field("attributes", FAST);
    for number in Number::ALL {
        builder.add_i64_field(number.name(), FAST);
    }
    builder.build()
}

pub fn id_key(id: i64) -> String {
    id.to_string()
}

pub fn clone_key(crc32: i32) -> String {
    format!("{CLONE_KEY} {crc32}")
}

/// An attribute's key in the JSON object. `body` has none: its copy is too long for a column.
pub fn attribute_key(attribute: &Attribute) -> Option<String> {
    let key = match attribute {
        Attribute::Url => "url",
        Attribute::Area => "area",
        Attribute::Tag => "tag",
        Attribute::Category => "category",
        Attribute::MediaType => "type",
        Attribute::Language => "language",
        Attribute::Year => "year",
        Attribute::Stored(name) if name.eq_ignore_ascii_case("body") => return None,
        // Dots would part the column's path.
        Attribute::Stored(name) => {
            return Some(format!("_{}", utf8_percent_encode(&name.to_lowercase(), NON_ALPHANUMERIC)));
        }
    };
    Some(key.to_owned())
}

pub fn attribute_column(key: &str) -> String {
    format!("attributes.{key}")
}
