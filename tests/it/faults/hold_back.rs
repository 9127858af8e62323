//! A run that would empty a source.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Heronry, PAGES, TEMPLATE, failed, html, number};
use crate::databases::servers::{Server, sql};
use crate::support::{INDEXER, Scratch, reply, wait_until};

fn gone(path: &str) -> Option<Vec<u8>> {
    number(path).map(|_| reply(404, &[], ""))
}

fn gone_below(end: usize) -> impl Fn(&str) -> Option<Vec<u8>> {
    move |path| number(path).filter(|&number| number < end).and(gone(path))
}

fn maintenance(path: &str) -> Option<Vec<u8>> {
    number(path).map(|_| html("<p>Down for maintenance"))
}

fn empty(path: &str) -> Option<Vec<u8>> {
    number(path).map(|_| html(""))
}

fn noindex(path: &str) -> Option<Vec<u8>> {
    number(path).map(|_| html("<meta name=robots content=noindex><p>A heron"))
}

fn one_canonical_address(path: &str) -> Option<Vec<u8>> {
    number(path).map(|it| html(&format!("<link rel=canonical href=/0.html><p>A heron on nest{it}")))
}

fn stray_robots_rule(path: &str) -> Option<Vec<u8>> {
    (path == "/robots.txt").then(|| reply(200, &[], "User-agent: *\nDisallow: /\n"))
}

impl Heronry {
    #[track_caller]
    fn assert_holds_back(&self, arguments: &[&str]) -> String {
        let message = failed(self.run(arguments));
        assert!(message.contains("indexer --accept-losses") && message.contains(&self.site.url), "{message}");
        message
    }

    /// A page that several have become can't be told from an edit until its second copy comes.
    #[track_caller]
    fn assert_nearly_whole(&self) {
        assert!(self.total("heron") >= PAGES - 1);
    }
}

fn assert_held_healed_and_confirmed(heronry: &Heronry, fault: fn(&str) -> Option<Vec<u8>>) {
    heronry.suffer(fault);
    heronry.assert_holds_back(&["-a"]);
    heronry.assert_holds_back(&[]);
    heronry.assert_nearly_whole();

    heronry.recover();
    heronry.scratch.indexer(&[]);
    heronry.assert_nearly_whole();
    heronry.scratch.indexer(&["-a"]);
    assert_eq!(heronry.total("heron"), PAGES);

    heronry.suffer(fault);
    heronry.assert_holds_back(&["-a"]);
    heronry.scratch.indexer(&["--accept-losses"]);
    assert!(heronry.total("heron") <= 1);
    heronry.scratch.indexer(&["-a"]);
}

macro_rules! faults {
    ($($name:ident: $fault:expr,)*) => {$(
        #[test]
        fn $name() {
            assert_held_healed_and_confirmed(&Heronry::crawled("HoldBadHrefs 0\nDetectClones yes"), $fault);
        }
    )*};
}

faults! {
    missing_pages_are_held_back: gone,
    forbidden_pages_are_held_back: |_| Some(reply(403, &[], "")),
    redirects_are_held_back: |path| number(path).map(|_| reply(302, &["Location: /login"], "")),
    a_maintenance_page_is_held_back: maintenance,
    a_login_page_that_names_the_address_is_held_back:
        |path| number(path).map(|it| html(&format!("<p>Log in to see {path} (request {})", 70_000 + it))),
    empty_pages_are_held_back: empty,
    pages_with_only_their_titles_left_are_held_back:
        |path| number(path).map(|it| html(&format!("<title>Nest {it}</title><div id=app></div>"))),
    noindex_is_held_back: noindex,
    one_canonical_address_for_all_is_held_back: one_canonical_address,
    a_stray_robots_rule_is_held_back: stray_robots_rule,
}

fn assert_holds_back_on(server: &Server) {
    for fault in [gone, maintenance] {
        let heronry = Heronry::crawled_into(&server.new_database(), "");
        assert_held_healed_and_confirmed(&heronry, fault);
    }
    let heronry = Heronry::crawled_into(&server.new_database(), "");
    heronry.suffer(gone_below(5));
    heronry.scratch.indexer(&["-a"]);
    assert_eq!(heronry.total("heron"), PAGES - 5);
}

#[test]
#[ignore = "needs Debian's postgresql"]
fn losses_are_held_back_on_postgresql() {
    assert_holds_back_on(&Server::postgresql());
}

#[test]
#[ignore = "needs Debian's mariadb-server"]
fn losses_are_held_back_on_mariadb() {
    assert_holds_back_on(&Server::mariadb());
}

/// With `commands` and a template for the same database.
fn installation(commands: &str) -> Scratch {
    let scratch = Scratch::new();
    let databases = "DBAddr sqlite3://@DIR@/one.db/\nDBAddr sqlite3://@DIR@/two.db/";
    scratch.write("indexer.conf", &format!("{databases}\n{commands}\n"));
    scratch.write("search.htm", &format!("<!--variables\n{databases}\n-->\n{TEMPLATE}"));
    scratch
}

#[test]
fn an_unmounted_folder_is_held_back_from_a_hundred_documents_in_any_number_of_databases() {
    let scratch = installation("Server file://@DIR@/large/\nServer file://@DIR@/small/");
    for (folder, count) in [("large", 100), ("small", 99)] {
        (0..count)
            .for_each(|it| drop(scratch.write(&format!("{folder}/in/{it}.txt"), &format!("{folder} {it}"))));
    }
    scratch.indexer(&[]);
    let rename = |from, to| std::fs::rename(scratch.dir().join(from), scratch.dir().join(to)).unwrap();
    rename("large/in", "away");
    rename("small", "elsewhere");
    let conf = std::fs::read_to_string(scratch.dir().join("indexer.conf")).unwrap();
    scratch.write("indexer.conf", &format!("Section body 1 99\nHrefOnly *.pdf\n{conf}"));
    let message = failed(scratch.command(INDEXER).arg("-a").output().unwrap());
    assert!(message.contains("/large/ would lose 100 of its 100 documents"), "{message}");
    assert_eq!([&scratch.search("q=large")[0], &scratch.search("q=small")[0]], ["100", "0"]);

    rename("away", "large/in");
    scratch.write("large/in/new.txt", "large and new");
    scratch.indexer(&[]);
    assert_eq!(scratch.search("q=large")[0], "101");
}

#[test]
fn an_emptied_table_is_held_back() {
    let server = Server::sqlite();
    let posts = server.new_database();
    let rows = Vec::from_iter((0..PAGES).map(|it| format!("({it}, 'heron nest{it}')"))).join(",");
    sql(&posts, &format!("CREATE TABLE posts (id INT, body TEXT); INSERT INTO posts VALUES {rows}"));
    let query = "HTDBQuery \"SELECT id, body FROM posts --!!!PKW!!!--\" id";
    let scratch = installation(&format!("HTDBAddr {posts}\n{query}\nServer htdb:/"));
    scratch.indexer(&[]);
    sql(&posts, "DELETE FROM posts");
    assert!(failed(scratch.command(INDEXER).arg("-a").output().unwrap()).contains("--accept-losses"));
    assert_eq!(scratch.search("q=heron")[0], PAGES.to_string());
}

#[test]
fn a_redesign_and_a_small_loss_go_through() {
    let heronry = Heronry::crawled("HoldBadHrefs 0");
    heronry.redesign();
    heronry.scratch.indexer(&["-a"]);
    assert_eq!((heronry.total("heron"), heronry.total("egret")), (0, PAGES));

    heronry.suffer(|path| gone_below(10)(path).or(maintenance(path).filter(|_| number(path) < Some(30))));
    heronry.scratch.indexer(&["-a"]);
    assert_eq!((heronry.total("heron"), heronry.total("maintenance")), (PAGES - 30, 20));
    assert_eq!(heronry.scratch.indexer(&["-v2", "--exec=SELECT COUNT(*) AS n FROM url"]), "n\n111\n");
}

#[test]
fn a_page_that_the_operator_names_goes_at_once() {
    let heronry = Heronry::crawled("Period 0");
    heronry.suffer(gone_below(1));
    heronry.scratch.indexer(&["-am", "-u", "%/0.html"]);
    assert_eq!(heronry.total("heron"), PAGES - 1);
}

#[test]
fn what_the_operator_asks_for_is_not_held_back() {
    for commands in [
        "Disallow *.html",
        "HrefOnly *.html",
        "Index no",
        "NoIndexIf body *heron*",
        "CheckOnly *.html",
        "Section title 1 64",
        "Section url 1 64",
        "IgnoreSelector p",
        "UseRemoteContentType no\nAddType image/png *.html",
    ] {
        let heronry = Heronry::crawled("");
        // Pages that change by themselves must not stand in the way.
        heronry.suffer(|path| number(path).map(|it| html(&format!("<p>A heron on nest{it} today"))));
        heronry.configure(commands);
        heronry.scratch.indexer(&["-am"]);
        assert_eq!(heronry.total("heron"), 0, "{commands}");
    }
    let heronry = Heronry::crawled("MaxLoss 100");
    heronry.suffer(gone);
    heronry.scratch.indexer(&["-a"]);
    assert_eq!(heronry.total("heron"), 0);
}

#[test]
fn an_edit_explains_the_loss_of_a_reply_that_has_not_changed() {
    let heronry = Heronry::crawled("");
    heronry.configure("Mime text/html text/plain true");
    heronry.scratch.indexer(&["-am"]);
    assert_eq!(heronry.total("heron"), 0);
}

#[test]
fn beginning_to_obey_robots_is_not_held_back() {
    for fault in [noindex, stray_robots_rule] {
        let heronry = Heronry::crawled("Robots no");
        heronry.suffer(fault);
        heronry.configure("");
        heronry.scratch.indexer(&["-a"]);
        assert_eq!(heronry.total("heron"), 0);
    }
}

#[test]
fn an_edit_excuses_no_loss_that_it_does_not_explain() {
    let unrelated = "Section body 2 99\nSection meta.author 3 64\nHrefOnly *.pdf\nNoIndexIf body *stork*";
    let pictures = |path: &str| number(path).map(|_| reply(200, &["Content-Type: image/png"], "heron"));
    for fault in [gone, maintenance, empty, noindex, one_canonical_address, stray_robots_rule, pictures] {
        let heronry = Heronry::crawled("");
        heronry.suffer(fault);
        heronry.configure(unrelated);
        heronry.assert_holds_back(&["-a"]);
        heronry.assert_nearly_whole();
    }
}

#[test]
fn nor_does_a_new_server_line() {
    let heronry = Heronry::crawled("");
    heronry.suffer(empty);
    let Heronry { scratch, site, database, .. } = &heronry;
    scratch.write("indexer.conf", &format!("DBAddr {database}\nRealm {}/*\n", site.url));
    heronry.assert_holds_back(&["-a"]);
    assert_eq!(heronry.total("heron"), PAGES);
}

#[test]
fn an_edit_confirms_nothing_but_a_deletion_ends_the_matter() {
    let heronry = Heronry::crawled("");
    heronry.suffer(gone);
    heronry.configure("HrefOnly *.pdf");
    heronry.assert_holds_back(&["-a"]);
    heronry.suffer(maintenance);
    heronry.configure("HrefOnly *.doc");
    heronry.assert_holds_back(&[]);
    heronry.assert_nearly_whole();

    heronry.scratch.indexer(&["-Cw"]);
    heronry.scratch.indexer(&[]);
    assert_eq!(heronry.total("heron"), 0);
}

#[test]
fn an_edit_to_an_archive_excuses_only_its_own_losses() {
    let heronry = Heronry::crawled("Archive own");
    heronry.configure("Archive other\nHrefOnly *.html\nServer file://@DIR@/none/\nArchive own");
    heronry.suffer(maintenance);
    heronry.assert_holds_back(&["-a"]);
    heronry.recover();
    heronry.scratch.indexer(&["-a"]);
    assert_eq!(heronry.total("heron"), PAGES);

    heronry.configure("Archive own\nHrefOnly *.html");
    heronry.scratch.indexer(&["-a"]);
    assert_eq!(heronry.total("heron"), 0);
}

#[test]
fn limited_runs_let_nothing_through_in_slices() {
    for (fault, size, runs) in [(gone as fn(&str) -> _, "9", 15), (maintenance, "1", 12)] {
        let heronry = Heronry::crawled("Period 0");
        heronry.suffer(fault);
        (0..runs).for_each(|_| drop(heronry.run(&["-n", size])));
        // Runs within one second may revisit the same pages, and fewer than ten losses only wait.
        heronry.assert_holds_back(&["-n", "20"]);
        heronry.assert_nearly_whole();
    }
}

#[test]
fn documents_that_come_due_in_turns_are_held_back_after_a_few() {
    let heronry = Heronry::crawled("");
    heronry.suffer(gone);
    for turn in 0..8 {
        let due = format!("--exec=UPDATE url SET next_index_time = 0 WHERE rec_id % 30 = {}", turn + 2);
        heronry.scratch.indexer(&[&due]);
        heronry.run(&[]);
    }
    heronry.assert_holds_back(&[]);
    assert_eq!(heronry.total("heron"), PAGES - 8);
}

#[test]
fn crawlers_that_share_the_work_hold_back_together() {
    let heronry = Heronry::crawled("Period 0");
    heronry.suffer(gone);
    for crawler in [0; 4].map(|_| heronry.start(&["-n", "30"])) {
        crawler.wait_with_output().unwrap();
    }
    heronry.assert_holds_back(&[]);
    assert_eq!(heronry.total("heron"), PAGES);
}

#[test]
fn what_a_killed_run_saw_is_asked_again_before_it_is_believed() {
    let heronry = Heronry::crawled("");
    let asked = AtomicUsize::new(0);
    heronry.suffer(move |path| {
        if asked.fetch_add(1, Ordering::Relaxed) > 20 {
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        gone(path)
    });
    let mut killed = heronry.start(&["-a"]);
    let staged = || heronry.scratch.indexer(&["-v2", "--exec=SELECT url_id FROM poisk_loss"]).lines().count();
    wait_until("losses to be staged", || staged() > 10);
    killed.kill().unwrap();
    killed.wait().unwrap();

    heronry.recover();
    heronry.scratch.indexer(&[]);
    assert_eq!(heronry.total("heron"), PAGES);
}
