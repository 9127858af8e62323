//! Fetching plugins.

use super::{Crawl, HTML};
use crate::support::{Site, reply};

const DESK: &str = r#"
case $1 in
    */) printf 'Content-Type: text/uri-list\r\n\r\n# tickets\r\n1\r\n2\r\nspam\r\nmore/\r\nfile://@DIR@/desk\r\n' ;;
    */2) printf 'Status: 404\n\n' ;;
    *) [ -z "$POISK_IF_NONE_MATCH" ] || exec printf 'HTTP/1.0 304 Same\n\n'
       printf 'Content-Type: text/plain\nETag: 1\n\n%s' "$POISK_QUEUE $POISK_SHELF $POISK_PASSWORD" ;;
esac"#;

fn desk(commands: &str) -> Crawl {
    let plugins = "FetchPlugin base desk desk queue=open shelf=top\nFetchPlugin old like base queue=closed";
    let crawl = Crawl::new(&format!("{plugins}\n{commands}"));
    crawl.script("desk", DESK);
    crawl
}

#[test]
fn a_plugin_lists_and_fetches_its_own_scheme_under_the_usual_rules() {
    let crawl = desk("UsePlugin base\nMaxHops 2\nDisallow */spam\nServer desk://h/\nRealm file:*");
    crawl.run(&[]);
    crawl.run(&["-a"]);
    assert_eq!(
        crawl.sql("SELECT substr(url, 9), status FROM url"),
        ["/ 200", "/1 304", "/2 404", "/more/ 200", "/more/1 304", "/more/2 404", "/more/more/ 200"]
    );
}

#[test]
fn a_plugin_inherits_parameters_and_gets_the_login() {
    let crawl = desk("UsePlugin old\nAuthBasic ana:quince\nServer http://shop.example/1 desk://h/");
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["closed", "quince", "top"]);
}

#[test]
fn a_broken_plugin_removes_nothing() {
    let crawl = desk("UsePlugin base\nHoldBadHrefs 0\nServer desk://h/1");
    crawl.run(&[]);
    for broken in ["printf 'Content-Type: text/plain\\n\\nhalf'; exit 1", "echo oops"] {
        crawl.script("desk", broken);
        crawl.run(&["-a"]);
        assert_eq!((crawl.statuses(), crawl.words().len()), (vec!["desk://h/1 503".to_owned()], 2));
    }
}

#[test]
fn a_scheme_needs_a_plugin_that_is_in_use() {
    assert!(desk("Server desk://h/").error().contains("UsePlugin"));
    assert!(desk("UsePlugin base\nServer disk://h/").error().contains("disk: is unknown"));
    assert!(desk("UsePlugin new").error().contains("'new'"));
}

#[test]
fn with_only_a_plugin_gets_one_type_and_the_sites_headers_still_count() {
    let crawl = Crawl::new("FetchPlugin render http render only=text/html\nUsePlugin render\nServer @SITE@/");
    crawl.script(
        "render",
        "printf 'Content-Type: text/html\\n\\nrendered <a href=a.txt></a><a href=shy></a><a href=lost></a>'",
    );
    crawl.page("/", "raw", &[]);
    crawl.serve("/a.txt", 200, &["Content-Type: text/plain"], "plain");
    crawl.serve("/shy", 200, &[HTML, "X-Robots-Tag: noindex"], "raw");
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["plain", "rendered"]);
    assert_eq!(crawl.statuses(), ["/ 200", "/a.txt 200", "/lost 404", "/shy 200"]);
}

#[test]
#[ignore = "needs chromium"]
fn the_shipped_plugin_runs_a_pages_scripts_and_keeps_them_on_its_host() {
    let other = Site::start(|_, _| reply(404, &[], ""));
    let plugin = concat!(env!("CARGO_MANIFEST_DIR"), "/etc/plugins/chromium");
    let crawl = Crawl::new("");
    let site = crawl.site.url.replace("127.0.0.1", "localhost");
    crawl.configure(&format!(
        "FetchPlugin render http \"{plugin}\" only=text/html sandbox=no\nUsePlugin render\nDocTimeOut 10M\nServer {site}/"
    ));
    let script = format!(
        "fetch('{}/'); fetch('/word').then(r => r.text()).then(t => document.body.append(t))",
        other.url
    );
    crawl.serve("/", 200, &[HTML], &format!("<body><script>{script}</script>"));
    crawl.serve("/word", 200, &[], "цапля");
    let log = crawl.run(&[]);
    assert_eq!(crawl.words(), ["цапля"], "{log}");
    assert!(other.take_requests().is_empty());
}
