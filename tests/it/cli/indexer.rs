//! `indexer`'s flags, prompts and reports.

use super::{Ended, run};
use crate::support::{INDEXER, Scratch, Site, reply};

/// A start page with links to `/a`, `/b` and the missing `/lost`.
struct Installation {
    scratch: Scratch,
    site: Site,
}

impl Installation {
    fn new() -> Self {
        let site = Site::start(|path, _| match path {
            "/" => {
                reply(200, &["Content-Type: text/html"], "<a href=a>a</a> <a href=b>b</a> <a href=lost>c</a>")
            }
            "/a" | "/b" | "/unlinked" => reply(200, &["Content-Type: text/plain"], format!("heron {path}")),
            _ => reply(404, &[], ""),
        });
        let scratch = Scratch::new();
        scratch.write("indexer.conf", &format!("Robots no\nAuthBasic ann:secret\nServer {}/\n", site.url));
        Self { scratch, site }
    }

    fn crawled() -> Self {
        let installation = Self::new();
        installation.scratch.indexer(&[]);
        installation.site.take_requests();
        installation
    }

    fn indexer(&self, arguments: &[&str], input: &str) -> Ended {
        run(self.scratch.command(INDEXER).args(arguments), &input.replace("@SITE@", &self.site.url))
    }

    fn paths(&self) -> Vec<String> {
        let rows = self.scratch.indexer(&["-v2", "--exec", "SELECT url FROM url ORDER BY url"]);
        rows.lines().skip(1).map(|url| url.replace(&self.site.url, "")).collect()
    }

    fn requested(&self) -> Vec<String> {
        self.site.take_requests().iter().map(|head| head.split(' ').nth(1).unwrap().into()).collect()
    }
}

#[test]
fn a_good_crawl_is_silent_under_cron_and_logs_each_url_when_asked() {
    let installation = Installation::new();
    assert_eq!(installation.indexer(&[], ""), Ended { code: 0, out: String::new(), log: String::new() });
    let log = installation.indexer(&["-a", "-v6"], "").log;
    assert!(log.contains(&format!("{}/lost", installation.site.url)) && !log.contains("secret"), "{log}");
    assert_eq!(installation.indexer(&["-al", "-v6"], "").log, "");
}

#[test]
fn an_error_names_its_line_even_with_no_log_and_nothing_is_fetched() {
    let installation = Installation::new();
    installation.scratch.write("bad.conf", "Include indexer.conf\nMaxHops $(hops)\n");
    let ended = installation.indexer(&["-l", "--set=hops=many", "bad.conf"], "");
    assert_eq!((ended.code, &*ended.log), (1, "bad.conf:2: 'many' is not a whole number\n"));
    for arguments in [&["-Z"][..], &["-s", "4xx"], &["-D2"], &["-if", "missing"], &["a.conf", "b.conf"]] {
        let ended = installation.indexer(arguments, "");
        assert!(ended.code == 1 && ended.log.starts_with("indexer: "), "{ended:?}");
    }
    assert!(installation.requested().is_empty());
}

#[test]
fn statistics_and_referrers_keep_the_form_that_scripts_read() {
    let Installation { scratch, site } = Installation::crawled();
    let expected = "
          Database statistics [2099-05-01 00:00:00]

    Status    Expired      Total
   -----------------------------
       200          3          3 OK
       404          1          1 Not found
   -----------------------------
     Total          4          4

";
    assert_eq!(scratch.indexer(&["-S", "-j", "2099-05"]), expected);
    assert_eq!(
        scratch.indexer(&["-Is400-499"]),
        format!("\n          URLs and referers \n\n404 {0}/lost {0}/\n", site.url)
    );
}

#[test]
fn deleting_needs_yes_in_capitals() {
    let installation = Installation::crawled();
    for answer in ["", "yes\n"] {
        assert!(
            installation.indexer(&["-C"], answer).out.ends_with("poisk.db/\nAre you sure?(YES/no)Canceled\n")
        );
    }
    assert!(installation.indexer(&["-Cs404"], "YES\n").out.ends_with("Deleting...Done\n"));
    assert_eq!(installation.paths(), ["/", "/a", "/b"]);
}

#[test]
fn a_list_names_what_is_marked_deleted_or_queued_and_an_empty_one_nothing() {
    let installation = Installation::crawled();
    installation.indexer(&["-af", "-"], "# none\n");
    installation.indexer(&["-aif", "-"], "");
    installation.indexer(&["-Cwf", "-"], "\n");
    assert_eq!((installation.requested().len(), installation.paths().len()), (0, 4));

    installation.indexer(&["-af", "-"], "\u{feff}%/a\r\n");
    assert_eq!(installation.requested(), ["/a"]);
    installation.indexer(&["-if", "-"], "@SITE@/unlinked\n");
    assert_eq!(installation.requested(), ["/unlinked"]);
    installation.indexer(&["-Cwf", "-"], &("%/none\n".repeat(2000) + "%/b\n"));
    assert_eq!(installation.paths(), ["/", "/a", "/lost", "/unlinked"]);
}

#[test]
fn an_inserted_url_is_crawled_however_it_is_spelled() {
    let installation = Installation::crawled();
    installation.indexer(&["-iu", &format!("{}/a/../new page#top", installation.site.url)], "");
    assert_eq!(installation.requested(), ["/new%20page"]);
}

#[test]
fn only_a_live_indexer_holds_the_pid_file() {
    let installation = Installation::new();
    let path = installation.scratch.write("indexer.pid", "1\n");
    let held = std::fs::File::open(&path).unwrap();
    held.lock().unwrap();
    let ended = installation.indexer(&["-b"], "");
    assert!(ended.code == 1 && ended.log.contains("another indexer is running"), "{ended:?}");
    held.unlock().unwrap();
    assert_eq!(installation.indexer(&["-b"], "").code, 0);
    assert!(!path.exists());
}

#[test]
fn dropping_removes_the_index_and_can_be_repeated() {
    let installation = Installation::crawled();
    let index = installation.scratch.dir().join("poisk.db.index");
    assert!(index.exists());
    installation.scratch.indexer(&["-Edrop"]);
    installation.scratch.indexer(&["--drop"]);
    assert!(!index.exists() && installation.indexer(&["-S"], "").log.contains("-Ecreate"));
}

#[test]
fn a_server_table_can_live_in_the_search_database() {
    let installation = Installation::new();
    let commands = "Robots no\nServerTable sqlite3://@DIR@/poisk.db/sites?srvinfo=settings\n";
    installation.scratch.write("indexer.conf", commands);
    installation.scratch.indexer(&["-Ecreate"]);
    let script = "CREATE TABLE sites AS SELECT * FROM server;\nCREATE TABLE settings AS SELECT * FROM srvinfo;\n\
        INSERT INTO sites (rec_id, url, enabled, parent, command, ordre) VALUES (1, '@SITE@/', 1, 0, 'S', 1);\n\
        INSERT INTO settings (srv_id, sname, sval) VALUES (1, 'MaxHops', '0');\n";
    assert_eq!(installation.indexer(&["-Q"], script).code, 0);
    installation.scratch.indexer(&[]);
    assert_eq!(installation.requested(), ["/"]);
}

#[test]
fn the_configuration_is_printed_without_its_passwords() {
    let installation = Installation::new();
    installation.scratch.write("all.conf", "DBAddr pgsql://ann:secret@/find/\nInclude indexer.conf\n");
    let shown = installation.scratch.indexer(&["-Edumpconf", "all.conf"]);
    assert!(
        shown.contains("pgsql://ann:***@/find/")
            && shown.contains("\nRobots no\n")
            && !shown.contains("secret")
    );
}

#[test]
fn help_version_and_features_need_no_configuration() {
    let scratch = Scratch::new();
    assert!(scratch.indexer(&["-?"]).starts_with("Usage: indexer"));
    assert!(scratch.indexer(&["--version"]).contains(env!("CARGO_PKG_VERSION")));
    assert_eq!(scratch.indexer(&["-F", "have_o*e"]), "HAVE_ORACLE:no\n");
    assert_eq!(scratch.indexer(&["-F", "*https"]), "USE_HTTPS:yes\n");
}
