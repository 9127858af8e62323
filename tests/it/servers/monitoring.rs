//! `--metrics`: the health check and the metrics of a front end.

use std::process::Stdio;

use super::{fastcgi, fen, get};
use crate::support::{Daemon, SEARCH_CGI, Scratch, assert_prometheus_accepts, free_port, metric};

/// Returns the public port, and that of the metrics.
fn serve(scratch: &Scratch, option: &str) -> (Daemon, u16, u16) {
    let ports @ [public, private] = [free_port(), free_port()];
    let [public_address, private_address] = ports.map(|port| format!("127.0.0.1:{port}"));
    let mut command = scratch.command(SEARCH_CGI);
    command.args([option, &public_address, "--metrics", &private_address]).stderr(Stdio::null());
    (Daemon::start(&mut command, public), public, private)
}

#[test]
fn both_servers_count_their_requests_and_documents() {
    let scratch = fen();
    let ask_fastcgi = |port, query: &str| drop(fastcgi::ask(fastcgi::connect(port), b"", query));
    let ask_http = |port, query: &str| drop(get(port, &format!("/?{query}")));
    for (option, ask) in [("--fastcgi", ask_fastcgi as fn(u16, &str)), ("--http", ask_http)] {
        let (_server, public, private) = serve(&scratch, option);
        ["q=heron", "q=reed", "tmplt=missing.htm"].into_iter().for_each(|query| ask(public, query));
        assert_eq!(get(private, "/health").status, 200);
        let metrics = get(private, "/metrics").body;
        assert_eq!(metric(&metrics, "poisk_requests_total{status=\"200\"}"), 2);
        assert_eq!(metric(&metrics, "poisk_requests_total{status=\"404\"}"), 1);
        assert_eq!(metric(&metrics, "poisk_request_duration_seconds_count"), 3);
        assert!(metric(&metrics, "poisk_index_documents{database=\"1\"}") >= 29);
        let committed = metric(&metrics, "poisk_index_commit_timestamp_seconds{database=\"1\"}");
        assert!((0..3600).contains(&(jiff::Timestamp::now().as_second() - committed)));
    }
}

#[test]
fn each_address_serves_only_its_own() {
    let scratch = fen();
    let (_server, public, private) = serve(&scratch, "--http");
    for (port, path) in [(public, "/metrics"), (public, "/health"), (private, "/?q=heron")] {
        assert_eq!(get(port, path).status, 404, "{path}");
    }
}

#[test]
fn a_front_end_is_healthy_only_with_its_template_and_index() {
    let scratch = fen();
    std::fs::remove_dir_all(scratch.dir().join("poisk.db.index")).unwrap();
    let (_server, _, private) = serve(&scratch, "--fastcgi");
    let health = get(private, "/health");
    assert!(health.status == 503 && health.body.contains("not been indexed"), "{health:?}");
    assert_eq!(metric(&get(private, "/metrics").body, "poisk_healthy"), 0);
    scratch.indexer(&["--index"]);
    assert_eq!(get(private, "/health").status, 200);
    std::fs::remove_file(scratch.dir().join("search.htm")).unwrap();
    assert_eq!(get(private, "/health").status, 503);
}

#[test]
#[ignore = "needs promtool, of Debian's prometheus"]
fn prometheus_accepts_the_metrics() {
    let scratch = fen();
    let (_server, public, private) = serve(&scratch, "--http");
    get(public, "/?q=heron");
    assert_prometheus_accepts(&get(private, "/metrics").body);
}
