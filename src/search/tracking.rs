//! The log of queries. It is written after the page is sent, and its failure is no failure of the search.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use super::engine::Database;
use super::{Engine, Page, Parameters, Request};
use crate::config::TrackQuery;
use crate::store::{Reader, Tracked};

/// How much of a query an anonymous record keeps.
const MAX_ANONYMOUS_BYTES: usize = 512;

/// A query that is still to be recorded.
pub struct Tracking {
    databases: Vec<Arc<Reader>>,
    query: Tracked,
    is_anonymous: bool,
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
        let (words, wanted) = (request.parameters.text("q"), request.settings.track_query);
        let is_anonymous = wanted == TrackQuery::Anonymous;
        let is_tracked = |database: &&Database| wanted != TrackQuery::No || database.address.track_query;
        let databases =
            self.databases.iter().filter(is_tracked).take(if is_anonymous { 1 } else { usize::MAX });
        let databases: Vec<_> = databases.map(|database| database.sql.clone()).collect();
        if words.is_empty() || databases.is_empty() || is_anonymous && !self.begins_a_search(request) {
            return None;
        }
        let mut query = Tracked {
            words: words.to_owned(),
            time: jiff::Timestamp::now().as_second(),
            milliseconds: elapsed.as_millis() as u64,
            found: total as u64,
            ..Tracked::default()
        };
        if is_anonymous {
            query.words.truncate(words.floor_char_boundary(MAX_ANONYMOUS_BYTES));
        } else {
            let others = sent.filled().filter(|(name, _)| !name.eq_ignore_ascii_case("q"));
            query.parameters = others.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
            query.ip = remote_addr.to_owned();
        }
        Some(Tracking { databases, query, is_anonymous })
    }

    /// A further page, or the choice of a facet, only goes on with a search.
    fn begins_a_search(&self, request: &Request) -> bool {
        Page::new(request.parameters, 0).skip == 0
            && request.parameters.family("f.NAME").next().is_none()
            && self.has_query(request)
    }
}

impl Tracking {
    /// Those for the same place are written together.
    pub fn record(all: &[Self]) {
        for alike in all.chunk_by(Self::goes_with) {
            let Self { databases, is_anonymous, .. } = &alike[0];
            let queries: Vec<_> = alike.iter().map(|tracking| tracking.query.clone()).collect();
            // After a CGI page, standard output is closed, and no database may take its descriptor.
            let _placeholder = (!is_anonymous).then(|| File::open("/dev/null"));
            for database in databases {
                let recorded =
                    if *is_anonymous { database.spool(&queries) } else { database.track(&queries) };
                if let Err(error) = recorded {
                    tracing::warn!("a query was not tracked: {error}");
                }
            }
        }
    }

    fn goes_with(&self, other: &Self) -> bool {
        self.is_anonymous == other.is_anonymous
            && self.databases.iter().map(Arc::as_ptr).eq(other.databases.iter().map(Arc::as_ptr))
    }
}
