//! Why a page was not made.

use axum::http::StatusCode;

use super::Question;
use crate::config::without_passwords;

/// `?` makes one of any error.
pub enum Failure {
    Error {
        status: StatusCode,
        text: String,
    },
    /// The operator must be asked first.
    Unconfirmed(Question),
}

impl Failure {
    pub fn new(status: StatusCode, text: impl ToString) -> Self {
        Self::Error { status, text: without_passwords(&text.to_string()).into() }
    }

    pub fn refused(text: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, text)
    }

    pub fn not_found(text: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, text)
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}
