//! XML: each text and attribute goes to the section named by its dotted path, or else to `body`.

use encoding_rs::Encoding;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::draft::Draft;
use super::{charset, html};
use crate::document::Link;

const FEED_ROOTS: &[&str] = &["rss", "feed", "RDF"];

/// The elements that hold HTML without saying so, as Atom's do with their `type`.
const RSS_HTML: &[&str] = &["description", "content:encoded", "itunes:summary", "media:description"];

/// Reads as far as the first syntax error.
pub(super) fn read(xml: &str, draft: &mut Draft) {
    let link_paths =
        draft.config.xml_links.iter().map(|path| path.trim_matches('/').replace('/', ".")).collect();
    let mut walk = Walk {
        draft,
        link_paths,
        path: String::new(),
        parents: Vec::new(),
        text: String::new(),
        is_feed: false,
        is_html: false,
    };
    let mut reader = Reader::from_str(xml);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event() {
            Ok(Event::Start(element)) => walk.start(&element),
            Ok(Event::End(_)) => walk.leave(),
            Ok(Event::Text(text)) => walk.text += &text.into_inner(),
            Ok(Event::CData(text)) => walk.text += &text.into_inner(),
            Ok(Event::GeneralRef(reference)) => push_reference(&mut walk.text, reference),
            Ok(Event::Eof) | Err(_) => return walk.flush(),
            Ok(_) => {}
        }
    }
}

/// The charset that the XML declaration names.
pub(super) fn declared_charset(xml: &[u8]) -> Option<&'static Encoding> {
    let declaration = xml.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    charset::parameter(str::from_utf8(declaration).ok()?, "encoding")
}

/// Entities that a DTD declares are never expanded, so none can fetch a file or explode.
pub(super) fn push_reference(text: &mut String, reference: BytesRef) {
    if let Ok(Some(c)) = reference.resolve_char_ref() {
        return text.push(c);
    }
    let name = reference.into_inner();
    if let Some(predefined) = resolve_predefined_entity(&name) {
        return text.push_str(predefined);
    }
    // Feeds use HTML's entities without declaring them.
    let decoded = html::without_tags(&format!("&{name};")).finish().text;
    text.push_str(if decoded.is_empty() || decoded.ends_with(';') { " " } else { &decoded });
}

struct Walk<'w, 'a> {
    draft: &'w mut Draft<'a>,
    link_paths: Vec<String>,
    path: String,
    /// The length of `path` at each ancestor.
    parents: Vec<usize>,
    /// The text since the last tag.
    text: String,
    /// It is a feed, under `CleanFeeds`.
    is_feed: bool,
    /// `text` is a feed's HTML.
    is_html: bool,
}

impl Walk<'_, '_> {
    fn start(&mut self, element: &BytesStart) {
        self.enter(element.name().0);
        if self.parents.len() == 1 {
            let name = self.path.rsplit(':').next().unwrap_or_default();
            self.is_feed = self.draft.config.indexer.clean_feeds && FEED_ROOTS.contains(&name);
        }
        let mut is_html = self.is_feed && RSS_HTML.contains(&element.name().0);
        for attribute in element.attributes().with_checks(false).map_while(Result::ok) {
            if attribute.key.as_namespace_binding().is_some() {
                continue;
            }
            let value =
                attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value.clone());
            if attribute.key.0 == "xml:lang" && self.parents.len() == 1 {
                self.draft.language = Some(value.to_string());
            }
            is_html |= self.is_feed && attribute.key.0 == "type" && matches!(&*value, "html" | "text/html");
            self.enter(attribute.key.0);
            self.text += &value;
            self.flush_to(!self.is_feed);
            self.leave();
        }
        self.is_html = is_html;
    }

    fn enter(&mut self, name: &str) {
        self.flush();
        self.parents.push(self.path.len());
        self.path.extend([if self.path.is_empty() { "" } else { "." }, name]);
    }

    fn leave(&mut self) {
        self.flush();
        self.path.truncate(self.parents.pop().unwrap_or(0));
    }

    fn flush(&mut self) {
        self.flush_to(true);
    }

    /// `body` says whether that takes a text which has no section of its own.
    fn flush_to(&mut self, body: bool) {
        let is_html = std::mem::take(&mut self.is_html);
        let text = self.text.trim();
        if !text.is_empty() {
            if self.draft.config.section(&self.path).is_some() {
                self.draft.add_value(&self.path, text);
            } else if is_html {
                self.draft.section("body").into_iter().for_each(|it| it.append(html::without_tags(text)));
            } else if body {
                self.draft.add_value("body", text);
            }
            if self.is_link() {
                self.draft.links.push(Link { url: text.to_owned(), ..Link::default() });
            }
        }
        self.text.clear();
    }

    fn is_link(&self) -> bool {
        let is_href = self.path.strip_suffix("href").is_some_and(|start| start.ends_with(['.', ':']));
        is_href || self.link_paths.iter().any(|path| path.eq_ignore_ascii_case(&self.path))
    }
}
