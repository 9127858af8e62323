//! What outside text becomes in each place.

use super::*;
use crate::config;

const NASTY: &str = "<'\"&= \\/é>";

fn nasty(content_type: &str, text: &str) -> String {
    print_as(content_type, text, &Table::outside(&[("v", NASTY)]))
}

#[test]
fn each_place_has_its_escapes() {
    let script = r"\u003C\u0027\u0022\u0026\u003D \u005C\u002Fé\u003E";
    for (text, escaped) in [
        ("<p>@</p>", r"&lt;'&quot;&amp;= \/é&gt;"),
        ("<!-- <a b=' @ -->", r"&lt;'&quot;&amp;= \/é&gt;"),
        ("<textarea><script>@", r"&lt;'&quot;&amp;= \/é&gt;"),
        ("<p title='>' id='@'>", r"&lt;&#39;&quot;&amp;= \/é&gt;"),
        ("<p a b=\"><script>\"></p><p c=d=\">@", r"&lt;'&quot;&amp;= \/é&gt;"),
        ("<p =\"><script src=\"a\">@", script),
        ("<p id=@>", r"&lt;&#39;&quot;&amp;&#61;&#32;\/é&gt;"),
        ("<p @>", r"&lt;&#39;&quot;&amp;&#61;&#32;\&#47;é&gt;"),
        ("<SCRIPT type=x>'</p>@'", script),
        ("<script><!-- '<script></script>'; '@'", script),
        ("<p onClick = \"go('@')\">", script),
        ("<a href=\"javascript:go('@')\">", script),
        ("<style>@", " é"),
        ("<p style='@'>", " é"),
        ("<script></script ><style></style>@", r"&lt;'&quot;&amp;= \/é&gt;"),
    ] {
        assert_eq!(nasty("text/html", &text.replace('@', "$(v)")), text.replace('@', escaped));
    }
    assert_eq!(nasty("application/ld+json; x=y", "$(v)"), script);
    assert_eq!(nasty("application/xhtml+xml", "<script/><script>$(v)"), format!("<script/><script>{script}"));
    assert_eq!(nasty("text/plain", "<a href='$(v)'>"), format!("<a href='{NASTY}'>"));
}

#[test]
fn the_place_lasts_across_variables_and_sections() {
    let file = "<!--top-->\n<!SET NAME=open CONTENT='<script>'>$(open)\n<!--bottom-->\n$(v)";
    let printed = print_sections(file, &[Section::Top, Section::Bottom], &Table::outside(&[("v", "'")]));
    assert_eq!(printed, "<script>\n\\u0027");
}

#[test]
fn xml_stays_well_formed() {
    let table = Table::outside(&[("v", "a\0]]>--"), ("a", "]]"), ("b", "><")]);
    let printed = print_as(
        "application/rss+xml",
        "<title><![CDATA[$(v)$(a)$(b)$&(b)]]>$(v)</title><!--$(v)-->",
        &table,
    );
    let cdata = "<![CDATA[a]]]]><![CDATA[>--]]]]><![CDATA[><&gt;&lt;]]>";
    assert_eq!(printed, format!("<title>{cdata}a]]&gt;--</title><!--a]]&gt;&#45;&#45;-->"));
    assert_eq!(print_as("text/xml", "<style online='$(a)'>$(a)", &table), "<style online=']]'>]]");
}

#[test]
fn outside_text_cannot_give_a_link_a_script_scheme() {
    for (text, a, b, expected) in [
        ("<a href='$(a)'>", " Java\tScript:x", "", "<a href='#'>"),
        ("<a href=$(a)>", "\n vb\rscript:x", "", "<a href=#>"),
        ("<a href='$%(a)'>", " da\tta:x", "", "<a href='#'>"),
        ("<form action=' $(a)$(b)'>", "java", "script:x", "<form action=' #'>"),
        ("<a href='$(a)://h/' title='$(b)'>", "javascript", "'", "<a href='#://h/' title='&#39;'>"),
        ("<a href='java$(a)'>", "script:x", "", "<a href='java#'>"),
        ("<a href='$(a)$(b)'>", "d", "og:", "<a href='dog:'>"),
        ("<a href='/$(a)' title='$(a)'>", "data:", "", "<a href='/data:' title='data:'>"),
        ("<img src='data:image/png;base64,$(a)'>", "AA==", "", "<img src='data:image/png;base64,AA=='>"),
    ] {
        assert_eq!(print(text, &[("a", a), ("b", b)]), expected);
    }
}

#[test]
fn an_empty_unquoted_value_does_not_take_the_next_attribute() {
    assert_eq!(print("<p a=$(v) b=$(v)$(w) c=$(v)>", &[("w", "x")]), "<p a=\"\" b=x c=>");
}

#[test]
fn highlights_are_left_out_inside_a_tag() {
    let table = Table::of([("v", matched("a reed", "reed"))]);
    assert_eq!(print_as("text/html", "<a title='$&(v)'>$&(v)", &table), "<a title='a reed'>a <b>reed</b>");
}

#[test]
fn trust_follows_each_piece_through_operators() {
    for (operator, expected) in [
        ("SET", "<I>&lt;U&gt;%3C"),
        ("STRPCASE", "<i>&lt;u&gt;%3c"),
        ("STRBCUT", "I>&lt;U&gt;%3C"),
        ("URLDECODE", "<I>&lt;U&gt;&lt;"),
        ("HTMLENCODE", "&lt;I&gt;&lt;U&gt;%3C"),
        ("EREG MATCH='(.><)(.*)' RESULT='$2<br>$1'", "U&gt;%3C<br>I>&lt;"),
    ] {
        assert_eq!(
            print(&format!("<!{operator} NAME=r CONTENT='<I>$(v)'>$(r)"), &[("v", "<U>%3C")]),
            expected
        );
    }
}

#[test]
fn nothing_is_escaped_twice() {
    let text = "<!HTMLENCODE NAME=a CONTENT='&$(v)'><!SET NAME=b CONTENT='$&(a)'>$&(b) <p title='$&(b)'>";
    assert_eq!(print(text, &[("v", "<")]), "&amp;&lt; <p title='&amp;&lt;'>");
    assert_eq!(nasty("text/plain", "$&(v:1) $(v:1)"), "&lt;... <...");
}

#[test]
fn a_script_gets_html_only_where_its_string_is_html() {
    let with_marks = |mark: &str| Table::of([("hlbeg", Value::operator(mark)), ("v", Value::outside("<"))]);
    assert_eq!(print_as("application/json", "$&(v)", &with_marks("[")), r"\u003C");
    assert_eq!(print_as("application/json", "$&(v) $^(v)", &with_marks("<b>")), r"\u0026lt\u003B \u003C");
}

#[test]
fn a_link_is_printed_as_it_is_until_it_is_decoded() {
    let table = Table::of([("nh", link("?a=%27%3C&amp;b="))]);
    let printed = print_as("text/html", "<a href=$&(NH)><!URLDECODE NAME=d CONTENT='$(NH)'>$(d:5)", &table);
    assert_eq!(printed, "<a href=?a=%27%3C&amp;b=>?a='&lt;...");
    let printed = print_as("text/html", "<a href=\"javascript:go('$(NH)')\">", &table);
    assert_eq!(printed, "<a href=\"javascript:go('?a=%2527%253C&amp;b=')\">");
}

#[test]
fn sanitised_markup_is_markup_only_whole_and_between_tags() {
    let table = Table::of([("d", Value::new("<p id=\"a\">", Trust::Markup))]);
    let escaped = "&lt;p id=&quot;a&quot;&gt;";
    let printed = print_as("text/html", "$^(d) $&(d) $(d:2) <i title=\"$(d)\">", &table);
    assert_eq!(printed, format!("<p id=\"a\"> {escaped} &lt;p... <i title=\"{escaped}\">"));
}

#[test]
fn include_lets_outside_text_in_only_after_the_host() {
    let address = |url: &str, v| print(&format!("<!INCLUDE CONTENT='{url}'>"), &[("v", v)]);
    assert_eq!(address("http://h/a?x=$(v)&y=$%(v)", "a &/%"), "http://h/a?x=a%20%26%2F%25&y=a+%26%2F%25");
    assert_eq!(address("file:///a/../b", ""), "file:///a/../b");
    for url in ["$(v)", "http://$(v)/", "http://h$(v)/", "http://h:$(v)/", "http:///$(v)", "file:///a/$(v)"] {
        assert_eq!(address(url, "1"), "", "{url}");
    }
    assert_eq!(address("http://h/a/$(v)/b", ".."), "");
    assert_eq!(print("<!INC NAME=v><!INCLUDE CONTENT='file:///$(v)'>", &[("v", "1")]), "");
}

#[test]
fn values_are_converted_to_the_browsers_charset() {
    let in_charset = |name: &str, text: &[u8], v| {
        let charset =
            Charset::new(&config::Charset { name: name.into(), encoding: config::charset(name).unwrap() });
        print_bytes(
            &[b"<!--top-->\n", text].concat(),
            charset,
            "text/html",
            &[Section::Top],
            &Table::outside(&[("v", v)]),
        )
    };
    assert_eq!(in_charset("koi8-r", b"\xD1 $(v) $%(v)", "ц€"), b"\xD1 \xC3&#8364; %C3%26%238364%3B");
    assert_eq!(in_charset("iso-8859-1", b"\x80$(v)", "é€"), b"\x80\xE9&#8364;");
    assert_eq!(in_charset("shift_jis", b"<script>$(v)", "¥"), br"<script>\u00A5");
}
