//! Servers whose URLs go to another line, since the first that matches wins.

use std::sync::Arc;

use super::Report;
use crate::config::{self, BadValue, Config, Extent, Method, PatternKind, Server, ServerKind};
use crate::crawl::Rules;
use crate::url::Url;

/// A name that no other rule is likely to single out.
const ANY_NAME: &str = "x0";

pub(super) fn check(config: &Config, report: &mut Report) {
    for (server, winner) in overruled(config) {
        if let Some(error) = lost_access(&server, &winner) {
            report.problem(&error.origin, &error.problem);
        } else if !Arc::ptr_eq(&server.settings, &winner.settings) || server.alias != winner.alias {
            let text =
                format!("this server's settings have no effect, since its URLs belong to {}", winner.origin);
            report.note(&server.origin, text);
        }
    }
    let is_public = |server: &Server| server.settings.has_access_line && server.settings.access.is_empty();
    for [above, server] in config.servers.array_windows() {
        if server.needs_access() && !above.needs_access() && is_public(above) && is_public(server) {
            report.note(
                &server.origin,
                "every visitor can find this source's documents, as those of the server above",
            );
        }
    }
}

/// Fails if documents that are meant for some would be indexed for others.
pub(in crate::cli) fn require_effective_access(config: &Config) -> Result<(), config::Error> {
    if config.servers.iter().all(|server| server.settings.access.is_empty()) {
        return Ok(());
    }
    let mut overruled = config.by_database().flat_map(|config| overruled(&config));
    overruled.find_map(|(server, winner)| lost_access(&server, &winner)).map_or(Ok(()), Err)
}

fn lost_access(server: &Server, winner: &Server) -> Option<config::Error> {
    let access = &server.settings.access;
    let is_lost =
        !access.is_empty() && *access != winner.settings.access && winner.method != Method::Disallow;
    is_lost.then(|| config::Error {
        origin: server.origin.clone(),
        problem: BadValue(format!(
            "this server's URLs belong to {}, which has another Access; put the narrower server first, and name each once",
            winner.origin
        ))
        .into(),
    })
}

/// Each server that gets none of its sample URLs, with the one that does.
fn overruled(config: &Config) -> Vec<(Server, Server)> {
    // A `Subnet` would look hosts up.
    let servers = config.servers.iter().filter(|server| !matches!(server.kind, ServerKind::Subnet(_)));
    let config = Config { servers: servers.cloned().collect(), ..Config::default() };
    let rules = Rules::new(&config, &[]);
    let overruled = config.servers.iter().filter_map(|server| {
        let samples = samples(server, &rules);
        let owners: Vec<_> = samples.iter().filter_map(|url| Some(rules.server(url).ok()?.line)).collect();
        let winner = owners.first().filter(|_| !owners.iter().any(|&owner| std::ptr::eq(owner, server)))?;
        Some((server.clone(), (*winner).clone()))
    });
    overruled.collect()
}

/// Some URLs that the server is meant for; none if it is a regular expression.
fn samples(server: &Server, rules: &Rules) -> Vec<Url> {
    match &server.kind {
        ServerKind::Url { url, .. } => match server.extent {
            Extent::Page | Extent::UrlList => vec![url.clone()],
            Extent::Path => url.join(ANY_NAME).into_iter().collect(),
            Extent::Site => url.join(&format!("/{ANY_NAME}")).into_iter().collect(),
            Extent::World => Vec::new(),
        },
        ServerKind::Realm(pattern) if pattern.kind() == PatternKind::Wildcard => {
            let sample =
                |start: &str, rest: &str| Url::parse(&[start, &rest.replace('*', ANY_NAME)].concat()).ok();
            let samples: Vec<_> = match pattern.text().strip_prefix('*').filter(|rest| !rest.is_empty()) {
                Some(rest) => {
                    rules.starts().iter().filter_map(|start| sample(start.url.folder(), rest)).collect()
                }
                None => sample("", pattern.text()).into_iter().collect(),
            };
            samples.into_iter().filter(|url| pattern.matches(url.as_str())).collect()
        }
        _ => Vec::new(),
    }
}
