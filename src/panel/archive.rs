//! A source's own page, and what can be done to its archive from there.

use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;

use super::fields::{UPLOAD, Upload};
use super::jobs::Task;
use super::status::{self, Status};
use super::{Csrf, Failure, Question, Reply, Route, Tab, Visit, format, link, sources};
use crate::archive::{self, Archive, Removed};
use crate::config::{ArchiveSettings, Config, Extent, ServerKind, without_passwords};
use crate::crawl;

pub const ROUTES: &[Route] = &[
    Route::get("source", source),
    Route::post("gather", |visit| start(visit, Task::Gather)),
    Route::post("reprocess", |visit| start(visit, Task::Reprocess)),
    Route::post("accept-losses", accept_losses),
    Route::post("stop", stop),
    Route::post("reset", reset),
    Route::post("add-document", add_document),
    Route::post("restore-document", restore_document),
];

const RUNS_SHOWN: usize = 10;
const REMOVED_SHOWN: usize = 100;

/// The name of a source, above the links to its pages.
#[derive(Template)]
#[template(path = "panel/heading.html")]
pub struct Heading<'a> {
    settings: &'a ArchiveSettings,
    current: &'a str,
}

impl<'a> Heading<'a> {
    pub fn new(settings: &'a ArchiveSettings, current: &'a str) -> Self {
        Self { settings, current }
    }

    fn is_current(&self, page: &str) -> bool {
        self.current == page
    }
}

impl askama::filters::HtmlSafe for Heading<'_> {}

#[derive(Template)]
#[template(path = "panel/source.html")]
struct SourcePage<'a> {
    visit: &'a Visit,
    heading: Heading<'a>,
    settings: &'a ArchiveSettings,
    status: Status,
    places: Vec<String>,
    held_back: Vec<String>,
    removed: Vec<Removed>,
    is_own: bool,
    max_file_bytes: u64,
    /// Why the file that was just sent is not added.
    refusal: Option<String>,
    csrf: Csrf,
}

impl Visit {
    /// The archive that the field `name` names.
    pub fn archive_in<'c>(&self, config: &'c Config) -> Result<&'c ArchiveSettings, Failure> {
        config.archive(self.value("name")).ok_or_else(|| Failure::not_found("There is no such source."))
    }

    pub fn open_archive(&self) -> Result<Archive, Failure> {
        let config = self.config()?;
        Ok(self.wait(Archive::open(&config, &self.archive_in(&config)?.name))?)
    }

    /// The archive, if no run is at work on it, and the end of a sentence that says what it holds.
    pub fn archive_to_empty(&self) -> Result<(Archive, String), Failure> {
        let archive = self.open_archive()?;
        let status = self.wait(Status::of(&self.panel, &archive, 1))?;
        if status.is_busy() {
            return Err(Failure::refused(
                "This source is being gathered. Stop it first, or wait until it is done.",
            ));
        }
        let documents = format::counted(status.counts.documents, "document");
        Ok((archive, format!("{documents}, with any earlier versions. This can’t be undone.")))
    }
}

/// What an archive's servers cover, which is its default inclusion filter.
pub fn places<'c>(config: &'c Config, archive: &ArchiveSettings) -> impl Iterator<Item = String> + use<'c> {
    config.servers_of(archive).map(|server| match &server.kind {
        ServerKind::Url { url, .. } if server.extent == Extent::Page => url.as_str().into(),
        ServerKind::Url { url, .. } => format!("{}*", server.extent.prefix_of(url)),
        ServerKind::Realm(pattern) | ServerKind::Subnet(pattern) => pattern.text().into(),
    })
}

fn own_page(visit: &Visit) -> String {
    link("source", &[("name", visit.value("name"))])
}

fn source(visit: &Visit) -> Reply {
    show(visit, &visit.open_archive()?, None)
}

fn show(visit: &Visit, archive: &Archive, refusal: Option<String>) -> Reply {
    let settings = archive.settings();
    let places: Vec<_> = places(archive.config(), settings).collect();
    let page = SourcePage {
        visit,
        heading: Heading::new(settings, "source"),
        settings,
        status: visit.wait(Status::of(&visit.panel, archive, RUNS_SHOWN))?,
        held_back: held_back(visit, archive, &places)?,
        places,
        removed: visit.wait(archive.removed(REMOVED_SHOWN))?,
        is_own: sources::own_commands(visit, settings)?.is_some(),
        max_file_bytes: UPLOAD.min(archive.config().indexer.max_doc_size) as u64,
        refusal,
        csrf: visit.csrf(),
    };
    visit.page(Tab::Overview, &settings.name, &page)
}

fn held_back(visit: &Visit, archive: &Archive, places: &[String]) -> Result<Vec<String>, Failure> {
    let all = visit.wait(archive.databases().held_back())?;
    let is_own = |source: &str| places.iter().any(|it| it == source || it.strip_suffix('*') == Some(source));
    Ok(all.iter().filter(|held| is_own(&held.source)).map(ToString::to_string).collect())
}

/// Leads back to the page whose button it was.
fn back(visit: &Visit) -> Reply {
    visit.redirect(&if visit.value("from") == "overview" { "./".into() } else { own_page(visit) }, "")
}

fn start(visit: &Visit, task: Task) -> Reply {
    let archive = visit.open_archive()?;
    if !visit.wait(Status::of(&visit.panel, &archive, 1))?.is_busy() {
        visit.panel.jobs.start(&archive.settings().name, task)?;
    }
    back(visit)
}

fn accept_losses(visit: &Visit) -> Reply {
    visit.confirm(Question {
        title: "Remove the documents that were held back?".into(),
        text: "They are fetched once more, and those that are still gone leave the search.".into(),
        action: "Remove them",
        back: own_page(visit),
    })?;
    start(visit, Task::AcceptLosses)
}

fn stop(visit: &Visit) -> Reply {
    visit.panel.jobs.stop(visit.value("name"));
    back(visit)
}

fn reset(visit: &Visit) -> Reply {
    let (archive, contents) = visit.archive_to_empty()?;
    visit.confirm(Question {
        title: format!("Reset {}?", archive.settings().name),
        text: format!("Its settings stay, but it loses {contents}"),
        action: "Empty the archive",
        back: own_page(visit),
    })?;
    visit.wait(archive.reset())?;
    visit.redirect(&own_page(visit), "The archive is empty.")
}

fn add_document(visit: &Visit) -> Reply {
    let archive = visit.open_archive()?;
    let refuse = |status: StatusCode, reason: &str| {
        Ok((status, show(visit, &archive, Some(without_passwords(reason).into()))?).into_response())
    };
    let Some(Upload { name, bytes }) = &visit.fields.upload else {
        return refuse(StatusCode::BAD_REQUEST, "No file was chosen.");
    };
    let Some(bytes) = bytes else {
        return refuse(
            StatusCode::PAYLOAD_TOO_LARGE,
            &format!("{name} is not added: it is over {} MB.", UPLOAD >> 20),
        );
    };
    let reason =
        match visit.wait(archive.add(visit.value("url"), Some(visit.value("type").trim()), bytes.to_vec())) {
            Ok(()) => return visit.redirect(&own_page(visit), &format!("{name} is added.")),
            Err(archive::Error::Crawl(crawl::Error::NotAdded { reason, .. })) => reason,
            Err(error) => error.to_string(),
        };
    refuse(StatusCode::BAD_REQUEST, &format!("{name} is not added: {reason}."))
}

fn restore_document(visit: &Visit) -> Reply {
    visit.wait(visit.open_archive()?.restore(visit.value("url"))).map_err(Failure::refused)?;
    visit.redirect(&own_page(visit), "The next run may gather it again.")
}
