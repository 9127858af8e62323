//! What a request finds: parameters and a query in, results out.
//!
//! This module reads the query language, asks each index or node, helps a query that finds too
//! little, and merges the answers. Matching and scoring are the index's; markup is the template's.
//! Nothing is opened, parsed or started until a request needs it.

mod address;
mod best_bets;
mod cached;
mod categories;
mod completions;
mod dates;
mod documents;
mod engine;
mod error;
mod facets;
mod fallbacks;
mod fetch;
mod forms;
mod interpret;
mod limits;
mod merge;
mod node;
mod parameters;
mod query;
mod questions;
mod ranking;
mod results;
mod run;
mod statistics;
mod tracking;
mod typos;
mod user_cache;
mod within;

pub use cached::CachedCopy;
pub use categories::{Categories, Category};
pub use engine::{Engine, Request};
pub use error::{Error, FileError};
pub use facets::facet_needs_section;
pub use fetch::{FetchError, fetch};
pub use forms::{check_synonym_heads, check_synonyms};
pub use parameters::{PARAMETERS, Parameter, Parameters, Role};
pub use ranking::parse_weights;
pub use results::{BestBet, Document, Facet, FacetValue, Page, Results, Section, WordOrigin, WordStat};
pub use tracking::Tracking;
