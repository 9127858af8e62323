//! An index as one visitor may see it. Every question about documents goes through
//! [`View::among_shown`], so that a hidden one leaves no trace in results, counts, suggestions or clones.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::answer::Answer;
use super::matching::terms;
use crate::index::Visitor;
use crate::index::error::{Error, Result};
use crate::index::opensearch::cluster::{Call, Cluster, Reply};
use crate::index::opensearch::schema::PUBLIC;
use crate::index::opensearch::state::{self, State};
use crate::text::Analyzer;

/// Reading the state takes no work, so a host that needs longer is as good as down.
const STATE_TIME: Duration = Duration::from_secs(2);
/// After the first, the shards answer with what they have; after the second, the host is given up.
const SHARD_TIME: &str = "10s";
const SEARCH_TIME: Duration = Duration::from_secs(15);
const WANTED_PARTS: &str = "responses.status,responses.error,responses.timed_out,responses._shards.total,\
    responses._shards.successful,responses.hits.total.value,responses.hits.hits._score,\
    responses.hits.hits.fields,responses.aggregations";

pub struct View {
    cluster: Arc<Cluster>,
    pub state: State,
    pub analyzer: Arc<Analyzer>,
    /// The entries of `Access` rules that admit the visitor; `None` if all do.
    names: Option<Vec<String>>,
    is_partial: AtomicBool,
}

impl View {
    pub fn new(cluster: Arc<Cluster>, visitor: &Visitor) -> Result<Self> {
        let call = Call::get(state::path(&cluster, State::DOCUMENT)).within(STATE_TIME);
        let (state, _) = State::read(&cluster, &send(&cluster, &call)?)?;
        Ok(Self {
            analyzer: Arc::new(Analyzer::new(&state.commit.settings.text)),
            names: visitor.names(state.summary.has_groups),
            cluster,
            state,
            is_partial: false.into(),
        })
    }

    /// Whether any answer so far has lacked some shards.
    pub fn is_partial(&self) -> bool {
        self.is_partial.load(Ordering::Relaxed)
    }

    /// Keeps a query to the documents that the visitor may see.
    pub fn among_shown(&self, query: Value) -> Value {
        json!({ "bool": { "must": query, "filter": self.admitted(Some(PUBLIC)) } })
    }

    fn admitted(&self, public: Option<&str>) -> Value {
        match &self.names {
            Some(names) => {
                terms("access", &names.iter().map(String::as_str).chain(public).collect::<Vec<_>>())
            }
            None if public.is_some() => json!({ "exists": { "field": "id" } }),
            None => json!({ "range": { "access": { "gt": PUBLIC } } }),
        }
    }

    /// The documents that are not public, and that the visitor may see.
    pub fn restricted_shown(&self) -> Result<u64> {
        if self.names.as_ref().is_some_and(Vec::is_empty) || !self.state.summary.has_restricted {
            return Ok(0);
        }
        Ok(self.ask_one(count(self.admitted(None)))?.total())
    }

    pub fn ask_one(&self, search: Value) -> Result<Answer> {
        Ok(self.ask(vec![search])?.remove(0))
    }

    /// An answer for each search, in one round trip.
    pub fn ask(&self, searches: Vec<Value>) -> Result<Vec<Answer>> {
        #[derive(Deserialize)]
        struct Answers {
            responses: Vec<Answer>,
        }
        let (count, mut lines) = (searches.len(), String::new());
        if count == 0 {
            return Ok(Vec::new());
        }
        for mut search in searches {
            search["timeout"] = SHARD_TIME.into();
            lines += &format!("{{\"allow_partial_search_results\":true}}\n{search}\n");
        }
        let path = format!("{}/_msearch?filter_path={WANTED_PARTS}", self.cluster.address.name);
        let reply = send(&self.cluster, &Call::post(path, lines).within(SEARCH_TIME))?;
        let Answers { responses } = self.cluster.read(&reply)?;
        if responses.len() != count {
            return Err(Error::Engine(format!("{} of {count} searches were answered", responses.len())));
        }
        if let Some(failed) = responses.iter().find(|answer| !answer.error.is_null()) {
            return Err(self.failure(failed));
        }
        self.is_partial.fetch_or(responses.iter().any(Answer::is_partial), Ordering::Relaxed);
        Ok(responses)
    }

    fn failure(&self, Answer { status, error, .. }: &Answer) -> Error {
        let text = error.to_string();
        match status {
            404 => Error::Missing,
            _ if ["too_many_clauses", "too_many_nested_clauses", "too_complex_to_determinize"]
                .iter()
                .any(|kind| text.contains(&format!(r#""type":"{kind}"#))) =>
            {
                Error::TooComplex
            }
            _ => self.cluster.failure(*status, error),
        }
    }

    /// A document that a search found has gone before it could be read.
    pub fn changed(&self) -> Error {
        self.cluster.unavailable("a document has just been removed, or its shard lost".into())
    }
}

/// The search that counts a query's documents. OpenSearch caches such an answer until the next commit.
pub fn count(query: Value) -> Value {
    json!({ "query": query, "size": 0, "track_total_hits": true })
}

fn send(cluster: &Cluster, call: &Call) -> Result<Reply> {
    // Its thread notices when an idle connection is closed.
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build());
    let runtime = RUNTIME.as_ref().map_err(|error| Error::Engine(error.to_string()))?;
    tokio::task::block_in_place(|| runtime.block_on(cluster.send(call)))
}
