//! A server's work that can wait until its answer is sent, such as recording the query. One thread does
//! it all, a batch at a time, so no request waits for it or pays for waking it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

use super::PATIENCE;

const MAX_WAITING: usize = 4096;
const PAUSE: Duration = Duration::from_millis(20);

type Chore = Box<dyn FnOnce() + Send>;

static QUEUE: OnceLock<SyncSender<Chore>> = OnceLock::new();

/// If a slow database has left too many waiting, the chore is dropped.
pub fn add(chore: Chore) {
    let start = || {
        let (queue, chores) = mpsc::sync_channel(MAX_WAITING);
        thread::spawn(move || work(&chores));
        queue
    };
    if QUEUE.get_or_init(start).try_send(chore).is_err() {
        tracing::warn!("a query was not tracked: {MAX_WAITING} others are waiting");
    }
}

/// Waits a while for those added so far.
pub fn finish() {
    let Some(queue) = QUEUE.get() else { return };
    let (last, is_done) = mpsc::channel::<()>();
    // On a thread, since the queue may be full.
    thread::spawn(|| queue.send(Box::new(|| drop(last))).is_ok());
    let _ = is_done.recv_timeout(PATIENCE);
}

fn work(chores: &Receiver<Chore>) {
    while let Ok(first) = chores.recv() {
        thread::sleep(PAUSE);
        for chore in [first].into_iter().chain(chores.try_iter()) {
            // The panic hook has logged the cause.
            let _ = catch_unwind(AssertUnwindSafe(chore));
        }
    }
}
