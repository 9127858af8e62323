//! The command lines of `indexer` and `poisk`.

mod check;
pub mod indexer;
pub mod poisk;
mod table;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use crate::{archive, config, crawl, index, log, panel, reports, setup, store, usage, why};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Why a program ends with exit code 1.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Usage(#[from] usage::UsageError),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Crawl(#[from] crawl::Error),
    #[error(transparent)]
    Archive(#[from] archive::Error),
    #[error(transparent)]
    Why(#[from] why::Error),
    #[error(transparent)]
    Index(#[from] index::Error),
    #[error(transparent)]
    Setup(#[from] setup::Error),
    #[error(transparent)]
    Panel(#[from] panel::Error),
    #[error(transparent)]
    Reports(#[from] reports::Error),
    #[error(transparent)]
    Server(#[from] crate::web::transport::Error),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("another indexer is running: it holds {}", .0.display())]
    Running(PathBuf),
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The output has said what is wrong.
    #[error("there were errors")]
    Reported,
}

impl Error {
    fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}

type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Says why the program failed, at any log level.
fn exit_code(program: &str, result: Result) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    let message = match &error {
        Error::Reported => return ExitCode::FAILURE,
        // The reader has seen enough, as in `indexer -I | head`.
        Error::Io(cause)
        | Error::Reports(reports::Error::Io(cause))
        | Error::Store(store::Error::Io(cause))
            if cause.kind() == ErrorKind::BrokenPipe =>
        {
            return ExitCode::FAILURE;
        }
        // Editors jump to a line that starts with FILE:LINE.
        Error::Config(_) => error.to_string(),
        Error::Index(cause) | Error::Crawl(crawl::Error::Index(cause)) => {
            format!("{program}: {}", cause.with_advice())
        }
        _ => format!("{program}: {error}"),
    };
    tracing::error!(target: log::SYSLOG_ONLY, "{error}");
    let _ = writeln!(io::stderr(), "{}", log::printable(&message));
    ExitCode::FAILURE
}

/// Like `print!`, but at once, and a closed pipe is an error rather than a panic.
fn print(text: impl std::fmt::Display) -> Result {
    let mut out = io::stdout().lock();
    write!(out, "{text}")?;
    Ok(out.flush()?)
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

/// Brings the index of each database level with its record.
async fn update_indexes(config: &config::Config, stores: &[store::Store]) -> Result {
    for store in stores {
        index::update(config, store).await?;
    }
    Ok(())
}
