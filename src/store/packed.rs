//! The store's blobs: a byte for the format, then varints and strings, in one zstd frame unless they are few.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Error, Result};
use crate::document::{Block, Content, Link, Role, Section};

const COMPRESSED: u8 = 1;
const PLAIN: u8 = 2;
const ZSTD_LEVEL: i32 = 3;
/// Fewer bytes would hardly shrink.
const LEAST_COMPRESSED_BYTES: usize = 192;

/// Ends a text, which compresses better than a length before it does. UTF-8 has no byte from 0xF5 on.
const END: u8 = 0xFF;
/// Goes before any block but one of plain text, increased by twice its role, and by one for an anchor.
const MARK: u8 = 0xF5;

/// No blob unpacks to more, whatever a damaged one claims.
const MAX_UNPACKED_BYTES: u64 = 1 << 31;

/// How many different texts one page may give to one target, and how long each may be.
const MAX_TEXTS_A_TARGET: usize = 16;
const MAX_LINK_TEXT_BYTES: usize = 160;

/// A role is stored as its place here.
const ROLES: [Role; 4] = [Role::Text, Role::Heading, Role::Term, Role::Menu];

thread_local! {
    // Setting up a context costs more than packing a short text.
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> =
        RefCell::new(zstd::bulk::Compressor::new(ZSTD_LEVEL).expect("a valid zstd level"));
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// A [`Content`] as SQL keeps it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedContent(pub(super) Vec<u8>);

impl PackedContent {
    pub fn new(content: &Content) -> Self {
        let text_bytes: usize = content.sections.iter().map(|section| section.text.len()).sum();
        let mut writer = Writer(Vec::with_capacity(text_bytes + text_bytes / 8 + 64));
        writer.text(&content.language);
        writer.text(&content.media_type);
        writer.number(content.selected.into());
        for section in &content.sections {
            writer.section(section);
        }
        Self(writer.finish())
    }

    pub fn unpack(&self) -> Result<Content> {
        read(&self.0, |reader| {
            let (language, media_type) = (reader.text()?.to_owned(), reader.text()?.to_owned());
            let mut content =
                Content { language, media_type, selected: reader.number()? != 0, sections: vec![] };
            while !reader.is_done() {
                content.sections.push(reader.section()?);
            }
            Some(content)
        })
    }

    /// Fails if a later release has packed it.
    pub fn check_format(&self) -> Result<()> {
        check_format(&self.0)
    }

    /// Its size as packed.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

/// The other documents that a page links to, each with the texts of those links. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedLinks(pub(super) Vec<u8>);

impl PackedLinks {
    /// Their size as packed.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn new(own_url: &str, links: &[Link]) -> Self {
        let mut targets: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for link in links.iter().filter(|link| link.url != own_url) {
            let texts = targets.entry(&link.url).or_default();
            let text = &link.text[..link.text.floor_char_boundary(MAX_LINK_TEXT_BYTES)];
            if !link.in_menu && !text.is_empty() && texts.len() < MAX_TEXTS_A_TARGET && !texts.contains(&text)
            {
                texts.push(text);
            }
        }
        let (mut writer, mut previous) = (Writer::default(), "");
        for (url, texts) in targets {
            let shared = url.bytes().zip(previous.bytes()).take_while(|(a, b)| a == b).count();
            let shared = url.floor_char_boundary(shared);
            writer.number(shared);
            writer.text(&url[shared..]);
            previous = url;
            writer.number(texts.len());
            texts.into_iter().for_each(|text| writer.text(text));
        }
        Self(writer.finish())
    }

    /// Calls `visit` with each target's URL and texts.
    pub(super) fn for_each(&self, mut visit: impl FnMut(&str, &[&str])) -> Result<()> {
        read(&self.0, |reader| {
            let (mut url, mut texts) = (String::new(), Vec::new());
            while !reader.is_done() {
                url.truncate(url.get(..reader.number()?)?.len());
                url.push_str(reader.text()?);
                texts.clear();
                for _ in 0..reader.number()? {
                    texts.push(reader.text()?);
                }
                visit(&url, &texts);
            }
            Some(())
        })
    }
}

pub(super) fn pack_counts(counts: &[(String, u32)]) -> Vec<u8> {
    let mut writer = Writer::default();
    for (text, count) in counts {
        writer.text(text);
        writer.number(*count as usize);
    }
    writer.finish()
}

pub(super) fn unpack_counts(blob: &[u8]) -> Result<Vec<(String, u32)>> {
    read(blob, |reader| {
        let mut counts = Vec::new();
        while !reader.is_done() {
            counts.push((reader.text()?.to_owned(), reader.number()?.try_into().ok()?));
        }
        Some(counts)
    })
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn text(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
        self.0.push(END);
    }

    fn section(&mut self, section: &Section) {
        self.text(&section.name);
        self.number(section.number.into());
        self.number(section.decimal.into());
        self.number(section.text.len());
        self.number(section.blocks.len());
        for (span, block) in section.spans() {
            let role = ROLES.iter().position(|&role| role == block.role).unwrap_or(0);
            let kind = (role as u8) << 1 | u8::from(block.anchor.is_some());
            if kind > 0 {
                self.0.push(MARK + kind);
            }
            if let Some(anchor) = &block.anchor {
                self.text(anchor);
            }
            self.text(&section.text[span]);
        }
    }

    /// The blob, which is empty if nothing was written.
    fn finish(self) -> Vec<u8> {
        if self.0.is_empty() {
            return Vec::new();
        }
        if self.0.len() < LEAST_COMPRESSED_BYTES {
            return [&[PLAIN], &self.0[..]].concat();
        }
        let frame = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(&self.0));
        [&[COMPRESSED], &frame.expect("zstd packs any bytes")[..]].concat()
    }
}

fn check_format(blob: &[u8]) -> Result<()> {
    blob.first().filter(|&&format| format > PLAIN).map_or(Ok(()), |&format| Err(Error::NewerText(format)))
}

fn read<T>(blob: &[u8], parse: impl FnOnce(&mut Reader<'_>) -> Option<T>) -> Result<T> {
    check_format(blob)?;
    let bytes = match blob {
        [] => Some(Cow::Borrowed(blob)),
        [PLAIN, bytes @ ..] => Some(Cow::Borrowed(bytes)),
        [COMPRESSED, frame @ ..] => decompress(frame).map(Cow::Owned),
        _ => None,
    };
    bytes.and_then(|bytes| parse(&mut Reader(&bytes))).ok_or(Error::Damaged)
}

fn decompress(frame: &[u8]) -> Option<Vec<u8>> {
    let size =
        zstd::zstd_safe::get_frame_content_size(frame).ok()?.filter(|&size| size <= MAX_UNPACKED_BYTES)?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(frame, size as usize)).ok()
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    fn number(&mut self) -> Option<usize> {
        let mut number = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let bytes = self.0.split_off(..memchr::memchr(END, self.0)?)?;
        self.0.split_off_first().map(|_| bytes)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    fn section(&mut self) -> Option<Section> {
        let (name, number) = (self.text()?.to_owned(), self.number()?.try_into().ok()?);
        let (decimal, length, count) = (self.number()? != 0, self.number()?, self.number()?);
        let mut text = Vec::with_capacity(length.min(self.0.len()) + 1);
        let mut blocks = Vec::with_capacity(count.min(self.0.len()));
        for _ in 0..count {
            let is_marked = (MARK..END).contains(self.0.first()?);
            let kind = if is_marked { self.0.split_off_first()? - MARK } else { 0 };
            let anchor = if kind & 1 == 1 { Some(self.text()?.into()) } else { None };
            text.extend_from_slice(self.bytes()?);
            let (end, role) = (text.len().try_into().ok()?, *ROLES.get(usize::from(kind >> 1))?);
            blocks.push(Block { end, role, anchor });
            text.push(b' ');
        }
        text.pop();
        Some(Section { name, number, decimal, text: String::from_utf8(text).ok()?, blocks })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn content_survives_packing(blocks in prop::collection::vec((".{0,200}", 0..4usize, any::<Option<String>>()), 0..9)) {
            let mut section = Section { name: "body".into(), number: 255, ..Section::default() };
            for (text, role, anchor) in blocks {
                section.push(&text, ROLES[role], anchor.map(Into::into));
            }
            let content = Content { sections: vec![section; 2], language: "de".into(), ..Content::default() };
            prop_assert_eq!(PackedContent::new(&content).unpack().unwrap(), content);
        }

        #[test]
        fn any_bytes_unpack_to_valid_blocks_or_an_error(bytes in prop::collection::vec(prop_oneof![0..3u8, Just(END), 0xF0..END], 0..40)) {
            if let Ok(content) = PackedContent(Writer(bytes).finish()).unpack() {
                for section in content.sections {
                    prop_assert!(section.spans().all(|(span, _)| section.text.get(span).is_some()));
                }
            }
        }
    }

    #[test]
    fn links_that_start_alike_survive_packing() {
        let link = |url: &str| Link { url: url.into(), text: format!("to {url}"), in_menu: false };
        let urls = ["h:/a", "h:/a/é", "h:/a/ê", "i:/"];
        let mut found = Vec::new();
        let links = PackedLinks::new("h:/", &urls.map(link));
        links.for_each(|url, texts| found.push(format!("{url} {}", texts.concat()))).unwrap();
        assert_eq!(found, urls.map(|url| format!("{url} to {url}")));
    }

    #[test]
    fn a_blob_of_another_format_is_refused() {
        let mut packed = PackedContent::new(&Content::default());
        packed.0[0] = PLAIN + 1;
        assert!(matches!(packed.unpack(), Err(Error::NewerText(_))));
    }
}
