//! What a later visit does to a document.

use super::{Crawl, HTML, header};

const DATE: &str = "Sun, 13 Sep 2020 12:26:40 GMT";

fn indexed(commands: &str) -> Crawl {
    let crawl = Crawl::new(&format!("Robots no\n{commands}\nServer @SITE@/"));
    crawl.serve("/", 200, &[HTML, &format!("Last-Modified: {DATE}")], "heron");
    crawl.run(&[]);
    crawl.asked();
    crawl
}

#[test]
fn each_status_keeps_or_removes_the_words() {
    for (statuses, words) in [(&[204, 304, 408, 502][..], &["heron"][..]), (&[300, 307, 401, 410], &[])] {
        for &status in statuses {
            let crawl = indexed("");
            crawl.serve("/", status, &[HTML], "");
            crawl.run(&["-a"]);
            assert_eq!(crawl.statuses(), [format!("/ {status}")]);
            assert_eq!(crawl.words(), words, "{status}");
        }
    }
}

#[test]
fn a_refusal_of_the_operators_login_keeps_the_words() {
    let crawl = indexed("HoldBadHrefs 0\nAuthBasic ana:quince");
    crawl.serve("/", 401, &[], "");
    assert!(crawl.run(&["-a"]).contains("401"));
    assert_eq!(crawl.words(), ["heron"]);
}

#[test]
fn only_a_document_with_words_is_asked_for_conditionally() {
    let crawl = indexed("");
    let since = |arguments| {
        crawl.run(arguments);
        header(&crawl.site.take_requests()[0], "If-Modified-Since").map(String::from)
    };
    assert_eq!(since(&["-am"]), None);
    crawl.serve("/", 404, &[], "");
    assert_eq!(since(&["-a"]).as_deref(), Some(DATE));
    assert_eq!(since(&["-a"]), None);
}

#[test]
fn a_tag_stands_in_for_a_missing_date() {
    let crawl = Crawl::new("Robots no\nServer @SITE@/");
    crawl.serve("/", 200, &[HTML, "ETag: \"v1\""], "heron");
    crawl.run(&[]);
    crawl.run(&["-a"]);
    assert_eq!(header(&crawl.site.take_requests()[1], "If-None-Match"), Some("\"v1\""));
}

#[test]
fn a_row_goes_once_it_has_been_gone_for_hold_bad_hrefs() {
    let crawl = indexed("HoldBadHrefs 1h");
    let age = || crawl.sql("UPDATE url SET bad_since_time = bad_since_time - 7200");
    crawl.serve("/", 503, &[], "");
    crawl.run(&["-a"]);
    age();
    crawl.serve("/", 404, &[], "");
    crawl.run(&["-a"]);
    assert_eq!(crawl.statuses(), ["/ 404"]);
    age();
    crawl.run(&["-a"]);
    assert!(crawl.urls().is_empty());
}

#[test]
fn a_deleted_document_is_not_taken_again_in_the_same_run() {
    let crawl = Crawl::new("Robots no\nPeriod 0\nHoldBadHrefs 0\nServer @SITE@/lost\nServer @SITE@/");
    crawl.page("/", "", &["lost", "next"]);
    crawl.page("/next", "", &["lost", "/"]);
    crawl.run(&[]);
    assert_eq!(crawl.asked(), ["/", "/lost", "/next"]);
}

#[test]
fn skip_if_keeps_the_earlier_text_and_no_index_if_removes_it() {
    for (command, words, urls) in [("SkipIf", &["heron"][..], 1), ("NoIndexIf", &[], 2)] {
        let crawl = indexed(&format!("{command} body *closed*"));
        crawl.page("/", "closed today", &["news"]);
        crawl.run(&["-a"]);
        assert_eq!(crawl.words(), words);
        assert_eq!(crawl.urls().len(), urls);
    }
}

#[test]
fn a_date_with_the_wrong_weekday_or_a_zone_still_counts() {
    let crawl = Crawl::new("Server @SITE@/");
    crawl.serve("/", 200, &[HTML, "Last-Modified: Mon, 13 Sep 2020 14:26:40 +0200"], "heron");
    crawl.run(&[]);
    assert_eq!(crawl.sql("SELECT last_mod_time FROM url"), ["1600000000"]);
}

fn side_file(word: &str) -> String {
    format!("<metainfo><meta type='documentwide' key='kind'>{word}</meta></metainfo>")
}

#[test]
fn an_edited_side_file_is_noticed_and_is_no_document() {
    let crawl = Crawl::new("UseSideFiles yes\nServer file://@DIR@/www/");
    crawl.scratch.write("www/a.txt", "heron");
    crawl.scratch.write("www/b.txt", "otter");
    for word in ["bird", "wader"] {
        crawl.scratch.write("www/a.txt.sbm", &side_file(word));
        crawl.run(&["-a"]);
        assert_eq!(crawl.sql("SELECT sval FROM urlinfo WHERE sname = 'meta.kind'"), [word]);
    }
    assert_eq!(crawl.statuses(), ["/www/ 200", "/www/a.txt 200", "/www/b.txt 200"]);
}

#[test]
fn a_side_file_that_fails_keeps_its_words_and_one_that_is_gone_does_not() {
    let crawl = Crawl::new("UseSideFiles yes\nServer @SITE@/a.html");
    crawl.page("/a.html", "heron", &[]);
    for (status, words) in [(200, &["bird", "heron"][..]), (503, &["bird", "heron"]), (404, &["heron"])] {
        crawl.serve("/a.html.sbm", status, &[], &side_file("bird"));
        crawl.run(&["-a"]);
        assert_eq!(crawl.words(), words, "{status}");
    }
}

#[test]
fn index_time_dates_a_document_by_its_first_crawl() {
    let crawl = indexed("IndexTime yes");
    assert_eq!(crawl.sql("SELECT last_mod_time > unixepoch() - 3600 FROM url"), ["1"]);
    crawl.sql("UPDATE url SET last_mod_time = 5");
    crawl.run(&["-am"]);
    assert_eq!(crawl.sql("SELECT last_mod_time FROM url"), ["5"]);
}

#[test]
fn an_imported_section_is_renewed_though_its_document_is_unchanged() {
    let crawl =
        Crawl::new("SQLImportSection \"SELECT 'title', note FROM notes\"\nServer file://@DIR@/files/");
    crawl.scratch.write("files/a.txt", "reed");
    crawl.run(&["-Ecreate"]);
    crawl.sql("CREATE TABLE notes AS SELECT 'heron' AS note");
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["heron", "reed"]);
    crawl.sql("UPDATE notes SET note = 'otter'");
    crawl.run(&["-a"]);
    assert_eq!(crawl.words(), ["otter", "reed"]);
}

#[test]
fn different_texts_with_one_crc32_are_no_clones() {
    let crawl = Crawl::new("DetectClones yes\nServer file://@DIR@/files/");
    for (name, text) in [("a", "plumless"), ("b", "buckeroo"), ("c", "buckeroo")] {
        crawl.scratch.write(&format!("files/{name}.txt"), text);
    }
    crawl.run(&[]);
    assert_eq!(crawl.sql("SELECT COUNT(DISTINCT crc32) FROM url WHERE url LIKE '%.txt'"), ["1"]);
    assert_eq!(crawl.words(), ["buckeroo", "plumless"]);
}
