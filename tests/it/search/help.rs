//! What is done for a visitor: typos, long questions, pasted text, completions and best bets.

use super::{Shelf, names};

const PAGES: &[(&str, &str)] = &[
    ("a", "Grafting: a graft joins the scion to the rootstock with wax"),
    ("b", "Pruning: prune the plant in winter, and plant again in spring"),
    ("c", "Planting: plant on a mound, after frost; see max_root_depth"),
    ("d", "Carpentry: saw each plank for the ladder, as I do; model ab1234"),
    ("e", "Tools: run find -name for a ladder, then CREATE OR REPLACE the list"),
    ("f", "Names: find a name for the plant, or create one"),
    ("g", "果园: 苹果树需要在冬天修剪"),
];
const HELPFUL: &str = "Stemming yes\nCorrectTypos yes\nRelaxQueries yes\nWebSyntax yes\nSuggest yes";

#[test]
fn a_typo_is_searched_as_what_was_meant() {
    let shelf = Shelf::new("", PAGES);
    let template = shelf.template(HELPFUL);
    let corrections = [
        ("Winter Sprnig", "Winter spring"),
        ("rotstok", "rootstock"),
        ("wintr laddre&m=any", "winter ladder"),
        ("\"prune the plamt\"", "\"prune the plant\""),
        ("max_rot_depth", "max_root_depth"),
        // Alone the commonest wins; in company, the one that stands with the other words.
        ("planx", "plant"),
        ("planx ladder", "plank ladder"),
        ("plank winter", "plant winter"),
        ("root stock", "rootstock"),
        ("afterfrost", "after frost"),
        ("max_rootdepth", "max_root_depth"),
    ];
    for (typed, meant) in corrections {
        let results = template.search(typed);
        assert_eq!(results.corrected.as_deref(), Some(meant), "{typed}");
        assert!(results.total > 0 && results.relaxed.is_none(), "{typed}");
    }
}

#[test]
fn what_may_be_meant_as_typed_is_left_alone() {
    let shelf = Shelf::new("", PAGES);
    let template = shelf.template(HELPFUL);
    for query in [
        "grafted",
        "plank",
        "ab1235",
        "plant -wintr",
        "plant | planx",
        "wintr*",
        "wintr&ul=/a.",
        "grafted winter",
        "when ladder",
    ] {
        assert_eq!(template.search(query).corrected, None, "{query}");
    }
    let exact = template.search("Wintr qqqqqq spring&exact=1");
    assert_eq!((exact.total, exact.suggestion.as_deref()), (0, Some("winter spring")));
}

#[test]
fn a_long_question_falls_back_to_its_best_words() {
    let shelf = Shelf::new("", PAGES);
    let template = shelf.template(HELPFUL);
    let results = template.search("should I use wax when grafting scions");
    assert_eq!(results.relaxed.as_deref(), Some("wax grafting scions"));
    assert_eq!(names(&results), ["a"]);
    let both = template.search("wax frost laddre");
    assert_eq!((both.corrected.as_deref(), both.total), (Some("wax frost ladder"), 4));
    template.finds(&[
        ("冬天怎么修剪苹果树", "g"),
        ("wax frost", ""),
        ("wax frost ladder -saw", ""),
        ("wax frost ladder&exact=1", ""),
    ]);
}

#[test]
fn operators_that_a_page_spells_out_were_pasted() {
    let shelf = Shelf::new("", PAGES);
    shelf.template("WebSyntax yes").finds(&[
        ("ladder -saw", "e"),
        ("plant -name", "b c"),
        ("find -name", "e f"),
        ("wax OR frost", "a c"),
        ("WAX OR FROST", "a c"),
        ("CREATE OR REPLACE", "e"),
        ("carp*", "d"),
    ]);
}

#[test]
fn an_address_or_its_end_finds_the_page() {
    let pages = [
        ("trees/pear", "Pears: they ripen indoors"),
        ("shop/pear", "Prices: by the crate"),
        ("trees/prickly-pear", "Cacti: no trees at all"),
        ("trees/яблоня", "Apples: they keep"),
        ("trees/index", "Trees: all kinds"),
        ("plum", "Plums: for jam"),
        ("notes", "Notes: see http://orchard.example/plum.html"),
    ];
    let shelf = Shelf::new("IndexFileNames yes", &pages);
    let template = shelf.template(HELPFUL);
    template.finds(&[
        (" https://Orchard.example/trees/pear.html#ripe", "pear"),
        ("orchard.example/shop/pear.html", "pear"),
        ("www.orchard.example/shop/pear.html#crates", "pear"),
        ("<https://www.orchard.example/shop/pear.html?highlight=crate>", "pear"),
        ("http://orchard.example/trees/", "index"),
        ("Pear.html", "pear pear"),
        ("pear.html&ul=/shop/", "pear"),
        ("яблоня.html", "%D1%8F%D0%B1%D0%BB%D0%BE%D0%BD%D1%8F"),
        ("http://orchard.example/plum.html", "plum"),
        ("http://orchard.example/plum.html&exact=1", "notes"),
        ("plum.html", "notes"),
        ("/", ""),
    ]);
    assert_eq!(template.marked("http://orchard.example/notes.html"), "see http://orchard.example/plum.html");
    assert_eq!(template.search("ripen.indors").corrected.as_deref(), Some("ripen.indoors"));
    Shelf::new("", &pages).template(HELPFUL).finds(&[("pear.html", "")]);
}

#[test]
fn completions_lead_to_results() {
    let shelf = Shelf::new("", PAGES);
    let template = shelf.template(HELPFUL);
    let complete =
        |query, most| template.ask(query, |engine, request| engine.completions(request, most)).unwrap();
    assert_eq!(complete("Pla", 5), ["plant", "plank", "planting"]);
    assert_eq!(complete("pla", 1), ["plant"]);
    assert_eq!(complete("Ladder pla", 5), ["Ladder plank"]);
    assert_eq!(complete("pla&ul=/d.", 5), ["plank"]);
    // A page has `planting` only by its stem, and `ladders` is there in no other way.
    assert_eq!(complete("winter pla", 5), ["winter plant"]);
    assert_eq!(complete("ladders pla", 5), ["ladders plank"]);
    for (query, most) in [("wax pla", 5), ("", 5), ("plant ", 5), ("pla", 0)] {
        assert!(complete(query, most).is_empty(), "{query}");
    }
}

#[test]
fn a_best_bet_leads_the_first_page_of_queries_with_its_words() {
    let shelf = Shelf::new("", PAGES);
    let template = shelf.template(
        "CorrectTypos yes\nBestBet \"Winter plant\" http://orchard.example/c.html\n\
         BestBet opening http://shop.example/ Hours \"Daily.\"",
    );
    let titles =
        |query| template.search(query).best_bets.into_iter().map(|bet| bet.title).collect::<Vec<_>>();
    assert_eq!(titles("plant in wintre"), ["Planting"]);
    assert_eq!(titles("opening"), ["Hours"]);
    for query in ["plant", "plant ~winter", "winter plant&np=1"] {
        assert!(titles(query).is_empty(), "{query}");
    }
}

#[test]
fn a_slip_that_has_the_stem_of_another_word_is_corrected() {
    let shelf = Shelf::new("", &[("a", "Patterns: regexp_matches"), ("b", "Sums: math")]);
    let results = shelf.template(HELPFUL).search("regexp_mathes");
    assert_eq!((results.corrected.as_deref(), results.total), (Some("regexp_matches"), 1));
}

#[test]
fn a_suggestion_is_made_whatever_part_of_a_word_is_matched() {
    let shelf = Shelf::new("", PAGES);
    let template = shelf.template("Suggest yes\nAlwaysFoundWord wix");
    for matching in ["wrd", "beg", "end", "sub"] {
        let results = template.search(&format!("wix laddre&wm={matching}"));
        assert_eq!(results.suggestion.as_deref(), Some("wix ladder"), "{matching}");
    }
}

#[test]
fn a_short_question_is_searched_as_its_topic() {
    let pages = [("a", "Pruning: prune a pear"), ("b", "Diary: I do know how to prune a pear")];
    let shelf = Shelf::new("", &pages);
    shelf.template(HELPFUL).finds(&[
        ("How do I prune a pear?", "a b"),
        ("what is the pear", "a b"),
        ("How do I prune a pear?&exact=1", "b"),
        ("how to prune", "b"),
        ("how prune", "b"),
    ]);
    shelf.template("").finds(&[("how do I prune", "b")]);
}

#[test]
fn a_suggestion_keeps_operators_and_numbers_and_is_near_for_its_length() {
    let shelf = Shelf::new("", &[("a", "Library: a grey library of 5 or 41 books, 京")]);
    let template = shelf.template("Suggest yes\nWebSyntax yes\nSection title 2 0");
    for (typed, offered) in [
        ("Libary -grey", Some("library -grey")),
        ("title:libary", Some("title:library")),
        ("\"Grey libary\" ~boks", Some("\"grey library\" ~boks")),
        ("libary OR boks", Some("library OR books")),
        ("grey zzzz-libary", Some("grey library")),
        ("libary-zzzz grey", Some("library grey")),
        ("lbary 6", None),
        ("librray 6", Some("library 6")),
        ("lubrery", Some("library")),
        ("zzzzzzzz -libary", None),
        ("zzzzzzzz OR libary", None),
        ("2.4.1", None),
        ("9.9", None),
        ("123", None),
        ("ox", None),
    ] {
        assert_eq!(template.search(typed).suggestion.as_deref(), offered, "{typed}");
    }
}

#[test]
fn a_facet_or_an_order_does_not_change_what_a_query_means() {
    let pages = [
        ("a", "Usage: find -name find -name, and how do I prune"),
        ("b", "Notes: find a name; do I know how to prune a plant"),
        ("c", "Notes: find a name, then prune the plank"),
        ("d", "Notes: find a name for the plank"),
        ("e", "Notes: find it"),
        ("f", "Usage: a plank"),
        ("g", "Rare: plant, plank"),
    ];
    let shelf = Shelf::new("", &pages);
    let template = shelf.template(&format!("{HELPFUL}\nFacet title"));
    template.finds(&[
        ("find -name", "a b c d"),
        ("find -name&s=D", "a b c d"),
        ("find -name&f.title=Notes", "b c d"),
        ("how do I prune", "a b"),
        ("how do I prune&f.title=Notes", "b"),
    ]);
    assert_eq!(template.search("planx&f.title=Rare").corrected.as_deref(), Some("plank"));
    let completions = template.ask("pla&f.title=Usage", |engine, request| engine.completions(request, 5));
    assert_eq!(completions.unwrap(), ["plank"]);
}

#[test]
fn a_word_is_split_at_the_edge_of_a_number_but_never_within_it() {
    let shelf = Shelf::new("", &[("a", "Forms: form 8, form 484 and plan 12 34, for 3 d models")]);
    let template = shelf.template(HELPFUL);
    for (typed, meant) in [
        ("Form8", Some("form 8")),
        ("form484", Some("form 484")),
        ("3d models", Some("3 d models")),
        ("form4484", None),
        ("1234", None),
        ("12934", None),
    ] {
        assert_eq!(template.search(typed).corrected.as_deref(), meant, "{typed}");
    }
}

#[test]
fn a_prefix_in_pasted_text_is_a_word() {
    let pages = [("a", "Charts: Title: Yields, or plot(title=\"Rain\", width=2)"), ("b", "Rain: wet days")];
    let shelf = Shelf::new("", &pages);
    shelf.template("WebSyntax yes\nSection title 2 0").finds(&[
        ("Title: Yields", "a"),
        ("plot(title=\"Rain\", width=2)", "a"),
        ("plot(title='Rain')", "a"),
        ("title=\"Rain\"", "b"),
        ("title:rain", "b"),
        ("title:width", ""),
    ]);
    shelf.template("Section title 2 0").finds(&[("Title: Yields", ""), ("title=rain", "b")]);
}

#[test]
fn a_best_bet_keeps_its_symbols_and_operators() {
    let shelf = Shelf::new("", PAGES);
    let bets = ["c++", "title:plant", "wax -frost", "wax or saw"];
    let commands =
        bets.map(|query| format!("BestBet \"{query}\" http://shop.example/ \"{query}\"\n")).concat();
    let template = shelf.template(&format!("WebSyntax yes\nSection title 2 0\n{commands}"));
    let title = |query| template.search(query).best_bets.pop().map(|bet| bet.title);
    for (query, bet) in ["C++ ladder", "Title:plant", "wax  -frost", "wax OR saw"].into_iter().zip(bets) {
        assert_eq!(title(query).as_deref(), Some(bet));
    }
    for query in ["plan c", "c#", "plant", "wax"] {
        assert_eq!(title(query), None, "{query}");
    }
}
