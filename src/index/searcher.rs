//! The ways into an index, whichever back end has it.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::backend::{Details, Reader};
use super::error::Result;
use super::{
    Excerpt, ExcerptSettings, FacetCounts, Highlighter, Hit, Visitor, WordCount, embedded, opensearch,
};
use crate::config::DbAddr;

/// Keep it between requests: it is opened again only after a commit.
pub struct Index(Backend);

enum Backend {
    Embedded(embedded::Index),
    OpenSearch(opensearch::Index),
}

impl Index {
    /// The embedded index in a folder. Touches no file.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(Backend::Embedded(embedded::Index::new(folder)))
    }

    /// The index of a database. Touches no file, and opens no connection.
    pub fn of(address: &DbAddr, var_dir: &Path) -> Self {
        match &address.index {
            Some(address) => Self(Backend::OpenSearch(opensearch::Index::new(address))),
            None => Self::new(address.index_dir(var_dir)),
        }
    }

    /// The latest commit, with only the documents that the visitor may see.
    pub fn searcher(&self, visitor: &Visitor) -> Result<Searcher> {
        Ok(Searcher(match &self.0 {
            Backend::Embedded(index) => Arc::new(index.searcher(visitor)?),
            Backend::OpenSearch(index) => Arc::new(index.searcher(visitor)?),
        }))
    }
}

/// A [`Reader`] of any back end.
#[derive(Clone)]
pub struct Searcher(Arc<dyn Reader>);

impl Deref for Searcher {
    type Target = dyn Reader;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// The result of a search.
pub struct Found {
    pub total: usize,
    /// The ranks that the request asked for.
    pub hits: Vec<Hit>,
    /// Each word of the query, followed by its forms.
    pub words: Vec<WordCount>,
    pub facets: Vec<FacetCounts>,
    details: Box<dyn Details>,
    /// Without and with the stopwords.
    highlighters: [OnceLock<Highlighter>; 2],
}

impl Found {
    pub(super) fn new(
        total: usize,
        hits: Vec<Hit>,
        words: Vec<WordCount>,
        facets: Vec<FacetCounts>,
        details: impl Details + 'static,
    ) -> Self {
        Self { total, hits, words, facets, details: Box::new(details), highlighters: Default::default() }
    }

    pub fn highlighter(&self, mark_stopwords: bool) -> &Highlighter {
        self.highlighters[usize::from(mark_stopwords)]
            .get_or_init(|| self.details.highlighter(mark_stopwords))
    }

    /// The text around the matches in one of `hits`. Without a cached copy or `whole_text`, it is
    /// taken from the stored copy of `body`.
    pub fn excerpt(&self, hit: &Hit, settings: &ExcerptSettings) -> Result<Excerpt> {
        self.details.excerpt(hit, self.highlighter(settings.mark_stopwords), settings)
    }
}
