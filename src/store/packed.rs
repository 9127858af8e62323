//! The store's blobs: a version byte, then varints and counted strings in one zstd frame.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::{Error, Result};
use crate::document::{Block, Content, Link, Role, Section};

const VERSION: u8 = 1;
const ZSTD_LEVEL: i32 = 3;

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
#[derive(Clone, Debug, PartialEq, Eq)]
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

    /// Its size as packed.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

/// The other documents that a page links to, each with the texts of those links. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
        let mut writer = Writer::default();
        for (url, texts) in targets {
            writer.text(url);
            writer.number(texts.len());
            texts.into_iter().for_each(|text| writer.text(text));
        }
        Self(writer.finish())
    }

    /// Calls `visit` with each target's URL and texts.
    pub(super) fn for_each(&self, mut visit: impl FnMut(&str, &[&str])) -> Result<()> {
        read(&self.0, |reader| {
            let mut texts = Vec::new();
            while !reader.is_done() {
                let url = reader.text()?;
                texts.clear();
                for _ in 0..reader.number()? {
                    texts.push(reader.text()?);
                }
                visit(url, &texts);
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
        self.number(text.len());
        self.0.extend_from_slice(text.as_bytes());
    }

    fn section(&mut self, section: &Section) {
        self.text(&section.name);
        self.number(section.number.into());
        self.number(section.decimal.into());
        self.text(&section.text);
        self.number(section.blocks.len());
        for (span, block) in section.spans() {
            let role = ROLES.iter().position(|&role| role == block.role).unwrap_or(0);
            self.number(span.len() << 4 | role << 1 | usize::from(block.anchor.is_some()));
            if let Some(anchor) = &block.anchor {
                self.text(anchor);
            }
        }
    }

    /// The blob, which is empty if nothing was written.
    fn finish(self) -> Vec<u8> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let frame = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(&self.0));
        [&[VERSION], &frame.expect("zstd packs any bytes")[..]].concat()
    }
}

fn read<T>(blob: &[u8], parse: impl FnOnce(&mut Reader<'_>) -> Option<T>) -> Result<T> {
    let bytes = match blob {
        [] => Some(Vec::new()),
        [VERSION, frame @ ..] => decompress(frame),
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

    fn text(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        str::from_utf8(self.0.split_off(..length)?).ok()
    }

    fn section(&mut self) -> Option<Section> {
        let (name, number) = (self.text()?.to_owned(), self.number()?.try_into().ok()?);
        let (decimal, text) = (self.number()? != 0, self.text()?.to_owned());
        let count = self.number()?;
        let mut blocks = Vec::with_capacity(count.min(self.0.len()));
        let mut start = 0;
        for _ in 0..count {
            let head = self.number()?;
            let end = start + (head >> 4);
            text.get(start..end)?;
            let anchor = if head & 1 == 1 { Some(self.text()?.into()) } else { None };
            blocks.push(Block { end: end.try_into().ok()?, role: *ROLES.get(head >> 1 & 7)?, anchor });
            start = end + 1;
        }
        Some(Section { name, number, decimal, text, blocks })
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
        fn any_bytes_unpack_to_valid_blocks_or_an_error(bytes in prop::collection::vec(0..20u8, 0..40)) {
            if let Ok(content) = PackedContent(Writer(bytes).finish()).unpack() {
                for section in content.sections {
                    prop_assert!(section.spans().all(|(span, _)| section.text.get(span).is_some()));
                }
            }
        }
    }

    #[test]
    fn a_blob_of_another_version_is_refused() {
        let mut packed = PackedContent::new(&Content::default());
        packed.0[0] += 1;
        assert!(matches!(packed.unpack(), Err(Error::Damaged)));
    }
}
