//! The `Server`, `Realm` and `Subnet` that a URL belongs to.

use std::net::{IpAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::naming;
use crate::config::{self, Config, Extent, Pattern, PatternKind, ServerKind, ServerSettings};
use crate::source::reach::{check_literal, literal_address};
use crate::url::Url;

pub struct Server<'a> {
    /// Its place among the servers, once repeated lines have replaced the earlier ones.
    pub index: usize,
    pub line: &'a config::Server,
    pub settings: &'a ServerSettings,
    /// Its prefix or pattern; empty for `Server world`.
    pub name: String,
}

/// Why a URL belongs to no server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoServer {
    Outside,
    /// It might be in a `Subnet`, but its host has no address just now.
    Unresolved,
}

pub struct Servers<'a> {
    list: Vec<Server<'a>>,
    /// The `Server` lines by their prefix in lower case, so that thousands cost no more than one.
    by_prefix: HashMap<String, Vec<usize>>,
    /// The lines that have to be tried in turn.
    others: Vec<usize>,
    /// The ports of the URLs that the operator wrote, by host.
    named_ports: HashMap<String, HashSet<u16>>,
    addresses: Mutex<HashMap<String, Arc<[String]>>>,
}

impl<'a> Servers<'a> {
    /// `starts` are all the URLs that the operator wrote.
    pub fn new<'u>(config: &'a Config, starts: impl Iterator<Item = &'u Url>) -> Self {
        let list = distinct(&config.servers);
        let (mut by_prefix, mut others) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        for server in &list {
            match server.line.kind {
                ServerKind::Url { .. } if server.line.extent != Extent::World => {
                    by_prefix.entry(server.name.to_ascii_lowercase()).or_default().push(server.index);
                }
                _ => others.push(server.index),
            }
        }
        let mut named_ports = HashMap::<_, HashSet<_>>::default();
        for url in starts {
            named_ports.entry(host_key(url.host())).or_default().insert(url.port());
        }
        Self { list, by_prefix, others, named_ports, addresses: Mutex::default() }
    }

    pub fn list(&self) -> &[Server<'a>] {
        &self.list
    }

    /// The first server that matches. A `Subnet` line makes this wait for the first look-up of a host.
    pub fn find(&self, url: &Url) -> Result<&Server<'a>, NoServer> {
        let by_prefix = self.first_by_prefix(url);
        let mut missing = NoServer::Outside;
        for &index in self.others.iter().take_while(|&&index| by_prefix.is_none_or(|found| index < found)) {
            let matches = match &self.list[index].line.kind {
                ServerKind::Url { .. } => true,
                ServerKind::Realm(pattern) => pattern.matches(url.as_str()),
                ServerKind::Subnet(pattern) => self.in_subnet(pattern, url).unwrap_or_else(|| {
                    missing = NoServer::Unresolved;
                    false
                }),
            };
            if matches {
                return Ok(&self.list[index]);
            }
        }
        by_prefix.map(|index| &self.list[index]).ok_or(missing)
    }

    fn first_by_prefix(&self, url: &Url) -> Option<usize> {
        let text = url.as_str();
        let lower = text.to_ascii_lowercase();
        let folders = url.path().match_indices('/').map(|(slash, _)| url.origin().len() + slash + 1);
        let fits = |index: &usize| {
            let server = &self.list[*index];
            let ignores_case = matches!(server.line.kind, ServerKind::Url { ignore_case: true, .. });
            (ignores_case || text.starts_with(&server.name))
                && (!is_one_page(server.line) || text.len() == server.name.len())
        };
        let candidates = folders.chain([text.len()]).filter_map(|end| self.by_prefix.get(&lower[..end]));
        candidates.flatten().copied().filter(fits).min()
    }

    /// Whether the operator meant this host in particular: by a URL, a realm or a subnet.
    pub fn names_host(&self, url: &Url) -> bool {
        self.named_ports.contains_key(&host_key(url.host())) || self.pattern_names_host(url)
    }

    /// Whether `url` is on another port of a host that the operator named with a URL.
    pub fn is_beside_named(&self, url: &Url) -> bool {
        let is_usual = || !url.has_own_port() && check_literal(url.host()).is_ok();
        let ports = self.named_ports.get(&host_key(url.host()));
        ports
            .is_some_and(|ports| !ports.contains(&url.port()) && !is_usual() && !self.pattern_names_host(url))
    }

    fn pattern_names_host(&self, url: &Url) -> bool {
        self.others.iter().any(|&index| match &self.list[index].line.kind {
            ServerKind::Url { .. } => false,
            ServerKind::Realm(pattern) => naming::realm_names(pattern, url),
            ServerKind::Subnet(pattern) => {
                url.scheme().is_network() && naming::subnet_names(pattern, &self.addresses(url.host()))
            }
        })
    }

    /// `None` if the host has no address.
    fn in_subnet(&self, pattern: &Pattern, url: &Url) -> Option<bool> {
        if !url.scheme().is_network() {
            return Some(false);
        }
        let addresses = self.addresses(url.host());
        let mut verdicts = addresses.iter().map(|address| pattern.matches(address));
        let inside = if pattern.is_negated() { verdicts.all(|it| it) } else { verdicts.any(|it| it) };
        (!addresses.is_empty()).then_some(inside)
    }

    fn addresses(&self, host: &str) -> Arc<[String]> {
        let known = || self.addresses.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(addresses) = known().get(host) {
            return Arc::clone(addresses);
        }
        let found = (host.trim_matches(['[', ']']), 0).to_socket_addrs().into_iter().flatten();
        let addresses: Arc<[String]> = found.map(|address| address.ip().to_string()).collect();
        known().insert(host.to_owned(), Arc::clone(&addresses));
        addresses
    }
}

/// One key for `localhost` and `127.0.0.1`.
pub(super) fn host_key(host: &str) -> String {
    literal_address(host).as_ref().map_or_else(|| host.to_owned(), IpAddr::to_string)
}

fn is_one_page(line: &config::Server) -> bool {
    matches!(line.extent, Extent::Page | Extent::UrlList)
}

/// What makes two lines with one name the same server.
#[derive(PartialEq, Eq, Hash)]
enum Kind {
    Url { one_page: bool },
    Realm { regex: bool, negated: bool },
    Subnet { negated: bool },
}

fn distinct(lines: &[config::Server]) -> Vec<Server<'_>> {
    let mut places = HashMap::default();
    let mut list = Vec::new();
    for line in lines {
        let (kind, name) = identity(line);
        let index = *places.entry((kind, name.clone())).or_insert(list.len());
        let server = Server { index, line, settings: &line.settings, name };
        match list.get_mut(index) {
            Some(earlier) => *earlier = server,
            None => list.push(server),
        }
    }
    list
}

fn identity(line: &config::Server) -> (Kind, String) {
    match &line.kind {
        ServerKind::Url { url, .. } => {
            (Kind::Url { one_page: is_one_page(line) }, line.extent.prefix_of(url).to_owned())
        }
        ServerKind::Realm(pattern) => {
            let regex = pattern.kind() == PatternKind::Regex;
            (Kind::Realm { regex, negated: pattern.is_negated() }, pattern.text().to_owned())
        }
        ServerKind::Subnet(pattern) => {
            (Kind::Subnet { negated: pattern.is_negated() }, pattern.text().to_owned())
        }
    }
}
