//! FTP, Gopher, news, mail and shares: one suite against the real servers, and guards against mocks.

mod guards;
mod suite;

pub use suite::serve;

use crate::support::{INDEXER, Scratch, succeeded};

/// An installation whose page of results is their URLs.
struct Installation(Scratch);

impl Installation {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.write(
            "search.htm",
            &format!("<!--variables\n{DATABASE}\n-->\n<!--res-->\n$(URL)\n<!--/res-->\n"),
        );
        Self(scratch)
    }

    /// Looks at every document under these commands, and returns the log.
    fn crawl(&self, commands: &str) -> String {
        self.0.write("indexer.conf", &format!("{DATABASE}\nAccess public\n{commands}\n"));
        let output = self.0.command(INDEXER).arg("-a").output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        succeeded(output);
        log
    }

    fn found(&self, word: &str) -> Vec<String> {
        self.0.search(&format!("q={word}"))
    }

    /// The one column of a query, sorted.
    fn column(&self, query: &str) -> Vec<String> {
        let rows = self.0.indexer(&["-v2", &format!("--exec={query}")]);
        let mut rows: Vec<String> = rows.lines().skip(1).map(String::from).collect();
        rows.sort();
        rows
    }

    fn status(&self, url: &str) -> String {
        self.column(&format!("SELECT status FROM url WHERE url = '{url}'")).concat()
    }

    fn statuses(&self) -> Vec<String> {
        self.column("SELECT DISTINCT status FROM url")
    }
}

const DATABASE: &str = "DBAddr sqlite3://@DIR@/site.db/";
