//! Serves the folder that `poisk try` indexed, so that its results open in the browser.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Redirect, Response};
use futures_util::stream;
use percent_encoding::percent_decode_str;
use tokio::io::AsyncReadExt;

const CHUNK_BYTES: usize = 64 * 1024;

/// What a browser must be told in order to show a page; it saves other files.
const MEDIA_TYPES: &[(&str, &[&str])] = &[
    ("text/html", &["html", "htm", "shtml"]),
    ("application/xhtml+xml", &["xhtml"]),
    ("text/plain; charset=UTF-8", &["txt", "md", "rst", "tsv", "diff", "patch"]),
    ("text/xml", &["xml", "rss"]),
    ("text/css", &["css"]),
    ("text/javascript", &["js", "mjs"]),
    ("application/json", &["json"]),
    ("application/pdf", &["pdf"]),
    ("image/svg+xml", &["svg"]),
    ("image/png", &["png"]),
    ("image/jpeg", &["jpg", "jpeg"]),
    ("image/gif", &["gif"]),
    ("image/webp", &["webp"]),
    ("audio/mpeg", &["mp3"]),
];

/// `None` unless the path names a plain file that is within `root` and not hidden.
pub fn serve(root: &Path, url_path: &str) -> Option<Response> {
    let decoded: Vec<u8> = percent_decode_str(url_path).collect();
    let mut path = within(root, &root.join(OsStr::from_bytes(decoded.strip_prefix(b"/")?)))?;
    if path.is_dir() {
        path = within(root, &path.join("index.html"))?;
        if !url_path.ends_with('/') {
            return Some(
                Redirect::temporary(&format!("./{}/", url_path.rsplit('/').next()?)).into_response(),
            );
        }
    }
    let length = path.metadata().ok().filter(|file| file.is_file())?.len();
    let headers =
        [(header::CONTENT_TYPE, media_type(&path).into()), (header::CONTENT_LENGTH, length.to_string())];
    Some((headers, file_body(File::open(path).ok()?)).into_response())
}

/// Judges the real path, so neither `..` nor a symbolic link leads out.
fn within(root: &Path, path: &Path) -> Option<PathBuf> {
    let real = path.canonicalize().ok()?;
    let is_hidden = real.strip_prefix(root).ok()?.iter().any(|name| name.as_bytes().starts_with(b"."));
    (!is_hidden).then_some(real)
}

fn media_type(path: &Path) -> &'static str {
    let extension = path.extension().unwrap_or_default();
    let known =
        MEDIA_TYPES.iter().find(|(_, names)| names.iter().any(|name| extension.eq_ignore_ascii_case(name)));
    known.map_or("application/octet-stream", |(media_type, _)| media_type)
}

fn file_body(file: File) -> Body {
    Body::from_stream(stream::try_unfold(tokio::fs::File::from_std(file), |mut file| async {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        file.read_buf(&mut chunk).await.map(|length| (length > 0).then_some((chunk, file)))
    }))
}
