//! What surrounds every page, and the pages for a failure and for a question.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};

use super::sources::SECRET;
use super::visit::{CONFIRMED_FIELD, TOKEN_FIELD};
use super::{Csrf, Failure, Question, Reply, Visit};

/// The part of the panel that a page belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    None,
    Overview,
    Browse,
    Reports,
    Why,
}

#[rustfmt::skip]
const TABS: &[(Tab, &str, &str)] = &[
    (Tab::Overview, "./", "Overview"),
    (Tab::Browse, "browse", "Browse"),
    (Tab::Reports, "reports", "Reports"),
    (Tab::Why, "why", "Why?"),
];

#[derive(Template)]
#[template(path = "panel/layout.html")]
struct Layout<'a> {
    visit: &'a Visit,
    tab: Tab,
    title: &'a str,
    notice: Option<String>,
    /// HTML.
    main: &'a str,
}

#[derive(Template)]
#[template(path = "panel/failure.html")]
struct FailurePage<'a> {
    title: &'a str,
    text: &'a str,
}

#[derive(Template)]
#[template(path = "panel/confirm.html")]
struct ConfirmPage<'a> {
    question: &'a Question,
    fields: Vec<&'a (String, String)>,
    csrf: Csrf,
}

impl Visit {
    /// A whole page, of which `main` is the inside of `<main>`.
    pub fn page(&self, tab: Tab, title: &str, main: &impl Template) -> Reply {
        surround(self, tab, title, &main.render()?)
    }
}

fn surround(visit: &Visit, tab: Tab, title: &str, main: &str) -> Reply {
    Ok(Html(Layout { visit, tab, title, notice: visit.take_notice(), main }.render()?).into_response())
}

pub fn failure(visit: &Visit, failure: Failure) -> Response {
    let (status, page) = match &failure {
        Failure::Unconfirmed(question) => {
            let fields = visit.fields.pairs.iter().filter(|(name, _)| name != TOKEN_FIELD).collect();
            let page = ConfirmPage { question, fields, csrf: visit.csrf() };
            (StatusCode::OK, visit.page(Tab::None, &question.title, &page))
        }
        Failure::Error { status, text } => {
            let title = match *status {
                StatusCode::NOT_FOUND => "Not found",
                StatusCode::INTERNAL_SERVER_ERROR => "Something went wrong",
                _ => "That can’t be done",
            };
            if status.is_server_error() {
                tracing::error!("{text}");
            }
            // The cause may name files and databases.
            let is_shown = visit.is_logged_in() || !status.is_server_error();
            let text = if is_shown { text } else { "The panel’s log says why." };
            (*status, visit.page(Tab::None, title, &FailurePage { title, text }))
        }
    };
    (status, page.unwrap_or_default()).into_response()
}
