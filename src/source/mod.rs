//! One module a scheme: an address in, a reply out.

pub(crate) mod date;
pub mod file;
mod htdb;
mod http;
pub mod mirror;
mod plugin;
mod program;
pub mod reach;
mod remote;
mod reply;
mod request;
pub mod written;

pub use reply::{Body, Failure, List, Reply, http_date};
pub use request::{Held, Part, Reader, Request};

use reply::{MAX_LIST, list_too_long};

use tokio::sync::Semaphore;

use crate::config::{Config, Plugin};
use crate::url::Scheme;

/// A plugin may be a whole browser, so few run at a time, however many hosts there are.
const PLUGIN_RUNS: usize = 4;

/// The sources of one run. Nothing is opened before it is asked for.
pub struct Sources<'a> {
    config: &'a Config,
    http: http::Http,
    htdb: htdb::Htdb,
    remote: remote::Pool,
    plugin_runs: Semaphore,
    screen: reach::Screen,
}

impl<'a> Sources<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self {
            config,
            http: http::Http::new(config),
            htdb: htdb::Htdb::new(config),
            remote: remote::Pool::default(),
            plugin_runs: Semaphore::new(config.indexer.crawler_threads.unwrap_or(PLUGIN_RUNS)),
            screen: reach::Screen::default(),
        }
    }

    /// Takes at most `DocTimeOut`. A file is read on the caller's thread: see [`file::fetch`].
    pub async fn fetch(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        if !request.named_host && request.is_relayed() {
            let url = if request.url.scheme().is_network() { request.url } else { request.public_url };
            Box::pin(request.in_time(self.screen.check(url.host()))).await?;
        }
        match request.plugin {
            Some(plugin) => Box::pin(self.by_plugin(plugin, request)).await,
            None => self.by_scheme(request).await,
        }
    }

    async fn by_plugin(&self, plugin: &Plugin, request: &Request<'_>) -> Result<Reply, Failure> {
        if request.settings.has_credentials() && request.login.is_none() && request.with_credentials {
            return Err(Failure::unavailable("a plugin can be given AuthBasic, but no other kind of login"));
        }
        let mut request = *request;
        let mut kept_headers = Vec::new();
        if let Some(media_type) = plugin.only() {
            // What a script shows may change while its page doesn't.
            request.held = None;
            let reply = self.by_scheme(&request).await?;
            if !matches!(reply.body, Body::Bytes(_)) || !reply.has_type(media_type) {
                return Ok(reply);
            }
            kept_headers = reply.headers;
            kept_headers.retain(|(name, _)| {
                !["content-length", "content-encoding"].contains(&&*name.to_ascii_lowercase())
            });
        }
        let _turn = self.plugin_runs.acquire().await;
        let mut reply = plugin::fetch(plugin, &request).await?;
        reply.headers.extend(kept_headers);
        Ok(reply.cut(request.limit))
    }

    async fn by_scheme(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        // Boxed, so that each document in hand doesn't carry the largest source's state.
        let reply = match request.url.scheme() {
            Scheme::File => return file::fetch(self.config, request),
            Scheme::Http | Scheme::Https => Box::pin(self.http.fetch(request)).await,
            Scheme::Exec | Scheme::Cgi => Box::pin(program::fetch(request)).await,
            Scheme::Plugin => {
                Err(Failure::unavailable("no UsePlugin above its server names a plugin for it"))
            }
            Scheme::Htdb => Box::pin(self.htdb.fetch(request.url, request.settings)).await,
            _ => Box::pin(self.by_session(request)).await,
        };
        Ok(reply?.cut(request.limit))
    }

    async fn by_session(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        let scheme = request.url.scheme();
        if let (Scheme::Ftp, Some(proxy)) = (scheme, &request.settings.proxy) {
            return request.in_time(http::ftp_proxy::fetch(proxy, request)).await;
        }
        let is_named_file = scheme.has_files() || scheme == Scheme::Gopher;
        let request = if is_named_file { request.sparing_unreadable() } else { *request };
        self.remote.fetch(&self.http, &request).await
    }
}
