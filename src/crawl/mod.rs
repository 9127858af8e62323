//! The crawler: which addresses are taken, when, and what becomes of each reply.
//!
//! One thread does all the waiting, for hosts and for SQL: `pipeline` is its loop, and `visitor` the
//! way of one document. Worker threads do all the computing, in `digest`.

mod archives;
mod custom_log;
mod digest;
mod download;
mod fetcher;
mod frontier;
mod host;
mod journal;
mod ledger;
mod links;
mod loss_limit;
mod original;
mod pipeline;
mod redirects;
mod report;
mod robots;
mod rules;
mod ruling;
mod run;
mod signals;
mod site;
mod sitemap;
mod status;
mod supplements;
mod task;
mod unfetched;
mod variants;
mod visitor;
mod workers;

use std::time::Duration;

pub use archives::run;
pub use original::Original;
pub(crate) use rules::Rules;
pub use ruling::{RobotsVerdict, Ruling};
pub(crate) use run::update_index;
pub use unfetched::add_by_hand;

use crate::config::BadValue;
use crate::source::Failure;
use crate::{index, store, url};

/// What the command line adds to the configuration.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `--archive`: the name of the only one to work on.
    pub archive: Option<String>,
    /// Fetches nothing, but reads the kept originals anew.
    pub reprocess: bool,
    pub limits: store::Limits,
    /// `-a`: first marks as due the documents within the limits, or else those of `insert`.
    pub expire: bool,
    /// The patterns of `-a -f`, which narrow what is marked but not what is crawled.
    pub expire_patterns: Vec<String>,
    /// `-m`: reads and records each document anew, changed or not.
    pub force: bool,
    /// `--accept-losses`: holds nothing back.
    pub accept_losses: bool,
    /// `-q`: doesn't queue the URLs of `Server` lines.
    pub skip_starts: bool,
    /// `-i`: further URLs to start from.
    pub insert: Vec<String>,
    /// `-n`
    pub max_documents: Option<u64>,
    /// `-c`
    pub max_time: Option<Duration>,
    /// `RunMaxBytes`
    pub max_bytes: Option<u64>,
    /// `-N`
    pub threads: Option<usize>,
    /// `-p`
    pub pause: Duration,
    /// Shows a bar and a summary on standard error.
    pub progress: bool,
    /// `poisk try`: someone is waiting to search, so the index is updated within seconds rather than minutes;
    /// and there is no configuration to edit or to run `indexer` on.
    pub is_trial: bool,
}

/// Why a run could not go on. A document's failure is never one.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{url} can't be queued: {cause}")]
    Url { url: String, cause: url::Error },
    #[error(transparent)]
    NoArchive(#[from] BadValue),
    #[error("{url} is not added: {reason}")]
    NotAdded { url: String, reason: String },
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Index(#[from] index::Error),
    #[error("the crawl can't start: {0}")]
    Start(#[from] std::io::Error),
    #[error(
        "the crawl is left to the {0} that are at it already, which is all that MaxCrawlers allows: start \
         indexer less often, or raise that"
    )]
    Crowded(usize),
    #[error(transparent)]
    Worker(#[from] Failure),
    /// All else that the run found is recorded and searchable.
    #[error(
        "{}. These changes are held back. If they are right, run 'indexer --accept-losses'; if not, the \
         next run after the source is back will go on as usual",
        Vec::from_iter(sources.iter().map(ToString::to_string)).join("; ")
    )]
    HeldBack { sources: Vec<store::HeldBack> },
}
