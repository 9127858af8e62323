//! The log of queries. It is written after the page is sent, and its failure is no failure of the search.

use std::sync::Arc;
use std::time::Duration;

use super::{Engine, Parameters, Request};
use crate::store::{Reader, Tracked};

/// A query that is still to be recorded.
pub struct Tracking {
    databases: Vec<Arc<Reader>>,
    query: Tracked,
}

impl Engine {
    /// What to record of a request whose own parameters were `sent`; `None` if nothing.
    pub fn tracking(
        &self,
        request: &Request,
        sent: &Parameters,
        remote_addr: &str,
        total: usize,
        elapsed: Duration,
    ) -> Option<Tracking> {
        let words = request.parameters.text("q");
        let tracking =
            self.databases.iter().filter(|it| request.settings.track_query || it.address.track_query);
        let databases: Vec<_> = tracking.map(|database| database.sql.clone()).collect();
        if words.is_empty() || databases.is_empty() {
            return None;
        }
        let others = sent.filled().filter(|(name, _)| !name.eq_ignore_ascii_case("q"));
        let query = Tracked {
            ip: remote_addr.to_owned(),
            words: words.to_owned(),
            time: jiff::Timestamp::now().as_second(),
            milliseconds: elapsed.as_millis() as u64,
            found: total as u64,
            parameters: others.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        };
        Some(Tracking { databases, query })
    }
}

impl Tracking {
    pub fn record(self) {
        for database in &self.databases {
            if let Err(error) = database.track(&self.query) {
                tracing::warn!("a query was not tracked: {error}");
            }
        }
    }
}
