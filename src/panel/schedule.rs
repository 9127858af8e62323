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

const TICK: Duration = Duration::from_secs(30);
/// Many sources may be due at three in the morning.
const RUNS_AT_ONCE: usize = 3;
/// A run that fails before it has reached the database stays due.
const RETRY_SECONDS: i64 = 600;

pub async fn keep(panel: Arc<Panel>) {
    let mut reported = Vec::new();
    loop {
        let panel = panel.clone();
        let faults = tokio::task::spawn_blocking(move || tick(&panel)).await.unwrap_or_default();
        faults
            .iter()
            .filter(|fault| !reported.contains(*fault))
            .for_each(|it| tracing::error!("schedules: {it}"));
        reported = faults;
        tokio::time::sleep(TICK).await;
    }
}

/// Returns what went wrong. One archive's fault doesn't hold up the others.
fn tick(panel: &Panel) -> Vec<String> {
    let config = match panel.config() {
        Ok(config) => config,
        Err(error) => return vec![error.to_string()],
    };
    let (mut due, mut faults) = (Vec::new(), Vec::new());
    for archive in config.archives_in_use().filter(|archive| archive.schedule.is_some()) {
        match Handle::current().block_on(due_since(panel, &config, &archive.name)) {
            Ok(since) => due.extend(since.map(|since| (since, &archive.name))),
            Err(error) => faults.push(format!("{}: {error}", archive.name)),
        }
    }
    due.sort_unstable();
    for (_, name) in due.into_iter().take(RUNS_AT_ONCE.saturating_sub(panel.jobs.running())) {
        faults.extend(panel.jobs.start(name, Task::Gather).err().map(|error| format!("{name}: {error}")));
    }
    faults
}

async fn due_since(panel: &Panel, config: &Config, name: &str) -> Result<Option<i64>, Box<dyn Error>> {
    let status = Status::of(panel, &Archive::open(config, name).await?, 1).await?;
    let is_resting = status.job.as_ref().is_some_and(|job| now() < job.started + RETRY_SECONDS);
    Ok(status.next_due.filter(|&due| due <= now() && !status.is_busy() && !is_resting))
}
