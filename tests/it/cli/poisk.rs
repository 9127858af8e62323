//! `poisk`'s command line, and the way from mnoGoSearch that the manual describes.

use super::run;
use crate::support::{INDEXER, POISK, Scratch};

#[test]
fn a_faulty_command_line_says_what_is_wanted() {
    let scratch = Scratch::new();
    for (arguments, expected) in [
        (&["chek"][..], "did you mean check?"),
        (&["init", "dir"], "init needs --site"),
        (&["check", "--to", "x"], "--to DBADDR is out of place"),
        (&["migrate", "--to", "oracle://ann:secret@h/d"], "--to: 'oracle' is not a supported"),
    ] {
        let ended = run(scratch.command(POISK).args(arguments), "");
        assert!(
            ended.code == 1 && ended.log.contains(expected) && !ended.log.contains("secret"),
            "{ended:?}"
        );
    }
    assert!(run(&mut scratch.command(POISK), "").out.starts_with("Usage: poisk try"));
}

#[test]
fn migrated_documents_are_searchable_before_any_crawl() {
    let scratch = Scratch::new();
    scratch.write("old.db", "");
    scratch.write("indexer.conf", "DBAddr sqlite3://@DIR@/old.db/\nServer http://fen.example/\n");
    let old_tables = "CREATE TABLE urlinfo (url_id INT, sname TEXT, sval TEXT);\n\
        CREATE TABLE bdicti (url_id INT);\n\
        CREATE TABLE url (rec_id INTEGER PRIMARY KEY, url TEXT, status INT, next_index_time INT, crc32 INT, seed INT);\n\
        INSERT INTO urlinfo VALUES (7, 'title', 'Grey heron');\n\
        INSERT INTO url VALUES (7, 'http://fen.example/heron', 200, 0, 0, 0);\n";
    let made = run(scratch.command(INDEXER).arg("-Q"), old_tables);
    assert_eq!(made.code, 0, "{made:?}");
    assert!(run(scratch.command(INDEXER).arg("-S"), "").log.contains("poisk migrate"));

    let new = format!("sqlite3://{}/var/new.db/", scratch.dir().display());
    let ended = run(scratch.command(POISK).args(["migrate", "--to", &new]), "");
    assert!(ended.out.contains("documents 1,") && ended.out.contains(&format!("DBAddr {new}")), "{ended:?}");
    scratch
        .write("search.htm", &format!("<!--variables\nDBAddr {new}\n-->\n<!--res-->\n$(URL)\n<!--/res-->\n"));
    assert_eq!(scratch.search("q=heron"), ["http://fen.example/heron"]);
}
