//! Limits, facets, paging and searching within results.

use super::{Shelf, address};

const PAGES: &[(&str, &str)] = &[
    ("north.example/plums/a", "Damson: sour fruit for jam"),
    ("north.example/plums/b", "Gage: sweet fruit"),
    ("north.example/pears/c", "Bosc: sweet fruit for baking"),
    ("south.example/d", "Bosc: fruit for jam, sweet"),
];

#[test]
fn kinds_of_limit_all_hold_and_repeats_are_alternatives() {
    let shelf = Shelf::new("Tag stone\nCategory 0A01", PAGES);
    let template = shelf.template("AlwaysFoundWord all");
    template.finds(&[
        ("all&ul=/plums/&u=%/d.html", "a b d"),
        ("all&ul=http://north&ue=/b.&ue=pears", "a"),
        ("all&sl.Title=bosc&sl.title=G%&ul=north", "b c"),
        ("jam&t=x&tag=st_ne&cat=0a", "a d"),
        ("jam&cat=01", ""),
        ("all&dt=er&dstmp=1000200000", "c d"),
        ("jam&ResultsLimit=1&AlwaysFoundWord=jam&site=0&ul=", "a d"),
    ]);
    let flood = format!("all{}", "&ue=x".repeat(1001));
    assert_eq!(template.try_search(&flood).err().unwrap().status(), 400);
}

#[test]
fn a_page_is_cut_at_the_results_limit() {
    let shelf = Shelf::new("", PAGES);
    let template = shelf.template("ResultsLimit 3");
    assert_eq!(template.ranked("fruit&s=d&ps=2&np=1"), "c");
    let past = template.search("fruit&np=99999999999999999999");
    assert_eq!((past.total, past.reachable, past.documents.len()), (4, 3, 0));
    assert_eq!(shelf.template("ResultsLimit 0").ranked("fruit&s=SD&su=title&offs=1"), "c a b");
}

#[test]
fn a_choice_narrows_the_other_facets_but_not_its_own() {
    let shelf = Shelf::new("", PAGES);
    let template = shelf.template("Facet title 2\nFacet year");
    let listed = |query| {
        let facets = template.search(query).facets;
        let values = facets.iter().flat_map(|facet| &facet.values);
        let shown = values.map(|it| format!("{}{} {}", if it.chosen { "*" } else { "" }, it.value, it.count));
        shown.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(listed("sweet"), "Bosc 2, Gage 1, 2001 3");
    assert_eq!(listed("sweet&F.Title=Gage"), "Bosc 2, *Gage 1, 2001 1");
    assert_eq!(listed("fruit&f.title=Gage"), "Bosc 2, Damson 1, *Gage 1, 2001 1");
    template.finds(&[("fruit&f.title=Gage&f.title=Damson", "a b"), ("jam&f.undeclared=x", "a d")]);
}

#[test]
fn a_search_within_results_remembers_every_earlier_step() {
    let shelf = Shelf::new("", PAGES);
    let template = shelf.template(&format!("{}?qcache=yes\nCorrectTypos yes", address("main")));
    let first = template.search("sweeet&ul=north&ps=1").qid.unwrap();
    let second = template.search(&format!("for&pqid={first}")).qid.unwrap();
    template.finds(&[
        (&format!("fruit&pqid={first}"), "b c"),
        (&format!("fruit&pqid={second}"), "c"),
        (&format!("fruit&pqid=A{}", &second[1..]), ""),
    ]);
    assert_eq!(template.search("qqqqqq").qid, None);
    assert_eq!(shelf.template("").search("fruit").qid, None);
}

#[test]
fn an_address_is_limited_as_people_read_it() {
    let shelf = Shelf::new("", &[("café/a", "A: tea"), ("cafc/3a9/b", "B: tea"), ("сад/c", "C: tea")]);
    shelf.template("").finds(&[
        ("tea&ul=/café/", "a"),
        ("tea&ul= сад ", "c"),
        ("tea&ul=/caf%C3%A9/a", "a"),
        ("tea&u=%/сад/%", "c"),
        ("tea&ue=http://orchard.example/café", "b c"),
    ]);
}
