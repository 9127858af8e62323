//! The one loader for `indexer.conf` and the command block of `search.htm`.
