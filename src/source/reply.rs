//! What every source answers with, in HTTP's terms.

use std::fmt::Display;

use futures_util::stream::BoxStream;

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

    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }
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
}
