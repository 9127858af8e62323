//! Answers a request with the page that its template describes.

mod cached_copy;
mod choice;
mod dates;
mod document;
mod environment;
mod groups;
mod lists;
mod locales;
mod overrides;
mod parameters;
mod setup;
mod table;
mod variables;
mod visit;

use super::{Request, Response};
use crate::config::LogSettings;
use crate::index::{Searcher, Visitor};
use crate::log;
use crate::search::Tracking;
use choice::Choice;
use environment::Environment;
use parameters::QueryString;
use setup::{LoadError, Setup, Setups};

/// Keeps templates parsed, and their databases open, between requests.
#[derive(Default)]
pub struct Pages {
    setups: Setups,
}

/// A response, and the query to record once that has been sent.
pub struct Answer {
    pub response: Response,
    pub tracking: Option<Tracking>,
}

impl From<Response> for Answer {
    fn from(response: Response) -> Self {
        Self { response, tracking: None }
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
                if error.status() == 500 {
                    log_failure(&LogSettings::default(), environment, &error);
                }
                failure(error.status(), &error.for_visitor()).into()
            }
        }
    }

    /// The indexes of a request's template, as anyone may see them; or what a visitor would be told.
    pub fn searchers(&self, request: &Request) -> Result<Vec<Searcher>, String> {
        let environment = Environment(request);
        let setup =
            Choice::of(environment, QueryString(b"")).and_then(|it| self.setups.get(&it, environment));
        let setup = setup.map_err(|error| error.for_visitor())?;
        setup.engine.searchers(&Visitor::default()).map_err(|error| error.to_string())
    }
}

/// Under a web server, what `LogLevel` asks for goes to standard error only with `Log2stderr`.
fn start_log(settings: &LogSettings, environment: Environment, default_level: u8) {
    let to_stderr = settings.level.is_none() || environment.get("REQUEST_METHOD").is_none();
    log::init(settings, log::Defaults { program: c"search.cgi", level: default_level, to_stderr });
}

/// The cause of a failed page is logged even without a `LogLevel`.
fn log_failure(settings: &LogSettings, environment: Environment, error: &dyn std::fmt::Display) {
    start_log(settings, environment, 1);
    tracing::error!("{error}");
}

/// One line of plain text.
pub fn failure(status: u16, message: &str) -> Response {
    Response::new(status, "text/plain", message.replace(char::is_control, " ") + "\n")
}
