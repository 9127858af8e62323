//! Listing documents in each order.

use poisk::archive::{Archive, DocumentOrder};
use poisk::config::Config;

use super::{Server, Setup};
use crate::support::reply;

/// Each page's last letter, read two at a time as the panel does: through the cursor's text.
fn listed(setup: &Setup, names: &[&str], order: DocumentOrder) -> String {
    let config = Config::load(&setup.scratch.dir().join("indexer.conf")).unwrap();
    let ids = Vec::from_iter(names.iter().map(|name| config.archive(name).unwrap().id));
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let archive = Archive::open(&config, "default").await.unwrap();
        let (mut letters, mut after) = (String::new(), None);
        loop {
            let page = archive.databases().documents(&ids, order, after.as_ref(), 2).await.unwrap();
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
