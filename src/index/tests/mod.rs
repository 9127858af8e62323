//! Tests of the index, on a real SQLite record.

/// Makes two tests of each function: one on the embedded index, and one on OpenSearch.
macro_rules! on_both_back_ends {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn embedded() {
                crate::index::tests::ON_OPENSEARCH.set(false);
                super::$test();
            }

            #[test]
            #[ignore = "needs OpenSearch"]
            fn opensearch() {
                crate::index::tests::ON_OPENSEARCH.set(true);
                super::$test();
            }
        }
    )*};
}

mod agreement;
mod cluster;
mod excerpts;
mod matching;
#[path = "../../../tests/it/opensearch/node.rs"]
mod node;
mod ranking;
mod upkeep;

use std::cell::Cell;
use std::path::PathBuf;

use super::*;
use crate::config::{Config, Program};
use crate::document::{Content, Link, Role, Section, Stored};
use crate::store::{
    Databases, Limits, NewUrl, Outcome, PackedContent, PackedLinks, ServerRow, Text, Visit, Visited,
};

const SITE: &str = "http://h/";
/// The servers that a page may have, besides the plain one.
const FOR_STAFF: usize = 1;
const WITHOUT_CLONES: usize = 2;

thread_local! {
    /// Where the fixtures of this test keep their indexes.
    static ON_OPENSEARCH: Cell<bool> = const { Cell::new(false) };
}

/// A page to record.
#[derive(Clone, Debug, Default)]
struct Page {
    /// Within `SITE`, or a whole address.
    name: String,
    title: String,
    /// A line is a block. `# ` opens a heading, `: ` a defined term and `~ ` a menu.
    body: String,
    language: String,
    modified: i64,
    links: Vec<Link>,
    server: usize,
}

fn page(name: &str, title: &str, body: &str) -> Page {
    Page { name: name.into(), title: title.into(), body: body.into(), ..Page::default() }
}

fn url(name: &str) -> String {
    if name.contains("://") { name.into() } else { format!("{SITE}{name}") }
}

impl Page {
    fn text(&self) -> Text {
        let mut body = Section { name: "body".into(), number: 1, ..Section::default() };
        for line in self.body.lines() {
            let roles = [("# ", Role::Heading), (": ", Role::Term), ("~ ", Role::Menu), ("", Role::Text)];
            let (text, role) =
                roles.iter().find_map(|&(mark, role)| Some((line.strip_prefix(mark)?, role))).unwrap();
            body.push(text, role, (role == Role::Heading).then(|| text.replace(' ', "-").into()));
        }
        let mut title = Section { name: "title".into(), number: 2, ..Section::default() };
        title.push(&self.title, Role::Text, None);
        let stored = [("title", &title.text[..]), ("body", &body.text[..body.text.floor_char_boundary(64)])];
        let stored = stored.map(|(name, value)| Stored { name: name.into(), value: value.into() }).to_vec();
        let content = Content {
            sections: vec![title, body],
            language: self.language.clone(),
            media_type: "text/html".into(),
            selected: false,
        };
        let fingerprint = crc32fast::hash(self.body.as_bytes()).into();
        Text::Replaced { content: PackedContent::new(&content), stored, fingerprint, original: None }
    }
}

struct Fixture {
    config: Config,
    databases: Databases,
    runtime: tokio::runtime::Runtime,
    scratch: tempfile::TempDir,
    remote: Option<node::Name>,
}

impl Fixture {
    fn new(commands: &str, pages: &[Page]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let remote = ON_OPENSEARCH.get().then(node::Name::new);
        let config = Self::config(&scratch, remote.as_ref(), commands);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let databases = runtime.block_on(Databases::open(&config)).unwrap();
        let fixture = Self { config, databases, runtime, scratch, remote };
        fixture.record(pages, &[]);
        fixture.update();
        fixture
    }

    fn config(scratch: &tempfile::TempDir, remote: Option<&node::Name>, commands: &str) -> Config {
        let index = remote.map(node::Name::command).unwrap_or_default();
        let text =
            format!("DBAddr sqlite3://{}/t.db\n{index}\nServer {SITE}\n{commands}", scratch.path().display());
        Config::parse(&text, Program::Indexer).unwrap()
    }

    fn reconfigure(&mut self, commands: &str) {
        self.config = Self::config(&self.scratch, self.remote.as_ref(), commands);
    }

    /// Adds or replaces some pages, and deletes others.
    fn record(&self, pages: &[Page], deleted: &[&str]) {
        self.runtime.block_on(async {
            let server = |url: &str| ServerRow { url: url.into(), ..ServerRow::default() };
            let servers = vec![
                server(""),
                ServerRow { access: "ann\n@staff".into(), ..server("staff") },
                ServerRow { detect_clones: true, ..server("clones") },
            ];
            let run = self.databases.begin_run(servers, &Limits::default(), &|_| Some(0)).await.unwrap();
            let new =
                |page: &Page| NewUrl { url: url(&page.name), hops: 0, referrer: None, server: page.server };
            run.queue(&pages.iter().map(new).collect::<Vec<_>>()).await.unwrap();
            let find = async |name: &str| self.databases.find(&url(name)).await.unwrap().unwrap();
            let mut outcomes = Vec::new();
            for page in pages {
                let document = find(&page.name).await;
                let visit = Visit { status: 200, modified: page.modified, ..Visit::default() };
                let links = Some(PackedLinks::new(&document.url, &page.links));
                outcomes.push(Outcome::Visited(Visited {
                    document,
                    server: page.server,
                    visit,
                    text: page.text(),
                    links,
                }));
            }
            for name in deleted {
                outcomes.push(Outcome::Deleted(find(name).await.id));
            }
            run.record(outcomes).await.unwrap();
            run.finish().await.unwrap();
        });
    }

    fn update(&self) -> Updated {
        self.runtime.block_on(update(&self.config, &self.databases.stores()[0])).unwrap()
    }

    fn folder(&self) -> PathBuf {
        self.config.databases[0].index_dir(self.scratch.path())
    }

    fn index(&self) -> Index {
        Index::of(&self.config.databases[0], self.scratch.path())
    }

    fn searcher(&self) -> Searcher {
        self.index().searcher(&Visitor::default()).unwrap()
    }

    /// The names of the pages found, in order.
    fn ranked(&self, request: &Request) -> Vec<String> {
        names(&self.searcher(), request)
    }

    /// The pages that have all the words, by name.
    fn find(&self, words: &str) -> Vec<String> {
        let mut names = self.ranked(&all(words));
        names.sort();
        names
    }
}

fn names(searcher: &Searcher, request: &Request) -> Vec<String> {
    let name = |hit| searcher.document(hit).unwrap().url[SITE.len()..].to_owned();
    searcher.search(request).unwrap().hits.iter().map(name).collect()
}

fn words(text: &str) -> impl Iterator<Item = Word> {
    text.split(' ').enumerate().map(|(order, word)| Word::new(word, order))
}

fn request(query: Query) -> Request {
    Request { query, ranks: 0..1000, ..Request::default() }
}

fn all(text: &str) -> Request {
    request(Query::And(words(text).map(Query::Word).collect()))
}

/// `_` is a stopword.
fn phrase(text: &str) -> Phrase {
    let place = |word: Word| if word.text == "_" { Place::Stopword(word.text) } else { Place::Word(word) };
    Phrase { places: words(text).map(place).collect(), whole_section: false, identifier: false }
}
