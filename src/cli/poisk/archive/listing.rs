//! The commands of `poisk archive` that change nothing.

use std::io::{self, Write};
use std::str::FromStr;
use std::time::Duration;

use indicatif::HumanBytes;

use super::{Arguments, Setting, USAGE, print_text, with_archive};
use crate::archive::{self, Archive, Document, LogEntry, LogQuery, text_of};
use crate::cli::table::Table;
use crate::cli::{Result, block_on, print};
use crate::reports::Cell::{Number, Text};
use crate::why::local_time;

const ROWS_SHOWN: usize = 50;
const ENTRIES_AT_ONCE: usize = 2048;

pub fn list(arguments: Arguments) -> Result {
    let config = arguments.load()?;
    block_on(async {
        let mut table =
            Table::new(&["archive", "documents", "versions", "size", "last run", "state", "next due"]);
        for settings in config.archives_in_use() {
            let archive = Archive::open(&config, &settings.name).await?;
            let (counts, run) = (archive.counts().await?, archive.runs(1).await?.pop());
            let (started, state) =
                run.map(|run| (local_time(run.started), run.state.to_string())).unwrap_or_default();
            table.add(&[
                Text(&settings.name),
                Number(counts.documents as i64),
                Number(counts.versions as i64),
                Text(&HumanBytes(counts.bytes + counts.version_bytes).to_string()),
                Text(&started),
                Text(&state),
                Text(&archive.next_due().await?.map(local_time).unwrap_or_default()),
            ]);
        }
        print(table)
    })
}

pub fn runs(mut arguments: Arguments) -> Result {
    let (name, limit) = (arguments.require("NAME")?, arguments.take_limit()?);
    with_archive(arguments, &name, async |archive| {
        let mut table =
            Table::new(&["run", "kind", "started", "ended", "state", "done", "of", "indexed", "notes"]);
        for run in archive.runs(limit).await? {
            let others = run.counts.others().into_iter().filter(|&(count, _)| count > 0);
            let mut notes = Vec::from_iter(others.map(|(count, what)| format!("{count} {what}")));
            notes.extend(Some(run.message).filter(|message| !message.is_empty()));
            table.add(&[
                Number(run.number),
                Text(&run.kind.to_string()),
                Text(&local_time(run.started)),
                Text(&run.ended.map(local_time).unwrap_or_default()),
                Text(&run.state.to_string()),
                Number(run.counts.done() as i64),
                Number(run.queued as i64),
                Number(run.counts.indexed as i64),
                Text(&notes.join("; ")),
            ]);
        }
        print(table)
    })
}

pub fn log(mut arguments: Arguments) -> Result {
    let (name, follows) = (arguments.require("NAME")?, arguments.take(Setting::Follow).is_some());
    let (run, latest) = (arguments.take_number(Setting::Run)?, arguments.take_number(Setting::Limit)?);
    let show = |entries: &[LogEntry]| {
        let wanted = entries.iter().filter(|entry| run.is_none_or(|run| run == entry.run));
        print(String::from_iter(wanted.map(|entry| format!("{entry}\n"))))
    };
    with_archive(arguments, &name, async |archive| {
        let mut query = LogQuery { run, after: None, limit: ENTRIES_AT_ONCE };
        if let Some(latest) = latest {
            let page = archive.log_tail(latest).await?;
            show(&page.entries)?;
            query.after = Some(page.next);
        }
        loop {
            // Asked first, so that a run's last entries are not missed.
            let may_grow = follows && archive.is_running().await?;
            let page = archive.log(query).await?;
            show(&page.entries)?;
            query.after = Some(page.next);
            match (page.entries.len(), may_grow) {
                (ENTRIES_AT_ONCE, _) => {}
                (_, true) => tokio::time::sleep(Duration::from_secs(1)).await,
                (_, false) => return Ok(()),
            }
        }
    })
}

pub fn documents(mut arguments: Arguments) -> Result {
    let (name, limit) = (arguments.require("NAME")?, arguments.take_limit()?);
    with_archive(arguments, &name, async |archive| {
        let mut table = Table::new(&["id", "gathered", "bytes", "url", "title"]);
        for it in archive.documents(None, limit).await?.documents {
            let gathered = local_time(it.gathered);
            table.add(&[
                Number(it.id),
                Text(&gathered),
                Number(it.size as i64),
                Text(&it.url),
                Text(&it.title),
            ]);
        }
        print(table)
    })
}

pub fn show(mut arguments: Arguments) -> Result {
    let (name, url) = (arguments.require("NAME")?, arguments.require("URL")?);
    let number = arguments.take_version()?;
    let wants_original = arguments.take(Setting::Original).is_some();
    let wants_metadata = !wants_original && number.is_none() && arguments.take(Setting::Metadata).is_some();
    with_archive(arguments, &name, async |archive| {
        if wants_metadata {
            return print_text(&metadata(&archive.document(&url).await?.ok_or_else(|| archive.lacks(&url))?));
        }
        let number = if let Some(number) = number { number } else { latest(&archive, &url).await? };
        let kept = archive.version(&url, number).await?.ok_or(archive::Error::NoVersion { url, number })?;
        match kept.original {
            _ if !wants_original => print_text(&text_of(&kept.content)),
            Some(original) => Ok(io::stdout().write_all(&original.bytes)?),
            None => Err(archive::Error::NoOriginal.into()),
        }
    })
}

fn metadata(document: &Document) -> String {
    let own = [
        ("ID", document.id.to_string()),
        ("Status", document.status.to_string()),
        ("Size", document.size.to_string()),
        ("Modified", local_time(document.modified)),
        ("Gathered", local_time(document.gathered)),
    ];
    let stored = document.stored.iter().map(|section| (&*section.name, section.value.replace('\n', " ")));
    own.into_iter().chain(stored).map(|(name, value)| format!("{name}: {value}\n")).collect()
}

pub fn versions(mut arguments: Arguments) -> Result {
    let (name, url, limit) = (arguments.require("NAME")?, arguments.require("URL")?, arguments.take_limit()?);
    with_archive(arguments, &name, async |archive| {
        latest(&archive, &url).await?;
        let mut table = Table::new(&["version", "gathered", "bytes", "original", "searched"]);
        for version in archive.versions(&url, None, limit).await? {
            let [original, searched] =
                [version.has_original, version.is_current].map(|yes| Text(if yes { "yes" } else { "no" }));
            let gathered = local_time(version.gathered);
            table.add(&[
                Number(version.number),
                Text(&gathered),
                Number(version.size as i64),
                original,
                searched,
            ]);
        }
        print(table)
    })
}

pub fn diff(mut arguments: Arguments) -> Result {
    let (name, url) = (arguments.require("NAME")?, arguments.require("URL")?);
    let (from, to) = (arguments.take_version()?, arguments.take_version()?);
    with_archive(arguments, &name, async |archive| {
        let to = if let Some(to) = to { to } else { latest(&archive, &url).await? };
        print_text(&archive.diff(&url, from.unwrap_or((to - 1).max(1)), to).await?.to_string())
    })
}

pub fn removed(mut arguments: Arguments) -> Result {
    let (name, limit) = (arguments.require("NAME")?, arguments.take_limit()?);
    with_archive(arguments, &name, async |archive| {
        let mut table = Table::new(&["removed", "url"]);
        for removed in archive.removed(limit).await? {
            table.add(&[Text(&local_time(removed.time)), Text(&removed.url)]);
        }
        print(table)
    })
}

/// The number of a document's latest version.
async fn latest(archive: &Archive, url: &str) -> Result<i64> {
    Ok(archive.versions(url, None, 1).await?.first().ok_or_else(|| archive.lacks(url))?.number)
}

impl Arguments {
    fn take_number<T: FromStr>(&mut self, setting: Setting) -> Result<Option<T>> {
        Ok(self.take_parsed(setting, "a number", |text| text.parse().ok())?)
    }

    fn take_limit(&mut self) -> Result<usize> {
        Ok(self.take_number::<u32>(Setting::Limit)?.map_or(ROWS_SHOWN, |limit| limit as usize))
    }

    fn take_version(&mut self) -> Result<Option<i64>> {
        let read = |word: String| {
            word.parse().map_err(|_| USAGE.error(format_args!("'{word}' is not a version's number")))
        };
        Ok(self.take_word().map(read).transpose()?)
    }
}
