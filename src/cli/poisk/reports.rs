//! `poisk report`, `poisk best-bet` and `poisk synonym`.

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use super::{Arguments, Setting, USAGE};
use crate::cli::table::Table;
use crate::cli::{Result, block_on, print};
use crate::config::Config;
use crate::reports::{Cell, Csv, Report, Reports, Tuning, archive_named};
use crate::store::Window;

const ROWS_SHOWN: u32 = 50;

pub(super) fn report(mut arguments: Arguments) -> Result {
    let report = arguments.take_word().as_deref().and_then(Report::named).ok_or_else(|| {
        USAGE.error(format_args!("report needs one of {}", Report::ALL.map(Report::name).join(", ")))
    })?;
    let window =
        arguments.take_parsed(Setting::Days, "7, 30 or 90", |text| Window::of_days(text.parse().ok()?))?;
    let most = arguments.take_parsed(Setting::Limit, "a number", |text| text.parse::<u32>().ok())?;
    let as_csv = arguments.take(Setting::Csv).is_some();
    let (archive, file) = (arguments.take_text(Setting::Archive), arguments.take_indexer_conf());
    arguments.finish()?;
    let config = Config::load(&file)?;
    let config = config.for_archive(archive_named(&config, archive.as_deref().unwrap_or(""))?);
    let most = most.unwrap_or(if as_csv { u32::MAX } else { ROWS_SHOWN }) as usize;
    block_on(async {
        let (reports, window) = (Reports::open(&config).await?, window.unwrap_or_default());
        if as_csv {
            let mut out = BufWriter::new(io::stdout().lock());
            let mut csv = Csv::new(&mut out, report.columns())?;
            reports.rows(report, window, most, &mut |cells| csv.row(cells)).await?;
            return Ok(csv.finish()?);
        }
        let mut table = Table::new(report.columns());
        let mut add = |cells: &[Cell]| {
            table.add(cells);
            Ok(())
        };
        reports.rows(report, window, most, &mut add).await?;
        print(table)
    })
}

pub(super) fn best_bet(arguments: Arguments) -> Result {
    let (tuning, words) = open(arguments)?;
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["list"] => {
            let mut table = Table::new(&["query", "url", "title", "text"]);
            for (bet, _) in tuning.best_bets() {
                let [title, text] = [&bet.title, &bet.text].map(|text| text.as_deref().unwrap_or_default());
                table.add(&[&bet.query, &bet.url, title, text].map(Cell::Text));
            }
            print(table)
        }
        ["add", query, url, rest @ ..] if rest.len() <= 2 => {
            let [title, text] = [0, 1].map(|place| rest.get(place).copied().unwrap_or_default());
            Ok(tuning.pin(query, url, title, text).map(drop)?)
        }
        ["remove", query, url @ ..] if url.len() <= 1 => Ok(tuning.unpin(query, url.first().copied())?),
        _ => {
            Err(USAGE.error("best-bet needs list, add QUERY URL [TITLE [TEXT]] or remove QUERY [URL]").into())
        }
    }
}

pub(super) fn synonym(arguments: Arguments) -> Result {
    let (tuning, words) = open(arguments)?;
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["list"] => {
            let mut table = Table::new(&["query", "also finds"]);
            tuning
                .synonyms()?
                .iter()
                .for_each(|it| table.add(&[Cell::Text(&it.query), Cell::Text(&it.finds)]));
            print(table)
        }
        ["add", query, finds] => Ok(tuning.add_synonym(query, finds).map(drop)?),
        ["remove", query, finds @ ..] if finds.len() <= 1 => {
            Ok(tuning.remove_synonym(query, finds.first().copied())?)
        }
        _ => Err(USAGE.error("synonym needs list, add QUERY WORDS or remove QUERY [WORDS]").into()),
    }
}

fn open(mut arguments: Arguments) -> Result<(Tuning, Vec<String>)> {
    let file = arguments.take_indexer_conf();
    let words = std::iter::from_fn(|| arguments.take_word()).collect();
    arguments.finish()?;
    Ok((Tuning::open(&folder_of(&file)?)?, words))
}

/// Where the `search.htm` of an `indexer.conf` is.
pub(super) fn folder_of(file: &Path) -> io::Result<PathBuf> {
    Ok(std::path::absolute(file)?.with_file_name(""))
}
