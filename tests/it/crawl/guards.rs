//! Only the operator's configuration grants reach.

use super::{Crawl, header, html};
use crate::support::{Site, reply};

fn bystander() -> Site {
    Site::start(|_, _| reply(404, &[], ""))
}

#[test]
fn nothing_from_the_web_leads_to_a_file_or_program() {
    let crawl = Crawl::new("ReverseAlias @SITE@/local/ file://@DIR@/\nServer world @SITE@/");
    crawl.scratch.write("secret.txt", "ledger");
    crawl.scratch.write("map.txt", &crawl.filled("@SITE@/from-local-map"));
    let secret = crawl.filled("file://@DIR@/secret.txt");
    crawl.serve("/robots.txt", 200, &[], "Sitemap: file://@DIR@/map.txt\nSitemap: @SITE@/map.xml");
    crawl.serve("/map.xml", 200, &[], &format!("<urlset><url><loc>{secret}</loc></url></urlset>"));
    crawl.page("/", "", &[&secret, "exec:@DIR@/secret.txt", "local/secret.txt", "moved", "based"]);
    crawl.serve("/moved", 302, &[&format!("Location: {secret}")], "");
    crawl.page(
        "/based",
        &format!("<base href=file://@DIR@/><link rel=canonical href={secret}>"),
        &["secret.txt"],
    );
    crawl.run(&[]);
    assert_eq!(crawl.urls(), ["/", "/based", "/moved"]);
}

#[test]
fn a_page_leads_to_a_private_host_only_if_the_operator_named_it() {
    let private = bystander();
    let by_name = private.url.replace("127.0.0.1", "localhost");
    let named = format!("Realm {}/*", private.url);
    for (realm, is_reached) in [("Realm *", false), ("Realm http://*.example/*", false), (&named, true)] {
        let crawl = Crawl::new(&format!("Server http://shop.example/ @SITE@/\n{realm}"));
        crawl.page("/", "", &[&format!("{}/a.example/", private.url), &by_name]);
        crawl.run(&[]);
        assert_eq!(!private.take_requests().is_empty(), is_reached, "{realm}");
    }
}

#[test]
fn credentials_stay_with_their_site_even_under_server_world() {
    let other = bystander();
    let crawl = Crawl::new("AuthBasic ana:quince\nHTTPHeader \"Cookie: key=1\"\nServer world @SITE@/");
    crawl.serve("/robots.txt", 302, &[&format!("Location: {}/elsewhere.txt", other.url)], "");
    crawl.page("/", "", &[&other.url]);
    crawl.run(&[]);
    let has_credentials = |head: &String| header(head, "Authorization").or(header(head, "Cookie")).is_some();
    assert!(crawl.site.take_requests().iter().all(has_credentials));
    let requests = other.take_requests();
    assert_eq!((requests.len(), requests.iter().any(has_credentials)), (3, false));
}

#[test]
fn no_spelling_of_dot_dot_leaves_an_alias_or_a_folder() {
    let crawl = Crawl::new(
        "Realm Regex ^http://shop.example/get[?]f=(.*) file://@DIR@/www/../www/$1\n\
         Server urllist file://@DIR@/www/start.html\nRealm file://@DIR@/www/*",
    );
    let get = ["a.txt", "../secret.txt", ".%2E/secret.txt", "..%2fsecret.txt", "..%5csecret.txt"];
    let mut links = get.map(|file| format!("http://shop.example/get?f={file}")).to_vec();
    links.push("..%2Fsecret.txt".into());
    crawl.scratch.write("www/start.html", &html("", &links.iter().map(String::as_str).collect::<Vec<_>>()));
    crawl.scratch.write("www/a.txt", "kettle");
    crawl.scratch.write("secret.txt", "ledger");
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["kettle"]);
    assert_eq!(crawl.sql("SELECT COUNT(*) FROM url WHERE status = 403"), ["5"]);
}
