//! The page of each report, and its CSV.

use askama::Template;
use jiff::civil::Date;

use super::Choice;
use super::chart::Chart;
use crate::config::{ArchiveSettings, Config};
use crate::panel::format::count;
use crate::panel::{Csrf, Failure, Reply, Tab, Visit, download, link, streamed};
use crate::reports::{Csv, Report, Reports, Synonym, Tuning, archive_named, date_of};
use crate::store::{BrokenLink, Tally, Window};

const QUERIES_SHOWN: usize = 50;
const LINKS_SHOWN: usize = 25;

/// Which report is wanted.
pub struct Wanted<'a> {
    report: Option<Report>,
    window: Window,
    /// One of those in the database; empty for the main database.
    archive: &'a str,
}

impl<'a> Wanted<'a> {
    pub fn of(visit: &'a Visit, report: Option<Report>) -> Self {
        let window = visit.number("days").and_then(Window::of_days).unwrap_or_default();
        Self { report, window, archive: visit.value("archive") }
    }

    fn link(&self, page: &str) -> String {
        let days =
            if self.window == Window::default() { String::new() } else { self.window.days().to_string() };
        link(
            page,
            &[("report", self.report.map_or("", Report::name)), ("days", &days), ("archive", self.archive)],
        )
    }

    fn choice(&self, label: &str, other: Wanted) -> Choice {
        let address = other.link("reports");
        Choice { label: label.into(), is_current: address == self.link("reports"), address }
    }

    /// The reports, and the pages beside them.
    pub fn tabs(&self, page: &str) -> Vec<Choice> {
        let reports = Report::ALL.map(|it| self.choice(it.title(), Wanted { report: Some(it), ..*self }));
        let others = [("best-bets", "Best bets"), ("synonyms", "Synonyms")].map(|(own, label)| Choice {
            label: label.into(),
            address: own.into(),
            is_current: own == page,
        });
        reports.into_iter().chain(others).collect()
    }

    fn windows(&self) -> Vec<Choice> {
        let windows = Window::ALL.into_iter().filter(|_| self.report != Some(Report::BrokenLinks));
        windows
            .map(|window| self.choice(&format!("{} days", window.days()), Wanted { window, ..*self }))
            .collect()
    }

    /// None unless an archive has a database of its own.
    fn databases(&self, config: &Config) -> Vec<Choice> {
        let apart = config.archives.iter().filter(|archive| !archive.databases.is_empty());
        let choice = |it: &ArchiveSettings| self.choice(&it.name, Wanted { archive: &it.name, ..*self });
        let mut choices: Vec<_> = apart.map(choice).collect();
        if !choices.is_empty() {
            choices.insert(0, self.choice("Main database", Wanted { archive: "", ..*self }));
        }
        choices
    }

    fn open(&self, visit: &Visit, config: &Config) -> Result<Reports, Failure> {
        let archive = archive_named(config, self.archive).map_err(Failure::not_found)?;
        Ok(visit.wait(Reports::open(&config.for_archive(archive)))?)
    }
}

#[derive(Template)]
#[template(path = "panel/reports/report.html")]
struct Page<'a> {
    tabs: Vec<Choice>,
    windows: Vec<Choice>,
    databases: Vec<Choice>,
    csv: String,
    /// `search.htm` is known to record no queries.
    is_unrecorded: bool,
    /// HTML.
    body: &'a str,
}

#[derive(Template)]
#[template(path = "panel/reports/searches.html")]
struct Searches {
    days: Vec<(Date, Tally)>,
    total: Tally,
    chart: Chart,
}

#[derive(Template)]
#[template(path = "panel/reports/queries.html")]
struct Queries {
    lists_misses: bool,
    rows: Vec<QueryRow>,
    days: i64,
    csrf: Csrf,
}

struct QueryRow {
    query: String,
    tally: Tally,
    /// The length of its bar, in per cent.
    share: i64,
    has_best_bet: bool,
    /// What it finds by synonyms.
    finds: Vec<String>,
}

#[derive(Template)]
#[template(path = "panel/reports/broken-links.html")]
struct BrokenLinks {
    links: Vec<BrokenLink>,
    total: u64,
    archive: String,
    earlier: Option<String>,
    later: Option<String>,
}

fn named_report(visit: &Visit) -> Result<Report, Failure> {
    let name = visit.value("report");
    let report = if name.is_empty() { Some(Report::Searches) } else { Report::named(name) };
    report.ok_or_else(|| Failure::not_found("There is no such report."))
}

pub fn report(visit: &Visit) -> Reply {
    let (report, config) = (named_report(visit)?, visit.config()?);
    let wanted = Wanted::of(visit, Some(report));
    let (reports, tuning) = (wanted.open(visit, &config)?, Tuning::open(visit.dir()).ok());
    let body = match report {
        Report::Searches => searches(visit.wait(reports.searches(wanted.window))?).render()?,
        Report::BrokenLinks => broken_links(visit, &reports, &wanted)?.render()?,
        Report::Queries | Report::NoResults => {
            let lists_misses = report == Report::NoResults;
            let queries = visit.wait(reports.queries(report, wanted.window, QUERIES_SHOWN))?;
            let rows = query_rows(queries, lists_misses, tuning.as_ref());
            Queries { lists_misses, rows, days: wanted.window.days(), csrf: visit.csrf() }.render()?
        }
    };
    let page = Page {
        tabs: wanted.tabs("reports"),
        windows: wanted.windows(),
        databases: wanted.databases(&config),
        csv: wanted.link("report.csv"),
        is_unrecorded: report != Report::BrokenLinks && tuning.is_some_and(|it| !it.records_queries()),
        body: &body,
    };
    visit.page(Tab::Reports, report.title(), &page)
}

fn searches(days: Vec<(Date, Tally)>) -> Searches {
    let mut total = Tally::default();
    days.iter().for_each(|&(_, tally)| total += tally);
    Searches { chart: Chart::new(&days), total, days }
}

fn query_rows(queries: Vec<(String, Tally)>, lists_misses: bool, tuning: Option<&Tuning>) -> Vec<QueryRow> {
    let size = |tally: Tally| if lists_misses { tally.misses } else { tally.searches };
    let most = queries.first().map_or(1, |&(_, tally)| size(tally));
    let synonyms = tuning.and_then(|tuning| tuning.synonyms().ok()).unwrap_or_default();
    let row = |(query, tally): (String, Tally)| QueryRow {
        share: (100 * size(tally) / most).max(1),
        has_best_bet: tuning.is_some_and(|tuning| tuning.has_best_bet(&query)),
        finds: Synonym::of(&synonyms, &query).map(String::from).collect(),
        query,
        tally,
    };
    queries.into_iter().map(row).collect()
}

fn broken_links(visit: &Visit, reports: &Reports, wanted: &Wanted) -> Result<BrokenLinks, Failure> {
    let (after, step) = (visit.number::<u32>("after").map_or(0, u64::from), LINKS_SHOWN as u64);
    let (links, total) = visit.wait(reports.broken_links(after, LINKS_SHOWN))?;
    let page = |after| format!("{}&after={after}", wanted.link("reports"));
    let (earlier, later) =
        ((after > 0).then(|| after.saturating_sub(step)), Some(after + step).filter(|&it| it < total));
    Ok(BrokenLinks {
        links,
        total,
        archive: wanted.archive.into(),
        earlier: earlier.map(page),
        later: later.map(page),
    })
}

pub fn csv(visit: &Visit) -> Reply {
    let report = named_report(visit)?;
    let wanted = Wanted::of(visit, Some(report));
    let (reports, window) = (wanted.open(visit, &visit.config()?)?, wanted.window);
    let rows = streamed(async move |out| {
        // Without this mark, Excel reads the file in the system's charset.
        out.write_all("\u{feff}".as_bytes())?;
        let mut csv = Csv::new(out, report.columns())?;
        reports.rows(report, window, usize::MAX, &mut |cells| csv.row(cells)).await?;
        Ok(csv.finish()?)
    });
    download(&format!("{}.csv", report.name()), "text/csv; charset=utf-8", rows?)
}
