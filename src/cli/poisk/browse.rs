//! `poisk browse`: an archive's documents, or those that a query finds.

use super::reports::folder_of;
use super::{Arguments, Setting};
use crate::archive::KeptOpen;
use crate::cli::log::printable;
use crate::cli::table::Table;
use crate::cli::{Result, print};
use crate::config::Config;
use crate::reports::{Browser, Browsing, Cell, Hit, Sort, archive_named, date_of};

const ROWS_SHOWN: usize = 50;

pub(super) fn browse(mut arguments: Arguments) -> Result {
    let number = |text: &str| text.parse::<u32>().ok().map(|number| number as usize);
    let mut day =
        |setting| arguments.take_parsed(setting, "a date such as 2025-12-31", |text| text.parse().ok());
    let wanted = Browsing {
        from: day(Setting::Since)?,
        to: day(Setting::Until)?,
        sort: arguments
            .take_parsed(Setting::Sort, "an order that the help lists", Sort::named)?
            .unwrap_or_default(),
        weights: arguments.take_text(Setting::Weights).unwrap_or_default(),
        context: arguments.take_parsed(Setting::Context, "a number", number)?.or(Some(0)),
        size: arguments.take_parsed(Setting::Limit, "a number", number)?.unwrap_or(ROWS_SHOWN),
        query: Vec::from_iter(std::iter::from_fn(|| arguments.take_word())).join(" "),
        place: String::new(),
    };
    let (name, file) = (arguments.take_text(Setting::Archive), arguments.take_indexer_conf());
    arguments.finish()?;
    let config = Config::load(&file)?;
    let archive = match name {
        Some(name) => Some(archive_named(&config, &name)?),
        None => Browser::usual_archive(&config, &wanted.query),
    };
    let listing = Browser::new(&folder_of(&file)?, &config, archive).list(&wanted, &KeptOpen::default())?;
    if let Some(query) = &listing.reworded {
        print(format_args!("Searched instead for: {}\n", printable(query)))?;
    }
    print(table(&listing.hits))?;
    listing.total.map_or(Ok(()), |total| print(format_args!("{} of {total}\n", listing.hits.len())))
}

fn table(hits: &[Hit]) -> Table {
    let date = if hits.iter().any(|hit| hit.gathered.is_some()) { "gathered" } else { "modified" };
    let context = if hits.iter().any(|hit| !hit.excerpt.text.is_empty()) { "context" } else { "" };
    let mut table = Table::new(&["id", date, "url", "title", context]);
    for hit in hits {
        let date = date_of(hit.gathered.unwrap_or(hit.modified)).to_string();
        let [date, url, title, excerpt] =
            [&date, &hit.url, &hit.title.text, &hit.excerpt.text].map(|it| Cell::Text(it));
        table.add(&[Cell::Number(hit.id), date, url, title, excerpt]);
    }
    table
}
