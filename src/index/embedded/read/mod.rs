//! Searches the embedded index.
//!
//! A search expands the query into a plan (`dictionary`), matches and scores a word at a time (`matcher`,
//! `counting`), applies the `limits`, re-ranks the best by position, and puts them in `order`.

mod attributes;
mod counting;
mod dictionary;
mod facets;
mod found;
mod limits;
mod matcher;
mod opened;
mod order;
mod phrase;
mod positions;
mod searcher;
mod segment;
mod snapshot;
mod view;
mod vocabulary;

pub use searcher::Index;
pub(super) use snapshot::Snapshot;
