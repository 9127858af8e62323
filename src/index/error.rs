//! What can go wrong with an index.

use std::path::PathBuf;

/// A failure to read or write an index.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no index yet; run indexer")]
    Missing,
    #[error("the index has format {0}, from a newer Poisk; upgrade this program")]
    NewerFormat(u32),
    #[error("the index is damaged ({0})")]
    Damaged(String),
    #[error("can't use the index in {}: {source}", folder.display())]
    Folder { folder: PathBuf, source: std::io::Error },
    #[error("the index failed: {0}")]
    Engine(String),
    #[error("{address} is not available ({cause})")]
    Unavailable { address: String, cause: String },
    #[error("{address} refused a request ({cause})")]
    Refused { address: String, cause: String },
    #[error("another indexer keeps rebuilding the index; give all the same configuration")]
    Superseded,
    #[error("the query has more words, limits or wildcards than OpenSearch takes")]
    TooComplex,
    #[error(transparent)]
    Store(#[from] crate::store::Error),
}

impl Error {
    /// The message with its remedy, for where that is not under way already.
    pub fn with_advice(&self) -> String {
        match self {
            Self::Damaged(_) => format!("{self}; run indexer --index"),
            _ => self.to_string(),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Engine(error.to_string())
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

pub(super) type Result<T> = std::result::Result<T, Error>;
