use super::{assert_outlines, page};

#[test]
fn standard_markup_makes_menus() {
    assert_outlines(
        "",
        &[
            ("<header>a</header><nav><h2>b</h2></nav><p>c<aside>d</aside><footer>e", "M:a|M:b|c|M:d|M:e"),
            (
                "<div role='Search form'>a</div>b<button>c</button><select><option>d<option>e</select>",
                "M:a|b|M:c|M:d e",
            ),
            ("a<p hidden>b<p style='DISPLAY: none !important'>c<p hidden=until-found>d", "a|M:b|M:c|d"),
            ("<div role=tabpanel hidden>a</div><noscript>b</noscript>", "a|M:b"),
            ("<p>a<div role=main>b<nav>c</nav></div>d", "M:a|b|M:c|M:d"),
            ("<ul><li hidden>a<li>b</ul><div><nav>c</div>d", "M:a|b|M:c|d"),
        ],
    );
}

#[test]
fn an_articles_own_header_and_notes_are_text() {
    assert_outlines(
        "",
        &[
            (
                "<header><h1>a</h1></header><article><header><h1>b</h1>c</header><aside>d</aside><footer>e",
                "M:a|H:b|c|d|e",
            ),
            ("<header><h1>a</h1>b</header>c", "H:a|M:b|c"),
        ],
    );
}

#[test]
fn generic_names_make_menus() {
    assert_outlines(
        "",
        &[
            ("<div id=topNavBar>a</div>b<p class='small site-footer'>c", "M:a|b|M:c"),
            (
                "<ul class=acme-menu><li><a href=1>one</a></ul><table><td class=sidebar><a href=2>two</a><td>b",
                "M:one|M:two|b",
            ),
        ],
    );
}

#[test]
fn text_that_only_has_such_a_name_stays() {
    assert_outlines(
        "",
        &[
            ("<div id=menu>soup</div><div class=navy>a</div><div class=card-footer>b</div>c", "soup|a|b|c"),
            ("<div id=navigation><h2>Navigation</h2>by stars</div>c", "H:Navigation#navigation|by stars|c"),
            ("<article><div class=footer>a</div>b</article>", "a|b"),
        ],
    );
}

#[test]
fn a_wrapper_around_the_page_is_no_menu() {
    assert_outlines(
        "",
        &[
            (
                "<body class=nav hidden><div class=has-sidebar><h1>a</h1><a href=1>many links</a></div>b",
                "H:a|many links|b",
            ),
            ("<div aria-hidden=true><main>a</main></div>b", "a|M:b"),
            ("<div class=page-nav><nav>a</nav>b</div>", "M:a|b"),
        ],
    );
    let prose = ["word"; 200].join(" ");
    assert_eq!(page("", &format!("<div class=left-nav>{prose}</div>b")).outline(), format!("{prose}|b"));
}

#[test]
fn no_page_is_all_menu() {
    assert_outlines("", &[("<nav>a</nav><footer>b", "a|b"), ("<nav>a</nav>b<main> </main>", "M:a|b")]);
}

#[test]
fn links_know_whether_they_are_in_a_menu() {
    let extracted = page("", "<nav><a href=1>a</a></nav><a href=2>b</a>");
    assert_eq!(extracted.links.iter().map(|link| link.in_menu).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn menus_leave_the_stored_copy_only_when_they_are_dropped() {
    assert_eq!(page("", "<nav>a</nav>b").copy("body"), Some("a b"));
    assert_eq!(page("DropMenus yes", "<nav>a</nav>b").copy("body"), Some("b"));
}

#[test]
fn a_content_selector_overrides_the_guess_unless_it_finds_no_text() {
    let commands = "ContentSelector 'body.post > .text, table > tbody td'";
    let source = "<title>t</title><body class=post><a href=1>a</a><div class='x text'><nav>b</nav></div><table><tr><td>c";
    let picked = page(commands, source);
    assert_eq!((picked.outline().as_str(), picked.text("title")), ("b|c", "t"));
    assert!(picked.content.selected && picked.links[0].in_menu);

    let missed = page(commands, "<body class=post><nav>a</nav>b<div class=text> </div>");
    assert_eq!((missed.outline().as_str(), missed.content.selected), ("M:a|b", false));
}

#[test]
fn an_ignore_selector_drops_text_but_not_links() {
    let commands = "Section body 1 99\nSection attribute.alt 2 99\nContentSelector #c\nIgnoreSelector '.ad, [data-skip]'";
    let extracted =
        page(commands, "<div id=c>a<p class=ad><a href=1>x</a><img alt=x><p>b <i data-skip>x</i> c");
    assert_eq!((extracted.outline().as_str(), extracted.urls()), ("a|b c", vec!["1"]));
    assert_eq!(extracted.copy("attribute.alt"), None);
}
