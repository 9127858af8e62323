//! How documents are scored, whichever back end finds them.

pub mod explain;
pub mod positions;
pub mod rerank;
pub mod scoring;
