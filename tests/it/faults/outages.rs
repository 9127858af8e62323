//! A run that is killed, or that loses its disk, its database or its site.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Heronry, PAGES, failed, number, redesigned};
use crate::databases::servers::Server;
use crate::support::{INDEXER, wait_until};

impl Heronry {
    /// Starts to crawl a redesign, and calls `disturb` while the site keeps it waiting for one page.
    fn disturb_at(
        &self,
        page: usize,
        disturb: impl FnOnce(&mut std::process::Child),
    ) -> std::process::Output {
        let gate = Arc::new(Mutex::new(()));
        let (shut, waiting) = (gate.lock().unwrap(), Arc::clone(&gate));
        self.suffer(move |path| {
            drop((number(path) == Some(page)).then(|| waiting.lock()));
            redesigned(path)
        });
        self.site.take_requests();
        let mut crawl = self.start(&["-a"]);
        let asked = format!("GET /{page}.html");
        wait_until("the page", || self.site.take_requests().iter().any(|head| head.starts_with(&asked)));
        disturb(&mut crawl);
        drop(shut);
        crawl.wait_with_output().unwrap()
    }

    #[track_caller]
    fn assert_next_run_finishes_the_redesign(&self) {
        assert_eq!(self.total("heron") + self.total("egret"), PAGES);
        self.scratch.indexer(&[]);
        assert_eq!((self.total("heron"), self.total("egret")), (0, PAGES));
    }
}

#[test]
fn the_next_run_finishes_what_a_killed_one_began() {
    for page in [0, PAGES / 2, PAGES - 1] {
        let heronry = Heronry::crawled("");
        heronry.disturb_at(page, |crawl| {
            assert_eq!(heronry.total("heron"), PAGES);
            crawl.kill().unwrap();
        });
        heronry.assert_next_run_finishes_the_redesign();
    }
}

fn assert_survives_a_restart(mut server: Server) {
    let heronry = Heronry::crawled_into(&server.new_database(), "");
    let crawl =
        heronry.disturb_at(PAGES / 2, |_| server.restart(|| assert_eq!(heronry.total("heron"), PAGES)));
    let message = failed(crawl);
    assert!(message.contains("/db0") && !message.contains("p%40ss"), "{message}");
    heronry.assert_next_run_finishes_the_redesign();
}

#[test]
#[ignore = "needs Debian's postgresql"]
fn a_restart_of_postgresql_loses_nothing() {
    assert_survives_a_restart(Server::postgresql());
}

#[test]
#[ignore = "needs Debian's mariadb-server"]
fn a_restart_of_mariadb_loses_nothing() {
    assert_survives_a_restart(Server::mariadb());
}

#[test]
fn a_write_that_fails_names_its_file_and_loses_nothing() {
    let heronry = Heronry::crawled("Period 0");
    heronry.redesign();
    for blocks in [0, 8, 64, 128] {
        let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\"");
        let message = failed(heronry.scratch.command("sh").args(["-c", &limited, INDEXER]).output().unwrap());
        assert!(message.contains("site.db"), "{message}");
        assert_eq!(heronry.total("heron"), PAGES);
    }
    heronry.assert_next_run_finishes_the_redesign();
}

#[test]
fn a_site_that_stalls_is_reported_and_keeps_its_results() {
    let heronry = Heronry::crawled("ReadTimeOut 1\nMaxNetErrors 4\nNetErrorDelayTime 0\nHoldBadHrefs 0");
    heronry.suffer(|path| {
        number(path)?;
        std::thread::sleep(Duration::from_secs(5));
        Some(Vec::new())
    });
    let crawl = heronry.run(&["-a"]);
    let log = String::from_utf8_lossy(&crawl.stderr);
    assert!(crawl.status.success() && log.contains(&format!("504 {}", heronry.site.url)), "{log}");
    assert_eq!(heronry.total("heron"), PAGES);
    heronry.redesign();
    heronry.assert_next_run_finishes_the_redesign();
}
