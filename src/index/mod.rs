//! The full-text index, derived from SQL. No type of its back end leaves this module.

mod request;
mod response;

pub use request::*;
pub use response::*;
