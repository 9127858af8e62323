//! Tests of the index, on a real SQLite record.

mod excerpts;
mod matching;
mod ranking;
mod upkeep;

use std::path::PathBuf;

use super::*;
use crate::config::{Config, Program};
use crate::document::{Content, Link, Role, Section, Stored};
use crate::store::{
    Databases, Limits, NewUrl, Outcome, PackedContent, PackedLinks, ServerRow, Text, Visit, Visited,
};

const SITE: &str = "http://h/";

/// A page to record.
#[derive(Clone, Debug, Default)]
struct Page {
    name: String,
    title: String,
    /// A line is a block. `# ` opens a heading, `: ` a defined term and `~ ` a menu.
    body: String,
    language: String,
    modified: i64,
    links: Vec<Link>,
}

fn page(name: &str, title: &str, body: &str) -> Page {
    Page { name: name.into(), title: title.into(), body: body.into(), ..Page::default() }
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
        Text::Replaced { content: PackedContent::new(&content), stored, fingerprint }
    }
}

struct Fixture {
    config: Config,
    databases: Databases,
    runtime: tokio::runtime::Runtime,
    scratch: tempfile::TempDir,
}

impl Fixture {
    fn new(commands: &str, pages: &[Page]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let config = Self::config(&scratch, commands);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let databases = runtime.block_on(Databases::open(&config)).unwrap();
        let fixture = Self { config, databases, runtime, scratch };
        fixture.record(pages, &[]);
        fixture.update();
        fixture
    }

    fn config(scratch: &tempfile::TempDir, commands: &str) -> Config {
        let text = format!("DBAddr sqlite3://{}/t.db\nServer {SITE}\n{commands}", scratch.path().display());
        Config::parse(&text, Program::Indexer).unwrap()
    }

    /// Adds or replaces some pages, and deletes others.
    fn record(&self, pages: &[Page], deleted: &[&str]) {
        self.runtime.block_on(async {
            let run = self
                .databases
                .begin_run(vec![ServerRow::default()], &Limits::default(), &|_| Some(0))
                .await
                .unwrap();
            let new = |page: &Page| NewUrl {
                url: format!("{SITE}{}", page.name),
                hops: 0,
                referrer: None,
                server: 0,
            };
            run.queue(&pages.iter().map(new).collect::<Vec<_>>()).await.unwrap();
            let find =
                async |name: &str| self.databases.find(&format!("{SITE}{name}")).await.unwrap().unwrap();
            let mut outcomes = Vec::new();
            for page in pages {
                let document = find(&page.name).await;
                let visit = Visit { status: 200, modified: page.modified, ..Visit::default() };
                let links = Some(PackedLinks::new(&document.url, &page.links));
                outcomes.push(Outcome::Visited(Visited {
                    document,
                    server: 0,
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

    fn searcher(&self) -> Searcher {
        Index::new(self.folder()).searcher(&Visitor::default()).unwrap()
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
