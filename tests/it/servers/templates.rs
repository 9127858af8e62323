//! The shipped templates.

use quick_xml::events::Event;
use scraper::{Html, Selector};

use super::{PUBLIC_URL, edit, fen, get, serve, shipped_file};
use crate::support::Scratch;

/// The text of each element that the selector finds, or the value of its attribute.
fn select(scratch: &Scratch, query: &str, selector: &str, attribute: Option<&str>) -> Vec<String> {
    let page = Html::parse_document(&scratch.cgi(query).1);
    let selector = Selector::parse(selector).unwrap();
    let value = |element: scraper::ElementRef| match attribute {
        Some(name) => element.attr(name).unwrap().to_owned(),
        None => element.text().collect(),
    };
    page.select(&selector).map(value).collect()
}

#[test]
fn the_default_page_leads_on_from_every_state() {
    let scratch = fen();
    edit(&scratch, "search.htm", "#BestBet", "BestBet");
    let texts = |query: &str, selector: &str| select(&scratch, query, selector, None);
    let link = |query: &str, selector: &str| select(&scratch, query, selector, Some("href")).remove(0);
    let follow = |query: &str, selector: &str| link(query, selector).split_off(1);

    assert_eq!(texts("q=heron", ".results h2")[0], "Grey heron");
    assert_eq!(texts("q=stick", ".excerpt mark"), ["sticks"]);
    assert_eq!(link("q=stick", ".heading"), format!("{PUBLIC_URL}birds/heron.html#nest"));
    assert_eq!(texts("q=heron&wf=00060", ".results h2"), ["Grey heron"]);
    assert_eq!(texts("q=heron&wf=00060", "details[open] option[selected]"), ["Titles"]);
    assert_eq!(texts("q=heron&m=&wf=&dp=&s=&ul=&dt=back", "header + main .count"), ["3 results"]);

    let narrowed = follow("q=heron", ".facets a");
    assert_eq!(texts(&narrowed, ".count"), ["2 results"]);
    assert_eq!(texts(&follow(&narrowed, ".facets [aria-current]"), ".count"), ["3 results"]);

    assert_eq!(texts(&follow("q=marsh", "[rel=next]"), ".count"), ["Results 11–20 of 25"]);
    assert_eq!(texts(&follow("q=marsh&np=9", ".empty a"), ".count"), ["25 results"]);
    assert!(texts("q=heron", ".pages").is_empty());

    assert_eq!(texts("q=bitern", ".notice b"), ["bittern"]);
    assert_eq!(texts(&follow("q=bitern", ".notice a"), ".empty h2"), ["No results for “bitern”"]);
    assert_eq!(texts("q=a+shy+heron+builds+with+sticks", ".notice").len(), 1);
    assert_eq!(texts("q=opening+hours", ".bet a"), ["Plan your visit"]);
}

#[test]
fn the_default_page_blames_filters_only_when_there_are_some() {
    let scratch = fen();
    let texts = |query: &str, selector: &str| select(&scratch, query, selector, None).concat();
    assert!(texts("q=shy+heron+reed&ul=/plants/", ".notice").starts_with("No page within your filters has"));
    assert!(texts("q=shy+heron+sticks&s=DR", ".notice").starts_with("No page has"));
    for query in ["q=sticks&ul=/plants/", "q=heron+shy&m=phrase"] {
        assert_eq!(texts(query, ".empty a"), "Search again without filters", "{query}");
    }
    assert_eq!(texts("q=qqqqqq&s=DR&m=any", ".empty a"), "");
}

#[test]
fn the_feed_and_the_opensearch_description_are_well_formed() {
    let scratch = fen();
    let (_server, port) = serve(&scratch, "--http");
    let xml = |target: &str, media_type: &str| {
        let reply = get(port, target);
        assert!(reply.head.contains(media_type) && reply.body.starts_with("<?xml"), "{reply:?}");
        let mut reader = quick_xml::Reader::from_str(&reply.body);
        while reader.read_event().unwrap() != Event::Eof {}
        reply.body
    };
    let feed = xml("/?tmplt=rss.xml&q=otter", "application/rss+xml");
    // A feed reader takes a description for HTML.
    assert!(feed.contains("/trap.html</link>") && !feed.contains("<b>") && !feed.contains("<img"), "{feed}");
    assert!(
        xml("/?tmplt=rss.xml&q=author:+secno0:otter", "application/rss+xml").contains("/trap.html</link>")
    );
    let description = xml("/?tmplt=opensearch.xml", "application/opensearchdescription+xml");
    assert!(description.contains(&format!("\"http://127.0.0.1:{port}/?q={{searchTerms}}\"")));
}

#[test]
fn the_music_sample_searches_one_tag() {
    let scratch = Scratch::new();
    for (name, song, artist) in [("a", "Heron", "The Reeds"), ("b", "Dusk", "Heron")] {
        let tag = format!("TAG{song:30}{artist:30}{:30}1999{:31}", "Fen", "");
        let sound = [&[0xff, 0xfb, 0x90, 0x00][..], &[0; 2000], tag.as_bytes()].concat();
        scratch.write_bytes(&format!("music/{name}.mp3"), &sound);
    }
    let sample = shipped_file("etc/samples/mp3.htm").replace("/var/lib/poisk", "@DIR@");
    let commands: Vec<_> = sample.lines().filter_map(|line| line.strip_prefix("#   ")).collect();
    scratch.write("indexer.conf", &format!("{}\nServer file://@DIR@/music/\n", commands.join("\n")));
    scratch.write("search.htm", &sample);
    scratch.indexer(&[]);

    let weights = select(&scratch, "", "option", Some("value"));
    let songs =
        |choice: usize| select(&scratch, &format!("q=heron&s=U&wf={}", weights[choice]), "td a", None);
    assert_eq!(songs(0), ["Heron", "Dusk"]);
    assert_eq!(songs(1), ["Heron"]);
    assert_eq!(songs(3), ["Dusk"]);
}
