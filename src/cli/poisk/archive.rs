//! `poisk archive` and `poisk why`.

mod listing;

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;

use super::{Arguments, Run, Setting, USAGE};
use crate::archive::Archive;
use crate::cli::{Error, Result, block_on, check, indexer, print};
use crate::config::{Config, did_you_mean};
use crate::log::printable;
use crate::{crawl, why};

const COMMANDS: &[(&str, Run)] = &[
    ("list", listing::list),
    ("runs", listing::runs),
    ("log", listing::log),
    ("documents", listing::documents),
    ("show", listing::show),
    ("versions", listing::versions),
    ("diff", listing::diff),
    ("removed", listing::removed),
    ("gather", gather),
    ("reprocess", reprocess),
    ("add", add),
    ("remove", remove),
    ("restore", restore),
    ("collect", collect),
    ("reset", reset),
];

pub(super) fn archive(mut arguments: Arguments) -> Result {
    let name = arguments.take_word().unwrap_or_else(|| "list".into());
    match COMMANDS.iter().find(|(known, _)| name == *known) {
        Some((_, command)) => command(arguments),
        None => {
            let advice = did_you_mean(&name, COMMANDS.iter().map(|(name, _)| *name));
            Err(USAGE.error(format_args!("unknown command 'archive {name}'{advice}")).into())
        }
    }
}

pub(super) fn why(mut arguments: Arguments) -> Result {
    let url = arguments.require("URL")?;
    let (archive, is_offline) =
        (arguments.take_text(Setting::Archive), arguments.take(Setting::Offline).is_some());
    let options =
        why::Options { archive: archive.as_deref(), robots: !is_offline, indexes: Some(&Default::default()) };
    print_text(&why::explain(&arguments.load()?, &url, options)?.to_string())
}

fn gather(mut arguments: Arguments) -> Result {
    let accept_losses = arguments.take(Setting::AcceptLosses).is_some();
    let options =
        crawl::Options { archive: arguments.take_word(), expire: true, accept_losses, ..Default::default() };
    run(arguments, options)
}

fn reprocess(mut arguments: Arguments) -> Result {
    let archive = Some(arguments.require("NAME")?);
    run(arguments, crawl::Options { archive, reprocess: true, ..Default::default() })
}

fn run(arguments: Arguments, options: crawl::Options) -> Result {
    let mut config = arguments.load()?;
    indexer::load_server_tables(&mut config)?;
    check::require_effective_access(&config)?;
    Ok(crawl::run(&config, &crawl::Options { progress: indexer::shows_progress(&config), ..options })?)
}

fn add(mut arguments: Arguments) -> Result {
    let name = arguments.require("NAME")?;
    let file = PathBuf::from(arguments.take_plain().ok_or_else(|| USAGE.error("FILE is missing"))?);
    let (url, content_type) = (arguments.take_text(Setting::PublicUrl), arguments.take_text(Setting::Type));
    let file = file.canonicalize().map_err(Error::file(&file))?;
    let url = url.or_else(|| url::Url::from_file_path(&file).ok().map(String::from)).unwrap_or_default();
    with_archive(arguments, &name, async |archive| {
        let (mut bytes, most) = (Vec::new(), archive.config().indexer.max_doc_size as u64);
        let read = |file: File| file.take(most.saturating_add(1)).read_to_end(&mut bytes);
        File::open(&file).and_then(read).map_err(Error::file(&file))?;
        Ok(archive.add(&url, content_type.as_deref(), bytes).await?)
    })
}

fn remove(mut arguments: Arguments) -> Result {
    let (name, url) = (arguments.require("NAME")?, arguments.require("URL")?);
    let is_sure = arguments.take(Setting::Yes).is_some();
    with_archive(arguments, &name, async |archive| {
        if is_sure || confirmed(&format!("This deletes {url} and all its versions, and keeps it out."))? {
            archive.remove(&url).await?;
        }
        Ok(())
    })
}

fn restore(mut arguments: Arguments) -> Result {
    let (name, url) = (arguments.require("NAME")?, arguments.require("URL")?);
    with_archive(arguments, &name, async |archive| Ok(archive.restore(&url).await?))
}

fn collect(mut arguments: Arguments) -> Result {
    let name = arguments.require("NAME")?;
    with_archive(arguments, &name, async |archive| {
        let collected = archive.collect().await?;
        print(format_args!(
            "Collected: documents {}, versions {}.\n",
            collected.documents, collected.versions
        ))
    })
}

fn reset(mut arguments: Arguments) -> Result {
    let (name, is_sure) = (arguments.require("NAME")?, arguments.take(Setting::Yes).is_some());
    with_archive(arguments, &name, async |archive| {
        let counts = archive.counts().await?;
        let (documents, versions) = (counts.documents, counts.versions);
        if is_sure
            || confirmed(&format!(
                "This empties {name}: documents {documents}, earlier versions {versions}."
            ))?
        {
            archive.reset().await?;
        }
        Ok(())
    })
}

/// Asks on a terminal. A script must have said `--yes`.
fn confirmed(warning: &str) -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Err(USAGE.error(format_args!("{warning} Add --yes if you are sure")).into());
    }
    print(format_args!("{} Go on? [y/N] ", printable(warning)))?;
    let answer = io::stdin().lock().lines().next().transpose()?.unwrap_or_default();
    let is_sure = ["y", "yes"].contains(&&*answer.trim().to_lowercase());
    if !is_sure {
        print("Nothing was changed.\n")?;
    }
    Ok(is_sure)
}

fn with_archive(arguments: Arguments, name: &str, work: impl AsyncFnOnce(Archive) -> Result) -> Result {
    let config = arguments.load()?;
    block_on(async { work(Archive::open(&config, name).await?).await })
}

/// Prints crawled text, which must not steer the terminal.
fn print_text(text: &str) -> Result {
    print(String::from_iter(text.lines().map(|line| printable(line) + "\n")))
}

impl Arguments {
    fn require(&mut self, name: &str) -> Result<String> {
        Ok(self.take_word().ok_or_else(|| USAGE.error(format_args!("{name} is missing")))?)
    }

    /// Takes the last argument, which is the configuration.
    fn load(mut self) -> Result<Config> {
        let file = self.take_indexer_conf();
        self.finish()?;
        let config = Config::load(&file)?;
        indexer::start_log(c"poisk", &config);
        Ok(config)
    }
}
