//! The commands that act on searches.

use std::path::PathBuf;
use std::time::Duration;

use encoding_rs::Encoding;

use super::{BadValue, Charset, Command, Fillable, Origin};

/// The commands of a template that have one value. A clone is cheap, so a request can change its own.
#[derive(Clone, Debug)]
pub struct SearchSettings {
    /// `None` leaves the choice to the template's own bytes.
    pub browser_charset: Option<Charset>,
    /// A media type, or `none`, as written.
    pub result_content_type: String,
    pub default_content_type: String,
    pub highlight_begin: String,
    pub highlight_end: String,
    pub excerpt_size: usize,
    pub excerpt_padding: usize,
    pub excerpt_stopword: bool,
    pub excerpt_whole_text: bool,
    /// Also that of `${CurrentTime}` in the indexer's `CustomLog`.
    pub date_format: String,
    pub locale: String,
    pub pages_per_screen: usize,
    /// 0 is no limit.
    pub results_limit: usize,
    /// The `wf` command: a default that the request overrides.
    pub weights: Option<String>,
    /// `None` leaves it to the request.
    pub group_by_site: Option<GroupBySite>,
    pub strict_mode_threshold: u64,
    pub substring_min_word_length: usize,
    pub always_found_word: Option<String>,
    pub numeric_operators: bool,
    pub range_operators: bool,
    pub web_syntax: bool,
    pub stemming: bool,
    pub fold_accents: bool,
    pub correct_typos: bool,
    pub relax_queries: bool,
    /// In lower case; empty if there is none.
    pub default_language: String,
    pub ispell_prefixes: bool,
    pub complex_synonyms: bool,
    pub dehyphenate: bool,
    pub hyphenate_numbers: bool,
    /// SQL with `$1`.
    pub sql_word_forms: Option<Fillable>,
    pub suggest: bool,
    pub detect_clones: bool,
    pub user_score_factor: u8,
    /// SQL with `${NAME}`.
    pub user_cache_query: Option<Fillable>,
    pub load_tag_info: bool,
    pub use_local_cached_copy: bool,
    pub read_timeout: Duration,
    pub track_query: TrackQuery,
    pub json_api: bool,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Self {
            browser_charset: None,
            result_content_type: "text/html".into(),
            default_content_type: "text/plain".into(),
            highlight_begin: String::new(),
            highlight_end: String::new(),
            excerpt_size: 256,
            excerpt_padding: 40,
            excerpt_stopword: true,
            excerpt_whole_text: false,
            date_format: "%a, %d %b %Y, %X %Z".into(),
            locale: "C".into(),
            pages_per_screen: 10,
            results_limit: 1000,
            weights: None,
            group_by_site: None,
            strict_mode_threshold: 0,
            substring_min_word_length: 0,
            always_found_word: None,
            numeric_operators: false,
            range_operators: false,
            web_syntax: false,
            stemming: false,
            fold_accents: false,
            correct_typos: false,
            relax_queries: false,
            default_language: String::new(),
            ispell_prefixes: false,
            complex_synonyms: false,
            dehyphenate: false,
            hyphenate_numbers: false,
            sql_word_forms: None,
            suggest: false,
            detect_clones: false,
            user_score_factor: 0,
            user_cache_query: None,
            load_tag_info: false,
            use_local_cached_copy: false,
            read_timeout: Duration::from_secs(30),
            track_query: TrackQuery::No,
            json_api: false,
        }
    }
}

impl SearchSettings {
    /// Does what the command `name` would do, and tells whether there is such a setting.
    pub fn set(&mut self, name: &str, value: &str) -> Result<bool, BadValue> {
        let Some(command @ Command { setting: Some(setting), .. }) = Command::find(name) else {
            return Ok(false);
        };
        if !value.is_empty() || command.takes_rest_of_line() {
            setting(self, value)?;
        }
        Ok(true)
    }
}

/// The `GroupBySite` command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupBySite {
    No,
    Yes,
    Rank,
}

/// The `TrackQuery` command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrackQuery {
    No,
    Yes,
    Anonymous,
}

/// The command of a [`NamedList`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListKind {
    Limit,
    UserScore,
    UserSiteScore,
    UserOrder,
}

/// Documents or sites that the operator's SQL lists. Each kind has a name once.
#[derive(Clone, Debug)]
pub struct NamedList {
    pub kind: ListKind,
    pub name: String,
    /// As written.
    pub sql: String,
    pub origin: Origin,
}

/// An `Affix` or `Spell` line.
#[derive(Clone, Debug)]
pub struct IspellFile {
    /// In lower case.
    pub language: String,
    pub charset: &'static Encoding,
    pub path: PathBuf,
    pub origin: Origin,
}

/// A `Facet` line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facet {
    /// `area`, `type`, `language`, `year`, `tag` or a stored section, as written.
    pub name: String,
    /// The most values shown.
    pub size: usize,
    pub origin: Origin,
}

/// A `BestBet` line: a page that is put first for a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BestBet {
    pub query: String,
    pub url: String,
    pub title: Option<String>,
    pub text: Option<String>,
}
