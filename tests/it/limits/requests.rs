//! Query strings that are huge or made up, sent to the page that `poisk init` writes.

use poisk::search::PARAMETERS;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::capped;
use crate::servers::fen;
use crate::support::{SEARCH_CGI, Scratch, succeeded};

const VALUES: &str = "heron reed walk herron %3Cstray%3E %22 ' ( ) | ~ - * + %25 _ / . : [ ] +TO+ +OR+ title: \
    %00 %0D%0A %FF %C4%B0 %E9%B7%BA % 0 1 -1 999 4294967296 9223372036854775807 1e999 y yes json any phrase sub \
    back er range rank RPDUS 31/12/9999 http://fen.example/trap.html rss.xml ../";

/// The status and the whole answer.
fn ask(scratch: &Scratch, query_string: &str) -> (u16, String) {
    let mut command = capped(scratch, SEARCH_CGI);
    let answer =
        succeeded(command.env("REQUEST_METHOD", "GET").env("QUERY_STRING", query_string).output().unwrap());
    (answer.strip_prefix("Status: ").map_or(200, |status| status[..3].parse().unwrap()), answer)
}

#[test]
fn a_huge_request_is_answered_or_refused() {
    let scratch = fen();
    // Linux passes a program no variable of over 128 KB.
    let filled = |piece: &str| piece.repeat(120_000 / piece.len());
    let numbered = |start: &str| (0..8000).map(|number| format!("{start}{number}")).collect::<String>();
    for (query_string, status) in [
        (format!("q={}", filled("heron+")), 200),
        (format!("q={}", filled("a")), 200),
        (format!("q={}heron", filled("(~")), 200),
        (format!("q=%22{}", filled("the+")), 200),
        (format!("wm=sub&m=any&q={}", numbered("+e")), 200),
        (format!("q={}", filled("he*|")), 200),
        (format!("q=heron&ul={}", filled("%25_")), 200),
        (format!("q=walk&ps=999999999&np=999999999999&s={}", filled("RPDU")), 200),
        (format!("q=walk{}", numbered("&a")), 200),
        (format!("q=walk&pqid={}", filled("A")), 200),
        (format!("q=walk{}", numbered("&ul=")), 400),
    ] {
        assert_eq!(ask(&scratch, &query_string).0, status, "{query_string:.40}");
    }
    assert!(ask(&scratch, &format!("q=walk{}", numbered("&ul="))).1.contains("at most 1000 limits"));
}

fn query_string() -> impl Strategy<Value = String> {
    let names: Vec<_> = PARAMETERS.iter().map(|parameter| parameter.name.replace("NAME", "title")).collect();
    let value = |most| {
        prop::collection::vec(select(Vec::from_iter(VALUES.split(' '))), 0..most).prop_map(|it| it.concat())
    };
    let others = prop::collection::vec((select(names), value(3)), 0..8);
    (select(&["heron", "walk+", ""][..]), value(5), others).prop_map(|(word, query, others)| {
        others.iter().fold(format!("q={word}{query}"), |all, (name, value)| format!("{all}&{name}={value}"))
    })
}

#[test]
fn no_request_breaks_the_page_or_writes_into_it() {
    let scratch = fen();
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(150)
    };
    proptest!(config, |(query_string in query_string())| {
        let (status, answer) = ask(&scratch, &query_string);
        prop_assert!([200, 400, 404].contains(&status), "{}", answer);
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        prop_assert!(head.lines().all(|line| line.contains(": ")) && !head.contains("stray"), "{}", head);
        if head.contains("application/json") {
            prop_assert!(serde_json::from_str::<serde_json::Value>(body).is_ok(), "{}", body);
        } else if !head.contains("text/plain") {
            prop_assert!(!body.contains("<stray") && !body.contains("<img src=x"), "{}", body);
        }
    });
}
