//! A segment's file of entries. Each document has its text, its cached copy and a [`Record`] there.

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

/// The small parts of an entry. A packed `Head` follows it.
#[derive(Serialize, Deserialize)]
pub struct Record<'a> {
    /// The codes of a packed [`Card`].
    #[serde(serialize_with = "as_bytes")]
    pub card: &'a [u8],
    /// Where the codes of each chunk end.
    #[serde(serialize_with = "as_bytes")]
    pub chunk_ends: &'a [u8],
    pub has_cached_copy: bool,
    pub body: Body<'a>,
}

pub struct Entries {
    pub file: FileSlice,
    /// Little-endian numbers: 0, and then where each document's record starts and ends.
    pub places: FileSlice,
    pub pieces: Pieces,
}

/// One document's part of the file.
pub struct Shelved<'a> {
    entries: &'a Entries,
    /// Its text and its cached copy.
    bulk: Range<usize>,
    record: OwnedBytes,
}

impl Entries {
    pub fn get(&self, doc: DocId) -> Result<Shelved<'_>> {
        let first = 2 * PLACE_BYTES * doc as usize;
        let places = read(&self.places, first..first + 3 * PLACE_BYTES)?;
        let [start, record, end] =
            std::array::from_fn(|at| u64::from_le_bytes(places.as_chunks().0[at]) as usize);
        Ok(Shelved { entries: self, bulk: start..record, record: read(&self.file, record..end)? })
    }
}

impl Shelved<'_> {
    pub fn record(&self) -> Result<Record<'_>> {
        Ok(postcard::from_bytes(&self.record)?)
    }

    pub fn with_card<T>(&self, read: impl FnOnce(Card) -> T) -> Result<T> {
        let codes = self.record()?.card;
        let mut packed = Vec::with_capacity(4 * codes.len());
        self.entries.pieces.decode(codes, &mut packed, usize::MAX)?;
        Ok(read(postcard::from_bytes(&packed)?))
    }

    /// A part of the body's text.
    pub fn text(&self, record: &Record, range: Range<usize>) -> Result<Vec<u8>> {
        let chunks = range.start / CHUNK_BYTES..range.end.div_ceil(CHUNK_BYTES);
        let (first, skipped) = (record.codes_before(chunks.start), chunks.start * CHUNK_BYTES);
        let codes = read(
            &self.entries.file,
            self.bulk.start + first..self.bulk.start + record.codes_before(chunks.end),
        )?;
        let mut text = Vec::with_capacity(chunks.len() * CHUNK_BYTES);
        for chunk in chunks {
            let [start, end] = [chunk, chunk + 1].map(|chunk| record.codes_before(chunk).wrapping_sub(first));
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

    pub fn cached_copy(&self) -> Result<OwnedBytes> {
        let record = self.record()?;
        let codes = record.codes_before(record.body.length.div_ceil(CHUNK_BYTES));
        read(&self.entries.file, self.bulk.start + codes..self.bulk.end)
    }

    /// The packed [`Entry`] that was written.
    pub fn entry(&self) -> Result<Vec<u8>> {
        let (record, head): (Record, _) = postcard::from_bytes(&self.record)?;
        let (text, cached_copy) = (&self.text(&record, 0..record.body.length)?, &self.cached_copy()?);
        let room = Vec::with_capacity(text.len() + cached_copy.len() + 2 * self.record.len());
        Ok(self.with_card(|card| {
            postcard::to_extend(&Entry { head, card, body: record.body, text, cached_copy }, room)
        })??)
    }
}

impl Record<'_> {
    /// The bytes that the codes of the chunks before this one take.
    fn codes_before(&self, chunk: usize) -> usize {
        chunk.checked_sub(1).and_then(|last| Numbers::new(self.chunk_ends).get(last)).unwrap_or(0)
    }
}
