//! Bounds the requests in hand, and lets a shutdown wait for them.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub struct Gate {
    capacity: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Those at work, and those who wait for their turn.
    admitted: usize,
    working: usize,
    closed: bool,
}

/// Leave to work, until it is dropped.
pub struct Pass<'a>(&'a Gate);

impl Gate {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Waits for a turn. `None` once the gate is closed.
    pub fn enter(&self) -> Option<Pass<'_>> {
        let mut state = self.lock();
        if state.closed {
            return None;
        }
        state.admitted += 1;
        let turn = self.changed.wait_while(state, |state| state.working == self.capacity);
        turn.unwrap_or_else(PoisonError::into_inner).working += 1;
        Some(Pass(self))
    }

    /// Admits no more, and waits until all who were admitted have left, or `patience` is up.
    pub fn close(&self, patience: Duration) {
        let mut state = self.lock();
        state.closed = true;
        drop(self.changed.wait_timeout_while(state, patience, |state| state.admitted > 0));
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.admitted -= 1;
        state.working -= 1;
        // Waking is a system call even if nobody waits.
        if state.closed {
            self.0.changed.notify_all();
        } else if state.admitted > state.working {
            self.0.changed.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::thread;

    use super::*;

    #[test]
    fn no_more_than_the_capacity_work_at_once() {
        let (gate, inside) = (Gate::new(2), AtomicUsize::new(0));
        let work = || {
            for _ in 0..50 {
                let _pass = gate.enter().unwrap();
                assert!(inside.fetch_add(1, SeqCst) < 2);
                thread::yield_now();
                inside.fetch_sub(1, SeqCst);
            }
        };
        thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(work))));
    }

    #[test]
    fn closing_waits_for_those_admitted_and_refuses_the_rest() {
        let gate = Gate::new(2);
        let pass = gate.enter();
        thread::scope(|scope| {
            let closing = scope.spawn(|| gate.close(Duration::from_secs(600)));
            while gate.enter().is_some() {
                thread::yield_now();
            }
            assert!(!closing.is_finished());
            drop(pass);
        });
    }
}
