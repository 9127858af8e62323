use super::{assert_outlines, page, typed};
use crate::extract::{Objector, Verdict, plain_text};

#[test]
fn inline_tags_join_and_other_tags_part_words() {
    assert_outlines(
        "",
        &[
            ("<b>K</b>et<wbr>t<!-- c -->le&nbsp;lid<br>pan<img src=a>jug", "Kettle lid pan jug"),
            ("<p>a<p>b<ul><li>c<li>d</ul><table><td>e<td>f</table>g</p>h<hr>i", "a|b|c|d|e|f|g|h|i"),
            ("<a href=1>Home</a><a href=2>News</a> <x-tag>a</x-tag><x-tag>b</x-tag>", "Home News a b"),
            ("<ruby>東<rt>とう</rt>京<rt>きょう</ruby>駅", "東京駅"),
            ("1 < 2 &amp; &#x446; &notit; &bogus; <цапля", "1 < 2 & ц ¬it; &bogus; <цапля"),
        ],
    );
}

#[test]
fn what_browsers_never_show_is_no_text() {
    assert_outlines(
        "",
        &[
            ("<script>if (a<b) write('<p>x</p>')</script><style>p>b{}</style>a", "a"),
            ("<script><!-- <script></script> x --></script>a", "a"),
            ("<template><p>x<template></template>y</template><iframe><p>z</iframe>a", "a"),
            ("<svg><title>x</title><desc>y</desc><style/><text><![CDATA[a]]></text></svg>b", "a b"),
            ("<svg><path><p>a<![CDATA[x]]>", "a"),
            ("<xmp><b>a</xmp><plaintext></plaintext>", "<b>a|</plaintext>"),
        ],
    );
}

#[test]
fn only_xhtml_has_self_closing_scripts() {
    let source = "<script src='a.js'/><p>reed</p>";
    assert_eq!(typed("", "application/xhtml+xml", source).text("body"), "reed");
    assert_eq!(page("", source).text("body"), "");
}

#[test]
fn the_title_is_the_first_outside_a_picture() {
    let source = "<svg><title>Icon</title></svg><title> a <b> &lt;\n c</title><title>x</title>d";
    let extracted = page("", source);
    assert_eq!((extracted.text("title"), extracted.text("body")), ("a <b> < c", "d"));
    assert_eq!(plain_text(source, true), "d");
}

#[test]
fn markers_hide_text_but_not_links() {
    let extracted = page(
        "",
        "a<!-- UDMCOMMENT -->x<!--noindex-->x<!--/noindex--><a href=in>x</a><!--/UdmComment-->b\
         <p><NoIndex>x<p>x</noindex>c<!--X-BotPNI-->x<!--X-BotPNI-End-->",
    );
    assert_eq!((extracted.text("body"), extracted.urls()), ("a b c", vec!["in"]));
}

#[test]
fn headings_and_terms_have_roles() {
    assert_outlines(
        "",
        &[
            ("<h1>a<br>b</h2>c<h3>d<h4>e</h4><table><caption>f</table>", "H:a b|c|H:d|H:e|f"),
            ("<dl><dt>a<dt>b<dd>c<dl><dt>d</dl>e</dl>", "T:a|T:b|c|T:d|e"),
            (
                "<p><b><dfn>Weir</dfn></b>s, low dams<p>A <dfn>lock</dfn> lifts",
                "T:Weirs,|low dams|A lock lifts",
            ),
            ("<div role=heading>a</div><h2><button>b</button></h2>", "H:a|H:b"),
        ],
    );
}

#[test]
fn a_heading_gets_the_anchor_that_leads_to_it() {
    assert_outlines(
        "",
        &[
            ("<section id=s><a name=b></a><h2 id=own><a id=in></a>a</h2>", "H:a#own"),
            ("<div id=s><h2>a <span id=in></span></h2>", "H:a#in"),
            ("<p>x<a name=b></a>\n<h2>a</h2><h2>c</h2>", "x|H:a#b|H:c"),
            ("<section id=s><span id=old></span><header><h2>a</h2>", "H:a#s"),
            ("<section id=s><p>x</p><h2>a</h2>", "x|H:a"),
            ("<link id=css><h1>a</h1>", "H:a"),
            ("<h2 id=h><i aria-hidden=true>star</i> a</h2>", "M:star|H:a#h"),
            ("<p><dfn id=d>a</dfn> <a id=n></a>b<dl><dt id=t>c", "T:a#d|b|T:c#t"),
        ],
    );
}

#[test]
fn a_permalink_sign_is_no_text() {
    assert_outlines(
        "",
        &[
            ("<h2 id=a>C#<a href=#a>¶</a></h2>", "H:C##a"),
            ("<h2 id=a><a href=/p#a><span aria-hidden=true>#</span></a>b</h2>", "H:b#a"),
            ("<dt>a <a href=#a>§</a><dd><a href=law>§</a> 5", "T:a|§ 5"),
        ],
    );
}

#[test]
fn links_come_from_any_tag_with_their_text() {
    let extracted = page(
        "",
        "<base href=/b/><base href=x><link rel=Canonical href=c><meta http-equiv=refresh content=\"0;Url='r?a=1'\">\
         <a href=' 1?a&amp;b&copy=2 ' href=x> one <b>two</b><a href=2><img src=i alt=' A  map '></a>\
         <a href=x rel='me NoFollow'>x</a><a href=#x>x</a><form action=x></form><template><a href=x></template>\
         <noframes><a href=3><div>card</a> x</div></noframes><link rel=canonical href=4>",
    );
    let links: Vec<_> = extracted.links.iter().map(|link| format!("{}={}", link.url, link.text)).collect();
    assert_eq!(links, ["c=", "r?a=1=", "1?a&b&copy=2=one two", "2=A map", "i=", "3=card", "4="]);
    assert_eq!((extracted.base.as_deref(), extracted.canonical.as_deref()), (Some("/b/"), Some("c")));
    assert_eq!(page("", "text<link rel=canonical href=x>").canonical, None);
}

#[test]
fn a_links_query_is_in_the_charset_of_its_page() {
    let source =
        b"<link rel=canonical href=?\xF4><a href='\xF4?q=\xF4%20&amp;a'></a><a href='?&#26481;'></a>";
    let extracted = super::typed("", "text/html; charset=cp1251", source);
    assert_eq!(extracted.urls(), ["?%F4", "ф?q=%F4%20&a", "?東"]);
    assert_eq!(extracted.canonical.unwrap(), "?%F4");
}

#[test]
fn meta_robots_counts_under_robots_yes() {
    let source = "<meta name=ROBOTS content=none><a href=a>reed</a>";
    let obeyed = page("", source);
    assert_eq!(
        (obeyed.verdict, obeyed.links.len(), obeyed.stored.len()),
        (Verdict::NoIndex(Objector::Page), 0, 0)
    );
    let ignored = page("Robots no", source);
    assert_eq!((ignored.text("body"), ignored.urls()), ("reed", vec!["a"]));
}

#[test]
fn text_between_the_operators_markers_is_left_out_but_its_links_are_followed() {
    let commands = "ExcludeBetween 'BEGIN ads?|id=promo' 'end ads?'";
    let source = "a<!-- begin ad --><a href=1>x</a><!-- end ad -->b<p id=promo>x end ads c<p>begin ad d";
    let extracted = page(commands, source);
    assert_eq!((extracted.outline().as_str(), extracted.urls()), ("a b|c|begin ad d", vec!["1"]));
    assert_eq!(page("ExcludeBetween x* y*", "ab").text("body"), "ab");
}
