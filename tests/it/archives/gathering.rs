//! Runs: which archives, where to, how far, and what they leave in the log.

use std::sync::{Arc, Mutex};

use super::{Server, Setup};
use crate::support::{Daemon, POISK, reply, wait_until};

pub fn archives_share_a_database_and_a_flag_picks_one(server: &Server) {
    let setup = Setup::new(server, "Include d/*.conf\nServer @SITE@/");
    let news = "Archive news\nHTTPHeader 'User-Agent: Newsbot'\nDisallow *old*\nSchedule every 8 hours\n";
    setup.scratch.write("d/news.conf", &format!("{news}Server {}/news/", setup.site.url));
    setup.page("/", "otter home", &["old", "news/b"]);
    setup.page("/old", "otter old", &[]);
    setup.page("/news/", "otter news", &["old", "gone", "/elsewhere"]);
    setup.page("/news/b", "otter b", &[]);

    setup.scratch.indexer(&["--archive", "news"]);
    assert!(setup.site.take_requests().iter().all(|head| head.contains("Newsbot")));
    assert_eq!(setup.counts(), ["default 0 0", "news 1 0"]);
    assert_eq!(setup.log("news"), ["new /news/", "gone /news/gone"]);

    setup.scratch.indexer(&[]);
    assert_eq!(setup.found("otter"), ["/", "/news/", "/news/b", "/old"]);
    assert_eq!(setup.counts(), ["default 2 0", "news 2 0"]);
    setup.scratch.indexer(&[]);
    assert_eq!(setup.columns("archive runs news", &[1, 4, 5]), ["update finished 1", "update finished 2"]);
    assert!(setup.scratch.indexer(&["-S", "--archive", "news"]).contains(" 3\n"));
    assert!(setup.error("archive gather nwes").contains("did you mean news?"));

    // Only a whole gathering moves the schedule on.
    let last_and_next = || {
        let times = [4, 6].map(|column| setup.columns("archive list", &[column]).remove(0));
        times.map(|time| time.parse::<jiff::civil::DateTime>().unwrap())
    };
    setup.configure("Include d/*.conf");
    let [last, next] = last_and_next();
    assert!(next.duration_since(last).as_hours() < 1);
    setup.poisk("archive gather news");
    let [last, next] = last_and_next();
    assert_eq!((next.duration_since(last).as_secs() + 60) / 3600, 8);
    assert_eq!(setup.log("news --limit 2"), ["new /news/b", "gone /news/gone"]);
}

pub fn two_archives_gather_one_source_with_their_own_logins(server: &Server) {
    let own = server.new_database();
    let commands = format!(
        "Archive broken\nDBAddr sqlite3://@DIR@/indexer.conf/x.db/\nServer @SITE@/\n\
         Archive ann\nAuthBasic ann:a\nServer @SITE@/\nArchive bob\nDBAddr {own}\nAuthBasic bob:b\nServer @SITE@/"
    );
    let setup = Setup::answering(server, &commands, |_, head| {
        reply(200, &["Content-Type: text/plain"], if head.contains("YW5uOmE=") { "apple" } else { "birch" })
    });
    assert!(setup.error("archive gather").contains("indexer.conf"));
    assert_eq!((setup.found("apple").len(), setup.found("birch").len()), (1, 0));
    setup.search_in(&own);
    assert_eq!((setup.found("apple").len(), setup.found("birch").len()), (0, 1));
    assert!(setup.poisk("why @SITE@/ --archive bob").contains("birch"));
}

pub fn a_run_ends_at_its_archives_limits(server: &Server) {
    let commands = "CrawlerThreads 1\nRobots no\nArchive a\nRunMaxDocuments 3\nServer @SITE@/a/\n\
                    Archive b\nRunMaxBytes 2K\nServer @SITE@/b/\nArchive c\nRunMaxTime 1\nCrawlDelay 600\nServer @SITE@/c/";
    let setup = Setup::answering(server, commands, |path, _| {
        let next = path[3..].parse().unwrap_or(0) + 1;
        reply(200, &["Content-Type: text/html"], format!("<a href={next}>{path} {}</a>", "word ".repeat(220)))
    });
    setup.scratch.indexer(&[]);
    assert_eq!(setup.counts()[..2], ["a 3 0", "b 2 0"]);
    assert_eq!(setup.columns("archive list", &[5]), ["reached its limit"; 3]);
    setup.scratch.indexer(&["-n4"]);
    assert_eq!(setup.counts()[..2], ["a 6 0", "b 3 0"]);
}

pub fn the_log_and_progress_are_live_and_a_killed_run_shows(server: &Server) {
    let gate = Arc::new(Mutex::new(()));
    let (_closed, waiting) = (gate.lock().unwrap(), Arc::clone(&gate));
    let setup = Setup::answering(server, "Robots no\nServer @SITE@/", move |_, _| {
        drop(waiting.lock());
        Vec::new()
    });
    setup.page("/", "home", &["slow"]);
    setup.poisk("archive list");
    let start = || Daemon(setup.scratch.command(POISK).args(["archive", "gather"]).spawn().unwrap());
    let runs = || setup.poisk("archive runs default");

    let mut run = start();
    wait_until("an entry in the log", || setup.log("default") == ["new /"]);
    wait_until("the progress", || setup.columns("archive runs default", &[3, 4, 5]) == ["running 1 2"]);
    assert!(setup.error("archive reset default --yes").contains("stop that run first"));
    run.terminate();
    assert!(run.0.wait().unwrap().success());
    assert_eq!(setup.columns("archive runs default", &[4]), ["stopped"]);

    let mut run = start();
    wait_until("the second run", || runs().contains("running"));
    run.0.kill().unwrap();
    wait_until("its end to show", || runs().contains("killed"));
    assert_eq!(setup.log("default --run 1 --follow"), ["new /"]);
    assert!(setup.log("default --run 2").is_empty());
}

pub fn documents_follow_their_server_to_another_archive(server: &Server) {
    let setup = Setup::new(server, "Period 0\nKeepVersions yes\nServer @SITE@/");
    for text in ["first", "second"] {
        setup.page("/", text, &[]);
        setup.scratch.indexer(&[]);
    }
    setup.configure("Period 0\nArchive site\nServer @SITE@/");
    setup.scratch.indexer(&[]);
    assert_eq!(setup.counts(), ["site 1 1"]);

    setup.configure("Archive other\nServer @SITE@/other/");
    setup.scratch.indexer(&[]);
    assert!(setup.found("second").is_empty());
}

#[test]
fn a_setting_below_its_archives_last_server_is_pointed_out() {
    let commands = "Archive a\nCrawlDelay 1\nServer @SITE@/a/\nCrawlDelay 2\nKeepVersions yes\nArchive b\nServer @SITE@/b/";
    let report = Setup::new(&Server::sqlite(), commands).output("check").stdout;
    let report = String::from_utf8(report).unwrap();
    let notes = Vec::from_iter(report.lines().filter(|line| line.contains("has no effect")));
    assert!(notes.len() == 1 && notes[0].contains("indexer.conf:5"), "{report}");
}

#[test]
fn an_archive_inherits_no_credential() {
    let above =
        "Robots no\nHTTPHeader \"X-Api-Key: heron\"\nHTTPHeader \"User-Agent: Otter\"\nProxyAuthBasic a:b";
    let archives = "AuthBasic a:b\nHTTPHeader \"Cookie: a=b\"\nArchive a\nServer @SITE@/a/\nEndArchive";
    let setup = Setup::new(&Server::sqlite(), "");
    let proxied = format!("Archive b\nProxy {}\nServer http://b.invalid/\nEndArchive", setup.site.url);
    setup.configure(&format!("{above}\n{archives}\n{proxied}\nServer @SITE@/own/"));
    setup.scratch.indexer(&[]);
    let heads = setup.site.take_requests();
    assert_eq!(heads.len(), 3);
    for head in heads.iter().map(|head| head.to_lowercase()) {
        let is_own = head.starts_with("get /own/");
        assert_eq!(
            ["x-api-key", "authorization", "cookie"].map(|name| head.contains(name)),
            [is_own; 3],
            "{head}"
        );
        assert!(head.contains("user-agent: otter"));
    }
}
