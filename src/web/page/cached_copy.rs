//! The stored copy of a document, as markup that can't run scripts.
//!
//! Nothing of the copy is passed through. It is read into tokens, and harmless tags are written
//! anew, with no `<` or `>` but their own, so a browser can't read them in another way.

use html5gum::{StartTag, State, Token, Tokenizer};

use super::document::Found;
use super::variables::Page;
use crate::search::CachedCopy;
use crate::template::escape::{self, Scheme};
use crate::template::{AttributeKind, Trust, Value, Variables};
use crate::text::Marked;

/// Their tags are left out: they run or load active content, redirect, set another element's
/// attributes, or change how their content is read.
const DROPPED: [&str; 18] = [
    "script",
    "iframe",
    "frame",
    "frameset",
    "object",
    "embed",
    "applet",
    "portal",
    "fencedframe",
    "base",
    "meta",
    "animate",
    "set",
    "noscript",
    "noembed",
    "noframes",
    "xmp",
    "plaintext",
];

/// The variables of the `storedoc` sections.
pub(super) struct Stored<'a> {
    pub page: &'a Page<'a>,
    pub copy: Option<&'a CachedCopy>,
}

impl Variables for Stored<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        match (name, self.copy) {
            ("document", Some(copy)) if copy.is_html => Some(sanitised(&copy.text, |text| copy.mark(text))),
            ("document", Some(copy)) if !copy.text.is_empty() => Some(preformatted(&copy.mark(&copy.text))),
            ("cachedcopybase64", Some(copy)) => Some(Value::outside(&copy.base64)),
            ("document" | "cachedcopybase64", _) => Some(Value::default()),
            (_, copy) => Found { page: self.page, document: &copy?.document }.get(name),
        }
    }
}

fn preformatted(text: &Marked) -> Value {
    let mut value = Value::new("<pre>", Trust::Markup);
    value.append(&Value::marked(text));
    value.push("</pre>", Trust::Markup);
    value
}

/// The page's harmless markup, and its text with the matches that `mark` finds.
fn sanitised(html: &str, mark: impl Fn(&str) -> Marked) -> Value {
    let mut page = Value::default();
    let mut tokens = Tokenizer::new(html);
    while let Some(Ok(token)) = tokens.next() {
        match token {
            Token::String(text) => page.append(&Value::marked(&mark(&String::from_utf8_lossy(&text)))),
            Token::StartTag(tag) => {
                let name = String::from_utf8_lossy(&tag.name);
                let content = raw_content(&name, &mut tokens);
                if is_kept(&name) {
                    page.push(&element(&name, &tag, content), Trust::Markup);
                } else if matches!(&*name, "xmp" | "plaintext") {
                    page.append(&preformatted(&mark(&content.unwrap_or_default())));
                }
            }
            Token::EndTag(tag) => {
                let name = String::from_utf8_lossy(&tag.name);
                if is_kept(&name) {
                    page.push(&format!("</{name}>"), Trust::Markup);
                }
            }
            _ => {}
        }
    }
    page
}

/// Reads the content and the end tag of an element that holds no tags.
fn raw_content(name: &str, tokens: &mut Tokenizer<html5gum::StringReader>) -> Option<String> {
    tokens.set_state(match name {
        "title" | "textarea" => State::RcData,
        "style" | "iframe" | "noembed" | "xmp" => State::RawText,
        "script" => State::ScriptData,
        "plaintext" => State::PlainText,
        _ => return None,
    });
    let content = tokens.flatten().take_while(|token| !matches!(token, Token::EndTag(_)));
    Some(
        content
            .filter_map(|token| {
                if let Token::String(text) = token {
                    Some(String::from_utf8_lossy(&text).into_owned())
                } else {
                    None
                }
            })
            .collect(),
    )
}

fn is_kept(element: &str) -> bool {
    is_plain_name(element) && !DROPPED.contains(&element)
}

fn is_plain_name(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte))
}

/// A start tag; and for an element that holds no tags, its content and its end as well.
fn element(name: &str, tag: &StartTag<()>, content: Option<String>) -> String {
    let mut markup = format!("<{name}");
    for (attribute, value) in &tag.attributes {
        let (attribute, value) = (String::from_utf8_lossy(attribute), String::from_utf8_lossy(value));
        if is_harmless(name, &attribute, &value) {
            markup.extend([" ", &attribute, "=\"", &escape::html(&value), "\""]);
        }
    }
    markup.push_str(if tag.self_closing && content.is_none() { "/>" } else { ">" });
    if let Some(content) = content {
        let content = match name {
            "style" => content.replace("<!--", "").replace('<', "\\3c "),
            _ => escape::html(&content),
        };
        markup.extend([&content, "</", name, ">"]);
    }
    markup
}

fn is_harmless(element: &str, attribute: &str, value: &str) -> bool {
    is_plain_name(attribute)
        && match (AttributeKind::of(attribute.as_bytes()), Scheme::of(value.as_bytes())) {
            (AttributeKind::Script | AttributeKind::Page, _) | (_, Scheme::Script) => false,
            (AttributeKind::Url, Scheme::Data) => element == "img",
            _ => true,
        }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use scraper::Html;

    use super::{DROPPED, Marked, Trust, escape, sanitised};
    use crate::template::tests::structure::is_script_url;

    /// The copy as a page prints it, with `reed` in brackets.
    fn shown(html: &str) -> String {
        let mark = |text: &str| Marked {
            text: text.into(),
            marks: text.match_indices("reed").map(|(at, _)| at..at + 4).collect(),
        };
        let print = |(text, trust): (&str, Trust)| match trust {
            Trust::Markup => text.into(),
            Trust::Match => format!("[{text}]"),
            _ => escape::html(text),
        };
        sanitised(html, mark).pieces().map(print).collect()
    }

    #[test]
    fn matches_are_marked_only_in_the_text() {
        let html =
            "<title>reed &amp;</title><style>p>.reed{}</style><P class=reed>reed &lt;<br/><!-- reed -->";
        assert_eq!(
            shown(html),
            "<title>reed &amp;</title><style>p>.reed{}</style><p class=\"reed\">[reed] &lt;<br/>"
        );
    }

    #[test]
    fn active_content_is_left_out() {
        let html = "<script>a<b></script><iframe><p></iframe><meta charset=x><noscript><a onclick=x href=' java&#9;script:x'>t</a>\
                    </noscript><img src='data:image/png,x'><xmp><i></xmp>";
        assert_eq!(shown(html), "<a>t</a><img src=\"data:image/png,x\"><pre>&lt;i&gt;</pre>");
    }

    const FRAGMENTS: &[&str] = &[
        "<",
        ">",
        "</",
        "\"",
        "'",
        "=",
        " ",
        "/",
        "<!--",
        "-->",
        "<![CDATA[",
        "]]>",
        "<svg>",
        "<math>",
        "<mtext>",
        "<table>",
        "<select>",
        "<style>",
        "</style>",
        "<title>",
        "</title>",
        "<textarea>",
        "<noscript>",
        "</noscript>",
        "<xmp>",
        "<script>",
        "</script>",
        "<scr",
        "ipt>",
        "<a ",
        "<a title=\"",
        "href=",
        "javascript:x",
        "&#106;avascript:x",
        "onload=x",
        "<img src=x onerror=x>",
        "&lt;",
        "<iframe ",
        "<base ",
        "\0",
    ];

    proptest! {
        #![proptest_config(crate::fuzz::seeded(2000))]

        #[test]
        fn a_browser_finds_nothing_to_run(fragments in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..12)) {
            let page = shown(&fragments.concat());
            for element in Html::parse_document(&page).tree.values().filter_map(|node| node.as_element()) {
                prop_assert!(!DROPPED.contains(&element.name()), "{}", page);
                let runs = |(name, value): (&str, &str)| name.starts_with("on") || is_script_url(value);
                prop_assert!(!element.attrs().any(runs), "{}", page);
            }
        }
    }
}
