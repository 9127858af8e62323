//! What a page says of itself: `meta`, `base` and `link` tags, its language and its charset.

use encoding_rs::Encoding;

use super::element::{Common, Element, Kind};
use super::tag::Tag;
use super::tokens::{Next, Sink, tokenize};
use crate::extract::draft::Draft;
use crate::extract::{charset, metadata};

/// How many tags of the body may come before a late `<meta charset>`.
const LATEST_CHARSET: usize = 32;

/// Records a start tag's statements in `draft`. `in_head`: the page has had no text yet.
pub(super) fn read(kind: Kind, tag: &Tag, common: &Common, in_head: bool, draft: &mut Draft) {
    let href = || tag.text("href").map(String::from);
    match kind {
        Kind::Html => {
            let language = tag.text("lang").or(tag.text("xml:lang")).map(String::from);
            draft.language = language.or(draft.language.take());
        }
        Kind::Base if draft.base.is_none() => draft.base = href(),
        // Further down it may be a visitor's comment that claims the page.
        Kind::Link if in_head && draft.canonical.is_none() && common.has_rel("canonical") => {
            draft.canonical = href();
        }
        Kind::Meta => read_meta(tag, draft),
        _ => {}
    }
}

fn read_meta(tag: &Tag, draft: &mut Draft) {
    let name = ["name", "http-equiv", "property"].into_iter().find_map(|attribute| tag.text(attribute));
    let (Some(name), Some(content)) = (name, tag.text("content")) else { return };
    let is = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    if is(&["robots"]) {
        draft.robots.read(content);
    } else if is(&["content-language", "language", "dc.language"]) {
        draft.language.get_or_insert_with(|| content.to_owned());
    }
    draft.metadata.extend(metadata::Entry::of_meta_tag(name, content));
    if let Some((place, _)) = draft.family("meta.").find(|(_, member)| is(&[member])) {
        draft.texts[place].add(content);
    }
}

/// The address in `<meta http-equiv=refresh content="5; URL=…">`.
pub(super) fn refresh_target<'t>(tag: &'t Tag) -> Option<&'t str> {
    tag.text("http-equiv").or(tag.text("name")).filter(|name| name.eq_ignore_ascii_case("refresh"))?;
    let is_delay = |c: char| c.is_ascii_digit() || c.is_ascii_whitespace() || ".;,".contains(c);
    let content = tag.text("content")?;
    let target = match content.split_once('=') {
        Some((before, url)) if before.trim_matches(is_delay).eq_ignore_ascii_case("url") => url,
        _ => content.split_once([';', ','])?.1,
    };
    Some(target.trim().trim_matches(['\'', '"']))
}

/// The first known charset that a `<meta>` near the top of the page names.
pub(in crate::extract) fn declared_charset(html: &[u8]) -> Option<&'static Encoding> {
    let mut scan = CharsetScan { found: None, body_tags: 0 };
    tokenize(html, &mut scan);
    scan.found
}

struct CharsetScan {
    found: Option<&'static Encoding>,
    body_tags: usize,
}

impl Sink for CharsetScan {
    fn start(&mut self, tag: &Tag) -> Next {
        let kind = Element::named(tag.name).kind;
        match kind {
            Kind::Meta => self.found = meta_charset(tag),
            Kind::Link | Kind::Script | Kind::Opaque => {}
            _ => self.body_tags += 1,
        }
        if self.found.is_some() || self.body_tags > LATEST_CHARSET {
            return Next::Stop;
        }
        kind.text_state().filter(|_| !tag.self_closing).map_or(Next::Markup, Next::Text)
    }
}

fn meta_charset(tag: &Tag) -> Option<&'static Encoding> {
    tag.text("charset").and_then(charset::named).or_else(|| {
        tag.text("http-equiv").filter(|name| name.eq_ignore_ascii_case("content-type"))?;
        charset::parameter(tag.text("content")?, "charset")
    })
}
