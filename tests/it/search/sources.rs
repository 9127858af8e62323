//! Several databases, cluster nodes, and copies of documents.

use std::sync::{Arc, Barrier};

use poisk::search::Engine;

use super::{Shelf, address};
use crate::support::{Site, free_port, reply};

fn two_databases() -> Shelf {
    let shelf =
        Shelf::new("", &[("a", "Medlar: ripe quince"), ("c", "Apricot: ripe"), ("e", "Zinfandel: ripe")]);
    shelf.crawl("other", &shelf.servers("other", &[("b", "Quince: ripe"), ("d", "Fig: ripe")]));
    shelf
}

fn channel(total: usize, items: &[(&str, f32)]) -> String {
    let item = |(name, score): &(&str, f32)| {
        format!("<item><link>http://n.example/{name}</link><score>{score}%</score><siteid>4</siteid></item>")
    };
    let items: String = items.iter().map(item).collect();
    format!("<rss><channel><openSearch:totalResults>{total}</openSearch:totalResults>{items}</channel></rss>")
}

#[test]
fn databases_are_merged_by_the_order_asked_for() {
    let shelf = two_databases();
    let template = shelf.template(&format!("{}\n{}\nCorrectTypos yes", address("main"), address("other")));
    assert_eq!(template.ranked("ripe&s=u"), "e d c b a");
    assert_eq!(template.ranked("ripe&s=S&su=title&ps=2&np=1"), "a b");
    assert_eq!(template.ranked("ripe&s=DU"), "e c d a b");
    let results = template.search("qiunce&s=U");
    let places: Vec<_> =
        results.documents.iter().map(|it| (it.rank, it.database, it.database_rank)).collect();
    assert_eq!((places, results.words[0].hits), (vec![(1, 0, 1), (2, 1, 1)], 2));
    assert_eq!(
        results.section(&results.documents[1], "title").unwrap().pieces().next(),
        Some(("Quince", true))
    );
    assert_eq!(template.engine.documents(&Default::default()).unwrap(), 5);
}

#[test]
fn a_database_without_an_index_is_unavailable() {
    let shelf = two_databases();
    let template = shelf.template(&format!("{}\n{}", address("main"), address("absent")));
    assert_eq!(template.try_search("ripe").err().unwrap().status(), 503);
    assert!(!template.ask("(&m=any", Engine::has_query));
}

#[test]
fn nodes_are_asked_at_once_and_one_that_fails_is_left_out() {
    let both_asked = Arc::new(Barrier::new(2));
    let site = Site::start(move |path, _| {
        let answer = match path.split('?').next().unwrap() {
            "/east" => channel(7, &[("x", 99.9), ("y", 0.001)]),
            "/west" => channel(1, &[("z", 99.5)]),
            "/moved" => return reply(302, &["Location: /east"], ""),
            _ => return reply(200, &[], "<html>Sorry</html>"),
        };
        both_asked.wait();
        reply(200, &[], answer)
    });
    let shelf = two_databases();
    let node = |path: &str| format!("DBAddr {}/{path}?${{NODE_QUERY_STRING}}\n", site.url);
    let closed = format!("DBAddr http://127.0.0.1:{}/\n", free_port());
    let nodes = [node("moved"), node("east"), closed.clone(), node("west"), node("broken")].concat();
    let template = shelf.template(&format!("{nodes}{}", address("other")));
    assert_eq!(template.ranked("fig&ps=3&np=0"), "x z d");
    assert!(site.take_requests().iter().all(|head| head.contains("?q=fig&ps=3 ")));

    let grouped = template.search("fig&GroupBySite=yes");
    assert_eq!(
        grouped.documents.iter().map(|it| (it.database, it.per_site)).collect::<Vec<_>>(),
        [(1, 3), (5, 1)]
    );
    assert!(site.take_requests().iter().all(|head| head.contains("&ps=30 ")));

    let failing = shelf.template(&(closed + &node("broken")));
    assert_eq!(failing.try_search("fig").err().unwrap().status(), 503);
}

#[test]
fn a_loosened_search_asks_the_nodes_again() {
    let site = Site::start(|path, _| {
        reply(200, &[], if path.contains("m=any") { channel(1, &[("x", 5.0)]) } else { channel(0, &[]) })
    });
    let commands = format!("DBAddr {}/?${{NODE_QUERY_STRING}}\nStrictModeThreshold 1", site.url);
    let results = two_databases().template(&commands).search("fig pear&m=all");
    assert_eq!((results.strict_total, results.total), (Some(0), 1));
}

#[test]
fn a_copy_comes_from_the_index_or_the_node_that_dbnum_names() {
    let shelf = Shelf::new("Section CachedCopy 0 9000", &[("a", "Medlar: ripe quinces")]);
    let copy_in = |template: &super::Template, query| template.ask(query, Engine::cached_copy).unwrap();
    let local = shelf.template("Stemming yes");
    let copy = copy_in(&local, "quince&URL=http://orchard.example/a.html").unwrap();
    assert!(copy.is_html && copy.text.ends_with("ripe quinces"));
    assert_eq!(copy.mark("Quinces, ripe").pieces().next(), Some(("Quinces", true)));
    assert!(copy_in(&local, "&URL=http://orchard.example/").is_none());
    assert!(copy_in(&local, "&URL=http://orchard.example/a.html&dbnum=1").is_none());

    let item = format!(
        "<rss><channel><item><cached-content>{}</cached-content></item></channel></rss>",
        copy.base64
    );
    let site = Site::start(move |_, _| reply(200, &[], &item));
    let cluster =
        shelf.template(&format!("{}\nDBAddr {}/?${{NODE_QUERY_STRING}}", address("main"), site.url));
    let remote = copy_in(&cluster, "qui&wm=beg&dbnum=1&dbnum=2&URL=u").unwrap();
    assert_eq!((&remote.text, remote.is_html), (&copy.text, false));
    assert_eq!(remote.mark("Quinces, ripe").pieces().next(), Some(("Quinces", true)));
    assert!(site.take_requests()[0].starts_with("GET /?q=qui&wm=beg&dbnum=2&URL=u "));
}

#[test]
fn a_local_copy_is_the_file_as_it_is_now() {
    let shelf = Shelf::empty();
    let file = shelf.0.write("files/a.html", "<p>ripe figs</p>");
    shelf.crawl("main", "Server page file://@DIR@/files/a.html");
    shelf.0.write("files/a.html", "<p>dried <i>figs</i></p>");
    let template = shelf.template("UseLocalCachedCopy yes");
    let excerpt = || template.search("figs").documents.remove(0).excerpt.text.text;
    assert_eq!(excerpt(), "dried figs");
    let copy = template.ask(&format!("figs&URL=file://{}", file.display()), Engine::cached_copy);
    assert_eq!(copy.unwrap().unwrap().text, "<p>dried <i>figs</i></p>");
    std::fs::remove_file(file).unwrap();
    assert_eq!(excerpt(), "ripe figs");
}
