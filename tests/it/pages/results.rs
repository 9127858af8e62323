//! What a page shows of a search.

use super::*;
use crate::support::{Site, reply};

const REEDS: &str =
    "<title>Reed beds</title><h1>Beds</h1><p>Wet ground.<h2 id=cut>Cutting sedge</h2><p>Cut reed in winter.";

fn fen() -> Scratch {
    indexed(&[
        ("plants/reeds.html", REEDS),
        ("plants/notes.txt", "reed <notes>"),
        (
            "birds/warbler.html",
            "<title>Warbler</title><script>go()</script><p onclick=go()>It nests in reed.",
        ),
    ])
}

#[test]
fn a_result_has_its_variables() {
    let scratch = fen();
    let modified = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_583_020_800);
    std::fs::File::open(scratch.write("site/plants/reeds.html", &REEDS.replace("Wet", "Damp")))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    scratch.indexer(&["-am"]);
    let res = "$(Order) $&(title) $(URL) $(MediaType)$(Content-Type) $(Content-Length)\n$(MatchURL) $&(MatchHeading)\n$(DisplayURL) $(Last-Modified)";
    let commands = "HlBeg [\nHlEnd ]\nAlias http://fen.example/ https://m.example/%C3%A9/\nLocale fr_FR\nDateFormat \"%d %B %Y\"";
    template(
        &scratch,
        commands,
        &[("restop", "$(first)-$(last)/$(total) of $(ndocs), $(m): $(W)"), ("res", res)],
    );
    let expected = [
        "1-1/1 of 3, all: winter : 1 / 1, sedge : 1 / 1",
        &format!("1 Reed beds http://fen.example/plants/reeds.html text/html {}", REEDS.len() + 1),
        "https://m.example/%C3%A9/plants/reeds.html#cut Cutting [sedge]",
        "m.example/é/plants/reeds.html 01 mars 2020",
    ];
    assert_eq!(scratch.search("q=Winter+sedge&URL=planted&title=planted"), expected);
}

#[test]
fn navigation_offers_only_pages_that_can_be_reached() {
    let scratch = fen();
    let sections = [
        ("resbot", "$(NL)$(NB)$(NR)np=$(np)"),
        ("navleft", "back $(NH)"),
        ("navbar0", "($(NP))"),
        ("navbar1", "$(NN) $(NH)"),
        ("navright", "on $(NH)"),
        ("navright_nop", "last"),
    ];
    template(&scratch, "ResultsLimit 2", &sections);
    let (first, second) = ("?ps=1&amp;q=reed", "?np=1&amp;ps=1&amp;q=reed");
    assert_eq!(
        scratch.search("q=reed&ps=1&np=0"),
        ["(1)", &format!("2 {second}"), &format!("on {second}"), "np=0"]
    );
    assert_eq!(
        scratch.search("q=reed&ps=1&offs=1"),
        [&format!("back {first}"), &format!("1 {first}"), "(2)", "last", "np="]
    );
}

#[test]
fn a_facet_link_chooses_a_value_and_then_clears_it() {
    let scratch = fen();
    let sections = [
        ("restop", "$(total)\n$(Facets)"),
        ("facet", "$(Values)$(Facet) $(clear_href)"),
        ("facetvalue", "$(Label) $(Count) [$(Chosen)] $(facet_href)"),
    ];
    template(&scratch, "Facet area\nFacet year", &sections);
    let area = |name| format!("f.area=http:%2F%2Ffen.example%2F{name}%2F");
    let (plants, birds) = (area("plants"), area("birds"));
    let open = [
        "3",
        &format!("/plants/ 2 [] ?{plants}&amp;q=reed"),
        &format!("/birds/ 1 [] ?{birds}&amp;q=reed"),
        "area",
    ];
    assert_eq!(scratch.search("q=reed&np=0"), open);
    let chosen = [
        "1",
        &format!("/plants/ 2 [] ?{birds}&amp;{plants}&amp;q=reed"),
        "/birds/ 1 [1] ?q=reed",
        "area ?q=reed",
    ];
    assert_eq!(scratch.search(&format!("q=reed&{birds}")), chosen);
}

#[test]
fn a_corrected_query_links_to_the_one_typed_and_best_bets_show_without_results() {
    let scratch = fen();
    let sections = [
        ("restop", "$(Corrected) $(typed_href)"),
        ("notfound", "none $(BestBets)"),
        ("bestbet", "$(title) $(URL)"),
    ];
    template(&scratch, "CorrectTypos yes\nBestBet \"jobs\" http://fen.example/work \"R&D\"", &sections);
    assert_eq!(scratch.search("q=warblr"), ["warbler ?exact=1&amp;q=warblr"]);
    assert_eq!(scratch.search("exact=1&amp;q=warblr"), ["none"]);
    assert_eq!(scratch.search("q=jobs"), ["none R&amp;D http://fen.example/work"]);
}

#[test]
fn clones_are_listed_under_their_result() {
    let scratch = indexed(&[("a.html", REEDS), ("b.html", REEDS)]);
    let res = "$(URL)\n<!COPY NAME=other CONTENT=Clone0.URL>$(other)\n$(nclones)";
    template(&scratch, "DetectClones yes", &[("res", res)]);
    let mut lines = scratch.search("q=reed");
    lines.sort();
    assert_eq!(lines, ["1", "http://fen.example/a.html", "http://fen.example/b.html"]);
}

#[test]
fn the_link_to_a_cached_copy_shows_it_highlighted_and_harmless() {
    let scratch = fen();
    template(
        &scratch,
        "HlBeg [\nHlEnd ]",
        &[("res", "$(stored_href)"), ("storedoc", "$(title): $^(document)")],
    );
    let copy_of = |query| scratch.cgi(&scratch.search(query)[0][1..]);
    let (headers, page) = copy_of("q=nests+warbler");
    assert!(headers.contains("Content-Security-Policy: sandbox"), "{headers}");
    assert_eq!(page, "Warbler: <title>Warbler</title><p>It [nests] in reed.\n");
    assert_eq!(copy_of("q=notes").1, ": <pre>reed &lt;[notes]&gt;</pre>\n");
    assert_eq!(scratch.search("cc=1&URL=http://fen.example/absent&document=planted"), [":"]);
}

#[test]
fn include_prints_a_body_as_it_is_and_follows_no_redirect() {
    let site = Site::start(|path, _| match path {
        "/moved" => reply(302, &["Location: /banner"], "moved"),
        _ => reply(200, &[], format!("<b>$(q) {path}</b>")),
    });
    let scratch = Scratch::new();
    scratch.write("foot.html", "<hr>");
    let include = |url: &str| format!("<!INCLUDE CONTENT='{url}'>");
    let urls =
        [&format!("{}/banner?for=$(v)", site.url), &format!("{}/moved", site.url), "file://@DIR@/foot.html"];
    template(&scratch, "", &[("top", &urls.map(include).concat())]);
    assert_eq!(scratch.search("v=a%26b"), ["<b>$(q) /banner?for=a%26b</b><hr>"]);
}

#[test]
fn the_shipped_node_template_serves_results_and_cached_copies() {
    let node = fen();
    node.write(
        "node.xml",
        &format!("<!--variables\n{DATABASE}\n-->\n{}", include_str!("../../../etc/node.xml")),
    );
    let pages = Pages::new();
    let site = Site::start(move |path, _| {
        let (path, query_string) = path.split_once('?').unwrap();
        reply(200, &[], ask(&pages, &node, &[("PATH_INFO", path), ("QUERY_STRING", query_string)]).body)
    });
    let front = indexed(&[("other.html", "Nothing to find")]);
    let commands = format!("DBAddr {}/node.xml?${{NODE_QUERY_STRING}}\nHlBeg [\nHlEnd ]", site.url);
    template(
        &front,
        &commands,
        &[("res", "$(stored_href)\n$&(title) $(dbnum) $(W)"), ("storedoc", "$^(document)")],
    );
    let result = front.search("q=warbler");
    assert_eq!(result[1], "[Warbler] 1 warbler : 1 / 1");
    assert_eq!(front.search(&result[0][1..]), ["<title>Warbler</title><p>It nests in reed."]);
}

#[test]
fn a_parameter_cannot_stand_in_for_what_a_document_lacks() {
    let scratch = fen();
    template(&scratch, "", &[("res", "[$(title)$(MatchHeading)$(nclones)$(Clone0.URL)] $(tag)")]);
    assert_eq!(scratch.search("q=notes&title=a&MatchHeading=b&nclones=c&Clone0.URL=d&tag=%25"), ["[] %"]);
}

#[test]
fn categories_link_to_the_path_and_the_children() {
    let scratch = fen();
    let rows = "('01', '', 'R&D'), ('0101', '', 'Birds'), ('0102', '', '<Fish>'), ('0103', '', 'Reeds')";
    scratch.indexer(&["-Q", &format!("--exec=INSERT INTO categories (path, link, name) VALUES {rows}")]);
    template(&scratch, "ReplaceVar CatColumns 2", &[("top", "$(CP)\n$(CS)")]);
    let expected = [
        r#"/<a href="?cat=01">R&#38;D</A>"#,
        "<table>",
        r#"<tr><td><a href="?cat=0102">&#60;Fish&#62;</A></td><td><a href="?cat=0101">Birds</A></td></tr>"#,
        r#"<tr><td><a href="?cat=0103">Reeds</A></td></tr>"#,
        "</table>",
    ];
    assert_eq!(scratch.search("cat=01"), expected);
}

#[test]
fn the_operators_limit_holds_against_another_name_of_its_parameter() {
    let scratch = fen();
    template(&scratch, "ReplaceVar t public", &[("top", "$(total)")]);
    assert_eq!(scratch.search("q=reed&tag=%25"), ["0"]);
}

#[test]
fn a_nodes_address_may_hold_any_variable() {
    let scratch = Scratch::new();
    let node = Site::start(|_, _| reply(200, &[], "<rss><channel></channel></rss>"));
    let address = format!("{}/n?a=${{ENV.REMOTE_ADDR}}&b=${{ExcerptSize}}&c=${{c}}", node.url);
    scratch.write("search.htm", &format!("<!--variables\nDBAddr {address}\nExcerptSize 7\n-->\n"));
    ask(
        &Pages::new(),
        &scratch,
        &[("QUERY_STRING", "q=x&c=%26&ENV.REMOTE_ADDR=me&ExcerptSize=9"), ("REMOTE_ADDR", "10.0.0.1")],
    );
    assert!(node.take_requests()[0].contains("/n?a=10.0.0.1&b=7&c=%26"));
}

#[test]
fn the_page_offset_is_known_without_a_query() {
    let scratch = Scratch::new();
    template(&scratch, "", &[("noquery", "$(pn)")]);
    assert_eq!(scratch.search("np=2&ps=3"), ["6"]);
}
