//! The search form, and the documents that it finds.

use askama::Template;
use jiff::civil::Date;

use crate::config::{ArchiveSettings, Config};
use crate::panel::format::{bytes, count, time};
use crate::panel::{Failure, Reply, Tab, Visit, link};
use crate::reports::{Browser, Browsing, Listing, Sort, archive_named};
use crate::search::parse_weights;

const PAGE_SIZE: usize = 20;
/// The value of `archive` for all those in the main database.
const ALL: &str = "*";
const CONTEXTS: [(&str, &str); 4] =
    [("", "As on the search page"), ("0", "None"), ("500", "Long"), ("1500", "Very long")];
const SORTS: [&str; Sort::ALL.len()] = ["Best match", "Newest", "Oldest", "Most linked to", "Address"];

#[derive(Template)]
#[template(path = "panel/browse/list.html")]
struct Page<'a> {
    visit: &'a Visit,
    /// Empty for all.
    archive: &'a str,
    /// The values and labels of the menu.
    archives: Vec<(&'a str, &'a str)>,
    weights: Vec<Weight>,
    has_options: bool,
    /// The query for which a hit is pinned.
    pin: &'a str,
    listing: Listing,
    first: Option<String>,
    next: Option<String>,
}

/// The `wf` digit of the sections with one number.
struct Weight {
    number: u8,
    names: String,
    value: u8,
    is_changed: bool,
}

pub fn browse(visit: &Visit) -> Reply {
    let config = visit.config()?;
    let archive = chosen_archive(visit, &config)?;
    let browser = Browser::new(visit.dir(), &config, archive);
    let weights = weights(visit, &config, browser.usual_weights());
    let wanted = Browsing {
        query: visit.value("q").into(),
        sort: Sort::named(visit.value("sort")).unwrap_or_default(),
        from: date(visit, "from")?,
        to: date(visit, "to")?,
        weights: digits(&weights),
        context: visit.number::<u16>("context").map(usize::from),
        place: visit.value("place").into(),
        size: PAGE_SIZE,
    };
    let listing = browser.list(&wanted, &visit.panel.engines)?;
    let name = archive.map_or("", |archive| &archive.name);
    let at = |place: &str| link_to_place(visit, if name.is_empty() { ALL } else { name }, place);
    let page = Page {
        visit,
        archive: name,
        archives: archives(&config),
        has_options: wanted.has_dates()
            || wanted.context.is_some()
            || weights.iter().any(|weight| weight.is_changed),
        weights,
        pin: Some(visit.value("pin")).filter(|query| !query.is_empty()).unwrap_or(wanted.query.trim()),
        first: (!wanted.place.is_empty()).then(|| at("")),
        next: listing.next.as_deref().map(at),
        listing,
    };
    visit.page(Tab::Browse, "Browse", &page)
}

fn chosen_archive<'c>(visit: &Visit, config: &'c Config) -> Result<Option<&'c ArchiveSettings>, Failure> {
    match visit.value("archive") {
        ALL => Ok(None),
        "" => Ok(Browser::usual_archive(config, visit.value("q"))),
        name => archive_named(config, name).map(Some).map_err(Failure::not_found),
    }
}

fn archives(config: &Config) -> Vec<(&str, &str)> {
    let all = Browser::can_span_archives(config).then_some((ALL, "All in the main database"));
    all.into_iter().chain(config.archives_in_use().map(|it| (it.name.as_str(), it.name.as_str()))).collect()
}

fn date(visit: &Visit, name: &str) -> Result<Option<Date>, Failure> {
    let text = Some(visit.value(name)).filter(|text| !text.is_empty());
    text.map(str::parse).transpose().map_err(|_| Failure::refused("Write a date as 2025-12-31."))
}

/// In the order of the sections' numbers.
fn weights(visit: &Visit, config: &Config, usual: &str) -> Vec<Weight> {
    let usual = parse_weights(usual);
    let weight = |number: u8| {
        let sections = config.sections.iter().filter(|section| section.number == number);
        let names = sections.map(|section| section.name.as_str()).collect::<Vec<_>>().join(", ");
        let usual = usual.0[usize::from(number)];
        let value = visit.number::<u8>(&format!("w{number}")).map_or(usual, |value| value.min(15));
        (!names.is_empty()).then_some(Weight { number, names, value, is_changed: value != usual })
    };
    (1..=u8::MAX).filter_map(weight).collect()
}

fn digits(weights: &[Weight]) -> String {
    let value =
        |number| weights.iter().find(|weight| weight.number == number).map_or(1, |weight| weight.value);
    let highest = weights.last().map_or(0, |weight| weight.number);
    (1..=highest).rev().map(|number| format!("{:x}", value(number))).collect()
}

fn link_to_place(visit: &Visit, archive: &str, place: &str) -> String {
    let kept = visit.fields.pairs.iter().filter(|(name, _)| name != "place" && name != "archive");
    let kept = kept.map(|(name, value)| (name.as_str(), value.as_str()));
    link("browse", &Vec::from_iter(kept.chain([("archive", archive), ("place", place)])))
}
