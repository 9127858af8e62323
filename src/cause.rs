//! The cause at the bottom of an error.

use std::error::Error;

/// The one that tells the operator something: the outer errors of a request only say that it failed.
pub fn innermost<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    error.source().map_or(error, innermost)
}
