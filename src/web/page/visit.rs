//! One request's way through its template: the operator block, the search, and the sections.

use std::time::Instant;

use super::cached_copy::Stored;
use super::document::Found;
use super::parameters::Sent;
use super::variables::{self, Page};
use super::{Answer, Environment, QueryString, Setup, headers, lists, log_failure};
use crate::config::{self, flag};
use crate::search::{self, Parameters, Results};
use crate::template::{Charset, Output, Renderer, Section, Template, Trust, Value, integer};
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
        let parameters = apply_overrides(&mut page, &renderer);
        let columns = parameters.get("catcolumns").and_then(|columns| usize::try_from(integer(columns)).ok());
        let path = parameters.get("cat").unwrap_or_default();
        page.category = columns.filter(|columns| *columns > 0).map(|columns| (columns, path.into()));
        Self { template, renderer, page, parameters }
    }

    fn answer(mut self) -> Answer {
        if let Some(answer) = self.data() {
            return answer;
        }
        match self.parameters.get("cc").map(integer) {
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
                answer.afterwards = self.tracking();
            }
            api::Outcome::Untracked => {}
            api::Outcome::Failed(error) => log_failure(&config.log, self.page.environment, &error),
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
            None => {}
        }
        let afterwards = self.tracking();
        let response = self.print_page(200, |visit, output| match has_query {
            true => visit.print_results(output),
            false => visit.print(Section::NoQuery, output),
        });
        Answer { response, afterwards }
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
            explain: self.parameters.get("explain").and_then(flag) == Some(true)
                && self.template.may_read("scoredetails"),
        })
    }

    fn tracking(&self) -> Option<Box<dyn FnOnce() + Send>> {
        let page = &self.page;
        let sent = page.sent.iter().map(|parameter| (&parameter.name, &parameter.value)).collect();
        let address = page.environment.text("REMOTE_ADDR").unwrap_or_default();
        let elapsed = page.search_time.unwrap_or_default();
        let tracking = self.with_request(|request| {
            page.setup.engine.tracking(request, &sent, &address, page.results.total, elapsed)
        })?;
        Some(Box::new(|| tracking.record()))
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
            self.renderer.print(
                Section::Res,
                &self.page,
                Some(&Found { page: &self.page, document }),
                output,
            );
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
        // The engine has logged the cause if there was a log.
        if let Some(cause) = std::error::Error::source(error).filter(|_| !tracing::dispatcher::has_been_set())
        {
            log_failure(&self.page.setup.config.log, self.page.environment, cause);
        }
        self.page.error = Some(error.to_string());
        self.print_page(error.status(), |visit, output| visit.print(Section::Error, output))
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
            lower if lower.contains("charset=") => headers(content_type.clone()),
            _ => headers(format!("{content_type}; charset={}", self.page.charset.name)),
        };
        Response { status, headers, body: output.into_bytes() }
    }
}

/// Lets `ReplaceVar` and the operator block change the page's settings, and returns the parameters
/// that they leave in force.
fn apply_overrides(page: &mut Page, renderer: &Renderer) -> Parameters {
    let variables = &page.setup.config.variables;
    let replaced =
        variables.iter().filter(|it| it.replaced && renderer.get(&it.name.to_ascii_lowercase()).is_none());
    let mut overrides: Vec<_> =
        replaced.map(|variable| (variable.name.as_str(), page.commanded(variable))).collect();
    overrides.extend(
        renderer.assigned().flat_map(|(name, values)| values.iter().map(move |value| (name, value.clone()))),
    );
    // Of several values, the first counts.
    for (name, value) in overrides.iter().rev().filter(|(name, value)| may_be_setting(name, value)) {
        if let Err(error) = page.settings.set(name, value.text()) {
            tracing::warn!("{}: {name}: {error}", page.setup.path.display());
        }
    }
    let overridden =
        |key: &str| renderer.get(key).is_some() || variables.get(key).is_some_and(|it| it.replaced);
    let sent = page.sent.iter().filter(|sent| !overridden(&sent.key) && !variables::is_computed(&sent.key));
    (sent.map(|sent| (sent.name.as_str(), sent.value.as_str())))
        .chain(overrides.iter().map(|(name, value)| (*name, value.text())))
        .collect()
}

/// A setting is used as the operator's own text: in SQL, a header or the page. So outside text may
/// be at most a plain word or number in it, and no part of a header.
fn may_be_setting(name: &str, value: &Value) -> bool {
    let is_header =
        name.eq_ignore_ascii_case("ResultContentType") || name.eq_ignore_ascii_case("BrowserCharset");
    let is_plain =
        |text: &str| !is_header && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    value.pieces().all(|(text, trust)| trust == Trust::Operator || is_plain(text))
}
