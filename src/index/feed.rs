//! Prepares changed documents on all cores, and hands them to the writer in their order.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio::task::{JoinError, JoinHandle, spawn_blocking};

use super::commit::Settings;
use super::embedded::{Batch, Incoming, Prepared, Preparer};
use super::error::{Error, Result};

/// A thread takes documents until they have so many packed bytes, or are so many.
const JOB_BYTES: usize = 64 << 10;
const JOB_DOCUMENTS: usize = 128;
/// Bounds the prepared documents that wait for the writer.
const MAX_WAITING_KIB: usize = 16 << 10;
const MAX_THREADS: usize = 8;

/// Ids, each with its new document unless it is only removed.
type Job<Document> = Vec<(i64, Option<Document>)>;

pub struct Feed {
    batch: Batch,
    preparer: Arc<Preparer>,
    gathered: Job<Incoming>,
    gathered_bytes: usize,
    running: VecDeque<JoinHandle<Job<Prepared>>>,
    threads: usize,
    room: Arc<Semaphore>,
}

impl Feed {
    pub fn new(batch: Batch, settings: &Settings) -> Self {
        Self {
            batch,
            preparer: Arc::new(Preparer::new(settings)),
            gathered: Vec::new(),
            gathered_bytes: 0,
            running: VecDeque::new(),
            threads: std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS),
            room: Arc::new(Semaphore::new(MAX_WAITING_KIB)),
        }
    }

    /// Replaces a document, or with `None` removes it.
    pub async fn push(&mut self, id: i64, document: Option<Incoming>) -> Result<()> {
        self.gathered_bytes += document.as_ref().map_or(0, |document| document.record.content.bytes());
        self.gathered.push((id, document));
        if self.gathered_bytes >= JOB_BYTES || self.gathered.len() >= JOB_DOCUMENTS {
            self.start_job();
            self.write_until(self.threads).await?;
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<Batch> {
        self.start_job();
        self.write_until(0).await?;
        Ok(self.batch)
    }

    fn start_job(&mut self) {
        let (job, preparer) = (std::mem::take(&mut self.gathered), self.preparer.clone());
        self.gathered_bytes = 0;
        let prepare =
            move |(id, document): (i64, Option<Incoming>)| (id, document.map(|it| preparer.prepare(&it)));
        self.running.push_back(spawn_blocking(move || job.into_iter().map(prepare).collect()));
    }

    /// Writes the oldest jobs, until only so many are left running.
    async fn write_until(&mut self, running: usize) -> Result<()> {
        let done = self.running.len().saturating_sub(running);
        for job in self.running.drain(..done) {
            for (id, document) in job.await.map_err(panicked)? {
                self.batch.remove(id);
                let Some(mut document) = document else { continue };
                let kibibytes = (document.bytes / 1024 + 2).min(MAX_WAITING_KIB) as u32;
                document.room = self.room.clone().acquire_many_owned(kibibytes).await.ok();
                self.batch.add(document)?;
            }
        }
        Ok(())
    }
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    spawn_blocking(work).await.map_err(panicked)?
}

fn panicked(error: JoinError) -> Error {
    Error::Engine(error.to_string())
}
