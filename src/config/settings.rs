//! The global settings of the indexer and of the log.

use std::time::Duration;

use super::Fillable;

/// The commands of `indexer.conf` whose last value counts.
#[derive(Clone, Debug)]
pub struct IndexerSettings {
    /// `None` leaves the number to the crawler.
    pub crawler_threads: Option<usize>,
    pub crawler_lease: Duration,
    /// 0 is no limit.
    pub max_crawlers: usize,
    pub max_doc_size: usize,
    /// A shell command line; `$1` is the URL.
    pub alias_program: Option<Fillable>,
    pub use_sitemap: bool,
    pub use_cookie: bool,
    pub cvs_ignore: bool,
    pub use_remote_content_type: bool,
    pub guess_types: bool,
    pub clean_feeds: bool,
    pub parser_timeout: Duration,
    pub guesser_use_meta: bool,
    pub force_iis_charset_1251: bool,
    /// There is a `LangMapFile` line.
    pub guess_language: bool,
    pub index_time: bool,
    pub cross_words: bool,
    /// Text with `${NAME}`.
    pub custom_log: Option<Fillable>,
    pub drop_menus: bool,
    pub index_link_text: bool,
    pub index_file_names: bool,
    pub split_identifiers: bool,
    pub expire_queries: Option<Duration>,
}

impl Default for IndexerSettings {
    fn default() -> Self {
        Self {
            crawler_threads: None,
            crawler_lease: Duration::from_mins(1),
            max_crawlers: 4,
            max_doc_size: 2 << 20,
            alias_program: None,
            use_sitemap: true,
            use_cookie: false,
            cvs_ignore: false,
            use_remote_content_type: true,
            guess_types: false,
            clean_feeds: false,
            parser_timeout: Duration::from_secs(300),
            guesser_use_meta: true,
            force_iis_charset_1251: false,
            guess_language: false,
            index_time: false,
            cross_words: false,
            custom_log: None,
            drop_menus: false,
            index_link_text: false,
            index_file_names: false,
            split_identifiers: false,
            expire_queries: None,
        }
    }
}

/// Where the log goes. `None` leaves the choice to the program.
#[derive(Clone, Debug, Default)]
pub struct LogSettings {
    /// From 0, nothing, to 6.
    pub level: Option<u8>,
    pub to_stderr: Option<bool>,
    pub syslog: Option<syslog_tracing::Facility>,
}
