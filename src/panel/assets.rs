//! The style sheet, script and icon, which need no login.

use axum::http::header;
use axum::response::IntoResponse;

use super::{Reply, Route};

const STYLE: &str =
    concat!(include_str!("../../htdocs/panel.css"), include_str!("../../htdocs/panel-reports.css"));

pub const ROUTES: &[Route] = &[
    Route::get("panel.css", |_| asset("text/css; charset=UTF-8", STYLE)).public(),
    Route::get("panel.js", |_| asset("text/javascript", include_str!("../../htdocs/panel.js"))).public(),
    Route::get("panel.svg", |_| asset("image/svg+xml", include_str!("../../htdocs/panel.svg"))).public(),
];

fn asset(media_type: &'static str, text: &'static str) -> Reply {
    Ok(([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=600")], text).into_response())
}
