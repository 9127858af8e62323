//! What an index answers.

use super::Origin;
use crate::document::Stored;
use crate::text::Marked;

/// A matching document, before it is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hit {
    /// `url.rec_id`.
    pub id: i64,
    pub site_id: i64,
    /// From 0 to 100.
    pub score: f32,
    /// From 0 to 1.
    pub popularity: f32,
    /// Unix time.
    pub modified: i64,
    /// The matches on its site when grouping, else 0.
    pub per_site: usize,
    /// The parts of the score, a line each, if the request asked.
    pub explanation: Vec<String>,
    /// Its place in the commit that was searched.
    pub(super) number: u32,
}

/// How often a query word, or one of its forms, stands in the searched sections.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WordCount {
    /// `Word::order` of the query word. All that a wildcard or range covers counts as that word.
    pub order: usize,
    pub word: String,
    pub origin: Origin,
    pub hits: u64,
    pub documents: u64,
}

/// The values of one `FacetRequest` with their counts, commonest first.
pub type FacetCounts = Vec<(String, usize)>;

/// What the index keeps of a document.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// `url.rec_id`.
    pub id: i64,
    pub site_id: i64,
    pub url: String,
    /// Unix time.
    pub modified: i64,
    /// Bytes.
    pub size: u64,
    pub crc32: i32,
    pub tag: String,
    pub media_type: String,
    pub language: String,
    /// Every stored section but `CachedCopy`, which `Searcher::cached_copy` reads.
    pub stored: Vec<Stored>,
    pub has_cached_copy: bool,
}

/// Pieces of a document's text around the matches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excerpt {
    pub text: Marked,
    /// The URL fragment, without `#`, of the heading or page under which the best match stands.
    pub anchor: Option<String>,
    /// That heading's text.
    pub heading: Option<String>,
}

/// An indexed word, offered as a correction or completion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownWord {
    pub word: String,
    pub documents: u64,
    /// Edits from the word asked about; 0 for a completion.
    pub edits: u8,
}
