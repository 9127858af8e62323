//! robots.txt, sitemaps, and the pace that a site is asked at.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Crawl, HTML, html};
use crate::support::{Site, reply, wait_until};

#[test]
fn a_page_that_robots_txt_now_forbids_loses_its_row() {
    let crawl = Crawl::new("Server @SITE@/");
    crawl.page("/", "hall", &["staff"]);
    crawl.page("/staff", "rota", &[]);
    crawl.run(&[]);
    crawl.asked();
    crawl.serve("/robots.txt", 301, &["Location: /rules.txt"], "");
    crawl.serve("/rules.txt", 200, &[], "User-agent: mnoGoSearch\nDisallow: /staff");
    crawl.run(&["-a"]);
    assert_eq!(crawl.asked(), ["/", "/robots.txt", "/rules.txt"]);
    assert_eq!((crawl.urls(), crawl.words()), (vec!["/".to_owned()], vec!["hall".to_owned()]));
}

#[test]
fn a_site_whose_robots_txt_fails_is_left_as_it_is() {
    let crawl = Crawl::new("Server @SITE@/");
    crawl.page("/", "hall", &[]);
    crawl.serve("/robots.txt", 500, &[], "");
    assert!(crawl.run(&[]).contains("robots.txt"));
    assert_eq!(crawl.asked(), ["/robots.txt"]);
    assert_eq!(crawl.statuses(), ["/ 0"]);
    crawl.serve("/robots.txt", 403, &[], "");
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["hall"]);
}

#[test]
fn robots_txt_can_be_named_for_a_folder() {
    let crawl = Crawl::new("UseRobotsTxtURL file://@DIR@/rules\nServer http://shop.example/ @DIR@/www/");
    crawl.scratch.write("rules", "User-agent: *\nDisallow: /staff");
    crawl.scratch.write("www/staff.txt", "rota");
    crawl.scratch.write("www/open.txt", "menu");
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["menu"]);
}

#[test]
fn sitemaps_are_followed_through_indexes_that_go_round() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(b"<urlset><url><loc>/orphan</loc></url></urlset>").unwrap();
    let packed = packer.finish().unwrap();
    for (flag, urls) in [("yes", &["/", "/orphan"][..]), ("no", &["/"])] {
        let part = reply(200, &[], &packed);
        let crawl = Crawl::answering(&format!("UseSitemap {flag}\nServer @SITE@/"), move |_, _| part.clone());
        crawl.serve("/robots.txt", 200, &[], "Sitemap: @SITE@/all.xml\nSitemap: http://other.example/map");
        let parts = "<sitemap><loc>@SITE@/all.xml</loc></sitemap><sitemap><loc>@SITE@/1.gz</loc></sitemap>";
        crawl.serve("/all.xml", 200, &[], &format!("<sitemapindex>{parts}</sitemapindex>"));
        crawl.run(&[]);
        assert_eq!(crawl.urls(), urls);
    }
}

#[test]
fn a_sitemap_outside_the_servers_is_logged_and_a_realm_admits_it() {
    let crawl = Crawl::new("Server @SITE@/docs/");
    crawl.serve("/robots.txt", 200, &[], "Sitemap: @SITE@/sitemap.txt");
    crawl.serve("/sitemap.txt", 200, &[], "@SITE@/docs/orphan\n@SITE@/shop");
    assert!(crawl.run(&["-v3"]).contains("/sitemap.txt is not read: no Server"));
    crawl.configure("Server @SITE@/docs/\nRealm @SITE@/sitemap*");
    crawl.run(&["-a"]);
    assert_eq!(crawl.urls(), ["/docs/", "/docs/orphan"]);
}

#[test]
fn requests_keep_the_delay_of_the_operator_or_of_the_site() {
    for (command, robots) in [("CrawlDelay 1", ""), ("", "User-agent: *\nCrawl-delay: 1")] {
        let times = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&times);
        let crawl = Crawl::answering(&format!("{command}\nServer @SITE@/"), move |_, _| {
            log.lock().unwrap().push(Instant::now());
            reply(200, &[HTML], html("", &["a", "b"]))
        });
        crawl.serve("/robots.txt", 200, &[], robots);
        crawl.run(&["-N4"]);
        let times = times.lock().unwrap();
        assert!(times.len() == 3 && times[2] - times[0] >= Duration::from_secs(2));
    }
}

#[test]
fn a_long_retry_after_puts_the_whole_site_off() {
    let crawl = Crawl::answering("NetErrorDelayTime 1\nServer @SITE@/", |_, _| {
        reply(429, &["Retry-After: 7200"], "")
    });
    crawl.page("/", "", &["a", "b", "c"]);
    crawl.serve("/robots.txt", 404, &[], "");
    crawl.run(&["-N1"]);
    assert_eq!(crawl.sql("SELECT status FROM url"), ["0", "0", "200", "429"]);
    assert_eq!(crawl.sql("SELECT COUNT(*) FROM url WHERE next_index_time > unixepoch() + 3600"), ["4"]);
}

#[test]
fn a_failing_host_is_not_asked_after_max_net_errors() {
    let crawl = Crawl::answering("Robots no\nMaxNetErrors 2\nServer @SITE@/", |_, _| reply(500, &[], ""));
    crawl.page("/", "", &["a", "b", "c", "d"]);
    crawl.run(&["-N1"]);
    assert_eq!(crawl.sql("SELECT status FROM url"), ["200", "500", "500", "503", "503"]);
    assert_eq!(crawl.asked().len(), 3);
}

#[test]
fn a_stalled_host_holds_up_no_other() {
    let quick_is_done = Arc::new(Mutex::new(false));
    let (done, is_done) = (Arc::clone(&quick_is_done), quick_is_done);
    let stalled = Site::start(move |_, _| {
        wait_until("the quick site's last page", || *is_done.lock().unwrap());
        reply(404, &[], "")
    });
    let starts: String = (0..100).map(|page| format!("Server {}/{page}\n", stalled.url)).collect();
    let crawl = Crawl::answering(&format!("Robots no\n{starts}Server @SITE@/"), move |_, _| {
        *done.lock().unwrap() = true;
        reply(404, &[], "")
    });
    crawl.page("/", "", &["last"]);
    crawl.run(&[]);
    assert_eq!(crawl.sql("SELECT COUNT(*) FROM url WHERE status = 404"), ["101"]);
}
