//! Starts the runs that `Schedule` lines ask for.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;

use super::Panel;
use super::jobs::Task;
use super::status::Status;
use crate::archive::Archive;
use crate::config::Config;
use crate::store::now;

/// How often the schedules are read.
const TICK_SECONDS: usize = 30;
/// Many sources may be due at three in the morning.
const RUNS_AT_ONCE: usize = 3;
/// A run that fails before it has reached the database stays due.
const RETRY_SECONDS: i64 = 600;

#[derive(Default)]
struct Tick {
    faults: Vec<String>,
    /// A source is due, and there was no room for it.
    has_waiting: bool,
}

pub async fn keep(panel: Arc<Panel>) {
    let mut reported = Vec::new();
    loop {
        let shared = panel.clone();
        let Tick { faults, has_waiting } =
            tokio::task::spawn_blocking(move || tick(&shared)).await.unwrap_or_default();
        faults
            .iter()
            .filter(|fault| !reported.contains(*fault))
            .for_each(|it| tracing::error!("schedules: {it}"));
        reported = faults;
        wait_for_tick(&panel, has_waiting).await;
    }
}

/// A source that waits for room gets it within a second.
async fn wait_for_tick(panel: &Panel, has_waiting: bool) {
    for _ in 0..TICK_SECONDS {
        tokio::time::sleep(Duration::from_secs(1)).await;
        if has_waiting && panel.jobs.running() < RUNS_AT_ONCE {
            return;
        }
    }
}

/// One archive's fault doesn't hold up the others.
fn tick(panel: &Panel) -> Tick {
    let config = match panel.config() {
        Ok(config) => config,
        Err(error) => return Tick { faults: vec![error.to_string()], has_waiting: false },
    };
    let (mut due, mut faults) = (Vec::new(), Vec::new());
    for archive in config.archives_in_use().filter(|archive| archive.schedule.is_some()) {
        match Handle::current().block_on(due_since(panel, &config, &archive.name)) {
            Ok(since) => due.extend(since.map(|since| (since, &archive.name))),
            Err(error) => faults.push(format!("{}: {error}", archive.name)),
        }
    }
    due.sort_unstable();
    let room = RUNS_AT_ONCE.saturating_sub(panel.jobs.running());
    for (_, name) in due.iter().take(room) {
        faults.extend(panel.jobs.start(name, Task::Gather).err().map(|error| format!("{name}: {error}")));
    }
    Tick { faults, has_waiting: due.len() > room }
}

async fn due_since(panel: &Panel, config: &Config, name: &str) -> Result<Option<i64>, Box<dyn Error>> {
    let status = Status::of(panel, &Archive::open(config, name).await?, 1).await?;
    let is_resting = status.job.as_ref().is_some_and(|job| now() < job.started + RETRY_SECONDS);
    Ok(status.next_due.filter(|&due| due <= now() && !status.is_busy() && !is_resting))
}
