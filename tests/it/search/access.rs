//! A hidden document leaves no trace: `search.cgi` answers as if it had never been indexed.

use poisk::index::Visitor;
use poisk::search::Request;

use super::{Shelf, address};
use crate::opensearch::node::Name;
use crate::support::{SEARCH_CGI, succeeded};

const PUBLIC: &[(&str, &str)] =
    &[("news/a", "Harvest: the merry harvest fair"), ("news/b", "Prices: harvest prices are fair, and rise")];
/// With a word that only it has, another form of a public word, and a clone of a public page.
const STAFF: &[(&str, &str)] = &[
    ("staff/c", "Merger: harvest merger, harvesting secret prices"),
    ("staff/d", "Harvest: the merry harvest fair"),
];

const COMMANDS: &str = r#"
Stemming yes
CorrectTypos yes
RelaxQueries yes
Suggest yes
WebSyntax yes
UseRangeOperators yes
DetectClones yes
JSONAPI yes
AlwaysFoundWord all
Facet title
Facet area
Limit every "SELECT rec_id FROM url"
BestBet plans http://orchard.example/staff/c.html#top "The merger" "Secret."
BestBet merger http://orchard.example/staff/c.html
"#;

const SECTIONS: &str = "
<!--top-->
total $(total) of $(ndocs); $(W); $(WE); $(word0.doccount); $(WS); $(Corrected); $(Relaxed)
<!--/top-->
<!--res-->
$(URL) $(title) $(body) $(PerSite) $(nclones) $(Clone0.URL)
<!--/res-->
<!--bottom-->
$(BestBets) $(Facets)
<!--/bottom-->
<!--bestbet-->
bet $(URL) $(title) $(body)
<!--/bestbet-->
<!--storedoc-->
copy $(title) $(CachedCopyBase64) $^(document)
<!--/storedoc-->
<!--top-->
$(qid)
<!--/top-->
";

/// Each would show something of the staff's pages to one who may see them.
const PROBES: &[&str] = &[
    "q=harvest&s=U",
    "q=secret",
    "q=harvested&s=U",
    "q=mer*",
    "q=erge&wm=sub",
    "q=[mera+TO+merz]",
    "q=all&fl=every&s=U",
    "q=harvest&GroupBySite=yes&s=U",
    "q=harvest&ul=/staff/",
    "q=harvest&f.title=Merger",
    "q=mergr",
    "q=secrt&exact=1",
    "q=secret+rise+nowhere",
    "q=plans",
    "q=merger",
    "q=plans&format=json",
    "q=sec&complete=5&format=json",
    "cc=1&URL=http://orchard.example/staff/c.html",
];

fn installation(staff: &[(&str, &str)]) -> Shelf {
    let shelf = Shelf::empty();
    let servers =
        [shelf.servers("main", PUBLIC), "Access ann @nosuchgroup\n".into(), shelf.servers("main", staff)];
    let servers = if staff.is_empty() { &servers[..1] } else { &servers[..] }.concat();
    shelf.crawl("main", &format!("DetectClones yes\nSection CachedCopy 0 9000\n{servers}"));
    let template = format!("<!--variables\n{}?qcache=yes{COMMANDS}-->{SECTIONS}", address("main"));
    shelf.0.write("search.htm", &template);
    shelf
}

/// The whole answer, with its headers.
fn answer(shelf: &Shelf, query_string: &str, variables: &[(&str, &str)]) -> String {
    let mut command = shelf.0.command(SEARCH_CGI);
    command.env("REQUEST_METHOD", "GET").env("SCRIPT_NAME", "/search.cgi").env("QUERY_STRING", query_string);
    succeeded(command.envs(variables.iter().copied()).output().unwrap())
}

fn page(shelf: &Shelf, query_string: &str, user: &str) -> String {
    let answer = answer(shelf, query_string, &[("REMOTE_USER", user)]);
    answer.split_once("\r\n\r\n").unwrap().1.trim().to_owned()
}

#[test]
fn others_get_the_answers_of_a_site_without_the_hidden_pages() {
    let (with, without) = (installation(STAFF), installation(&[]));
    for probe in PROBES {
        // A bet on a page that isn't indexed is shown, so that one has no counterpart.
        let is_bet = probe.starts_with("q=plans") || *probe == "q=merger";
        for user in ["", "bob", "Ann", "@nosuchgroup"] {
            let seen = page(&with, probe, user);
            if is_bet {
                assert!(!seen.contains("staff/") && !seen.contains("Secret"), "{probe} as {user}: {seen}");
            } else {
                assert_eq!(seen, page(&without, probe, user), "{probe} as {user}");
            }
        }
        assert_ne!(page(&with, probe, "ann"), page(&with, probe, "bob"), "{probe}");
    }
    assert!(page(&with, "q=secret", "ann").starts_with("total 1 of 4;"));
}

#[test]
#[ignore = "needs OpenSearch"]
fn opensearch_gives_each_visitor_the_answers_of_the_embedded_index() {
    let (shelf, name) = (installation(STAFF), Name::new());
    let pages =
        || PROBES.iter().map(|probe| ["", "@nosuchgroup", "ann"].map(|user| page(&shelf, probe, user)));
    let embedded: Vec<_> = pages().collect();
    for file in ["indexer.conf", "search.htm"] {
        let text = std::fs::read_to_string(shelf.0.dir().join(file)).unwrap();
        shelf.0.write(file, &text.replacen("DBAddr", &format!("{}\nDBAddr", name.command()), 1));
    }
    shelf.0.indexer(&["--index"]);
    for ((probe, embedded), remote) in PROBES.iter().zip(embedded).zip(pages()) {
        assert_eq!(remote, embedded, "{probe}");
    }
}

#[test]
fn only_the_web_server_says_who_the_visitor_is() {
    let shelf = installation(STAFF);
    let claims = [
        ("HTTP_REMOTE_USER", "ann"),
        ("HTTP_X_REMOTE_USER", "ann"),
        ("HTTP_AUTHORIZATION", "Basic YW5uOng="),
    ];
    let query_string = "q=secret&REMOTE_USER=ann&ENV.REMOTE_USER=ann&REMOTE_GROUP0=nosuchgroup";
    assert!(answer(&shelf, query_string, &claims).contains("total 0 of 2;"));
}

#[test]
fn a_token_for_searching_within_results_opens_nothing() {
    let shelf = installation(STAFF);
    let token = page(&shelf, "q=secret&o=1", "ann").lines().next().unwrap().to_owned();
    let within = format!("q=harvest&pqid={token}");
    assert!(page(&shelf, &within, "ann").starts_with("total 1 "));
    assert!(page(&shelf, &within, "bob").starts_with("total 0 "));
}

#[test]
fn a_local_copy_is_read_only_for_one_who_may_see_the_document() {
    let shelf = Shelf::empty();
    let file = shelf.0.write("files/a.html", "<p>secret</p>");
    shelf.crawl("main", "Access ann\nServer page file://@DIR@/files/a.html");
    shelf.0.write(
        "search.htm",
        &format!("<!--variables\n{}\nUseLocalCachedCopy yes\n-->{SECTIONS}", address("main")),
    );
    let copy = format!("cc=1&URL=file://{}", file.display());
    assert!(page(&shelf, &copy, "ann").contains("secret"));
    assert_eq!(page(&shelf, &copy, "bob"), "copy");
}

#[test]
fn a_group_admits_its_members() {
    let shelf = installation(STAFF);
    let template = shelf.template("");
    let total = |user: &str| {
        let groups_of = |user: &str| vec![if user == "cy" { "nosuchgroup" } else { "ann" }.to_owned()];
        let visitor = &Visitor::new(Some(user.into()), groups_of);
        template
            .ask("secret", |engine, request| engine.search(&Request { visitor, ..*request }))
            .unwrap()
            .total
    };
    assert_eq!((total("cy"), total("bob")), (1, 0));
}
