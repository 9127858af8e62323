//! Writes a segment's file of entries, on a thread of its own: tantivy's one thread for a segment is
//! what indexing waits for.

use std::io::{self, Write};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use tantivy::directory::{TerminatingWrite, WritePtr};

use super::codes::{Encoder, Pieces, push_codes};
use super::entries::{CHUNK_BYTES, Guide, PLACE_BYTES};
use crate::index::entry::Entry;
use crate::index::numbers::push_number;

/// The pieces are learnt from a segment's first batch, and so that one is larger.
const FIRST_BATCH_BYTES: usize = 3 << 20;
const BATCH_BYTES: usize = 256 << 10;
const MAX_WAITING_BATCHES: usize = 8;

/// Packed [`Entry`]s.
type Batch = Vec<Arc<Vec<u8>>>;

/// What a reader needs beside the file.
pub struct Written {
    pub places: Vec<u8>,
    pub pieces: Pieces<Vec<u8>>,
}

pub struct EntriesWriter {
    batch: Batch,
    room: usize,
    waiting: mpsc::SyncSender<Batch>,
    thread: JoinHandle<io::Result<Written>>,
}

impl EntriesWriter {
    pub fn new(file: WritePtr) -> Self {
        let (waiting, batches) = mpsc::sync_channel(MAX_WAITING_BATCHES);
        let thread = std::thread::spawn(|| write(batches, file));
        Self { batch: Vec::new(), room: FIRST_BATCH_BYTES, waiting, thread }
    }

    /// Takes the next document's packed [`Entry`]. A failure is reported by `finish`.
    pub fn add(&mut self, entry: Arc<Vec<u8>>) {
        self.room = self.room.saturating_sub(entry.len());
        self.batch.push(entry);
        if self.room == 0 {
            self.room = BATCH_BYTES;
            let _ = self.waiting.send(std::mem::take(&mut self.batch));
        }
    }

    pub fn finish(self) -> io::Result<Written> {
        let _ = self.waiting.send(self.batch);
        drop(self.waiting);
        self.thread.join().map_err(|_| io::Error::other("the thread that writes entries has failed"))?
    }
}

fn write(batches: mpsc::Receiver<Batch>, mut file: WritePtr) -> io::Result<Written> {
    let (mut encoder, mut packed) = (None, Vec::new());
    let (mut places, mut written) = (vec![0; PLACE_BYTES], 0);
    for batch in batches {
        packed.clear();
        let note = |place: usize| places.extend((written + place as u64).to_le_bytes());
        pack(&batch, &mut encoder, &mut packed, note).map_err(io::Error::other)?;
        file.write_all(&packed)?;
        written += packed.len() as u64;
    }
    file.terminate()?;
    Ok(Written { places, pieces: encoder.map(|encoder| encoder.pieces()).unwrap_or_default() })
}

/// Appends each document's parts, and notes where each ends.
fn pack(
    batch: &Batch,
    encoder: &mut Option<Encoder>,
    packed: &mut Vec<u8>,
    mut note: impl FnMut(usize),
) -> postcard::Result<()> {
    let entries: Vec<Entry> = batch.iter().map(|it| postcard::from_bytes(it)).collect::<Result<_, _>>()?;
    let cards: Vec<_> = entries.iter().map(|it| postcard::to_stdvec(&it.card)).collect::<Result<_, _>>()?;
    let texts = entries.iter().zip(&cards);
    let texts: Vec<_> =
        texts.flat_map(|(entry, card)| entry.text.chunks(CHUNK_BYTES).chain([&card[..]])).collect();
    let mut codes = encoder.get_or_insert_with(|| Encoder::learn(&texts)).encode(&texts);

    let mut chunk_ends = Vec::new();
    for Entry { head, card, body, text, cached_copy } in entries {
        let start = packed.len();
        chunk_ends.clear();
        for chunk in codes.by_ref().take(text.len().div_ceil(CHUNK_BYTES)) {
            push_codes(packed, chunk);
            push_number(&mut chunk_ends, packed.len() - start);
        }
        packed.extend_from_slice(cached_copy);
        note(packed.len());
        let guide = Guide { chunk_ends: &chunk_ends, has_cached_copy: card.has_cached_copy, body };
        postcard::to_io(&(guide, head), &mut *packed)?;
        note(packed.len());
        push_codes(packed, codes.next().unwrap_or_default());
        note(packed.len());
    }
    Ok(())
}
