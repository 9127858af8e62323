//! What is shown of a document.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::*;
use crate::text::Marked;

on_both_back_ends! {
    an_excerpt_shows_the_words_together_deep_in_a_long_text,
    words_far_apart_get_a_piece_each,
    an_excerpt_shows_a_phrase_rather_than_its_words_in_a_heading,
    without_a_match_the_text_starts_and_without_leave_only_the_stored_copy_shows,
    words_of_a_phrase_are_marked_only_where_it_stands,
    any_excerpt_shows_a_match_and_keeps_near_its_size,
}

const SETTINGS: ExcerptSettings =
    ExcerptSettings { size: 100, padding: 16, whole_text: true, mark_stopwords: true };

fn shown(marked: &Marked) -> String {
    marked
        .pieces()
        .map(|(text, is_match)| if is_match { format!("[{text}]") } else { text.to_owned() })
        .collect()
}

fn excerpt(body: &str, request: &Request, settings: &ExcerptSettings) -> Excerpt {
    let found = Fixture::new("", &[page("a", "title", body)]).searcher().search(request).unwrap();
    found.excerpt(&found.hits[0], settings).unwrap()
}

fn an_excerpt_shows_the_words_together_deep_in_a_long_text() {
    let filler = "мох и осока ".repeat(9_000);
    let body = format!(
        "# Top\ngrey {filler}\n# Tall birds\n{filler}then a grey heron waits by the reeds {filler}heron"
    );
    let found = excerpt(&body, &all("grey heron"), &ExcerptSettings { size: 50, ..SETTINGS });
    assert_eq!(shown(&found.text), "… и осока then a [grey] [heron] waits by the …");
    assert_eq!((found.anchor.as_deref(), found.heading.as_deref()), (Some("Tall-birds"), Some("Tall birds")));
}

fn an_excerpt_shows_a_phrase_rather_than_its_words_in_a_heading() {
    let mud = "mud ".repeat(200);
    let body = format!("# Top\n{mud}\n# The bed of a reed\n{mud}\n# Places\n{mud}a reed of the bed {mud}");
    let settings = ExcerptSettings { size: 40, ..SETTINGS };
    let found = excerpt(&body, &request(Query::Phrase(phrase("reed of the bed"))), &settings);
    assert!(shown(&found.text).contains("[reed] [of] [the] [bed]"), "{}", found.text.text);
    assert_eq!(found.heading.as_deref(), Some("Places"));
}

fn words_far_apart_get_a_piece_each() {
    let body = format!("An otter swims. {}\nA heron waits", "mud ".repeat(200).trim());
    assert_eq!(
        shown(&excerpt(&body, &all("heron otter"), &SETTINGS).text),
        "An [otter] swims. mud mud mud mud mud … A [heron] waits"
    );
}

fn without_a_match_the_text_starts_and_without_leave_only_the_stored_copy_shows() {
    let body = format!("{}heron", "mud ".repeat(100));
    assert_eq!(
        shown(&excerpt(&body, &all("title"), &ExcerptSettings { size: 12, ..SETTINGS }).text),
        "mud mud mud …"
    );
    assert_eq!(
        excerpt(&body, &all("heron"), &ExcerptSettings { whole_text: false, ..SETTINGS }).text.text,
        body[..64]
    );
}

fn words_of_a_phrase_are_marked_only_where_it_stands() {
    let mut with_stopword = phrase("bed _ reed");
    with_stopword.places[1] = Place::Stopword("of".into());
    let request = request(Query::Phrase(with_stopword));
    assert_eq!(shown(&excerpt("a bed with reed", &request, &SETTINGS).text), "a [bed] with [reed]");
    assert_eq!(
        shown(&excerpt("a reed in a Bed of reed", &request, &SETTINGS).text),
        "a reed in a [Bed] [of] [reed]"
    );
    assert_eq!(
        shown(&excerpt("学校图书馆周末", &super::request(Query::Phrase(phrase("图 书 馆"))), &SETTINGS).text),
        "学校[图书馆]周末"
    );
}

fn any_excerpt_shows_a_match_and_keeps_near_its_size() {
    let found = Fixture::new("", &[]).searcher().search(&all("reed")).unwrap();
    let texts = ("([a-я́]{1,9}|[ .]{1,3}|写|😀){0,200}", 0..300usize, 0..200usize);
    TestRunner::deterministic()
        .run(&texts, |(noise, size, padding)| {
            let text = format!("{noise} reed {noise}");
            let excerpt =
                found.highlighter(true).excerpt(&text, &ExcerptSettings { size, padding, ..SETTINGS });
            prop_assert!(shown(&excerpt).contains("[reed]"));
            prop_assert!(excerpt.text.chars().count() <= size + 20);
            Ok(())
        })
        .unwrap();
}
