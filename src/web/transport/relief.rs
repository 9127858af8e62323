//! Lets a request be answered by the thread that read it, without a slow one holding up the rest.
//!
//! tokio has one worker watch the sockets while the others sleep, and nobody takes over when that one
//! starts on a request. Waking another each time costs as much as all the rest of HTTP, so one is woken
//! only when a request has lasted a moment.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use tokio::runtime::Handle;

/// A slow request delays others by twice this at most.
const MOMENT: Duration = Duration::from_millis(2);

pub struct Relief {
    counts: Arc<Counts>,
    watcher: Thread,
}

#[derive(Default)]
struct Counts {
    begun: AtomicUsize,
    ended: AtomicUsize,
}

impl Relief {
    /// For the current runtime.
    pub fn start() -> io::Result<Self> {
        let counts = Arc::<Counts>::default();
        let (watched, runtime) = (Arc::downgrade(&counts), Handle::current());
        let watcher = thread::Builder::new().spawn(move || watch(&watched, &runtime))?.thread().clone();
        Ok(Self { counts, watcher })
    }

    /// Does work that may block, on one of the runtime's workers.
    pub fn cover<T>(&self, work: impl FnOnce() -> T) -> T {
        self.counts.begun.fetch_add(1, SeqCst);
        // No system call while requests keep coming, since the watcher isn't parked then.
        self.watcher.unpark();
        let result = work();
        self.counts.ended.fetch_add(1, SeqCst);
        result
    }
}

impl Drop for Relief {
    fn drop(&mut self) {
        // The watcher ends when it finds its counts gone.
        self.counts = Arc::default();
        self.watcher.unpark();
    }
}

fn watch(counts: &Weak<Counts>, runtime: &Handle) -> Option<()> {
    let read = || counts.upgrade().map(|counts| (counts.begun.load(SeqCst), counts.ended.load(SeqCst)));
    loop {
        let (begun_before, _) = read()?;
        thread::sleep(MOMENT);
        let (begun, ended) = read()?;
        if begun == begun_before {
            if ended != begun {
                // The worker that wakes for this goes on to watch the sockets.
                runtime.spawn(async {});
            }
            thread::park();
        }
    }
}
