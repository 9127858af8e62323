//! The log of an archive's runs: live, page by page, and as a file.

use askama::Template;

use super::archive::Heading;
use super::status::Status;
use super::{Reply, Route, Tab, Visit, download, format, link, streamed};
use crate::archive::{Event, LogEntry, LogQuery};

pub const ROUTES: &[Route] = &[Route::get("log", log), Route::get("log.txt", export)];

const SHOWN: usize = 100;
const EXPORTED_AT_ONCE: usize = 1000;

#[derive(Template)]
#[template(path = "panel/log.html")]
struct LogPage<'a> {
    heading: Heading<'a>,
    name: &'a str,
    /// Empty for the latest lines of all runs.
    run: String,
    entries: Vec<LogEntry>,
    later: Option<String>,
    status: Status,
}

fn class(event: &Event) -> &'static str {
    match event {
        Event::New | Event::Changed | Event::Added => "good",
        Event::Gone | Event::Dropped => "warn",
        Event::Failed => "bad",
        _ => "",
    }
}

fn log(visit: &Visit) -> Reply {
    let archive = visit.open_archive()?;
    let (name, run) = (&archive.settings().name, visit.number("run"));
    let status = visit.wait(Status::of(&visit.panel, &archive, 1))?;
    let mut found = match run {
        Some(_) => visit.wait(archive.log(LogQuery { run, after: visit.number("after"), limit: SHOWN }))?,
        None => visit.wait(archive.log_tail(SHOWN))?,
    };
    if run.is_none() {
        found.entries.reverse();
    }
    let run = run.map(|number| number.to_string()).unwrap_or_default();
    let has_later = !run.is_empty() && found.entries.len() == SHOWN;
    let later =
        has_later.then(|| link("log", &[("name", name), ("run", &run), ("after", &found.next.to_string())]));
    let heading = Heading::new(archive.settings(), "log");
    let page = LogPage { heading, name, run, entries: found.entries, later, status };
    visit.page(Tab::Overview, &format!("Log of {name}"), &page)
}

fn export(visit: &Visit) -> Reply {
    let archive = visit.open_archive()?;
    let name = format!("{}.log", archive.settings().name);
    let mut query = LogQuery { run: visit.number("run"), after: None, limit: EXPORTED_AT_ONCE };
    let lines = streamed(async move |out| {
        loop {
            let page = archive.log(query).await?;
            if page.entries.is_empty() {
                return Ok(());
            }
            page.entries.iter().try_for_each(|entry| writeln!(out, "{entry}"))?;
            query.after = Some(page.next);
        }
    });
    download(&name, "text/plain; charset=UTF-8", lines?)
}
