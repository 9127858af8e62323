//! No request and no document changes the markup of a page, or makes the program fail.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use scraper::Html;

use super::*;

const BREAKOUTS: [&str; 5] = [
    "<img src=x onerror=go()>",
    "\"'` onfocus=go() x=",
    "</script></title>--><svg>",
    "javascript:go()",
    "\\\"]]></style><u>",
];

const NAMES: &[&str] = &[
    "q",
    "q",
    "q",
    "m",
    "wm",
    "wf",
    "ps",
    "np",
    "offs",
    "s",
    "su",
    "o",
    "cc",
    "URL",
    "dbnum",
    "ul",
    "site",
    "dt",
    "dp",
    "dy",
    "db",
    "dstmp",
    "f.area",
    "f.title",
    "GroupBySite",
    "pqid",
    "explain",
    "NH",
    "HlBeg",
    "DateFormat",
    "self",
    "v",
    "",
];

const VALUES: &[&str] = &[
    "reed",
    "reed",
    "go",
    "+",
    "0",
    "1",
    "-1",
    "99999999999999999999",
    "9223372036854775807",
    "%",
    "%00",
    "%FF",
    "é",
    "(",
    ")",
    "|",
    "~",
    "title:",
    "%26%23",
    "sub",
    "er",
    "back",
    "range",
    "yes",
    "http://fen.example/0.html",
];

/// Every kind of value, in every kind of place.
fn showing(values: &str) -> String {
    let places = "<p title=\"@\" id='@' lang=@ onclick=\"go('@')\" style=\"top: @\">@<!-- @ --><script>go('@')</script></p>";
    let links = values.split(' ').map(|value| format!("<a href=\"{value}\"></a>"));
    places.replace('@', &values.replace(' ', "")) + &links.collect::<String>()
}

fn hostile_site() -> Scratch {
    let document = |text: &str| {
        let text = text.replace('<', "&lt;").replace('"', "&quot;");
        format!(
            "<title>{text} reed</title><meta name=link content=\"{text}\"><h2 id=\"{text}\">{text}</h2><p>reed {text}"
        )
    };
    let files: Vec<_> =
        BREAKOUTS.iter().enumerate().map(|(n, text)| (format!("{n}.html"), document(text))).collect();
    let scratch = indexed(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
    let sections = [
        ("variables", "<!SET NAME=DateFormat CONTENT='%Y$(v)'>"),
        (
            "top",
            &showing("$&(q) $(v) $%(v) $(self) $(QUERY_STRING) $(ENV.HTTP_X) $(W) $(Corrected) $(FirstPage)"),
        ),
        (
            "res",
            &showing(
                "$&(title) $^(body) $(meta.link) $(MatchURL) $&(MatchHeading) $(stored_href) $(Last-Modified)",
            ),
        ),
        ("resbot", "$(NB)$(Facets)"),
        ("navbar1", &showing("$(NH) $(q)")),
        ("facet", "$(Values)"),
        ("facetvalue", &showing("$(Label) $(facet_href)")),
        ("error", &showing("$(E)")),
        ("storedoc", &showing("$(URL) $(title)")),
    ];
    template(
        &scratch,
        "HlBeg <b>\nHlEnd </b>\nFacet area\nFacet title\nCorrectTypos yes\nRelaxQueries yes",
        &sections,
    );
    scratch
}

/// Each kind of element in the page, with the names of its attributes.
fn markup(page: &str) -> BTreeSet<String> {
    let describe = |element: &scraper::node::Element| {
        assert!(!element.attr("href").is_some_and(|href| href.trim().starts_with("javascript:")), "{page}");
        let attributes: BTreeSet<_> = element.attrs().map(|(name, _)| name).collect();
        format!("{} {attributes:?}", element.name())
    };
    Html::parse_document(page).tree.values().filter_map(|node| node.as_element()).map(describe).collect()
}

#[test]
fn a_page_has_only_the_templates_own_elements_and_attributes() {
    let (scratch, pages) = (hostile_site(), Pages::new());
    let own = markup(&format!("<b></b>{}", showing("x")));
    assert_eq!(markup(&text(&ask(&pages, &scratch, &[("QUERY_STRING", "q=reed+go")]))), own);

    let value = prop::collection::vec(prop_oneof![3 => select(VALUES), 1 => select(&BREAKOUTS[..])], 0..3);
    let parameter = (select(NAMES), value).prop_map(|(name, value)| format!("{name}={}&", value.concat()));
    let requests = (prop::collection::vec(parameter, 0..5), select(&BREAKOUTS[..]));
    let config = ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(&requests, |(parameters, header)| {
        let (query_string, address) = (parameters.concat() + "q=reed", format!("/{header}/search.cgi"));
        let response = ask(
            &pages,
            &scratch,
            &[("QUERY_STRING", &query_string), ("HTTP_X", header), ("REQUEST_URI", &address)],
        );
        prop_assert_eq!(response.status, 200, "{}", text(&response));
        prop_assert_eq!(&markup(&text(&response)) - &own, BTreeSet::new());
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn the_operator_block_cannot_put_request_text_in_a_header() {
    let (scratch, pages) = (Scratch::new(), Pages::new());
    template(&scratch, "", &[("variables", "<!SET NAME=ResultContentType CONTENT='text/$(v)'>")]);
    assert_eq!(ask(&pages, &scratch, &[("QUERY_STRING", "v=xml")]).headers[0].1, "text/html; charset=UTF-8");
}
