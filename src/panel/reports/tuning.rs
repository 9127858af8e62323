//! The pages of best bets and of synonyms.

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;

use super::pages::Wanted;
use super::{Choice, failure};
use crate::config::BestBet;
use crate::panel::{Question, Reply, Tab, Visit, link};
use crate::reports::{Error, Synonym, Tuning};

/// Each page has a form, which its parameters fill in.
#[derive(Template)]
#[template(path = "panel/reports/best-bets.html")]
struct BestBets<'a> {
    visit: &'a Visit,
    tabs: Vec<Choice>,
    problem: Option<String>,
    /// With whether it can be removed.
    bets: Vec<(&'a BestBet, bool)>,
}

#[derive(Template)]
#[template(path = "panel/reports/synonyms.html")]
struct Synonyms<'a> {
    visit: &'a Visit,
    tabs: Vec<Choice>,
    problem: Option<String>,
    synonyms: Vec<Synonym>,
    other_files: Vec<String>,
}

pub fn best_bets(visit: &Visit) -> Reply {
    let tuning = Tuning::open(visit.dir())?;
    best_bets_page(visit, &tuning, tuning.obstacle())
}

fn best_bets_page(visit: &Visit, tuning: &Tuning, problem: Option<String>) -> Reply {
    let tabs = Wanted::of(visit, None).tabs("best-bets");
    visit.page(Tab::Reports, "Best bets", &BestBets { visit, tabs, problem, bets: tuning.best_bets() })
}

pub fn pin(visit: &Visit) -> Reply {
    let tuning = Tuning::open(visit.dir())?;
    match tuning.pin(visit.value("query"), visit.value("url"), visit.value("title"), visit.value("text")) {
        Ok(bet) => visit.redirect("best-bets", &format!("The page now comes first for “{}”.", bet.query)),
        Err(Error::Refused(problem)) => best_bets_page(visit, &tuning, Some(problem)).map(as_refusal),
        Err(error) => Err(error.into()),
    }
}

pub fn unpin(visit: &Visit) -> Reply {
    let (query, url) = (visit.value("query"), visit.value("url"));
    let text = format!("{url} will no longer be shown first for “{query}”.");
    visit.confirm(Question {
        title: "Remove this best bet?".into(),
        text,
        action: "Remove",
        back: "best-bets".into(),
    })?;
    Tuning::open(visit.dir())?.unpin(query, Some(url)).map_err(failure)?;
    visit.redirect("best-bets", "The best bet is removed.")
}

pub fn synonyms(visit: &Visit) -> Reply {
    let tuning = Tuning::open(visit.dir())?;
    synonyms_page(visit, &tuning, tuning.obstacle())
}

fn synonyms_page(visit: &Visit, tuning: &Tuning, problem: Option<String>) -> Reply {
    let (synonyms, problem) = match tuning.synonyms() {
        Ok(synonyms) => (synonyms, problem),
        Err(error) => (Vec::new(), Some(error.to_string())),
    };
    let other_files = tuning.other_synonym_files().map(|path| path.display().to_string()).collect();
    let tabs = Wanted::of(visit, None).tabs("synonyms");
    visit.page(Tab::Reports, "Synonyms", &Synonyms { visit, tabs, problem, synonyms, other_files })
}

/// From the report of queries with no result, which sends its `days`, it leads back there.
pub fn add_synonym(visit: &Visit) -> Reply {
    let tuning = Tuning::open(visit.dir())?;
    let back = match visit.value("days") {
        "" => "synonyms".into(),
        days => link("reports", &[("report", "no-results"), ("days", days)]),
    };
    match tuning.add_synonym(visit.value("query"), visit.value("finds")) {
        Ok(Synonym { query, finds }) => {
            visit.redirect(&back, &format!("“{query}” now also finds “{finds}”."))
        }
        Err(Error::Refused(problem)) => synonyms_page(visit, &tuning, Some(problem)).map(as_refusal),
        Err(error) => Err(error.into()),
    }
}

pub fn remove_synonym(visit: &Visit) -> Reply {
    let (query, finds) = (visit.value("query"), visit.value("finds"));
    let text = format!("“{query}” will no longer find “{finds}”.");
    visit.confirm(Question {
        title: "Remove this synonym?".into(),
        text,
        action: "Remove",
        back: "synonyms".into(),
    })?;
    Tuning::open(visit.dir())?.remove_synonym(query, Some(finds)).map_err(failure)?;
    visit.redirect("synonyms", "The synonym is removed.")
}

fn as_refusal(mut page: Response) -> Response {
    *page.status_mut() = StatusCode::BAD_REQUEST;
    page
}
