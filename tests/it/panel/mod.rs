//! The control panel, through `poisk panel`.

mod browse;
pub mod client;
mod reports;
