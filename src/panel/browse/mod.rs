//! Browsing an archive: its documents, and each one's views and versions.

mod copy;
mod document;
mod list;
mod versions;

use super::Route;

pub const ROUTES: &[Route] = &[
    Route::get("browse", list::browse),
    Route::get("document", document::document),
    Route::get("copy", copy::sandboxed),
    Route::get("original", copy::original),
    Route::post("remove-document", document::remove),
];
