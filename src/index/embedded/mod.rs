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
        use std::path::Path;
        use tantivy::TantivyError::{DataCorruption, IncompatibleIndex, OpenReadError};
        use tantivy::directory::error::OpenReadError::{FileDoesNotExist, IoError};
        // tantivy's own words are for its programmers, and blame its version for a file that is cut short.
        let damaged = |file: &Path, how: &str| {
            Self::Damaged(format!("the file {} is {how}", file.file_name().unwrap_or_default().display()))
        };
        match &error {
            OpenReadError(FileDoesNotExist(file)) => damaged(file, "missing"),
            OpenReadError(IoError { io_error, filepath }) => match io_error.kind() {
                NotFound => damaged(filepath, "missing"),
                InvalidData | UnexpectedEof => damaged(filepath, "cut short or overwritten"),
                _ => Self::Engine(format!("{}: {io_error}", filepath.display())),
            },
            OpenReadError(_) | IncompatibleIndex(_) => Self::Damaged("a file has an unknown format".into()),
            DataCorruption(_) => Self::Damaged("a file is garbled".into()),
            _ => Self::Engine(error.to_string()),
        }
    }
}
