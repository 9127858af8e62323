//! Writes the embedded index. One process does so at a time, and each commit is atomic.

mod document;
mod inverter;
mod lock;
mod merging;
mod plugin;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tantivy::index::SegmentComponent;
use tantivy::indexer::{IndexWriterOptions, NoMergePolicy};
use tantivy::store::Compressor;
use tantivy::{IndexSettings, IndexWriter, SegmentReader, Term};
use tokio::sync::Semaphore;

use self::document::Prepared;
use self::lock::{Lock, Tidying};
use self::plugin::TablesPlugin;
use super::folder::{Folder, META_FILE, replace_file};
use super::read::Snapshot;
use super::schema::{self, Number};
use crate::index::backend::{self, Scrutiny, blocking};
use crate::index::commit::Commit;
use crate::index::error::{Error, Result};

const MENUS_FILE: &str = "menus";
/// Bounds the prepared documents that wait for the indexing threads.
const MAX_WAITING_KIB: usize = 16 << 10;
/// What all indexing threads together hold before they write segments.
const MEMORY_BYTES: usize = 170 << 20;
/// Each thread makes its own segments, and every search pays for each: so one for so many changes.
const CHANGES_A_THREAD: usize = 50_000;
const MAX_THREADS: usize = 4;
/// Setting up a large table would take most of a small update's time.
const MEMORY_BYTES_A_CHANGE: usize = 32 << 10;
const LEAST_MEMORY_BYTES: usize = 32 << 20;

/// The right to write an index.
pub struct Writer {
    lock: Lock,
    menus_file: PathBuf,
    found: Option<Snapshot>,
}

impl Writer {
    /// Waits for any other writer. A damaged index counts as none.
    pub fn open(path: &Path, scrutiny: Scrutiny) -> Result<Self> {
        let lock = Lock::take(path)?;
        let verified = |snapshot| verify(&lock.folder, scrutiny).map(|()| snapshot);
        let found = match Snapshot::open(path).and_then(verified) {
            Ok(snapshot) => Some(snapshot),
            Err(Error::Missing) => None,
            Err(error @ (Error::NewerFormat(_) | Error::Folder { .. })) => return Err(error),
            Err(error) => {
                tracing::warn!("rebuilding {} from the database: {error}", path.display());
                std::fs::remove_file(path.join(META_FILE))?;
                None
            }
        };
        lock.remove_leftovers()?;
        Ok(Self { lock, menus_file: path.join(MENUS_FILE), found })
    }
}

/// Also looks at the files that only tantivy's writer reads.
fn verify(folder: &Folder, scrutiny: Scrutiny) -> Result<()> {
    let index = tantivy::Index::open(folder.clone())?;
    for segment in index.searchable_segments()? {
        // It would take a lost file of positions for an empty one.
        segment.open_read(SegmentComponent::Positions).map_err(tantivy::TantivyError::from)?;
        SegmentReader::open(&segment)?;
    }
    if scrutiny == Scrutiny::Thorough && !index.validate_checksum()?.is_empty() {
        return Err(wrong_checksum());
    }
    Ok(())
}

fn wrong_checksum() -> Error {
    Error::Damaged("a checksum is wrong".into())
}

impl backend::Writer for Writer {
    type Batch = Batch;

    fn commit_found(&self) -> Option<Commit> {
        self.found.as_ref().map(|snapshot| snapshot.commit.clone())
    }

    async fn menus(&self) -> Result<Vec<u8>> {
        Ok(std::fs::read(&self.menus_file).unwrap_or_default())
    }

    async fn begin(self, from: &Commit, changes: usize) -> Result<Batch> {
        let plugin = Arc::new(TablesPlugin);
        // tantivy's own store is not used.
        let settings = IndexSettings {
            docstore_compression: Compressor::None,
            docstore_compress_dedicated_thread: false,
            ..Default::default()
        };
        let builder = tantivy::Index::builder().schema(schema::schema()).settings(settings);
        let index = builder.register_plugin(plugin).open_or_create(self.lock.folder.clone())?;

        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = changes.div_ceil(CHANGES_A_THREAD).clamp(1, cores.min(MAX_THREADS));
        let memory = changes.saturating_mul(MEMORY_BYTES_A_CHANGE).clamp(LEAST_MEMORY_BYTES, MEMORY_BYTES);
        let options = IndexWriterOptions::builder()
            .num_worker_threads(threads)
            .memory_budget_per_thread(memory / threads)
            .num_merge_threads(1);
        let writer = index.writer_with_options(options.build())?;
        writer.set_merge_policy(Box::new(NoMergePolicy));

        let mut highest_id = i64::MIN;
        match self.found.filter(|snapshot| snapshot.commit == *from) {
            Some(snapshot) => {
                for segment in &snapshot.segments {
                    highest_id = highest_id.max(segment.column(Number::Id)?.max_value());
                }
            }
            None => drop(writer.delete_all_documents()?),
        }
        Ok(Batch {
            writer,
            highest_id,
            added: Default::default(),
            room: Arc::new(Semaphore::new(MAX_WAITING_KIB)),
            menus_file: self.menus_file,
            lock: Tidying(self.lock),
        })
    }
}

/// Changes that searches see together, once they are committed.
pub struct Batch {
    writer: IndexWriter<Prepared>,
    /// Of the documents that the index held before.
    highest_id: i64,
    /// A bit for each id, in words of 64.
    added: foldhash::HashMap<i64, u64>,
    room: Arc<Semaphore>,
    menus_file: PathBuf,
    /// Last, so that it is dropped when the writer has stopped.
    lock: Tidying,
}

impl backend::Batch for Batch {
    type Prepared = Prepared;

    async fn put(&mut self, id: i64, _: i64, document: Option<Prepared>) -> Result<()> {
        let (added, bit) = (self.added.entry(id >> 6).or_default(), 1 << (id & 63));
        // tantivy keeps each deletion in memory and tries it on each segment.
        if id <= self.highest_id || *added & bit != 0 {
            self.writer.delete_term(Term::from_field_i64(Number::Id.field(), id));
        }
        let Some(mut document) = document else { return Ok(()) };
        *added |= bit;
        let kibibytes = (document.bytes / 1024 + 2).min(MAX_WAITING_KIB) as u32;
        document.room = self.room.clone().acquire_many_owned(kibibytes).await.ok();
        match self.writer.add_document(document) {
            Ok(_) => Ok(()),
            // Only joining the threads tells why one has failed: a full disk, say.
            Err(error) => Err(self.writer.prepare_commit().err().unwrap_or(error).into()),
        }
    }

    async fn commit(self, commit: Commit, menus: Option<Vec<u8>>) -> Result<()> {
        blocking(move || {
            menus.map(|menus| replace_file(&self.menus_file, &menus)).transpose()?;
            self.commit_and_merge(&commit)
        })
        .await
    }
}

impl Batch {
    /// Merges small segments, since every search pays for each.
    fn commit_and_merge(mut self, commit: &Commit) -> Result<()> {
        let mut prepared = self.writer.prepare_commit()?;
        prepared.set_payload(&commit.to_json());
        prepared.commit()?;
        let segments = merging::worth_merging(self.writer.index().searchable_segment_metas()?);
        if !segments.is_empty() {
            // The merged segment would have the damage under a right checksum, where `--index` can't find it.
            let folder = &self.lock.0.folder;
            let files = folder.segment_files()?.into_iter();
            let is_merged = |name: &String| segments.iter().any(|id| name.starts_with(&id.uuid_string()));
            for name in files.filter(is_merged) {
                let is_sound = self.writer.index().directory().validate_checksum(name.as_ref());
                is_sound.map_err(tantivy::TantivyError::from)?.then_some(()).ok_or_else(wrong_checksum)?;
            }
            self.writer.merge(&segments).wait()?;
            self.writer.garbage_collect_files().wait()?;
        }
        Ok(self.writer.wait_merging_threads()?)
    }
}
