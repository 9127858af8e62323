//! What a source is asked for.

use crate::config::{Login, Plugin, ServerSettings};
use crate::url::Url;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Where to fetch from, after aliases.
    pub url: &'a Url,
    pub public_url: &'a Url,
    pub settings: &'a ServerSettings,
    /// It fetches in the place of the scheme's own source.
    pub plugin: Option<&'a Plugin>,
    pub part: Part,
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
