//! Runs the queries of many documents at once: a few connections, each sending those that wait in one go.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use tokio::sync::{Mutex, mpsc, oneshot};

use super::PathParts;
use crate::config::DbAddr;
use crate::source::Failure;
use crate::store::Error;
use crate::store::sql::{Access, Connection, Dialect, Row, Template};

const SERVER_CONNECTIONS: usize = 4;
const MAX_BATCH: usize = 128;

/// A batch grows only while it takes less, so that slow queries go one by one, each with its own time.
const QUICK: Duration = Duration::from_millis(100);

/// The operator's SQL with its values filled in.
pub struct Query {
    pub sql: String,
    pub timeout: Duration,
    values: Vec<String>,
}

impl Query {
    pub(super) fn new(template: &Template, parts: PathParts, timeout: Duration) -> Self {
        let value_of = |place: &_| parts.value_of(place);
        Self { sql: template.fill(&value_of), timeout, values: template.places().map(value_of).collect() }
    }

    /// Whether PostgreSQL refused a value as one that its column's type can't hold.
    pub fn is_misfit(&self, error: &Error) -> bool {
        const DATA_EXCEPTION: &str = "22";
        error.refusal().is_some_and(|refusal| {
            refusal.code().is_some_and(|code| code.starts_with(DATA_EXCEPTION))
                && self.values.iter().any(|value| refusal.message().contains(&format!("\"{value}\"")))
        })
    }

    /// MySQL takes `7a` for the number 7, and `a` for 0, and tells so only in a warning.
    fn needs_warnings(&self, dialect: Dialect) -> bool {
        dialect == Dialect::MySql && self.values.iter().any(|value| value.parse::<u64>().is_err())
    }

    fn was_cut(&self, warnings: &[Row]) -> bool {
        const TRUNCATED_VALUE: i64 = 1292;
        let mut messages = warnings.iter().filter(|row| row.int(1).is_ok_and(|code| code == TRUNCATED_VALUE));
        // A message shortens a long value, and spells unusual characters its own way.
        let start = |value: &String| {
            value.chars().take(64).take_while(|&c| !c.is_control() && c <= '\u{FFFF}').collect::<String>()
        };
        let names_value =
            |message: String| self.values.iter().any(|value| message.contains(&format!("'{}", start(value))));
        messages.any(|row| row.text(2).is_ok_and(names_value))
    }
}

type Answer = Result<Vec<Row>, Failure>;
type Job = (Query, oneshot::Sender<Answer>);

#[derive(Clone)]
pub struct Queries(mpsc::UnboundedSender<Job>);

impl Queries {
    /// The workers end when the last clone is dropped.
    pub fn start(address: &DbAddr, dialect: Dialect) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        let receiver = Arc::new(Mutex::new(receiver));
        for _ in 0..if dialect == Dialect::Sqlite { 1 } else { SERVER_CONNECTIONS } {
            tokio::spawn(
                Worker { address: address.clone(), dialect, connection: None }.serve(receiver.clone()),
            );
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
    address: DbAddr,
    dialect: Dialect,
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
        let dialect = self.dialect;
        let queries: Vec<&Query> = jobs.iter().map(|(query, _)| query).collect();
        let results = tokio::time::timeout(first.timeout, self.send(&queries)).await.ok()?.ok()?;
        let warned = queries.iter().filter(|query| query.needs_warnings(dialect)).count();
        if results.len() != queries.len() + warned {
            return None;
        }
        let mut results = results.into_iter();
        let rows_of = |query: &&Query| {
            let rows = results.next()?;
            Some(if query.needs_warnings(dialect) && query.was_cut(&results.next()?) {
                Vec::new()
            } else {
                rows
            })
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
                let warnings = results.pop_if(|_| query.needs_warnings(self.dialect)).unwrap_or_default();
                Ok(if query.was_cut(&warnings) {
                    Vec::new()
                } else {
                    results.into_iter().flatten().collect()
                })
            }
            Err(error) if query.is_misfit(&error) => Ok(Vec::new()),
            Err(error) => Err(Failure::unavailable(error)),
        }
    }

    /// The rows of each statement. The connection is kept only if the database has had its say.
    async fn send(&mut self, queries: &[&Query]) -> Result<Vec<Vec<Row>>, Error> {
        let mut sql = String::new();
        for query in queries {
            sql.extend([
                query.sql.as_str(),
                if query.needs_warnings(self.dialect) { ";SHOW WARNINGS;" } else { ";" },
            ]);
        }
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(&self.address, Access::Source).await?,
        };
        let results = by_statement(&mut connection, &sql).await;
        if results.as_ref().err().is_none_or(|error| error.refusal().is_some()) {
            self.connection = Some(connection);
        }
        results
    }
}

async fn by_statement(connection: &mut Connection, sql: &str) -> Result<Vec<Vec<Row>>, Error> {
    let (mut results, mut rows) = (Vec::new(), Vec::new());
    let mut stream = connection.stream(sql);
    while let Some(row) = stream.try_next().await? {
        match row {
            Some(row) => rows.push(row),
            None => results.push(std::mem::take(&mut rows)),
        }
    }
    Ok(results)
}

pub fn timed_out() -> Failure {
    Failure::timed_out("the query took longer than DocTimeOut")
}
