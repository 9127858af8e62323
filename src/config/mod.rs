//! The one loader for `indexer.conf` and the command block of `search.htm`.
//!
//! A [`Config`] holds rules as data, with their plain matching. What a rule means for a URL is
//! for `crawl` to say, and loading touches neither the network nor a database.

mod access;
mod archive;
mod charset;
mod commands;
mod db_addr;
mod draft;
mod error;
mod expansion;
mod fetching;
mod fillable;
mod htdb;
mod include;
mod index_addr;
mod loader;
mod loading;
mod origin;
mod pattern;
mod period;
#[cfg(test)]
pub(crate) mod reference;
mod remote;
mod rules;
mod schedule;
mod search;
mod secret;
mod section;
mod selector;
mod server;
mod server_table;
mod settings;
mod stopwords;
mod syntax;
#[cfg(test)]
mod tests;
mod value;
mod variables;
mod zone;

use std::path::PathBuf;

pub use archive::{ArchiveSettings, Bounds, DEFAULT_ARCHIVE, RunLimits, is_archive_name};
pub use charset::{Charset, charset};
pub use commands::{Acts, Command, Scope};
pub use db_addr::{Backend, DbAddr, DbServer, Node};
pub(crate) use draft::replace_file;
pub use draft::{Draft, Managed};
pub use error::{BadValue, Error, Problem, did_you_mean};
pub use fetching::{FormLogin, Plugin};
pub use fillable::{Fillable, Piece};
pub use htdb::{Htdb, HtdbAddr};
pub use index_addr::IndexAddr;
pub use loader::{Checked, Loader, Program, Statement, conf_dir};
pub use origin::Origin;
pub use pattern::{Groups, Pattern, PatternKind};
pub use period::period;
pub use rules::{Alias, ContentAction, ContentFilter, Filter, Method, Mime, NameRule};
pub use schedule::{Schedule, TimeOfDay};
pub use search::{BestBet, Facet, GroupBySite, IspellFile, ListKind, NamedList, SearchSettings, TrackQuery};
pub use secret::{Login, Secret, without_passwords};
pub use section::{Markup, Section, SectionPattern};
pub use selector::{Selector, SelectorMatcher};
pub use server::{Extent, Header, Mirror, Server, ServerKind, ServerSettings, StartUrl};
pub use server_table::{ServerTable, TableRow};
pub use settings::{IndexerSettings, LogSettings};
pub use stopwords::StopwordList;
pub(crate) use syntax::{line_end, lines};
pub use value::flag;
pub use variables::{ValuePart, Variable, Variables};
pub use zone::{local_zone, strftime};

use crate::text::TextSettings;

/// What a file says, for either program. Each list is in file order, and its first match wins.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Where relative file names start.
    pub conf_dir: PathBuf,
    pub var_dir: PathBuf,
    /// Never empty once loaded. Only a template can have a [`Backend::Node`].
    pub databases: Vec<DbAddr>,

    /// Once loaded, the first is the default one.
    pub archives: Vec<ArchiveSettings>,
    /// Every `Server`, `Realm` and `Subnet` line, also those that repeat an earlier one.
    pub servers: Vec<Server>,
    /// The tables whose rows are not yet among `servers` and `filters`.
    pub server_tables: Vec<ServerTable>,
    /// `PanelFolder` lines.
    pub panel_folders: Vec<PathBuf>,
    /// `FetchPlugin` lines.
    pub plugins: Vec<Plugin>,
    /// `URL` lines.
    pub start_urls: Vec<StartUrl>,
    pub filters: Vec<Filter>,
    pub content_filters: Vec<ContentFilter>,
    pub aliases: Vec<Alias>,
    pub reverse_aliases: Vec<Alias>,
    /// `AddType`.
    pub types: Vec<NameRule>,
    /// `AddEncoding`.
    pub encodings: Vec<NameRule>,
    /// `Mime`.
    pub parsers: Vec<Mime>,
    /// The paths of `XMLDataHook PATH HrefSet`, as written.
    pub xml_links: Vec<String>,
    /// Each name once. `indexer.conf` gets the four usual ones if it declares none.
    pub sections: Vec<Section>,
    /// `Limit`, `UserScore`, `UserSiteScore` and `UserOrder`.
    pub lists: Vec<NamedList>,
    pub indexer: IndexerSettings,

    pub search: SearchSettings,
    pub synonym_files: Vec<PathBuf>,
    pub affix_files: Vec<IspellFile>,
    pub spell_files: Vec<IspellFile>,
    pub facets: Vec<Facet>,
    pub best_bets: Vec<BestBet>,
    /// `AllowOrigin`: origins such as `https://www.example.org`, or `*`.
    pub allowed_origins: Vec<String>,
    /// `R0` to `R9`: the bound of each random variable.
    pub random_bounds: [Option<u32>; 10],

    /// Without stopwords: see [`Self::text_settings`].
    pub words: TextSettings,
    pub stopwords: Vec<StopwordList>,
    /// The charset of the file's own text, if it names one.
    pub local_charset: Option<Charset>,
    pub log: LogSettings,

    /// Every command, in the order read.
    pub statements: Vec<Statement>,
    /// What `ReplaceVar`, `ImportEnv` and the global commands have set.
    pub variables: Variables,
    /// The files that commands name: an edit to one makes this configuration stale.
    pub files: Vec<PathBuf>,
    /// The `Include` lines that have wildcards, each with its folder.
    pub included_patterns: Vec<PathBuf>,
    /// The files that hold a password or a private key.
    pub secret_files: Vec<PathBuf>,
    /// The environment variables that were used, with their values; a change to one makes it stale too.
    pub environment: Vec<(String, Option<String>)>,
}

impl Config {
    /// What a word is, with the stopwords of one language or of all.
    pub fn text_settings(&self, language: Option<&str>) -> TextSettings {
        let applies = |list: &&StopwordList| language.is_none_or(|it| list.language.eq_ignore_ascii_case(it));
        let stopwords = self.stopwords.iter().filter(applies).flat_map(|list| list.words.iter().cloned());
        TextSettings { stopwords: stopwords.collect(), ..self.words.clone() }
    }

    /// The section of that name, in any letter case.
    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name.eq_ignore_ascii_case(name))
    }

    /// The first filter that matches a public URL of an archive. With none, the method is `Allow`.
    pub fn filter(&self, url: &str, archive: i64) -> Option<&Filter> {
        self.filters
            .iter()
            .find(|filter| [0, archive].contains(&filter.archive) && filter.pattern.matches(url))
    }
}
