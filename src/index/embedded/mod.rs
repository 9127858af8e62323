//! The embedded back end, on tantivy.
//!
//! tantivy keeps the columns and the deletions, and runs commits and merges. Each segment has two
//! more files of ours: its documents' entries, and tables of its words, their lists and section lengths.
//! Matching and scoring are our own, since tantivy has no BM25F.

mod codes;
mod entries;
mod entries_writer;
mod file;
mod folder;
mod lexicon;
mod lists;
mod read;
mod schema;
mod tables;
mod write;

pub use read::Index;
pub use write::Writer;

use super::error::Error;

impl From<tantivy::TantivyError> for Error {
    fn from(error: tantivy::TantivyError) -> Self {
        use std::io::ErrorKind::{InvalidData, NotFound, UnexpectedEof};
        use tantivy::TantivyError::{DataCorruption, IncompatibleIndex, OpenReadError};
        use tantivy::directory::error::OpenReadError::IoError;
        match &error {
            OpenReadError(IoError { io_error, .. })
                if matches!(io_error.kind(), NotFound | InvalidData | UnexpectedEof) =>
            {
                Self::Damaged(error.to_string())
            }
            DataCorruption(_) | IncompatibleIndex(_) => Self::Damaged(error.to_string()),
            _ => Self::Engine(error.to_string()),
        }
    }
}
