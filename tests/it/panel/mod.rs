//! The control panel, through `poisk panel`.

mod browse;
pub mod client;
mod reports;
mod runs;
mod safety;
mod sources;
