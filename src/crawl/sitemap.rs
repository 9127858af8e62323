//! Sitemaps and sitemap indexes, as sitemaps.org defines them.

use quick_xml::Reader;
use quick_xml::events::Event;

/// The protocol's limit, after unpacking.
pub const MAX_SIZE: usize = 50 << 20;
/// Twenty times the protocol's limit. Shorter entries than these are no URLs, and would only fill memory.
const MAX_ENTRIES: usize = 1_000_000;
/// Its extensions, too, nest only a few elements.
const MAX_DEPTH: usize = 32;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Sitemap {
    pub pages: Vec<String>,
    /// The sitemaps that an index names.
    pub parts: Vec<String>,
}

impl Sitemap {
    /// Whether the root element of `xml` is that of a sitemap or of an index.
    pub fn is_one(xml: &[u8]) -> bool {
        let mut reader = Reader::from_reader(xml);
        loop {
            match reader.read_event() {
                Ok(Event::Start(root)) => {
                    return matches!(root.local_name().as_ref(), "urlset" | "sitemapindex");
                }
                Ok(Event::Eof) | Err(_) => return false,
                Ok(_) => {}
            }
        }
    }

    /// Reads XML or an RSS feed, as far as it is sound, or a text file with one URL a line.
    pub fn parse(bytes: &[u8]) -> Self {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let text = text.trim_start();
        if text.starts_with('<') {
            return Self::from_xml(text);
        }
        let urls = text.split(['\r', '\n']).map(str::trim).filter(|line| line.starts_with("http"));
        Self { pages: urls.take(MAX_ENTRIES).map(String::from).collect(), parts: Vec::new() }
    }

    fn from_xml(text: &str) -> Self {
        let mut reader = Reader::from_str(text);
        reader.config_mut().allow_dangling_amp = true;
        let mut sitemap = Self::default();
        let mut open: Vec<String> = Vec::new();
        let mut content = String::new();
        while open.len() <= MAX_DEPTH && sitemap.pages.len() + sitemap.parts.len() < MAX_ENTRIES {
            match reader.read_event() {
                Ok(Event::Start(tag)) => {
                    open.push(tag.local_name().as_ref().to_owned());
                    content.clear();
                }
                Ok(Event::Text(text)) => content.push_str(&text),
                Ok(Event::CData(text)) => content.push_str(&text),
                Ok(Event::GeneralRef(name)) => {
                    let written = format!("&{};", &*name);
                    content.push_str(&quick_xml::escape::unescape(&written).unwrap_or((&written).into()));
                }
                Ok(Event::End(_)) => {
                    // The parent tells a page's `loc` from that of its images and videos.
                    if let [.., parent, name] = &open[..] {
                        match (&**parent, &**name) {
                            ("url", "loc") | ("item", "link") => {
                                sitemap.pages.push(content.trim().to_owned())
                            }
                            ("sitemap", "loc") => sitemap.parts.push(content.trim().to_owned()),
                            _ => {}
                        }
                    }
                    open.pop();
                    content.clear();
                }
                Ok(Event::Eof) | Err(_) => break,
                Ok(_) => {}
            }
        }
        sitemap
    }
}

#[cfg(test)]
mod tests {
    use super::Sitemap;

    #[test]
    fn a_sitemap_is_read_as_people_save_it() {
        let text = "\u{FEFF}\r\n <?xml version='1.0'?><s:urlset>\
            <s:url><s:loc>\r http://h/?a&amp;b&#38;c&d \n</s:loc><i:image><i:loc>x.png</i:loc></i:image></s:url>\
            <url><loc><![CDATA[http://h/?a&amp;]]></loc></url><url><loc>http://h/cut";
        assert_eq!(Sitemap::parse(text.as_bytes()).pages, ["http://h/?a&b&c&d", "http://h/?a&amp;"]);
    }

    #[test]
    fn an_index_names_parts_and_a_text_file_pages() {
        let index = Sitemap::parse(b"<sitemapindex><sitemap><loc>http://h/1</loc></sitemap></sitemapindex>");
        assert_eq!(index, Sitemap { pages: vec![], parts: vec!["http://h/1".into()] });
        assert_eq!(Sitemap::parse(b"http://h/a\r\n\r\nhttp://h/b ").pages, ["http://h/a", "http://h/b"]);
    }

    #[test]
    fn a_feed_is_a_sitemap_when_named_as_one_but_a_document_when_linked() {
        let feed =
            b"<rss><channel><link>http://h/</link><item><link>http://h/a</link></item></channel></rss>";
        assert_eq!((Sitemap::parse(feed).pages, Sitemap::is_one(feed)), (vec!["http://h/a".into()], false));
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_damaged_sitemap_keeps_its_sound_start_and_does_not_grow(
            url in "http://h/[a&<>'\"é]{0,8}",
            rest in crate::fuzz::mutated(
                "<url><loc>http://h/?a&amp;b&#38;</loc><i><loc><![CDATA[c]]></loc></i></url></urlset>",
                "<url>|</url>|<loc>|</loc>|<sitemap>|<![CDATA[|]]>|<!--|<!DOCTYPE a [|&|&#x|;|<|>",
            ),
        ) {
            let start = format!("<urlset><url><loc>{}</loc></url>", quick_xml::escape::escape(&url));
            let file = [start.as_bytes(), &rest].concat();
            let Sitemap { pages, parts } = Sitemap::parse(&file);
            assert_eq!(pages[0], url);
            assert!(Sitemap::is_one(&file) && pages.concat().len() + parts.concat().len() <= 3 * file.len());
        }
    }
}
