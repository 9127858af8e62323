//! One module a scheme: an address in, a reply out.

mod reply;

pub use reply::{Body, Failure, List, Reply};
