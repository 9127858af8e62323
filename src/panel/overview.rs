//! The first page: every source, and what it is doing.

use askama::Template;

use super::archive::places;
use super::status::Status;
use super::{Csrf, Reply, Route, Tab, Visit, format, link};
use crate::archive::{self, Archive};
use crate::config::{self, ArchiveSettings, Checked};

pub const ROUTES: &[Route] = &[Route::get("", overview)];

#[derive(Template)]
#[template(path = "panel/overview.html")]
struct Overview<'a> {
    errors: &'a [config::Error],
    rows: Vec<Row<'a>>,
    search_url: Option<&'a str>,
    csrf: Csrf,
}

struct Row<'a> {
    settings: &'a ArchiveSettings,
    place: String,
    status: Result<Status, archive::Error>,
}

impl Overview<'_> {
    fn statuses(&self) -> impl Iterator<Item = &Status> {
        self.rows.iter().flat_map(|row| &row.status)
    }

    fn is_busy(&self) -> bool {
        self.statuses().any(Status::is_busy)
    }

    fn documents(&self) -> u64 {
        self.statuses().map(|status| status.counts.documents).sum()
    }

    fn bytes(&self) -> u64 {
        self.statuses().map(|status| status.counts.bytes + status.counts.version_bytes).sum()
    }

    fn next_run(&self) -> String {
        format::due(self.statuses().filter_map(|status| status.next_due).min())
    }
}

fn overview(visit: &Visit) -> Reply {
    let Checked { config, errors } = visit.panel.check();
    let row = |settings: &ArchiveSettings| {
        visit
            .wait(async { Status::of(&visit.panel, &Archive::open(&config, &settings.name).await?, 1).await })
    };
    let rows = config.archives_in_use().map(|settings| Row {
        settings,
        place: places(&config, settings).next().unwrap_or_default(),
        status: row(settings),
    });
    let page = Overview {
        errors: &errors,
        rows: rows.collect(),
        search_url: visit.search_url(),
        csrf: visit.csrf(),
    };
    visit.page(Tab::Overview, "Overview", &page)
}
