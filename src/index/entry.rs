//! What an index keeps of each document besides its words. It is read in place.

use serde::{Deserialize, Serialize};

use super::body::Body;
use super::numbers::as_bytes;
use super::term::Slot;
use super::{Document, Hit};
use crate::document::Stored;

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry<'a> {
    #[serde(borrow)]
    pub head: Head<'a>,
    pub card: Card<'a>,
    pub body: Body<'a>,
    /// Of the body, and then its anchors.
    #[serde(serialize_with = "as_bytes")]
    pub text: &'a [u8],
    /// In Base64; empty if there is none.
    #[serde(serialize_with = "as_bytes")]
    pub cached_copy: &'a [u8],
}

/// The start of an entry: all that a segment's tables need.
#[derive(Debug, Serialize, Deserialize)]
pub struct Head<'a> {
    pub language: &'a str,
    pub is_restricted: bool,
    /// The words in each slot.
    pub lengths: Vec<(Slot, u32)>,
}

/// What a list of results shows of a document, but for its excerpt.
#[derive(Debug, Serialize, Deserialize)]
pub struct Card<'a> {
    pub size: u64,
    pub crc32: i32,
    pub has_cached_copy: bool,
    pub language: &'a str,
    pub tag: &'a str,
    pub media_type: &'a str,
    pub url: &'a str,
    pub stored: Vec<(&'a str, &'a str)>,
}

impl<'a> Card<'a> {
    /// A stored section by its name, or nothing.
    pub fn stored(&self, name: &str) -> &'a str {
        self.stored.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }

    pub fn document(&self, hit: &Hit) -> Document {
        let stored =
            self.stored.iter().map(|&(name, value)| Stored { name: name.into(), value: value.into() });
        Document {
            id: hit.id,
            site_id: hit.site_id,
            url: self.url.to_owned(),
            modified: hit.modified,
            size: self.size,
            crc32: self.crc32,
            tag: self.tag.to_owned(),
            media_type: self.media_type.to_owned(),
            language: self.language.to_owned(),
            stored: stored.collect(),
            has_cached_copy: self.has_cached_copy,
        }
    }
}

/// A cached copy as text, if there is one.
pub fn copy_of(bytes: &[u8]) -> Option<String> {
    (!bytes.is_empty()).then(|| String::from_utf8_lossy(bytes).into_owned())
}
