//! What every transport hands its requests to.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use crate::web::page::{self, Answer, Pages};
use crate::web::{Request, assets};

/// CGI variables, by name.
pub type Variables = Vec<(String, Vec<u8>)>;

/// The pages, with what the command line said about them.
pub struct Front {
    pages: Pages,
    /// Every request starts as a copy of this one.
    blank: Request,
}

impl Front {
    pub fn new(blank: Request) -> Self {
        Self { pages: Pages::new(), blank }
    }

    /// Serves the templates of one folder, whatever `UDM_CONF_DIR` says.
    pub fn in_folder(conf_dir: PathBuf) -> Self {
        Self::new(Request { conf_dir: Some(conf_dir), ..Request::default() })
    }

    pub(super) fn answer(&self, variables: Variables) -> Answer {
        let request = Request { variables, ..self.blank.clone() };
        let asset = request.variable("QUERY_STRING").and_then(|query| query.strip_prefix(b"asset="));
        if let Some(response) = asset.and_then(assets::find) {
            return response.into();
        }
        // The panic hook has logged the cause. Without this the visitor would get an empty reply.
        let mut answer = catch_unwind(AssertUnwindSafe(|| self.pages.answer(&request)))
            .unwrap_or_else(|_| page::failure(500, "The search failed; the server's log says why").into());
        // It may list documents that the next visitor to a shared cache must not see.
        let has_login = request.variable("REMOTE_USER").is_some_and(|user| !user.is_empty());
        if has_login && !answer.response.headers.is_empty() {
            answer.response.headers.push(("Cache-Control", "private".into()));
        }
        answer
    }
}

/// How many requests a server works on at a time. A search keeps a core busy, unless it waits for
/// the disk, SQL or a cluster node.
pub(super) fn concurrency() -> usize {
    8 * std::thread::available_parallelism().map_or(1, usize::from)
}
