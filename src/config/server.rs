//! `Server`, `Realm` and `Subnet` lines, and the settings that bind to them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use encoding_rs::Encoding;

use super::{Fillable, FormLogin, Htdb, Login, Method, Origin, Pattern, Plugin, Secret, Selector};
use crate::url::Url;

/// A set of URLs with its own settings.
#[derive(Clone, Debug)]
pub struct Server {
    pub kind: ServerKind,
    pub method: Method,
    /// On a `Realm` or `Subnet`, only [`Extent::Site`] means anything.
    pub extent: Extent,
    /// A URL, with `$N` for a `Realm Regex`. A bare path has become a `file:` URL.
    pub alias: Option<String>,
    pub settings: Arc<ServerSettings>,
    pub origin: Origin,
}

/// How a server's URLs are named.
#[derive(Clone, Debug)]
pub enum ServerKind {
    /// `Server`.
    Url {
        url: Url,
        ignore_case: bool,
    },
    Realm(Pattern),
    /// Wildcards for the host's IP address.
    Subnet(Pattern),
}

/// How much around its URL a `Server` covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    Page,
    #[default]
    Path,
    Site,
    World,
    UrlList,
}

impl Extent {
    /// What the URLs within this extent of `url` start with.
    pub fn prefix_of(self, url: &Url) -> &str {
        match self {
            Self::Page | Self::UrlList => url.as_str(),
            Self::Path => url.folder(),
            Self::Site => &url.as_str()[..=url.origin().len()],
            Self::World => "",
        }
    }
}

/// A `URL` line.
#[derive(Clone, Debug)]
pub struct StartUrl {
    pub url: Url,
    /// The id of the archive that it stands in.
    pub archive: i64,
    pub origin: Origin,
}

/// The commands that bind forward, as they stood at a server's line.
#[derive(Clone, Debug)]
pub struct ServerSettings {
    /// The id of its archive.
    pub archive: i64,
    pub period: Duration,
    pub net_error_delay: Duration,
    /// `None` is for ever.
    pub hold_bad_hrefs: Option<Duration>,
    /// In per cent.
    pub max_loss: u32,
    pub max_hops: u32,
    pub start_hops: u32,
    /// 0 is no limit.
    pub max_docs_per_site: u64,
    pub index: bool,
    pub robots: bool,
    pub robots_txt_url: Option<Url>,
    pub detect_clones: bool,
    pub collect_links: bool,
    pub follow_symlinks: bool,
    /// `FileRoot`.
    pub file_root: Option<PathBuf>,
    pub tag: String,
    pub category: String,
    /// Who may find the documents: the users and `@groups`, sorted, one a line. Empty is everyone.
    pub access: String,
    /// The operator has said so, with `Access`.
    pub has_access_line: bool,
    pub weight: f64,
    pub crawl_delay: Duration,
    pub read_timeout: Duration,
    pub doc_timeout: Duration,
    /// 0 is no limit.
    pub max_net_errors: u32,
    /// Each name once, in any letter case.
    pub headers: Vec<Header>,
    /// `AuthBasic`, or the login of the server's URL.
    pub login: Option<Login>,
    pub form_login: Option<Arc<FormLogin>>,
    /// A certificate and its key, as PEM.
    pub client_certificate: Option<Arc<Secret>>,
    /// Further certificate authorities, as PEM.
    pub authorities: Option<Arc<Secret>>,
    /// `UsePlugin`.
    pub plugins: Vec<Plugin>,
    /// `HOST:PORT`.
    pub proxy: Option<String>,
    pub proxy_login: Option<Login>,
    pub vary_languages: Vec<String>,
    pub remote_charset: &'static Encoding,
    /// `None` is `remote_charset`.
    pub file_name_charset: Option<&'static Encoding>,
    /// In lower case; empty if there is none.
    pub default_language: String,
    pub content_selector: Option<Arc<Selector>>,
    pub ignore_selector: Option<Arc<Selector>>,
    /// `ExcludeBetween`: the expressions that start and end what is left out.
    pub exclude_between: Option<[Pattern; 2]>,
    pub side_files: bool,
    pub htdb: Htdb,
    /// SQL with `${NAME}`.
    pub sql_import_section: Option<Fillable>,
    /// SQL statements between semicolons, with `${NAME}`.
    pub sql_export_href: Option<Fillable>,
    pub mirror: Mirror,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            archive: 0,
            period: Duration::from_hours(7 * 24),
            net_error_delay: Duration::from_hours(24),
            hold_bad_hrefs: None,
            max_loss: 33,
            max_hops: 256,
            start_hops: 0,
            max_docs_per_site: 0,
            index: true,
            robots: true,
            robots_txt_url: None,
            detect_clones: false,
            collect_links: false,
            follow_symlinks: false,
            file_root: None,
            tag: String::new(),
            category: String::new(),
            access: String::new(),
            has_access_line: false,
            weight: 1.0,
            crawl_delay: Duration::ZERO,
            read_timeout: Duration::from_secs(30),
            doc_timeout: Duration::from_secs(90),
            max_net_errors: 16,
            headers: Vec::new(),
            login: None,
            form_login: None,
            client_certificate: None,
            authorities: None,
            plugins: Vec::new(),
            proxy: None,
            proxy_login: None,
            vary_languages: Vec::new(),
            remote_charset: encoding_rs::UTF_8,
            file_name_charset: None,
            default_language: String::new(),
            content_selector: None,
            ignore_selector: None,
            exclude_between: None,
            side_files: false,
            htdb: Htdb::default(),
            sql_import_section: None,
            sql_export_href: None,
            mirror: Mirror::default(),
        }
    }
}

impl ServerSettings {
    /// Whether the operator gave a login of any kind.
    pub fn has_credentials(&self) -> bool {
        self.login.is_some()
            || self.form_login.is_some()
            || self.client_certificate.is_some()
            || self.headers.iter().any(Header::is_credential)
    }

    /// Forgets what binds to one server alone.
    pub(super) fn drop_credentials(&mut self) {
        self.login = None;
        self.form_login = None;
        self.client_certificate = None;
        self.headers.retain(|header| !header.is_credential());
    }
}

/// An `HTTPHeader` line: a valid name, and a value with no control characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub name: String,
    /// Any header may carry a key.
    pub value: Secret,
}

impl Header {
    /// Whether it is a login, and so binds to the next server alone.
    pub fn is_credential(&self) -> bool {
        ["Authorization", "Cookie"].iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }
}

/// Where fetched documents are saved. The folders are absolute.
#[derive(Clone, Debug, Default)]
pub struct Mirror {
    pub root: Option<PathBuf>,
    pub headers_root: Option<PathBuf>,
    /// How long a saved copy spares a request.
    pub period: Duration,
}
