//! A segment's file of entries. Each document has three parts there, which are read apart: its text and
//! cached copy, a [`Guide`] to those, and its card.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tantivy::DocId;
use tantivy::directory::{FileSlice, OwnedBytes};

use super::codes::Pieces;
use super::file::read;
use crate::index::body::Body;
use crate::index::entry::{Card, Entry};
use crate::index::error::Result;
use crate::index::numbers::{Numbers, as_bytes};

/// A text can be read from the start of each such chunk.
pub const CHUNK_BYTES: usize = 256;
pub const PLACE_BYTES: usize = size_of::<u64>();
const PARTS: usize = 3;

/// A packed `Head` follows it.
#[derive(Serialize, Deserialize)]
pub struct Guide<'a> {
    /// Where the codes of each chunk end.
    #[serde(serialize_with = "as_bytes")]
    pub chunk_ends: &'a [u8],
    pub has_cached_copy: bool,
    pub body: Body<'a>,
}

pub struct Entries {
    pub file: FileSlice,
    /// Little-endian numbers: 0, and then where each part ends.
    pub places: FileSlice,
    pub pieces: Pieces,
}

/// Where one document's parts lie.
pub struct Shelved<'a> {
    entries: &'a Entries,
    bulk: Range<usize>,
    guide: Range<usize>,
    /// The codes of a packed [`Card`].
    card: Range<usize>,
}

impl Entries {
    pub fn get(&self, doc: DocId) -> Result<Shelved<'_>> {
        let first = PARTS * PLACE_BYTES * doc as usize;
        let places = read(&self.places, first..first + (PARTS + 1) * PLACE_BYTES)?;
        let [bulk, guide, card, end] =
            std::array::from_fn(|at| u64::from_le_bytes(places.as_chunks().0[at]) as usize);
        Ok(Shelved { entries: self, bulk: bulk..guide, guide: guide..card, card: card..end })
    }
}

impl Shelved<'_> {
    pub fn with_guide<T>(&self, then: impl FnOnce(Guide) -> Result<T>) -> Result<T> {
        then(postcard::from_bytes(&read(&self.entries.file, self.guide.clone())?)?)
    }

    pub fn with_card<T>(&self, then: impl FnOnce(Card) -> T) -> Result<T> {
        let codes = read(&self.entries.file, self.card.clone())?;
        let mut packed = Vec::with_capacity(4 * codes.len());
        self.entries.pieces.decode(&codes, &mut packed, usize::MAX)?;
        Ok(then(postcard::from_bytes(&packed)?))
    }

    /// A part of the text, as far as there is any.
    pub fn text(&self, guide: &Guide, range: Range<usize>) -> Result<Vec<u8>> {
        let chunks = range.start / CHUNK_BYTES..range.end.div_ceil(CHUNK_BYTES).min(guide.chunks());
        let (first, skipped) = (guide.codes_before(chunks.start), chunks.start * CHUNK_BYTES);
        let codes = self.in_bulk(first..guide.codes_before(chunks.end))?;
        let mut text = Vec::with_capacity(chunks.len() * CHUNK_BYTES);
        for chunk in chunks {
            let [start, end] = [chunk, chunk + 1].map(|chunk| guide.codes_before(chunk).wrapping_sub(first));
            self.entries.pieces.decode(
                codes.get(start..end).unwrap_or_default(),
                &mut text,
                range.end - skipped,
            )?;
        }
        text.truncate(range.end - skipped);
        text.drain(..text.len().min(range.start - skipped));
        Ok(text)
    }

    pub fn cached_copy(&self, guide: &Guide) -> Result<OwnedBytes> {
        self.in_bulk(guide.codes_before(guide.chunks())..self.bulk.len())
    }

    fn in_bulk(&self, range: Range<usize>) -> Result<OwnedBytes> {
        read(
            &self.entries.file,
            self.bulk.start.saturating_add(range.start)..self.bulk.start.saturating_add(range.end),
        )
    }

    /// The packed [`Entry`] that was written.
    pub fn entry(&self) -> Result<Vec<u8>> {
        let packed = read(&self.entries.file, self.guide.clone())?;
        let (guide, head): (Guide, _) = postcard::from_bytes(&packed)?;
        let (text, cached_copy) = (&self.text(&guide, 0..usize::MAX)?, &self.cached_copy(&guide)?);
        let room = Vec::with_capacity(text.len() + cached_copy.len() + packed.len() + 4 * self.card.len());
        Ok(self.with_card(|card| {
            postcard::to_extend(&Entry { head, card, body: guide.body, text, cached_copy }, room)
        })??)
    }
}

impl Guide<'_> {
    fn chunks(&self) -> usize {
        Numbers::new(self.chunk_ends).len()
    }

    /// The bytes that the codes of the chunks before this one take.
    fn codes_before(&self, chunk: usize) -> usize {
        chunk.checked_sub(1).and_then(|last| Numbers::new(self.chunk_ends).get(last)).unwrap_or(0)
    }
}
