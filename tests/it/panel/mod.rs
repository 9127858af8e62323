//! The control panel, through `poisk panel`.

mod browse;
pub mod client;
mod gathering;
mod reports;
mod runs;
mod safety;
mod sources;
