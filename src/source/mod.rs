//! One module a scheme: an address in, a reply out.

pub mod file;
mod htdb;
mod http;
pub mod mirror;
mod program;
pub mod reach;
mod reply;
mod request;

pub use reply::{Body, Failure, List, Reply, http_date};
pub use request::{Held, Part, Request};

use crate::config::Config;
use crate::url::Scheme;

/// The sources of one run. Nothing is opened before it is asked for.
pub struct Sources<'a> {
    config: &'a Config,
    http: http::Http,
    htdb: htdb::Htdb,
}

impl<'a> Sources<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config, http: http::Http::new(config), htdb: htdb::Htdb::new(config) }
    }

    /// Takes at most `DocTimeOut`. A file is read on the caller's thread: see [`file::fetch`].
    pub async fn fetch(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        // Boxed, so that each document in hand doesn't carry the largest source's state.
        let reply = match request.url.scheme() {
            Scheme::File => return file::fetch(self.config, request),
            Scheme::Http | Scheme::Https => Box::pin(self.http.fetch(request)).await,
            Scheme::Exec | Scheme::Cgi => Box::pin(program::fetch(request)).await,
            Scheme::Htdb => Box::pin(self.htdb.fetch(request.url, request.settings)).await,
        };
        Ok(reply?.cut(request.limit))
    }
}
