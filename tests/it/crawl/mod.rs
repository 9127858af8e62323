//! The crawler, through `indexer`, on sites and folders of its own.

mod aliases;
mod etiquette;
mod guards;
mod http;
mod local;
mod logins;
mod mirror;
mod plugins;
mod recrawl;
mod rules;
mod runs;
mod tls;

use std::collections::HashMap;
use std::process::Output;
use std::sync::{Arc, Mutex};

use crate::support::{INDEXER, Scratch, Site, reply, succeeded};

/// An installation, and a site whose replies a test can change.
struct Crawl {
    scratch: Scratch,
    site: Site,
    replies: Arc<Mutex<HashMap<String, Vec<u8>>>>,
}

impl Crawl {
    /// `@SITE@` in `commands` is the site's address.
    fn new(commands: &str) -> Self {
        Self::answering(commands, |_, _| reply(404, &[], ""))
    }

    /// `answer` serves the paths that have no set reply.
    fn answering(commands: &str, answer: impl Fn(&str, &str) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let replies = Arc::<Mutex<HashMap<String, Vec<u8>>>>::default();
        let set = Arc::clone(&replies);
        let site = Site::start(move |path, head| {
            let reply = set.lock().unwrap().get(path).cloned();
            reply.unwrap_or_else(|| answer(path, head))
        });
        let crawl = Self { scratch: Scratch::new(), site, replies };
        crawl.configure(commands);
        crawl
    }

    fn configure(&self, commands: &str) {
        let database = "DBAddr sqlite3://@DIR@/site.db/?dbmode=single";
        self.scratch.write("indexer.conf", &self.filled(&format!("{database}\n{commands}\n")));
    }

    fn filled(&self, text: &str) -> String {
        text.replace("@SITE@", &self.site.url).replace("@DIR@", self.scratch.dir().to_str().unwrap())
    }

    fn serve(&self, path: &str, status: u16, headers: &[&str], body: &str) {
        self.replies.lock().unwrap().insert(path.to_owned(), reply(status, headers, self.filled(body)));
    }

    fn page(&self, path: &str, text: &str, links: &[&str]) {
        self.serve(path, 200, &[HTML], &html(text, links));
    }

    fn script(&self, name: &str, body: &str) {
        let path = self.scratch.write(name, &format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn output(&self, arguments: &[&str]) -> Output {
        let arguments = arguments.iter().map(|argument| self.filled(argument));
        self.scratch.command(INDEXER).args(arguments).output().unwrap()
    }

    /// Crawls, and returns the log.
    fn run(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments);
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        succeeded(output);
        log
    }

    /// The message of a run that must fail.
    fn error(&self) -> String {
        let output = self.output(&[]);
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    }

    /// The rows of a query, sorted, with spaces between values and without the site's or folder's address.
    fn sql(&self, query: &str) -> Vec<String> {
        let rows = self.scratch.indexer(&["-v2", &format!("--exec={query}")]);
        let rows = rows.replace(&self.site.url, "").replace(&self.filled("file://@DIR@"), "");
        sorted(rows.lines().skip(1).map(|row| row.replace('\t', " ")))
    }

    fn statuses(&self) -> Vec<String> {
        self.sql("SELECT url, status FROM url")
    }

    fn urls(&self) -> Vec<String> {
        self.sql("SELECT url FROM url")
    }

    fn words(&self) -> Vec<String> {
        self.sql("SELECT word FROM dict")
    }

    /// The paths that were asked for since the last look, sorted.
    fn asked(&self) -> Vec<String> {
        sorted(self.site.take_requests().iter().map(|head| head.split(' ').nth(1).unwrap().to_owned()))
    }
}

const HTML: &str = "Content-Type: text/html";

fn html(text: &str, links: &[&str]) -> String {
    links.iter().fold(format!("<p>{text}</p>"), |page, link| format!("{page}<a href=\"{link}\"></a>"))
}

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

/// The value of a header in the head of a request.
fn header<'h>(head: &'h str, name: &str) -> Option<&'h str> {
    let mut headers = head.lines().filter_map(|line| line.split_once(": "));
    headers.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}
