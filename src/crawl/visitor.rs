//! One document's way: method, alias, robots.txt, mirror or fetch, and on to a worker.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::time::Instant;

use super::digest::{Digested, Digester, Supplements};
use super::download::Downloader;
use super::fetcher::{Fetcher, NoReply};
use super::host::{Host, Hosts};
use super::report::Report;
use super::rules::{Server, Target, without_noise};
use super::site::Sites;
use super::status::Class;
use super::supplements;
use super::task::{self, Fate, Finding, Task};
use super::workers::Workers;
use crate::config::Method;
use crate::extract::Extractor;
use crate::source::mirror::{self, Saved};
use crate::source::{Body, Failure, List, Reply, Request, Sources};
use crate::store::{Databases, Known, Text, Turns};
use crate::url::{Scheme, Url};

/// The most addresses through which a site may lead back to a document.
const MAX_DETOUR: usize = 4;

/// What the visits of a run share, on the crawl's own thread.
pub struct Visitor<'a> {
    pub digester: &'a Digester<'a>,
    pub workers: Workers<'a>,
    pub sources: Sources<'a>,
    pub databases: &'a Databases,
    pub hosts: Hosts,
    pub turns: Option<Turns>,
    pub sites: Sites,
    pub report: &'a Report<'a>,
    /// `-c`
    pub deadline: Option<Instant>,
    /// The size of the bodies that wait for a worker.
    pub bytes_in_hand: Cell<usize>,
}

impl<'a> Visitor<'a> {
    pub async fn visit(&self, host: &Host, mut task: Task<'a>) -> (Known, Fate) {
        let is_fetched = !matches!(task.method, Method::Skip | Method::ImportOnly);
        let mut other_host = None;
        if is_fetched && let Some(target) = self.target_by_program(task.server, &task.url).await {
            task.target = target;
            other_host = Some(self.hosts.get(task.fetched_url(), task.server));
        }
        if let Ok(Target { url, rule: Some(rule), .. }) = &task.target {
            tracing::debug!("{} is fetched from {url}, by the alias at {rule}", task.url);
        }
        let task = Arc::new(task);
        let fate = match self.examine(other_host.as_deref().unwrap_or(host), &task).await {
            Ok(fate) => fate,
            Err(NoReply::Failed(failure)) => Fate::Recorded(task.failed(failure)),
            Err(NoReply::Later(wait)) => Fate::Recorded(task.put_off(wait + Duration::from_secs(1))),
            Err(NoReply::OutOfTime) => Fate::Left,
        };
        (Arc::unwrap_or_clone(task).known, fate)
    }

    pub async fn target_by_program(
        &self,
        server: &'a Server<'a>,
        url: &Url,
    ) -> Option<Result<Target<'a>, Failure>> {
        self.digester.config.indexer.alias_program.as_ref()?;
        let (rules, url) = (self.digester.rules, url.clone());
        self.workers
            .run(move || rules.target_by_program(server, &url))
            .await
            .unwrap_or_else(|it| Some(Err(it)))
    }

    pub fn downloader(&self) -> Downloader<'_> {
        let Self { sources, hosts, .. } = self;
        Downloader {
            rules: self.digester.rules,
            sources,
            hosts,
            turns: self.turns.as_ref(),
            deadline: self.deadline,
        }
    }

    async fn examine(&self, host: &Host, task: &Arc<Task<'a>>) -> Result<Fate, NoReply> {
        let fetcher = self.downloader().fetcher(host, task.server);
        let digested = match task.method {
            Method::Skip => task.put_off(task.server.settings.period).into(),
            Method::ImportOnly => self.digest(fetcher, task, Reply::new(200, Body::None)).await?,
            _ => {
                let request = self.digester.request(task)?;
                match self.ask_robots(task, &request).await {
                    Ok(site_delay) => self.read(Fetcher { site_delay, ..fetcher }, task, request).await?,
                    Err(fate) => return Ok(*fate),
                }
            }
        };
        Ok(Fate::Recorded(match digested {
            Digested::Finding(finding) => *finding,
            Digested::List(list) => Box::pin(self.read_list(task, list)).await?,
        }))
    }

    async fn read(
        &self,
        fetcher: Fetcher<'_>,
        task: &Arc<Task<'a>>,
        request: Request<'_>,
    ) -> Result<Digested, NoReply> {
        if matches!(task.method, Method::CheckMp3 | Method::CheckMp3Only) {
            let reply = Box::pin(fetcher.probe_mp3(&request)).await?;
            // An empty file has no range to give, and says so with 416.
            let is_other_data = matches!(reply.body, Body::Bytes(_)) || reply.status == 416;
            if is_other_data && task.method == Method::CheckMp3Only {
                return Ok(without_words(task, reply.size()).into());
            }
            if !is_other_data || reply.status == 200 {
                return self.digest(fetcher, task, reply).await;
            }
        }
        if request.url.scheme() == Scheme::File {
            return self.read_file(fetcher, task).await;
        }
        let reply = self.mirror_or_fetch(fetcher, task, request).await?;
        if varies_by_language(&reply) {
            let translations = Box::pin(fetcher.translations(&request)).await;
            self.digester.links.follow_urls(task.page(), Some(task.known.id), translations);
        }
        self.digest(fetcher, task, reply).await
    }

    async fn read_file(&self, fetcher: Fetcher<'_>, task: &Arc<Task<'a>>) -> Result<Digested, NoReply> {
        let (digester, shared) = (self.digester, Arc::clone(task));
        if supplements::are_wanted(task.server.settings) {
            let reply = self.workers.run(move || digester.fetch_file(&shared)).await??;
            return self.digest(fetcher, task, reply).await;
        }
        // The bytes are parsed where they were read, with no further change of thread.
        let read = move || {
            digester.fetch_file(&shared).map(|reply| digester.digest(&shared, reply, &Supplements::default()))
        };
        Ok(self.workers.run(read).await??)
    }

    async fn mirror_or_fetch(
        &self,
        fetcher: Fetcher<'_>,
        task: &Task<'a>,
        mut request: Request<'_>,
    ) -> Result<Reply, NoReply> {
        let settings = &task.server.settings.mirror;
        if settings.root.is_none() && settings.headers_root.is_none() {
            let reader = Extractor::new(self.digester.config);
            return self.fetch(fetcher, task, &Request { reader: Some(&reader), ..request }).await;
        }
        let (url, limit) = (request.url.clone(), request.limit);
        match self.workers.run(move || mirror::read(settings, &url, limit)).await? {
            Saved::Fresh(reply) => return Ok(reply),
            // A 304 would leave the mirror without it.
            Saved::Nothing if settings.root.is_some() => request.held = None,
            Saved::Nothing | Saved::Stale => {}
        }
        let (url, reply) = (request.url.clone(), self.fetch(fetcher, task, &request).await?);
        let save = move || {
            mirror::save(settings, &url, &reply);
            reply
        };
        Ok(self.workers.run(save).await?)
    }

    /// A site may start a session by redirecting to the same document. The queue would not take that again.
    async fn fetch(
        &self,
        fetcher: Fetcher<'_>,
        task: &Task<'a>,
        request: &Request<'_>,
    ) -> Result<Reply, NoReply> {
        let reply = fetcher.fetch(request).await?;
        if Class::of(reply.status) != Class::Redirect {
            return Ok(reply);
        }
        Box::pin(async {
            let url = match self.address_in_session(request, &reply) {
                Some(url) => url,
                None if self.is_detour(fetcher, task, &reply).await => request.url.clone(),
                None => return Ok(reply),
            };
            let again = Request { url: &url, ..*request };
            if self.ask_robots(task, &again).await.is_ok() { fetcher.fetch(&again).await } else { Ok(reply) }
        })
        .await
    }

    /// The target of a redirect that only adds a session id or the like, or a cookie that is kept.
    fn address_in_session(&self, request: &Request, reply: &Reply) -> Option<Url> {
        let target = request.url.join(reply.header("Location")?).ok()?;
        let keeps_cookies = self.digester.config.indexer.use_cookie || request.settings.form_login.is_some();
        let is_new = target != *request.url || (keeps_cookies && reply.header("Set-Cookie").is_some());
        (is_new && without_noise(target.clone()) == *request.url).then_some(target)
    }

    /// Whether a redirect leads back to its document through other addresses, as one for a cookie does.
    /// None need be set on this way, since another visit may just have got it.
    async fn is_detour(&self, fetcher: Fetcher<'_>, task: &Task<'a>, first: &Reply) -> bool {
        if !self.digester.config.indexer.use_cookie {
            return false;
        }
        let next = |from: &Url, reply: &Reply| {
            let location = reply.header("Location").filter(|_| Class::of(reply.status) == Class::Redirect)?;
            let (url, server) = self.digester.rules.admit(from.join(location).ok()?).ok()?;
            // The commonest redirect, to a folder's own address, is not worth a request.
            let adds_slash = url.as_str().strip_suffix('/') == Some(from.as_str());
            (server.index == task.server.index && url != *from && !adds_slash).then_some(url)
        };
        let mut url = next(&task.url, first);
        for _ in 0..MAX_DETOUR {
            let Some(stop) = url else { return false };
            let Some(reply) = self.pass_through(fetcher, task, &stop).await else { return false };
            url = next(&stop, &reply);
            if url.as_ref() == Some(&task.url) {
                return true;
            }
        }
        false
    }

    /// The headers of another address of the document's server and host, if a link could lead there.
    async fn pass_through(&self, fetcher: Fetcher<'_>, task: &Task<'a>, url: &Url) -> Option<Reply> {
        let (rules, server) = (self.digester.rules, task.server);
        task.page().may_lead_to(url, server).ok()?;
        rules.method(server, url).ok().filter(|it| matches!(it, Method::Allow | Method::HrefOnly))?;
        let target =
            self.target_by_program(server, url).await.unwrap_or_else(|| rules.target(server, url)).ok()?;
        let is_at_home =
            url.origin() == task.url.origin() && target.url.origin() == task.fetched_url().origin();
        if !is_at_home || !target.url.scheme().is_web() || server.settings.plugin_for(&target.url).is_some() {
            return None;
        }
        let request = task::request(rules, server, url, &target, 0);
        self.ask_robots(task, &request).await.ok()?;
        fetcher.fetch(&request).await.ok()
    }

    async fn digest(
        &self,
        fetcher: Fetcher<'_>,
        task: &Arc<Task<'a>>,
        reply: Reply,
    ) -> Result<Digested, NoReply> {
        let mut supplements = Supplements::default();
        if supplements::are_wanted(task.server.settings) {
            supplements = Box::pin(self.supplements(fetcher, task, &reply)).await?;
        }
        let (digester, task, size) = (self.digester, Arc::clone(task), reply.body.size());
        self.bytes_in_hand.update(|bytes| bytes + size);
        let digested = self.workers.run(move || digester.digest(&task, reply, &supplements)).await;
        self.bytes_in_hand.update(|bytes| bytes - size);
        Ok(digested?)
    }

    /// Follows a list a chunk at a time, no faster than its links are written.
    async fn read_list(&self, task: &Arc<Task<'a>>, mut list: List) -> Result<Finding, Failure> {
        let (links, settings) = (self.digester.links, task.server.settings);
        let mut collected = Vec::new();

        while let Some(chunk) = list.try_next().await? {
            links.until_room().await;
            let task = Arc::clone(task);
            let follow = move || links.follow_urls(task.page(), Some(task.known.id), chunk);
            let followed = self.workers.run(follow).await?;
            if settings.collect_links {
                collected.extend(followed);
            }
        }
        Ok(Finding { links: self.digester.pack_links(task, &collected), ..without_words(task, 0) })
    }
}

fn without_words(task: &Task, size: u64) -> Finding {
    let mut finding = task.finding(200, "");
    finding.visit.size = size;
    Finding { text: Text::Removed, ..finding }
}

fn varies_by_language(reply: &Reply) -> bool {
    let varies = reply.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("Vary"));
    varies.flat_map(|(_, value)| value.split(',')).any(|it| it.trim().eq_ignore_ascii_case("Accept-Language"))
}
