//! Nothing gets in: hostile sites, documents and requests, met by the real programs under caps on
//! memory and CPU time. A program that passes a cap is killed, which fails its test.

mod documents;
mod files;
mod reach;
mod requests;
mod sites;
mod table;

use std::process::Command;

use crate::support::{INDEXER, Scratch, succeeded};

const MEMORY_KIB: u64 = 1 << 20;
/// Far more than linear work takes in a debug build, and far less than quadratic work would.
const CPU_SECONDS: u64 = 60;

fn capped(scratch: &Scratch, program: &str) -> Command {
    let mut command = scratch.command("/bin/sh");
    let script = format!("ulimit -d {MEMORY_KIB}; ulimit -t {CPU_SECONDS}; exec \"$0\" \"$@\"");
    // Else the allocator's first reservation alone would pass the cap.
    command.args(["-c", &script, program]).env("MIMALLOC_ARENA_RESERVE", "32MiB");
    command
}

/// What a capped crawl has left.
struct Crawled {
    scratch: Scratch,
    log: String,
}

impl Crawled {
    fn with(commands: &str) -> Self {
        Self::within(Scratch::new(), commands)
    }

    fn within(scratch: Scratch, commands: &str) -> Self {
        scratch.write("indexer.conf", &format!("{commands}\n"));
        scratch.write("search.htm", "<!--res-->\n$(URL)\n<!--/res-->\n");
        let output = capped(&scratch, INDEXER).arg("-N2").output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        succeeded(output);
        Self { scratch, log }
    }

    /// The rows of a query, with spaces between values.
    fn sql(&self, query: &str) -> Vec<String> {
        let rows = self.scratch.indexer(&["-v2", &format!("--exec={query}")]);
        rows.lines().skip(1).map(|row| row.replace('\t', " ").trim().to_owned()).collect()
    }

    /// The status and reason of the URL that ends so.
    fn outcome(&self, end: &str) -> String {
        self.sql(&format!("SELECT status, reason FROM url WHERE url LIKE '%{end}'")).concat()
    }

    fn count(&self) -> usize {
        self.sql("SELECT COUNT(*) FROM url").concat().parse().unwrap()
    }

    fn finds(&self, word: &str) -> usize {
        self.scratch.search(&format!("q={word}&ps=100")).len()
    }
}
