//! The `indexer` program.

mod flags;
mod follow;
mod pid_file;
mod reports;

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use flags::{Arguments, Task, USAGE};
use jiff::Timestamp;
use pid_file::PidFile;

use super::{Error, Result, VERSION, block_on, check, exit_code, log, print, update_indexes};
use crate::config::{self, Backend, Config, DbAddr, Loader, Program};
use crate::store::{self, Databases, Limits};
use crate::{crawl, index, privacy};

/// The level of the log when none is given: only what needs the operator.
const QUIET: u8 = 2;
/// The level from which the SQL monitor prompts and echoes, as it does when none is given.
const TALKATIVE: u8 = 3;
/// How many patterns of `-f` go into one SQL statement.
const PATTERNS_AT_ONCE: usize = 200;
const IDLE_LIST: &str = "-f has no effect without -i, -a or -C";

/// Runs with the arguments that follow the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    exit_code("indexer", Arguments::parse(arguments).map_err(Error::from).and_then(run))
}

fn run(mut arguments: Arguments) -> Result {
    match arguments.task {
        Task::Help => return print(USAGE.help()),
        Task::Version => return print(format_args!("indexer (Poisk) {VERSION}\n")),
        Task::Features => {
            return Ok(reports::features(&mut io::stdout(), &arguments.subject.unwrap_or_default())?);
        }
        _ => {}
    }
    let config = load(&arguments)?;
    start_log(c"indexer", &config);
    let reads_list = matches!(arguments.task, Task::Crawl | Task::Delete | Task::Monitor | Task::Restore);
    if let Some(path) = arguments.list_file.as_deref().filter(|_| !reads_list) {
        open(path)?;
        tracing::warn!("{IDLE_LIST}");
    }
    let _pid_file = arguments.hold_pid_file.then(|| PidFile::hold(&config.var_dir)).transpose()?;
    let mut out = BufWriter::new(io::stdout());
    match arguments.task {
        Task::Crawl => crawl(&config, arguments)?,
        Task::Index if arguments.follow => {
            let mut configs = narrowed(&config, &mut arguments)?;
            for config in &mut configs {
                config.databases = chosen(config, &arguments.crawl.limits).to_vec();
            }
            follow::run(configs, arguments.metrics.as_deref())?;
        }
        Task::DumpConf => reports::configuration(&mut out, &config)?,
        _ => {
            for config in narrowed(&config, &mut arguments)? {
                block_on(use_databases(config, &arguments, &mut out))?;
            }
        }
    }
    Ok(out.flush()?)
}

fn load(arguments: &Arguments) -> Result<Config> {
    let file = arguments.config_file.clone().unwrap_or_else(|| config::conf_dir().join("indexer.conf"));
    let mut config = Loader::new(Program::Indexer).variables(&arguments.variables).load_file(&file)?;
    config.log.level = arguments.log_level.or(config.log.level);
    if arguments.no_log {
        config.log.to_stderr = Some(false);
    }
    let archive = arguments.crawl.archive.as_deref().and_then(|name| config.archive(name));
    let count = archive.map_or(config.databases.len(), |archive| config.for_archive(archive).databases.len());
    if let Some(place) = arguments.crawl.limits.database.filter(|&place| place >= count) {
        return Err(USAGE.error(format_args!("-D {}: the last DBAddr is number {count}", place + 1)).into());
    }
    // The other tasks must work before such a table has been made and filled.
    if arguments.follow || matches!(arguments.task, Task::Crawl | Task::CheckConf) {
        load_server_tables(&mut config)?;
        check::require_effective_access(&config)?;
    }
    Ok(config)
}

pub(super) fn load_server_tables(config: &mut Config) -> Result {
    config.load_server_tables(|table| Ok(store::server_table(table)?))
}

pub(super) fn start_log(program: &'static std::ffi::CStr, config: &Config) {
    log::init(&config.log, log::Defaults { program, level: QUIET, to_stderr: true });
}

pub(super) fn shows_progress(config: &Config) -> bool {
    config.log.level.is_none() && config.log.to_stderr != Some(false) && io::stderr().is_terminal()
}

fn crawl(config: &Config, arguments: Arguments) -> Result {
    if config.servers.is_empty() {
        tracing::warn!("the configuration has no Server line, so there is nothing to crawl");
    }
    let mut options = arguments.crawl;
    let listed = arguments.list_file.as_deref().map(read_list).transpose()?;
    if arguments.insert {
        options.insert = [options.limits.urls.clone(), listed.unwrap_or_default()].concat();
        options.expire &= !options.insert.is_empty();
        let urls = &mut options.limits.urls;
        // `-a` puts them at the head of the queue, whose rest then needs no search.
        if options.expire && !urls.is_empty() && !urls.iter().any(|url| url.contains('%')) {
            options.max_documents.get_or_insert(urls.len() as _);
        }
        // `-u` is still a limit, which must let through the spelling under which its URL is queued.
        let canonical = urls.iter().filter_map(|url| config.url(url).ok());
        urls.extend(canonical.map(String::from).collect::<Vec<_>>());
    } else if let Some(patterns) = listed {
        if !options.expire {
            tracing::warn!("{IDLE_LIST}");
        }
        // An empty list marks nothing, rather than everything.
        options.expire &= !patterns.is_empty();
        options.expire_patterns = patterns;
    }
    options.progress = shows_progress(config);
    crawl::run(config, &options)?;
    Ok(())
}

/// The configuration of each database that a task other than a crawl works on. `--archive` becomes a limit.
fn narrowed(config: &Config, arguments: &mut Arguments) -> Result<Vec<Config>> {
    let crawl::Options { archive, limits, .. } = &mut arguments.crawl;
    let Some(name) = archive else {
        let is_upkeep = matches!(arguments.task, Task::Create | Task::Index | Task::RewriteLists);
        let count = if is_upkeep && limits.database.is_none() { usize::MAX } else { 1 };
        // An archive that has never been gathered has nothing to keep up.
        let is_there = |(place, config): &(usize, Cow<Config>)| {
            *place == 0 || arguments.task == Task::Create || config.databases.iter().all(may_exist)
        };
        return Ok(config
            .by_database()
            .take(count)
            .enumerate()
            .filter(is_there)
            .map(|it| it.1.into_owned())
            .collect());
    };
    let archive = config.require_archive(name).map_err(|cause| USAGE.error(cause))?;
    let config = config.for_archive(archive).into_owned();
    if arguments.task == Task::Drop && (archive.databases.is_empty() || config.archives_in_use().count() > 1)
    {
        let advice = format_args!("{name} has no database of its own; empty it with poisk archive reset");
        return Err(USAGE.error(advice).into());
    }
    *limits = std::mem::take(limits).within_archive(&config, archive);
    Ok(vec![config])
}

fn may_exist(address: &DbAddr) -> bool {
    !matches!(&address.backend, Backend::Sqlite(file) if !file.exists())
}

async fn use_databases(mut config: Config, arguments: &Arguments, out: &mut dyn Write) -> Result {
    let limits = &arguments.crawl.limits;
    match arguments.task {
        Task::Create | Task::Drop | Task::Index | Task::RewriteLists => {
            config.databases = chosen(&config, limits).to_vec();
            maintain(&config, arguments.task).await?;
        }
        Task::Statistics => {
            let time = arguments.time.unwrap_or_else(Timestamp::now);
            let counts =
                Databases::open_existing(&config).await?.statistics(limits, time.as_second()).await?;
            reports::statistics(out, &counts, time)?;
        }
        Task::Referrers => {
            let databases = Databases::open_existing(&config).await?;
            out.write_all(reports::REFERRERS_HEAD.as_bytes())?;
            databases
                .referrers(limits, &mut |status, url, from| writeln!(out, "{status} {url} {from}"))
                .await?;
        }
        Task::Dump => {
            privacy::close_output(&config, io::stdout())?;
            Databases::open_existing(&config).await?.dump(limits, out).await?;
        }
        Task::Delete => delete(&config, arguments).await?,
        Task::Monitor | Task::Restore => monitor(&config, arguments, out).await?,
        _ => {}
    }
    Ok(())
}

/// The databases that `-D` allows.
fn chosen<'c>(config: &'c Config, limits: &Limits) -> &'c [DbAddr] {
    limits.database.map_or(&config.databases, |place| &config.databases[place..=place])
}

async fn maintain(config: &Config, task: Task) -> Result {
    match task {
        Task::Create => update_indexes(config, Databases::open(config).await?.stores()).await?,
        Task::Drop => {
            store::drop_tables(config).await?;
            for address in &config.databases {
                index::remove(config, address).await?;
            }
        }
        _ => {
            let databases = Databases::open_existing(config).await?;
            for store in databases.stores().iter().filter(|_| task == Task::Index) {
                index::repair(config, store).await?;
            }
            databases.rewrite_lists().await?;
        }
    }
    Ok(())
}

async fn delete(config: &Config, arguments: &Arguments) -> Result {
    let limits = &arguments.crawl.limits;
    let listed = arguments.list_file.as_deref().map(read_list).transpose()?;
    if !arguments.unasked && !confirmed(chosen(config, limits))? {
        return print("Canceled\n");
    }
    let databases = Databases::open_existing(config).await?;
    print("Deleting...")?;
    match listed {
        None => databases.delete(limits).await?,
        Some(patterns) => {
            for urls in [patterns, limits.urls.clone()].concat().chunks(PATTERNS_AT_ONCE) {
                databases.delete(&Limits { urls: urls.into(), ..limits.clone() }).await?;
            }
        }
    }
    update_indexes(config, databases.stores()).await?;
    print("Done\n")
}

fn confirmed(databases: &[DbAddr]) -> Result<bool> {
    let addresses: String = databases.iter().map(|address| format!("{address}\n")).collect();
    print(format_args!(
        "You are going to delete content from the database(s):\n{addresses}Are you sure?(YES/no)"
    ))?;
    let mut answer = Vec::new();
    io::stdin().lock().read_until(b'\n', &mut answer)?;
    Ok(answer.starts_with(b"YES"))
}

async fn monitor(config: &Config, arguments: &Arguments, out: &mut dyn Write) -> Result {
    let echoes = arguments.task == Task::Monitor && config.log.level.unwrap_or(TALKATIVE) >= TALKATIVE;
    let mut monitor = store::Monitor::new(config, arguments.crawl.limits.database.unwrap_or(0), echoes);
    match &arguments.subject {
        Some(sql) => monitor.execute(sql, out).await?,
        None => {
            monitor.read(&mut open(arguments.list_file.as_deref().unwrap_or(Path::new("-")))?, out).await?
        }
    }
    let done = monitor.finish().await?;
    out.flush()?;
    update_indexes(config, &done.changed).await?;
    if done.failed { Err(Error::Reported) } else { Ok(()) }
}

/// The file of `-f`.
fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(BufReader::new(File::open(path).map_err(Error::file(path))?)))
}

fn read_list(path: &Path) -> Result<Vec<String>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(Error::file(path))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(config::lines(&text)
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(String::from)
        .collect())
}
