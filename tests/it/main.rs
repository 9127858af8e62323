//! Tests through the real programs, in one binary so that the suite links once.

mod archives;
mod browser;
mod cli;
mod crawl;
mod databases;
mod docs;
mod faults;
mod formats;
mod layers;
mod limits;
mod opensearch;
mod pages;
mod panel;
mod search;
mod servers;
mod sources;
mod support;
