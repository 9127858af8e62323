//! `indexer --index --follow`, as on a front end's own host.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use super::servers::{Server, sql};
use crate::support::{Daemon, INDEXER, Scratch, assert_prometheus_accepts, free_port, metric, wait_until};

const COMMANDS: &str = "Section body 1 256\nDropMenus yes\nServer http://fen.example/ file://@SITE@/\n\
    Limit early \"SELECT rec_id FROM url WHERE url LIKE '%/1.html'\"\n";

/// A crawler's host and a front end's, which share only the database.
struct Hosts {
    crawler: Scratch,
    front: Scratch,
    follower: Daemon,
    port: u16,
}

impl Hosts {
    /// `reader` makes an address for the same database, once that has its tables.
    fn new(server: &Server, reader: impl FnOnce(&str) -> String) -> Self {
        let (crawler, front, port, database) =
            (Scratch::new(), Scratch::new(), free_port(), server.new_database());
        let commands = COMMANDS.replace("@SITE@", crawler.dir().join("site").to_str().unwrap());
        crawler.write("indexer.conf", &format!("DBAddr {database}\n{commands}"));
        crawler.indexer(&["--create"]);

        let address = format!("DBAddr {}\n", reader(&database));
        front.write("indexer.conf", &format!("{address}{commands}"));
        front.write("search.htm", &format!("<!--variables\n{address}-->\n<!--res-->\n$(URL)\n<!--/res-->\n"));
        let mut follow = front.command(INDEXER);
        follow.args(["--index", "--follow", "--metrics", &format!("127.0.0.1:{port}")]).stderr(Stdio::null());
        let hosts = Self { follower: Daemon::start(&mut follow, port), crawler, front, port };
        hosts.await_health("200");
        hosts
    }

    fn crawl(&self, pages: impl IntoIterator<Item = u32>, word: &str) {
        for number in pages {
            self.crawler
                .write(&format!("site/{number}.html"), &format!("<p>Sitemap<p>{word} number {number}"));
        }
        self.crawler.indexer(&["-a"]);
    }

    fn await_hits(&self, query: &str, count: usize) {
        wait_until(query, || self.front.search(query).len() == count);
    }

    fn get(&self, path: &str) -> String {
        let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", self.port)).unwrap(), String::new());
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    }

    fn await_health(&self, status: &str) {
        wait_until(status, || self.get("/health")[9..].starts_with(status));
    }

    fn assert_follows(&self) {
        self.crawl(1..=2, "heron");
        self.await_hits("q=sitemap", 2);
        self.await_hits("q=heron&fl=early", 1);

        // Now the first line is known for a menu, also in the pages that haven't changed.
        self.crawl(3..=8, "crane");
        self.await_hits("q=crane", 6);
        self.await_hits("q=sitemap", 0);

        self.crawler.indexer(&["-Cw", "-u", "%/2.html"]);
        self.await_hits("q=heron", 1);
    }
}

#[test]
#[ignore = "needs Debian's postgresql and prometheus"]
fn a_follower_needs_only_to_read_postgresql_and_outlives_its_restart() {
    let mut server = Server::postgresql();
    let mut hosts = Hosts::new(&server, |address| {
        sql(
            address,
            "CREATE USER reader PASSWORD 'p@ss'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader",
        );
        address.replace("finder", "reader")
    });
    hosts.assert_follows();

    server.restart(|| {
        hosts.await_health("503");
        assert_eq!(hosts.front.search("q=crane").len(), 6);
    });
    hosts.crawl([9], "stork");
    hosts.await_hits("q=stork", 1);
    hosts.await_health("200");
    let reply = hosts.get("/metrics");
    let (_, metrics) = reply.split_once("\r\n\r\n").unwrap();
    assert!(metric(metrics, "poisk_follow_failures_total") > 0);
    assert_prometheus_accepts(metrics);

    hosts.follower.terminate();
    assert!(hosts.follower.0.wait().unwrap().success());
}

#[test]
#[ignore = "needs Debian's mariadb-server"]
fn a_follower_reads_mariadb_and_notices_new_tables() {
    let server = Server::mariadb();
    let hosts = Hosts::new(&server, str::to_owned);
    hosts.assert_follows();
    hosts.crawler.indexer(&["--drop"]);
    hosts.crawl(1..=8, "stork");
    hosts.await_hits("q=stork", 8);
    hosts.await_hits("q=crane", 0);
}
