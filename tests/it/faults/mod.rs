//! Nothing is lost: to a source that empties, a killed run, a full disk, a restart or a damaged index.

mod damage;
mod hold_back;
mod newer;
mod outages;
mod stored;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Output, Stdio};
use std::sync::{Arc, RwLock};

use crate::support::{INDEXER, Scratch, Site, reply};

/// Enough for the hold-back to guard them.
const PAGES: usize = 120;

const TEMPLATE: &str = "<!--restop-->\n$(total)\n<!--/restop-->\n<!--res-->\n$(URL)\n<!--/res-->\n\
                        <!--notfound-->\n0\n<!--/notfound-->\n<!--error-->\n$(E)\n<!--/error-->\n";

/// Answers for a path in place of the site, or leaves it to the site.
type Fault = Box<dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync>;

/// An installation that crawls a site of [`PAGES`] pages about herons, and a list of them without text.
struct Heronry {
    scratch: Scratch,
    site: Site,
    fault: Arc<RwLock<Fault>>,
    database: String,
}

impl Heronry {
    /// Crawled once, with `commands` ahead of its `Server` line.
    fn crawled(commands: &str) -> Self {
        Self::crawled_into("sqlite3://@DIR@/site.db/", commands)
    }

    fn crawled_into(database: &str, commands: &str) -> Self {
        let fault = Arc::new(RwLock::new(Box::new(|_: &str| None) as Fault));
        let shared = Arc::clone(&fault);
        let site = Site::start(move |path, _| shared.read().unwrap()(path).unwrap_or_else(|| healthy(path)));
        let heronry = Self { scratch: Scratch::new(), site, fault, database: database.to_owned() };
        heronry.configure(commands);
        heronry.scratch.write("search.htm", &format!("<!--variables\nDBAddr {database}\n-->\n{TEMPLATE}"));
        heronry.scratch.indexer(&[]);
        assert_eq!(heronry.total("heron"), PAGES);
        heronry
    }

    fn configure(&self, commands: &str) {
        let Self { database, site: Site { url, .. }, .. } = self;
        self.scratch.write("indexer.conf", &format!("DBAddr {database}\n{commands}\nServer {url}/\n"));
    }

    fn suffer(&self, fault: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static) {
        *self.fault.write().unwrap() = Box::new(fault);
    }

    fn recover(&self) {
        self.suffer(|_| None);
    }

    /// Every page is now about egrets.
    fn redesign(&self) {
        self.suffer(redesigned);
    }

    fn total(&self, word: &str) -> usize {
        let page = self.scratch.search(&format!("q={word}"));
        page[0].parse().unwrap_or_else(|_| panic!("{page:?}"))
    }

    fn start(&self, arguments: &[&str]) -> Child {
        self.scratch.command(INDEXER).args(arguments).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.start(arguments).wait_with_output().unwrap()
    }
}

/// The message of a program that must have ended with exit code 1.
#[track_caller]
fn failed(output: Output) -> String {
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(1), "{message}");
    message
}

/// The bytes of each file at or under `path`.
fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| contents(&entry.unwrap().path())).collect(),
        Err(_) => [(path.to_owned(), fs::read(path).unwrap())].into(),
    }
}

fn number(path: &str) -> Option<usize> {
    path.strip_prefix('/')?.strip_suffix(".html")?.parse().ok()
}

fn html(body: &str) -> Vec<u8> {
    reply(200, &["Content-Type: text/html"], body)
}

fn healthy(path: &str) -> Vec<u8> {
    match number(path) {
        Some(number) => html(&format!("<p>A heron on nest{number}")),
        None if path == "/" => {
            html(&String::from_iter((0..PAGES).map(|it| format!("<a href={it}.html></a>"))))
        }
        None => reply(404, &[], ""),
    }
}

fn redesigned(path: &str) -> Option<Vec<u8>> {
    number(path).map(|number| html(&format!("<p>An egret by pond{number}")))
}
