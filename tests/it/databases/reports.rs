//! The counts of queries, and the list of broken links.

use std::time::Duration;

use poisk::store::{Limits, Outcome, Ranking, Reader, Text, Tracked, Window};

use super::fixture::{Fixture, links, queue, text, visited};
use super::servers::Server;

const DAY: u64 = 86_400;

async fn ranked(fixture: &Fixture, window: Window, by: Ranking) -> Vec<String> {
    let queries = fixture.store().ranked_queries(window, by, None, 10).await.unwrap();
    for (place, query) in queries.iter().enumerate() {
        let later = fixture.store().ranked_queries(window, by, Some(query), 10).await.unwrap();
        assert_eq!(later, queries[place + 1..]);
    }
    queries.iter().map(|(query, tally)| format!("{query} {}/{}", tally.misses, tally.searches)).collect()
}

pub async fn queries_are_counted_once_and_expire(server: &Server) {
    let fixture = Fixture::new(server).await;
    let (store, reader) =
        (fixture.store(), Reader::new(&fixture.config.databases[0], &fixture.config.var_dir));
    let search = |words: &str, days_ago: u64, found| {
        let time = jiff::Timestamp::now().as_second() - (days_ago * DAY) as i64;
        Tracked { words: words.into(), time, found, ..Tracked::default() }
    };
    reader
        .track(&[Tracked { parameters: vec![("np".into(), "1".into())], ..search("grey heron", 0, 30) }])
        .unwrap();
    let searches = [
        ("Grey  Heron", 0, 30),
        ("grey\theron ", 20, 0),
        ("ötter", 3, 0),
        ("ötter", 60, 0),
        ("vole", 200, 1),
    ];
    for (words, days_ago, found) in searches {
        reader.spool(&[search(words, days_ago, found)]).unwrap();
        store.refresh_queries(None).await.unwrap();
    }
    assert_eq!(ranked(&fixture, Window::Week, Ranking::Searches).await, ["grey heron 0/1", "ötter 1/1"]);
    assert_eq!(ranked(&fixture, Window::Week, Ranking::Misses).await, ["ötter 1/1"]);
    assert_eq!(ranked(&fixture, Window::Month, Ranking::Searches).await, ["grey heron 1/2", "ötter 1/1"]);
    assert_eq!(ranked(&fixture, Window::Quarter, Ranking::Misses).await, ["ötter 2/2", "grey heron 1/2"]);

    store.refresh_queries(Some(Duration::from_secs(10 * DAY))).await.unwrap();
    assert_eq!(ranked(&fixture, Window::Quarter, Ranking::Searches).await, ["grey heron 0/1", "ötter 1/1"]);
    assert_eq!(fixture.sql("SELECT COUNT(*) FROM qtrack"), ["3"]);
    assert_eq!(fixture.sql("SELECT COUNT(*) FROM poisk_query_day"), ["2"]);
    let days = store.searches_by_day(Window::Quarter).await.unwrap();
    assert_eq!((days.len(), days.iter().map(|(_, tally)| tally.searches).sum()), (90, 4));
}

/// One run, in which each page has a status and links.
async fn crawl(fixture: &Fixture, pages: &[(&str, u16, &[&str])]) {
    let run = fixture.begin().await;
    queue(&run, pages.iter().map(|page| page.0)).await;
    for &(url, status, targets) in pages {
        let mut page = visited(fixture.find(url).await, if status == 200 { text(url) } else { Text::Kept });
        page.visit.status = status;
        page.links = links(url, &targets.iter().map(|&target| (target, "")).collect::<Vec<_>>());
        run.record(vec![Outcome::Visited(page)]).await.unwrap();
    }
    run.finish().await.unwrap();
}

async fn broken(fixture: &Fixture, after: u64) -> Vec<String> {
    let mut links = fixture.databases.broken_links(after, 10).await.unwrap();
    links.iter_mut().for_each(|link| link.sources.sort());
    links.iter().map(|link| format!("{} {} from {}", link.status, link.url, link.sources.join(" "))).collect()
}

pub async fn a_link_is_broken_until_it_or_its_target_is_mended(server: &Server) {
    let fixture = Fixture::open(server, &[&server.new_database(), &server.new_database()], "").await;
    let (a, b) = (("h:/a", 200, &["h:/b", "h:/x", "h:/y"][..]), ("h:/b", 200, &["h:/y"][..]));
    crawl(&fixture, &[a, b, ("h:/x", 500, &[]), ("h:/y", 404, &[]), ("h:/unlinked", 404, &[])]).await;
    assert_eq!(broken(&fixture, 0).await, ["404 h:/y from h:/a h:/b", "500 h:/x from h:/a"]);
    assert_eq!(broken(&fixture, 1).await, ["500 h:/x from h:/a"]);

    // A page that is down for now keeps its text, and is not broken.
    crawl(&fixture, &[("h:/b", 503, &[]), ("h:/x", 200, &[])]).await;
    assert_eq!(broken(&fixture, 0).await, ["404 h:/y from h:/a"]);
    fixture.databases.delete(&Limits { urls: vec!["h:/y".into()], ..Limits::default() }).await.unwrap();
    assert_eq!(broken(&fixture, 0).await, ["404 h:/y from h:/a"]);
    crawl(&fixture, &[("h:/a", 200, &["h:/x"])]).await;
    assert_eq!(fixture.databases.count_broken_links().await.unwrap(), 0);
}
