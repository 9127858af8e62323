//! What every transport hands its requests to.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;

use super::tracker;
use crate::web::monitoring::{Metrics, Requests, Subject};
use crate::web::page::{self, Answer, Pages};
use crate::web::{Request, Response, assets};

pub const FAILED: &str = "The search failed; the server's log says why";

/// CGI variables, by name.
pub type Variables = Vec<(String, Vec<u8>)>;

/// The pages, with what the command line said about them.
pub struct Front {
    pages: Pages,
    /// Every request starts as a copy of this one.
    blank: Request,
    requests: Option<Requests>,
}

impl Front {
    pub fn new(blank: Request) -> Self {
        Self { pages: Pages::new(), blank, requests: None }
    }

    /// Has it count its requests, for the metrics.
    pub(super) fn counting(self) -> Self {
        Self { requests: Some(Requests::default()), ..self }
    }

    /// Serves the templates of one folder, whatever `UDM_CONF_DIR` says.
    pub fn in_folder(conf_dir: PathBuf) -> Self {
        Self::new(Request { conf_dir: Some(conf_dir), ..Request::default() })
    }

    /// For a server, which does later what can wait.
    pub(super) fn respond(&self, variables: Variables) -> Response {
        let start = Instant::now();
        let Answer { response, tracking } = self.answer(variables);
        if let Some(tracking) = tracking {
            tracker::add(tracking);
        }
        self.counted(response, start)
    }

    pub(super) fn counted(&self, response: Response, start: Instant) -> Response {
        if let Some(requests) = &self.requests {
            requests.count(response.status, start.elapsed());
        }
        response
    }

    pub(super) fn answer(&self, variables: Variables) -> Answer {
        let request = Request { variables, ..self.blank.clone() };
        let asset = request.variable("QUERY_STRING").and_then(|query| query.strip_prefix(b"asset="));
        if let Some(response) = asset.and_then(assets::find) {
            return response.into();
        }
        // The panic hook has logged the cause. Without this the visitor would get an empty reply.
        let mut answer = catch_unwind(AssertUnwindSafe(|| self.pages.answer(&request)))
            .unwrap_or_else(|_| page::failure(500, FAILED).into());
        // It may list documents that the next visitor to a shared cache must not see.
        let has_login = request.variable("REMOTE_USER").is_some_and(|user| !user.is_empty());
        if has_login && !answer.response.headers.is_empty() {
            answer.response.headers.push(("Cache-Control", "private".into()));
        }
        answer
    }
}

/// Healthy while the usual template loads and each of its indexes opens.
impl Subject for Front {
    fn report(&self, metrics: &mut Metrics) -> Result<(), String> {
        if let Some(requests) = &self.requests {
            requests.report(metrics);
        }
        metrics.indexes(&self.pages.searchers(&self.blank)?);
        Ok(())
    }
}

/// How many requests a server works on at a time. A search keeps a core busy, unless it waits for
/// the disk, SQL or a cluster node.
pub(super) fn concurrency() -> usize {
    8 * std::thread::available_parallelism().map_or(1, usize::from)
}
