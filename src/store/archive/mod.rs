//! What SQL keeps for archives: counters, runs, the log, earlier versions and originals.
//!
//! An archive is known by its id. Every read goes by a counter or an index, so that it costs the
//! same in a database of any size. Runs and the log are kept in the first database.

mod collect;
pub(super) mod counts;
mod documents;
mod listing;
mod log;
mod manual;
mod revise;
mod runs;
pub(super) mod versions;

pub use collect::{COLLECTED, Collected};
pub use counts::Counts;
pub use documents::{Document, Relations};
pub use listing::{DocumentCursor, DocumentOrder, DocumentPage, Listed};
pub use log::{Event, LogCursor, LogEntry, LogPage, LogQuery};
pub use manual::{ADDED_BY_HAND, REMOVED_BY_HAND, Removed};
pub use runs::{Gathering, Progress, RunCounts, RunKind, RunRecord, RunState};
pub use versions::{PackedOriginal, Version};
