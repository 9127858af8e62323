//! The threads that search for FastCGI.
//!
//! The `fastcgi` crate gives each connection a thread. The first few get a seat, and search for
//! themselves. The rest hand their requests to a pool, and so never grow a stack or a heap.

use std::cell::RefCell;
use std::io;
use std::sync::{Arc, mpsc};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

thread_local! {
    /// It is given up when the connection ends.
    static SEAT: RefCell<Option<OwnedSemaphorePermit>> = const { RefCell::new(None) };
}

pub struct Crew {
    seats: Arc<Semaphore>,
    /// Only its threads for blocking work are used.
    pool: Runtime,
}

impl Crew {
    /// At most `size` work at a time.
    pub fn new(size: usize) -> io::Result<Self> {
        let pool = Builder::new_current_thread().max_blocking_threads(size / 2).build()?;
        Ok(Self { seats: Arc::new(Semaphore::new(size / 2)), pool })
    }

    /// `None` if the work panicked in the pool.
    pub fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        if self.has_seat() {
            return Some(work());
        }
        let (done, result) = mpsc::sync_channel(1);
        self.pool.spawn_blocking(move || done.send(work()).is_ok());
        result.recv().ok()
    }

    fn has_seat(&self) -> bool {
        SEAT.with_borrow_mut(|seat| {
            *seat = seat.take().or_else(|| self.seats.clone().try_acquire_owned().ok());
            seat.is_some()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    #[test]
    fn many_connections_search_on_few_threads() {
        let (crew, all_answered) = (Crew::new(4).unwrap(), Barrier::new(30));
        let connection = || {
            let worker = crew.run(|| thread::current().id());
            all_answered.wait();
            worker.unwrap()
        };
        let workers: HashSet<_> = thread::scope(|scope| {
            let connections: Vec<_> = (0..30).map(|_| scope.spawn(connection)).collect();
            connections.into_iter().map(|it| it.join().unwrap()).collect()
        });
        assert!((3..=4).contains(&workers.len()));
    }
}
