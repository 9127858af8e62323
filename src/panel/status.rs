//! What an archive holds, and what it is doing.

use super::Panel;
use super::jobs::JobState;
use crate::archive::{self, Archive, Counts, RunKind, RunRecord, RunState};

pub struct Status {
    pub counts: Counts,
    /// The latest first.
    pub runs: Vec<RunRecord>,
    pub next_due: Option<i64>,
    pub job: Option<JobState>,
}

impl Status {
    pub async fn of(panel: &Panel, archive: &Archive, runs: usize) -> Result<Self, archive::Error> {
        // First, so that a job which is seen to have ended has recorded its run.
        let job = panel.jobs.state(&archive.settings().name);
        let (runs, counts) = (archive.runs(runs).await?, archive.counts().await?);
        Ok(Self { counts, runs, next_due: archive.next_due().await?, job })
    }

    /// The run in hand, whoever started it.
    pub fn running(&self) -> Option<&RunRecord> {
        self.runs.first().filter(|run| run.state == RunState::Running)
    }

    pub fn is_busy(&self) -> bool {
        self.running().is_some() || self.can_stop()
    }

    pub fn can_stop(&self) -> bool {
        self.job.as_ref().is_some_and(|job| job.is_running)
    }

    /// Why a job of the panel's never became a run.
    fn false_start(&self) -> Option<&str> {
        let job = self.job.as_ref()?;
        job.failure.as_deref().filter(|_| self.runs.first().is_none_or(|run| run.started < job.started))
    }

    /// What the operator should know about the last run.
    pub fn message(&self) -> Option<&str> {
        let of_run = self.runs.first().map(|run| run.message.as_str());
        self.false_start().or(of_run).filter(|text| !text.is_empty() && !self.is_busy())
    }

    /// A label, and its class.
    pub fn badge(&self) -> (&'static str, &'static str) {
        match (&self.job, self.runs.first()) {
            (Some(job), _) if job.is_running && job.is_stopping => ("Stopping", "busy"),
            _ if self.can_stop() && self.running().is_none() => ("Working", "busy"),
            _ if self.false_start().is_some() => ("Failed", "bad"),
            (_, Some(run)) => badge(run),
            (_, None) => ("Not gathered yet", ""),
        }
    }
}

pub fn badge(run: &RunRecord) -> (&'static str, &'static str) {
    match run.state {
        RunState::Running if run.kind == RunKind::Reprocess => ("Reprocessing", "busy"),
        RunState::Running => ("Gathering", "busy"),
        RunState::Finished if run.counts.failed > 0 || !run.message.is_empty() => {
            ("Finished, with problems", "warn")
        }
        RunState::Finished => ("Finished", "good"),
        RunState::Limited => ("Reached a limit", "warn"),
        RunState::Stopped => ("Stopped", ""),
        RunState::Killed => ("Cut off", "warn"),
        RunState::Failed => ("Failed", "bad"),
    }
}
