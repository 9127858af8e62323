//! Crawls of small sites.
