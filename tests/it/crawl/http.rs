//! Requests and replies.

use std::time::Duration;

use super::{Crawl, HTML, header, html};
use crate::support::reply;

#[test]
fn a_request_has_the_default_headers_unless_the_operator_replaces_them() {
    let crawl = Crawl::new("Robots no\nServer @SITE@/a/\nHTTPHeader User-Agent Ferret/2\nServer @SITE@/b/");
    crawl.run(&[]);
    let requests = super::sorted(crawl.site.take_requests().into_iter());
    assert!(header(&requests[0], "User-Agent").unwrap().starts_with("Poisk/"));
    assert!(header(&requests[0], "Accept-Encoding").unwrap().contains("br"));
    assert_eq!(header(&requests[1], "User-Agent"), Some("Ferret/2"));
}

#[test]
fn broken_slow_and_long_replies_get_their_statuses() {
    let commands = "MaxDocSize 200\nServer @SITE@/a/\nReadTimeOut 1\nRobots no\nServer @SITE@/silent/";
    let crawl = Crawl::answering(commands, |path, _| match path {
        "/a/empty" => Vec::new(),
        "/a/garbled" => b"hello\r\n\r\n".into(),
        "/a/short" => b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 99\r\n\r\nhalf".into(),
        "/a/long" => reply(200, &["Content-Type: text/plain"], format!("start{}end", " ".repeat(500))),
        "/silent/" => loop {
            std::thread::sleep(Duration::MAX);
        },
        _ => reply(404, &[], ""),
    });
    crawl.page("/a/", "", &["empty", "garbled", "short", "long"]);
    crawl.run(&[]);
    assert_eq!(
        crawl.statuses(),
        ["/a/ 200", "/a/empty 503", "/a/garbled 503", "/a/long 206", "/a/short 503", "/silent/ 504"]
    );
    assert_eq!(crawl.words(), ["start"]);
}

#[test]
fn a_proxy_gets_whole_urls_and_its_own_login() {
    let crawl = Crawl::new("");
    let proxy = crawl.site.url.trim_start_matches("http://");
    crawl.configure(&format!(
        "Robots no\nProxy {proxy}\nProxyAuthBasic ana:quince\nServer http://shop.example/"
    ));
    crawl.page("http://shop.example/", "kettle", &[]);
    crawl.run(&[]);
    let head = &crawl.site.take_requests()[0];
    assert_eq!(header(head, "Proxy-Authorization"), Some("Basic YW5hOnF1aW5jZQ=="));
    assert_eq!(header(head, "Authorization"), None);
    assert_eq!(crawl.words(), ["kettle"]);
}

#[test]
fn cookies_come_back_only_when_asked_for() {
    for (flag, cookie) in [("yes", Some("visit=7")), ("no", None)] {
        let crawl = Crawl::new(&format!("UseCookie {flag}\nServer @SITE@/"));
        crawl.serve("/", 200, &[HTML, "Set-Cookie: visit=7"], &html("", &["next"]));
        crawl.run(&[]);
        assert_eq!(header(crawl.site.take_requests().last().unwrap(), "Cookie"), cookie);
    }
}

#[test]
fn cookies_stay_among_the_servers_of_one_access() {
    let commands = "UseCookie yes\nAccess ana\nAuthBasic ana:quince\nServer @SITE@/staff/\n\
                    Realm @SITE@/rota\nAccess public\nRealm @SITE@/news";
    let crawl = Crawl::answering(commands, |path, head| match header(head, "Cookie") {
        Some(_) => reply(200, &[HTML], format!("inside{}", &path[1..])),
        None => reply(200, &[HTML], format!("outside{}", &path[1..])),
    });
    crawl.serve("/staff/", 200, &[HTML, "Set-Cookie: session=1; Path=/"], &html("", &["/rota", "/news"]));
    crawl.run(&[]);
    assert_eq!(crawl.words(), ["insiderota", "outsidenews"]);
}

#[test]
fn a_redirect_that_only_starts_a_session_is_followed_at_once() {
    let commands = "UseCookie yes\nServer @SITE@/cookie\nURL @SITE@/id\nURL @SITE@/shy\nURL @SITE@/ever";
    let crawl = Crawl::answering(commands, |path, head| match path {
        "/robots.txt" => reply(200, &[], "User-agent: *\nDisallow: /shy;"),
        "/cookie" if header(head, "Cookie").is_some() => reply(200, &[HTML], "biscuit"),
        "/cookie" => reply(302, &["Set-Cookie: a=1", "Location: /cookie"], ""),
        "/id;jsessionid=1" | "/shy;jsessionid=1" => reply(200, &[HTML], "badge"),
        _ if path.starts_with("/ever") => reply(302, &["Location: ?PHPSESSID=2"], ""),
        _ => reply(302, &[&format!("Location: {path};jsessionid=1")], ""),
    });
    crawl.run(&[]);
    assert_eq!(crawl.statuses(), ["/cookie 200", "/ever 302", "/id 200", "/shy 302"]);
    assert_eq!(crawl.words(), ["badge", "biscuit"]);
}

#[test]
fn a_bounce_that_sets_a_cookie_is_followed_where_a_link_would_be() {
    for (commands, robots, is_found) in
        [("", "", true), ("Disallow */set", "", false), ("", "User-agent: *\nDisallow: /set", false)]
    {
        let commands = format!("UseCookie yes\n{commands}\nServer @SITE@/");
        let crawl = Crawl::answering(&commands, move |path, head| match path {
            "/robots.txt" => reply(200, &[], robots),
            "/set" => reply(302, &["Set-Cookie: a=1", "Location: /"], ""),
            _ if header(head, "Cookie").is_some() => reply(200, &[HTML], "biscuit"),
            _ => reply(302, &["Location: /set"], ""),
        });
        let log = crawl.run(&["-v2"]);
        assert_eq!(crawl.words() == ["biscuit"], is_found, "{commands}");
        assert_eq!(crawl.asked().contains(&"/set".to_owned()), is_found);
        assert_eq!(log.contains("/set"), !is_found, "{log}");
    }
}

#[test]
fn a_start_url_whose_redirects_reach_no_document_is_reported() {
    for (commands, status, message) in [
        ("", 302, "@SITE@/ redirects in a loop, to @SITE@/b and back to @SITE@/; if it wants a cookie"),
        ("UseCookie yes", 302, "and back to @SITE@/\n"),
        ("", 404, "@SITE@/ leads to @SITE@/b, but its status is 404"),
    ] {
        let crawl = Crawl::new(&format!("{commands}\nServer @SITE@/"));
        crawl.serve("/", 302, &["Location: /b"], "");
        crawl.serve("/b", status, &["Location: /", "Set-Cookie: a=1"], "");
        let log = crawl.run(&["-v2"]);
        assert!(log.contains(&crawl.filled(message)), "{log}");
    }
}

#[test]
fn a_start_url_that_leads_nowhere_is_reported() {
    for (status, headers, message) in [
        (302, &["Location: /", "Set-Cookie: a=1"][..], "to itself; if it wants a cookie, set UseCookie yes"),
        (302, &[], "doesn't say where"),
        (204, &[], "204 http"),
    ] {
        let crawl = Crawl::new("Robots no\nServer @SITE@/");
        crawl.serve("/", status, headers, "");
        let log = crawl.run(&["-v2"]);
        assert!(log.contains(message), "{log}");
        assert_eq!(crawl.asked(), ["/"]);
    }
}

#[test]
fn vary_lang_queues_each_translation() {
    let crawl = Crawl::answering("VaryLang \"de fr\"\nServer @SITE@/", |path, head| {
        let location = format!("Content-Location: index.{}", header(head, "Accept-Language").unwrap_or("en"));
        reply(if path == "/" { 200 } else { 404 }, &[HTML, "Vary: Cookie, accept-language", &location], "")
    });
    crawl.run(&[]);
    assert_eq!(crawl.urls(), ["/", "/index.de", "/index.fr"]);
}

#[test]
fn check_only_keeps_the_size_and_date_without_a_body() {
    let crawl =
        Crawl::new("Robots no\nSection url.file 1 0\nSection body 2 0\nServer CheckOnly @SITE@/report");
    crawl.serve("/report", 200, &[HTML, "Last-Modified: Sun, 13 Sep 2020 12:26:40 GMT"], "hidden");
    crawl.run(&[]);
    assert!(crawl.site.take_requests()[0].starts_with("HEAD "));
    assert_eq!(crawl.sql("SELECT status, docsize, last_mod_time FROM url"), ["200 6 1600000000"]);
    assert_eq!(crawl.words(), ["report"]);
}

/// A long ID3v2 tag with the song at its end, then sound, then an ID3v1 tag with the artist.
fn song() -> Vec<u8> {
    let frame = |id: &[u8], data: &[u8]| [id, &(data.len() as u32).to_be_bytes(), &[0, 0], data].concat();
    let frames = [frame(b"PRIV", &[0; 70_000]), frame(b"TIT2", b"\0Lullaby")].concat();
    let size = [21, 14, 7, 0].map(|shift| (frames.len() >> shift) as u8 & 0x7F);
    let mut old_tag = [0; 128];
    old_tag[..3].copy_from_slice(b"TAG");
    old_tag[33..37].copy_from_slice(b"Wren");
    [&b"ID3\x03\0\0"[..], &size, &frames, &[0; 300_000], &old_tag].concat()
}

fn ranged(body: &[u8], range: Option<&str>) -> Vec<u8> {
    let Some(range) = range else { return reply(200, &["Content-Type: text/plain"], body) };
    let (start, end) = match range.trim_start_matches("bytes=").split_once('-').unwrap() {
        ("", length) => (body.len() - length.parse::<usize>().unwrap(), body.len() - 1),
        (start, end) => (start.parse().unwrap(), end.parse::<usize>().unwrap().min(body.len() - 1)),
    };
    reply(206, &[&format!("Content-Range: bytes {start}-{end}/{}", body.len())], &body[start..=end])
}

#[test]
fn mp3_tags_are_read_by_range_or_from_the_whole_or_from_a_file() {
    let sections = "Robots no\nSection body 1 0\nSection MP3.Song 2 0\nSection MP3.Artist 3 0";
    for (url, ranges) in [("@SITE@/ranged", 3), ("@SITE@/whole", 1), ("file://@DIR@/song", 0)] {
        let crawl = Crawl::answering(&format!("{sections}\nServer CheckMP3 {url}"), |path, head| {
            ranged(&song(), header(head, "Range").filter(|_| path == "/ranged"))
        });
        crawl.scratch.write_bytes("song", &song());
        crawl.run(&[]);
        assert_eq!(crawl.words(), ["lullaby", "wren"], "{url}");
        let requests = crawl.site.take_requests();
        assert!(requests.len() == ranges && requests.iter().all(|head| header(head, "Range").is_some()));
    }
}

#[test]
fn other_data_is_indexed_under_check_mp3_but_not_under_check_mp3_only() {
    for (method, words) in [("CheckMP3", &["last"][..]), ("CheckMP3Only", &[])] {
        let crawl = Crawl::answering(&format!("Robots no\nServer {method} @SITE@/notes"), |_, head| {
            ranged(format!("{}last", " ".repeat(100_000)).as_bytes(), header(head, "Range"))
        });
        crawl.run(&[]);
        assert_eq!(crawl.words(), words);
        assert_eq!(crawl.statuses(), ["/notes 200"]);
    }
}

#[test]
fn a_location_in_a_legacy_charset_keeps_its_bytes() {
    let redirect =
        b"HTTP/1.1 302 Found\r\nLocation: /caf\xE9\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
    let crawl = Crawl::answering("Robots no\nServer @SITE@/", |_, _| redirect.to_vec());
    crawl.run(&[]);
    assert_eq!(crawl.asked(), ["/", "/caf%E9"]);
}

#[test]
fn a_body_that_has_no_parser_is_not_read_to_its_end() {
    // Its end never comes, which would be a 503.
    let crawl = Crawl::answering("ReadTimeOut 5\nRobots no\nServer @SITE@/", |_, _| {
        let head = "HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nContent-Length: 900000\r\n\r\n";
        (head.to_owned() + &"x".repeat(50_000)).into_bytes()
    });
    crawl.run(&[]);
    assert_eq!(crawl.statuses(), ["/ 415"]);
}
