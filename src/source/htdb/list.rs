//! `HTDBList`: one query, whose rows are passed on as they come.

use encoding_rs::Encoding;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::queries::{Query, timed_out};
use crate::config::DbAddr;
use crate::source::{Failure, List};
use crate::store::Error;
use crate::store::sql::{Access, Connection, Results};

/// The most links in a chunk, also under a larger `HTDBLimit`.
const MAX_CHUNK: usize = 4096;

type Chunks = mpsc::Sender<Result<Vec<String>, Failure>>;

/// Waits for the first rows, so that a query that fails is no list at all.
pub async fn start(
    address: &DbAddr,
    query: Query,
    limit: usize,
    encoding: &'static Encoding,
) -> Result<List, Failure> {
    let size = if limit == 0 { MAX_CHUNK } else { limit.min(MAX_CHUNK) };
    let connection = Connection::open(address, Access::Source).await.map_err(Failure::unavailable)?;
    let (sender, mut receiver) = mpsc::channel(1);
    tokio::spawn(send_chunks(connection, query, size, encoding, sender));
    let first = receiver.recv().await.transpose()?;
    Ok(stream::iter(first.map(Ok)).chain(stream::poll_fn(move |context| receiver.poll_recv(context))).boxed())
}

async fn send_chunks(
    mut connection: Connection,
    query: Query,
    size: usize,
    encoding: &'static Encoding,
    chunks: Chunks,
) {
    let mut results = connection.stream(&query.sql);
    while let Ok(place) = chunks.reserve().await {
        match timeout(query.timeout, next_chunk(&mut results, size, encoding)).await {
            Ok(Ok(links)) if links.len() == size => place.send(Ok(links)),
            Ok(Ok(links)) => return place.send(Ok(links)),
            Ok(Err(error)) if query.is_misfit(&error) => return,
            Ok(Err(error)) => return place.send(Err(Failure::unavailable(error))),
            Err(_) => return place.send(Err(timed_out())),
        }
    }
}

/// Fewer than `size` links only at the end.
async fn next_chunk(
    results: &mut Results<'_>,
    size: usize,
    encoding: &'static Encoding,
) -> Result<Vec<String>, Error> {
    let mut links = Vec::with_capacity(size);
    while links.len() < size
        && let Some(row) = results.try_next().await?
    {
        if let Some(row) = row
            && let Some(link) = row.bytes(0)?
        {
            links.push(encoding.decode_without_bom_handling(&link).0.into_owned());
        }
    }
    Ok(links)
}
