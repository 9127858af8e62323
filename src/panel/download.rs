//! Files to save.

use std::io::{self, BufWriter, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::IntoResponse;
use futures_util::stream;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, Sender};

use super::{Failure, Reply};

const CHUNK_BYTES: usize = 16 << 10;
/// How far the writer may be ahead of the browser.
const CHUNKS_AHEAD: usize = 4;

pub fn download(name: &str, media_type: &str, body: impl Into<Body>) -> Reply {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c), "_");
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    Ok((headers, body.into()).into_response())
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
