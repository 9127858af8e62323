//! Why a search fails.

use std::path::{Path, PathBuf};

use super::FetchError;
use super::limits::MAX_LIMITS;
use crate::{index, store};

/// The message may be shown to a visitor: it names no folder, host or password. The details are
/// in its source, which the engine has logged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The site has not been indexed yet: run indexer")]
    NotIndexed(#[source] index::Error),
    #[error("The search index can't be read: run poisk check")]
    Index(#[source] index::Error),
    #[error("The search is not available just now: try again soon")]
    Unavailable(#[source] index::Error),
    #[error("The search has too many words, limits or wildcards")]
    TooComplex,
    #[error("The database can't be queried: run poisk check")]
    Database(#[from] store::Error),
    #[error("No search node answered")]
    Nodes(#[source] NodeError),
    #[error("A file of synonyms or word forms can't be used: run poisk check")]
    File(#[from] FileError),
    #[error("A search can have at most {MAX_LIMITS} limits")]
    TooManyLimits,
}

impl Error {
    /// The HTTP status of the error page.
    pub fn status(&self) -> u16 {
        match self {
            Self::TooManyLimits | Self::TooComplex => 400,
            Self::Index(_) | Self::File(_) => 500,
            Self::NotIndexed(_) | Self::Unavailable(_) | Self::Database(_) | Self::Nodes(_) => 503,
        }
    }

    /// The details, for the operator.
    pub fn details(&self) -> Option<String> {
        match self {
            Self::Index(cause) => Some(cause.with_advice()),
            _ => std::error::Error::source(self).map(ToString::to_string),
        }
    }

    pub(super) fn log(&self) {
        if let Some(cause) = self.details() {
            tracing::error!("{cause}");
        }
    }
}

impl From<index::Error> for Error {
    fn from(error: index::Error) -> Self {
        match error {
            index::Error::Missing => Self::NotIndexed(error),
            index::Error::Unavailable { .. } => Self::Unavailable(error),
            index::Error::TooComplex => Self::TooComplex,
            _ => Self::Index(error),
        }
    }
}

/// Why a node is left out.
#[derive(Debug, thiserror::Error)]
pub enum NodeError {
    #[error("its address is malformed: {0}")]
    Address(#[from] url::ParseError),
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error("its answer is not well-formed XML: {0}")]
    Xml(#[from] quick_xml::Error),
    #[error("its answer has no complete <channel>: does it use node.xml?")]
    NoChannel,
}

/// A fault in a `Synonym`, `Affix` or `Spell` file.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{}:{line}: {problem}", path.display())]
    Malformed { path: PathBuf, line: usize, problem: String },
}

impl FileError {
    pub(super) fn unreadable(path: &Path, source: std::io::Error) -> Self {
        Self::Unreadable { path: path.to_owned(), source }
    }

    /// The message without the file's folder.
    pub fn for_visitor(&self) -> String {
        let (Self::Unreadable { path, .. } | Self::Malformed { path, .. }) = self;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.to_string().replacen(&*path.to_string_lossy(), &name, 1)
    }
}
