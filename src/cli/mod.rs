//! The command lines of `indexer` and `poisk`, and the log.

pub mod log;
pub mod usage;
