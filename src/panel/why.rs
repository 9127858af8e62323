//! "Why isn't this page found?"

use askama::Template;

use super::{Reply, Route, Tab, Visit, link};
use crate::config::without_passwords;
use crate::why::{self, Report};

pub const ROUTES: &[Route] = &[Route::get("why", explain)];

#[derive(Template)]
#[template(path = "panel/why.html")]
struct WhyPage<'a> {
    url: &'a str,
    report: Option<Report>,
    problem: Option<String>,
}

/// The page of the document, if the database knows it.
fn document_page(report: &Report) -> Option<String> {
    let document = report.record.as_ref()?.document.as_ref()?;
    Some(link("document", &[("archive", report.archive.as_deref()?), ("url", &document.url)]))
}

fn explain(visit: &Visit) -> Reply {
    let (config, url) = (visit.config()?, visit.value("url").trim());
    let archive = Some(visit.value("archive")).filter(|name| !name.is_empty());
    let options = why::Options { archive, robots: true, indexes: Some(&visit.panel.indexes) };
    let (report, problem) = match (!url.is_empty()).then(|| why::explain(&config, url, options)).transpose() {
        Ok(report) => (report, None),
        Err(error) => (None, Some(without_passwords(&error.to_string()).into())),
    };
    visit.page(
        Tab::Why,
        "Why isn’t this page found?",
        &WhyPage { url: &without_passwords(url), report, problem },
    )
}
