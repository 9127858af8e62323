//! Runs the queries of many documents at once: a few connections, each sending those that wait in one go.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use tokio::sync::{Mutex, mpsc, oneshot};

use super::connection::{Connection, Fault, Query, Results, Row, timed_out};
use crate::config::{Backend, HtdbAddr};
use crate::source::Failure;

const SERVER_CONNECTIONS: usize = 4;
const MAX_BATCH: usize = 128;

/// A batch grows only while it takes less, so that slow queries go one by one, each with its own time.
const QUICK: Duration = Duration::from_millis(100);

type Answer = Result<Vec<Row>, Failure>;
type Job = (Query, oneshot::Sender<Answer>);

#[derive(Clone)]
pub struct Queries(mpsc::UnboundedSender<Job>);

impl Queries {
    /// The workers connect when they are first needed, and end when the last clone is dropped.
    pub fn start(address: &HtdbAddr) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        let receiver = Arc::new(Mutex::new(receiver));
        let is_file =
            matches!(address, HtdbAddr::Sql(address) if matches!(address.backend, Backend::Sqlite(_)));
        for _ in 0..if is_file { 1 } else { SERVER_CONNECTIONS } {
            tokio::spawn(Worker { address: address.clone(), connection: None }.serve(receiver.clone()));
        }
        Self(sender)
    }

    pub async fn run(&self, query: Query) -> Answer {
        let (sender, answer) = oneshot::channel();
        let _ = self.0.send((query, sender));
        answer.await.unwrap_or_else(|_| Err(Failure::unavailable("the query was abandoned")))
    }
}

struct Worker {
    address: HtdbAddr,
    connection: Option<Connection>,
}

impl Worker {
    async fn serve(mut self, waiting: Arc<Mutex<mpsc::UnboundedReceiver<Job>>>) {
        let (mut jobs, mut size) = (Vec::new(), 1);
        while waiting.lock().await.recv_many(&mut jobs, size).await > 0 {
            jobs.retain(|(_, asker)| !asker.is_closed());
            let start = Instant::now();
            let mut together = self.run_together(&jobs).await.unwrap_or_default().into_iter();
            for (query, asker) in jobs.drain(..) {
                let answer = match together.next() {
                    Some(rows) => Ok(rows),
                    None => self.run_alone(&query).await,
                };
                let _ = asker.send(answer);
            }
            size = if start.elapsed() < QUICK { (size * 2).min(MAX_BATCH) } else { size.div_ceil(2) };
        }
    }

    /// Each query's rows, unless one fails or isn't a single statement: only alone can it be told which.
    async fn run_together(&mut self, jobs: &[Job]) -> Option<Vec<Vec<Row>>> {
        let [(first, _), _, ..] = jobs else { return None };
        let queries: Vec<&Query> = jobs.iter().map(|(query, _)| query).collect();
        let results = tokio::time::timeout(first.timeout, self.send(&queries)).await.ok()?.ok()?;
        if results.len() != queries.len() + queries.iter().filter(|query| query.needs_warnings()).count() {
            return None;
        }
        let mut results = results.into_iter();
        let rows_of = |query: &&Query| {
            let rows = results.next()?;
            Some(if query.needs_warnings() && query.was_cut(&results.next()?) { Vec::new() } else { rows })
        };
        queries.iter().map(rows_of).collect()
    }

    async fn run_alone(&mut self, query: &Query) -> Answer {
        let was_open = self.connection.is_some();
        let attempt = async {
            match self.send(&[query]).await {
                // The server may have closed it while it was idle.
                Err(_) if was_open && self.connection.is_none() => self.send(&[query]).await,
                results => results,
            }
        };
        match tokio::time::timeout(query.timeout, attempt).await.map_err(|_| timed_out())? {
            Ok(mut results) => {
                let warnings = results.pop_if(|_| query.needs_warnings()).unwrap_or_default();
                Ok(if query.was_cut(&warnings) {
                    Vec::new()
                } else {
                    results.into_iter().flatten().collect()
                })
            }
            Err(fault) if query.is_misfit(&fault) => Ok(Vec::new()),
            Err(fault) => Err(fault.into()),
        }
    }

    /// The rows of each statement. The connection is kept only if the database has had its say.
    async fn send(&mut self, queries: &[&Query]) -> Result<Vec<Vec<Row>>, Fault> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(&self.address).await?,
        };
        let results = by_statement(connection.run(queries, true)).await;
        if results.as_ref().err().is_none_or(|fault| fault.state.is_some()) {
            self.connection = Some(connection);
        }
        results
    }
}

async fn by_statement(mut stream: Results<'_>) -> Result<Vec<Vec<Row>>, Fault> {
    let (mut results, mut rows) = (Vec::new(), Vec::new());
    while let Some(row) = stream.try_next().await? {
        match row {
            Some(row) => rows.push(row),
            None => results.push(std::mem::take(&mut rows)),
        }
    }
    Ok(results)
}
