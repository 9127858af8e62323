//! The `poisk` program: setting up, trying out, checking and moving in.

mod archive;
mod browse;
mod reports;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::usage::{Flag, Given, Group, Usage, UsageError};
use super::{Error, Result, VERSION, block_on, check, exit_code, indexer, log, print, update_indexes};
use crate::config::{self, Config, DbAddr, did_you_mean};
use crate::{crawl, panel, setup, store};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    Listen,
    Site,
    PublicUrl,
    File,
    User,
    To,
    Search,
    ResetPassword,
    Archive,
    Days,
    Limit,
    Csv,
    Sort,
    Since,
    Until,
    Weights,
    Context,
    Offline,
    Yes,
    AcceptLosses,
    Type,
    Run,
    Follow,
    Original,
    Metadata,
    Help,
    Version,
}

static USAGE: Usage<Setting> = Usage {
    program: "poisk",
    summary: "try, set up and check a site search",
    synopsis: &[
        "try URL|FOLDER [--listen HOST:PORT]",
        "init DIR --site URL|FOLDER [--url PUBLIC_URL]",
        "panel [DIR] [--listen HOST:PORT] [--url PUBLIC_URL] [--search HOST:PORT|URL] [--reset-password]",
        "why URL [--archive NAME] [--offline]",
        "archive list | runs NAME | documents NAME | removed NAME",
        "archive gather [NAME] [--accept-losses] | reprocess NAME",
        "archive log NAME [--run N] [--limit N] [--follow]",
        "archive show NAME URL [VERSION] [--original|--metadata]",
        "archive versions NAME URL | diff NAME URL [FROM [TO]]",
        "archive add NAME FILE [--url URL] [--type TYPE]",
        "archive remove NAME URL [--yes] | restore NAME URL",
        "archive collect NAME | reset NAME [--yes]",
        "browse [QUERY] [--archive NAME] [--sort ORDER] [--since DATE] [--until DATE] [--limit N]",
        "report searches|queries|no-results|broken-links [--days N] [--limit N] [--csv]",
        "best-bet list | add QUERY URL [TITLE [TEXT]] | remove QUERY [URL]",
        "synonym list | add QUERY WORDS | remove QUERY [WORDS]",
        "check [DIR|FILE...] [--user NAME]",
        "migrate --to DBADDR [-d FILE]",
    ],
    description: "`poisk try` indexes a site or folder and serves its search page until it is stopped. It needs \
        no configuration and leaves nothing behind.\n\n\
        `poisk init` writes an `indexer.conf` and a `search.htm` into DIR, and prints the next steps. It \
        overwrites nothing.\n\n\
        `poisk panel` serves the control panel and the search page of DIR, by default `UDM_CONF_DIR`, and runs \
        the schedules. It sets up a DIR that has no `indexer.conf`, and prints a link that sets the password.\n\n\
        `poisk why` says whether a URL is found, and which rule, reply or duplicate decided. It fetches nothing \
        but robots.txt.\n\n\
        `poisk archive` works on a named source; `default` is that of the lines outside any `Archive`. `gather` \
        revisits every document, and `reprocess` reads the kept originals anew. `remove` keeps a document out \
        until `restore`. `collect` deletes what is past the archive's bounds, and `reset` all.\n\n\
        `poisk browse` lists the documents, or those that a query finds, whatever their `Access`.\n\n\
        `poisk report` prints the searches of each day, the top queries, those with no result, or the broken \
        links. `poisk best-bet` and `poisk synonym` keep the files of these that `search.htm` includes.\n\n\
        `poisk check` lists every problem in a set-up with its file and line: by default in the \
        `indexer.conf` and `search.htm` of `UDM_CONF_DIR`, else of `/etc/poisk`.\n\n\
        `poisk migrate` copies the mnoGoSearch database that `indexer.conf` names into a new one. The old \
        database is only read.",
    groups: &[Group { title: "Options", flags: FLAGS }],
    notes: &[
        (
            "Exit status",
            "0 on success. 1 on failure, or if `poisk check` finds a problem; its notes don't count.",
        ),
        ("See also", "`indexer`(1), `indexer.conf`(5), `search-cgi`(1)"),
    ],
};

#[rustfmt::skip]
const FLAGS: &[Flag<Setting>] = &[
    Flag::new("--listen HOST:PORT", "With `try`: where the page is served; by default `127.0.0.1:8080`. With `panel`: by default `127.0.0.1:8081`.", Setting::Listen),
    Flag::new("--site URL|FOLDER", "With `init`: what to index.", Setting::Site),
    Flag::new("--url PUBLIC_URL", "With `init`: the address under which a folder's pages are shown. With `panel`: its address behind a proxy. With `archive add`: the document's address.", Setting::PublicUrl),
    Flag::new("--search HOST:PORT|URL", "With `panel`: where to serve the search page, by default `127.0.0.1:8080`; or its address, if it is served already.", Setting::Search),
    Flag::new("--reset-password", "With `panel`: forgets the password, prints a link that sets a new one, and ends.", Setting::ResetPassword),
    Flag::new("--user NAME", "With `check`: whether this Unix user, such as `www-data`, can read the templates and the index.", Setting::User),
    Flag::new("--to DBADDR", "With `migrate`: the new database.", Setting::To),
    Flag::new("--archive NAME", "With `why` and `browse`: the archive to ask. With `report`: the archive, if it has a database of its own.", Setting::Archive),
    Flag::new("--days N", "With `report`: the last 7, 30 or 90 days; by default 30.", Setting::Days),
    Flag::new("--limit N", "How many to list; by default 50, or all with `--csv`.", Setting::Limit),
    Flag::new("--csv", "With `report`: prints CSV.", Setting::Csv),
    Flag::new("--sort ORDER", "With `browse`: `best`, `newest`, `oldest`, `popular` or `address`.", Setting::Sort),
    Flag::new("--since DATE", "With `browse`: only what was gathered on or after a day, such as `2025-12-31`.", Setting::Since),
    Flag::new("--until DATE", "With `browse`: only what was gathered on or before a day.", Setting::Until),
    Flag::new("--weights DIGITS", "With `browse`: the sections' weights, as `wf`.", Setting::Weights),
    Flag::new("--context N", "With `browse`: adds excerpts of about so many characters.", Setting::Context),
    Flag::new("--offline", "With `why`: doesn't fetch robots.txt.", Setting::Offline),
    Flag::new("--accept-losses", "With `archive gather`: records the changes that were held back.", Setting::AcceptLosses),
    Flag::new("--run N", "With `archive log`: only that run's entries.", Setting::Run),
    Flag::new("--follow", "With `archive log`: goes on until the run ends.", Setting::Follow),
    Flag::new("--original", "With `archive show`: the document as it was fetched, in place of its text.", Setting::Original),
    Flag::new("--metadata", "With `archive show`: its ID, dates and stored sections.", Setting::Metadata),
    Flag::new("--type TYPE", "With `archive add`: the media type; by default it goes by the URL's extension.", Setting::Type),
    Flag::new("--yes", "With `archive remove` and `reset`: doesn't ask.", Setting::Yes),
    Flag::new("-d FILE", "The configuration; by default `indexer.conf` in `UDM_CONF_DIR`.", Setting::File),
    Flag::new("-h, --help", "Prints the help.", Setting::Help),
    Flag::new("--version", "Prints the version.", Setting::Version),
];

/// Each command takes what it knows from the command line, and then refuses the rest.
type Run = fn(Arguments) -> Result;

const COMMANDS: &[(&str, Run)] = &[
    ("try", try_out),
    ("init", init),
    ("panel", serve_panel),
    ("why", archive::why),
    ("archive", archive::archive),
    ("browse", browse::browse),
    ("report", reports::report),
    ("best-bet", reports::best_bet),
    ("synonym", reports::synonym),
    ("check", check),
    ("migrate", migrate),
];

/// Runs with the arguments that follow the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    exit_code("poisk", USAGE.parse(arguments).map_err(Error::from).and_then(|given| run(Arguments(given))))
}

fn run(mut arguments: Arguments) -> Result {
    if arguments.take(Setting::Version).is_some() {
        return print(format_args!("poisk {VERSION}\n"));
    }
    let wants_help = arguments.take(Setting::Help).is_some();
    let name = arguments.take_plain().filter(|name| !wants_help && name != "help");
    let Some(name) = name else { return print(USAGE.help()) };
    match COMMANDS.iter().find(|(known, _)| name == *known) {
        Some((_, command)) => command(arguments),
        None => {
            let advice = did_you_mean(&name.to_string_lossy(), COMMANDS.iter().map(|(name, _)| *name));
            Err(USAGE.error(format_args!("unknown command '{}'{advice}", name.display())).into())
        }
    }
}

fn try_out(mut arguments: Arguments) -> Result {
    let site = arguments.take_plain().ok_or_else(|| USAGE.error("try needs a site's URL, or a folder"))?;
    let listen = arguments.take_text(Setting::Listen);
    arguments.finish()?;
    let trial = setup::Trial::start(&site, listen.as_deref().unwrap_or(setup::DEFAULT_LISTEN))?;
    print(format_args!("Search page: {}\n", trial.url()))?;
    let config = Config::load(&trial.indexer_conf())?;
    indexer::start_log(c"poisk", &config);
    crawl::run(&config, &crawl::Options { progress: true, is_trial: true, ..crawl::Options::default() })?;
    print(format_args!("Search at {} and press Ctrl-C when you are done.\n", trial.url()))?;
    Ok(trial.wait()?)
}

fn init(mut arguments: Arguments) -> Result {
    let dir = arguments.take_plain().ok_or_else(|| USAGE.error("init needs the folder to write in"))?;
    let site = arguments.take(Setting::Site).ok_or_else(|| USAGE.error("init needs --site URL|FOLDER"))?;
    let public_url = arguments.take_text(Setting::PublicUrl);
    arguments.finish()?;
    print(format_args!("{}\n", setup::init(Path::new(&dir), &site, public_url.as_deref())?))
}

fn serve_panel(mut arguments: Arguments) -> Result {
    let options = panel::Options {
        dir: arguments.take_plain().map_or_else(config::conf_dir, PathBuf::from),
        listen: arguments.take_text(Setting::Listen),
        url: arguments.take_text(Setting::PublicUrl),
        search: arguments.take_text(Setting::Search),
    };
    let resets_password = arguments.take(Setting::ResetPassword).is_some();
    arguments.finish()?;
    if resets_password {
        return print(panel::reset_password(&options)?);
    }
    log::init(
        &config::LogSettings::default(),
        log::Defaults { program: c"poisk", level: 2, to_stderr: true },
    );
    let server = panel::Server::bind(&options)?;
    print(&server.greeting)?;
    Ok(server.run()?)
}

fn check(mut arguments: Arguments) -> Result {
    let user = arguments.take_text(Setting::User);
    let next_path = || arguments.take(Setting::File).or_else(|| arguments.take_plain()).map(PathBuf::from);
    let paths: Vec<_> = std::iter::from_fn(next_path).collect();
    arguments.finish()?;
    let user = user.map(|name| check::User::named(&name)).transpose()?;
    let report = check::check(&paths, user.as_ref());
    print(&report)?;
    if report.has_problems() { Err(Error::Reported) } else { Ok(()) }
}

fn migrate(mut arguments: Arguments) -> Result {
    let to = arguments.take_text(Setting::To).ok_or_else(|| USAGE.error("migrate needs --to DBADDR"))?;
    let to: DbAddr = to.parse().map_err(|cause| USAGE.error(format_args!("--to: {cause}")))?;
    let file = arguments.take(Setting::File).or_else(|| arguments.take_plain());
    arguments.finish()?;
    let config = Config::load(&file.map_or_else(|| config::conf_dir().join("indexer.conf"), PathBuf::from))?;
    indexer::start_log(c"poisk", &config);
    block_on(async {
        let migrated = store::migrate(&config, &to).await?;
        // An index in OpenSearch goes on serving the old database until the line is changed.
        if config.databases.iter().all(|address| address.index.is_none()) {
            update_indexes(&config, migrated.databases.stores()).await?;
        }
        migrated.finish().await?;
        let store::Migrated { documents, categories, queries, .. } = migrated;
        print(format_args!(
            "Copied: documents {documents}, categories {categories}, queries {queries}.\n\
             Put this line in place of the old DBAddr in indexer.conf and search.htm, then run indexer:\n\
             \x20   DBAddr {to}\n"
        ))
    })
}

/// What is left of the command line.
struct Arguments(Vec<Given<Setting>>);

impl Arguments {
    fn take(&mut self, setting: Setting) -> Option<OsString> {
        self.take_first(|given| matches!(given, Given::Flag(flag, _) if flag.action == setting))
    }

    fn take_text(&mut self, setting: Setting) -> Option<String> {
        self.take(setting).map(|value| value.to_string_lossy().into_owned())
    }

    fn take_plain(&mut self) -> Option<OsString> {
        self.take_first(|given| matches!(given, Given::Plain(_)))
    }

    fn take_word(&mut self) -> Option<String> {
        self.take_plain().map(|value| value.to_string_lossy().into_owned())
    }

    /// A value that `parse` accepts. `wanted` describes those.
    fn take_parsed<T>(
        &mut self,
        setting: Setting,
        wanted: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>, UsageError> {
        let Some(text) = self.take_text(setting) else { return Ok(None) };
        let flag = USAGE.flags().find(|flag| flag.action == setting).map(Flag::spelling).unwrap_or_default();
        parse(&text).map(Some).ok_or_else(|| USAGE.error(format_args!("{flag} needs {wanted}, not '{text}'")))
    }

    fn take_indexer_conf(&mut self) -> PathBuf {
        self.take(Setting::File).map_or_else(|| config::conf_dir().join("indexer.conf"), PathBuf::from)
    }

    fn take_first(&mut self, wanted: impl Fn(&Given<Setting>) -> bool) -> Option<OsString> {
        let (Given::Flag(_, value) | Given::Plain(value)) = self.0.remove(self.0.iter().position(wanted)?);
        Some(value)
    }

    fn finish(self) -> Result<(), UsageError> {
        match self.0.first() {
            Some(Given::Flag(flag, _)) => {
                Err(USAGE.error(format_args!("{} is out of place here", flag.spelling())))
            }
            Some(Given::Plain(word)) => {
                Err(USAGE.error(format_args!("'{}' is one argument too many", word.display())))
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_man_page_is_current() {
        crate::config::reference::assert_file_current("man/poisk.1", &super::USAGE.manual());
    }
}
