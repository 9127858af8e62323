//! The mirror.

use super::Crawl;

const BOTH_ROOTS: &str = "Robots no\nMirrorRoot bodies\nMirrorHeadersRoot heads";

#[test]
fn a_fresh_copy_and_its_headers_stand_in_for_a_request() {
    let crawl = Crawl::new(&format!("{BOTH_ROOTS}\nMirrorPeriod 1h\nServer @SITE@/a/show?id=1"));
    crawl.page("/a/show?id=1", "<b>heron</b>", &[]);
    crawl.run(&[]);
    assert!(crawl.scratch.dir().join("bodies/http/127.0.0.1/a/show%3Fid=1.body").exists());
    crawl.run(&["-Cw"]);
    crawl.run(&[]);
    assert_eq!(crawl.asked().len(), 1);
    assert_eq!(crawl.words(), ["heron"]);
}

#[test]
fn only_a_whole_reply_replaces_a_copy() {
    let crawl = Crawl::new(&format!("{BOTH_ROOTS}\nMaxDocSize 50\nServer @SITE@/"));
    for (status, body) in [(200, "heron".to_owned()), (500, "sorry".to_owned()), (200, "long ".repeat(20))] {
        crawl.serve("/", status, &[super::HTML], &body);
        crawl.run(&["-a"]);
        let copy = crawl.scratch.dir().join("bodies/http/127.0.0.1/index.html.body");
        assert_eq!(std::fs::read_to_string(copy).unwrap(), "heron");
    }
}

#[test]
fn a_mirror_that_cannot_be_written_does_not_stop_the_crawl() {
    let crawl = Crawl::new("MirrorRoot indexer.conf\nServer @SITE@/");
    crawl.page("/", "heron", &[]);
    assert!(crawl.run(&[]).contains("was not mirrored"));
    assert_eq!(crawl.words(), ["heron"]);
}
