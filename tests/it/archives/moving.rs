//! Dumping, loading and deleting all that an archive keeps.

use std::collections::BTreeSet;

use super::{Server, Setup};
use crate::databases::servers::sql;
use crate::support::reply;

/// Two versions each of `/a/`, `/b/`, and `/a/gone`, whose row has gone; one file added, and one page removed.
fn filled(server: &Server) -> (Setup, String) {
    let keep = "KeepVersions yes\nKeepOriginals yes";
    let commands = format!("HoldBadHrefs 0\n{keep}\nServer @SITE@/b/\nArchive a\n{keep}\nServer @SITE@/a/");
    let setup = Setup::new(server, &commands);
    for text in ["alder", "birch"] {
        for path in ["/a/gone", "/a/secret", "/b/"] {
            setup.page(path, &format!("{text} {path}"), &[]);
        }
        setup.page("/a/", text, &["gone", "secret"]);
        setup.poisk("archive gather");
    }
    setup.serve("/a/gone", reply(404, &[], ""));
    setup.page("/a/", "birch", &["secret"]);
    setup.poisk("archive gather a --accept-losses");
    setup.scratch.indexer(&["--exec", "DELETE FROM url WHERE status = 404"]);
    setup.scratch.write("note.txt", "otter");
    setup.poisk("archive add a note.txt --url https://example.invalid/note.txt");
    setup.poisk("archive remove a @SITE@/a/secret --yes");
    assert_eq!(setup.counts(), ["default 1 1", "a 2 3"]);
    (setup, commands)
}

impl Setup {
    /// Moves it to a new database, through a dump.
    fn restore(&mut self, server: &Server, commands: &str) {
        self.scratch.write("dump.sql", &self.scratch.indexer(&["-Edump"]));
        self.database = server.new_database();
        self.configure(commands);
        self.search_in(&self.database);
        self.scratch.indexer(&["--restoredata", "-f", "dump.sql"]);
    }
}

pub fn a_dump_loses_nothing_that_was_stored(server: &Server) {
    let (mut setup, commands) = filled(server);
    sql(&setup.database, "UPDATE poisk_change SET gathered = 1000000000 WHERE gathered > 0");
    sql(&setup.database, "INSERT INTO categories (path, link, name) VALUES ('01', '', 'Birds')");
    sql(&setup.database, "INSERT INTO qtrack (qwords, qtime) VALUES ('heron', 2000000000)");
    sql(&setup.database, "INSERT INTO qinfo (q_id, name, value) SELECT rec_id, 'm', 'any' FROM qtrack");
    let state = |setup: &Setup| {
        let shown = [
            "versions a @SITE@/a/",
            "versions a @SITE@/a/gone",
            "diff default @SITE@/b/",
            "show a @SITE@/a/gone 1 --original",
            "show a https://example.invalid/note.txt --original",
            "removed a",
        ];
        let sizes = setup.columns("archive list", &[0, 1, 2, 3]);
        (shown.map(|line| setup.poisk(&format!("archive {line}"))), sizes, setup.found("otter"))
    };
    let before = state(&setup);
    let part = setup.scratch.indexer(&["-Edump", "--archive", "a", "-u", "%/gone"]);
    assert_eq!((part.matches("--seed").count(), part.matches("INTO poisk_version").count()), (2, 2));

    setup.restore(server, &commands);
    assert_eq!(state(&setup), before);
    assert_eq!(sql(&setup.database, "SELECT name FROM categories"), ["Birds"]);
    let query = "SELECT qwords FROM qtrack JOIN qinfo ON q_id = rec_id WHERE value = 'any'";
    assert_eq!(sql(&setup.database, query), ["heron"]);

    setup.asked();
    setup.poisk("archive gather");
    assert!(!setup.asked().contains(&"/a/secret".into()));
    assert_eq!(state(&setup), before);
    setup.page("/a/", "cedar", &[]);
    setup.poisk("archive gather a");
    assert_eq!(setup.columns("archive versions a @SITE@/a/", &[0]), ["3", "2", "1"]);
}

pub fn a_dump_keeps_what_links_say(server: &Server) {
    let commands = "IndexLinkText yes\nCollectLinks yes\nServer page @SITE@/\nServer @SITE@/fen/reed\n\
                    Access ann\nServer page @SITE@/staff";
    let mut setup = Setup::new(server, commands);
    for (path, links) in [
        ("/", "<a href=/fen/heron>fisher</a> <a href=/fen/reed></a> <a href=/fen/gone></a>"),
        ("/staff", "<a href=/fen/heron>nest</a>"),
        ("/fen/reed", "<a href=heron></a> <a href=gone></a>"),
        ("/fen/heron", "It wades."),
    ] {
        setup.serve(path, reply(200, &["Content-Type: text/html"], format!("<p>{path} {links}")));
    }
    setup.poisk("archive gather");
    let state = |setup: &Setup| {
        let links = "SELECT source.url, target.url, weight FROM links JOIN url AS source ON source.rec_id = ot \
                     JOIN url AS target ON target.rec_id = k ORDER BY 1, 2";
        let printed =
            ["why --offline @SITE@/fen/heron", "report broken-links --csv"].map(|it| setup.poisk(it));
        let sorted = |text: &str| text.lines().map(str::trim).map(String::from).collect::<BTreeSet<_>>();
        let linked = printed[0].lines().find(|line| line.starts_with("Linked from")).map(String::from);
        let referrers = sorted(&setup.scratch.indexer(&["-I"]));
        (
            linked,
            sorted(&printed[1]),
            referrers,
            sql(&setup.database, links),
            ["fisher", "nest"].map(|it| setup.found(it)),
        )
    };
    let before = state(&setup);
    assert!(before.0.as_ref().unwrap().ends_with("2 public pages, as \"fisher\""), "{before:?}");
    assert_eq!((before.1.len(), before.2.len(), before.3.len()), (3, 4, 6), "{before:?}");
    assert_eq!(before.4, [&["/", "/fen/heron"][..], &[]]);
    setup.restore(server, commands);
    assert_eq!(state(&setup), before);
}

#[test]
fn a_renamed_archive_keeps_the_versions_of_pages_that_have_gone() {
    let server = Server::sqlite();
    let (setup, commands) = filled(&server);
    setup.configure(&commands.replace("Archive a", "Archive renamed"));
    setup.scratch.indexer(&[]);
    assert_eq!(setup.counts(), ["default 1 1", "renamed 2 3"]);
}

pub fn deleting_takes_the_versions_and_lets_nothing_removed_back_in(server: &Server) {
    let (setup, _) = filled(server);
    setup.scratch.indexer(&["-Cw", "-u", "%/a/", "-s", "200-304"]);
    assert_eq!(setup.counts(), ["default 1 1", "a 1 2"]);
    setup.scratch.indexer(&["-Cw"]);
    assert_eq!(setup.counts(), ["default 0 0", "a 0 0"]);
    assert!(sql(&setup.database, "SELECT owner FROM poisk_original").is_empty());
    setup.scratch.indexer(&[]);
    assert_eq!(setup.found("birch"), ["/a/", "/b/"]);
}
