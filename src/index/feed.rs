//! Prepares changed documents on all cores, and hands them to the writer in their order.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};

use tokio::sync::oneshot;

use super::analysis::{Incoming, Preparer};
use super::backend::Batch;
use super::commit::Settings;
use super::error::{Error, Result};

/// A thread takes documents until they have so many packed bytes, or are so many.
const JOB_BYTES: usize = 64 << 10;
const JOB_DOCUMENTS: usize = 128;
const MAX_THREADS: usize = 8;

/// Ids, each with the number of its change, and its new document unless it is only removed.
type Job<Document> = Vec<(i64, i64, Option<Document>)>;

type Task<Prepared> = (Job<Incoming>, oneshot::Sender<Job<Prepared>>);

pub struct Feed<B: Batch> {
    batch: B,
    gathered: Job<Incoming>,
    gathered_bytes: usize,
    running: VecDeque<oneshot::Receiver<Job<B::Prepared>>>,
    /// They take turns. tokio's pool would spread the work, and its memory, over any number of threads.
    threads: VecDeque<mpsc::Sender<Task<B::Prepared>>>,
}

impl<B: Batch> Feed<B> {
    pub fn new(batch: B, settings: &Settings) -> Self {
        let preparer = Arc::new(Preparer::new(settings));
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        Self {
            batch,
            gathered: Vec::new(),
            gathered_bytes: 0,
            running: VecDeque::new(),
            threads: (0..threads).map(|_| start_thread::<B>(preparer.clone())).collect(),
        }
    }

    /// Replaces a document, or with `None` removes it.
    pub async fn push(&mut self, id: i64, change: i64, document: Option<Incoming>) -> Result<()> {
        document.iter().try_for_each(|document| document.record.content.check_format())?;
        self.gathered_bytes += document.as_ref().map_or(0, |document| document.record.content.bytes());
        self.gathered.push((id, change, document));
        if self.gathered_bytes >= JOB_BYTES || self.gathered.len() >= JOB_DOCUMENTS {
            self.start_job();
            self.write_until(2 * self.threads.len()).await?;
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<B> {
        self.start_job();
        self.write_until(0).await?;
        Ok(self.batch)
    }

    fn start_job(&mut self) {
        let (sender, receiver) = oneshot::channel();
        // If the thread has died, the receiver says so.
        let _ = self.threads[0].send((std::mem::take(&mut self.gathered), sender));
        self.threads.rotate_left(1);
        self.running.push_back(receiver);
        self.gathered_bytes = 0;
    }

    /// Writes the oldest jobs, until only so many are left running.
    async fn write_until(&mut self, running: usize) -> Result<()> {
        let done = self.running.len().saturating_sub(running);
        for job in self.running.drain(..done) {
            for (id, change, document) in
                job.await.map_err(|_| Error::Engine("an indexing thread has failed".into()))?
            {
                self.batch.put(id, change, document).await?;
            }
        }
        Ok(())
    }
}

/// It ends when its sender is dropped.
fn start_thread<B: Batch>(preparer: Arc<Preparer>) -> mpsc::Sender<Task<B::Prepared>> {
    let (sender, tasks) = mpsc::channel::<Task<B::Prepared>>();
    std::thread::spawn(move || {
        for (job, done) in tasks {
            let prepared = job
                .into_iter()
                .map(|(id, change, document)| (id, change, document.map(|it| preparer.analyse(&it).into())));
            let _ = done.send(prepared.collect());
        }
    });
    sender
}
