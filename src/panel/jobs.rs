//! The runs that the panel has started. Each is a process of this program, so it can be stopped, and
//! can't take the panel down. What it does is read from SQL, as for a run from cron.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use rustix::process::{Pid, Signal, kill_process};

use super::locked;
use crate::store::now;

/// How much of the end of a failed run's output is searched for its last line.
const LAST_WORDS: u64 = 2048;

#[derive(Clone, Copy)]
pub enum Task {
    Gather,
    /// Gathers, and removes what an earlier run held back.
    AcceptLosses,
    Reprocess,
}

pub struct Jobs {
    program: PathBuf,
    indexer_conf: PathBuf,
    /// The latest of each archive.
    latest: Mutex<HashMap<String, Job>>,
}

struct Job {
    child: Child,
    errors: File,
    state: JobState,
}

#[derive(Clone)]
pub struct JobState {
    /// In Unix seconds.
    pub started: i64,
    pub is_running: bool,
    pub is_stopping: bool,
    /// Its last line, if it failed.
    pub failure: Option<String>,
}

impl Jobs {
    pub fn new(indexer_conf: PathBuf) -> io::Result<Self> {
        Ok(Self { program: std::env::current_exe()?, indexer_conf, latest: Mutex::default() })
    }

    /// Does nothing if the archive has a job running.
    pub fn start(&self, archive: &str, task: Task) -> io::Result<()> {
        let mut latest = locked(&self.latest);
        if latest.get_mut(archive).is_some_and(|job| job.state().is_running) {
            return Ok(());
        }
        let words: &[&str] = match task {
            Task::Gather => &["gather", archive],
            Task::AcceptLosses => &["gather", archive, "--accept-losses"],
            Task::Reprocess => &["reprocess", archive],
        };
        let errors = tempfile::tempfile()?;
        let mut command = Command::new(&self.program);
        command.arg("archive").args(words).arg("-d").arg(&self.indexer_conf);
        // In a group of its own, it hears of Ctrl-C once, from the panel.
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors.try_clone()?);
        let state = JobState { started: now(), is_running: true, is_stopping: false, failure: None };
        latest.insert(archive.into(), Job { child: command.spawn()?, errors, state });
        Ok(())
    }

    pub fn state(&self, archive: &str) -> Option<JobState> {
        locked(&self.latest).get_mut(archive).map(|job| job.state().clone())
    }

    pub fn running(&self) -> usize {
        locked(&self.latest).values_mut().map(|job| usize::from(job.state().is_running)).sum()
    }

    pub fn stop(&self, archive: &str) {
        locked(&self.latest).get_mut(archive).into_iter().for_each(Job::stop);
    }

    /// Returns when each has recorded what it has.
    pub fn stop_all(&self) {
        let mut latest = locked(&self.latest);
        latest.values_mut().for_each(Job::stop);
        latest.values_mut().for_each(|job| drop(job.child.wait()));
    }
}

impl Job {
    fn state(&mut self) -> &JobState {
        if self.state.is_running
            && let Ok(Some(status)) = self.child.try_wait()
        {
            self.state.is_running = false;
            if !status.success() && !self.state.is_stopping {
                self.state.failure = Some(self.last_line().unwrap_or_else(|| status.to_string()));
            }
        }
        &self.state
    }

    fn last_line(&mut self) -> Option<String> {
        let start = self.errors.metadata().ok()?.len().saturating_sub(LAST_WORDS);
        let mut bytes = Vec::new();
        self.errors.seek(SeekFrom::Start(start)).and_then(|_| self.errors.read_to_end(&mut bytes)).ok()?;
        Some(String::from_utf8_lossy(&bytes).lines().last()?.trim_start_matches("poisk: ").into())
    }

    /// Until a child has been waited for, its number is not another's.
    fn stop(&mut self) {
        if self.state().is_running && !self.state.is_stopping {
            self.state.is_stopping = kill_process(Pid::from_child(&self.child), Signal::TERM).is_ok();
        }
    }
}
