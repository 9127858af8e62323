//! Searches an index in OpenSearch.
//!
//! A page takes four round trips: the state; the forms of the query's words (`dictionary`); their
//! `counts`, from which their worths follow; and the `search`, which brings the documents along.

mod answer;
mod counts;
mod dictionary;
mod fetched;
mod limits;
mod matching;
mod regrouping;
mod scoring;
mod search;
mod searcher;
mod view;
mod vocabulary;

pub use searcher::Index;

use crate::index::plan;

// A term's documents are found by its text.
type Plan = plan::Plan<String>;
type Term = plan::Term<String>;
