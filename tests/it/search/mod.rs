//! What queries and parameters find, in sites that the real `indexer` has read.

mod forms;
mod help;
mod limits;
mod sources;
mod sql;

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use poisk::config::{Config, Program};
use poisk::search::{Engine, Error, Parameters, Request, Results};

use crate::support::Scratch;

/// An installation, to which indexed databases are added.
struct Shelf(Scratch);

impl Shelf {
    /// With one database, `main`.
    fn new(commands: &str, pages: &[(&str, &str)]) -> Self {
        let shelf = Self(Scratch::new());
        shelf.index("main", commands, pages);
        shelf
    }

    /// Indexes pages named `HOST/PATH` or `PATH`, whose text is `TITLE: BODY`. Each is a day newer
    /// than the one before.
    fn index(&self, database: &str, commands: &str, pages: &[(&str, &str)]) {
        let mut conf =
            format!("{}\nSection body 1 2000\nSection title 2 200\n{commands}\n", address(database));
        for ((name, text), day) in pages.iter().zip(1..) {
            let (title, body) = text.split_once(": ").unwrap_or(("", text));
            let html = format!("<title>{title}</title><body>{body}");
            let file = std::fs::File::open(self.0.write(&format!("{database}/{name}.html"), &html)).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(1_000_000_000 + day * 86_400)).unwrap();
            let host = if name.contains('.') { "" } else { "orchard.example/" };
            conf += &format!("Server page http://{host}{name}.html file://@DIR@/{database}/{name}.html\n");
        }
        self.0.write("indexer.conf", &conf);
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
            &Request { parameters, settings: &self.config.search, query_string, explain: false },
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
