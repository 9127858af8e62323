//! Servers that never end, drip, go round or send bombs.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::Crawled;
use crate::support::{Site, reply};

const HTML: &str = "Content-Type: text/html";

/// A server that says `start`, and then `more` again and again with that pause. Returns `127.0.0.1:PORT`.
fn endless(start: &'static str, more: &str, pause: Duration) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (host, more) = (listener.local_addr().unwrap().to_string(), more.to_owned());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            if start.starts_with("HTTP/") {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            }
            let mut sent = stream.write_all(start.as_bytes());
            while sent.is_ok() {
                std::thread::sleep(pause);
                sent = stream.write_all(more.as_bytes());
            }
        }
    });
    host
}

/// gzip members that unpack to `start` and then 2 GB of `filler`.
fn bomb(start: &str, filler: &str) -> Vec<u8> {
    let packed = |text: &str| {
        let mut packer = GzEncoder::new(Vec::new(), Compression::best());
        packer.write_all(text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    [packed(start), packed(&filler.repeat((1 << 20) / filler.len())).repeat(2 << 10)].concat()
}

#[test]
fn an_endless_reply_is_cut_or_refused() {
    let news = "200 hello\r\n200 ok\r\n500 no\r\n500 no\r\n215 groups\r\n";
    for (scheme, start, more, outcome) in [
        ("http", "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n", "reed ", "206"),
        ("http", "HTTP/1.0 200 OK\r\n", "A: b\r\n", "503 message head is too large"),
        ("gopher", "", "iReed\t\th\t0\r\n", "206"),
        ("ftp", "", "220-hello\r\n", "503 the server answered: lines without end"),
        ("pop3", "+OK", " hello", "503 the server sent a line of over"),
        ("imap", "* OK ", "{1}\r\na", "503 the server sent too much"),
        ("nntp", news, "g\r\n", "503 the list is over 256 MB"),
    ] {
        let host = endless(start, &more.repeat(4096), Duration::ZERO);
        let login = if scheme == "nntp" { "" } else { "AuthBasic a:b" };
        let settings = format!("Robots no\nAccess public\nMaxDocSize 100000\nDocTimeOut 1h\n{login}");
        let found =
            Crawled::with(&format!("{settings}\nServer {scheme}://{host}/")).outcome(&format!("{host}/"));
        assert!(found.starts_with(outcome), "{scheme}: {found}");
    }
}

#[test]
fn a_reply_that_drips_ends_at_the_documents_time_limit() {
    let drips = [
        ("http", "HTTP/1.0 200 OK\r\nA: "),
        ("http", "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n"),
        ("gopher", ""),
        ("ftp", "220 "),
        ("nntp", "200 "),
        ("pop3", "+OK "),
        ("imap", "* OK "),
    ];
    let line = |(scheme, start)| {
        format!("Server {scheme}://a:b@{}/\n", endless(start, "a", Duration::from_millis(50)))
    };
    let crawled =
        Crawled::with(&format!("Robots no\nAccess public\nDocTimeOut 1\n{}", drips.map(line).concat()));
    assert_eq!(crawled.sql("SELECT status FROM url WHERE reason LIKE '%DocTimeOut%'"), ["504"; 7]);
}

#[test]
fn a_bomb_is_unpacked_only_up_to_its_limit() {
    let page = bomb("reed ", " ");
    let robots = bomb("Sitemap: /deep.gz\nSitemap: /long.gz\n", "# nothing\n");
    let (deep, long) = (bomb("<urlset><url><loc>/a</loc></url>", "<a>"), bomb("", "http:\n"));
    let site = Site::start(move |path, _| match path {
        "/robots.txt" => reply(200, &["Content-Encoding: gzip"], &robots),
        "/deep.gz" => reply(200, &[], &deep),
        "/long.gz" => reply(200, &[], &long),
        _ => reply(200, &[HTML, "Content-Encoding: gzip"], &page),
    });
    let crawled = Crawled::with(&format!("Server {}/", site.url));
    assert_eq!((crawled.outcome("/a"), crawled.finds("reed")), ("206".into(), 2));
    for notice in ["robots.txt is over 1 MB", "long.gz is over 50 MB"] {
        assert!(crawled.log.contains(notice), "{}", crawled.log);
    }
}

#[test]
fn redirects_and_paths_that_go_round_come_to_an_end() {
    let site = Site::start(|path, _| match path {
        "/" => reply(200, &[HTML], "<a href=ping></a><a href=on0></a><a href=a/></a>"),
        "/robots.txt" | "/ping" => reply(302, &["Location: /pong"], ""),
        "/pong" => reply(302, &["Location: /ping"], ""),
        _ => match path.strip_prefix("/on").map(|number| number.parse::<u32>().unwrap() + 1) {
            Some(next) => reply(302, &[&format!("Location: /on{next}")], ""),
            None => reply(200, &[HTML], "<a href=a/></a>"),
        },
    });
    let crawled = Crawled::with(&format!("Server {}/", site.url));
    // The start, the two that go round, three rounds of a path, and a redirect for each hop.
    assert_eq!(crawled.count(), 1 + 2 + 3 + 256);
}

#[test]
fn a_site_without_end_stops_at_its_quota() {
    let site =
        Site::start(|path, _| reply(200, &[HTML], format!("<a href={path}0></a><a href={path}1></a>")));
    let crawled = Crawled::with(&format!("MaxDocPerSite 50\nServer {}/", site.url));
    assert_eq!(crawled.sql("SELECT COUNT(*) FROM url WHERE status = 200"), ["50"]);
}

#[test]
fn short_links_to_long_addresses_do_not_fill_memory() {
    let links: String = (0..70_000).map(|number| format!("<a href=?{number}>")).collect();
    let page = format!("<base href=//elsewhere.example/{}>reed{links}", "x".repeat(2000));
    let site = Site::start(move |_, _| reply(200, &[HTML], &page));
    let crawled = Crawled::with(&format!("Robots no\nServer {}/", site.url));
    assert!(crawled.log.contains("has 70000 links; only the first"), "{}", crawled.log);
    assert_eq!((crawled.count(), crawled.finds("reed")), (1, 1));
}

#[test]
fn a_reply_may_have_hundreds_of_headers() {
    let site = Site::start(|_, _| {
        reply(200, &[&["Link: </a.css>; rel=preload"; 300][..], &[HTML]].concat(), "reed")
    });
    assert_eq!(Crawled::with(&format!("Server {}/", site.url)).finds("reed"), 1);
}

#[test]
fn a_sitemap_that_a_page_links_to_gives_its_links_but_is_not_found() {
    let site = Site::start(|path, _| match path {
        "/" => reply(200, &[HTML], "<a href=map.xml></a>"),
        "/map.xml" => {
            reply(200, &["Content-Type: application/xml"], "<urlset><url><loc>/reed</loc></url></urlset>")
        }
        _ => reply(200, &[HTML], "reed"),
    });
    let crawled = Crawled::with(&format!("Server {}/", site.url));
    assert_eq!(crawled.scratch.search("q=reed"), [format!("{}/reed", site.url)]);
}
