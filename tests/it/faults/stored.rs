//! The database and index that each release has left in `tests/stored/`, as `tests/stored/make` filled them.

use std::fs;
use std::path::Path;

use super::contents;
use crate::support::{POISK, Scratch, succeeded};

const HERON: &str = "http://fen.example/heron.html";

fn copy_of(release: &Path) -> Scratch {
    let scratch = Scratch::new();
    for (file, bytes) in contents(release) {
        match file.strip_prefix(release).unwrap().to_str().unwrap() {
            name @ ("indexer.conf" | "search.htm") => {
                scratch.write(name, &str::from_utf8(&bytes).unwrap().replace("/tmp/poisk-stored", "@DIR@"))
            }
            name => scratch.write_bytes(name, &bytes),
        };
    }
    scratch
}

fn assert_finds_all(scratch: &Scratch) {
    assert_eq!(scratch.search("q=waits"), [format!("{HERON} It stands and [waits].")]);
    for (query, count) in [
        ("fisher", 2),
        ("тростник+葦&t=wild&cat=01", 1),
        ("it&fl=birds", 1),
        ("swims", 1),
        ("booms", 1),
        ("wades", 0),
        ("welcome", 0),
        ("nests", 0),
    ] {
        assert_eq!(scratch.search(&format!("q={query}")).len(), count, "{query}");
    }
}

fn assert_has_the_record(scratch: &Scratch) {
    let sql = |query: &str| scratch.indexer(&["-v2", &format!("--exec={query}")]);
    assert_eq!(sql("SELECT qwords FROM qtrack ORDER BY rec_id LIMIT 2"), "qwords\nwaits\nswims\n");
    assert_eq!(sql("SELECT name FROM categories"), "name\nWildlife\n");
    assert_eq!(sql("SELECT doc_access FROM url WHERE url LIKE '%rota.html'"), "doc_access\nann\n");
    assert!(scratch.indexer(&["-I", "-s404"]).contains("lost.html http://fen.example/reed.html"));

    for (command, expected) in [
        (&["show", "fen", HERON, "--original"][..], "<title>Heron</title><p>It stands and waits.\n"),
        (&["show", "fen", HERON, "1", "--original"], "<title>Heron</title><p>It wades.\n"),
        (&["diff", "fen", HERON], "wades"),
        (&["removed", "fen"], "mink.html"),
        (&["log", "fen"], "heron.html"),
    ] {
        let printed = succeeded(scratch.command(POISK).arg("archive").args(command).output().unwrap());
        assert!(printed.contains(expected), "{command:?}: {printed}");
    }
}

#[test]
fn the_files_of_every_release_open() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored");
    assert!(stored.join(env!("CARGO_PKG_VERSION")).exists(), "run tests/stored/make");
    let releases = fs::read_dir(&stored).unwrap().map(|entry| entry.unwrap().path());
    for release in releases.filter(|path| path.is_dir()) {
        println!("{}", release.display());
        let scratch = copy_of(&release);
        // A change of format without a new version number fails here.
        if release.ends_with(env!("CARGO_PKG_VERSION")) {
            assert_eq!(scratch.search("q=swims").len(), 1);
        }
        scratch.indexer(&["--index"]);
        assert_finds_all(&scratch);
        assert_has_the_record(&scratch);

        fs::remove_dir_all(scratch.dir().join("poisk.db.index")).unwrap();
        scratch.indexer(&["--index"]);
        assert_finds_all(&scratch);

        scratch.write("site/heron.html", "<title>Heron</title><p>It flies.");
        scratch.indexer(&["-a", "-u", HERON]);
        assert_eq!(scratch.search("q=flies").len(), 1);
    }
}
