//! The reports, and the best bets and synonyms that come of them.

mod chart;
mod pages;
mod tuning;

use super::{Failure, Route};
use crate::reports;

pub const ROUTES: &[Route] = &[
    Route::get("reports", pages::report),
    Route::get("report.csv", pages::csv),
    Route::get("best-bets", tuning::best_bets),
    Route::post("best-bets", tuning::pin),
    Route::post("remove-best-bet", tuning::unpin),
    Route::get("synonyms", tuning::synonyms),
    Route::post("synonyms", tuning::add_synonym),
    Route::post("remove-synonym", tuning::remove_synonym),
];

/// A mistake of the operator's is not the server's.
fn failure(error: reports::Error) -> Failure {
    match error {
        reports::Error::Refused(text) => Failure::refused(text),
        error => error.into(),
    }
}

/// A link among several, of which one leads to the present page.
pub struct Choice {
    pub label: String,
    pub address: String,
    pub is_current: bool,
}
