//! What the configuration says about a URL. Each decision carries the rule that made it.

mod aliases;
mod naming;
mod noise;
mod servers;

pub use aliases::Target;
pub use noise::without_noise;
pub use servers::{NoServer, Server};

use self::servers::host_key;
use crate::config::{Config, Extent, Method, Origin, ServerKind};
use crate::source::Failure;
use crate::source::reach::{PrivateHost, check_literal};
use crate::url::{self, Scheme, Url};

const MAX_REVERSE_ALIAS_ROUNDS: usize = 1024;

pub const SIDE_FILE_ENDING: &str = ".sbm";

/// Why a URL is not crawled.
#[derive(Debug, thiserror::Error)]
pub enum Refusal<'a> {
    #[error(transparent)]
    Malformed(#[from] url::Error),
    #[error("no Server, Realm or Subnet covers it")]
    NoServer,
    #[error("its host has no address to compare with a Subnet")]
    Unresolved,
    #[error("it is disallowed at {0}")]
    Disallowed(&'a Origin),
    #[error("it lies beyond the MaxHops of the server at {0}")]
    TooManyHops(&'a Origin),
    #[error("the server at {0} takes links only from its own site")]
    OtherSite(&'a Origin),
    #[error("the server at {0} is one page, whose links are not followed")]
    OnePage(&'a Origin),
    #[error("a page from the network may not lead to a file, program or database")]
    LeavesNetwork,
    #[error("a page from elsewhere may not lead into a mailbox or share")]
    EntersPrivate,
    #[error(
        "a page from elsewhere may not lead to an FTP, Gopher or news port that no Server or Realm names"
    )]
    UnnamedPort,
    #[error("a page from another host may not lead to a port of this one that no Server or Realm names")]
    OtherPort,
    #[error(transparent)]
    Private(#[from] PrivateHost),
    #[error("it would end the login")]
    LogsOut,
    #[error("its path keeps repeating itself")]
    Trap,
    #[error("robots.txt is never a document")]
    RobotsTxt,
    #[error("it is the side file of another document")]
    SideFile,
}

/// A URL that the operator wrote.
pub struct Start {
    pub url: Url,
    pub hops: u32,
    /// It is that of a `Server` line.
    pub of_server: bool,
    /// The id of the archive that its line stands in; `None` if it is from the command line.
    pub archive: Option<i64>,
}

/// A document, as the source of links.
#[derive(Clone, Copy)]
pub struct Page<'p> {
    pub url: &'p Url,
    pub server: &'p Server<'p>,
    pub method: Method,
    pub hops: u32,
}

pub struct Rules<'a> {
    config: &'a Config,
    starts: Vec<Start>,
    servers: servers::Servers<'a>,
}

impl<'a> Rules<'a> {
    /// `inserted` are the URLs given with `-i`.
    pub fn new(config: &'a Config, inserted: &[Url]) -> Self {
        let of_servers = config.servers.iter().filter_map(|line| match &line.kind {
            ServerKind::Url { url, .. } if line.method != Method::Disallow => Some(Start {
                url: url.clone(),
                hops: line.settings.start_hops,
                of_server: true,
                archive: Some(line.settings.archive),
            }),
            _ => None,
        });
        let others = config.start_urls.iter().map(|start| (&start.url, Some(start.archive)));
        let others = others.chain(inserted.iter().map(|url| (url, None)));
        let others =
            others.map(|(url, archive)| Start { url: url.clone(), hops: 0, of_server: false, archive });
        let starts: Vec<Start> = of_servers.chain(others).collect();
        let servers = servers::Servers::new(config, starts.iter().map(|start| &start.url));
        Self { config, starts, servers }
    }

    pub fn url(&self, text: &str) -> Result<Url, url::Error> {
        self.config.url(text)
    }

    pub fn starts(&self) -> &[Start] {
        &self.starts
    }

    pub fn servers(&self) -> &[Server<'a>] {
        self.servers.list()
    }

    /// Whether finding a server may have to wait for the address of a host.
    pub fn looks_up_hosts(&self) -> bool {
        self.config.servers.iter().any(|line| matches!(line.kind, ServerKind::Subnet(_)))
    }

    pub fn server(&self, url: &Url) -> Result<&Server<'a>, Refusal<'a>> {
        self.servers.find(url).map_err(|missing| match missing {
            NoServer::Outside => Refusal::NoServer,
            NoServer::Unresolved => Refusal::Unresolved,
        })
    }

    /// What is done with a document that has come due; never `Disallow`.
    pub fn method(&self, server: &Server<'a>, url: &Url) -> Result<Method, Refusal<'a>> {
        let (method, rule) = self.rule(server, url);
        if method == Method::Disallow { Err(Refusal::Disallowed(rule)) } else { Ok(method) }
    }

    /// The filter that decides a document's method, or else its server's line.
    pub fn rule(&self, server: &Server<'a>, url: &Url) -> (Method, &'a Origin) {
        let own = (server.line.method, &server.line.origin);
        let filter = || self.config.filter(url.as_str(), server.settings.archive);
        (own.0 == Method::Allow).then(filter).flatten().map_or(own, |filter| (filter.method, &filter.origin))
    }

    /// The public URL of a link, and its server, as far as they don't depend on the page that has it.
    pub fn admit(&self, link: Url) -> Result<(Url, &Server<'a>), Refusal<'a>> {
        let url = without_noise(self.reverse_alias(link)?);
        let server = self.server(&url)?;
        if server.line.method == Method::Disallow {
            return Err(Refusal::Disallowed(&server.line.origin));
        }
        if let Some(filter) = self
            .config
            .filter(url.as_str(), server.settings.archive)
            .filter(|it| it.method == Method::Disallow)
        {
            return Err(Refusal::Disallowed(&filter.origin));
        }
        if server.settings.form_login.is_some() && noise::logs_out(&url) {
            return Err(Refusal::LogsOut);
        }
        if noise::is_trap(&url) {
            return Err(Refusal::Trap);
        }
        if url.scheme().is_web() && url.path_and_query() == "/robots.txt" {
            return Err(Refusal::RobotsTxt);
        }
        if server.settings.side_files && url.path().ends_with(SIDE_FILE_ENDING) {
            return Err(Refusal::SideFile);
        }
        match check_literal(url.host()) {
            Err(private) if !self.servers.names_host(&url) => Err(private.into()),
            _ => Ok((url, server)),
        }
    }

    fn reverse_alias(&self, mut url: Url) -> Result<Url, url::Error> {
        for _ in 0..MAX_REVERSE_ALIAS_ROUNDS {
            let Some(text) = self.config.reverse_aliases.iter().find_map(|it| it.apply(url.as_str())) else {
                break;
            };
            let earlier = std::mem::replace(&mut url, self.url(&text)?);
            if url == earlier {
                break;
            }
        }
        Ok(url)
    }

    /// Where a document is fetched from, unless `AliasProg` says otherwise.
    pub fn target(&self, server: &Server<'a>, url: &Url) -> Result<Target<'a>, Failure> {
        aliases::by_server(self.config, server, url).unwrap_or_else(|| aliases::by_list(self.config, url))
    }

    /// Where `AliasProg` says that a document is fetched from. It blocks.
    pub fn target_by_program(&self, server: &Server<'a>, url: &Url) -> Option<Result<Target<'a>, Failure>> {
        let program = self.config.indexer.alias_program.as_ref()?;
        aliases::by_server(self.config, server, url)
            .or_else(|| aliases::by_program(self.config, program, server, url))
    }

    /// Whether the operator named the host of `url`, so that it may be a private one.
    pub fn names_host(&self, url: &Url) -> bool {
        self.servers.names_host(url)
    }

    /// The same for the host that the public `url` is really fetched from.
    pub fn names_target(&self, url: &Url, target: &Target) -> bool {
        match target.url.scheme() {
            // The program may well fetch the public URL.
            Scheme::Exec | Scheme::Cgi => !url.scheme().is_network() || self.names_host(url),
            scheme if !scheme.is_network() || target.names_host => true,
            _ => self.names_host(if target.url.host() == url.host() { url } else { &target.url }),
        }
    }

    /// Naming a host opens its other ports to its own pages, but not to the rest of the world.
    pub fn check_port(&self, from: &Url, to: &Url) -> Result<(), Refusal<'a>> {
        let is_home = from.scheme().is_local() || from.host() == to.host();
        if is_home || !self.servers.is_beside_named(to) || host_key(from.host()) == host_key(to.host()) {
            return Ok(());
        }
        Err(Refusal::OtherPort)
    }

    /// `Server world` and a wide `Realm` cover the hosts of strangers, but their login was not meant for those.
    pub fn shares_credentials(&self, server: &Server, url: &Url) -> bool {
        match &server.line.kind {
            ServerKind::Url { url: own, .. } if server.line.extent == Extent::World => {
                own.origin() == url.origin()
            }
            ServerKind::Realm(_) => !url.scheme().is_network() || self.names_host(url),
            _ => true,
        }
    }
}

impl<'p> Page<'p> {
    /// Whether this page may lead to `url`, which belongs to `server`.
    pub fn may_lead_to(&self, url: &Url, server: &Server<'p>) -> Result<(), Refusal<'p>> {
        let own = self.server.line;
        let stays_outside = url.scheme().is_network() || url.scheme_name() == self.url.scheme_name();
        let is_foreign = !self.url.scheme().is_local() && url.origin() != self.url.origin();
        let is_named = || server.name.strip_prefix(url.origin()).is_some_and(|rest| rest.starts_with('/'));
        if !self.url.scheme().is_local() && !stays_outside {
            Err(Refusal::LeavesNetwork)
        } else if is_foreign && url.scheme().is_private() {
            Err(Refusal::EntersPrivate)
        } else if is_foreign && !url.scheme().is_web() && url.has_own_port() && !is_named() {
            // A Gopher selector would be a command to whatever listens there.
            Err(Refusal::UnnamedPort)
        } else if own.extent == Extent::Page && self.method != Method::HrefOnly {
            Err(Refusal::OnePage(&own.origin))
        } else if self.hops >= server.settings.max_hops {
            Err(Refusal::TooManyHops(&server.line.origin))
        } else if server.line.extent == Extent::Site
            && own.extent != Extent::UrlList
            && url.origin() != self.url.origin()
        {
            Err(Refusal::OtherSite(&server.line.origin))
        } else {
            Ok(())
        }
    }
}
