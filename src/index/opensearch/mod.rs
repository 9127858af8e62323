//! The back end on OpenSearch.
//!
//! The cluster matches, counts and makes the first scores, on terms that we made. Expansion,
//! re-ranking and excerpts are the embedded back end's, so both find the same and rank alike.
//!
//! For an `IndexAddr` with the name NAME, the cluster has:
//!
//! - `NAME.GENERATION`: the documents, and a record of each term, since OpenSearch can't list terms.
//!   A rebuild fills a new generation.
//! - `NAME`: the alias of the generation that is searched.
//! - `NAME.state`: the commit, the menus and the rebuilder's lease. Every node has a copy.

mod cluster;
mod places;
mod read;
mod schema;
mod state;
mod write;

pub use read::Index;
pub use write::{Writer, remove};
