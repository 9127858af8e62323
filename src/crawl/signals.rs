//! The first SIGINT or SIGTERM ends a run cleanly, and a second ends the program at once.
//!
//! The handlers stay when the run is over, so a program that goes on must listen for itself.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Signals {
    /// While it is set, a signal has its usual effect.
    arrived: Arc<AtomicBool>,
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        let arrived = Arc::default();
        for number in [SIGINT, SIGTERM] {
            flag::register_conditional_default(number, Arc::clone(&arrived))?;
            flag::register(number, Arc::clone(&arrived))?;
        }
        Ok(Self {
            arrived,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    pub async fn wait(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }

    pub fn have_arrived(&self) -> bool {
        self.arrived.load(Ordering::Relaxed)
    }
}
