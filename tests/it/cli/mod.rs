//! The command lines of `indexer` and `poisk`.
