//! The first page: every source, and what it is doing.

use askama::Template;

use super::{Reply, Route, Tab, Visit};

pub const ROUTES: &[Route] = &[Route::get("", overview)];

#[derive(Template)]
#[template(path = "panel/overview.html")]
struct Overview<'a> {
    names: Vec<&'a str>,
}

fn overview(visit: &Visit) -> Reply {
    let config = visit.config()?;
    let names = config.archives_in_use().map(|archive| archive.name.as_str()).collect();
    visit.page(Tab::Overview, "Overview", &Overview { names })
}
