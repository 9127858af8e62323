//! What a site says about itself: its robots.txt, and the sitemaps named there. Each is read once a run.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use tokio::sync::OnceCell;

use super::fetcher::{Fetcher, NoReply};
use super::robots::{self, Robots, product_name};
use super::rules::{Page, Server};
use super::sitemap::{self, Sitemap};
use super::status::Class;
use super::task::{self, Fate, Task};
use super::visitor::Visitor;
use crate::config::{Method, ServerSettings};
use crate::extract::unpack;
use crate::source::{Body, Failure, Part, Reply, Request};
use crate::url::Url;

/// RFC 9309 asks for five.
const MAX_REDIRECTS: usize = 5;
/// The most that one index may name.
const MAX_SITEMAPS: usize = 50_000;

#[derive(Default)]
pub struct Sites {
    /// `None` within is a file that can't be had just now.
    robots: RefCell<HashMap<Url, Rc<OnceCell<Option<Robots>>>>>,
    sitemaps: RefCell<HashSet<Url>>,
}

impl<'a> Visitor<'a> {
    /// The `Crawl-delay` if robots.txt lets the document be fetched, and else its fate.
    pub async fn ask_robots(&self, task: &Task<'a>, request: &Request<'_>) -> Result<Duration, Box<Fate>> {
        let Some(url) = robots_url(task) else { return Ok(Duration::ZERO) };
        let cell = Rc::clone(self.sites.robots.borrow_mut().entry(url.clone()).or_default());
        let mut is_first = false;
        let read = || {
            is_first = true;
            Box::pin(self.read_robots(&url, task, request))
        };
        let robots = cell.get_or_init(read).await.as_ref().ok_or(Fate::Left)?;

        let names = crawler_names(task.server.settings);
        let delay = robots.delay(&names);
        if is_first && self.digester.config.indexer.use_sitemap {
            let page = Page { method: Method::HrefOnly, ..task.page() };
            Box::pin(self.read_sitemaps(page, &robots.sitemaps, delay)).await;
        }
        let subject = if request.url.scheme().is_web() { request.url } else { &task.url };
        match robots.forbidding(&names, subject.path_and_query()) {
            Some(rule) => {
                let reason = format!("line {} of {url} disallows {}", rule.line, rule.pattern);
                Err(Box::new(Fate::Forbidden(reason)))
            }
            None => Ok(delay),
        }
    }

    async fn read_robots(&self, url: &Url, task: &Task<'a>, document: &Request<'_>) -> Option<Robots> {
        // A login goes along only if its server covers the whole site.
        let public = task.url.join("/robots.txt").ok();
        let server = public.and_then(|public| self.digester.rules.server(&public).ok());
        let is_own =
            url.origin() == document.url.origin() && server.is_some_and(|it| it.index == task.server.index);
        let request = Request {
            url,
            login: document.login.filter(|_| is_own),
            with_credentials: document.with_credentials && is_own,
            named_host: document.named_host || task.server.settings.robots_txt_url.is_some(),
            plugin: None,
            part: Part::Whole,
            held: None,
            limit: robots::MAX_SIZE,
            ..*document
        };
        match self.download(&request, task.server, Duration::ZERO).await {
            Ok(bytes) => {
                if bytes.len() >= robots::MAX_SIZE {
                    self.report.warn(format_args!(
                        "{url} is over {} MB; the rest is not read",
                        robots::MAX_SIZE >> 20
                    ));
                }
                Some(Robots::parse(&bytes))
            }
            Err(NoReply::Failed(failure)) if Class::of(failure.status) != Class::Temporary => {
                Some(Robots::default())
            }
            Err(NoReply::Failed(failure)) => {
                self.report
                    .warn(format_args!("{url}: {failure}. The site is left as it is, for a later run."));
                None
            }
            Err(NoReply::Later(_) | NoReply::OutOfTime) => None,
        }
    }

    /// `page` is the document for which robots.txt was read.
    async fn read_sitemaps(&self, page: Page<'_>, named: &[String], delay: Duration) {
        let mut unread = named.to_vec();
        for _ in 0..MAX_SITEMAPS {
            let Some(named) = unread.pop() else { break };
            let Some(url) = page.url.join(&named).ok().filter(|url| url.scheme().is_web()) else {
                continue;
            };
            let Ok(server) = self.digester.rules.server(&url) else { continue };
            let is_barred = server.line.method == Method::Disallow
                || self.digester.rules.check_port(page.url, &url).is_err();
            if is_barred || !self.sites.sitemaps.borrow_mut().insert(url.clone()) {
                continue;
            }
            match self.read_sitemap(url.clone(), server, delay).await {
                Ok(parts) => unread.extend(parts.into_iter().take(MAX_SITEMAPS.saturating_sub(unread.len()))),
                Err(NoReply::Failed(failure)) => {
                    self.report.note(format_args!("the sitemap {url}: {failure}"))
                }
                Err(NoReply::Later(_) | NoReply::OutOfTime) => return,
            }
        }
        if !unread.is_empty() {
            self.report.warn(format_args!(
                "{} has over {MAX_SITEMAPS} sitemaps; the rest are not read",
                page.url.origin()
            ));
        }
    }

    /// Queues a sitemap's pages, and returns the further sitemaps that it names.
    async fn read_sitemap(
        &self,
        url: Url,
        server: &'a Server<'a>,
        delay: Duration,
    ) -> Result<Vec<String>, NoReply> {
        let (rules, links) = (self.digester.rules, self.digester.links);
        let target =
            self.target_by_program(server, &url).await.unwrap_or_else(|| rules.target(server, &url))?;
        let request = task::request(rules, server, &url, &target, sitemap::MAX_SIZE);
        let bytes = self.download(&request, server, delay).await?;
        if bytes.len() >= sitemap::MAX_SIZE {
            self.report.warn(format_args!(
                "the sitemap {url} is over {} MB; the rest is not read",
                sitemap::MAX_SIZE >> 20
            ));
        }
        links.until_room().await;
        let follow = move || {
            let Sitemap { pages, parts } = Sitemap::parse(&bytes);
            let page = Page { url: &url, server, method: Method::HrefOnly, hops: server.settings.start_hops };
            links.follow_urls(page, None, pages);
            parts
        };
        Ok(self.workers.run(follow).await?)
    }

    /// The unpacked body of a file that is no document, so that its redirects are followed at once.
    async fn download(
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
                    || self.digester.rules.names_host(&url),
                ..*first
            };
            let host = self.hosts.get(&url, server);
            let reply = Fetcher { site_delay: delay, ..self.fetcher(&host, server) }.fetch(&request).await?;
            let location = reply.header("Location").and_then(|location| url.join(location).ok());
            match (Class::of(reply.status), location) {
                (Class::Redirect, Some(next)) if next.scheme().is_web() => {
                    self.digester
                        .rules
                        .check_port(&url, &next)
                        .map_err(|refusal| Failure::new(403, refusal))?;
                    url = next;
                }
                _ => return Ok(unpacked(&reply, first.limit)?),
            }
        }
        Err(Failure::new(404, "it redirects too often").into())
    }
}

fn robots_url(task: &Task) -> Option<Url> {
    let (settings, fetched) = (task.server.settings, task.fetched_url());
    match &settings.robots_txt_url {
        _ if !settings.robots => None,
        Some(url) => Some(url.clone()),
        None => fetched.scheme().is_web().then(|| fetched.join("/robots.txt").ok())?,
    }
}

/// The names by which robots.txt may address this crawler, the best first.
fn crawler_names(settings: &ServerSettings) -> Vec<&str> {
    match settings.headers.iter().find(|header| header.name.eq_ignore_ascii_case("User-Agent")) {
        Some(agent) => vec![product_name(agent.value.expose())],
        None => vec!["Poisk", "mnoGoSearch"],
    }
}

/// The body of a successful reply. A `.gz` sitemap is packed whatever its headers say.
pub fn unpacked(reply: &Reply, limit: usize) -> Result<Vec<u8>, Failure> {
    let (Class::Content, Body::Bytes(bytes)) = (Class::of(reply.status), &reply.body) else {
        return Err(Failure::new(reply.status, format_args!("the server answered {}", reply.status)));
    };
    let undo = |coding: &str, bytes: &[u8]| {
        unpack(coding, bytes, limit).map(|it| it.bytes.into_owned()).map_err(Failure::unavailable)
    };
    let bytes = undo(reply.header("Content-Encoding").unwrap_or("identity"), bytes)?;
    if bytes.starts_with(&[0x1F, 0x8B]) { undo("gzip", &bytes) } else { Ok(bytes) }
}
