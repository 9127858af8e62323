use std::io::Write;
use std::process::Stdio;

use super::{echo, edit, fen};
use crate::support::{SEARCH_CGI, Scratch, succeeded};

fn run(scratch: &Scratch, arguments: &[&str]) -> String {
    succeeded(scratch.command(SEARCH_CGI).args(arguments).output().unwrap())
}

#[test]
fn words_are_a_query_string_and_no_headers_are_printed() {
    let scratch = echo();
    scratch.write("other.htm", "<!--top-->\nother: $(note)\n<!--/top-->\n");
    assert_eq!(run(&scratch, &["&note=grey", "heron"]).trim(), "search.cgi grey heron");
    assert_eq!(run(&scratch, &["-d", "other.htm", "&note=reed"]), "other: reed\n");
}

#[test]
fn under_a_web_server_arguments_are_not_read() {
    let scratch = echo();
    let mut command = scratch.command(SEARCH_CGI);
    let reply = succeeded(command.arg("--help").env("QUERY_STRING", "note=reed").output().unwrap());
    assert!(reply.ends_with("\r\n\r\nsearch.cgi reed \n"), "{reply}");
}

#[test]
fn a_page_for_a_known_visitor_is_kept_out_of_shared_caches() {
    let scratch = echo();
    let is_private = |user| {
        let mut command = scratch.command(SEARCH_CGI);
        let output = command.envs([("QUERY_STRING", ""), ("REMOTE_USER", user)]).output().unwrap();
        succeeded(output).contains("Cache-Control: private\r\n")
    };
    assert!(is_private("ann") && !is_private(""));
}

#[test]
fn dash_x_answers_one_http_request() {
    let scratch = echo();
    let ask = |request: &str| {
        let mut command = scratch.command(SEARCH_CGI);
        let child = command.arg("-x").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.as_ref().unwrap().write_all(request.as_bytes()).unwrap();
        succeeded(child.wait_with_output().unwrap())
    };
    let reply = ask("GET /search.htm?note=reed HTTP/1.0\r\nHost: x\r\n\r\n");
    assert!(reply.starts_with("HTTP/1.0 200 OK\r\n") && reply.ends_with("/search.htm reed \n"), "{reply}");
    assert!(ask("GET /?note=typed\n").ends_with("/ typed \n"));
    assert!(ask("hello\n").starts_with("HTTP/1.0 400 "));
}

#[test]
fn a_wrong_option_is_named() {
    let output = echo().command(SEARCH_CGI).arg("--htp").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--htp"));
}

#[test]
fn help_and_version_need_no_template() {
    assert!(run(&Scratch::new(), &["--help"]).contains("--fastcgi"));
    assert!(run(&Scratch::new(), &["--version"]).contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn explain_lists_results_with_the_parts_of_their_scores() {
    let text = run(&fen(), &["--explain", "bittern"]);
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    assert!(lines[1].starts_with("1. ") && lines[1].ends_with("/birds/bittern.html"), "{text}");
    assert!(lines[3..].iter().any(|line| line.contains("bittern")), "{text}");
}

#[test]
fn the_operator_can_search_as_a_user() {
    let scratch = fen();
    edit(&scratch, "indexer.conf", "#Access", "Access");
    scratch.indexer(&[]);
    let finds = |user| {
        let output = scratch.command(SEARCH_CGI).arg("bittern").env("REMOTE_USER", user).output().unwrap();
        succeeded(output).contains("bittern.html")
    };
    assert!(finds("ann") && !finds("bob"));
}

#[test]
fn cgi_serves_the_search_box_script() {
    let (headers, body) = Scratch::new().cgi("asset=search-box.js");
    assert!(headers.contains("text/javascript"));
    assert_eq!(body, super::shipped_file("htdocs/search-box.js"));
}
