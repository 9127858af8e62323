//! Files to save.

use std::io::{self, BufWriter, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::IntoResponse;
use futures_util::stream;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, Sender};

use super::{Failure, Reply};

const CHUNK_BYTES: usize = 16 << 10;
/// How far the writer may be ahead of the browser.
const CHUNKS_AHEAD: usize = 4;
const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub fn download(name: &str, media_type: &str, body: impl Into<Body>) -> Reply {
    let headers =
        [(header::CONTENT_TYPE, media_type.to_owned()), (header::CONTENT_DISPOSITION, attachment(name))];
    Ok((headers, body.into()).into_response())
}

/// RFC 6266: the name itself, after one in plain ASCII for clients that know no better.
fn attachment(name: &str) -> String {
    // No folder, and no turn of direction that would hide the extension.
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '/' | '\\' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let name = name.replace(is_unsafe, "_");
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c), "_");
    let mut value = format!("attachment; filename=\"{plain}\"");
    if plain != name {
        value += &format!("; filename*=UTF-8''{}", utf8_percent_encode(&name, ESCAPED_IN_NAME));
    }
    value
}

/// A body that is sent as it is written, on a thread of its own, so that a slow reader holds up no page.
/// A failure breaks the connection, so that the browser doesn't take a part for the whole.
pub fn streamed(
    write: impl AsyncFnOnce(&mut dyn Write) -> Result<(), Failure> + Send + 'static,
) -> io::Result<Body> {
    let ((sender, mut receiver), runtime) = (mpsc::channel(CHUNKS_AHEAD), Handle::current());
    std::thread::Builder::new().spawn(move || {
        let mut out = BufWriter::with_capacity(CHUNK_BYTES, Pipe(sender));
        // The panic hook logs its own cause.
        let written = catch_unwind(AssertUnwindSafe(|| runtime.block_on(write(&mut out))));
        let failure = match written.map(|written| written.and_then(|()| Ok(out.flush()?))) {
            Ok(Ok(())) => return,
            Ok(Err(Failure::Error { text, .. })) => text,
            _ => "a download was broken off".to_owned(),
        };
        if out.get_ref().send(Err(io::Error::other(failure.clone()))).is_ok() {
            tracing::error!("{failure}");
        }
    })?;
    Ok(Body::from_stream(stream::poll_fn(move |context| receiver.poll_recv(context))))
}

struct Pipe(Sender<io::Result<Bytes>>);

impl Pipe {
    /// It waits for room, also amid async code, and fails once the browser has left.
    fn send(&self, chunk: io::Result<Bytes>) -> io::Result<()> {
        tokio::task::block_in_place(|| self.0.blocking_send(chunk))
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(Ok(Bytes::copy_from_slice(bytes))).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::attachment;

    #[test]
    fn a_name_stays_text_in_its_header() {
        assert_eq!(
            attachment("../a\";\r\n\u{202e}%.b"),
            "attachment; filename=\".._a______.b\"; filename*=UTF-8''.._a%22%3B___%25.b"
        );
    }
}
