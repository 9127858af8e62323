//! A public site leads to no private address. An alias makes one of our servers stand in for
//! `shop.example`, and another, which must hear nothing, is what it tries to reach.

use super::Crawled;
use crate::support::{Scratch, Site, reply};

const HTML: &str = "Content-Type: text/html";

fn bystander() -> Site {
    Site::start(|_, _| reply(200, &[HTML], "ledger"))
}

fn port(site: &Site) -> &str {
    site.url.rsplit(':').next().unwrap()
}

#[track_caller]
fn assert_refused(Crawled { log, .. }: &Crawled, private: &Site) {
    assert!(log.contains("loopback or private host") && private.take_requests().is_empty(), "{log}");
}

/// A site that points to `target` in every way that a site can.
fn pointing_to(target: &str) -> Site {
    let target = target.to_owned();
    Site::start(move |path, _| match path {
        "/robots.txt" => {
            reply(200, &[], format!("Sitemap: {target}\nSitemap: /map\nSitemap: /index\nSitemap: /moved"))
        }
        "/map" => reply(200, &[], &target),
        "/index" => {
            reply(200, &[], format!("<sitemapindex><sitemap><loc>{target}</loc></sitemap></sitemapindex>"))
        }
        "/moved" => reply(302, &[&format!("Location: {target}")], ""),
        _ => {
            let links = format!("<a href=/moved></a><a href={target}></a><iframe src={target}></iframe>");
            let head = format!(
                "<link rel=canonical href={target}><meta http-equiv=refresh content='0;url={target}'>"
            );
            reply(200, &[HTML], head + &links)
        }
    })
}

#[test]
fn no_spelling_and_no_kind_of_pointer_leads_to_loopback() {
    let private = bystander();
    for host in ["localhost", "0x7f.1", "[::ffff:127.0.0.1]", "shop.example@2130706433"] {
        let site = pointing_to(&format!("http://{host}:{}/", port(&private)));
        // A site may redirect within its own host, so that has another spelling.
        let own = if host == "localhost" { "127.0.0.1" } else { "localhost" };
        Crawled::with(&format!("Server http://shop.example/ http://{own}:{}/\nRealm *", port(&site)));
        assert!(site.take_requests().len() >= 5 && private.take_requests().is_empty(), "{host}");
    }
}

#[test]
fn a_redirect_of_robots_txt_does_not_either() {
    let private = bystander();
    let location = format!("Location: http://localhost:{}/", port(&private));
    let site = Site::start(move |_, _| reply(302, &[&location], ""));
    let crawled = Crawled::with(&format!("Server http://shop.example/ {}/\nRealm *", site.url));
    assert_refused(&crawled, &private);
}

#[test]
fn a_gopher_menu_does_not_either() {
    let private = bystander();
    let menu = format!("1a\t\t127.0.0.1\t{}\r\nhb\tURL:{}/\th\t70\r\n.\r\n", port(&private), private.url);
    let site = Site::start(move |_, _| menu.clone().into());
    let crawled =
        Crawled::with(&format!("Server gopher://shop.example/ gopher://127.0.0.1:{}/\nRealm *", port(&site)));
    assert_eq!(
        (crawled.sql("SELECT status FROM url"), private.take_requests().len()),
        (vec!["200".into()], 0)
    );
}

#[test]
fn naming_one_port_of_a_host_opens_no_other_to_strangers() {
    let (named, private) = (bystander(), bystander());
    let site = pointing_to(&format!("{}/", private.url));
    Crawled::with(&format!(
        "UseSitemap no\nServer {}/\nServer http://shop.example/ {}/\nRealm *",
        named.url, site.url
    ));
    assert!(!named.take_requests().is_empty() && private.take_requests().is_empty());
}

#[test]
fn an_alias_that_copies_its_host_from_a_link_names_none() {
    let private = bystander();
    let site = pointing_to(&format!("http://go.example/localhost:{}/", port(&private)));
    let realm = "Realm Regex ^http://go.example/(.*) http://$1";
    let crawled = Crawled::with(&format!("Robots no\nServer http://shop.example/ {}/\n{realm}", site.url));
    assert_refused(&crawled, &private);
}

#[test]
fn a_proxy_is_not_asked_for_a_host_of_the_intranet() {
    let proxy =
        Site::start(|_, _| reply(200, &[HTML], "<a href=http://wiki/></a><a href=ftp://files.lan/></a>"));
    let address = proxy.url.trim_start_matches("http://");
    let crawled = Crawled::with(&format!("Robots no\nProxy {address}\nServer world http://shop.example/"));
    assert_eq!(proxy.take_requests().len(), 1);
    assert_eq!(crawled.sql("SELECT COUNT(*) FROM url WHERE reason LIKE '%private host%'"), ["2"]);
}

#[test]
fn nor_is_a_program() {
    let scratch = Scratch::new();
    let get = scratch.write(
        "get",
        "#!/bin/sh\nprintf 'HTTP/1.0 200 OK\\nContent-Type: text/html\\n\\n<a href=//wiki/>'\n",
    );
    std::fs::set_permissions(get, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let crawled =
        Crawled::within(scratch, "Alias http:// exec:@DIR@/get?http://\nServer world http://shop.example/");
    assert_eq!(crawled.outcome("shop.example/"), "200");
    assert!(crawled.outcome("wiki/").contains("private host"), "{}", crawled.outcome("wiki/"));
}

#[test]
fn a_realms_login_goes_only_to_the_hosts_that_it_names() {
    let links = "<a href=http://a.shop.example/></a><a href=http://203.0.113.1/b.shop.example/></a>";
    let proxy = Site::start(move |_, _| reply(200, &[HTML], links));
    let settings = format!("Robots no\nProxy {}", proxy.url.trim_start_matches("http://"));
    Crawled::with(&format!(
        "{settings}\nServer http://shop.example/\nAuthBasic a:b\nRealm http://*.shop.example/*"
    ));
    let requests = proxy.take_requests();
    let with_login: Vec<_> = requests.iter().filter(|head| head.contains("Authorization")).collect();
    assert!(
        requests.len() == 3
            && matches!(with_login[..], [head] if head.starts_with("GET http://a.shop.example/"))
    );
}
