//! The mirror: copies of fetched documents on disk, which can stand in for a request.

use std::fmt::Write as _;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Body, Reply};
use crate::config::Mirror;
use crate::source::written::parse;
use crate::url::Url;

#[rustfmt::skip]
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b'%').add(b'&').add(b'<').add(b'>').add(b'+').add(b'[').add(b']').add(b'(').add(b')').add(b'{')
    .add(b'}').add(b'/').add(b'?').add(b'#').add(b'\'').add(b'"').add(b'\\').add(b';').add(b',');

/// What the mirror has of a document.
pub enum Saved {
    Nothing,
    Stale,
    Fresh(Reply),
}

pub fn read(mirror: &Mirror, url: &Url, limit: usize) -> Saved {
    let Some(Ok(file)) = mirror.root.as_ref().map(|root| File::open(place(root, url, "body"))) else {
        return Saved::Nothing;
    };
    let age = file.metadata().and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
    if !age.is_ok_and(|age| age.unwrap_or_default() < mirror.period) {
        return Saved::Stale;
    }
    let mut bytes = Vec::new();
    if file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes).is_err() {
        return Saved::Nothing;
    }
    let head = mirror.headers_root.as_ref().and_then(|root| fs::read(place(root, url, "header")).ok());
    let headers = head.and_then(|head| parse(&head)).map(|reply| reply.headers).unwrap_or_default();
    Saved::Fresh(Reply { status: 200, headers, body: Body::Bytes(bytes) }.cut(limit))
}

/// Saves a whole 200 reply, and ignores any other. A failure is only logged.
pub fn save(mirror: &Mirror, url: &Url, reply: &Reply) {
    let (200, Body::Bytes(body)) = (reply.status, &reply.body) else { return };
    let write = |root: &Path, extension: &str, bytes: &[u8]| {
        let path = place(root, url, extension);
        if let Err(error) = replace(&path, bytes) {
            tracing::warn!("{url} was not mirrored: {}: {error}", path.display());
        }
    };
    if let Some(root) = &mirror.headers_root {
        write(root, "header", head(reply).as_bytes());
    }
    if let Some(root) = &mirror.root {
        write(root, "body", body);
    }
}

fn head(reply: &Reply) -> String {
    let mut head = String::from("HTTP/1.1 200 OK\r\n");
    // A cookie may be a login.
    for (name, value) in reply.headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("Set-Cookie")) {
        let _ = write!(head, "{name}: {value}\r\n");
    }
    head + "\r\n"
}

/// A canonical path has no `..`, and stays escaped, so the place is always within `root`.
fn place(root: &Path, url: &Url, extension: &str) -> PathBuf {
    let host = if url.host() == ".." { "%2E%2E" } else { url.host() };
    let folder = &url.folder()[url.origin().len() + 1..];
    let name = if url.file().is_empty() { "index.html" } else { url.file() };
    let name = format!("{}.{extension}", utf8_percent_encode(name, ESCAPED));
    root.join(url.scheme_name()).join(host).join(folder).join(name)
}

/// Readers see the old copy or the new one, never a part.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_place_is_within_the_root() {
        for (url, path) in [
            ("http://h:81/", "/m/http/h/index.html.body"),
            ("http://h/d/a.html?p=../2", "/m/http/h/d/a.html%3Fp=..%2F2.body"),
            ("https://h/..%2f/é", "/m/https/h/..%2F/%25C3%25A9.body"),
            ("http://../a", "/m/http/%2E%2E/a.body"),
        ] {
            assert_eq!(place(Path::new("/m"), &Url::parse(url).unwrap(), "body"), Path::new(path));
        }
    }
}
