//! What a segment keeps of each document besides its words. It is read where it is mapped.

use serde::{Deserialize, Serialize};

use super::term::Slot;
use crate::document::Stored;
use crate::index::body::Body;
use crate::index::numbers::as_bytes;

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

    pub fn all_stored(&self) -> Vec<Stored> {
        self.stored.iter().map(|&(name, value)| Stored { name: name.into(), value: value.into() }).collect()
    }
}
