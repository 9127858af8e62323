//! Keys and values from `.sbm` side files and `searchbox-…` meta tags, which need no `Section` line.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

use super::blocks::{cut, folded};
use super::draft::Draft;
use crate::document::Stored;

/// A document chooses these names itself, so it may not have too many, or too long ones.
const MOST_KEYS: usize = 64;
const LONGEST_KEY: usize = 48;
const LONGEST_VALUE: usize = 1024;

/// One key of a document.
pub(super) struct Entry {
    /// The section that its words count in.
    slice: String,
    key: String,
    value: String,
}

impl Entry {
    /// That of `<meta name="searchbox-FLAGS-SLICE-KEY" content="VALUE">`.
    pub fn of_meta_tag(name: &str, content: &str) -> Option<Self> {
        let (_, rest) =
            name.split_once('-').filter(|(prefix, _)| prefix.eq_ignore_ascii_case("searchbox"))?;
        let (_flags, rest) = rest.split_once('-')?;
        let (slice, key) = rest.split_once('-')?;
        Some(Self { slice: slice.into(), key: key.into(), value: content.into() })
    }
}

/// The `<meta sliceid="SLICE" key="KEY">VALUE</meta>` elements of a side file, up to any syntax error.
pub(super) fn side_file(xml: &str) -> Vec<Entry> {
    let (mut reader, mut entries) = (Reader::from_str(xml), Vec::new());
    while let Some(event) = reader.read_event().ok().filter(|event| *event != Event::Eof) {
        let Event::Start(element) = event else { continue };
        if element.name().0 != "meta" {
            continue;
        }
        let attribute = |name: &str| {
            let mut all = element.html_attributes();
            let found = all.with_checks(false).filter_map(Result::ok).find(|it| it.key.0 == name);
            // Files that were typed after a printed example have typographic quotes.
            found.map(|it| it.value.trim_matches(['“', '”']).to_owned()).unwrap_or_default()
        };
        let Ok(text) = reader.read_text(element.name()).map(|text| text.into_inner()) else { break };
        let value = match text.trim().strip_prefix("<![CDATA[").and_then(|it| it.strip_suffix("]]>")) {
            Some(literal) => literal.to_owned(),
            None => unescape(&text).map_or_else(|_| text.to_string(), String::from),
        };
        entries.push(Entry { slice: attribute("sliceid"), key: attribute("key"), value });
    }
    entries
}

/// Adds the words of the draft's entries to their slices. Returns the stored copies of the keys
/// that have no `Section` line; the others fill their sections.
pub(super) fn apply(draft: &mut Draft) -> Vec<Stored> {
    let mut stored: Vec<Stored> = Vec::new();
    for Entry { slice, key, value } in std::mem::take(&mut draft.metadata) {
        let (name, value) = (format!("meta.{key}"), folded(value.as_bytes()));
        let is_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        if value.is_empty() || !(1..=LONGEST_KEY).contains(&key.len()) || !key.chars().all(is_name) {
            continue;
        }
        let slice = [slice.clone(), format!("meta.{slice}")].into_iter().find(|it| draft.find(it).is_some());
        let slice = slice.as_deref().unwrap_or("body");
        draft.add(slice, &value);
        if draft.config.section(&name).is_some() {
            draft.add(&name, if slice.eq_ignore_ascii_case(&name) { "" } else { &value });
        } else if let Some(known) = stored.iter_mut().find(|known| known.name.eq_ignore_ascii_case(&name)) {
            known.value = cut(&format!("{} {value}", known.value), LONGEST_VALUE).to_owned();
        } else if stored.len() < MOST_KEYS {
            stored.push(Stored { name, value: cut(&value, LONGEST_VALUE).to_owned() });
        }
    }
    stored
}
