//! Counts the requests in hand, and lets a shutdown wait for them.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[derive(Default)]
pub struct Gate {
    state: Mutex<State>,
    emptied: Condvar,
}

#[derive(Default)]
struct State {
    inside: usize,
    closed: bool,
}

/// A request is in hand until this is dropped.
pub struct Pass<'a>(&'a Gate);

impl Gate {
    /// `None` once the gate is closed.
    pub fn enter(&self) -> Option<Pass<'_>> {
        let mut state = self.lock();
        if state.closed {
            return None;
        }
        state.inside += 1;
        Some(Pass(self))
    }

    /// Admits no more, and waits until all who were admitted have left, or `patience` is up.
    pub fn close(&self, patience: Duration) {
        let mut state = self.lock();
        state.closed = true;
        drop(self.emptied.wait_timeout_while(state, patience, |state| state.inside > 0));
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.inside -= 1;
        // Waking is a system call even if nobody waits.
        if state.closed {
            self.0.emptied.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn closing_waits_for_those_admitted_and_refuses_the_rest() {
        let gate = Gate::default();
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
