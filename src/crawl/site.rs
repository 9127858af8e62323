//! What a site says about itself: its robots.txt, and the sitemaps named there. Each is read once a run.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use tokio::sync::OnceCell;

use super::download::{crawler_names, objection, robots_url};
use super::fetcher::NoReply;
use super::robots::{self, Robots};
use super::rules::{Page, Server};
use super::sitemap::{self, Sitemap};
use super::status::Class;
use super::task::{self, Fate, Task};
use super::visitor::Visitor;
use crate::config::Method;
use crate::extract::unpack;
use crate::source::{Body, Failure, Reply, Request};
use crate::url::Url;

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
        let Some(url) = robots_url(task.server.settings, task.fetched_url()) else {
            return Ok(Duration::ZERO);
        };
        let cell = Rc::clone(self.sites.robots.borrow_mut().entry(url.clone()).or_default());
        let mut is_first = false;
        let read = || {
            is_first = true;
            Box::pin(self.read_robots(&url, task, request))
        };
        let robots = cell.get_or_init(read).await.as_ref().ok_or(Fate::Left)?;

        let delay = robots.delay(&crawler_names(task.server.settings));
        if is_first && self.digester.config.indexer.use_sitemap {
            let page = Page { method: Method::HrefOnly, ..task.page() };
            Box::pin(self.read_sitemaps(page, &robots.sitemaps, delay)).await;
        }
        objection(robots, &url, request).map_or(Ok(delay), |reason| Err(Box::new(Fate::Forbidden(reason))))
    }

    async fn read_robots(&self, url: &Url, task: &Task<'a>, document: &Request<'_>) -> Option<Robots> {
        match self.downloader().robots(url, task.server, document).await {
            Ok(bytes) => {
                if bytes.len() >= robots::MAX_SIZE {
                    self.report.warn(format_args!(
                        "{url} is over {} MB; the rest is not read",
                        robots::MAX_SIZE >> 20
                    ));
                }
                Some(Robots::parse(&bytes))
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
            let unread_for =
                |refusal: &_| self.report.note(format_args!("the sitemap {url} is not read: {refusal}"));
            let Ok(server) = self.digester.rules.server(&url).inspect_err(unread_for) else { continue };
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
        let bytes = self.downloader().download(&request, server, delay).await?;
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
