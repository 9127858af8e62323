//! Both back ends give the same answers to random requests over a random site.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;
use crate::text::Wildcard;

const WORDS: [&str; 22] = [
    "reed",
    "reeds",
    "reeded",
    "bed",
    "sedge",
    "kind",
    "kinds",
    "kinder",
    "kindern",
    "café",
    "cafe",
    "cafés",
    "цапля",
    "цапли",
    "maxPool",
    "max_pool",
    "pool",
    "max",
    "C++",
    "c",
    "7",
    "40",
];

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

fn some<T>(random: &mut Rng, most: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..random.usize(..=most)).map(|_| make(random)).collect()
}

fn any_page(random: &mut Rng) -> Page {
    // Slots stay under 40 words, up to which the embedded index keeps lengths exactly.
    let text = |random: &mut Rng, most| some(random, most, |random| pick(random, &WORDS)).join(" ");
    let body = some(random, 3, |random| pick(random, &["# ", ": ", "", ""]).to_owned() + &text(random, 5));
    let number = random.u32(..150) as usize;
    let folder = ["", "x/", "http://i/", "http://j/Y/"][number % 4];
    Page {
        language: pick(random, &["en", "en-GB", "de", "ru", "tlh", ""]).into(),
        modified: random.i64(1..4) * 300_000_000,
        server: pick(random, &[0, 0, 0, FOR_STAFF, WITHOUT_CLONES]),
        ..page(&format!("{folder}{number}"), &text(random, 2), &body.join("\n"))
    }
}

fn any_word(random: &mut Rng, order: &mut usize) -> Word {
    let text = pick(random, &WORDS).to_lowercase().replace(['_', '+'], "");
    let rare = [Matching::Prefix, Matching::Suffix, Matching::Substring, Matching::Above(10.0)];
    *order += 1;
    Word {
        matching: if random.u8(..5) == 0 { pick(random, &rare) } else { Matching::Whole },
        section: (random.u8(..6) == 0).then(|| random.u8(1..=2)),
        alternatives: Vec::from_iter((random.u8(..6) == 0).then(|| ("sedge".into(), Origin::Synonym))),
        symbol_name: (text == "c" && random.bool()).then(|| "c++".into()),
        ..Word::new(text, *order - 1)
    }
}

fn any_query(random: &mut Rng, depth: u8, order: &mut usize) -> Query {
    let mut parts =
        |random: &mut Rng| (0..random.u8(2..4)).map(|_| any_query(random, depth - 1, order)).collect();
    match random.u8(..if depth == 0 { 12 } else { 28 }) {
        0..7 => Query::Word(any_word(random, order)),
        7..10 => {
            let mut places = vec![Place::Word(any_word(random, order))];
            places.extend((random.u8(..4) == 0).then(|| Place::Stopword("of".into())));
            places.extend(some(random, 1, |random| Place::Word(any_word(random, order))));
            Query::Phrase(Phrase { places, whole_section: random.u8(..5) == 0, identifier: false })
        }
        10 => Query::Phrase(Phrase { identifier: true, ..phrase("max pool") }),
        11 => pick(random, &[Query::Everything, Query::Nothing, Query::Stopword("of".into())]),
        12..17 => Query::And(parts(random)),
        17..23 => Query::Or(parts(random)),
        23..25 => Query::AtLeast(2, parts(random)),
        _ => Query::Not(any_query(random, depth - 1, order).into()),
    }
}

fn any_attribute(random: &mut Rng) -> Attribute {
    let stored = |name: &str| Attribute::Stored(name.into());
    pick(
        random,
        &[
            Attribute::Url,
            Attribute::Area,
            Attribute::Language,
            stored("title"),
            stored("body"),
            stored("none"),
        ],
    )
}

fn any_limit(random: &mut Rng) -> Limit {
    match random.u8(..6) {
        0 | 1 => {
            let pattern = pick(random, &["%", "", "%/y/%", "%_1", "%ЦАПЛ%", "e_", "%c++%", "%.%"]);
            Limit::Matches(any_attribute(random), vec![Wildcard::like(pattern)])
        }
        2 => Limit::Modified(0..=600_000_000),
        3 => Limit::Documents(some(random, 200, |random| random.i64(0..150))),
        4 => Limit::FoundBy(request(any_query(random, 1, &mut 0)).into()),
        _ => Limit::Not(any_limit(random).into()),
    }
}

fn any_request(random: &mut Rng) -> Request {
    let mut weights = Weights::default();
    weights.0[1..3].copy_from_slice(&pick(random, &[[1, 1], [1, 1], [1, 8], [0, 1], [2, 0]]));
    let order = |random: &mut Rng| {
        let keys =
            [OrderKey::Modified, OrderKey::Attribute(any_attribute(random)), OrderKey::Listed(vec![9, 3, 7])];
        Order { key: pick(random, &keys), descending: random.bool() }
    };
    let facet = |random: &mut Rng| FacetRequest {
        attribute: pick(random, &[Attribute::Language, Attribute::Language, Attribute::Area]),
        chosen: some(random, 1, |random| pick(random, &["de", "en", "http://h/x/"]).into()),
        size: 2,
    };
    Request {
        weights,
        forms: Forms {
            stemming: pick(random, &[Stemming::Off, Stemming::All, Stemming::Languages(vec!["de".into()])]),
            language: (random.u8(..6) == 0).then(|| "de".into()),
            default_language: None,
            fold_accents: random.bool(),
        },
        limits: some(random, 1, any_limit),
        order: some(random, 1, order),
        grouping: pick(
            random,
            &[Grouping::None, Grouping::None, Grouping::BestOfSite, Grouping::SpreadSites],
        ),
        boosts: some(random, 1, |random| {
            Boost::Documents(some(random, 30, |random| (random.i64(0..150), 1.5)))
        }),
        facets: some(random, 1, facet),
        ..request(any_query(random, 2, &mut 0))
    }
}

/// All of an answer but its scores.
fn told(searcher: &Searcher, request: &Request) -> String {
    let mut found = searcher.search(request).unwrap();
    found.words.sort_by(|a, b| (a.order, &a.word, a.hits).cmp(&(b.order, &b.word, b.hits)));
    let settings = ExcerptSettings { size: 30, padding: 8, whole_text: true, mark_stopwords: true };
    let hit = |hit: &Hit| {
        let marks = found.excerpt(hit, &settings).unwrap().text.marks.is_empty();
        (hit.id, (searcher.document(hit).unwrap(), searcher.clones(hit, 200).unwrap().len(), marks))
    };
    let hits: BTreeMap<_, _> = found.hits.iter().map(hit).collect();
    format!("{} of {}\n{:?}\n{:?}\n{hits:?}", found.total, searcher.documents(), found.words, found.facets)
}

fn sites(random: &mut Rng) -> [Fixture; 2] {
    let pages = std::iter::repeat_with(|| any_page(random)).take(200);
    let pages: Vec<_> =
        pages.map(|page| (page.name.clone(), page)).collect::<BTreeMap<_, _>>().into_values().collect();
    [false, true].map(|on_opensearch| {
        ON_OPENSEARCH.set(on_opensearch);
        Fixture::new("SplitIdentifiers yes", &pages)
    })
}

fn visitors() -> [Visitor; 4] {
    let named = |name: &str| Visitor::new(Some(name.into()), |name| vec![name.replace("bob", "staff")]);
    [Visitor::default(), named("bob"), named("@staff"), Visitor::operator()]
}

#[test]
#[ignore = "needs OpenSearch"]
fn the_same_documents_words_and_facets_are_found() {
    let random = &mut Rng::with_seed(8);
    let fixtures = sites(random);
    for _ in 0..120 {
        let visitor = pick(random, &visitors());
        let request = Request { grouping: Grouping::None, ..any_request(random) };
        let [embedded, remote] =
            fixtures.each_ref().map(|it| told(&it.index().searcher(&visitor).unwrap(), &request));
        assert_eq!(embedded, remote, "{visitor:?} {request:?}");
    }
    for (visitor, word) in visitors().iter().zip(["kin", "caf", "ree", "ца"]) {
        let [embedded, remote] = fixtures.each_ref().map(|fixture| {
            let searcher = fixture.index().searcher(visitor).unwrap();
            let mut words =
                [searcher.completions(word, 9).unwrap(), searcher.similar(word, 2).unwrap()].concat();
            words.sort_by(|a, b| (a.edits, &a.word).cmp(&(b.edits, &b.word)));
            words
                .into_iter()
                .map(|known| (searcher.frequency(&known.word).unwrap(), known.word))
                .collect::<Vec<_>>()
        });
        assert_eq!(embedded, remote);
    }
}

/// Sums of floats differ in their last digits, which may part a tie, so keys are compared and not documents.
#[test]
#[ignore = "needs OpenSearch"]
fn any_page_of_any_order_has_the_same_scores() {
    let random = &mut Rng::with_seed(9);
    let fixtures = sites(random);
    let mut differing = Vec::new();
    for _ in 0..120 {
        let first = pick(random, &[0, 0, 0, 2, 20, 30]);
        let request = Request { ranks: first..first + 10, ..any_request(random) };
        let [embedded, remote] = fixtures.each_ref().map(|it| it.searcher().search(&request).unwrap());
        assert_eq!((embedded.total, embedded.hits.len()), (remote.total, remote.hits.len()), "{request:?}");
        let is_alike = |(a, b): (&Hit, &Hit)| (a.score - b.score).abs() < 0.01 && a.per_site == b.per_site;
        if !embedded.hits.iter().zip(&remote.hits).all(is_alike) {
            differing.push((request, embedded.hits, remote.hits));
        }
    }
    assert!(differing.is_empty(), "{} differ, such as {:?}", differing.len(), differing[0]);
}
