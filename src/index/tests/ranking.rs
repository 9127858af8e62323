//! Which document comes first. The better one is recorded last, so that a tie would put it last.

use super::*;

on_both_back_ends! {
    headings_terms_and_file_names_count_more_than_text,
    words_that_stand_together_beat_scattered_ones,
    the_spelling_typed_beats_other_forms,
    a_name_with_symbols_lists_its_own_pages_first,
    link_text_finds_a_page_and_goes_with_the_link,
    pages_of_results_never_overlap,
    an_explanation_adds_up_to_the_score,
    menus_are_dropped_by_markup_and_by_repetition,
    a_new_design_is_learned_on_a_site_that_outgrows_its_sample,
}

fn headings_terms_and_file_names_count_more_than_text() {
    let plain = page("1", "", "reed\nsedge");
    for better in
        [page("2", "", "# reed\nsedge"), page("2", "", ": reed\nsedge"), page("reed", "", "reed\nsedge")]
    {
        let fixture = Fixture::new("IndexFileNames yes", &[plain.clone(), better.clone()]);
        assert_eq!(fixture.ranked(&all("reed")), [&better.name, "1"]);
    }
}

fn words_that_stand_together_beat_scattered_ones() {
    let filler = "mud ".repeat(40);
    let texts = [format!("grey {filler}heron"), format!("{filler}heron grey"), format!("{filler}grey heron")];
    let pages: Vec<_> =
        ["apart", "near", "typed"].iter().zip(&texts).map(|(name, text)| page(name, "", text)).collect();
    assert_eq!(Fixture::new("", &pages).ranked(&all("grey heron")), ["typed", "near", "apart"]);
}

fn the_spelling_typed_beats_other_forms() {
    let fixture = Fixture::new("", &[page("1", "", "resume waits"), page("2", "", "résumé waiting")]);
    let forms = Forms { stemming: Stemming::All, fold_accents: true, ..Forms::default() };
    for (word, order) in [("résumé", ["2", "1"]), ("resume", ["1", "2"]), ("waiting", ["2", "1"])] {
        assert_eq!(fixture.ranked(&Request { forms: forms.clone(), ..all(word) }), order);
    }
    assert_eq!(fixture.find("resume"), ["1"]);
}

fn a_name_with_symbols_lists_its_own_pages_first() {
    let fixture =
        Fixture::new("", &[page("c", "C", "# C\nC and more C"), page("cpp", "", "we also teach C++ here")]);
    let word = Word { symbol_name: Some("c++".into()), ..Word::new("c", 0) };
    assert_eq!(fixture.ranked(&request(Query::Word(word))), ["cpp", "c"]);
}

fn link_text_finds_a_page_and_goes_with_the_link() {
    let link = Link { url: format!("{SITE}target"), text: "opening hours".into(), in_menu: false };
    let fixture = Fixture::new(
        "IndexLinkText yes",
        &[Page { links: vec![link], ..page("from", "", "x") }, page("target", "", "y")],
    );
    assert_eq!(fixture.find("hours"), ["target"]);
    assert!(fixture.searcher().search(&all("y")).unwrap().hits[0].popularity > 0.0);
    let mut without_body = all("hours");
    without_body.weights.0[1] = 0;
    assert!(fixture.ranked(&without_body).is_empty());

    fixture.record(&[], &["from"]);
    fixture.update();
    assert!(fixture.find("hours").is_empty());
}

fn pages_of_results_never_overlap() {
    let text =
        |number: usize| format!("{}grey {}heron", "grey ".repeat(number % 5), "mud ".repeat(number % 3));
    let pages: Vec<_> = (0..250).map(|number| page(&number.to_string(), "", &text(number))).collect();
    let fixture = Fixture::new("", &pages);
    let paged = (0..250)
        .step_by(7)
        .flat_map(|first| fixture.ranked(&Request { ranks: first..first + 7, ..all("grey heron") }));
    assert_eq!(paged.collect::<Vec<_>>(), fixture.ranked(&all("grey heron")));
}

fn an_explanation_adds_up_to_the_score() {
    let fixture =
        Fixture::new("", &[page("a", "Grey heron", "# Heron\nthe grey heron waits"), page("b", "", "grey")]);
    let hit = &fixture.searcher().search(&Request { explain: true, ..all("grey heron") }).unwrap().hits[0];
    let points =
        hit.explanation.iter().map(|line| line.split_whitespace().next().unwrap().parse::<f32>().unwrap());
    assert!((points.sum::<f32>() - hit.score).abs() < 0.01 && hit.score < 100.0, "{hit:?}");
    assert!(
        hit.explanation[1].ends_with("\"heron\": 1 in section 1, 1 in headings, 1 in section 2"),
        "{hit:?}"
    );
}

fn menus_are_dropped_by_markup_and_by_repetition() {
    let filler = "mud ".repeat(50);
    let body = |number| {
        format!("~ basket\nWetland Trust\n{number} {filler}\nReturns\n{filler}{number}\nAll rights reserved")
    };
    let mut pages: Vec<_> = (0..3).map(|number| page(&number.to_string(), "", &body(number))).collect();
    pages.push(page("menu", "", "~ sitemap"));
    let fixture = Fixture::new("DropMenus yes", &pages);
    assert!(fixture.find("basket").is_empty());
    assert_eq!(fixture.find("sitemap"), ["menu"], "a page is never left empty");
    assert_eq!(fixture.find("trust").len(), 3, "too few pages to tell");

    fixture.record(&[page("3", "", &body(3)), page("4", "", &body(4))], &[]);
    fixture.update();
    assert!(fixture.find("trust").is_empty() && fixture.find("reserved").is_empty());
    assert_eq!(fixture.find("returns").len(), 5, "a label within the text stays");
}

fn a_new_design_is_learned_on_a_site_that_outgrows_its_sample() {
    let site = |count: usize, banner: &str| -> Vec<_> {
        (0..count)
            .map(|number| page(&format!("p{number}"), "", &format!("{banner}\ntext {number}")))
            .collect()
    };
    let fixture = Fixture::new("DropMenus yes", &site(200, "Wetland Trust"));
    fixture.record(&site(200, "Heron Society"), &[]);
    fixture.update();
    assert!(fixture.find("heron").is_empty());

    let old = site(200, "");
    let new: Vec<_> =
        site(5, "Marsh Club").into_iter().map(|it| Page { name: it.name + "new", ..it }).collect();
    fixture.record(&[], &old.iter().map(|it| it.name.as_str()).collect::<Vec<_>>());
    fixture.record(&new, &[]);
    fixture.update();
    assert_eq!((fixture.find("marsh").len(), fixture.find("text").len()), (0, 5));
}
