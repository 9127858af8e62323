//! What the crawler would do with one URL, asked of its own rules, outside any run.

use std::time::Duration;

use super::download::{Downloader, crawler_names, objection, robots_url};
use super::fetcher::NoReply;
use super::host::Hosts;
use super::robots::Robots;
use super::rules::{Refusal, Rules, Server, Target};
use super::task;
use crate::config::{Config, Method, Origin};
use crate::source::{Failure, Sources};
use crate::url::Url;

/// The configuration's answer about a URL.
#[derive(Clone, Debug)]
pub struct Ruling {
    /// The address under which it is kept: after `ReverseAlias`, and without session or tracking parameters.
    pub url: Url,
    /// The id of its server's archive.
    pub archive: Option<i64>,
    pub server: Option<Origin>,
    /// The line that decided: a filter, or else the server.
    pub rule: Option<Origin>,
    /// What is done with it, or why it is not crawled.
    pub method: Result<Method, String>,
    /// It is queued without a link.
    pub is_start: bool,
    /// Where an alias has it fetched from, with that alias's line unless it is `AliasProg`.
    pub alias: Option<(Url, Option<Origin>)>,
    pub robots: RobotsVerdict,
}

/// What robots.txt says of a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RobotsVerdict {
    NotAsked,
    /// `Robots no`, or a source that has none.
    NotObeyed,
    Allows {
        url: String,
        delay: Duration,
    },
    /// With the line that does.
    Forbids(String),
    /// The site is not crawled until it answers.
    Unavailable(String),
}

impl Ruling {
    /// With `may_fetch` it reads the robots.txt of an admitted URL as a crawl would, and nothing else.
    /// It blocks, and may not be called from async code.
    pub fn of(config: &Config, url: &Url, may_fetch: bool) -> std::io::Result<Self> {
        // Being asked about doesn't make a host a named one, as `-i` would.
        let rules = Rules::new(config, &[]);
        let is_start = |url: &Url| rules.starts().iter().any(|start| start.url == *url);
        let admitted = match is_start(url) {
            true => rules.server(url).map(|server| (url.clone(), server)),
            false => rules.admit(url.clone()),
        };
        let url = admitted.as_ref().map_or(url, |(public, _)| public).clone();
        let server = rules.server(&url).ok();
        let method = admitted.and_then(|(_, server)| rules.method(server, &url));
        let rule = match &method {
            Err(Refusal::Disallowed(rule)) => Some(*rule),
            Err(_) => None,
            Ok(_) => server.map(|server| rules.rule(server, &url).1),
        };
        let mut ruling = Self {
            archive: server.map(|server| server.settings.archive),
            server: server.map(|server| server.line.origin.clone()),
            rule: rule.cloned(),
            method: method.map_err(|refusal| refusal.to_string()),
            is_start: is_start(&url),
            alias: None,
            robots: RobotsVerdict::NotAsked,
            url,
        };
        if let (Some(server), Ok(method)) = (server, &ruling.method)
            && !matches!(method, Method::Skip | Method::ImportOnly)
        {
            ruling.follow(config, &rules, server, may_fetch)?;
        }
        Ok(ruling)
    }

    /// Finds where the URL is fetched from, and whether it may be.
    fn follow(
        &mut self,
        config: &Config,
        rules: &Rules,
        server: &Server,
        may_fetch: bool,
    ) -> std::io::Result<()> {
        let by_program = may_fetch.then(|| rules.target_by_program(server, &self.url)).flatten();
        let target = match by_program.unwrap_or_else(|| rules.target(server, &self.url)) {
            Ok(target) => target,
            Err(Failure { reason, .. }) => {
                self.method = Err(reason);
                return Ok(());
            }
        };
        self.alias = (target.url != self.url).then(|| (target.url.clone(), target.rule.cloned()));
        // Whoever asks is a stranger to the host's other ports.
        let is_open = Url::parse("http://unnamed.invalid/")
            .is_ok_and(|from| rules.check_port(&from, &self.url).is_ok());
        match robots_url(server.settings, &target.url) {
            None => self.robots = RobotsVerdict::NotObeyed,
            Some(file) if may_fetch && is_open => {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                self.robots = runtime.block_on(self.ask_robots(config, rules, server, &target, &file));
                runtime.shutdown_background();
            }
            Some(_) => {}
        }
        Ok(())
    }

    async fn ask_robots(
        &self,
        config: &Config,
        rules: &Rules<'_>,
        server: &Server<'_>,
        target: &Target<'_>,
        file: &Url,
    ) -> RobotsVerdict {
        let (sources, hosts) = (Sources::new(config), Hosts::new(None));
        let downloader = Downloader { rules, sources: &sources, hosts: &hosts, turns: None, deadline: None };
        let request = task::request(rules, server, &self.url, target, 0);
        let robots = match downloader.robots(file, server, &request).await {
            Ok(bytes) => Robots::parse(&bytes),
            Err(NoReply::Failed(failure)) => return RobotsVerdict::Unavailable(format!("{file}: {failure}")),
            Err(_) => return RobotsVerdict::Unavailable(format!("{file}: the site asks for a pause")),
        };
        let delay = robots.delay(&crawler_names(server.settings));
        objection(&robots, file, &request)
            .map_or(RobotsVerdict::Allows { url: file.to_string(), delay }, RobotsVerdict::Forbids)
    }
}
