//! Crawlers that share a database server, as if each were on a host of its own.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::servers::{Server, sql};
use crate::support::{Daemon, INDEXER, Scratch, Site, reply, succeeded, wait_until};

const NAMES: [&str; 3] = ["ash", "elm", "oak"];

struct Fleet {
    scratch: Scratch,
    site: Site,
    database: String,
}

impl Fleet {
    /// `page` gets each request's path and the name of its crawler.
    fn new(
        server: &Server,
        commands: &str,
        page: impl Fn(&str, &str) -> String + Send + Sync + 'static,
    ) -> Self {
        let site = Site::start(move |path, head| {
            let name = NAMES.into_iter().find(|name| head.contains(name)).unwrap();
            reply(200, &["Content-Type: text/html"], page(path, name))
        });
        let (scratch, database) = (Scratch::new(), server.new_database());
        let common =
            "VarDir @DIR@/$(Name)\nHTTPHeader \"User-Agent: $(Name)\"\nSection body 1 256\nRobots no";
        let conf = format!("DBAddr {database}\n{common}\nReadTimeOut 0\n{commands}\nServer {}/\n", site.url);
        scratch.write("indexer.conf", &conf);
        Self { scratch, site, database }
    }

    fn crawler(&self, name: &str) -> Command {
        let mut command = self.scratch.command(INDEXER);
        command.args(["--set", &format!("Name={name}")]);
        command
    }

    fn crawl_together(&self) {
        for mut crawler in NAMES.map(|name| Daemon(self.crawler(name).spawn().unwrap())) {
            assert!(crawler.0.wait().unwrap().success());
        }
    }
}

/// The front page links to so many others.
fn hub(path: &str, pages: usize) -> String {
    if path == "/" { (0..pages).map(|n| format!("<a href={n}>link</a>")).collect() } else { path.into() }
}

fn each_takes_a_part_and_no_document_is_fetched_twice(server: &Server) {
    let at_work = Mutex::new(BTreeSet::new());
    let fleet = Fleet::new(server, "", move |path, name| {
        if path != "/" {
            at_work.lock().unwrap().insert(name.to_owned());
            wait_until("all the crawlers to take part", || at_work.lock().unwrap().len() == NAMES.len());
        }
        hub(path, 300)
    });
    fleet.crawl_together();
    assert_eq!(fleet.site.take_requests().len(), 301);
    assert_eq!(sql(&fleet.database, "SELECT COUNT(*) FROM url WHERE status = 200"), ["301"]);
    assert_eq!(sql(&fleet.database, "SELECT COUNT(*) FROM poisk_claim"), ["0"]);
}

fn a_sites_delay_holds_for_all_together(server: &Server) {
    let times = Arc::new(Mutex::new(Vec::new()));
    let noted = times.clone();
    let fleet = Fleet::new(server, "CrawlDelay 0.1", move |path, _| {
        noted.lock().unwrap().push(Instant::now());
        hub(path, 50)
    });
    fleet.crawl_together();
    let times = times.lock().unwrap();
    assert_eq!(times.len(), 51);
    assert!(times[50] - times[0] >= Duration::from_millis(49 * 100));
}

fn a_frozen_one_loses_its_claim_and_cannot_write_when_it_wakes(server: &Server) {
    let is_frozen = Arc::new(AtomicBool::new(false));
    let was_frozen = is_frozen.clone();
    let fleet = Fleet::new(server, "CrawlerLease $(Lease)", move |_, name| {
        wait_until("the first crawler to be frozen", || was_frozen.load(SeqCst));
        format!("read by {name}")
    });
    let first = fleet.crawler("ash").args(["--set", "Lease=3s"]).stderr(Stdio::null()).spawn();
    let mut first = Daemon(first.unwrap());
    wait_until("its request", || !fleet.site.take_requests().is_empty());
    kill_process(Pid::from_child(&first.0), Signal::STOP).unwrap();
    is_frozen.store(true, SeqCst);

    let second = fleet.crawler("elm").args(["--set", "Lease=60s"]).output().unwrap();
    kill_process(Pid::from_child(&first.0), Signal::CONT).unwrap();
    succeeded(second);
    assert_eq!(first.0.wait().unwrap().code(), Some(1));
    assert_eq!(sql(&fleet.database, "SELECT sval FROM urlinfo WHERE sname = 'body'"), ["read by elm"]);
}

fn runs_do_not_pile_up_behind_a_long_crawl(server: &Server) {
    let may_end = Arc::new(AtomicBool::new(false));
    let is_over = may_end.clone();
    let fleet = Fleet::new(server, "", move |path, _| {
        wait_until("the further crawlers to have tried", || is_over.load(SeqCst));
        hub(path, 1)
    });
    let start = || Daemon(fleet.crawler("ash").spawn().unwrap());
    let mut first = vec![start()];
    wait_until("its request", || !fleet.site.take_requests().is_empty());
    first.extend([(); 3].map(|()| start()));
    wait_until("four runs", || sql(&fleet.database, "SELECT COUNT(*) FROM poisk_run") == ["4"]);

    let fifth = fleet.crawler("elm").output().unwrap();
    assert_eq!(fifth.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&fifth.stderr).contains("MaxCrawlers"), "{fifth:?}");
    assert_eq!(sql(&fleet.database, "SELECT COUNT(*) FROM poisk_gathering"), ["4"]);
    succeeded(fleet.crawler("elm").args(["-u", "%/other/%"]).output().unwrap());

    may_end.store(true, SeqCst);
    assert!(first.iter_mut().all(|crawler| crawler.0.wait().unwrap().success()));
    succeeded(fleet.crawler("elm").output().unwrap());
}

fn a_wrong_clock_changes_nothing_that_is_due(server: &Server) {
    let fleet = Fleet::new(server, "Period 1d", |path, _| hub(path, 1));
    for (shift, requests) in [("-400d", 2), ("+400d", 0), ("+0d", 0)] {
        let mut shifted = fleet.scratch.command("faketime");
        shifted.args(["--exclude-monotonic", "-f", shift, INDEXER, "--set", "Name=oak"]);
        succeeded(shifted.output().unwrap());
        assert_eq!(fleet.site.take_requests().len(), requests, "{shift}");
    }
}

fn all_scenarios(server: &Server) {
    each_takes_a_part_and_no_document_is_fetched_twice(server);
    a_sites_delay_holds_for_all_together(server);
    a_frozen_one_loses_its_claim_and_cannot_write_when_it_wakes(server);
    runs_do_not_pile_up_behind_a_long_crawl(server);
    a_wrong_clock_changes_nothing_that_is_due(server);
}

#[test]
#[ignore = "needs Debian's postgresql and faketime"]
fn crawlers_share_postgresql() {
    all_scenarios(&Server::postgresql());
}

#[test]
#[ignore = "needs Debian's mariadb-server and faketime"]
fn crawlers_share_mariadb() {
    all_scenarios(&Server::mariadb());
}
