//! A document as it was fetched. It is other people's markup, and never runs in the panel's origin.

use std::borrow::Cow;

use askama::Template;
use axum::http::header;
use axum::response::IntoResponse;

use super::document::{MAX_SHOWN_BYTES, Opened};
use crate::archive::Original;
use crate::document::{CACHED_COPY, unpack_copy};
use crate::extract::decode;
use crate::panel::{Failure, Reply, Visit, download};

/// No script, no form, an origin of its own, and nothing from any host.
const SANDBOX: &str =
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'";

/// A copy that is text.
struct Readable<'a> {
    text: Cow<'a, str>,
    is_html: bool,
}

impl Opened {
    fn original(&self) -> Option<&Original> {
        self.kept.as_ref()?.original.as_ref()
    }

    /// The original, or else what `Section CachedCopy` has of the present version.
    fn readable(&self) -> Option<Readable<'_>> {
        let media_type = self.content().map_or("", |content| &content.media_type);
        let is_html = media_type.contains("html");
        if let Some(Original { content_type, bytes }) = self.original() {
            let is_text = media_type.starts_with("text/")
                || ["/xml", "+xml", "json"].iter().any(|end| media_type.ends_with(end));
            return is_text.then(|| Readable { text: decode(bytes, content_type), is_html });
        }
        let present = self.document.iter().filter(|_| self.earlier().is_none());
        let mut stored = present.flat_map(|document| &document.stored);
        let copy = stored.find(|section| section.name.eq_ignore_ascii_case(CACHED_COPY))?;
        Some(Readable { text: unpack_copy(&copy.value)?.into(), is_html })
    }
}

#[derive(Template)]
#[template(path = "panel/browse/cached.html")]
struct Cached<'a> {
    opened: &'a Opened,
    is_readable: bool,
}

pub fn cached(_: &Visit, opened: &Opened) -> Result<String, Failure> {
    Ok(Cached { opened, is_readable: opened.readable().is_some() }.render()?)
}

#[derive(Template)]
#[template(path = "panel/browse/raw.html")]
struct Raw<'a> {
    opened: &'a Opened,
    source: Option<&'a str>,
    /// A line for each block of text, with all that is recorded of it.
    record: String,
    is_cut: bool,
}

pub fn raw(_: &Visit, opened: &Opened) -> Result<String, Failure> {
    let mut record = String::new();
    for section in opened.content().into_iter().flat_map(|content| &content.sections) {
        record += &format!("Section {} {}\n", section.name, section.number);
        for (span, block) in section.spans() {
            let anchor = block.anchor.as_ref().map(|anchor| format!(" #{anchor}")).unwrap_or_default();
            record += &format!("  {:?}{anchor}: {}\n", block.role, &section.text[span]);
        }
    }
    let readable = opened.readable();
    let source = readable.as_ref().map(|copy| &*copy.text);
    let is_cut = record.len().max(source.map_or(0, str::len)) > MAX_SHOWN_BYTES;
    record.truncate(record.floor_char_boundary(MAX_SHOWN_BYTES));
    let source = source.map(|text| &text[..text.floor_char_boundary(MAX_SHOWN_BYTES)]);
    Ok(Raw { opened, source, record, is_cut }.render()?)
}

/// What the frame of the cached view shows. It is as harmless in a window of its own.
pub fn sandboxed(visit: &Visit) -> Reply {
    let opened = Opened::of(visit)?;
    let Readable { text, is_html } = opened.readable().ok_or_else(not_kept)?;
    let headers = [
        (
            header::CONTENT_TYPE,
            if is_html { "text/html; charset=UTF-8" } else { "text/plain; charset=UTF-8" },
        ),
        (header::CONTENT_SECURITY_POLICY, SANDBOX),
        (header::X_DNS_PREFETCH_CONTROL, "off"),
    ];
    Ok((headers, text.into_owned()).into_response())
}

pub fn original(visit: &Visit) -> Reply {
    let opened = Opened::of(visit)?;
    let original = opened.original().ok_or_else(not_kept)?;
    let name =
        opened.url.split('?').next().and_then(|path| path.rsplit('/').next()).filter(|name| !name.is_empty());
    let name = percent_encoding::percent_decode_str(name.unwrap_or("document")).decode_utf8_lossy();
    download(&name, "application/octet-stream", original.bytes.to_vec())
}

fn not_kept() -> Failure {
    Failure::not_found("No copy of this document is kept.")
}
