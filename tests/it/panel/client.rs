//! A running panel, and a visitor without scripts.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use scraper::{Html, Selector};

use crate::support::{Daemon, POISK, Scratch, wait_until};

pub const PASSWORD: &str = "reed beds at dawn";

pub struct Panel {
    /// Ends in a slash.
    pub url: String,
    pub search_url: String,
    /// What it printed at its start.
    pub greeting: String,
    pub client: Client,
    runtime: tokio::runtime::Runtime,
    _server: Daemon,
    pub scratch: Scratch,
}

pub struct Page {
    pub status: u16,
    /// After any redirects, without the panel's own address.
    pub path: String,
    pub headers: HeaderMap,
    pub text: String,
}

impl Panel {
    /// Serves the folder, which may be empty, and logs in.
    pub fn start(scratch: Scratch) -> Self {
        let panel = Self::launch(scratch, &[]);
        panel.set_password(&panel.greeting);
        panel
    }

    /// Serves a folder whose panel has no password yet.
    pub fn launch(scratch: Scratch, arguments: &[&str]) -> Self {
        let port = crate::support::free_port();
        let mut command = scratch.command(POISK);
        command.args(["panel", "--listen", &format!("127.0.0.1:{port}"), "--search", "127.0.0.1:0"]);
        let mut server = Daemon(command.args(arguments).stdout(Stdio::piped()).spawn().unwrap());
        let mut greeting = String::new();
        let mut output = BufReader::new(server.0.stdout.as_mut().unwrap());
        while !greeting.contains("welcome?key=") {
            assert_ne!(output.read_line(&mut greeting).unwrap(), 0, "the panel ended: {greeting}");
        }
        let search_url =
            greeting.lines().find_map(|line| line.strip_prefix("Search page:")).unwrap().trim().into();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let url = format!("http://127.0.0.1:{port}/");
        Self { url, search_url, greeting, client: visitor(), runtime, _server: server, scratch }
    }

    /// Follows the link in what the program printed.
    pub fn set_password(&self, printed: &str) -> Page {
        let key = printed.split_once("welcome?key=").unwrap().1.trim();
        self.post("welcome", &[("key", key), ("password", PASSWORD), ("again", PASSWORD)])
    }

    pub fn get(&self, path: &str) -> Page {
        self.send(self.client.get(format!("{}{path}", self.url)))
    }

    /// The public page for a query string.
    pub fn search(&self, query: &str) -> Page {
        self.send(self.client.get(format!("{}?{query}", self.search_url)))
    }

    /// A source's page, once it has had so many runs and is idle.
    pub fn after_runs(&self, name: &str, runs: usize) -> Page {
        let source = || self.get(&format!("source?name={name}"));
        wait_until("the run", || {
            let page = source();
            page.texts("[data-busy]").is_empty() && page.texts("tbody tr").len() == runs
        });
        source()
    }

    /// What this visitor's forms carry.
    pub fn token(&self) -> String {
        self.get("login").attributes("[name=csrf]", "value").remove(0)
    }

    /// Sends a form, with its token.
    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        self.send(self.form(path, &[fields, &[("csrf", &self.token())]].concat()))
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let request = self.client.post(format!("{}{path}", self.url));
        request.header("Content-Type", "application/x-www-form-urlencoded").body(body)
    }

    /// Each of the panel's pages must have a token in every form that posts, and nothing inline.
    pub fn send(&self, request: RequestBuilder) -> Page {
        let page = self.runtime.block_on(async {
            let reply = request.send().await.unwrap();
            let path = reply.url().as_str().trim_start_matches(&self.url).to_owned();
            let (status, headers) = (reply.status().as_u16(), reply.headers().clone());
            Page {
                status,
                path,
                headers,
                text: String::from_utf8_lossy(&reply.bytes().await.unwrap()).into(),
            }
        });
        if page.text.contains(r#"href="panel.css""#) {
            let faults = "form[method=post]:not(:has([name=csrf])), style, [style], script:not([src])";
            assert_eq!(page.texts(faults), [""; 0], "{}", page.path);
        }
        page
    }
}

/// A browser with no cookies yet.
pub fn visitor() -> Client {
    Client::builder().no_proxy().cookie_store(true).build().unwrap()
}

impl Page {
    /// The words of each element that matches.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        self.select(selector, |found| {
            Some(found.text().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" "))
        })
    }

    pub fn attributes(&self, selector: &str, name: &str) -> Vec<String> {
        self.select(selector, |found| found.attr(name).map(String::from))
    }

    fn select(&self, selector: &str, read: impl Fn(scraper::ElementRef) -> Option<String>) -> Vec<String> {
        Html::parse_document(&self.text)
            .select(&Selector::parse(selector).unwrap())
            .filter_map(read)
            .collect()
    }
}
