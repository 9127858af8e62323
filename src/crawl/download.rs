//! Fetching the files that are no documents: robots.txt and sitemaps.

use std::time::Duration;

use tokio::time::Instant;

use super::fetcher::{Fetcher, NoReply};
use super::host::{Host, Hosts};
use super::robots::{self, Robots, product_name};
use super::rules::{Rules, Server};
use super::site::unpacked;
use super::status::Class;
use crate::config::ServerSettings;
use crate::source::{Failure, Part, Request, Sources};
use crate::store::Turns;
use crate::url::Url;

/// RFC 9309 asks for five.
const MAX_REDIRECTS: usize = 5;

/// What it takes to make a request. It needs no run, and no database.
#[derive(Clone, Copy)]
pub struct Downloader<'d> {
    pub rules: &'d Rules<'d>,
    pub sources: &'d Sources<'d>,
    pub hosts: &'d Hosts,
    pub turns: Option<&'d Turns>,
    pub deadline: Option<Instant>,
}

impl<'d> Downloader<'d> {
    pub fn fetcher(self, host: &'d Host, server: &'d Server) -> Fetcher<'d> {
        let Self { sources, turns, deadline, .. } = self;
        Fetcher { sources, host, server, turns, site_delay: Duration::ZERO, deadline }
    }

    /// The robots.txt at `url`, for a document of `server`. It is empty if there is none.
    pub async fn robots(
        &self,
        url: &Url,
        server: &Server<'_>,
        document: &Request<'_>,
    ) -> Result<Vec<u8>, NoReply> {
        // A login goes along only if its server covers the whole site.
        let public = document.public_url.join("/robots.txt").ok();
        let owner = public.and_then(|public| self.rules.server(&public).ok());
        let is_own =
            url.origin() == document.url.origin() && owner.is_some_and(|it| it.index == server.index);
        let request = Request {
            url,
            login: document.login.filter(|_| is_own),
            with_credentials: document.with_credentials && is_own,
            named_host: document.named_host || server.settings.robots_txt_url.is_some(),
            plugin: None,
            part: Part::Whole,
            held: None,
            limit: robots::MAX_SIZE,
            ..*document
        };
        match self.download(&request, server, Duration::ZERO).await {
            Err(NoReply::Failed(failure)) if Class::of(failure.status) != Class::Temporary => Ok(Vec::new()),
            other => other,
        }
    }

    /// The unpacked body of a file that is no document, so that its redirects are followed at once.
    pub async fn download(
        &self,
        first: &Request<'_>,
        server: &Server<'_>,
        delay: Duration,
    ) -> Result<Vec<u8>, NoReply> {
        let mut url = first.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let is_home = url.origin() == first.url.origin();
            let request = Request {
                url: &url,
                login: first.login.filter(|_| is_home),
                with_credentials: first.with_credentials && is_home,
                named_host: (first.named_host && url.host() == first.url.host())
                    || self.rules.names_host(&url),
                ..*first
            };
            let host = self.hosts.get(&url, server);
            let reply = Fetcher { site_delay: delay, ..self.fetcher(&host, server) }.fetch(&request).await?;
            let location = reply.header("Location").and_then(|location| url.join(location).ok());
            match (Class::of(reply.status), location) {
                (Class::Redirect, Some(next)) if next.scheme().is_web() => {
                    self.rules.check_port(&url, &next).map_err(|refusal| Failure::new(403, refusal))?;
                    url = next;
                }
                _ => return Ok(unpacked(&reply, first.limit)?),
            }
        }
        Err(Failure::new(404, "it redirects too often").into())
    }
}

/// The robots.txt that is obeyed for a document, if one is.
pub fn robots_url(settings: &ServerSettings, fetched: &Url) -> Option<Url> {
    match &settings.robots_txt_url {
        _ if !settings.robots => None,
        Some(url) => Some(url.clone()),
        None => fetched.scheme().is_web().then(|| fetched.join("/robots.txt").ok())?,
    }
}

/// What the robots.txt at `url` has against a request, if anything.
pub fn objection(robots: &Robots, url: &Url, request: &Request) -> Option<String> {
    let subject = if request.url.scheme().is_web() { request.url } else { request.public_url };
    let rule = robots.forbidding(&crawler_names(request.settings), subject.path_and_query())?;
    Some(format!("line {} of {url} disallows {}", rule.line, rule.pattern))
}

/// The names by which robots.txt may address this crawler, the best first.
pub fn crawler_names(settings: &ServerSettings) -> Vec<&str> {
    match settings.headers.iter().find(|header| header.name.eq_ignore_ascii_case("User-Agent")) {
        Some(agent) => vec![product_name(agent.value.expose())],
        None => vec!["Poisk", "mnoGoSearch"],
    }
}
