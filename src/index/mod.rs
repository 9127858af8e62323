//! The full-text index, derived from SQL. No type of its back end leaves this module.
//!
//! [`update`] follows the record. An [`Index`] gives a [`Searcher`], which answers a [`Request`].

mod areas;
mod body;
mod commit;
mod embedded;
mod error;
mod excerpt;
mod feed;
mod highlight;
mod matching;
mod menus;
mod numbers;
mod request;
mod response;
#[cfg(test)]
mod tests;
mod update;
mod visitor;

pub use embedded::{Found, Index, Searcher};
pub use error::Error;
pub use highlight::Highlighter;
pub use request::*;
pub use response::*;
pub use update::{Updated, remove, repair, update};
pub use visitor::Visitor;
