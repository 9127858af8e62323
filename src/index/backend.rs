//! What a back end provides: a reader, and a writer.

use super::analysis::Analysed;
use super::commit::Commit;
use super::error::{Error, Result};
use super::{Attribute, Document, Excerpt, ExcerptSettings, Found, Highlighter, Hit, KnownWord, Request};
use crate::text::Analyzer;

/// No more corrections are offered for one word.
pub const MAX_SIMILAR: usize = 16;

/// An index as one visitor may see it. A [`Hit`] belongs to the reader that found it.
pub trait Reader: Vocabulary + Send + Sync {
    /// The documents in the database, with words or without, that the visitor may know of.
    fn documents(&self) -> u64;

    /// How far the index has followed which database.
    fn commit(&self) -> &Commit;

    /// Finds words as they were found when the index was built.
    fn analyzer(&self) -> &Analyzer;

    /// No later rank can be listed.
    fn depth(&self) -> usize {
        usize::MAX
    }

    /// Whether some part of the index was missing from any answer so far.
    fn is_partial(&self) -> bool {
        false
    }

    fn search(&self, request: &Request) -> Result<Found>;

    fn document(&self, hit: &Hit) -> Result<Document>;

    fn attribute(&self, hit: &Hit, attribute: &Attribute) -> Result<String>;

    /// The document of exactly this address.
    fn find_url(&self, url: &str) -> Result<Option<Hit>>;

    /// Whether the address is that of a document which the visitor may not see.
    fn hides(&self, url: &str) -> Result<bool>;

    /// The `CachedCopy` section: zlib in Base64.
    fn cached_copy(&self, hit: &Hit) -> Result<Option<String>>;

    /// The documents that `DetectClones` left out for having this one's text.
    fn clones(&self, hit: &Hit, most: usize) -> Result<Vec<Document>>;
}

/// Questions about the words of the documents that a visitor may see.
pub trait Vocabulary {
    /// The number of documents that have this very word.
    fn frequency(&self, word: &str) -> Result<u64>;

    /// Other words within so many edits: the nearest first, then the commonest. Swapping two
    /// neighbouring letters is one edit.
    fn similar(&self, word: &str, max_edits: u8) -> Result<Vec<KnownWord>>;

    /// The commonest words that start so, accents aside.
    fn completions(&self, start: &str, count: usize) -> Result<Vec<KnownWord>>;
}

/// What a back end keeps of a search, to show its hits.
pub(super) trait Details: Send + Sync {
    fn highlighter(&self, mark_stopwords: bool) -> Highlighter;

    fn excerpt(&self, hit: &Hit, highlighter: &Highlighter, settings: &ExcerptSettings) -> Result<Excerpt>;
}

/// How closely an index is examined before it is trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scrutiny {
    /// It opens: no file is missing or cut short.
    Quick,
    /// Its checksums are right, or its shards are all there.
    Thorough,
}

/// An index, opened to be changed.
pub(super) trait Writer {
    type Batch: Batch;

    fn commit_found(&self) -> Option<Commit>;

    /// The menus that were last committed; nothing if they are lost.
    async fn menus(&self) -> Result<Vec<u8>>;

    /// Starts from a commit, the one found or else an empty one, for about so many changes.
    async fn begin(self, from: &Commit, changes: usize) -> Result<Self::Batch>;
}

/// Changes that searches see once they are committed.
pub(super) trait Batch {
    /// It is made on any thread.
    type Prepared: for<'a> From<Analysed<'a>> + Send + 'static;

    /// Replaces a document as of a change, or with `None` removes it. Waits while too many are in hand.
    async fn put(&mut self, id: i64, change: i64, document: Option<Self::Prepared>) -> Result<()>;

    /// `menus` is given if they have changed.
    async fn commit(self, commit: Commit, menus: Option<Vec<u8>>) -> Result<()>;
}

pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Engine(error.to_string()))?
}
