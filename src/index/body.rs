//! A document's body text, packed so that an excerpt costs the same in a page of any size.
//!
//! The text is compressed in small chunks, and a sparse table leads from word positions to bytes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::error::{Error, Result};
use super::excerpt::{CHECKPOINT_STRIDE, Text};
use super::numbers::{Numbers, as_bytes, push_number};

const CHUNK_BYTES: usize = 2048;

/// The packed text. Its blocks are parted by line ends.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Body<'a> {
    length: usize,
    /// The positions below this one are the body's.
    pub words: u32,
    #[serde(serialize_with = "as_bytes")]
    checkpoints: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    chunk_ends: &'a [u8],
    /// Where each block that has an anchor starts, and where its heading ends.
    #[serde(serialize_with = "as_bytes")]
    heading_starts: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    heading_ends: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    anchor_ends: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    anchors: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    chunks: &'a [u8],
}

impl Body<'_> {
    /// The anchor nearest above a byte, and the place of its heading; none at the top of the page.
    pub fn anchor_above(&self, offset: usize) -> Option<(String, Range<usize>)> {
        let starts = Numbers::new(self.heading_starts);
        let at = starts.first_above(offset, 0).checked_sub(1)?;
        let anchor = Numbers::new(self.anchor_ends).piece(self.anchors, at)?;
        let heading = starts.get(at).filter(|&start| start > 0)?..Numbers::new(self.heading_ends).get(at)?;
        Some((String::from_utf8_lossy(anchor).into_owned(), heading))
    }
}

impl Text for Body<'_> {
    fn length(&self) -> usize {
        self.length
    }

    fn checkpoint(&self, number: usize) -> Option<usize> {
        Numbers::new(self.checkpoints).get(number)
    }

    fn bytes(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let first = range.start / CHUNK_BYTES;
        let mut bytes = vec![0; (range.end.div_ceil(CHUNK_BYTES) - first) * CHUNK_BYTES];
        for (number, room) in (first..).zip(bytes.chunks_mut(CHUNK_BYTES)) {
            let chunk = Numbers::new(self.chunk_ends).piece(self.chunks, number).unwrap_or_default();
            lz4_flex::block::decompress_into(chunk, room)
                .map_err(|error| Error::Damaged(error.to_string()))?;
        }
        let skipped = first * CHUNK_BYTES;
        bytes.truncate(range.end - skipped);
        bytes.drain(..range.start - skipped);
        Ok(bytes)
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
    anchors: Vec<u8>,
    chunk_ends: Vec<u8>,
    chunks: Vec<u8>,
}

impl BodyBuilder {
    pub fn add_block(&mut self, text: &str, anchor: Option<&str>, is_heading: bool) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.block_start = self.text.len();
        self.text.push_str(text);
        if let Some(anchor) = anchor {
            push_number(&mut self.heading_starts, self.block_start);
            push_number(&mut self.heading_ends, if is_heading { self.text.len() } else { self.block_start });
            self.anchors.extend_from_slice(anchor.as_bytes());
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

    pub fn pack(&mut self) -> Body<'_> {
        let mut room = [0; lz4_flex::block::get_maximum_output_size(CHUNK_BYTES)];
        for chunk in self.text.as_bytes().chunks(CHUNK_BYTES) {
            let length =
                lz4_flex::block::compress_into(chunk, &mut room).expect("the room is the worst case");
            self.chunks.extend_from_slice(&room[..length]);
            push_number(&mut self.chunk_ends, self.chunks.len());
        }
        Body {
            length: self.text.len(),
            words: self.words,
            checkpoints: &self.checkpoints,
            chunk_ends: &self.chunk_ends,
            heading_starts: &self.heading_starts,
            heading_ends: &self.heading_ends,
            anchor_ends: &self.anchor_ends,
            anchors: &self.anchors,
            chunks: &self.chunks,
        }
    }
}
