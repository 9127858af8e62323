//! Adding, removing and resetting.

use std::fs::File;
use std::sync::{Arc, Mutex};

use super::{Server, Setup};
use crate::support::{Daemon, INDEXER, POISK, reply, succeeded, wait_until};

pub fn an_added_file_survives_every_run(server: &Server) {
    let archives = "Archive staff\nAccess ann\nServer @SITE@/staff/\nArchive a\nCollectDocuments size 1\nServer @SITE@/a/";
    let setup = Setup::new(server, &format!("Period 0\nMaxDocSize 99\n{archives}"));
    setup.scratch.write("note", "<title>Note</title>otter");
    setup.poisk("archive add a note --url @SITE@/a/note --type text/html");
    setup.poisk("archive add a note --url https://example.invalid/note.html");
    setup.poisk("archive add staff note --type text/html");
    setup.scratch.indexer(&["-am"]);
    setup.scratch.indexer(&["-ai", "-u", &format!("{}/a/note", setup.site.url)]);
    setup.poisk("archive reprocess a");
    assert!(!setup.asked().contains(&"/a/note".into()));
    assert_eq!(setup.found("otter"), ["/a/note", "https://example.invalid/note.html"]);
    assert_eq!(setup.columns("archive documents staff", &[4]), ["Note"]);
    assert!(setup.poisk("archive show a @SITE@/a/note --metadata").contains("title: Note\n"));

    setup.scratch.write("large.txt", &"x".repeat(100));
    for (arguments, message) in [
        ("note --url @SITE@/a/x --type image/png", "image/png"),
        ("note --url @SITE@/staff/x.html", "in another archive"),
        ("note --url javascript:alert(1)", "can't use the URL"),
        ("large.txt", "MaxDocSize"),
        ("missing", "missing: No such file"),
    ] {
        assert!(setup.error(&format!("archive add a {arguments}")).contains(message), "{arguments}");
    }
    assert!(setup.poisk("why @SITE@/a/x").contains("no link or sitemap"));
    setup.configure(&format!("NoIndexIf body *otter*\n{archives}"));
    setup.poisk("archive reprocess a");
    assert_eq!(setup.counts(), ["staff 1 0", "a 2 0"]);
}

pub fn a_removed_document_stays_out_until_it_is_restored(server: &Server) {
    let gate = Arc::new(Mutex::new(()));
    let waiting = Arc::clone(&gate);
    let setup = Setup::answering(server, "Robots no\nKeepVersions yes\nServer @SITE@/", move |_, _| {
        drop(waiting.lock());
        reply(200, &["Content-Type: text/plain"], format!("otter {}", fastrand::u64(..)))
    });
    setup.page("/", "home", &["a"]);
    setup.poisk("archive gather");
    setup.poisk("archive gather");
    assert_eq!(setup.counts(), ["default 2 1"]);
    assert!(setup.error("archive remove default @SITE@/a").contains("--yes"));
    assert!(setup.error("archive remove default @SITE@/typo --yes").contains("has no document"));
    assert!(setup.error("archive restore default @SITE@/a").contains("was not removed"));

    // It is removed while a run is fetching it.
    let closed = gate.lock().unwrap();
    setup.asked();
    let mut run = Daemon(setup.scratch.command(INDEXER).arg("-a").spawn().unwrap());
    wait_until("the request", || setup.asked().contains(&"/a".into()));
    setup.poisk("archive remove default @SITE@/a --yes");
    drop(closed);
    assert!(run.0.wait().unwrap().success());
    assert_eq!(setup.counts(), ["default 1 0"]);

    setup.poisk("archive reset default --yes");
    setup.scratch.indexer(&["-am"]);
    assert!(setup.found("otter").is_empty() && !setup.asked().contains(&"/a".into()));
    assert_eq!(setup.columns("archive removed default", &[1]), ["@SITE@/a"]);
    assert!(setup.poisk("why @SITE@/a").contains("removed by hand"));

    setup.poisk("archive restore default @SITE@/a");
    setup.scratch.indexer(&[]);
    assert_eq!(setup.found("otter"), ["/a"]);
}

pub fn a_reset_empties_one_archive_and_asks_first(server: &Server) {
    let setup = Setup::new(
        server,
        "Server @SITE@/b/\nArchive a\nKeepVersions yes\nKeepOriginals yes\nServer @SITE@/a/",
    );
    setup.page("/b/", "otter", &[]);
    for text in ["otter 1", "otter 2"] {
        setup.page("/a/", text, &[]);
        setup.poisk("archive gather");
    }
    assert!(setup.error("archive reset a").contains("documents 1, earlier versions 1"));
    let drop = setup.scratch.command(INDEXER).args(["--drop", "--archive", "a"]).output().unwrap();
    assert!(!drop.status.success());
    assert_eq!(setup.found("otter"), ["/a/", "/b/"]);

    setup.poisk("archive reset a --yes");
    assert_eq!(setup.found("otter"), ["/b/"]);
    assert_eq!(setup.columns("archive list", &[0, 1, 2, 3])[1], "a 0 0 0 B");
    assert!(crate::databases::servers::sql(&setup.database, "SELECT owner FROM poisk_original").is_empty());
}

#[test]
#[ignore = "needs util-linux's script"]
fn on_a_terminal_only_a_yes_destroys_data() {
    let setup = Setup::new(&Server::sqlite(), "Server @SITE@/");
    setup.page("/", "otter", &["a"]);
    setup.page("/a", "otter too", &[]);
    setup.poisk("archive gather");
    let answer = |command: &str, typed: &str| {
        let keys = File::open(setup.scratch.write("keys", typed)).unwrap();
        let line = format!("'{POISK}' archive {command}");
        succeeded(
            setup.scratch.command("script").args(["-qec", &line, "/dev/null"]).stdin(keys).output().unwrap(),
        )
    };
    for (command, left) in [(&*format!("remove default {}/a", setup.site.url), 1), ("reset default", 0)] {
        for typed in ["\n", "no\n", "yesterday\n"] {
            let shown = answer(command, typed);
            assert!(shown.contains("Go on? [y/N]") && shown.contains("Nothing was changed"), "{shown}");
        }
        assert_eq!(setup.found("otter").len(), left + 1);
        answer(command, "Y\n");
        assert_eq!(setup.found("otter").len(), left);
    }
}
