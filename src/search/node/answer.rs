//! Reads the XML that a node prints.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::search::error::NodeError;
use crate::search::{Document, Section, WordOrigin, WordStat};
use crate::text::{Marked, leading_integer};

#[derive(Debug, Default)]
pub(in crate::search) struct Answer {
    pub total: usize,
    pub words: Vec<WordStat>,
    /// Best first.
    pub documents: Vec<Document>,
}

impl Answer {
    pub fn parse(xml: &str) -> Result<Self, NodeError> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        let mut answer = Self::default();
        loop {
            match reader.read_event()? {
                Event::Start(element) => match local_name(&element).as_str() {
                    "totalresults" => answer.total = count(&read_text(&mut reader)?.text),
                    "wordstatitem" => answer.words.push(word_stat(&element)),
                    "item" => answer.documents.push(read_item(&mut reader)?),
                    _ => {}
                },
                Event::End(element) if element.local_name().into_inner() == "channel" => break,
                Event::Eof => return Err(NodeError::NoChannel),
                _ => {}
            }
        }
        answer.total = answer.total.max(answer.documents.len());
        Ok(answer)
    }
}

fn local_name(element: &BytesStart) -> String {
    element.local_name().into_inner().to_ascii_lowercase()
}

fn count(text: &str) -> usize {
    usize::try_from(leading_integer(text)).unwrap_or(0)
}

fn word_stat(element: &BytesStart) -> WordStat {
    let attribute = |name: &str| {
        let value = element.try_get_attribute(name).ok()??.normalized_value(XmlVersion::Implicit1_0).ok()?;
        Some(value.into_owned())
    };
    let number = |name| count(&attribute(name).unwrap_or_default());
    let others = [WordOrigin::Form, WordOrigin::Synonym, WordOrigin::Stopword];
    WordStat {
        word: attribute("word").unwrap_or_default(),
        order: number("order"),
        origin: others.into_iter().find(|&it| it as usize == number("origin")).unwrap_or(WordOrigin::Typed),
        hits: number("count") as u64,
        documents: number("doccount") as u64,
    }
}

fn read_item(reader: &mut Reader<&[u8]>) -> Result<Document, NodeError> {
    let mut document = Document::default();
    loop {
        match reader.read_event()? {
            Event::Start(child) => set(&mut document, local_name(&child), read_text(reader)?),
            Event::End(_) => return Ok(document),
            Event::Eof => return Err(NodeError::NoChannel),
            _ => {}
        }
    }
}

/// The text up to the end of the open element, marked where it was in `<b>`.
fn read_text(reader: &mut Reader<&[u8]>) -> Result<Marked, NodeError> {
    let mut marked = Marked::default();
    // The depth at which a highlight opened, and where in the text.
    let (mut depth, mut highlight) = (0, None);
    loop {
        match reader.read_event()? {
            Event::Text(text) => marked.text.push_str(&text),
            Event::CData(text) => marked.text.push_str(&text),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                marked
                    .text
                    .push_str(quick_xml::escape::unescape(&reference).as_deref().unwrap_or(&reference));
            }
            Event::Start(element) => {
                depth += 1;
                if local_name(&element) == "b" {
                    highlight.get_or_insert((depth, marked.text.len()));
                }
            }
            Event::End(_) if depth == 0 => return Ok(marked),
            Event::End(_) => {
                let closed = highlight.take_if(|(opened_at, _)| *opened_at == depth);
                marked.marks.extend(closed.map(|(_, start)| start..marked.text.len()));
                depth -= 1;
            }
            Event::Eof => return Err(NodeError::NoChannel),
            _ => {}
        }
    }
}

fn set(document: &mut Document, name: String, value: Marked) {
    let text = value.text.trim();
    let fraction =
        || text.trim_end_matches('%').parse().ok().filter(|it: &f32| it.is_finite()).unwrap_or(0.0);
    match name.as_str() {
        "id" => document.id = leading_integer(text),
        "siteid" => document.site_id = leading_integer(text),
        "persite" => document.per_site = count(text),
        "score" => document.score = fraction(),
        "pop_rank" => document.popularity = fraction(),
        "content-length" => document.size = count(text) as u64,
        "crc32" => document.crc32 = leading_integer(text) as i32,
        "tag" => document.tag = text.to_owned(),
        "link" | "url" => document.url = text.to_owned(),
        "description" | "body" => document.excerpt.text = value,
        "updated" | "pubdate" | "last-modified" => document.modified = parse_date(text),
        "cached" => {
            document.has_cached_copy = !text.is_empty();
            document.cached_link = document.has_cached_copy.then(|| text.to_owned());
        }
        _ => {
            match name.as_str() {
                "content-type" => document.media_type = text.to_owned(),
                "content-language" => document.language = text.to_owned(),
                _ => {}
            }
            document.sections.push(Section { name, value: value.text, marks: Some(value.marks) });
        }
    }
}

/// An ISO or HTTP date, or one in the default `DateFormat`. Without a zone it is UTC.
fn parse_date(text: &str) -> Option<i64> {
    let civil =
        || text.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(jiff::tz::TimeZone::UTC).ok();
    let spelt = || {
        let without_commas = text.split_once(',').map_or(text, |(_, date)| date).replace(',', "");
        jiff::fmt::rfc2822::parse(&without_commas.replace("UTC", "GMT")).ok()
    };
    let moment = text.parse::<jiff::Timestamp>().ok().or_else(|| Some(civil().or_else(spelt)?.timestamp()));
    moment.map(|moment| moment.as_second())
}

#[cfg(test)]
mod tests {
    use super::*;

    const XML: &str = r#"<?xml version="1.0"?><rss><channel><title>Node</title>
        <os:totalResults> 31 </os:totalResults>
        <m:WordStatList><m:WordStatItem order="1" origin="3" count="40" word="a&amp;b"/></m:WordStatList>
        <item><id>-7</id><score>61.500%</score><link> http://h/?a&amp;b </link><cached/>
          <title>Tea &#38; <b>c<i>a</i>ke</b> <![CDATA[<b>]]></title><description><b>Cake</b>&nbsp;</description>
          <Content-Type>text/html</Content-Type></item>
        </channel></rss>"#;

    #[test]
    fn an_item_becomes_a_document_with_its_highlights() {
        let answer = Answer::parse(XML).unwrap();
        let word =
            WordStat { word: "a&b".into(), order: 1, origin: WordOrigin::Synonym, hits: 40, documents: 0 };
        assert_eq!((answer.total, answer.words), (31, vec![word]));
        let [document] = &answer.documents[..] else { panic!("one item") };
        assert_eq!((document.id, document.score, document.url.as_str()), (-7, 61.5, "http://h/?a&b"));
        let title = document.section("TITLE").unwrap();
        assert_eq!(
            (title.value.as_str(), &title.value[title.marks.as_ref().unwrap()[0].clone()]),
            ("Tea & cake <b>", "cake")
        );
        assert_eq!(document.excerpt.text.pieces().collect::<Vec<_>>(), [("Cake", true), ("&nbsp;", false)]);
        assert_eq!((document.media_type.as_str(), document.has_cached_copy), ("text/html", false));
    }

    #[test]
    fn an_answer_cut_short_or_of_another_kind_is_a_failure() {
        for end in 0..XML.find("</channel>").unwrap() {
            assert!(Answer::parse(&XML[..end]).is_err(), "{end}");
        }
        assert!(Answer::parse("<html><body>Gateway timeout</body></html>").is_err());
    }

    #[test]
    fn dates_come_in_several_forms() {
        let forms = [
            "2021-06-01T08:00:00Z",
            "2021-06-01T11:00:00+03:00",
            "2021-06-01 08:00:00",
            "Tue, 01 Jun 2021 08:00:00 GMT",
            "Tue, 01 Jun 2021, 08:00:00 UTC",
        ];
        for text in forms {
            assert_eq!(parse_date(text), Some(1_622_534_400), "{text}");
        }
        assert_eq!(parse_date("yesterday"), None);
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_damaged_answer_has_finite_scores_and_marks_within_its_texts(
            xml in crate::fuzz::mutated(XML, "<b>|</b>|<b/>|<item>|</item>|<updated>2021-06-01</updated>|&#|;|e99|NaN|<![CDATA["),
        ) {
            for document in Answer::parse(&xml.text()).unwrap_or_default().documents {
                assert!(document.score.is_finite());
                let excerpt = &document.excerpt.text;
                assert_eq!(excerpt.pieces().map(|(text, _)| text).collect::<String>(), excerpt.text);
                for Section { value, marks, .. } in document.sections {
                    assert!(marks.into_iter().flatten().all(|mark| value.get(mark).is_some()));
                }
            }
        }
    }
}
