//! What a crawl and the store tell each other. Times are Unix seconds.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Aspect, LossLimit, PackedContent, PackedLinks, PackedOriginal};
use crate::document::Stored;

/// The longest URL that every database can keep unique, in bytes.
pub const MAX_URL_LENGTH: usize = 2600;

/// The validator of a document that names another as canonical. That one may have changed though this one
/// hasn't, so it is always read.
pub const VARIANT: &str = "variant";

/// The command line's limits. The members of a list are alternatives; an empty list is no limit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// `-u`: `LIKE` patterns, as are the next three.
    pub urls: Vec<String>,
    /// `-t`
    pub tags: Vec<String>,
    /// `-y`
    pub content_types: Vec<String>,
    /// `-L`
    pub languages: Vec<String>,
    /// `-g`: prefixes.
    pub categories: Vec<String>,
    /// `-s`
    pub statuses: Vec<RangeInclusive<u16>>,
    /// `--seed`
    pub seeds: Vec<RangeInclusive<u8>>,
    /// `--fl`: names of `Limit` lists.
    pub lists: Vec<String>,
    /// `--archive`: ids.
    pub archives: Vec<i64>,
    /// The ids of archives that are left out.
    pub other_archives: Vec<i64>,
    /// `-D`, counted from 0.
    pub database: Option<usize>,
}

/// A `Server`, `Realm` or `Subnet`, as the tables `server` and `srvinfo` show it.
#[derive(Clone, Debug, Default)]
pub struct ServerRow {
    /// Its prefix or pattern.
    pub url: String,
    pub tag: String,
    pub category: String,
    /// Who may see its documents; empty for everyone.
    pub access: String,
    pub weight: f64,
    pub detect_clones: bool,
    pub collect_links: bool,
    pub archive: i64,
    pub keep_versions: bool,
    /// `None` holds nothing back.
    pub loss_limit: Option<LossLimit>,
    /// The rows of `srvinfo`; never credentials.
    pub settings: Vec<(String, String)>,
}

/// Names a document among several databases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DocumentId {
    pub(super) database: usize,
    pub(super) rec_id: i64,
}

/// A URL to queue.
#[derive(Clone, Debug)]
pub struct NewUrl {
    /// Canonical. One longer than [`MAX_URL_LENGTH`] is not queued.
    pub url: String,
    pub hops: u32,
    pub referrer: Option<DocumentId>,
    /// Its server's place in the list that the run began with.
    pub server: usize,
}

/// The columns of `url` that a visit sets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visit {
    pub status: u16,
    pub size: u64,
    pub modified: i64,
    pub checksum: u32,
    /// When its source was last asked for it, or 0.
    pub fetched: i64,
    pub next_index_time: i64,
    /// When the present failure began, or 0.
    pub bad_since: i64,
    /// Why the visit failed or gave no words; else empty.
    pub reason: String,
    /// What else tells the source that nothing changed, such as an `ETag`.
    pub validator: String,
    /// The commands that had the last word on its text. This one is for the hold-back, and is not stored.
    #[serde(skip)]
    pub decided_by: Aspect,
}

/// A document's row.
#[derive(Clone, Debug)]
pub struct Known {
    pub id: DocumentId,
    pub url: String,
    pub hops: u32,
    /// Its whole text is recorded, though perhaps as a clone's. A provisional one doesn't count.
    pub has_text: bool,
    /// It has a text but no original, though its archive keeps them.
    pub lacks_original: bool,
    /// What the last visit left.
    pub visit: Visit,
    pub(super) server_id: i64,
    pub(super) access: String,
}

/// What became of a document.
#[derive(Debug)]
pub enum Outcome {
    Visited(Visited),
    /// Its rows go from every table.
    Deleted(DocumentId),
    /// The same, but on its source's word rather than the operator's, so it may be held back.
    Withdrawn {
        document: Known,
        visit: Visit,
    },
}

/// A document that keeps its row.
#[derive(Debug)]
pub struct Visited {
    /// As it was claimed.
    pub document: Known,
    /// As in [`NewUrl`].
    pub server: usize,
    pub visit: Visit,
    pub text: Text,
    /// Replaces its outgoing links; `None` keeps them. Only link signals and `CollectLinks` need them.
    pub links: Option<PackedLinks>,
}

/// What happens to a document's words and sections.
#[derive(Debug, Serialize, Deserialize)]
pub enum Text {
    Kept,
    /// Clones have one `fingerprint`; their 32-bit checksum is also that of others, on a large site.
    Replaced {
        content: PackedContent,
        stored: Vec<Stored>,
        fingerprint: u64,
        original: Option<PackedOriginal>,
    },
    Removed,
}

impl Text {
    /// What it takes in SQL.
    pub fn bytes(&self) -> usize {
        let Self::Replaced { content, stored, original, .. } = self else { return 0 };
        stored_bytes(content, stored, original.as_ref())
    }
}

pub(super) fn stored_bytes(
    content: &PackedContent,
    stored: &[Stored],
    original: Option<&PackedOriginal>,
) -> usize {
    let sections: usize = stored.iter().map(|section| section.value.len()).sum();
    content.bytes() + sections + original.map_or(0, |original| original.0.len())
}
