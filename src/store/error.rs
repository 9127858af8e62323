//! What can go wrong with the record. A database is named by its address, without the password.

use std::io;
use std::path::{Path, PathBuf};

use super::schema::VERSION;
use crate::config::Origin;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sql(#[from] crate::sql::Error),
    #[error("{database} has no tables yet: run 'indexer -Ecreate'")]
    NoTables { database: String },
    #[error(
        "{database} has tables of version {version}, and this Poisk knows up to {VERSION}: upgrade Poisk"
    )]
    Newer { database: String, version: i64 },
    #[error(
        "{database} has mnoGoSearch's tables, which Poisk leaves alone: copy them to a new database \
         with 'poisk migrate --to DBADDR'"
    )]
    MnoGoSearch { database: String },
    #[error("{database} has a table '{table}' that is not Poisk's: give Poisk a database of its own")]
    NameTaken { database: String, table: &'static str },
    #[error("{database} has no tables of mnoGoSearch's to copy: name its indexer.conf")]
    NotMnoGoSearch { database: String },
    #[error("{database} has documents already: name a new database, or empty this one with 'indexer -Edrop'")]
    NotEmpty { database: String },
    #[error("the database holds a damaged document: run 'indexer -am' to fetch it again")]
    Damaged,
    #[error("the database holds a text of format {0}, from a newer Poisk: upgrade Poisk")]
    NewerText(u8),
    #[error("the query is not tracked: {cause}; let this user write in the folder {}", spool.display())]
    Untracked { cause: Box<Self>, spool: PathBuf },
    #[error("{origin}: {cause}")]
    Command { origin: Origin, cause: Box<Self> },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// Of the caller's input or output.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(super) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause }
    }

    /// Blames the command at `origin`.
    pub(super) fn at(self, origin: &Origin) -> Self {
        Self::Command { origin: origin.clone(), cause: Box::new(self) }
    }

    pub(super) fn refusal(&self) -> Option<&dyn sqlx::error::DatabaseError> {
        if let Self::Sql(error) = self { error.refusal() } else { None }
    }
}
