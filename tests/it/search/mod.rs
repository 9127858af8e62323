//! What queries and parameters find, in sites that the real `indexer` has read.

mod access;
mod forms;
mod help;
mod limits;
mod sources;
mod sql;

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use poisk::config::{Config, Program};
use poisk::index::Visitor;
use poisk::search::{Engine, Error, Parameters, Request, Results};

use crate::support::Scratch;

/// An installation, to which indexed databases are added.
struct Shelf(Scratch);

impl Shelf {
    fn empty() -> Self {
        Self(Scratch::new())
    }

    /// With one database, `main`.
    fn new(commands: &str, pages: &[(&str, &str)]) -> Self {
        let shelf = Self::empty();
        shelf.crawl("main", &format!("{commands}\n{}", shelf.servers("main", pages)));
        shelf
    }

    /// Writes pages named `HOST/PATH` or `PATH`, whose text is `TITLE: BODY`, and returns their
    /// `Server` lines. Each is a day newer than the one before.
    fn servers(&self, folder: &str, pages: &[(&str, &str)]) -> String {
        let write = |((name, text), day): (&(&str, &str), u64)| {
            let (title, body) = text.split_once(": ").unwrap();
            let path = self
                .0
                .write(&format!("{folder}/{name}.html"), &format!("<title>{title}</title><body>{body}"));
            let modified = UNIX_EPOCH + Duration::from_secs(1_000_000_000 + day * 86_400);
            std::fs::File::open(&path).unwrap().set_modified(modified).unwrap();
            let host = if name.contains('.') { "" } else { "orchard.example/" };
            format!("Server page http://{host}{name}.html file://{}\n", path.display())
        };
        pages.iter().zip(1..).map(write).collect()
    }

    fn crawl(&self, database: &str, commands: &str) {
        let sections = "Section body 1 2000\nSection title 2 200";
        self.0.write("indexer.conf", &format!("{}\n{sections}\n{commands}", address(database)));
        self.0.indexer(&["-Ecreate"]);
        self.0.indexer(&[]);
    }

    /// A template with these commands, on `main` unless they have a `DBAddr`.
    fn template(&self, commands: &str) -> Template {
        let own = if commands.contains("DBAddr") { String::new() } else { address("main") };
        let text = format!("{own}\n{commands}").replace("@DIR@", self.0.dir().to_str().unwrap());
        let config = Arc::new(Config::parse(&text, Program::Search).unwrap());
        Template { engine: Engine::new(config.clone()), config }
    }
}

fn address(database: &str) -> String {
    format!("DBAddr sqlite3://@DIR@/{database}.db/")
}

struct Template {
    engine: Engine,
    config: Arc<Config>,
}

impl Template {
    /// `query` is the value of `q`, and then other parameters. Nothing in it is encoded.
    fn ask<T>(&self, query: &str, ask: impl FnOnce(&Engine, &Request) -> T) -> T {
        let query_string = &format!("q={query}");
        let parameters: &Parameters =
            &query_string.split('&').filter_map(|pair| pair.split_once('=')).collect();
        ask(
            &self.engine,
            &Request {
                parameters,
                settings: &self.config.search,
                visitor: &Visitor::default(),
                query_string,
                variable: &|name| parameters.get(name).map(String::from),
                explain: false,
            },
        )
    }

    fn try_search(&self, query: &str) -> Result<Results, Error> {
        self.ask(query, Engine::search)
    }

    fn search(&self, query: &str) -> Results {
        self.try_search(query).unwrap_or_else(|error| panic!("{query}: {error:?}"))
    }

    /// The file names of the results, in their order.
    fn ranked(&self, query: &str) -> String {
        names(&self.search(query)).join(" ")
    }

    /// The first result's body, with its marks in brackets.
    fn marked(&self, query: &str) -> String {
        let results = self.search(query);
        let first = results.documents.first().unwrap_or_else(|| panic!("{query} finds nothing"));
        let shown = |(text, is_match)| if is_match { format!("[{text}]") } else { String::from(text) };
        results.section(first, "body").unwrap().pieces().map(shown).collect()
    }

    /// Checks which pages each query finds, in any order.
    #[track_caller]
    fn finds(&self, cases: &[(&str, &str)]) {
        for (query, expected) in cases {
            let mut found = names(&self.search(query));
            found.sort();
            assert_eq!(found.join(" "), *expected, "{query}");
        }
    }
}

fn names(results: &Results) -> Vec<String> {
    let name = |url: &str| url.rsplit('/').next().unwrap().trim_end_matches(".html").to_owned();
    results.documents.iter().map(|document| name(&document.url)).collect()
}
