//! The threads that read files and parse, so that the crawl's own thread only ever waits.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::Scope;

use tokio::sync::oneshot;

use crate::source::Failure;

type Job<'scope> = Box<dyn FnOnce() + Send + 'scope>;

/// Dropping it discards the jobs that haven't started, and lets the threads end.
pub struct Workers<'scope>(Arc<Shared<'scope>>);

#[derive(Default)]
struct Shared<'scope> {
    state: Mutex<State<'scope>>,
    changed: Condvar,
}

#[derive(Default)]
struct State<'scope> {
    jobs: VecDeque<Job<'scope>>,
    idle: usize,
    closed: bool,
}

impl<'scope> Workers<'scope> {
    pub fn start(scope: &'scope Scope<'scope, '_>, count: usize) -> Self {
        let shared = Arc::new(Shared::default());
        for _ in 0..count {
            let shared = Arc::clone(&shared);
            scope.spawn(move || {
                while let Some(job) = shared.next() {
                    // A parser's panic costs one document: the job's sender is dropped unused.
                    let _ = catch_unwind(AssertUnwindSafe(job));
                }
            });
        }
        Self(shared)
    }

    pub async fn run<T: Send + 'scope>(&self, job: impl FnOnce() -> T + Send + 'scope) -> Result<T, Failure> {
        let (sender, receiver) = oneshot::channel();
        self.0.push(Box::new(move || drop(sender.send(job()))));
        receiver.await.map_err(|_| Failure::unavailable("Poisk failed on this document; please report it"))
    }
}

impl Drop for Workers<'_> {
    fn drop(&mut self) {
        *self.0.lock() = State { closed: true, ..State::default() };
        self.0.changed.notify_all();
    }
}

impl<'scope> Shared<'scope> {
    fn lock(&self) -> MutexGuard<'_, State<'scope>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, job: Job<'scope>) {
        let mut state = self.lock();
        state.jobs.push_back(job);
        if state.idle > 0 {
            drop(state);
            self.changed.notify_one();
        }
    }

    fn next(&self) -> Option<Job<'scope>> {
        let mut state = self.lock();
        while state.jobs.is_empty() && !state.closed {
            state.idle += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.idle = state.idle.saturating_sub(1);
        }
        state.jobs.pop_front()
    }
}
