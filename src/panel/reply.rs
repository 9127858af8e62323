//! Answers other than pages, and the panel's own addresses.

use std::io::{BufWriter, Seek, Write};

use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::Failure;
use crate::setup::file_body;

pub type Reply = Result<Response, Failure>;

/// The relative address of a page. Parameters that are empty are left out.
pub fn link(page: &str, parameters: &[(&str, &str)]) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    let query = query.extend_pairs(parameters.iter().filter(|(_, value)| !value.is_empty())).finish();
    if query.is_empty() { page.into() } else { format!("{page}?{query}") }
}

/// A file to save. It is written to disk first, so it may be of any size, and a failure is still a page.
pub fn download(
    name: &str,
    media_type: &str,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> Reply {
    let mut out = BufWriter::new(tempfile::tempfile()?);
    write(&mut out)?;
    let mut file = out.into_inner()?;
    let length = file.stream_position()?;
    file.rewind()?;
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c), "_");
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    Ok((headers, file_body(file)).into_response())
}
