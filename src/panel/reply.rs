//! What a page returns, and the panel's own addresses.

use axum::response::Response;

use super::Failure;

pub type Reply = Result<Response, Failure>;

/// The relative address of a page. Parameters that are empty are left out.
pub fn link(page: &str, parameters: &[(&str, &str)]) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    let query = query.extend_pairs(parameters.iter().filter(|(_, value)| !value.is_empty())).finish();
    if query.is_empty() { page.into() } else { format!("{page}?{query}") }
}
