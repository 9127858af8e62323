//! What a source is asked for.

use std::sync::Arc;

use super::{Body, Failure, Reply};
use crate::config::{Login, Plugin, Secret, ServerSettings};
use crate::url::{Scheme, Url};

/// Whoever reads the reply.
pub trait Reader {
    /// Whether a body is worth reading, going by its headers, its URLs and any start of it that `head` has.
    fn has_parser(&self, head: &Reply, urls: [&Url; 2]) -> bool;
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Where to fetch from, after aliases.
    pub url: &'a Url,
    pub public_url: &'a Url,
    pub settings: &'a ServerSettings,
    /// It fetches in the place of the scheme's own source.
    pub plugin: Option<&'a Plugin>,
    pub part: Part,
    /// Of a body for which it has no parser, only the start is wanted.
    pub reader: Option<&'a dyn Reader>,
    /// A longer body is cut here, and its status becomes 206.
    pub limit: usize,
    /// The answer is 304 if this is still true of the document.
    pub held: Option<Held<'a>>,
    pub language: Option<&'a str>,
    pub login: Option<&'a Login>,
    /// Whether the server's `Authorization` and `Cookie` headers go along.
    pub with_credentials: bool,
    /// The operator named the host, so it may have a loopback or private address.
    pub named_host: bool,
}

impl Request<'_> {
    /// Asks for nothing of a file whose name says that there is no parser for it.
    pub fn sparing_unreadable(self) -> Self {
        let is_spared = self.part == Part::Whole && !self.wants_body(&Reply::new(200, Body::None));
        if is_spared { Self { part: Part::First(0), ..self } } else { self }
    }

    /// Whether the body that follows these headers is of any use.
    pub(super) fn wants_body(&self, head: &Reply) -> bool {
        self.reader.is_none_or(|reader| reader.has_parser(head, [self.public_url, self.url]))
    }

    /// Whether a proxy, a plugin or a program makes the connection, and so looks the host up itself.
    pub(super) fn is_relayed(&self) -> bool {
        use Scheme::*;
        match self.url.scheme() {
            _ if self.plugin.is_some() => true,
            Exec | Cgi => true,
            Http | Https | Ftp | WebDav | WebDavs => self.settings.proxy.is_some(),
            _ => false,
        }
    }

    /// Whether the copy that we hold has this `ETag`.
    pub(super) fn holds(&self, tag: &str) -> bool {
        self.held.is_some_and(|held| held.tag == tag)
    }

    /// Whether a folder at this address would have to redirect, for its relative links to work.
    pub(super) fn lacks_slash(&self) -> bool {
        !self.url.path().ends_with('/') && !self.public_url.as_str().ends_with('/')
    }

    pub(super) fn redirect_to_folder(&self) -> Reply {
        Reply::new(301, Body::None).with_header("Location", format!("{}/", self.public_url))
    }

    /// Unlike a password it gives nothing away, and without it not even robots.txt may be had.
    pub(super) fn client_certificate(&self) -> Option<&Arc<Secret>> {
        self.settings.client_certificate.as_ref().filter(|_| self.with_credentials || self.named_host)
    }

    /// Ends `work` at `DocTimeOut`.
    pub(super) async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        tokio::time::timeout(self.settings.doc_timeout, work).await.map_err(|_| Failure::too_slow())?
    }
}

/// A source may always answer with the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    Headers,
    First(usize),
    Last(usize),
}

/// What tells whether the copy that we hold is current.
#[derive(Clone, Copy)]
pub struct Held<'a> {
    /// Unix time, or 0.
    pub modified: i64,
    /// Its `ETag`, or empty.
    pub tag: &'a str,
}
