//! Results as data rather than a page: JSON for programs and the search box, and `--explain`.

mod json;

use serde::Serialize;

use super::{Request, Response};
use crate::config::Config;
use crate::search::{self, Document, Engine, Results};

const MAX_COMPLETIONS: usize = 20;

/// A request after its template's commands and operator block, which hold here as on the page.
pub struct Call<'a> {
    pub request: &'a Request,
    pub config: &'a Config,
    pub engine: &'a Engine,
    pub search: &'a search::Request<'a>,
    /// Where a visitor is sent for a document.
    pub link: &'a dyn Fn(&Document) -> String,
}

pub struct Reply {
    pub response: Response,
    pub outcome: Outcome,
}

/// What the caller is to record.
pub enum Outcome {
    /// A visitor's query found this many documents.
    Searched(usize),
    /// The query is still being typed, or is the operator's own.
    Untracked,
    Failed(search::Error),
}

impl Call<'_> {
    /// `None` if the request is for the page.
    pub fn answer(&self) -> Option<Reply> {
        if self.request.explain {
            let text = self.explanation().unwrap_or_else(|error| format!("{error}\n"));
            return Some(Reply {
                response: Response::new(200, "text/plain", text),
                outcome: Outcome::Untracked,
            });
        }
        let format = self.search.parameters.get("format").filter(|_| self.search.settings.json_api)?;
        format.eq_ignore_ascii_case("json").then(|| {
            self.json().unwrap_or_else(|error| {
                let failure = serde_json::json!({ "error": error.to_string() });
                Reply {
                    response: self.json_response(error.status(), &failure),
                    outcome: Outcome::Failed(error),
                }
            })
        })
    }

    fn json(&self) -> Result<Reply, search::Error> {
        let parameters = self.search.parameters;
        let wanted = parameters.get("complete").and_then(|count| count.parse::<usize>().ok());
        let completions = match wanted {
            Some(count @ 1..) => self.engine.completions(self.search, count.min(MAX_COMPLETIONS))?,
            _ => Vec::new(),
        };
        let query = query_to_search(parameters.get("q").unwrap_or_default(), &completions);
        let results =
            self.results(&search::Request { parameters: &parameters.with_query(query), ..*self.search })?;
        let answer = json::Answer::new(query, &completions, &results, self.link);
        let outcome = if wanted.is_some() { Outcome::Untracked } else { Outcome::Searched(results.total) };
        Ok(Reply { response: self.json_response(200, &answer), outcome })
    }

    fn results(&self, search: &search::Request) -> Result<Results, search::Error> {
        if self.engine.has_query(search) { self.engine.search(search) } else { Ok(Results::none(search)) }
    }

    fn json_response(&self, status: u16, answer: &impl Serialize) -> Response {
        let body = serde_json::to_vec(answer).expect("every key is a string");
        let mut response = Response::new(status, "application/json", body);
        let allowed = &self.config.allowed_origins;
        if !allowed.is_empty() {
            response.headers.push(("Vary", "Origin".into()));
        }
        // The header repeats the operator's text, never the visitor's.
        let origin = self.request.variable("HTTP_ORIGIN");
        let listed = allowed.iter().find(|listed| *listed == "*" || Some(listed.as_bytes()) == origin);
        response.headers.extend(listed.map(|listed| ("Access-Control-Allow-Origin", listed.clone())));
        response
    }

    fn explanation(&self) -> Result<String, search::Error> {
        let results = self.results(&search::Request { explain: true, ..*self.search })?;
        let mut lines = vec![format!("{} found", results.total)];
        let instead = results.relaxed.as_ref().or(results.corrected.as_ref());
        lines.extend(instead.map(|query| format!("Searched instead for: {query}")));
        for document in &results.documents {
            let title = results.section(document, "title").unwrap_or_default().text;
            lines.extend([
                String::new(),
                format!("{}. {:.3}%  {}", document.rank, document.score, document.url),
            ]);
            lines.extend([&title].into_iter().chain(&document.explanation).map(|line| format!("   {line}")));
        }
        // A document's text must not steer the terminal.
        Ok(lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect())
    }
}

/// Half a word would find nothing, or be taken for a typo, so its likeliest completion stands in.
fn query_to_search<'a>(typed: &'a str, completions: &'a [String]) -> &'a str {
    let is_whole = completions.iter().any(|query| query.to_lowercase() == typed.to_lowercase());
    completions.first().filter(|_| !is_whole).map_or(typed, String::as_str)
}
