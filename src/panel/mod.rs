//! `poisk panel`: the control panel. Its pages only call the library, and write ordinary commands.
//!
//! A page is a blocking function from a [`Visit`] to a [`Reply`], listed in `routes.rs`. Before it runs,
//! `gate.rs` has checked the host, the login and a form's token. Every link is relative, so that a
//! proxy may put the panel under any path.

mod archive;
mod assets;
mod browse;
mod download;
mod failure;
mod fields;
mod format;
mod gate;
mod jobs;
mod layout;
mod log;
mod login;
mod overview;
mod password;
mod reply;
mod reports;
mod routes;
mod schedule;
mod server;
mod sessions;
mod sources;
mod status;
mod throttle;
mod visit;
mod why;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use download::{download, streamed};
use failure::Failure;
use layout::Tab;
use reply::{Reply, link};
use routes::Route;
pub use server::{Options, Server, reset_password};
use visit::{Csrf, Question, Visit};

use crate::archive::KeptOpen;
use crate::config::{self, Checked, Config, Loader, Program};
use crate::index::Index;
use crate::search::Engine;
use crate::setup;
use crate::web::transport;

/// The folder, beside `indexer.conf`, of the panel's own files.
const OWN_DIR: &str = "panel";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--url must be an address such as https://panel.example.org/, with no query or password")]
    BadUrl,
    #[error("{} has no indexer.conf; start the panel there first", .0.display())]
    NotSetUp(PathBuf),
    #[error(transparent)]
    Setup(#[from] setup::Error),
    #[error(transparent)]
    Serve(#[from] transport::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What all requests share.
struct Panel {
    /// The folder of `indexer.conf` and `search.htm`.
    dir: PathBuf,
    /// Where a proxy offers the panel.
    public_url: Option<url::Url>,
    search_url: Option<String>,
    password: password::Password,
    sessions: sessions::Sessions,
    /// It is held while a password is checked, which takes 19 MB.
    throttle: Mutex<throttle::Throttle>,
    editing: Mutex<()>,
    jobs: jobs::Jobs,
    /// For browsing, and for `why`.
    engines: KeptOpen<Engine>,
    indexes: KeptOpen<Vec<Index>>,
}

impl Panel {
    fn indexer_conf(&self) -> PathBuf {
        indexer_conf(&self.dir)
    }

    fn config(&self) -> Result<Config, config::Error> {
        Config::load(&self.indexer_conf())
    }

    /// For the pages that must work while the configuration has errors.
    fn check(&self) -> Checked {
        Loader::new(Program::Indexer).check_file(&self.indexer_conf())
    }
}

fn indexer_conf(dir: &Path) -> PathBuf {
    dir.join("indexer.conf")
}

/// A page that panicked must not take the others with it.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
