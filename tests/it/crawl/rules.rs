//! Which links become documents.

use super::Crawl;

#[test]
fn a_url_belongs_to_the_first_server_and_a_repeated_line_keeps_its_place() {
    let crawl = Crawl::new(
        "Tag old\nServer @SITE@/a/\nTag realm\nRealm */b/*\nTag deep\nServer @SITE@/a/deep/\nServer @SITE@/b/\n\
         Tag new\nServer @SITE@/a/start\nTag exact\nServer NoCase @SITE@/C/",
    );
    crawl.page("/a/", "", &["/A/upper", "/c/lower", "/outside"]);
    crawl.run(&[]);
    assert_eq!(
        crawl.sql("SELECT url.url, tag FROM url JOIN server ON server.rec_id = server_id"),
        ["/A/upper new", "/C/ exact", "/a/ new", "/a/deep/ new", "/a/start new", "/b/ realm"]
    );
}

#[test]
fn a_page_server_gives_links_only_as_a_list() {
    for (server, urls) in
        [("page", &["/list"][..]), ("HrefOnly page", &["/item", "/list"]), ("urllist", &["/item", "/list"])]
    {
        let crawl = Crawl::new(&format!("Server {server} @SITE@/list\nRealm @SITE@/item"));
        crawl.page("/list", "", &["item", "list2"]);
        crawl.run(&[]);
        assert_eq!(crawl.urls(), urls, "{server}");
    }
}

#[test]
fn a_site_takes_links_from_other_hosts_only_through_a_url_list() {
    for (extent, documents) in [("path", 1), ("urllist", 2)] {
        let crawl = Crawl::new(&format!("Server {extent} http://hub.example/ @SITE@/\nRealm site @SITE@/*"));
        crawl.page("/", "", &["@SITE@/item"]);
        crawl.run(&[]);
        assert_eq!(crawl.urls().len(), documents, "{extent}");
    }
}

#[test]
fn a_subnet_covers_the_hosts_at_its_addresses() {
    for (subnet, documents) in [("127.0.*.*", 2), ("10.*", 1)] {
        let crawl = Crawl::new(&format!("Server @SITE@/a/\nSubnet {subnet}"));
        crawl.page("/a/", "", &["/b"]);
        crawl.run(&[]);
        assert_eq!(crawl.urls().len(), documents, "{subnet}");
    }
}

#[test]
fn the_method_of_a_server_beats_the_filters_but_not_disallow() {
    let crawl = Crawl::new("Disallow */never\nSkip */later\nServer HrefOnly @SITE@/");
    crawl.page("/", "hall", &["later", "never"]);
    crawl.page("/later", "attic", &[]);
    crawl.run(&[]);
    assert_eq!(crawl.statuses(), ["/ 200", "/later 200"]);
    assert!(crawl.words().is_empty());
}

#[test]
fn max_doc_per_site_is_exact_over_several_runs() {
    let crawl = Crawl::new("MaxDocPerSite 3\nServer @SITE@/");
    crawl.page("/", "", &["1", "2", "3", "4", "5", "6"]);
    crawl.run(&[]);
    assert_eq!(crawl.urls().len(), 3);
    crawl.configure("MaxDocPerSite 5\nServer @SITE@/");
    crawl.run(&["-a", "-u", "@SITE@/"]);
    assert_eq!(crawl.urls().len(), 5);
}

#[test]
fn hops_count_from_start_hops() {
    let crawl = Crawl::new("StartHops 4\nMaxHops 5\nServer @SITE@/");
    crawl.page("/", "", &["near"]);
    crawl.page("/near", "", &["far"]);
    crawl.run(&[]);
    assert_eq!(crawl.sql("SELECT url, hops FROM url"), ["/ 4", "/near 5"]);
}

#[test]
fn session_ids_and_traps_do_not_multiply_pages() {
    let page = super::html("", &["more/", "/?utm_source=x", "/;jsessionid=1F", "/robots.txt"]);
    let crawl = Crawl::answering("Server @SITE@/", move |_, _| super::reply(200, &[super::HTML], &page));
    crawl.run(&[]);
    assert_eq!(crawl.urls(), ["/", "/more/", "/more/more/", "/more/more/more/"]);
}

#[test]
fn a_canonical_address_merges_variants_but_never_loses_a_page() {
    let crawl = Crawl::new("Server @SITE@/");
    crawl.page("/", "", &["a?1", "a?2", "orphan", "ping", "chain"]);
    let names = [
        ("/a?1", "/a?2", "variant"),
        ("/a?2", "/a", "variant"),
        ("/a", "/a", "original"),
        ("/orphan", "/missing", "orphan"),
        ("/ping", "/pong", "circle"),
        ("/pong", "/ping", "circle"),
    ];
    for (path, canonical, word) in names {
        crawl.page(path, &format!("<link rel=canonical href={canonical}>{word}"), &[]);
    }
    for arguments in [&[][..], &["-a"]] {
        crawl.run(arguments);
        assert_eq!(crawl.words(), ["circle", "original", "orphan"]);
    }
    crawl.serve("/a", 404, &[], "");
    crawl.run(&["-a"]);
    assert_eq!(crawl.words(), ["circle", "orphan", "variant"]);
}

#[test]
fn an_unchanged_variant_gives_way_once_its_canonical_document_is_there() {
    let crawl = Crawl::new("Server file://@DIR@/www/");
    crawl.scratch.write("www/print.html", "<link rel=canonical href=page.html>variant");
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["variant"]);
    crawl.scratch.write("www/page.html", "original");
    crawl.run(&["-a"]);
    assert_eq!(crawl.words(), ["original"]);
}

#[test]
fn a_page_never_gives_way_to_one_that_its_readers_cannot_see() {
    let crawl = Crawl::new("Access ana\nServer @SITE@/staff/\nAccess public\nServer @SITE@/");
    crawl.page("/", "<link rel=canonical href=staff/>summary", &[]);
    crawl.page("/staff/", "details", &[]);
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["details", "summary"]);
}

#[test]
fn the_log_names_the_rule_that_refused_a_link() {
    let crawl = Crawl::new("Disallow *.zip\nServer @SITE@/");
    crawl.page("/", "", &["a.zip"]);
    let log = crawl.run(&["-v5"]);
    assert!(
        log.contains("/a.zip is not queued: it is disallowed at ") && log.contains("indexer.conf:2"),
        "{log}"
    );
}

#[test]
fn sql_gives_sections_and_takes_links() {
    let crawl = Crawl::new(
        "SQLImportSection \"SELECT 'body', 'hop' || '${Hops}'\"\nImportOnly */record\n\
         SQLExportHref \"INSERT INTO found VALUES ('${URL}')\"\nServer @SITE@/",
    );
    crawl.run(&["-Ecreate"]);
    crawl.sql("CREATE TABLE found (url TEXT)");
    crawl.page("/", "hall", &["record"]);
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["hall", "hop0", "hop1"]);
    assert_eq!(crawl.sql("SELECT url FROM found"), ["/", "/record"]);
    assert_eq!(crawl.asked(), ["/", "/robots.txt"]);
}
