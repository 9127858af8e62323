use proptest::prelude::*;

use super::*;

#[test]
fn spellings_of_one_address_become_one() {
    for (written, canonical) in [
        (" HTTP://Shop.Example:80#top\n", "http://shop.example/"),
        ("https://ana:pw@h:8443//a/./b/../%7e%61%2f%c3%a9?", "https://h:8443/a/~a%2F%C3%A9"),
        ("http://h/a b/é?q=%7e é&x=/../", "http://h/a%20b/%C3%A9?q=%7e%20%C3%A9&x=/../"),
        ("http://h/../%2e%2E/a/..", "http://h/"),
        ("http://h/100%", "http://h/100%25"),
        ("http://пример.example/", "http://xn--e1afmkfd.example/"),
        ("http://0x7f.1:/", "http://127.0.0.1/"),
        ("http://[::1]:81", "http://[::1]:81/"),
        ("file:/a", "file:///a"),
        ("file://localhost/a\\b", "file:///a\\b"),
        ("exec:/bin/get?https://h//a", "exec:///bin/get?https://h//a"),
        ("htdb:///a/", "htdb:/a/"),
    ] {
        assert_eq!(Url::parse(written).unwrap().as_str(), canonical);
    }
}

#[test]
fn each_scheme_keeps_its_name_and_knows_its_port() {
    for (scheme, name, port) in SCHEMES {
        let url = Url::parse(&format!("{name}://localhost/")).unwrap();
        assert_eq!((url.scheme(), url.scheme_name(), url.port()), (scheme, name, port.unwrap_or(0)));
    }
    assert_eq!(
        Url::parse("webdavs://[::1]:81/a").unwrap().over_http().unwrap().as_str(),
        "https://[::1]:81/a"
    );
}

#[test]
fn links_resolve_as_in_a_browser() {
    let base = Url::parse("http://h/a/b.html?x=1/2").unwrap();
    for (link, resolved) in [
        ("#top", "http://h/a/b.html?x=1/2"),
        ("?y", "http://h/a/b.html?y"),
        ("c", "http://h/a/c"),
        ("http:c", "http://h/a/c"),
        (".", "http://h/a/"),
        ("..\\..\\c/", "http://h/c/"),
        ("/c\n.html", "http://h/c.html"),
        ("//g", "http://g/"),
        ("1:2", "http://h/a/1:2"),
    ] {
        assert_eq!(base.join(link).unwrap().as_str(), resolved);
    }
    assert_eq!(base.join(&escape_name(b"a:b #%?\xFF")).unwrap().file(), "a:b%20%23%25%3F%FF");
}

#[test]
fn only_a_plugins_own_pages_lead_to_its_scheme() {
    let base = Url::parse_with("Desk://ana:pw@Main/a/../b", |scheme| scheme == "Desk").unwrap();
    assert_eq!((base.as_str(), base.scheme()), ("desk://main/b", Scheme::Plugin));
    assert_eq!(base.join("desk://other/c").unwrap().as_str(), "desk://other/c");
    assert!(Url::parse("http://h/").unwrap().join("desk://main/").is_err());
}

#[test]
fn what_cannot_be_crawled_says_why() {
    assert_eq!(Url::parse("h/a"), Err(Error::Relative));
    assert_eq!(Url::parse("mailto:a@h"), Err(Error::UnknownScheme("mailto".into())));
    assert_eq!(Url::parse("http://"), Err(Error::Host));
    assert_eq!(Url::parse("http://h:70000/"), Err(Error::Port));
    assert_eq!(Url::parse("file://srv/www"), Err(Error::LocalWithHost));
}

proptest! {
    #![proptest_config(crate::fuzz::seeded(256))]

    #[test]
    fn a_canonical_url_is_its_own_canonical_form(link in r"(http:|file:|htdb:|[/\\.%2eE?#@: aé]){0,14}") {
        if let Ok(url) = Url::parse("http://h/a/b?c").unwrap().join(&link) {
            prop_assert_eq!(origin_of(url.as_str()), url.origin());
            prop_assert_eq!(Url::parse(url.as_str()), Ok(url));
        }
    }

    #[test]
    fn the_http_client_reads_the_same_host_port_and_depth(
        link in crate::fuzz::mutated(
            "http://ann:pw@Shop.Example:8080/a/../b/%7e?c=d#e",
            "@|:|/|\\|?|#|[|]|::|.|..|%|%2e|%2f|%40|0x|。|xn--|https:|//",
        ),
    ) {
        if let Some(url) = Url::parse(&link.text()).ok().filter(|url| url.scheme().is_web()) {
            let theirs = ::url::Url::parse(url.as_str()).unwrap();
            prop_assert_eq!((theirs.host_str(), theirs.port_or_known_default()), (Some(url.host()), Some(url.port())));
            prop_assert_eq!(theirs.path().matches('/').count(), url.path().matches('/').count());
            prop_assert_eq!(Url::parse(url.as_str()), Ok(url));
        }
    }
}
