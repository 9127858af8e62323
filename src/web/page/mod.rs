//! Answers a request with the page that its template describes.

mod cached_copy;
mod choice;
mod dates;
mod document;
mod environment;
mod lists;
mod locales;
mod parameters;
mod setup;
mod table;
mod variables;
mod visit;

use std::path::Path;

use super::{Request, Response};
use crate::config::Config;
use crate::template::Fault;
use choice::Choice;
use environment::Environment;
use parameters::QueryString;
use setup::{Setup, Setups};

pub use setup::LoadError;

/// Keeps templates parsed, and their databases open, between requests.
#[derive(Default)]
pub struct Pages {
    setups: Setups,
}

/// A response, and the work that can wait until it has been sent.
pub struct Answer {
    pub response: Response,
    pub afterwards: Option<Box<dyn FnOnce() + Send>>,
}

impl From<Response> for Answer {
    fn from(response: Response) -> Self {
        Self { response, afterwards: None }
    }
}

impl Pages {
    pub fn new() -> Self {
        Self::default()
    }

    /// A failure is an answer too, with its status.
    pub fn answer(&self, request: &Request) -> Answer {
        let environment = Environment(request);
        let query_string = QueryString(request.variable("QUERY_STRING").unwrap_or_default());
        match Choice::of(environment, query_string).and_then(|choice| self.setups.get(&choice, environment)) {
            Ok(setup) => visit::answer(&setup, environment, query_string),
            Err(error) => {
                tracing::error!("{error}");
                failure(error.status(), &error.for_visitor()).into()
            }
        }
    }
}

/// Loads a template as a request would, and returns its commands and its faults.
pub fn check(template: &Path, conf_dir: &Path) -> Result<(Config, Vec<Fault>), LoadError> {
    let request = Request { conf_dir: Some(conf_dir.into()), ..Request::default() };
    let setup = Setup::load(&Choice::by_operator(template.into()), Environment(&request))?;
    Ok((Config::clone(&setup.config), setup.template.faults()))
}

/// One line of plain text.
pub fn failure(status: u16, message: &str) -> Response {
    let line = message.replace(char::is_control, " ") + "\n";
    Response { status, headers: headers("text/plain; charset=UTF-8".into()), body: line.into_bytes() }
}

fn headers(content_type: String) -> Vec<(&'static str, String)> {
    vec![("Content-type", content_type), ("X-Content-Type-Options", "nosniff".into())]
}
