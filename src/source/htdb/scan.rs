//! The one pass of `HTDBQuery`. While its list is read, the rows go to a nameless temporary file,
//! from which their documents take them in whatever order the crawl asks.
//!
//! A row that isn't there, for whatever reason, is simply queried by its key.

use std::fs::File;
use std::hash::BuildHasher;
use std::io;
use std::num::NonZero;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use tokio::sync::Notify;

use super::connection::Row;

const UNIT_BYTES: usize = 8;
const MAX_FILE_BYTES: u64 = 16 << 30;
/// Their places take 70 MB.
const MAX_ROWS: usize = 3_500_000;

/// Rows are written, and their documents woken, in pieces of this size.
const WRITE_BYTES: usize = 256 << 10;

/// Stands for a NULL among the values' lengths.
const NULL: u32 = u32::MAX;

pub struct Scan {
    file: File,
    hasher: foldhash::quality::RandomState,
    state: Mutex<State>,
    advanced: Notify,
}

#[derive(Default)]
struct State {
    names: Arc<[String]>,
    /// The rows, by the hashes of their keys; `None` if several rows have that hash.
    places: HashMap<u64, Option<Place>>,
    is_over: bool,
}

/// Where a row lies in the file, in units of [`UNIT_BYTES`]. It is small, since millions may wait.
#[derive(Clone, Copy)]
struct Place {
    start: u32,
    length: NonZero<u32>,
}

/// Fills a [`Scan`], which is over when this is dropped.
pub struct Writer {
    scan: Arc<Scan>,
    written: u64,
    buffer: Vec<u8>,
    places: Vec<(u64, Place)>,
}

impl Scan {
    pub fn start(dir: &Path) -> io::Result<(Arc<Self>, Writer)> {
        let file = tempfile::tempfile_in(dir)?;
        let scan = Arc::new(Self {
            file,
            hasher: Default::default(),
            state: Mutex::default(),
            advanced: Notify::new(),
        });
        Ok((scan.clone(), Writer { scan, written: 0, buffer: Vec::new(), places: Vec::new() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until the pass has met the key, or is over. The caller checks that the row has that key.
    pub async fn row(&self, key: &[String]) -> Option<Row> {
        let hash = self.hasher.hash_one(key);
        loop {
            let advanced = self.advanced.notified();
            let (place, names, is_over) = {
                let state = self.state();
                (state.places.get(&hash).copied(), state.names.clone(), state.is_over)
            };
            if place.is_some() || is_over {
                return self.read(place??, names);
            }
            advanced.await;
        }
    }

    fn read(&self, Place { start, length }: Place, names: Arc<[String]>) -> Option<Row> {
        let mut bytes = vec![0; length.get() as usize * UNIT_BYTES];
        self.file.read_exact_at(&mut bytes, u64::from(start) * UNIT_BYTES as u64).ok()?;
        let (mut rest, mut values) = (&bytes[..], Vec::with_capacity(names.len()));
        for _ in 0..names.len() {
            let (length, after) = rest.split_first_chunk()?;
            rest = after;
            values.push(match u32::from_le_bytes(*length) {
                NULL => None,
                length => Some(rest.split_off(..length as usize)?.to_vec()),
            });
        }
        Some(Row { names, values })
    }
}

impl Writer {
    pub fn add(&mut self, key: &[String], row: &Row) {
        if self.written >= MAX_FILE_BYTES {
            return;
        }
        if self.written == 0 && self.buffer.is_empty() {
            self.scan.state().names = row.names.clone();
        }
        let start = self.buffer.len();
        for value in &row.values {
            self.buffer.extend(value.as_ref().map_or(NULL, |bytes| bytes.len() as u32).to_le_bytes());
            self.buffer.extend_from_slice(value.as_deref().unwrap_or_default());
        }
        self.buffer.resize(self.buffer.len().next_multiple_of(UNIT_BYTES), 0);
        let units = |bytes: usize| (bytes / UNIT_BYTES) as u32;
        let place =
            |length| Place { start: (self.written / UNIT_BYTES as u64) as u32 + units(start), length };
        let place = NonZero::new(units(self.buffer.len() - start)).map(place);
        self.places.extend(place.map(|place| (self.scan.hasher.hash_one(key), place)));
        if self.buffer.len() >= WRITE_BYTES {
            self.write(false);
        }
    }

    fn write(&mut self, is_last: bool) {
        if let Err(error) = self.scan.file.write_all_at(&self.buffer, self.written) {
            tracing::warn!("the rest of HTDBQuery's rows are read one by one: no temporary file: {error}");
            self.places.clear();
            self.written = MAX_FILE_BYTES;
        }
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        let mut state = self.scan.state();
        for (hash, place) in self.places.drain(..) {
            state.places.entry(hash).and_modify(|earlier| *earlier = None).or_insert(Some(place));
        }
        if state.places.len() >= MAX_ROWS {
            self.written = MAX_FILE_BYTES;
        }
        state.is_over = is_last || self.written >= MAX_FILE_BYTES;
        self.scan.advanced.notify_waiters();
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.write(true);
    }
}
