//! Which documents are found, counted and listed.

use std::collections::BTreeMap;
use std::ops::Bound;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;
use crate::text::Wildcard;

on_both_back_ends! {
    any_query_finds_what_reading_every_page_finds_through_updates_and_merges,
    a_stopword_stands_for_one_word_within_one_section,
    ranges_compare_words_and_numbers,
    forms_follow_the_language_of_each_document,
    identifiers_are_found_by_their_parts_and_whole,
    orders_and_limits_go_by_attributes,
    a_facet_keeps_its_own_alternatives_in_view,
    corrections_and_completions_know_only_live_words,
    a_query_of_a_thousand_like_words_reads_each_once,
}

const VOCABULARY: [&str; 7] = ["reed", "reeds", "bed", "sedge", "pond", "éa", "ea"];

fn any_text(most_words: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&VOCABULARY[..]), 1..=most_words)
        .prop_map(|words| words.join(" "))
}

fn any_query() -> impl Strategy<Value = Query> {
    let matching =
        prop::sample::select(vec![Matching::Whole, Matching::Prefix, Matching::Suffix, Matching::Substring]);
    let text = prop::sample::select([&VOCABULARY[..], &["ed", "re", "absent"]].concat());
    let word = (text, matching, prop::option::weighted(0.2, 1..=2u8))
        .prop_map(|(text, matching, section)| Query::Word(Word { matching, section, ..Word::new(text, 0) }));
    let quoted = (any_text(3), prop::bool::weighted(0.2))
        .prop_map(|(text, whole_section)| Query::Phrase(Phrase { whole_section, ..phrase(&text) }));
    prop_oneof![word, quoted].prop_recursive(3, 8, 3, |inner| {
        let parts = prop::collection::vec(inner.clone(), 2..4);
        prop_oneof![
            parts.clone().prop_map(Query::And),
            parts.clone().prop_map(Query::Or),
            parts.prop_map(|parts| Query::AtLeast(2, parts)),
            inner.prop_map(|query| Query::Not(query.into())),
        ]
    })
}

/// Whether a page matches, and whether it has any of the query's words, by reading it.
fn read_through(page: &Page, query: &Query) -> (bool, bool) {
    let body = page.body.replace("# ", "");
    let sections: [Vec<&str>; 2] = [&body, &page.title].map(|text| text.split_whitespace().collect());
    let has = |word: &Word| {
        let searched =
            sections.iter().zip(1..).filter(|(_, number)| word.section.is_none_or(|only| only == *number));
        searched.flat_map(|(words, _)| words).any(|other| word.matching.admits(&word.text, other))
    };
    let at_least = |count: usize, parts: &[Query]| {
        let parts: Vec<_> = parts.iter().map(|part| read_through(page, part)).collect();
        (parts.iter().filter(|part| part.0).count() >= count, parts.iter().any(|part| part.1))
    };
    match query {
        Query::Word(word) => (has(word), has(word)),
        Query::Phrase(phrase) => {
            let words = phrase
                .places
                .iter()
                .filter_map(|place| if let Place::Word(word) = place { Some(word) } else { None });
            let texts: Vec<&str> = words.clone().map(|word| word.text.as_str()).collect();
            let holds = |section: &Vec<&str>| {
                if phrase.whole_section {
                    *section == texts
                } else {
                    section.windows(texts.len()).any(|run| run == texts)
                }
            };
            (sections.iter().any(holds), words.clone().any(has))
        }
        Query::And(parts) => at_least(parts.len(), parts),
        Query::Or(parts) => at_least(1, parts),
        Query::AtLeast(count, parts) => at_least(*count, parts),
        Query::Not(inner) => {
            let (matches, considered) = read_through(page, inner);
            (!matches, considered)
        }
        _ => unreachable!("not generated"),
    }
}

fn any_query_finds_what_reading_every_page_finds_through_updates_and_merges() {
    let mut runner = TestRunner::deterministic();
    let any_page =
        (0..600u32, any_text(2), any_text(2), any_text(4)).prop_map(|(name, title, heading, text)| {
            page(&name.to_string(), &title, &format!("# {heading}\n{text}"))
        });
    let (fixture, mut pages) = (Fixture::new("", &[]), BTreeMap::<String, Page>::new());
    for count in [500, 60, 5, 300] {
        let deleted: Vec<String> = pages.keys().step_by(17).cloned().collect();
        fixture.record(&[], &deleted.iter().map(String::as_str).collect::<Vec<_>>());
        pages.retain(|name, _| !deleted.contains(name));
        let changed = prop::collection::vec(&any_page, count).new_tree(&mut runner).unwrap().current();
        let changed: BTreeMap<_, _> = changed.into_iter().map(|page| (page.name.clone(), page)).collect();
        fixture.record(&changed.values().cloned().collect::<Vec<_>>(), &[]);
        pages.extend(changed);
        fixture.update();

        let searcher = fixture.searcher();
        assert_eq!(searcher.documents(), pages.len() as u64);
        for _ in 0..60 {
            let query = any_query().new_tree(&mut runner).unwrap().current();
            let wanted = pages.values().filter(|page| read_through(page, &query) == (true, true));
            let wanted: Vec<_> = wanted.map(|page| page.name.clone()).collect();
            let mut found = names(&searcher, &request(query.clone()));
            found.sort();
            assert_eq!(found, wanted, "{query:?}");
        }
    }
}

fn a_stopword_stands_for_one_word_within_one_section() {
    let fixture = Fixture::new("", &[page("a", "reed", "a bed of reed"), page("b", "reed", "in bed")]);
    assert_eq!(fixture.ranked(&request(Query::Phrase(phrase("bed _ reed")))), ["a"]);
    let either = Query::Or(vec![Query::Stopword("the".into()), Query::Word(Word::new("in", 1))]);
    assert_eq!(fixture.ranked(&request(either)), ["b"]);
}

fn ranges_compare_words_and_numbers() {
    let fixture = Fixture::new(
        "",
        &[page("a", "", "apple 7"), page("b", "", "damson 40"), page("c", "", "quince 1e9")],
    );
    let find = |matching| fixture.ranked(&request(Query::Word(Word { matching, ..Word::new("", 0) })));
    assert_eq!(find(Matching::Above(10.0)), ["b"]);
    assert_eq!(find(Matching::Below(40.0)), ["a"]);
    assert_eq!(
        find(Matching::Between(Bound::Excluded("damson".into()), Bound::Included("quince".into()))),
        ["c"]
    );
}

fn forms_follow_the_language_of_each_document() {
    let in_language = |language: &str, body| Page { language: language.into(), ..page(language, "", body) };
    let fixture = Fixture::new(
        "",
        &[in_language("en", "kinder"), in_language("de", "kinder"), in_language("", "kinds")],
    );
    let forms = Forms { stemming: Stemming::All, ..Forms::default() };
    let mut found = fixture.ranked(&Request { forms: forms.clone(), ..all("kind") });
    found.sort();
    assert_eq!(found, ["", "de"]);
    let german = Forms { language: Some("de".into()), ..forms };
    assert_eq!(fixture.ranked(&Request { forms: german, ..all("kindern") }).len(), 3);
    assert!(fixture.find("kind").is_empty());
}

fn identifiers_are_found_by_their_parts_and_whole() {
    let pages = [page("camel", "", "a maxPoolSize"), page("snake", "", "a max_pool_size")];
    let fixture = Fixture::new("SplitIdentifiers yes", &pages);
    assert_eq!(fixture.find("pool"), ["camel", "snake"]);
    assert_eq!(fixture.ranked(&all("maxpoolsize")), ["camel", "snake"]);
    let name = Phrase { identifier: true, ..phrase("max pool size") };
    assert_eq!(fixture.ranked(&request(Query::Phrase(name))), ["snake", "camel"]);
    assert_eq!(Fixture::new("", &pages).find("pool"), ["snake"]);
}

fn dated_pages() -> Fixture {
    let dated = |name, title, modified| Page { modified, ..page(name, title, "reed") };
    Fixture::new(
        "",
        &[dated("x/1", "Otter", 3e8 as i64), dated("y/2", "", 1e9 as i64), dated("x/3", "Heron", 6e8 as i64)],
    )
}

fn orders_and_limits_go_by_attributes() {
    let fixture = dated_pages();
    let by =
        |key, descending| fixture.ranked(&Request { order: vec![Order { key, descending }], ..all("reed") });
    assert_eq!(by(OrderKey::Modified, true), ["y/2", "x/3", "x/1"]);
    assert_eq!(by(OrderKey::Attribute(Attribute::Url), true), ["y/2", "x/3", "x/1"]);
    assert_eq!(by(OrderKey::Attribute(Attribute::Stored("TITLE".into())), false), ["y/2", "x/3", "x/1"]);

    let within = |limit| fixture.ranked(&Request { limits: vec![limit], ..all("reed") });
    let like = |attribute, pattern| Limit::Matches(attribute, vec![Wildcard::like(pattern)]);
    assert_eq!(within(Limit::Not(like(Attribute::Url, "%/X/%").into())), ["y/2"]);
    assert_eq!(within(like(Attribute::Stored("title".into()), "")), ["y/2"]);
    assert_eq!(within(like(Attribute::Stored("body".into()), "r_ed")).len(), 3);
    assert_eq!(within(Limit::Modified(4e8 as i64..=6e8 as i64)), ["x/3"]);
    assert_eq!([0, 7].map(|archive| within(Limit::Archive(archive)).len()), [3, 0]);
    assert_eq!([1..=i64::MAX, 0..=1].map(|times| within(Limit::Gathered(times)).len()), [3, 0]);
    assert_eq!(within(Limit::FoundBy(all("otter").into())), ["x/1"]);
}

fn a_facet_keeps_its_own_alternatives_in_view() {
    let facet = |attribute, chosen: &[&str]| FacetRequest {
        attribute,
        chosen: chosen.iter().map(|&it| it.into()).collect(),
        size: 5,
    };
    let facets = vec![facet(Attribute::Area, &["http://h/y/"]), facet(Attribute::Year, &[])];
    let found = dated_pages().searcher().search(&Request { facets, ..all("reed") }).unwrap();
    assert_eq!(found.total, 1);
    assert_eq!(
        found.facets,
        [vec![("http://h/x/".into(), 2), ("http://h/y/".into(), 1)], vec![("2001".into(), 1)]]
    );
}

fn corrections_and_completions_know_only_live_words() {
    let fixture = Fixture::new(
        "",
        &[page("a", "", "heron herons"), page("b", "", "heron hero"), page("c", "", "baron")],
    );
    let texts = |words: Vec<KnownWord>| words.into_iter().map(|known| known.word).collect::<Vec<_>>();
    assert_eq!(texts(fixture.searcher().similar("hreon", 1).unwrap()), ["heron"]);
    assert_eq!(texts(fixture.searcher().completions("her", 2).unwrap()), ["heron", "hero"]);
    fixture.record(&[], &["b"]);
    fixture.update();
    assert_eq!(texts(fixture.searcher().similar("herox", 2).unwrap()), ["heron", "herons"]);
    assert_eq!(fixture.searcher().frequency("hero").unwrap(), 0);
}

fn a_query_of_a_thousand_like_words_reads_each_once() {
    let fixture =
        Fixture::new("", &[page("a", "", &"the reed ".repeat(2_000)), page("b", "", &"the ".repeat(1_001))]);
    let text = vec!["the"; 1_000].join(" ");
    assert_eq!(fixture.ranked(&request(Query::Phrase(phrase(&text)))), ["b"]);
    let wildcards = words(&text).map(|word| Query::Word(Word { matching: Matching::Substring, ..word }));
    let found = fixture.searcher().search(&request(Query::And(wildcards.collect()))).unwrap();
    let settings = ExcerptSettings { size: 20, padding: 8, whole_text: true, mark_stopwords: true };
    assert_eq!(found.total, 2);
    assert!(!found.excerpt(&found.hits[0], &settings).unwrap().text.marks.is_empty());
}

#[test]
fn skipping_through_a_common_word_changes_no_score_and_no_count() {
    let numbered = |number: usize| {
        let when = |every: usize, word| if number.is_multiple_of(every) { word } else { "" };
        let body = [&"reed ".repeat(1 + number % 3), when(41, "bittern"), when(53, "reeds")].join(" ");
        let server = if number.is_multiple_of(29) { FOR_STAFF } else { 0 };
        Page { server, ..page(&number.to_string(), when(5, "reed"), &body) }
    };
    let fixture = Fixture::new("", &Vec::from_iter((0..900).map(numbered)));
    fixture.record(&[numbered(82)], &["7", "123", "530"]);
    fixture.update();

    let search = |query| {
        let forms = Forms { stemming: Stemming::All, ..Forms::default() };
        let found = fixture.searcher().search(&Request { forms, ..request(query) }).unwrap();
        (Vec::from_iter(found.hits.iter().map(|hit| format!("{} {:.3}", hit.id, hit.score))), found.words)
    };
    let both = Vec::from_iter(words("reed bittern").map(Query::Word));
    let skipping = search(Query::And(both.clone()));
    assert_eq!(skipping, search(Query::AtLeast(2, [both, vec![Query::Nothing]].concat())));
    let counts = Vec::from_iter(skipping.1.iter().map(|count| (&count.word[..], count.documents)));
    assert_eq!(counts, [("reed", 865), ("reeds", 15), ("bittern", 20)]);
}
