//! The command lines of `indexer` and `poisk`, and the log.
