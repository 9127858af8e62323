//! The files of `htdocs/` that the program carries, so that no installation has to copy them.

use super::Response;

/// Name, media type, text.
const ASSETS: &[(&str, &str, &str)] = &[
    ("search-box.js", "text/javascript", include_str!("../../htdocs/search-box.js")),
    ("search-form.html", "text/html", include_str!("../../htdocs/search-form.html")),
    ("openapi.json", "application/json", include_str!("../../htdocs/openapi.json")),
];

pub fn find(name: &[u8]) -> Option<Response> {
    let (_, media_type, text) = ASSETS.iter().find(|(known, ..)| known.as_bytes() == name)?;
    let mut response = Response::new(200, media_type, *text);
    response.headers.push(("Cache-Control", "max-age=86400".into()));
    Some(response)
}
