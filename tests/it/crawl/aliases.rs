//! Where documents are fetched from.

use super::{Crawl, header};

#[test]
fn the_server_line_comes_first_then_the_program_then_the_list() {
    let crawl = Crawl::new(
        "AliasProg \"@DIR@/where.sh $1\"\nAlias http://shop.example/ @SITE@/list/\n\
         Server http://shop.example/own/ @SITE@/line/\nServer http://shop.example/",
    );
    crawl.script(
        "where.sh",
        &crawl.filled("case $1 in */own/|*/asked) echo ' @SITE@/program';; */bad) exit 1;; esac"),
    );
    crawl.page("/list/", "", &["asked", "bad"]);
    crawl.run(&[]);
    assert_eq!(crawl.asked(), ["/line/", "/list/", "/program", "/robots.txt"]);
    assert_eq!(crawl.sql("SELECT url FROM url WHERE status = 503"), ["http://shop.example/bad"]);
}

#[test]
fn a_regular_expression_gives_the_whole_new_url() {
    let crawl =
        Crawl::new("Alias Regex item-([0-9]+) @SITE@/show?id=$1\nServer http://shop.example/item-7.html");
    crawl.page("/show?id=7", "kettle", &[]);
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["kettle"]);
}

#[test]
fn the_login_of_an_alias_goes_to_its_target_and_not_to_the_log() {
    let crawl = Crawl::new("");
    let target = crawl.site.url.replace("//", "//ana:quince@");
    crawl.configure(&format!("Robots no\nAlias http://shop.example/ {target}/\nServer http://shop.example/"));
    assert!(!crawl.run(&["-v6"]).contains("quince"));
    assert_eq!(header(&crawl.site.take_requests()[0], "Authorization"), Some("Basic YW5hOnF1aW5jZQ=="));
}

#[test]
fn reverse_aliases_rewrite_redirects_and_always_end() {
    let crawl = Crawl::new(
        "ReverseAlias @SITE@/old/ @SITE@/new/\nReverseAlias @SITE@/grow @SITE@/growing\nServer @SITE@/old/start\n\
         Realm @SITE@/*",
    );
    crawl.serve("/old/start", 302, &["Location: page"], "");
    crawl.page("/new/page", "", &["/grow"]);
    crawl.run(&[]);
    assert_eq!(crawl.statuses(), ["/new/page 200", "/old/start 302"]);
}

#[test]
fn a_folder_without_its_slash_redirects_to_its_public_address() {
    let crawl = Crawl::new("Server http://shop.example/ @DIR@/www/");
    crawl.scratch.write("www/a.html", "<a href=docs></a>");
    crawl.scratch.write("www/docs/b.txt", "kettle");
    crawl.run(&[]);
    assert_eq!(crawl.sql("SELECT url FROM url WHERE status = 301"), ["http://shop.example/docs"]);
    assert_eq!(crawl.words(), ["kettle"]);
}
