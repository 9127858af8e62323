//! The fields of the index. tantivy fixes them when the index is made.

use tantivy::schema::{FAST, Field, INDEXED, Schema};

use crate::index::Attribute;
use crate::index::term::CLONE_MARK;

/// A JSON object, since each configuration has its own attributes.
pub const ATTRIBUTES: Field = Field::from_field_id(0);

/// The key, among the attributes, of the `Access` rule of a document that is not public.
pub const ACCESS_ATTRIBUTE: &str = "access";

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
    let mut builder = Schema::builder();
    builder.add_json_field("attributes", FAST);
    for number in Number::ALL {
        match number {
            // A document is deleted by its term.
            Number::Id => builder.add_i64_field(number.name(), FAST | INDEXED),
            _ => builder.add_i64_field(number.name(), FAST),
        };
    }
    builder.build()
}

pub fn clone_mark(crc32: i32) -> String {
    format!("{CLONE_MARK}{crc32}")
}

/// An attribute's key in the JSON object. `body` has none: its copy is too long for a column.
pub fn attribute_key(attribute: &Attribute) -> Option<String> {
    (!attribute.is_body()).then(|| attribute.key())
}

/// tantivy joins the parts of a path with the byte 1.
pub fn attribute_column(key: &str) -> String {
    ["attributes\x01", key].concat()
}
