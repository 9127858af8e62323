//! The full-text index, derived from SQL. No type of a back end leaves this module.
//!
//! [`update`] follows the record. An [`Index`] gives a [`Searcher`], which answers a [`Request`].

mod analysis;
mod areas;
mod backend;
mod body;
mod commit;
mod embedded;
mod entry;
mod error;
mod excerpt;
mod expand;
mod feed;
mod highlight;
mod matching;
mod menus;
mod numbers;
mod opensearch;
mod plan;
mod ranking;
mod request;
mod response;
mod searcher;
mod showing;
mod term;
#[cfg(test)]
mod tests;
mod update;
mod visitor;

pub use backend::{Reader, Vocabulary};
pub use error::Error;
pub use highlight::Highlighter;
pub use request::*;
pub use response::*;
pub use searcher::{Found, Index, Searcher};
pub use update::{Updated, remove, repair, update};
pub use visitor::Visitor;
