//! The tables of a document's body text, by which an excerpt costs the same in a page of any size.
//!
//! They lead from word positions to bytes, and from bytes to headings. The text lies elsewhere.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::error::Result;
use super::excerpt::{CHECKPOINT_STRIDE, Text};
use super::numbers::{Numbers, as_bytes, push_number};

/// The text's blocks are parted by line ends.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Body<'a> {
    pub length: usize,
    /// The positions below this one are the body's.
    pub words: u32,
    #[serde(serialize_with = "as_bytes")]
    checkpoints: &'a [u8],
    /// Where each block that has an anchor starts, and where its heading ends.
    #[serde(serialize_with = "as_bytes")]
    heading_starts: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    heading_ends: &'a [u8],
    /// Counted from the text's end, which the anchors follow.
    #[serde(serialize_with = "as_bytes")]
    anchor_ends: &'a [u8],
}

impl Body<'_> {
    /// The places of the anchor nearest above a byte, and of its heading; none at the top of the page.
    pub fn anchor_above(&self, offset: usize) -> Option<[Range<usize>; 2]> {
        let starts = Numbers::new(self.heading_starts);
        let at = starts.first_above(offset).checked_sub(1)?;
        let anchor = Numbers::new(self.anchor_ends).span(at)?;
        let heading = starts.get(at).filter(|&start| start > 0)?..Numbers::new(self.heading_ends).get(at)?;
        Some([self.length + anchor.start..self.length + anchor.end, heading])
    }
}

/// A body, and the way to its text.
pub struct BodyText<'a> {
    pub body: Body<'a>,
    pub bytes: &'a dyn Fn(Range<usize>) -> Result<Vec<u8>>,
}

impl Text for BodyText<'_> {
    fn length(&self) -> usize {
        self.body.length
    }

    fn checkpoint(&self, number: usize) -> Option<usize> {
        Numbers::new(self.body.checkpoints).get(number)
    }

    fn bytes(&self, range: Range<usize>) -> Result<Vec<u8>> {
        (self.bytes)(range)
    }
}

/// Collects a body, block by block.
#[derive(Default)]
pub struct BodyBuilder {
    text: String,
    block_start: usize,
    words: u32,
    checkpoints: Vec<u8>,
    heading_starts: Vec<u8>,
    heading_ends: Vec<u8>,
    anchor_ends: Vec<u8>,
    anchors: String,
}

impl BodyBuilder {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ..Self::default() }
    }

    pub fn add_block(&mut self, text: &str, anchor: Option<&str>, is_heading: bool) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.block_start = self.text.len();
        self.text.push_str(text);
        if let Some(anchor) = anchor {
            push_number(&mut self.heading_starts, self.block_start);
            push_number(&mut self.heading_ends, if is_heading { self.text.len() } else { self.block_start });
            self.anchors.push_str(anchor);
            push_number(&mut self.anchor_ends, self.anchors.len());
        }
    }

    /// Counts the next word, which starts at this byte of the latest block.
    #[inline]
    pub fn add_word(&mut self, start: usize) {
        if self.words.is_multiple_of(CHECKPOINT_STRIDE) {
            push_number(&mut self.checkpoints, self.block_start + start);
        }
        self.words += 1;
    }

    /// The tables, and the text with the anchors after it.
    pub fn finish(&mut self) -> (Body<'_>, &str) {
        let length = self.text.len();
        self.text.push_str(&self.anchors);
        let body = Body {
            length,
            words: self.words,
            checkpoints: &self.checkpoints,
            heading_starts: &self.heading_starts,
            heading_ends: &self.heading_ends,
            anchor_ends: &self.anchor_ends,
        };
        (body, &self.text)
    }
}
