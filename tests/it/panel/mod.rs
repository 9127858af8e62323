//! The control panel, through `poisk panel`.

pub mod client;
mod reports;
