//! What the operator looks at and acts on: reports, an archive's documents, best bets and synonyms.
//!
//! The command line and the panel both call this module, and only lay out what it gives them.

mod best_bets;
mod browse;
mod csv;
mod synonyms;
mod tables;
mod tuning;

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::Date;

pub use self::csv::Csv;
pub use browse::{Browser, Browsing, Hit, Listing, Sort};
pub use synonyms::Synonym;
pub use tables::{Cell, Report, Reports};
pub use tuning::Tuning;

use crate::config::{ArchiveSettings, Config, Loader, Program, local_zone};
use crate::template::command_blocks;
use crate::{archive, search, store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What the operator asked for makes no sense.
    #[error("{0}")]
    Refused(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{0}{cause}", cause = .0.details().map(|cause| format!(" ({cause})")).unwrap_or_default())]
    Search(search::Error),
    #[error(transparent)]
    Archive(#[from] archive::Error),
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
    let archive = if name.is_empty() { Ok(&config.archives[0]) } else { config.require_archive(name) };
    archive.map_err(|error| Error::Refused(error.to_string()))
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
