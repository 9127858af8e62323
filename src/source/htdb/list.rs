//! A list: one query, whose rows are passed on as links while they come.

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::connection::{Connection, Fault, Query, Results, Row, timed_out};
use crate::config::HtdbAddr;
use crate::source::{Failure, List};

/// The most links in a chunk, also under a larger `HTDBLimit`.
const MAX_CHUNK: usize = 4096;

/// Gives a row's link, if it has one.
pub type LinkOf = Box<dyn FnMut(Row) -> Result<Option<String>, Fault> + Send>;

type Chunks = mpsc::Sender<Result<Vec<String>, Failure>>;

/// Waits for the first rows, so that a query that fails is no list at all.
pub async fn start(address: &HtdbAddr, query: Query, limit: usize, link_of: LinkOf) -> Result<List, Failure> {
    let size = if limit == 0 { MAX_CHUNK } else { limit.min(MAX_CHUNK) };
    let connection = timeout(query.timeout, Connection::open(address)).await.map_err(|_| timed_out())??;
    let (sender, mut receiver) = mpsc::channel(1);
    tokio::spawn(send_chunks(connection, query, size, link_of, sender));
    let first = receiver.recv().await.transpose()?;
    Ok(stream::iter(first.map(Ok)).chain(stream::poll_fn(move |context| receiver.poll_recv(context))).boxed())
}

async fn send_chunks(
    mut connection: Connection,
    query: Query,
    size: usize,
    mut link_of: LinkOf,
    chunks: Chunks,
) {
    let mut results = connection.run(&[&query], false);
    while let Ok(place) = chunks.reserve().await {
        match timeout(query.timeout, next_chunk(&mut results, size, &mut link_of)).await {
            Ok(Ok(links)) if links.len() == size => place.send(Ok(links)),
            Ok(Ok(links)) => return place.send(Ok(links)),
            Ok(Err(fault)) if query.is_misfit(&fault) => return,
            Ok(Err(fault)) => return place.send(Err(fault.into())),
            Err(_) => return place.send(Err(timed_out())),
        }
    }
}

/// Fewer than `size` links only at the end.
async fn next_chunk(
    results: &mut Results<'_>,
    size: usize,
    link_of: &mut LinkOf,
) -> Result<Vec<String>, Fault> {
    let mut links = Vec::with_capacity(size);
    while links.len() < size
        && let Some(row) = results.try_next().await?
    {
        links.extend(row.map(&mut *link_of).transpose()?.flatten());
    }
    Ok(links)
}
