//! Versions, originals, reprocessing and garbage collection.

use poisk::archive::Archive;
use poisk::config::Config;

use super::{Server, Setup};
use crate::databases::servers::sql;
use crate::support::{reply, succeeded};

pub fn every_version_is_kept_and_only_the_latest_is_searched(server: &Server) {
    let setup = Setup::new(server, "Archive a\nKeepVersions yes\nKeepOriginals yes\nServer @SITE@/");
    for text in ["same<p>alder", "same<p>alder", "same<p>birch", "same<p>cedar"] {
        setup.page("/", text, &[]);
        setup.poisk("archive gather a");
    }
    setup.scratch.indexer(&["-am"]);
    assert_eq!(
        setup.columns("archive versions a @SITE@/", &[0, 3, 4]),
        ["3 yes yes", "2 yes no", "1 yes no"]
    );
    assert_eq!((setup.found("alder").len(), setup.found("cedar").len()), (0, 1));
    assert_eq!(setup.poisk("archive diff a @SITE@/"), "@@\n same\n-birch\n+cedar\n");
    assert_eq!(setup.poisk("archive diff a @SITE@/ 2 1"), "@@\n same\n-birch\n+alder\n");
    assert_eq!(setup.poisk("archive show a @SITE@/ 1 --original"), "<p>same<p>alder</p>");
    assert!(setup.error("archive show a @SITE@/ 4").contains("has no version 4"));
    assert_eq!(setup.log("a"), ["new /", "changed /", "changed /"]);

    setup.configure("HoldBadHrefs 0\nArchive a\nKeepVersions yes\nServer @SITE@/");
    setup.serve("/", reply(404, &[], ""));
    setup.poisk("archive gather a");
    assert_eq!(setup.counts(), ["a 0 3"]);
    assert_eq!(setup.poisk("archive show a @SITE@/"), "same\ncedar\n");

    setup.poisk("archive remove a @SITE@/ --yes");
    setup.page("/", "back", &[]);
    setup.poisk("archive gather a");
    assert_eq!(setup.counts(), ["a 0 0"]);
}

pub fn reprocessing_fetches_nothing(server: &Server) {
    let setup = Setup::answering(server, "Robots no\nServer @SITE@/", |_, head| {
        let status = if head.to_lowercase().contains("if-none-match") { 304 } else { 200 };
        reply(status, &["Content-Type: text/html", "ETag: \"1\""], "<p>alder</p><p class=ad>birch</p>")
    });
    setup.poisk("archive gather");
    assert!(
        String::from_utf8(setup.output("archive reprocess default").stderr)
            .unwrap()
            .contains("KeepOriginals")
    );

    // An unchanged page is fetched once more, for its original.
    let keep = "Robots no\nKeepOriginals yes\nKeepVersions yes";
    setup.configure(&format!("{keep}\nServer @SITE@/"));
    setup.poisk("archive gather");
    setup.asked();
    for (selector, count) in [(".ad", 0), (".other", 1)] {
        setup.configure(&format!("{keep}\nIgnoreSelector {selector}\nServer @SITE@/"));
        setup.poisk("archive reprocess default");
        assert_eq!((setup.found("alder").len(), setup.found("birch").len()), (1, count));
    }
    assert!(setup.asked().is_empty());
    assert_eq!(setup.counts(), ["default 1 0"]);
}

pub fn a_text_with_no_original_still_follows_the_section_lines(server: &Server) {
    let setup = Setup::new(server, "Section body 1 99\nSection title 2 99\nServer @SITE@/");
    setup.serve("/", reply(200, &["Content-Type: text/html"], "<title>alder</title><p>birch"));
    setup.poisk("archive gather");
    setup.asked();
    setup.configure("Section body 2 99\nServer @SITE@/");
    setup.poisk("archive reprocess default");
    let found = ["alder", "birch&wf=01", "birch&wf=10"].map(|query| setup.found(query).len());
    assert_eq!(found, [0, 0, 1]);
    assert!(setup.asked().is_empty());
    assert!(setup.poisk("archive runs default").contains("no original is kept of 1 of the documents"));
}

pub fn the_oldest_are_collected_and_stay_out_until_they_change(server: &Server) {
    let configure =
        |setup: &Setup, bounds: &str| setup.configure(&format!("KeepVersions yes\n{bounds}\nServer @SITE@/"));
    let setup = Setup::new(server, "");
    configure(&setup, "CollectVersions count 2");
    setup.page("/a", "otter a", &[]);
    setup.page("/b", "otter b", &[]);
    for text in ["otter 1", "otter 2", "otter 3", "otter 4"] {
        setup.page("/", text, &["a", "b"]);
        setup.poisk("archive gather");
    }
    assert_eq!(setup.columns("archive versions default @SITE@/", &[0]), ["4", "3", "2"]);

    let backdate = |path: &str, time: i64| {
        let row = format!("SELECT rec_id FROM url WHERE url LIKE '%{path}'");
        sql(&setup.database, &format!("UPDATE poisk_change SET gathered = {time} WHERE url_id = ({row})"));
    };
    backdate("/a", 1000);
    configure(&setup, "CollectDocuments age 30d\nCollectVersions size 1");
    assert_eq!(setup.poisk("archive collect default"), "Collected: documents 1, versions 2.\n");
    backdate("/b", 2000);
    configure(&setup, "CollectDocuments count 1");
    setup.poisk("archive gather");
    assert_eq!(setup.found("otter"), ["/"]);

    configure(&setup, "");
    setup.page("/b", "otter anew", &[]);
    setup.poisk("archive gather");
    assert_eq!(setup.found("otter"), ["/", "/b"]);
    assert!(setup.poisk("why @SITE@/a").starts_with("Not found: CollectDocuments"));
}

pub fn rows_that_another_client_deleted_leave_room(server: &Server) {
    let setup = Setup::new(server, "CollectDocuments count 2\nServer @SITE@/");
    setup.page("/", "otter", &["a"]);
    setup.page("/a", "otter a", &[]);
    setup.poisk("archive gather");
    sql(&setup.database, "DELETE FROM url WHERE url LIKE '%/a'");
    setup.poisk("archive gather");
    assert_eq!(setup.found("otter"), ["/", "/a"]);
}

pub fn a_variant_of_another_page_gets_no_new_version_at_each_run(server: &Server) {
    let setup = Setup::new(server, "KeepVersions yes\nServer @SITE@/");
    setup.page("/", "otter", &["print"]);
    setup.page("/print", "otter in print", &[]);
    setup.poisk("archive gather");
    setup.serve(
        "/print",
        reply(200, &["Content-Type: text/html"], "<link rel=canonical href=/><p>otter in print"),
    );
    for _ in 0..3 {
        setup.poisk("archive gather");
        assert_eq!(setup.counts(), ["default 1 1"]);
    }
}

pub fn an_original_of_any_size_comes_back_whole(server: &Server) {
    let setup = Setup::new(server, "MaxDocSize 9000000\nKeepOriginals yes\nServer @SITE@/");
    let mut random = fastrand::Rng::with_seed(1);
    let page = format!("<p>otter<!--{}-->", String::from_iter((0..3_000_000).map(|_| random.alphanumeric())));
    setup.serve("/", reply(200, &["Content-Type: text/html"], &page));
    setup.poisk("archive gather");
    assert!(succeeded(setup.output("archive show default @SITE@/ --original")) == page);
}

#[tokio::test]
async fn pages_of_documents_and_of_the_log_miss_nothing_across_databases() {
    let server = Server::sqlite();
    let commands = format!("DBAddr {}\nServer file://@DIR@/files/", server.new_database());
    let setup = Setup::new(&server, &commands);
    (0..1100).for_each(|n| _ = setup.scratch.write(&format!("files/{n}.txt"), &format!("text {n}")));
    setup.scratch.indexer(&[]);
    let config = Config::load(&setup.scratch.dir().join("indexer.conf")).unwrap();
    let archive = Archive::open(&config, "default").await.unwrap();

    let (mut urls, mut page) = (Vec::new(), archive.documents(None, 300).await.unwrap());
    urls.extend(page.documents.drain(..).map(|document| document.url));
    while page.next.is_some() {
        page = archive.documents(page.next, 300).await.unwrap();
        urls.extend(page.documents.drain(..).map(|document| document.url));
    }
    let (mut logged, mut query) = (Vec::new(), poisk::archive::LogQuery { limit: 77, ..Default::default() });
    for _ in 0..20 {
        let page = archive.log(query).await.unwrap();
        query.after = Some(page.next);
        logged.extend(page.entries.into_iter().map(|entry| entry.url).filter(|url| url.ends_with(".txt")));
    }
    urls.sort();
    logged.sort();
    assert!(urls.len() == 1100 && urls == logged && urls.array_windows().all(|[a, b]| a != b));
    assert_eq!(archive.counts().await.unwrap().documents, 1100);
}
