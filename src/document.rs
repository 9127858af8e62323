//! What is kept of a document: `extract` makes it, `store` records it, `index` derives from it.

use std::io::Read;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::bufread::{ZlibDecoder, ZlibEncoder};
use serde::{Deserialize, Serialize};

/// The stored section that holds a copy of the whole document.
pub const CACHED_COPY: &str = "CachedCopy";

/// A node's copy is outside input, and could inflate without end.
const MAX_COPY_BYTES: u64 = 256 << 20;

/// A text as [`CACHED_COPY`] holds it: zlib in Base64. `None` if that is longer than `max_length`.
pub fn pack_copy(text: &str, level: Compression, max_length: usize) -> Option<String> {
    let mut packed = Vec::new();
    ZlibEncoder::new(text.as_bytes(), level).take(max_length as u64).read_to_end(&mut packed).ok()?;
    Some(STANDARD.encode(packed)).filter(|copy| copy.len() <= max_length)
}

pub fn unpack_copy(base64: &str) -> Option<String> {
    let mut bytes = Vec::new();
    ZlibDecoder::new(&STANDARD.decode(base64).ok()?[..]).take(MAX_COPY_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The indexed text of a document.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    /// The sections that have text and a number above 0, each name once.
    pub sections: Vec<Section>,
    /// The lower-case primary language tag, such as `en`; empty if unknown.
    pub language: String,
    /// The media type in lower case, without parameters.
    pub media_type: String,
    /// The operator's selector picked the text, so nothing more is guessed to be a menu.
    pub selected: bool,
}

/// The text of one declared `Section`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    /// As written in the `Section` line.
    pub name: String,
    /// The `wf` digit that weighs it, from 1.
    pub number: u8,
    /// The text is one number.
    pub decimal: bool,
    /// The blocks' texts, each trimmed and with its white space folded, joined by one space.
    pub text: String,
    /// They cover `text` in order, and none is empty.
    pub blocks: Vec<Block>,
}

/// A paragraph, cell, list item, heading or the like.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// Where the block ends in its section's text; the next starts one byte later.
    pub end: u32,
    pub role: Role,
    /// The URL fragment that leads here, without `#`: an element's id, or `page=3`.
    pub anchor: Option<Box<str>>,
}

/// What a block is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Text,
    Heading,
    /// A term that the page defines, as in `<dt>`.
    Term,
    /// Navigation, or a page's header or footer, going by the markup.
    Menu,
}

impl Content {
    pub fn body(&self) -> Option<&Section> {
        self.sections.iter().find(|section| section.is_body())
    }
}

impl Section {
    pub fn is_body(&self) -> bool {
        self.name.eq_ignore_ascii_case("body")
    }

    /// Adds a block. `text` is trimmed and folded already; an empty one adds nothing.
    pub fn push(&mut self, text: &str, role: Role, anchor: Option<Box<str>>) {
        if text.is_empty() {
            return;
        }
        if !self.text.is_empty() {
            self.text.push(' ');
        }
        self.text.push_str(text);
        let end = self.text.len() as u32;
        self.blocks.push(Block { end, role, anchor });
    }

    /// Each block with its place in `text`.
    pub fn spans(&self) -> impl Iterator<Item = (Range<usize>, &Block)> {
        let mut start = 0;
        self.blocks.iter().map(move |block| {
            let span = start..block.end as usize;
            start = span.end + 1;
            (span, block)
        })
    }
}

/// A link from a document.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// As the document has it when it leaves `extract`; canonical when it reaches `store`.
    pub url: String,
    /// The text of an `<a>`, folded; empty for other links.
    pub text: String,
    /// It stands in a menu, so it says little about its target.
    pub in_menu: bool,
}

/// The stored copy of a section: a row of `urlinfo`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    pub name: String,
    pub value: String,
}
