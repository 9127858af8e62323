//! A run as a whole: its limits, what it prints, and how it ends.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use rustix::process::{Pid, Signal, kill_process};

use super::{Crawl, HTML, html};
use crate::support::{INDEXER, reply, succeeded, wait_until};

fn three_pages(commands: &str) -> Crawl {
    let crawl = Crawl::new(&format!("Robots no\n{commands}\nServer @SITE@/"));
    crawl.page("/", "<title>Hall</title>", &["a", "b"]);
    crawl
}

#[test]
fn a_limited_run_still_queues_the_links_beyond_its_limit() {
    for limit in [&["-n1"][..], &["-u", "%/"]] {
        let crawl = three_pages("");
        crawl.run(limit);
        assert_eq!(crawl.statuses(), ["/ 200", "/a 0", "/b 0"]);
    }
}

#[test]
fn no_request_starts_once_the_time_is_up() {
    let crawl = three_pages("CrawlDelay 600");
    crawl.run(&["-c2"]);
    assert!(crawl.asked().len() <= 1);
}

#[test]
fn inserted_urls_are_queued_and_with_a_only_they_are_due() {
    let crawl = three_pages("");
    crawl.run(&["-q"]);
    assert!(crawl.urls().is_empty());
    crawl.run(&[]);
    crawl.asked();
    crawl.scratch.write("list", &crawl.filled("@SITE@/a\n@SITE@/new\n"));
    crawl.run(&["-ai", "-f", "list"]);
    assert_eq!(crawl.asked(), ["/a", "/new"]);
}

#[test]
fn the_custom_log_has_a_line_for_each_document() {
    let crawl = three_pages("Skip */b\nCustomLog \"${Status} ${Hops} ${URL} ${title}\"");
    let lines = succeeded(crawl.output(&[])).replace(&crawl.site.url, "");
    assert_eq!(super::sorted(lines.lines().map(String::from)), ["0 1 /b ", "200 0 / Hall", "404 1 /a "]);
}

#[test]
fn under_cron_a_run_prints_only_what_needs_the_operator() {
    let crawl = three_pages("");
    assert_eq!(crawl.run(&[]), "");
    crawl.serve("/", 301, &["Location: https://www.shop.example/"], "");
    assert!(crawl.run(&["-a"]).contains("https://www.shop.example/"));
    crawl.replies.lock().unwrap().insert("/".into(), reply(200, &[HTML], b"caf\xE9"));
    assert!(crawl.run(&["-a"]).contains("RemoteCharset"));
}

#[test]
fn a_named_list_that_fails_is_an_error_but_the_crawl_is_searchable() {
    let crawl = three_pages("Limit broken \"SELECT nothing FROM nowhere\"");
    crawl.error();
    crawl.scratch.write(
        "search.htm",
        "<!--variables\nDBAddr sqlite3://@DIR@/site.db/\n-->\n<!--res-->\n$(URL)\n<!--/res-->\n",
    );
    assert_eq!(crawl.scratch.search("q=hall"), [crawl.filled("@SITE@/")]);
}

#[test]
fn a_signal_keeps_what_is_done_and_the_next_run_does_the_rest() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let (asked, was_asked) = mpsc::channel();
        let released = Arc::new(AtomicBool::new(false));
        let is_released = Arc::clone(&released);
        let crawl = Crawl::answering("Robots no\nServer @SITE@/", move |_, _| {
            asked.send(()).unwrap();
            wait_until("the signal", || is_released.load(Ordering::Relaxed));
            reply(200, &[HTML], "attic")
        });
        crawl.page("/", "hall", &["stalls"]);
        let mut indexer = crawl.scratch.command(INDEXER).spawn().unwrap();
        was_asked.recv().unwrap();
        kill_process(Pid::from_child(&indexer), signal).unwrap();
        if indexer.wait().unwrap().success() {
            assert_eq!(crawl.statuses(), ["/ 200", "/stalls 0"]);
        } else {
            assert_eq!(signal, Signal::KILL);
        }
        released.store(true, Ordering::Relaxed);
        crawl.run(&[]);
        assert_eq!(crawl.words(), ["attic", "hall"]);
    }
}

#[test]
fn several_indexers_never_take_the_same_document() {
    let crawl = Crawl::answering("Robots no\nServer @SITE@/1", |path, _| {
        let number: u32 = path[1..].parse().unwrap();
        let children =
            [number * 2, number * 2 + 1].map(|child| if child < 128 { child } else { 1 }.to_string());
        reply(200, &[HTML], html("page", &[&children[0], &children[1]]))
    });
    let indexers: Vec<_> = (0..3).map(|_| crawl.scratch.command(INDEXER).spawn().unwrap()).collect();
    indexers.into_iter().for_each(|mut indexer| assert!(indexer.wait().unwrap().success()));
    assert_eq!((crawl.asked().len(), crawl.words().len()), (127, 127));
}
