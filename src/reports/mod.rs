//! What the operator looks at and acts on: reports, an archive's documents, best bets and synonyms.
//!
//! The command line and the panel both call this module, and only lay out what it gives them.

mod best_bets;
mod csv;
mod synonyms;
mod tables;
mod tuning;

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::Date;

pub use self::csv::Csv;
pub use synonyms::Synonym;
pub use tables::{Cell, Report, Reports};
pub use tuning::Tuning;

use crate::config::{ArchiveSettings, Config, Loader, Program, local_zone};
use crate::store;
use crate::template::command_blocks;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What the operator asked for makes no sense.
    #[error("{0}")]
    Refused(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}

type Result<T = (), E = Error> = std::result::Result<T, E>;

/// The archive of that name; the default one if the name is empty.
pub fn archive_named<'c>(config: &'c Config, name: &str) -> Result<&'c ArchiveSettings> {
    let archive = if name.is_empty() { config.archives.first() } else { config.archive(name) };
    archive.ok_or_else(|| Error::Refused(format!("there is no archive “{name}”")))
}

/// The local date of a Unix time.
pub fn date_of(time: i64) -> Date {
    Timestamp::from_second(time).unwrap_or_default().to_zoned_datetime(local_zone().clone()).date()
}

/// The public page's template, in the folder of `indexer.conf`.
const TEMPLATE: &str = "search.htm";

/// The commands of that template, as far as they load outside a web server.
fn template_commands(dir: &Path) -> Result<Config> {
    let path = dir.join(TEMPLATE);
    let text = std::fs::read(&path).map_err(Error::file(&path))?;
    let environment = |name: &str| match name {
        "UDM_CONF_DIR" => Some(dir.display().to_string()),
        _ => std::env::var(name).ok(),
    };
    Ok(Loader::new(Program::Search)
        .environment(&environment)
        .check_blocks(&path, &command_blocks(&text))
        .config)
}
