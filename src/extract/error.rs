//! Why a document gave no text.

use std::io;
use std::time::Duration;

use super::Fault;
use crate::config::Origin;
use crate::shell;

/// The messages follow the document's URL.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its type is unknown; name it with AddType")]
    NoType,
    #[error("there is no parser for {0:?}; add one with Mime, or Disallow such files")]
    NoParser(String),
    #[error(
        "its server calls it {0:?}; if it is a document, set GuessTypes yes, or name its type with AddType"
    )]
    VagueType(String),
    #[error("the content coding {0:?} can't be unpacked")]
    UnknownCoding(String),
    #[error("the body is not in the {coding} coding that it claims: {cause}")]
    Damaged { coding: String, cause: io::Error },
    #[error("the parser of {origin} {cause}")]
    Parser { origin: Origin, cause: shell::Error },
    #[error(transparent)]
    Unreadable(#[from] Fault),
    #[error("it is larger than MaxDocSize, and a part of such a file can't be read; raise that limit")]
    TooLarge,
    #[error("the process for built-in parsers could not be started: {0}")]
    WorkerStart(io::Error),
    #[error("the built-in parser ran out of memory or crashed on it")]
    WorkerEnded,
    #[error("the built-in parser was killed after {} s (ParserTimeOut)", .0.as_secs())]
    WorkerTimedOut(Duration),
    #[error("its type says that the body is an HTTP reply, but it is none")]
    NoInnerReply,
    #[error("the reply within the body has status {status}")]
    InnerStatus { status: u16, location: Option<String> },
}

impl Error {
    /// The status that the document gets.
    pub fn status(&self) -> u16 {
        match self {
            Self::NoType
            | Self::NoParser(_)
            | Self::VagueType(_)
            | Self::UnknownCoding(_)
            | Self::Unreadable(_)
            | Self::TooLarge => 415,
            Self::Parser { cause: shell::Error::TimedOut(_), .. } | Self::WorkerTimedOut(_) => 504,
            Self::Parser { .. }
            | Self::Damaged { .. }
            | Self::NoInnerReply
            | Self::WorkerStart(_)
            | Self::WorkerEnded => 503,
            Self::InnerStatus { status, .. } => *status,
        }
    }
}
