//! Searches the embedded index.
//!
//! A search expands the query into a `plan`, matches and scores a word at a time (`matcher`),
//! applies the `limits`, re-ranks the best by position (`rerank`), and puts them in `order`.

mod attributes;
mod expand;
mod explain;
mod facets;
mod found;
mod limits;
mod matcher;
mod order;
mod plan;
mod positions;
mod rerank;
mod scoring;
mod searcher;
mod snapshot;
mod view;
mod vocabulary;

pub use found::Found;
pub use searcher::{Index, Searcher};
pub(super) use snapshot::Snapshot;
