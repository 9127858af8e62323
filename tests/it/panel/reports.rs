//! Reports, best bets and synonyms, in the panel and on the command line.

use std::os::unix::fs::PermissionsExt;

use super::client::Panel;
use crate::servers::{edit, fen, page};
use crate::support::{POISK, SEARCH_CGI, Scratch, Site, reply, succeeded, wait_until};

const REED: &str = "http://fen.example/plants/reed.html";

fn poisk(scratch: &Scratch, arguments: &[&str]) -> String {
    succeeded(scratch.command(POISK).args(arguments).output().unwrap())
}

fn refusal(scratch: &Scratch, arguments: &[&str]) -> String {
    let output = scratch.command(POISK).args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{arguments:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// A server records a search only after it has answered.
fn wait_for_searches(panel: &Panel, count: &str) {
    let is_counted = || panel.get("reports").texts(".stats dd").first().is_some_and(|first| first == count);
    wait_until("the searches to be recorded", is_counted);
}

#[test]
fn the_shipped_set_up_counts_searches_but_not_visitors_keystrokes_or_further_pages() {
    let scratch = fen();
    let searches =
        ["q=Marsh", "q=marsh&np=1", "q=marsh&f.year=2020", "q=mar&format=json&complete=5", "q=", "q=zebra"];
    for query in searches.into_iter().chain(["q=marsh+&format=json"]) {
        let mut search = scratch.command(SEARCH_CGI);
        succeeded(search.env("QUERY_STRING", query).env("REMOTE_ADDR", "192.0.2.7").output().unwrap());
    }
    let spool = scratch.dir().join("poisk.db.spool");
    assert!(!std::fs::read_to_string(spool.join("searches.jsonl")).unwrap().contains("192.0.2.7"));
    assert_eq!(spool.metadata().unwrap().permissions().mode() & 0o7, 0);
    let table = "QUERY  SEARCHES  NO RESULT\nmarsh         2          0\nzebra         1          1\n";
    assert_eq!(poisk(&scratch, &["report", "queries"]), table);
    assert!(poisk(&scratch, &["report", "no-results", "--csv"]).ends_with("\"no result\"\n\"zebra\",1,1\n"));
    assert_eq!(poisk(&scratch, &["report", "searches", "--days", "7"]).lines().count(), 8);
    assert!(refusal(&scratch, &["report", "searches", "--days", "8"]).contains("7, 30 or 90"));
}

#[test]
fn a_spool_that_cannot_be_written_harms_no_search() {
    let scratch = fen();
    std::fs::remove_dir(scratch.dir().join("poisk.db.spool")).unwrap();
    assert!(poisk(&scratch, &["check", "--user", "nobody"]).contains("nobody can't record queries"));
    scratch.write("poisk.db.spool", "not a folder");
    assert!(scratch.cgi("q=bittern").1.contains("bittern.html"));
}

#[test]
fn a_query_with_no_result_is_mended_from_its_report() {
    let panel = Panel::start(fen());
    for query in ["q=phragmites", "q=phragmites", "q=tall+rushes&exact=yes", "q=heron"] {
        panel.search(query);
    }
    wait_for_searches(&panel, "4");
    assert_eq!(panel.get("reports").texts(".stats dd"), ["4", "4", "3", "25%"]);
    assert_eq!(panel.get("reports?report=no-results").texts(".query"), ["phragmites", "tall rushes"]);

    panel.post("synonyms", &[("query", "tall rushes"), ("finds", "Common reed")]);
    let report = panel.post("synonyms", &[("query", "phragmites"), ("finds", "reed"), ("days", "30")]);
    assert_eq!(report.texts(".query"), ["phragmites finds reed", "tall rushes finds common reed"]);
    panel.post("best-bets", &[("query", "thatch"), ("url", REED), ("text", "For roofs.")]);
    for query in ["q=phragmites", "q=tall+rushes&exact=yes", "q=thatch"] {
        assert!(panel.search(query).text.contains(REED), "{query}");
    }

    let removal = [("query", "phragmites"), ("finds", "reed"), ("confirmed", "yes")];
    assert_eq!(panel.post("remove-synonym", &removal[..2]).texts("h1"), ["Remove this synonym?"]);
    assert_eq!(panel.post("remove-synonym", &removal).texts(".query"), ["tall rushes", "common reed"]);
    panel.post("remove-best-bet", &[("query", "thatch"), ("url", REED), ("confirmed", "yes")]);
    assert!(
        !panel.search("q=phragmites").text.contains(REED) && !panel.search("q=thatch").text.contains(REED)
    );
    assert_eq!(panel.post("best-bets", &[("query", "x"), ("url", "javascript:alert(1)")]).status, 400);
}

#[test]
fn a_visitors_query_stays_text_wherever_it_goes() {
    let panel = Panel::start(fen());
    let query = "=cmd|<b>x</b> \"'\nInclude $(ENV.HOME) -->\x1b[2J \\";
    panel.search(&url::form_urlencoded::Serializer::new(String::new()).append_pair("q", query).finish());
    wait_for_searches(&panel, "1");
    let counted = "=cmd|<b>x</b> \"' include $(env.home) --> [2j \\";
    assert_eq!(panel.get("reports?report=queries").texts(".query"), [counted]);
    assert!(panel.get("report.csv?report=queries").text.contains("\n\"'=cmd|"));
    assert!(poisk(&panel.scratch, &["report", "queries"]).contains(counted));

    let bets = panel.post("best-bets", &[("query", query), ("url", REED), ("title", query)]);
    assert_eq!(bets.texts(".query"), [counted.replace('"', "")]);
    panel.post("synonyms", &[("query", query), ("finds", "Mode: sideways")]);
    assert_eq!(panel.get("synonyms").texts(".query")[1], "mode: sideways");
    assert!(poisk(&panel.scratch, &["check"]).contains("No problems"));
    assert!(!poisk(&panel.scratch, &["best-bet", "list"]).contains('\x1b'));
}

#[test]
fn the_command_line_keeps_best_bets_and_synonyms_and_leaves_a_persons_files_alone() {
    let scratch = fen();
    poisk(&scratch, &["best-bet", "add", "Thatch", REED, "Roofs"]);
    poisk(&scratch, &["synonym", "add", "egret", "heron"]);
    assert!(scratch.cgi("q=thatch").1.contains("Roofs") && scratch.cgi("q=egret").1.contains("heron.html"));
    assert_eq!(poisk(&scratch, &["synonym"]), "QUERY  ALSO FINDS\negret  heron\n");
    poisk(&scratch, &["synonym", "remove", "egret"]);
    assert!(refusal(&scratch, &["synonym", "remove", "egret"]).contains("no such synonym"));

    edit(&scratch, "panel/search/best-bets.conf", "Roofs", "Thatching");
    assert!(refusal(&scratch, &["best-bet", "remove", "thatch"]).contains("edited by hand"));
    assert!(poisk(&scratch, &["best-bet", "list"]).contains("Thatching"));
    edit(&scratch, "search.htm", "Include panel/search/*.conf", "");
    assert!(refusal(&scratch, &["synonym", "add", "egret", "heron"]).contains("Include panel/search/*.conf"));
}

#[test]
fn broken_links_are_listed_with_the_pages_that_have_them() {
    let site = Site::start(|path, _| match path {
        "/" => reply(
            200,
            &["Content-Type: text/html"],
            page("Fen", "<a href=a>A</a> <a href=b>B</a> <a href=gone>Gone</a>"),
        ),
        "/a" => reply(200, &["Content-Type: text/html"], page("A", "<nav><a href=gone>Gone</a></nav>")),
        "/b" => reply(200, &["Content-Type: application/x-unknown"], "no parser"),
        _ => reply(404, &[], ""),
    });
    let scratch = Scratch::new();
    poisk(&scratch, &["init", ".", "--site", &site.url]);
    scratch.indexer(&[]);
    assert_eq!(poisk(&scratch, &["report", "broken-links", "--csv"]).matches("/gone\",404,").count(), 2);
    let report = Panel::start(scratch).get("reports?report=broken-links");
    assert_eq!(report.texts(".broken li"), [format!("{}/", site.url), format!("{}/a", site.url)]);
}

#[test]
fn a_long_report_is_saved_whole_and_in_order() {
    let panel = Panel::start(fen());
    let queries = Vec::from_iter((0..3000).map(|number| format!("query {number:04}")));
    let now = jiff::Timestamp::now().as_second();
    let rows =
        Vec::from_iter(queries.iter().chain(&queries[2000..]).map(|query| format!("('{query}', {now})")));
    panel.scratch.indexer(&[&format!("--exec=INSERT INTO qtrack (qwords, qtime) VALUES {}", rows.join(","))]);
    let csv = panel.get("report.csv?report=queries").text;
    let saved = Vec::from_iter(csv.lines().skip(1).map(|line| line.split('"').nth(1).unwrap()));
    assert_eq!(saved, [&queries[2000..], &queries[..2000]].concat());
}
