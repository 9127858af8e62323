//! Poisk, a site and intranet search engine. `ARCHITECTURE.md` is the map of these modules.

pub mod archive;
mod cause;
pub mod cli;
pub mod config;
pub mod crawl;
pub mod document;
pub mod extract;
#[cfg(test)]
mod fuzz;
pub mod index;
mod log;
pub mod panel;
mod privacy;
pub mod reports;
pub mod search;
pub mod setup;
mod shell;
pub mod source;
mod sql;
pub mod store;
pub mod template;
pub mod text;
pub mod url;
pub mod usage;
pub mod web;
pub mod why;
