//! The table of `indexer`'s flags, and what they ask for.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;

use super::reports;
use crate::config::{BadValue, period};
use crate::crawl;
use crate::usage::{Flag, Given, Group, Usage, UsageError};

/// What one run does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Task {
    #[default]
    Crawl,
    Index,
    Create,
    Drop,
    Statistics,
    Referrers,
    Delete,
    Monitor,
    Dump,
    Restore,
    RewriteLists,
    CheckConf,
    DumpConf,
    Nothing,
    Features,
    Help,
    Version,
}

/// A command line, read.
#[derive(Default)]
pub(super) struct Arguments {
    pub task: Task,
    pub config_file: Option<PathBuf>,
    pub variables: Vec<(String, String)>,
    /// Its limits also serve the other tasks.
    pub crawl: crawl::Options,
    pub follow: bool,
    pub metrics: Option<String>,
    pub insert: bool,
    pub list_file: Option<PathBuf>,
    pub hold_pid_file: bool,
    pub log_level: Option<u8>,
    pub no_log: bool,
    pub unasked: bool,
    pub time: Option<Timestamp>,
    /// The value of `--exec` or `-F`.
    pub subject: Option<String>,
}

pub(super) enum Action {
    Do(Task),
    /// A task that takes a value.
    DoWith(Task),
    Switch(fn(&mut Arguments)),
    Text(fn(&mut Arguments, &str) -> Result<(), BadValue>),
    File(fn(&mut Arguments, PathBuf)),
}

use Action::{Do, DoWith, File, Switch, Text};

pub(super) static USAGE: Usage<Action> = Usage {
    program: "indexer",
    summary: "crawl sites, folders and SQL tables for Poisk",
    synopsis: &["[COMMAND] [OPTION...] [CONFIG]"],
    description: "Crawls what `indexer.conf` names, records it in a SQL database, and keeps the search index \
        level with that. Without a command it crawls the documents that are new or due.",
    groups: &[
        Group { title: "Commands", flags: COMMANDS },
        Group { title: "Crawling", flags: CRAWLING },
        Group { title: "Limits", flags: LIMITS },
        Group { title: "Other options", flags: OTHERS },
    ],
    notes: &[
        (
            "Exit status",
            "0, also when documents fail or a prompt is declined. 1 for an error in the command line, the \
             configuration or the search database, and when losses are held back.",
        ),
        (
            "Environment",
            "`UDM_CONF_DIR` is the folder of `indexer.conf`, by default `/etc/poisk`.\n\n\
             `UDM_VAR_DIR` is the folder for working files, by default `/var/lib/poisk`.",
        ),
        ("See also", "`indexer.conf`(5), `poisk`(1), `search-cgi`(1)"),
    ],
};

#[rustfmt::skip]
const COMMANDS: &[Flag<Action>] = &[
    Flag::new("-R, --crawl", "Crawls what is due. This is the default.", Do(Task::Crawl)),
    Flag::new("--index", "Brings the index level with SQL, and rebuilds it if it is lost or damaged. Also `-Eblob`.", Do(Task::Index)),
    Flag::new("--blob", "", Do(Task::Index)),
    Flag::new("--create", "Makes the tables. A crawl does so too.", Do(Task::Create)),
    Flag::new("--drop", "Removes the tables and the index.", Do(Task::Drop)),
    Flag::new("-S, --statistics", "Counts the documents of each status.", Do(Task::Statistics)),
    Flag::new("-I, --referers", "Lists documents with the pages that link to them; `-I -s404` finds broken links.", Do(Task::Referrers)),
    Flag::new("-C, --delete", "Deletes documents, after asking.", Do(Task::Delete)),
    Flag::new("-Q, --sqlmon", "Runs the SQL statements on standard input.", Do(Task::Monitor)),
    Flag::new("--exec SQL", "Runs one SQL statement.", DoWith(Task::Monitor)),
    Flag::new("--dumpdata", "Prints the documents as SQL that any of the databases can load. Also `-Edump`.", Do(Task::Dump)),
    Flag::new("--restoredata", "Loads such a dump from the file of `-f`.", Do(Task::Restore)),
    Flag::new("--rewritelimits", "Makes the lists of `Limit`, `UserScore` and the like anew.", Do(Task::RewriteLists)),
    Flag::new("--rewriteurl", "", Do(Task::RewriteLists)),
    Flag::new("--checkconf", "Loads the configuration, and is silent if it is good.", Do(Task::CheckConf)),
    Flag::new("--dumpconf", "Prints the configuration with its included files, but no password.", Do(Task::DumpConf)),
    Flag::new("--wordstat", "Does nothing, nor do `--hashspell`, `--dumpspell` and `--export`.", Do(Task::Nothing)),
    Flag::new("--hashspell", "", Do(Task::Nothing)),
    Flag::new("--dumpspell", "", Do(Task::Nothing)),
    Flag::new("--export", "", Do(Task::Nothing)),
    Flag::new("-E NAME", "A command by its name, or the start of it, in any case: `-Ecreate`, `-Estat`. `-Eindex` crawls.",
        Text(|a, v| named_task(v).map(|task| a.task = task))),
    Flag::new("-F PATTERN", "Lists the features whose names match, such as `'*SQL*'`.", DoWith(Task::Features)),
    Flag::new("-h, --help", "Prints the help.", Do(Task::Help)),
    Flag::new("-?", "", Do(Task::Help)),
    Flag::new("--version", "Prints the version.", Do(Task::Version)),
];

#[rustfmt::skip]
const CRAWLING: &[Flag<Action>] = &[
    Flag::new("-a", "First marks the documents within the limits as due.", Switch(|a| a.crawl.expire = true)),
    Flag::new("-m", "Fetches and indexes due documents even if they are unchanged.", Switch(|a| a.crawl.force = true)),
    Flag::new("--accept-losses", "Removes or blanks documents even if they are more than `MaxLoss` of their server.",
        Switch(|a| a.crawl.accept_losses = true)),
    Flag::new("-q", "Doesn't queue the URLs of `Server` lines.", Switch(|a| a.crawl.skip_starts = true)),
    Flag::new("-i", "Queues the URLs of `-u` or `-f`. With `-a`, only those are marked.", Switch(|a| a.insert = true)),
    Flag::new("-f FILE", "URLs for `-i`, or `-u` patterns for `-a` and `-C`, one a line; `-` is standard input.",
        File(|a, path| a.list_file = Some(path))),
    Flag::new("-n N", "Stops after N documents.", Text(|a, v| number(v).map(|n| a.crawl.max_documents = Some(n)))),
    Flag::new("-c SECONDS", "Starts no document after that time.", Text(|a, v| seconds(v).map(|time| a.crawl.max_time = Some(time)))),
    Flag::new("-N N", "The most requests at a time, as `CrawlerThreads`.",
        Text(|a, v| number(v).map(|n| a.crawl.threads = Some(n).filter(|&n| n > 0)))),
    Flag::new("-p SECONDS", "Pauses after each document.", Text(|a, v| seconds(v).map(|time| a.crawl.pause = time))),
    Flag::new("-b", "Fails if another `indexer -b` holds `indexer.pid` in `VarDir`.", Switch(|a| a.hold_pid_file = true)),
    Flag::new("-e", "Has no effect, nor have `-o` and `-r`: the crawler picks its own order.", Switch(|_| {})),
    Flag::new("-o", "", Switch(|_| {})),
    Flag::new("-r", "", Switch(|_| {})),
];

#[rustfmt::skip]
const LIMITS: &[Flag<Action>] = &[
    Flag::new("-u PATTERN", "Only URLs that match as a whole; `%` is any text, `_` one character.",
        Text(|a, v| add(&mut a.crawl.limits.urls, v.into()))),
    Flag::new("-t PATTERN", "Only documents with such a `Tag`.", Text(|a, v| add(&mut a.crawl.limits.tags, v.into()))),
    Flag::new("-y PATTERN", "Only those with such a stored `Content-Type`.", Text(|a, v| add(&mut a.crawl.limits.content_types, v.into()))),
    Flag::new("-L PATTERN", "Only those with such a stored `Content-Language`.", Text(|a, v| add(&mut a.crawl.limits.languages, v.into()))),
    Flag::new("-g PATH", "Only those in this `Category` or below it.", Text(|a, v| add(&mut a.crawl.limits.categories, v.into()))),
    Flag::new("-s STATUS", "Only those with this status, or one in a range such as `400-499`.",
        Text(|a, v| add(&mut a.crawl.limits.statuses, range(v, "a status or a range, such as 400-499")?))),
    Flag::new("--seed N", "Only those with this `url.seed`, from 0 to 255, or one in a range.",
        Text(|a, v| add(&mut a.crawl.limits.seeds, range(v, "a number or a range from 0 to 255")?))),
    Flag::new("--fl NAME", "Only those that this `Limit` lists.", Text(|a, v| add(&mut a.crawl.limits.lists, v.into()))),
    Flag::new("--archive NAME", "Only that archive, in its database. A crawl takes each in turn unless told.",
        Text(|a, v| set(&mut a.crawl.archive, v.into()))),
    Flag::new("-D N", "Only the Nth `DBAddr`, from 1.", Text(|a, v| database(v).map(|place| a.crawl.limits.database = Some(place)))),
];

#[rustfmt::skip]
const OTHERS: &[Flag<Action>] = &[
    Flag::new("-d CONFIG", "The configuration; by default `indexer.conf` in `UDM_CONF_DIR`, else in `/etc/poisk`.",
        File(|a, path| a.config_file = Some(path))),
    Flag::new("--set NAME=VALUE", "Sets `$(NAME)` before the configuration is read.", Text(|a, v| add(&mut a.variables, variable(v)?))),
    Flag::new("-v N", "The log level: 0 nothing, 1 errors, 2 warnings, 3 each URL, 4 to 6 more.",
        Text(|a, v| number(v).map(|level| a.log_level = Some(level)))),
    Flag::new("-l", "Logs nothing to standard error.", Switch(|a| a.no_log = true)),
    Flag::new("--follow", "With `--index`: keeps the index level until it is stopped, and only reads SQL.", Switch(|a| a.follow = true)),
    Flag::new("--metrics HOST:PORT", "With `--follow`: answers `/health` and `/metrics` there.",
        Text(|a, v| { a.metrics = Some(v.into()); Ok(()) })),
    Flag::new("-w", "With `-C`: doesn't ask.", Switch(|a| a.unasked = true)),
    Flag::new("-j TIME", "With `-S`: counts what is due at `YYYY-MM[-DD[ HH[:MM[:SS]]]]`, or after a period.",
        Text(|a, v| reports::time(v).map(|time| a.time = Some(time)))),
];

impl Arguments {
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Self, UsageError> {
        let mut parsed = Self::default();
        for given in USAGE.parse(arguments)? {
            match given {
                Given::Flag(flag, value) => parsed
                    .take(&flag.action, &value)
                    .map_err(|cause| USAGE.error(format_args!("{}: {cause}", flag.spelling())))?,
                Given::Plain(file) if parsed.config_file.is_none() => parsed.config_file = Some(file.into()),
                Given::Plain(file) => {
                    return Err(
                        USAGE.error(format_args!("'{}' is a second configuration file", file.display()))
                    );
                }
            }
        }
        if parsed.follow && parsed.task != Task::Index {
            return Err(USAGE.error("--follow goes with --index"));
        }
        if parsed.metrics.is_some() && !parsed.follow {
            return Err(USAGE.error("--metrics goes with --index --follow"));
        }
        Ok(parsed)
    }

    fn take(&mut self, action: &Action, value: &OsStr) -> Result<(), BadValue> {
        let text = || value.to_str().ok_or_else(|| BadValue::is_not(&value.to_string_lossy(), "UTF-8"));
        match *action {
            Do(task) => self.task = task,
            DoWith(task) => (self.task, self.subject) = (task, Some(text()?.into())),
            Switch(set) => set(self),
            Text(set) => set(self, text()?)?,
            File(set) => set(self, value.into()),
        }
        Ok(())
    }
}

/// The task of `-E NAME`.
fn named_task(name: &str) -> Result<Task, BadValue> {
    let start = name.to_ascii_lowercase();
    let named = COMMANDS.iter().filter_map(|flag| match (flag.long?, &flag.action) {
        // Both meanings are mnoGoSearch's.
        ("index", _) => Some(("index", Task::Crawl)),
        (name, &Do(task)) => Some((name, task)),
        _ => None,
    });
    let (names, tasks): (Vec<_>, Vec<_>) = named.filter(|(name, _)| name.starts_with(&start)).unzip();
    match tasks[..] {
        _ if start == "dump" => Ok(Task::Dump),
        [] => Err(BadValue::is_not(name, "a command")),
        [task, ..] if tasks.iter().all(|&other| other == task) => Ok(task),
        _ => Err(BadValue(format!("'{name}' could be {}", names.join(" or ")))),
    }
}

fn set<T>(setting: &mut Option<T>, value: T) -> Result<(), BadValue> {
    *setting = Some(value);
    Ok(())
}

fn add<T>(list: &mut Vec<T>, item: T) -> Result<(), BadValue> {
    list.push(item);
    Ok(())
}

fn number<T: FromStr>(text: &str) -> Result<T, BadValue> {
    text.parse().map_err(|_| BadValue::is_not(text, "a whole number"))
}

fn seconds(text: &str) -> Result<Duration, BadValue> {
    period(text).ok_or_else(|| BadValue::is_not(text, "a number of seconds"))
}

fn range<T: FromStr + PartialOrd>(text: &str, wanted: &str) -> Result<RangeInclusive<T>, BadValue> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let ends = first.parse().ok().zip(last.parse().ok()).filter(|(first, last)| first <= last);
    ends.map(|(first, last)| first..=last).ok_or_else(|| BadValue::is_not(text, wanted))
}

fn database(text: &str) -> Result<usize, BadValue> {
    number::<usize>(text)?.checked_sub(1).ok_or_else(|| BadValue("databases are counted from 1".into()))
}

fn variable(text: &str) -> Result<(String, String), BadValue> {
    let (name, value) = text.split_once('=').ok_or_else(|| BadValue("the '=' is missing".into()))?;
    Ok((name.into(), value.into()))
}

#[cfg(test)]
mod tests {
    use super::{Arguments, Task, USAGE};
    use crate::config::reference::{assert_current, assert_file_current};

    fn parse(line: &str) -> Result<Arguments, String> {
        Arguments::parse(line.split(' ').map(Into::into)).map_err(|error| error.0)
    }

    #[test]
    fn short_options_bundle_and_values_are_attached_or_apart() {
        let parsed = parse("-Cws404 -s 500-599 -amu http://h/% --set=a=b=c -D2 my.conf").unwrap();
        assert!(parsed.task == Task::Delete && parsed.unasked && parsed.crawl.expire && parsed.crawl.force);
        assert_eq!(parsed.crawl.limits.statuses, [404..=404, 500..=599]);
        assert_eq!(parsed.crawl.limits.urls, ["http://h/%"]);
        assert_eq!(parsed.crawl.limits.database, Some(1));
        assert_eq!(parsed.variables, [("a".into(), "b=c".into())]);
        assert_eq!(parsed.config_file.unwrap().as_os_str(), "my.conf");
    }

    #[test]
    fn a_command_is_named_by_any_unique_start() {
        let task = |line| parse(line).map(|parsed| parsed.task);
        assert_eq!(task("-ESQL"), Ok(Task::Monitor));
        assert_eq!(task("-Edump"), Ok(Task::Dump));
        assert_eq!(task("-Erewrite"), Ok(Task::RewriteLists));
        assert_eq!((task("-Eindex"), task("--index")), (Ok(Task::Crawl), Ok(Task::Index)));
        assert!(task("-Ecr").unwrap_err().contains("crawl or create"));
        assert!(task("--statistic").unwrap_err().contains("did you mean --statistics?"));
    }

    #[test]
    fn the_reference_is_current() {
        assert_file_current("man/indexer.1", &USAGE.manual());
        assert_current("docs/indexer.md", "flags", &USAGE.markdown());
    }
}
