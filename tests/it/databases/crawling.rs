//! What a crawl and the index ask of the store.

use poisk::store::{Inlinks, Limits, MAX_URL_LENGTH, NewUrl, Outcome, ServerRow, Text, Visited};

use super::fixture::{FAR_FUTURE, Fixture, links, queue, text, urls, visited};
use super::servers::{Server, sql};

pub async fn a_url_is_queued_once_and_taken_once_a_run(server: &Server) {
    let fixture = Fixture::new(server).await;
    let run = fixture.begin().await;
    let longest: String =
        "h:/".chars().chain(std::iter::repeat_with(fastrand::alphanumeric)).take(MAX_URL_LENGTH).collect();
    let new = queue(&run, ["h:/a", "h:/A", "h:/a", &longest, &format!("{longest}x")]).await;
    assert_eq!(new, [true, true, false, true, false]);
    assert_eq!(queue(&run, ["h:/A", "h:/b"]).await, [false, true]);

    let first = run.claim(2).await.unwrap();
    assert_eq!(urls(&first), ["h:/a", "h:/A"]);
    let mut due_again = visited(first[0].clone(), text("reed"));
    due_again.visit.next_index_time = jiff::Timestamp::now().as_second();
    due_again.visit.reason = "why".into();
    let visit = due_again.visit.clone();
    run.record(vec![Outcome::Visited(due_again)]).await.unwrap();
    assert_eq!(urls(&run.claim(9).await.unwrap()), [&longest, "h:/b"]);
    assert!(run.claim(9).await.unwrap().is_empty());
    queue(&run, ["h:/late"]).await;
    assert_eq!(urls(&run.claim(9).await.unwrap()), ["h:/late"]);
    run.finish().await.unwrap();

    let again = fixture.begin().await.claim(9).await.unwrap();
    let recorded: Vec<_> = again.iter().filter(|document| document.has_text).map(|it| &it.visit).collect();
    assert_eq!((again.len(), recorded), (5, vec![&visit]));
}

pub async fn indexers_share_the_queue_and_take_over_from_a_dead_one(server: &Server) {
    let address = server.new_database();
    let addresses = [address.as_str()];
    let (one, other) =
        tokio::join!(Fixture::open(server, &addresses, ""), Fixture::open(server, &addresses, ""));
    let (living, dying) = tokio::join!(one.begin(), other.begin());
    let all: Vec<String> = (0..40).map(|n| format!("h:/{n}")).collect();
    let new = tokio::join!(queue(&living, &all), queue(&dying, &all));
    assert_eq!([new.0, new.1].concat().into_iter().filter(|&new| new).count(), 40);

    let (taken, held) = tokio::join!(living.claim(20), dying.claim(20));
    let (taken, mut held) = (taken.unwrap(), held.unwrap());
    assert!(taken.len() + held.len() == 40 && urls(&taken).iter().all(|url| !urls(&held).contains(url)));
    let mut done = visited(held.remove(0), Text::Kept);
    done.visit.next_index_time = 0;
    dying.record(vec![Outcome::Visited(done)]).await.unwrap();
    assert!(living.claim(40).await.unwrap().is_empty());

    drop((dying, other));
    // A server needs a moment to see that the connection is gone.
    let mut freed = Vec::new();
    for _ in 0..6000 {
        freed = living.claim(40).await.unwrap();
        if !freed.is_empty() {
            break;
        }
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    assert_eq!(urls(&freed), urls(&held));
}

pub async fn changes_come_once_each_in_the_order_of_their_commits(server: &Server) {
    let (fixture, mut seen) = (Fixture::new(server).await, 0);
    fixture.crawl(ServerRow::default(), &[("h:/a", "old"), ("h:/b", "reed, a Reed"), ("h:/a", "new")]).await;
    assert_eq!(fixture.changed(&mut seen).await, ["h:/b reed, a Reed", "h:/a new"]);
    let words = "SELECT word, intag - 16777216 FROM dict ORDER BY word, intag";
    assert_eq!(fixture.sql(words), ["a 2", "new 1", "reed 1", "reed 3"]);

    let run = fixture.begin().await;
    run.record(vec![fixture.visit("h:/a", Text::Kept).await]).await.unwrap();
    assert!(fixture.changed(&mut seen).await.is_empty());
    let mut redated = visited(fixture.find("h:/a").await, Text::Kept);
    redated.visit.modified = 7;
    run.record(vec![Outcome::Visited(redated), fixture.visit("h:/b", Text::Removed).await]).await.unwrap();
    assert_eq!(fixture.changed(&mut seen).await, ["gone", "h:/a new"]);
    assert_eq!(fixture.sql("SELECT sval FROM urlinfo"), ["new"]);

    fixture.sql("DELETE FROM url WHERE url = 'h:/a'");
    assert_eq!(fixture.changed(&mut seen).await, ["gone"]);
    assert_eq!(fixture.store().last_change().await.unwrap(), seen);
    for table in ["dict", "urlinfo", "poisk_content"] {
        assert_eq!(fixture.sql(&format!("SELECT COUNT(*) FROM {table}")), ["0"]);
    }
}

pub async fn rows_stay_counted_whoever_adds_or_deletes_them(server: &Server) {
    let (fixture, mut seen) = (Fixture::new(server).await, 0);
    fixture.crawl(ServerRow::default(), &[("h:/a", "a"), ("h:/b", "b"), ("h:/c", "c"), ("h:/d", "d")]).await;
    fixture.sql("DELETE FROM url WHERE url = 'h:/d'");
    assert_eq!(fixture.changed(&mut seen).await, ["h:/a a", "h:/b b", "h:/c c", "gone"]);
    assert_eq!(fixture.store().public_rows().await.unwrap(), 3);

    fixture.sql("DELETE FROM url WHERE url = 'h:/a'");
    fixture.sql("INSERT INTO url (url) VALUES ('h:/e')");
    assert_eq!(fixture.changed(&mut seen).await, ["gone"]);
    assert_eq!(fixture.store().public_rows().await.unwrap(), 3);

    fixture.databases.delete(&Limits { urls: vec!["h:/b".into()], ..Limits::default() }).await.unwrap();
    assert_eq!(fixture.store().public_rows().await.unwrap(), 2);
}

pub async fn a_document_deleted_during_its_visit_leaves_nothing_behind(server: &Server) {
    let (fixture, mut seen) = (Fixture::new(server).await, 0);
    let row = ServerRow { detect_clones: true, ..ServerRow::default() };
    fixture.crawl(row.clone(), &[("h:/a", "a"), ("h:/b", "b")]).await;
    fixture.changed(&mut seen).await;

    let run = fixture.begin_with(row.clone(), &Limits::default()).await;
    let outcomes =
        vec![fixture.visit("h:/a", text("alder")).await, fixture.visit("h:/b", text("birch")).await];
    fixture.databases.delete(&Limits { urls: vec!["h:/a".into()], ..Limits::default() }).await.unwrap();
    run.record(outcomes).await.unwrap();
    run.finish().await.unwrap();
    assert_eq!(fixture.changed(&mut seen).await, ["gone", "h:/b birch"]);
    assert_eq!(fixture.databases.counts(0).await.unwrap().documents, 1);

    fixture.crawl(row, &[("h:/a", "alder")]).await;
    assert_eq!(fixture.changed(&mut seen).await, ["h:/a alder"]);
}

pub async fn batches_of_any_size_and_text_are_recorded(server: &Server) {
    let fixture = Fixture::new(server).await;
    let run = fixture.begin().await;
    queue(&run, (0..700).map(|n| format!("h:/{n}"))).await;
    let mut expected = Vec::new();
    // Later batches reuse the prepared statements of earlier ones, with longer values.
    for (size, filler) in [(1, 1), (341, 2), (341, 90), (17, 50_000)] {
        let mut outcomes = Vec::new();
        for document in run.claim(size).await.unwrap() {
            let body = format!("{} 🐦'\\{}", document.url, ".".repeat(filler));
            let mut visited = visited(document, text(&body));
            visited.visit.reason.clone_from(&body);
            outcomes.push(Outcome::Visited(visited));
            expected.push(body);
        }
        run.record(outcomes).await.unwrap();
    }
    let changes = fixture.changes(&mut 0).await;
    assert!(
        changes.into_iter().map(|change| change.record.unwrap().stored.remove(0).value).eq(expected.clone())
    );
    assert!(fixture.sql("SELECT reason FROM url ORDER BY rec_id") == expected);
}

pub async fn limits_narrow_what_is_counted_claimed_and_deleted(server: &Server) {
    let list = "Limit last \"SELECT MAX(rec_id) FROM url\"";
    let fixture = Fixture::open(server, &[&server.new_database()], list).await;
    let labelled = ServerRow { tag: "Docs".into(), category: "0A03".into(), ..ServerRow::default() };
    fixture.crawl(labelled.clone(), &[("h:/a", "a"), ("h:/B!\\", "b"), ("h:/c", "c")]).await;
    fixture.sql("UPDATE url SET status = 404, seed = 9 WHERE url = 'h:/a'");
    fixture.sql("UPDATE urlinfo SET sname = 'Content-Type', sval = 'text/html' WHERE sval = 'c'");
    let list = |items: &[&str]| items.iter().map(ToString::to_string).collect::<Vec<_>>();
    let many = (0..2000).map(|n| format!("h:/{n}")).chain(list(&["h:/c"])).collect();
    for (limits, count) in [
        (Limits { urls: list(&["h:/b!\\", "%A"]), ..Limits::default() }, 2),
        (Limits { urls: list(&["h:/"]), ..Limits::default() }, 0),
        (Limits { urls: many, ..Limits::default() }, 1),
        (Limits { tags: list(&["d_cs"]), statuses: vec![400..=499], ..Limits::default() }, 1),
        (Limits { categories: list(&["0A"]), ..Limits::default() }, 3),
        (Limits { categories: list(&["0_"]), ..Limits::default() }, 0),
        (Limits { seeds: vec![9..=9], ..Limits::default() }, 1),
        (Limits { content_types: list(&["text/%"]), lists: list(&["last"]), ..Limits::default() }, 1),
        (Limits { languages: list(&["%"]), ..Limits::default() }, 0),
    ] {
        let counts = fixture.databases.statistics(&limits, FAR_FUTURE).await.unwrap();
        assert_eq!(counts.iter().map(|count| count.expired).sum::<u64>(), count, "{limits:?}");
    }

    let found = Limits { statuses: vec![200..=200], ..Limits::default() };
    fixture.databases.mark_due(&found).await.unwrap();
    assert_eq!(fixture.databases.count_due(&Limits::default(), None).await.unwrap(), 2);
    assert_eq!(fixture.databases.count_due(&Limits::default(), Some(1)).await.unwrap(), 1);
    let only_c = Limits { urls: list(&["%c"]), ..Limits::default() };
    assert_eq!(urls(&fixture.begin_with(labelled, &only_c).await.claim(9).await.unwrap()), ["h:/c"]);
    fixture.databases.delete(&found).await.unwrap();
    assert_eq!(fixture.changed(&mut 0).await, ["h:/a a", "gone", "gone"]);
}

pub async fn a_clone_takes_the_place_of_its_original(server: &Server) {
    let (fixture, mut seen) = (Fixture::new(server).await, 0);
    let detecting = ServerRow { detect_clones: true, ..ServerRow::default() };
    fixture.crawl(detecting.clone(), &[("h:/a", "same"), ("h:/b", "same"), ("h:/a", "same")]).await;
    assert_eq!(fixture.changed(&mut seen).await, ["h:/b same (clone)", "h:/a same"]);
    assert_eq!(fixture.sql("SELECT url FROM url JOIN dict ON url_id = rec_id"), ["h:/a"]);

    fixture.crawl(detecting, &[("h:/a", "other")]).await;
    assert_eq!(fixture.changed(&mut seen).await, ["h:/b same", "h:/a other"]);
    assert_eq!(fixture.sql("SELECT url FROM url JOIN dict ON url_id = rec_id WHERE word = 'same'"), ["h:/b"]);
}

pub async fn links_are_counted_and_uncounted(server: &Server) {
    let (fixture, mut seen) = (Fixture::new(server).await, 0);
    let collecting = ServerRow { collect_links: true, ..ServerRow::default() };
    let pages: Vec<String> = (0..7).map(|n| format!("h:/{n}")).collect();
    fixture.crawl(collecting.clone(), &[("h:/target", "t")]).await;
    let run = fixture.begin_with(collecting, &Limits::default()).await;
    queue(&run, &pages).await;
    let link = async |url: &str, texts: &[&str]| {
        let links = links(url, &texts.iter().map(|text| ("h:/target", *text)).collect::<Vec<_>>());
        let visited = Visited { links, ..visited(fixture.find(url).await, Text::Kept) };
        run.record(vec![Outcome::Visited(visited)]).await.unwrap();
    };
    let mut inlinks =
        async || fixture.changes(&mut seen).await.pop().map(|change| change.record.unwrap().inlinks);

    link("h:/target", &["myself"]).await;
    link("h:/0", &["replaced before it is counted"]).await;
    link("h:/0", &["reed", "reed", "sedge"]).await;
    link("h:/1", &["reed"]).await;
    for page in &pages[2..6] {
        link(page, &["[Home]"]).await;
    }
    assert_eq!(
        inlinks().await,
        Some(Inlinks { pages: 6, texts: vec![("reed".into(), 2), ("sedge".into(), 1)] })
    );
    link("h:/6", &["[Home]"]).await;
    assert_eq!(inlinks().await, None, "one more page is not worth indexing the target again");
    assert_eq!(fixture.sql("SELECT COUNT(*) FROM links JOIN url ON k = rec_id WHERE pop_rank > 0.4"), ["7"]);

    run.record(vec![Outcome::Deleted(fixture.find("h:/0").await.id)]).await.unwrap();
    link("h:/2", &[]).await;
    assert_eq!(inlinks().await, Some(Inlinks { pages: 5, texts: vec![("reed".into(), 1)] }));
    assert_eq!(fixture.sql("SELECT COUNT(*) FROM links"), ["5"]);
}

pub async fn a_new_tag_needs_no_fetch(server: &Server) {
    let (fixture, mut seen) = (Fixture::new(server).await, 0);
    let tagged = |tag: &str| ServerRow { url: "http://h/".into(), tag: tag.into(), ..ServerRow::default() };
    fixture.crawl(tagged("old"), &[("http://h/a", "a")]).await;
    assert_eq!(fixture.changes(&mut seen).await.len(), 1);
    fixture.crawl(tagged("old"), &[]).await;
    assert!(fixture.changes(&mut seen).await.is_empty());
    fixture.crawl(tagged("new"), &[]).await;
    assert_eq!(fixture.changes(&mut seen).await.remove(0).record.unwrap().tag, "new");
    let site =
        "SELECT site.url, site.tag FROM url JOIN server site ON site.rec_id = site_id AND parent = server_id";
    assert_eq!(fixture.sql(site), ["http://h/ new"]);
}

pub async fn a_known_url_stays_in_its_database(server: &Server) {
    let (first, second) = (server.new_database(), server.new_database());
    let all: Vec<String> = (0..40).map(|n| format!("http://h/{n}")).collect();
    queue(&Fixture::open(server, &[&first], "").await.begin().await, &all[..20]).await;

    let fixture = Fixture::open(server, &[&first, &second], "").await;
    let (run, referrer) = (fixture.begin().await, Some(fixture.find(&all[0]).await.id));
    let found: Vec<_> =
        all.iter().map(|url| NewUrl { url: url.clone(), hops: 1, referrer, server: 0 }).collect();
    assert_eq!(run.queue(&found).await.unwrap(), [[false; 20], [true; 20]].concat());
    assert_eq!(sql(&second, "SELECT DISTINCT hops FROM url WHERE seed >= 128"), ["1"]);
    assert_eq!(sql(&first, "SELECT DISTINCT hops FROM url WHERE seed >= 128"), ["0"]);
    assert_eq!(run.claim(99).await.unwrap().len(), 40);
    assert_eq!(fixture.databases.documents_per_site().await.unwrap()["http://h"], 40);

    let mut referrers = Vec::new();
    let mut report = |_, _: &str, referrer: &str| {
        referrers.push(referrer.to_owned());
        Ok(())
    };
    fixture.databases.referrers(&Limits::default(), &mut report).await.unwrap();
    assert_eq!(referrers, ["http://h/0"; 20]);
}

pub async fn a_prefix_is_sampled_and_touched(server: &Server) {
    let (fixture, mut seen) = (Fixture::new(server).await, 0);
    fixture
        .crawl(ServerRow::default(), &[("h:/a/1", "1"), ("h:/a/2", "2"), ("h:/a/3", "3"), ("h:/ab", "4")])
        .await;
    assert_eq!(fixture.store().sample("h:/a/", 9).await.unwrap().contents.len(), 3);
    assert_eq!(fixture.store().sample("h:/", 2).await.unwrap().contents.len(), 2);
    fixture.changes(&mut seen).await;
    fixture.store().touch("h:/a/").await.unwrap();
    assert_eq!(fixture.changed(&mut seen).await, ["h:/a/1 1", "h:/a/2 2", "h:/a/3 3"]);
}

pub async fn clones_and_link_texts_never_cross_access_rules(server: &Server) {
    let (fixture, mut seen) = (Fixture::new(server).await, 0);
    let begin = async |access: &str, known: bool| {
        let row = |url: &str, access: &str| ServerRow {
            url: url.into(),
            access: access.into(),
            detect_clones: true,
            ..ServerRow::default()
        };
        let server_of = |url: &str| known.then_some(usize::from(url == "h:/open"));
        fixture
            .databases
            .begin_run(vec![row("a", access), row("b", "")], &Limits::default(), &server_of)
            .await
            .unwrap()
    };
    let mut state = async || {
        let records = fixture.changes(&mut seen).await.into_iter().filter_map(|change| change.record);
        let mut state: Vec<_> =
            records.map(|it| (it.url, it.access, it.is_clone, it.inlinks.pages)).collect();
        state.sort();
        format!("{state:?}")
    };
    let run = begin("", true).await;
    queue(&run, ["h:/memo", "h:/open"]).await;
    let memo = Visited {
        links: links("h:/memo", &[("h:/open", "secret")]),
        ..visited(fixture.find("h:/memo").await, text("same"))
    };
    let open = Visited { server: 1, ..visited(fixture.find("h:/open").await, text("same")) };
    run.record(vec![Outcome::Visited(memo), Outcome::Visited(open)]).await.unwrap();
    assert_eq!(state().await, r#"[("h:/memo", "", false, 0), ("h:/open", "", true, 1)]"#);

    begin("@staff", true).await;
    assert_eq!(state().await, r#"[("h:/memo", "@staff", false, 0), ("h:/open", "", false, 0)]"#);
    assert_eq!(fixture.store().public_rows().await.unwrap(), 1);

    let run = begin("", false).await;
    assert_eq!(state().await, "[]", "a document whose server can't be told keeps its access");
    run.record(vec![fixture.visit("h:/memo", Text::Kept).await]).await.unwrap();
    assert_eq!(state().await, r#"[("h:/memo", "", true, 0), ("h:/open", "", false, 1)]"#);
}
