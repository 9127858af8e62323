//! What an index keeps of each document besides its words. It is read in place.

use serde::{Deserialize, Serialize};

use super::body::Body;
use super::numbers::as_bytes;
use super::term::Slot;
use super::{Document, Hit};
use crate::document::Stored;

/// The start of an entry: all that a segment's tables need.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Head<'a> {
    pub language: &'a str,
    pub is_restricted: bool,
    /// The words in each slot.
    pub lengths: Vec<(Slot, u32)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Entry<'a> {
    #[serde(borrow)]
    pub head: Head<'a>,
    pub url: &'a str,
    pub size: u64,
    pub crc32: i32,
    pub tag: &'a str,
    pub media_type: &'a str,
    pub stored: Vec<(&'a str, &'a str)>,
    pub body: Body<'a>,
    /// In Base64; empty if there is none.
    #[serde(serialize_with = "as_bytes")]
    pub cached_copy: &'a [u8],
}

impl<'a> Entry<'a> {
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
            language: self.head.language.to_owned(),
            stored: stored.collect(),
            has_cached_copy: !self.cached_copy.is_empty(),
        }
    }

    pub fn copy(&self) -> Option<String> {
        (!self.cached_copy.is_empty()).then(|| String::from_utf8_lossy(self.cached_copy).into_owned())
    }
}
