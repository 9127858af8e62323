//! Records a server's queries. One thread does it, a batch at a time, so no request waits for it or pays
//! for waking it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use super::PATIENCE;
use crate::search::Tracking;

const MAX_WAITING: usize = 4096;
const PAUSE: Duration = Duration::from_millis(20);

enum Chore {
    Record(Tracking),
    /// It is dropped when those before it are done.
    Report(Sender<()>),
}

static QUEUE: OnceLock<SyncSender<Chore>> = OnceLock::new();

/// If a slow database has left too many waiting, the query is dropped.
pub fn add(tracking: Tracking) {
    let start = || {
        let (queue, chores) = mpsc::sync_channel(MAX_WAITING);
        thread::spawn(move || work(&chores));
        queue
    };
    if QUEUE.get_or_init(start).try_send(Chore::Record(tracking)).is_err() {
        tracing::warn!("a query was not tracked: {MAX_WAITING} others are waiting");
    }
}

/// Waits a while for those added so far.
pub fn finish() {
    let Some(queue) = QUEUE.get() else { return };
    let (last, is_done) = mpsc::channel();
    // On a thread, since the queue may be full.
    thread::spawn(|| queue.send(Chore::Report(last)).is_ok());
    let _ = is_done.recv_timeout(PATIENCE);
}

fn work(chores: &Receiver<Chore>) {
    while let Ok(first) = chores.recv() {
        thread::sleep(PAUSE);
        let (mut batch, mut reports) = (Vec::new(), Vec::new());
        for chore in [first].into_iter().chain(chores.try_iter().take(MAX_WAITING)) {
            match chore {
                Chore::Record(tracking) => batch.push(tracking),
                Chore::Report(report) => reports.push(report),
            }
        }
        // The panic hook has logged the cause.
        let _ = catch_unwind(AssertUnwindSafe(|| Tracking::record(&batch)));
    }
}
