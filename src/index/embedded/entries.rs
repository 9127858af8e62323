//! A segment's file of entries. Each document has its text, its cached copy and a [`Record`] there.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use serde::{Deserialize, Serialize};
use tantivy::DocId;
use tantivy::HasLen;
use tantivy::directory::{FileSlice, OwnedBytes, TerminatingWrite, WritePtr};

use super::codes::{Encoder, Pieces};
use crate::index::body::Body;
use crate::index::entry::{Card, Entry};
use crate::index::error::{Error, Result};
use crate::index::numbers::{Numbers, as_bytes, push_number};

/// A text can be read from the start of each such chunk.
const CHUNK_BYTES: usize = 512;
/// The pieces are learnt from a segment's first entries, up to this size.
const SAMPLE_BYTES: usize = 3 << 20;
const PLACE_BYTES: usize = size_of::<u64>();
const MAX_WAITING_ENTRIES: usize = 32;

/// The small parts of an entry. A packed `Head` follows it.
#[derive(Serialize, Deserialize)]
pub struct Record<'a> {
    /// The codes of a packed [`Card`].
    #[serde(serialize_with = "as_bytes")]
    card: &'a [u8],
    /// Where the codes of each chunk end.
    #[serde(serialize_with = "as_bytes")]
    chunk_ends: &'a [u8],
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

fn read(file: &FileSlice, range: Range<usize>) -> Result<OwnedBytes> {
    if range.start > range.end || range.end > file.len() {
        return Err(Error::Damaged("an entry is cut off".into()));
    }
    Ok(file.read_bytes_slice(range)?)
}

impl Shelved<'_> {
    pub fn record(&self) -> Result<Record<'_>> {
        Ok(postcard::from_bytes(&self.record)?)
    }

    pub fn with_card<T>(&self, read: impl FnOnce(Card) -> T) -> Result<T> {
        let codes = self.record()?.card;
        let mut packed = Vec::new();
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
        let mut text = Vec::with_capacity(range.end - skipped + 2 * onpair::MAX_TOKEN_SIZE);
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

/// What [`Entries`] needs beside the file.
pub struct Written {
    pub places: Vec<u8>,
    pub pieces: Pieces<Vec<u8>>,
}

/// Writes on a thread of its own, since tantivy's one thread for a segment is what indexing waits for.
pub struct EntriesWriter {
    waiting: mpsc::SyncSender<Arc<Vec<u8>>>,
    thread: JoinHandle<io::Result<Written>>,
}

impl EntriesWriter {
    pub fn new(file: WritePtr) -> Self {
        let (waiting, entries) = mpsc::sync_channel(MAX_WAITING_ENTRIES);
        Self { waiting, thread: std::thread::spawn(|| write(entries.into_iter(), file)) }
    }

    /// Takes the next document's packed [`Entry`]. A failure is reported by `finish`.
    pub fn add(&self, entry: Arc<Vec<u8>>) {
        let _ = self.waiting.send(entry);
    }

    pub fn finish(self) -> io::Result<Written> {
        drop(self.waiting);
        self.thread.join().map_err(|_| io::Error::other("the thread that writes entries has failed"))?
    }
}

fn write(mut entries: impl Iterator<Item = Arc<Vec<u8>>>, mut file: WritePtr) -> io::Result<Written> {
    let (mut first, mut bytes) = (Vec::new(), 0);
    while let Some(entry) = (bytes < SAMPLE_BYTES).then(|| entries.next()).flatten() {
        bytes += entry.len();
        first.push(entry);
    }
    let mut encoder = learn(&first).map_err(io::Error::other)?;
    let (mut places, mut written, mut packed) = (vec![0; PLACE_BYTES], 0, Vec::new());
    for entry in first.into_iter().chain(entries) {
        let bulk = pack(&entry, &mut encoder, &mut packed).map_err(io::Error::other)?;
        file.write_all(&packed)?;
        places.extend([bulk, packed.len()].into_iter().flat_map(|end| (written + end as u64).to_le_bytes()));
        written += packed.len() as u64;
    }
    file.terminate()?;
    Ok(Written { places, pieces: encoder.pieces() })
}

fn learn(entries: &[Arc<Vec<u8>>]) -> postcard::Result<Encoder> {
    let entries: Vec<Entry> =
        entries.iter().map(|entry| postcard::from_bytes(entry)).collect::<postcard::Result<_>>()?;
    let cards: Vec<_> =
        entries.iter().map(|entry| postcard::to_stdvec(&entry.card)).collect::<postcard::Result<_>>()?;
    let chunks =
        entries.iter().flat_map(|entry| entry.text.chunks(CHUNK_BYTES).take(SAMPLE_BYTES / CHUNK_BYTES));
    Ok(Encoder::learn(&chunks.chain(cards.iter().map(Vec::as_slice)).collect::<Vec<_>>()))
}

/// Fills `packed` with a document's part of the file, and returns where its record starts.
fn pack(entry: &[u8], encoder: &mut Encoder, packed: &mut Vec<u8>) -> postcard::Result<usize> {
    let Entry { head, card, body, text, cached_copy } = postcard::from_bytes(entry)?;
    let (mut card_codes, mut chunk_ends) = (Vec::new(), Vec::new());
    encoder.encode(&[&postcard::to_stdvec(&card)?], &mut card_codes, |_| {});
    packed.clear();
    encoder.encode(&text.chunks(CHUNK_BYTES).collect::<Vec<_>>(), packed, |end| {
        push_number(&mut chunk_ends, end)
    });
    packed.extend_from_slice(cached_copy);
    let bulk = packed.len();
    let record =
        Record { card: &card_codes, chunk_ends: &chunk_ends, has_cached_copy: card.has_cached_copy, body };
    postcard::to_io(&(record, head), packed)?;
    Ok(bulk)
}
