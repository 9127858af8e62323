//! What every source answers with, in HTTP's terms.

use std::fmt::Display;
use std::time::{Duration, UNIX_EPOCH};

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};

use super::date;

/// A list is never cut, so it has a limit of its own: some millions of links.
pub(super) const MAX_LIST: usize = 256 << 20;
pub(super) const LINKS_PER_CHUNK: usize = 2048;

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Body,
}

pub enum Body {
    None,
    /// As received, content coding and all.
    Bytes(Vec<u8>),
    /// The parts of an MP3 file that may hold tags.
    Mp3 {
        head: Vec<u8>,
        tail: Vec<u8>,
    },
    /// The names and texts of a database row's columns.
    Row(Vec<(String, String)>),
    List(List),
}

/// The links of a folder or an HTDB list, absolute or relative, a chunk at a time.
pub type List = BoxStream<'static, Result<Vec<String>, Failure>>;

/// There is no reply; `status` stands in for one.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    pub status: u16,
    pub reason: String,
}

impl Reply {
    /// A reply without headers.
    pub fn new(status: u16, body: Body) -> Self {
        Self { status, headers: Vec::new(), body }
    }

    pub(super) fn list(links: Vec<String>) -> Self {
        Self::new(200, Body::List(stream::iter(links).chunks(LINKS_PER_CHUNK).map(Ok).boxed()))
    }

    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    pub fn has_type(&self, media_type: &str) -> bool {
        let own = self.header("Content-Type").and_then(|value| value.split(';').next());
        own.is_some_and(|own| own.trim().eq_ignore_ascii_case(media_type))
    }

    /// The Unix time in a header.
    pub fn date(&self, name: &str) -> Option<i64> {
        date::parse(self.header(name)?)
    }

    /// The length of the whole document, of which the body may be a part.
    pub fn size(&self) -> u64 {
        let total = self.header("Content-Range").and_then(|range| range.rsplit('/').next());
        let stated =
            total.or_else(|| self.header("Content-Length")).and_then(|size| size.parse::<i64>().ok());
        stated.and_then(|size| size.try_into().ok()).unwrap_or(self.body.size() as u64)
    }

    /// Cuts a longer body at `limit`, which makes it partial.
    pub(super) fn cut(mut self, limit: usize) -> Self {
        if let (Body::Bytes(bytes), 200 | 206) = (&mut self.body, self.status)
            && bytes.len() > limit
        {
            bytes.truncate(limit);
            self.status = 206;
        }
        self
    }
}

impl Body {
    /// The bytes in hand.
    pub fn size(&self) -> usize {
        match self {
            Self::None | Self::List(_) => 0,
            Self::Bytes(bytes) => bytes.len(),
            Self::Mp3 { head, tail } => head.len() + tail.len(),
            Self::Row(columns) => columns.iter().map(|(_, text)| text.len()).sum(),
        }
    }
}

/// A Unix time as a header has it, unless it is unknown or past the year 9999.
pub fn http_date(time: i64) -> Option<String> {
    let seconds = u64::try_from(time).ok().filter(|seconds| (1..253_402_300_800).contains(seconds))?;
    Some(httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds)))
}

impl Failure {
    pub fn new(status: u16, reason: impl Display) -> Self {
        Self { status, reason: reason.to_string() }
    }

    pub fn unavailable(reason: impl Display) -> Self {
        Self::new(503, reason)
    }

    pub fn timed_out(reason: impl Display) -> Self {
        Self::new(504, reason)
    }

    pub(super) fn too_slow() -> Self {
        Self::timed_out("the server took too long; see ReadTimeOut and DocTimeOut")
    }
}

pub(super) fn list_too_long() -> Failure {
    Failure::unavailable(format_args!("the list is over {} MB; split it into several", MAX_LIST >> 20))
}
