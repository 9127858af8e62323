use base64::Engine;
use proptest::prelude::*;
use proptest::sample::select;

use super::{page, reply, try_extract, typed};
use crate::document::Role;
use crate::extract::Extracted;
use crate::fuzz::{Input, mutated};

const PIECES: &[&str] = &[
    "<p>",
    "</p>",
    "<div class=nav>",
    "</div>",
    "<h1 id=a>",
    "</h1>",
    "<dt>",
    "<dfn>",
    "</dfn>",
    "<li>",
    "<nav>",
    "</nav>",
    "<main>",
    "</main>",
    "<a href=#a>",
    "<a href=b name=c>",
    "</a>",
    "<img alt=д>",
    "<b hidden>",
    "</b>",
    "<table>",
    "<tr>",
    "<td>",
    "</table>",
    "<svg>",
    "</svg>",
    "<title>",
    "</title>",
    "<script>",
    "</script>",
    "<template>",
    "</template>",
    "<html>",
    "<body/>",
    "</body>",
    "<noindex>",
    "<!--/noindex-->",
    "<![CDATA[",
    "]]>",
    "<!--",
    "-->",
    "<?",
    "<",
    "</",
    ">",
    "&",
    "&#",
    "&nbsp;",
    "&eacute",
    " ",
    "\r\n",
    "\0",
    "\u{a0}",
    "¶",
    "a",
    "ц",
    "鷺",
    "🦦",
    "Content-Type: multipart/mixed; boundary=b\n\n",
    "\n--b\n",
    "HTTP/1.0 200 OK\n",
];

const TYPES: &[&str] = &[
    "text/html",
    "application/xhtml+xml",
    "text/plain",
    "text/xml",
    "message/rfc822",
    "message/http",
    "audio/mpeg",
];

fn assert_well_formed(extracted: &Extracted) {
    for section in &extracted.content.sections {
        let blocks: Vec<_> = section.spans().map(|(span, _)| &section.text[span]).collect();
        assert_eq!(blocks.join(" "), section.text);
        assert!(section.text.split(' ').all(|word| !word.is_empty()), "{:?}", section.text);
        assert!(!section.text.contains(|c| c < ' ' || c == '\u{a0}'), "{:?}", section.text);
        assert!(section.blocks.iter().any(|block| block.role != Role::Menu));
    }
}

fn damaged_document() -> impl Strategy<Value = (&'static str, Input)> {
    let html = "<!DOCTYPE html><meta charset=koi8-r><title>a &amp; b</title><base href=/c><meta name=description \
        content='d'><nav><ul><li><a href='?é#1'>e</a></ul></nav><main><h2 id=f>g</h2><table><td>h<img alt=i></table>";
    let xml =
        "<?xml version='1.0' encoding='utf-8'?><a xml:lang='en' href='b'><c>&#38;&nbsp;<![CDATA[d]]></c></a>";
    let markdown =
        "---\ntitle: a\ndate: 2021-07-09\n---\n# b {#c}\n\n> - [d](e) `f` <b>g</b>\n\n| h |\n|---|\n| i |\n";
    let mail = "Subject: =?utf-8?q?a=C3=A9?=\nDate: 9 Jul 2021 03:00 +0300\nContent-Type: multipart/mixed; boundary=b\n\n\
        --b\nContent-Type: text/html; name=c.html\nContent-Transfer-Encoding: base64\n\nPGI+ZA==\n--b--\n";
    let tokens = "<|>|</|/>|'|=|&#|&#x110000;|;|<!--|-->|]]>|<script>|<svg>|<a href=|charset=utf-16|---\n|[|](|=?|?=|\n--b\n";
    let samples =
        [("text/html", html), ("text/xml", xml), ("text/markdown", markdown), ("message/rfc822", mail)];
    prop::strategy::Union::new(
        samples.map(|(content_type, sample)| (Just(content_type), mutated(sample, tokens))),
    )
}

/// Nested elements around numbered words, which every parser must read alike.
fn tree() -> impl Strategy<Value = String> {
    let word = any::<u8>().prop_map(|number| format!(" w{number} "));
    word.prop_recursive(5, 40, 4, |inner| {
        let attributes = select(vec!["", " class='a b'", " class=b", " id=c", " lang=d"]);
        (select(&["div", "section", "ul"][..]), attributes, prop::collection::vec(inner, 0..4)).prop_map(
            |(name, attributes, children)| format!("<{name}{attributes}>{}</{name}>", children.concat()),
        )
    })
}

fn selector() -> impl Strategy<Value = String> {
    let step = || select(&["div", "ul", "body", "*", ".a", "div.b", "#c", "[lang]", "[lang=d]", ".a.b"][..]);
    let rest = prop::collection::vec((select(&[" ", " > ", ", "][..]), step()), 0..3);
    (step(), rest)
        .prop_map(|(first, rest)| rest.iter().fold(first.to_owned(), |all, (by, step)| all + by + step))
}

proptest! {
    #![proptest_config(crate::fuzz::seeded(500))]

    #[test]
    fn any_tag_soup_gives_well_formed_blocks(
        pieces in prop::collection::vec(select(PIECES), 0..40),
        commands in select(&["", "ContentSelector 'dt, a'\nIgnoreSelector li"][..]),
    ) {
        for content_type in TYPES {
            try_extract(commands, "/", &reply(content_type, pieces.concat())).iter().for_each(assert_well_formed);
        }
    }

    #[test]
    fn any_bytes_give_well_formed_blocks(
        start in select(vec![&b""[..], b"ID3\x02\0\0\0\0\x01\0TT2", b"ID3\x04\0\0\0\0\x01\0TIT2\0\0\0", b"RIFF", b"\xFF\xFE"]),
        bytes in prop::collection::vec(any::<u8>(), 0..200),
    ) {
        for content_type in TYPES {
            let served = reply(content_type, [start, &bytes].concat());
            try_extract("Section body 1 9\nSection MP3.Song 2 9", "/", &served).iter().for_each(assert_well_formed);
        }
    }

    #[test]
    fn damaged_documents_give_well_formed_blocks((content_type, file) in damaged_document()) {
        let commands = "Section body 1 9\nSection title 2 9\nSection meta.description 3 9\nDropMenus yes";
        try_extract(commands, "/", &reply(content_type, &*file)).iter().for_each(assert_well_formed);
    }

    #[test]
    fn selectors_match_as_in_a_browser_engine(html in tree(), selector in selector()) {
        let (document, reference) = (scraper::Html::parse_document(&html), scraper::Selector::parse(&selector).unwrap());
        let kept = document.tree.root().descendants().filter(|node| {
            !node.ancestors().filter_map(scraper::ElementRef::wrap).any(|element| reference.matches(&element))
        });
        let words: Vec<_> = kept.filter_map(|node| node.value().as_text()).flat_map(|text| text.split_whitespace()).collect();
        let extracted = page(&format!("IgnoreSelector '{selector}'"), &html);
        prop_assert_eq!(extracted.text("body"), words.join(" "));
    }
}

/// At this size, work that grew with the square of the input would not end.
const MANY: usize = 50_000;

#[test]
fn deep_and_wide_pages_are_read_to_their_end() {
    let attributes: String = (0..MANY).map(|number| format!(" a{number}=b")).collect();
    for start in [
        "<div class=nav><span>".repeat(MANY),
        "<b>".repeat(MANY) + &"</i>".repeat(MANY),
        "<a href=a><table><tr><td>".repeat(MANY),
        format!("<div class='{}'{attributes}>", "nav-".repeat(MANY)),
    ] {
        assert_eq!(page("IgnoreSelector 'div div > [x]'", &(start + "<h2>end</h2>")).outline(), "H:end");
    }
}

#[test]
fn deep_xml_and_mail_need_no_deep_stack() {
    assert_eq!(typed("", "text/xml", "<a>".repeat(MANY) + "end").text("body"), "end");
    let head = "Content-Type: message/rfc822\n";
    let encoded = base64::engine::general_purpose::STANDARD.encode(format!("{head}\n").repeat(MANY));
    let message = format!(
        "Content-Type: multipart/mixed; boundary=b\n\n--b\n{head}Content-Transfer-Encoding: base64\n\n{encoded}\n--b\n\nend"
    );
    assert_eq!(typed("", "message/rfc822", message).text("body"), "end");
}
