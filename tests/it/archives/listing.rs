//! Listing documents in each order.

use std::ops::RangeInclusive;

use poisk::archive::{Archive, DocumentOrder};
use poisk::config::Config;

use super::{Server, Setup};
use crate::databases::servers::sql;
use crate::support::reply;

/// Each page's last letter, read two at a time as the panel does: through the cursor's text.
fn listed(setup: &Setup, names: &[&str], order: DocumentOrder) -> String {
    listed_within(setup, names, order, None)
}

fn listed_within(
    setup: &Setup,
    names: &[&str],
    order: DocumentOrder,
    times: Option<RangeInclusive<i64>>,
) -> String {
    let config = Config::load(&setup.scratch.dir().join("indexer.conf")).unwrap();
    let ids = Vec::from_iter(names.iter().map(|name| config.archive(name).unwrap().id));
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let archive = Archive::open(&config, "default").await.unwrap();
        let (mut letters, mut after) = (String::new(), None);
        loop {
            let page =
                archive.databases().documents(&ids, order, times.clone(), after.as_ref(), 2).await.unwrap();
            letters.extend(page.documents.iter().flat_map(|document| document.url.chars().last()));
            let Some(next) = page.next else { return letters };
            after = Some(next.to_string().parse().unwrap());
        }
    })
}

pub fn each_order_spans_archives_and_databases_and_follows_changes(server: &Server) {
    let archive = "Archive other\nServer @SITE@/y/e";
    let setup =
        Setup::new(server, &format!("DBAddr {}\nServer @SITE@/x/a\n{archive}", server.new_database()));
    let serve = |path: &str, day: u8, links: &str| {
        let links: String = links.split(' ').map(|link| format!("<a href={link}></a>")).collect();
        let weekday = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"][usize::from(day) - 1];
        let modified = format!("Last-Modified: {weekday}, 0{day} Jan 2024 00:00:00 GMT");
        setup
            .serve(path, reply(200, &["Content-Type: text/html", &modified], format!("{path} {day}{links}")));
    };
    for (path, day, links) in
        [("/x/a", 3, "b c d gone"), ("/x/b", 1, "a"), ("/x/c", 5, "c"), ("/x/d", 2, "d")]
    {
        serve(path, day, links);
    }
    serve("/y/e", 4, "e");
    setup.poisk("archive gather");
    let both = |order| listed(&setup, &["default", "other"], order);
    assert_eq!(both(DocumentOrder::Newest), "ceadb");
    assert_eq!(both(DocumentOrder::Oldest), "bdaec");
    assert_eq!(both(DocumentOrder::Address), "abcde");
    assert_eq!(listed(&setup, &["other"], DocumentOrder::Address), "e");
    // These two have ties.
    for order in [DocumentOrder::LastGathered, DocumentOrder::Popular] {
        let mut letters = Vec::from_iter(both(order).chars());
        letters.sort_unstable();
        assert_eq!(String::from_iter(letters), "abcde");
    }

    serve("/x/b", 6, "a");
    setup.poisk("archive remove default @SITE@/x/c --yes");
    setup.poisk("archive gather");
    assert_eq!(both(DocumentOrder::Newest), "bead");
}

pub fn the_most_linked_come_first(server: &Server) {
    let setup = Setup::new(server, "IndexLinkText yes\nServer @SITE@/a");
    for (path, links) in [("/a", &["b", "c", "d"][..]), ("/b", &["c", "d"]), ("/c", &[]), ("/d", &["c"])] {
        setup.page(path, path, links);
    }
    setup.poisk("archive gather");
    assert_eq!(listed(&setup, &["default"], DocumentOrder::Popular), "cdba");
}

pub fn every_order_lists_the_same_documents_within_times(server: &Server) {
    let setup = Setup::new(server, "DetectClones yes\nServer @SITE@/a");
    let paths = ["b", "c", "d", "e", "f", "g", "h"];
    setup.page("/a", "...", &paths);
    paths.iter().for_each(|path| setup.page(&format!("/{path}"), "twins", &[]));
    setup.poisk("archive gather");
    for (time, path) in (1..).zip(["a"].iter().chain(&paths)) {
        let id = format!("(SELECT rec_id FROM url WHERE url LIKE '%/{path}')");
        sql(&setup.database, &format!("UPDATE poisk_change SET gathered = {time} WHERE url_id = {id}"));
    }
    // Few documents are sorted, and among many the others are skipped.
    for (times, expected) in [(0..=99, "abcdefgh"), (2..=7, "bcdefg"), (3..=5, "cde"), (9..=99, "")] {
        let listed = |order| listed_within(&setup, &["default"], order, Some(times.clone()));
        assert_eq!(listed(DocumentOrder::Address), expected);
        assert_eq!(String::from_iter(listed(DocumentOrder::LastGathered).chars().rev()), expected);
        for order in [DocumentOrder::Newest, DocumentOrder::Oldest, DocumentOrder::Popular] {
            let mut letters = Vec::from_iter(listed(order).chars());
            letters.sort_unstable();
            assert_eq!(String::from_iter(letters), expected, "{order:?}");
        }
    }
}
