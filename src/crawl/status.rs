//! What a status means for a document.

use crate::config::ServerSettings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Content,
    NotModified,
    Redirect,
    Gone,
    /// It may pass, so the document keeps its text.
    Temporary,
    Other,
}

impl Class {
    pub fn of(status: u16) -> Self {
        match status {
            200 | 206 => Self::Content,
            304 => Self::NotModified,
            301..=303 | 307 | 308 => Self::Redirect,
            408 | 429 | 500..=599 => Self::Temporary,
            300 | 305 | 400..=499 => Self::Gone,
            _ => Self::Other,
        }
    }

    /// A refusal of the operator's own login is a lapsed password, not a page that has gone.
    pub fn under(settings: &ServerSettings, status: u16) -> Self {
        match status {
            401 if settings.has_credentials() => Self::Temporary,
            407 if settings.proxy.is_some() => Self::Temporary,
            _ => Self::of(status),
        }
    }
}
