//! The fields of the index. tantivy fixes them when the index is made.

use tantivy::schema::{FAST, Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};

use crate::index::Attribute;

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
    Archive,
    Gathered,
}

impl Number {
    pub const ALL: [Self; 6] =
        [Self::Id, Self::Site, Self::Modified, Self::Popularity, Self::Archive, Self::Gathered];

    pub fn name(self) -> &'static str {
        ["id", "site", "modified", "popularity", "archive", "gathered"][self as usize]
    }

    pub fn field(self) -> Field {
        Field::from_field_id(ATTRIBUTES.field_id() + 1 + self as u32)
    }
}

pub fn schema() -> Schema {
    let indexed = |option| {
        let indexing = TextFieldIndexing::default().set_fieldnorms(false).set_index_option(option);
        TextOptions::default().set_indexing_options(indexing)
    };
    let mut builder = Schema::builder();
    builder.add_text_field("words", indexed(IndexRecordOption::WithFreqsAndPositions));
    builder.add_text_field("keys", indexed(IndexRecordOption::Basic));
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
    (!attribute.is_body()).then(|| attribute.key())
}

pub fn attribute_column(key: &str) -> String {
    format!("attributes.{key}")
}
