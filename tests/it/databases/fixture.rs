//! A store to test, and a crawl of it without the network.

use poisk::config::{Config, Program};
use poisk::document::{Content, Link, Role, Section, Stored};
use poisk::store::{
    Change, Databases, Known, Limits, Monitor, NewUrl, Outcome, PackedContent, PackedLinks, Run, ServerRow,
    Store, Text, Visit, Visited,
};

use super::servers::{Server, sql};

pub const FAR_FUTURE: i64 = 4_000_000_000;

pub struct Fixture {
    pub config: Config,
    pub databases: Databases,
    /// Of the first database.
    pub address: String,
}

pub fn config(server: &Server, addresses: &[&str], commands: &str) -> Config {
    let addresses: String =
        addresses.iter().map(|address| format!("DBAddr {address}?dbmode=single\n")).collect();
    let text = format!("VarDir {}\n{addresses}{commands}", server.scratch.dir().display());
    Config::parse(&text, Program::Indexer).unwrap()
}

impl Fixture {
    pub async fn new(server: &Server) -> Self {
        Self::open(server, &[&server.new_database()], "").await
    }

    pub async fn open(server: &Server, addresses: &[&str], commands: &str) -> Self {
        let config = config(server, addresses, commands);
        Self { databases: Databases::open(&config).await.unwrap(), config, address: addresses[0].into() }
    }

    pub fn store(&self) -> &Store {
        &self.databases.stores()[0]
    }

    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<String> {
        sql(&self.address, statement)
    }

    pub async fn begin(&self) -> Run {
        self.begin_with(ServerRow::default(), &Limits::default()).await
    }

    pub async fn begin_with(&self, server: ServerRow, limits: &Limits) -> Run {
        self.databases.begin_run(vec![server], limits, &|_| Some(0)).await.unwrap()
    }

    /// One whole run, which finds these texts at these URLs.
    pub async fn crawl(&self, server: ServerRow, pages: &[(&str, &str)]) {
        let run = self.begin_with(server, &Limits::default()).await;
        queue(&run, pages.iter().map(|page| page.0)).await;
        for (url, body) in pages {
            run.record(vec![self.visit(url, text(body)).await]).await.unwrap();
        }
        run.finish().await.unwrap();
    }

    pub async fn find(&self, url: &str) -> Known {
        self.databases.find(url).await.unwrap().unwrap()
    }

    pub async fn visit(&self, url: &str, text: Text) -> Outcome {
        Outcome::Visited(visited(self.find(url).await, text))
    }

    /// The changes of the first database after `number`, which is moved past them.
    pub async fn changes(&self, number: &mut i64) -> Vec<Change> {
        self.store().refresh(&self.config).await.unwrap();
        let mut all = Vec::new();
        loop {
            let changes = self.store().changes(*number, 100).await.unwrap();
            let Some(last) = changes.last() else { return all };
            *number = last.number;
            all.extend(changes);
        }
    }

    /// Each change as its URL and text, or as `gone`.
    pub async fn changed(&self, number: &mut i64) -> Vec<String> {
        let describe = |change: Change| {
            let Some(record) = change.record else { return "gone".to_owned() };
            let texts: Vec<_> =
                record.content.unpack().unwrap().sections.into_iter().map(|it| it.text).collect();
            format!("{} {}{}", record.url, texts.join(" "), if record.is_clone { " (clone)" } else { "" })
        };
        self.changes(number).await.into_iter().map(describe).collect()
    }

    /// What the SQL monitor prints for a script.
    pub async fn monitor(&self, script: impl AsRef<[u8]>) -> String {
        let (mut monitor, mut out) = (Monitor::new(&self.config, 0, false), Vec::new());
        monitor.read(&mut script.as_ref(), &mut out).await.unwrap();
        let out = String::from_utf8(out).unwrap();
        assert_eq!(monitor.finish().await.unwrap().failed, out.contains("ERROR"));
        out
    }
}

pub async fn queue(run: &Run, urls: impl IntoIterator<Item = impl Into<String>>) -> Vec<bool> {
    let new = |url: String| NewUrl { url, hops: 0, referrer: None, server: 0 };
    run.queue(&urls.into_iter().map(Into::into).map(new).collect::<Vec<_>>()).await.unwrap()
}

pub fn urls(documents: &[Known]) -> Vec<&str> {
    documents.iter().map(|document| document.url.as_str()).collect()
}

pub fn text(body: &str) -> Text {
    let mut section = Section { name: "body".into(), number: 1, ..Section::default() };
    section.push(body, Role::Text, None);
    let content = PackedContent::new(&Content { sections: vec![section], ..Content::default() });
    let stored = vec![Stored { name: "body".into(), value: body.into() }];
    Text::Replaced {
        content,
        stored,
        fingerprint: u64::MAX - u64::from(crc32fast::hash(body.as_bytes())),
        original: None,
    }
}

pub fn visited(document: Known, text: Text) -> Visited {
    let checksum = match &text {
        Text::Replaced { stored, .. } => crc32fast::hash(stored[0].value.as_bytes()),
        _ => document.visit.checksum,
    };
    let visit = Visit { status: 200, checksum, next_index_time: FAR_FUTURE, ..Visit::default() };
    Visited { document, server: 0, visit, text, links: None }
}

/// Links by their URLs and texts; a text in brackets stands in a menu.
pub fn links(own_url: &str, links: &[(&str, &str)]) -> Option<PackedLinks> {
    let link = |&(url, text): &(&str, &str)| Link {
        url: url.into(),
        text: text.into(),
        in_menu: text.starts_with('['),
    };
    Some(PackedLinks::new(own_url, &links.iter().map(link).collect::<Vec<_>>()))
}
