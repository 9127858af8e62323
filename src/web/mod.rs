//! Request in, page out. CGI, FastCGI and HTTP are thin transports around `page`.

mod api;
mod assets;
mod exchange;
pub(crate) mod monitoring;
pub mod page;
pub mod transport;

pub use exchange::{Request, Response};
