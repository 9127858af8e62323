//! One request's way through its template: the operator block, the search, and the sections.

use std::time::Instant;

use super::cached_copy::Stored;
use super::document::Found;
use super::parameters::Sent;
use super::variables::Page;
use super::{Answer, Environment, QueryString, Setup, lists, log_failure, overrides};
use crate::config::{self, flag};
use crate::search::{self, Parameters, Results};
use crate::template::{Charset, Output, Renderer, Section, Template, Value, Variables};
use crate::text::leading_integer;
use crate::web::{Response, api};

pub(super) fn answer(setup: &Setup, environment: Environment, query_string: QueryString) -> Answer {
    let visit = Visit::begin(setup, &setup.template, &setup.charset, environment, query_string);
    match visit.page.settings.browser_charset.clone().filter(|charset| *charset != setup.charset) {
        None => visit.answer(),
        // The operator block has picked another charset, in which everything must be read again.
        Some(charset) => {
            let template = Template::parse(&setup.file, Charset::new(&charset));
            Visit::begin(setup, &template, &charset, environment, query_string).answer()
        }
    }
}

struct Visit<'a> {
    template: &'a Template,
    renderer: Renderer<'a>,
    page: Page<'a>,
    /// Those in force: the request's, but for what the operator has overridden.
    parameters: Parameters,
}

impl<'a> Visit<'a> {
    /// Reads the request, and runs the operator block.
    fn begin(
        setup: &'a Setup,
        template: &'a Template,
        charset: &'a config::Charset,
        environment: Environment<'a>,
        query_string: QueryString<'a>,
    ) -> Self {
        let mut page = Page {
            setup,
            environment,
            query_string,
            charset,
            sent: Sent::decode(query_string, Charset::new(charset)),
            settings: setup.config.search.clone(),
            results: Results::default(),
            search_time: None,
            error: None,
            category: None,
            once: Default::default(),
        };
        let mut renderer = Renderer::new(template);
        renderer.capture(Section::Variables, &page, None, &mut Value::default());
        let parameters = overrides::apply(&mut page, &renderer);
        let columns =
            parameters.get("catcolumns").and_then(|columns| usize::try_from(leading_integer(columns)).ok());
        let path = parameters.get("cat").unwrap_or_default();
        page.category = columns.filter(|columns| *columns > 0).map(|columns| (columns, path.into()));
        Self { template, renderer, page, parameters }
    }

    fn answer(mut self) -> Answer {
        if let Some(answer) = self.data() {
            return answer;
        }
        match self.parameters.get("cc").map(leading_integer) {
            None | Some(0) => self.search(),
            Some(_) => self.cached_copy().into(),
        }
    }

    /// The answer to a request for JSON, or for an explanation.
    fn data(&mut self) -> Option<Answer> {
        let started = Instant::now();
        let Setup { config, engine, .. } = self.page.setup;
        let link = &|document: &search::Document| Found { page: &self.page, document }.match_url();
        let request = self.page.environment.0;
        let reply =
            self.with_request(|search| api::Call { request, config, engine, search, link }.answer())?;
        let mut answer = Answer::from(reply.response);
        match reply.outcome {
            api::Outcome::Searched(total) => {
                (self.page.results.total, self.page.search_time) = (total, Some(started.elapsed()));
                answer.tracking = self.tracking();
            }
            api::Outcome::Untracked => {}
            api::Outcome::Failed(error) => self.log(&error),
        }
        Some(answer)
    }

    fn search(mut self) -> Answer {
        let started = Instant::now();
        self.leave_out_unprinted();
        let engine = &self.page.setup.engine;
        let outcome = self.with_request(|request| engine.has_query(request).then(|| engine.search(request)));
        let has_query = outcome.is_some();
        match outcome {
            Some(Ok(results)) => {
                (self.page.results, self.page.search_time) = (results, Some(started.elapsed()))
            }
            Some(Err(error)) => return self.error_page(&error).into(),
            None => self.page.results = self.with_request(Results::none),
        }
        let tracking = self.tracking();
        let response = self.print_page(200, |visit, output| match has_query {
            true => visit.print_results(output),
            false => visit.print(Section::NoQuery, output),
        });
        Answer { response, tracking }
    }

    /// Spares the search what no section can print.
    fn leave_out_unprinted(&mut self) {
        let may_read = |prefixes: &[&str]| prefixes.iter().any(|prefix| self.template.may_read(prefix));
        let settings = &mut self.page.settings;
        settings.detect_clones = settings.detect_clones && may_read(&["nclones", "clone"]);
        if !may_read(&["body", "match"]) {
            settings.excerpt_size = 0;
        }
    }

    fn with_request<T>(&self, ask: impl FnOnce(&search::Request) -> T) -> T {
        ask(&search::Request {
            parameters: &self.parameters,
            settings: &self.page.settings,
            visitor: &self.page.environment.visitor(),
            query_string: &String::from_utf8_lossy(self.page.query_string.0),
            variable: &|name| self.variable(name),
            explain: self.parameters.get("explain").and_then(flag) == Some(true)
                && self.template.may_read("scoredetails"),
        })
    }

    fn variable(&self, name: &str) -> Option<String> {
        let assigned =
            self.renderer.assigned().find(|(known, _)| *known == name).map(|(_, value)| value.clone());
        Some(assigned.or_else(|| self.page.get(name))?.text().to_owned())
    }

    fn tracking(&self) -> Option<search::Tracking> {
        let page = &self.page;
        let sent = page.sent.iter().map(|parameter| (&parameter.name, &parameter.value)).collect();
        let address = page.environment.text("REMOTE_ADDR").unwrap_or_default();
        let elapsed = page.search_time.unwrap_or_default();
        self.with_request(|request| {
            page.setup.engine.tracking(request, &sent, &address, page.results.total, elapsed)
        })
    }

    fn print_results(&mut self, output: &mut Output) {
        lists::fill_best_bets(&mut self.renderer, &self.page);
        lists::fill_facets(&mut self.renderer, &self.page);
        if self.page.results.documents.is_empty() {
            return self.print(Section::NotFound, output);
        }
        lists::fill_navigation(&mut self.renderer, &self.page);
        self.print(Section::ResTop, output);
        for document in &self.page.results.documents {
            let found = Found { page: &self.page, document };
            self.renderer.print(Section::Res, &self.page, Some(&found), output);
        }
        self.print(Section::ResBot, output);
    }

    fn cached_copy(mut self) -> Response {
        let copy = match self.with_request(|request| self.page.setup.engine.cached_copy(request)) {
            Ok(copy) => copy,
            Err(error) => return self.error_page(&error),
        };
        let mut output = self.output();
        let stored = Stored { page: &self.page, copy: copy.as_ref() };
        for section in [Section::StoredocTop, Section::Storedoc, Section::StoredocBottom] {
            self.renderer.print(section, &self.page, Some(&stored), &mut output);
        }
        let mut response = self.response(200, output);
        if !response.headers.is_empty() {
            response.headers.push(("Content-Security-Policy", "sandbox".into()));
        }
        response
    }

    fn error_page(mut self, error: &search::Error) -> Response {
        self.log(error);
        self.page.error = Some(error.to_string());
        self.print_page(error.status(), |visit, output| visit.print(Section::Error, output))
    }

    /// The engine has logged the cause itself if there was a log.
    fn log(&self, error: &search::Error) {
        if let Some(cause) = error.details()
            && !tracing::dispatcher::has_been_set()
        {
            log_failure(&self.page.setup.config.log, self.page.environment, &cause);
        }
    }

    fn print_page(mut self, status: u16, print_middle: impl FnOnce(&mut Self, &mut Output)) -> Response {
        let mut output = self.output();
        self.print(Section::Top, &mut output);
        print_middle(&mut self, &mut output);
        self.print(Section::Bottom, &mut output);
        self.response(status, output)
    }

    fn print(&mut self, section: Section, output: &mut Output) {
        self.renderer.print(section, &self.page, None, output);
    }

    fn output(&self) -> Output {
        self.renderer.output(&self.page.settings.result_content_type)
    }

    fn response(&self, status: u16, output: Output) -> Response {
        let content_type = &self.page.settings.result_content_type;
        let headers = match content_type.to_ascii_lowercase() {
            lower if lower == "none" => Vec::new(),
            lower if lower.contains("charset=") => Response::headers(content_type.clone()),
            _ => Response::headers(format!("{content_type}; charset={}", self.page.charset.name)),
        };
        Response { status, headers, body: output.into_bytes() }
    }
}
