//! A cluster that is down, busy, or short of shards.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::json;

use super::*;
use crate::support::reply;

/// Stands before the node, and returns its own `HOST:PORT`. `meddle` gets each path and body.
fn proxy(meddle: impl Fn(&str, &str) -> Option<(u16, String)> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let head: Vec<_> =
                (&mut reader).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = String::new();
            reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
            let [method, path, _] = head[0].split(' ').collect::<Vec<_>>()[..] else { panic!("{head:?}") };
            let (status, answer) =
                meddle(&path[1..], &body).unwrap_or_else(|| forward(method, &path[1..], &body));
            (&stream).write_all(&reply(status, &[], answer)).unwrap();
        }
    });
    host
}

fn forward(method: &str, path: &str, body: &str) -> (u16, String) {
    node::exchange(node::host(), method, path, body.as_bytes()).unwrap()
}

/// Passes on a bulk request but for its first record, which fails so.
fn without_first_record(path: &str, body: &str, status: u16, kind: &str) -> (u16, String) {
    let rest = body.splitn(3, '\n').nth(2).unwrap();
    let mut items = vec![json!({ "index": { "status": status, "error": { "type": kind } } })];
    if !rest.is_empty() {
        let answer: Value = serde_json::from_str(&forward("POST", path, rest).1).unwrap();
        items.extend_from_slice(answer["items"].as_array().unwrap());
    }
    (200, json!({ "items": items }).to_string())
}

fn address(hosts: &str, name: &Name) -> String {
    format!("IndexAddr opensearch://ann:hush@{hosts}/{}", name.0)
}

#[test]
fn with_the_cluster_down_a_search_gets_503_and_no_password_is_printed() {
    // One host refuses connections, and the other takes them and says nothing.
    let (site, silent) = (Installation::new(1), TcpListener::bind("127.0.0.1:0").unwrap());
    let hosts = format!("127.0.0.1:{},{}", free_port(), silent.local_addr().unwrap());
    site.set(&format!("IndexAddr opensearch://ann:hush@{hosts}/site"));
    for query in ["q=heron", "q=heron&format=json"] {
        let (headers, page) = site.0.cgi(query);
        assert!(headers.contains("Status: 503") && page.contains("try again soon"), "{headers}{page}");
        assert!(!page.contains("127.0.0.1"), "{page}");
    }
    drop(silent);
    let check = site.run(POISK, &["check", "."]);
    assert!(!check.status.success() && printed(&check).contains("is not available"), "{}", printed(&check));
    for told in
        [check, site.run(INDEXER, &[]), site.run(INDEXER, &["--index"]), site.run(INDEXER, &["--dumpconf"])]
    {
        assert!(printed(&told).contains(&hosts) && !printed(&told).contains("hush"), "{}", printed(&told));
    }
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_crawl_goes_on_into_sql_and_catches_up_through_any_host_that_answers() {
    let (site, name, dead) = (Installation::new(3), Name::new(), format!("127.0.0.1:{}", free_port()));
    site.set(&name.command());
    site.0.indexer(&[]);

    site.set(&address(&dead, &name));
    site.write_page(3, "an otter");
    let crawl = site.run(INDEXER, &["-a"]);
    assert!(
        crawl.status.success() && printed(&crawl).contains("will update the index"),
        "{}",
        printed(&crawl)
    );
    assert!(!site.run(INDEXER, &["--index"]).status.success());

    let busy = proxy(|_, _| Some((503, "{}".into())));
    site.set(&address(&format!("{dead},{busy},{}", node::host()), &name));
    assert_eq!(site.total("otter"), 0);
    site.0.indexer(&[]);
    assert!((0..6).all(|_| site.total("otter") == 1));
}

#[test]
#[ignore = "needs OpenSearch"]
fn what_a_busy_cluster_turns_away_is_sent_again() {
    let (site, name, bulks) = (Installation::new(20), Name::new(), Arc::new(AtomicUsize::new(0)));
    let counter = bulks.clone();
    let host =
        proxy(move |path, body| match path.contains("_bulk").then(|| counter.fetch_add(1, Relaxed))? {
            0 | 1 => Some((429, "{}".into())),
            2 | 3 => Some(without_first_record(path, body, 429, "rejected_execution_exception")),
            _ => {
                assert_eq!(body.lines().count(), 2, "only that record is sent again");
                None
            }
        });
    site.set(&address(&host, &name));
    site.0.indexer(&[]);
    assert_eq!((site.total("heron"), bulks.load(Relaxed)), (20, 5));
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_rejected_document_fails_the_update_and_is_not_skipped() {
    let (site, name) = (Installation::new(2), Name::new());
    site.set(&name.command());
    site.0.indexer(&[]);
    site.write_page(2, "an otter");
    let host = proxy(|path, body| {
        path.contains("_bulk").then(|| without_first_record(path, body, 400, "mapper_parsing_exception"))
    });
    site.set(&address(&host, &name));
    let crawl = site.run(INDEXER, &["-a"]);
    assert!(
        !crawl.status.success() && printed(&crawl).contains("mapper_parsing_exception"),
        "{}",
        printed(&crawl)
    );
    site.set(&name.command());
    site.0.indexer(&[]);
    assert_eq!((site.total("otter"), site.total("heron")), (1, 3));
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_page_takes_four_round_trips() {
    let (site, name, trips) = (Installation::new(30), Name::new(), Arc::new(AtomicUsize::new(0)));
    site.set(&name.command());
    site.0.indexer(&[]);
    let counter = trips.clone();
    let host = proxy(move |_, _| {
        counter.fetch_add(1, Relaxed);
        None
    });
    site.set(&address(&host, &name));
    assert!(site.0.cgi("q=grey+heron+wait*").1.contains("http://fen.example/"));
    assert_eq!(trips.load(Relaxed), 4);
}

#[test]
#[ignore = "needs OpenSearch"]
fn an_answer_from_only_some_shards_says_so_until_the_index_is_repaired() {
    let (site, name) = (Installation::new(30), Name::new());
    site.set(&format!("{}?shards=2", name.command()));
    site.0.indexer(&[]);
    let says_so = |query: &str| {
        (site.json(query)["partial"] == true, site.0.cgi(&format!("q={query}")).1.contains("may be missing"))
    };
    assert_eq!((site.total("heron"), says_so("heron")), (30, (false, false)));

    // A copy of which the node may hold only one shard stands for an index that has lost a node.
    let (generation, copy) = (name.generations().remove(0), format!("{}.copy", name.0));
    node::ask("PUT", &format!("{generation}/_block/write"), "");
    node::ask("POST", &format!("{generation}/_clone/{copy}"), "");
    node::ask(
        "GET",
        &format!("_cluster/health/{copy}?wait_for_no_initializing_shards&wait_for_status=yellow"),
        "",
    );
    node::ask("DELETE", &generation, "");
    let halved = json!({
        "settings": { "routing.allocation.total_shards_per_node": 1 },
        "aliases": { &name.0: {}, format!("{generation}.write"): {} },
    });
    node::ask("POST", &format!("{copy}/_clone/{generation}?wait_for_active_shards=0"), &halved.to_string());
    node::ask("GET", &format!("_cluster/health/{generation}?wait_for_active_shards=1"), "");
    assert!((1..30).contains(&site.total("heron")));
    assert_eq!([says_so("heron"), says_so("zzzzzz")], [(true, true); 2]);

    site.0.indexer(&["--index"]);
    assert_eq!((site.total("heron"), says_so("heron")), (30, (false, false)));
}
