use std::net::TcpStream;

use super::{assert_finishes_on_sigterm, echo, get, send, serve};
use crate::support::SEARCH_CGI;

#[test]
fn the_search_is_at_the_root_and_other_paths_name_templates() {
    let scratch = echo();
    scratch.write("feed.xml", "<!--top-->\nfeed\n<!--/top-->\n");
    let (_server, port) = serve(&scratch, "--http");
    assert_eq!(get(port, "/?note=reed").body, "/ reed 127.0.0.1\n");
    assert_eq!(get(port, "/search.cgi?note=reed").body, "/search.cgi reed 127.0.0.1\n");
    assert_eq!(get(port, "/feed.xml").body, "feed\n");
    assert_eq!(get(port, "/missing.htm").status, 404);
    assert_eq!(get(port, "/%2e%2e/search.htm").status, 404);
    assert!(get(port, "/search-box.js").head.contains("text/javascript"));
}

#[test]
fn only_get_and_head_are_answered() {
    let scratch = echo();
    let (_server, port) = serve(&scratch, "--http");
    let head = send(port, b"HEAD / HTTP/1.0\r\n\r\n");
    assert_eq!((head.status, head.body.as_str()), (200, ""));
    assert_eq!(send(port, b"POST / HTTP/1.0\r\nContent-Length: 0\r\n\r\n").status, 405);
}

#[test]
fn a_template_may_print_its_own_head() {
    let scratch = echo();
    let top = "<!--top-->\nStatus: 302 Found\nLocation: /elsewhere\n\nmoved\n<!--/top-->\n";
    scratch.write("search.htm", &format!("<!--variables\nResultContentType none\n-->\n{top}"));
    let (_server, port) = serve(&scratch, "--http");
    let reply = get(port, "/");
    assert_eq!((reply.status, reply.body.as_str()), (302, "moved\n"));
    assert!(reply.head.contains("location: /elsewhere"));
}

#[test]
fn a_port_in_use_is_named() {
    let scratch = echo();
    let (_server, port) = serve(&scratch, "--http");
    let address = format!("127.0.0.1:{port}");
    let second = scratch.command(SEARCH_CGI).args(["--http", &address]).output().unwrap();
    assert_eq!(second.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&second.stderr).contains(&address));
}

#[test]
fn sigterm_finishes_the_requests_in_hand() {
    let is_stopping = |port| TcpStream::connect(("127.0.0.1", port)).is_err();
    assert_finishes_on_sigterm("--http", |port| get(port, "/slow.htm").body, is_stopping);
}
