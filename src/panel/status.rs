//! What an archive holds, and what it is doing.

use super::jobs::JobState;
use super::{Panel, format};
use crate::archive::{self, Archive, Counts, Event, LogEntry, LogQuery, RunKind, RunRecord, RunState};

/// How much of a run's log is searched for the reason of its trouble.
const ENTRIES_READ: usize = 100;

pub struct Status {
    pub counts: Counts,
    /// The latest first.
    pub runs: Vec<RunRecord>,
    pub next_due: Option<i64>,
    pub job: Option<JobState>,
    /// What went wrong in the last run, though it finished.
    trouble: Option<String>,
}

impl Status {
    pub async fn of(panel: &Panel, archive: &Archive, runs: usize) -> Result<Self, archive::Error> {
        // First, so that a job which is seen to have ended has recorded its run.
        let job = panel.jobs.state(&archive.settings().name);
        let (runs, counts) = (archive.runs(runs).await?, archive.counts().await?);
        let mut status = Self { counts, runs, next_due: archive.next_due().await?, job, trouble: None };
        status.trouble = status.find_trouble(archive).await?;
        Ok(status)
    }

    async fn find_trouble(&self, archive: &Archive) -> Result<Option<String>, archive::Error> {
        let Some(run) = self.runs.first().filter(|run| run.state == RunState::Finished) else {
            return Ok(None);
        };
        let (summary, events): (_, &[Event]) = match run.counts.failed {
            _ if self.found_nothing() => {
                ("Nothing was gathered".into(), &[Event::Failed, Event::Gone, Event::Dropped])
            }
            0 => return Ok(None),
            failed => (format!("{} failed", format::counted(failed, "document")), &[Event::Failed]),
        };
        let log = archive.log(LogQuery { run: Some(run.number), after: None, limit: ENTRIES_READ }).await?;
        Ok(Some(match log.entries.iter().find(|entry| events.contains(&entry.event)) {
            Some(LogEntry { url, status, detail, .. }) if detail.is_empty() => {
                format!("{summary}. {url} gave status {status}.")
            }
            Some(LogEntry { url, detail, .. }) => format!("{summary}. At {url}: {detail}."),
            None => format!("{summary}."),
        }))
    }

    /// It is empty although its last run finished, and not because it has been reset since.
    fn found_nothing(&self) -> bool {
        let is_fruitless = |run: &RunRecord| {
            let has_none = run.counts.indexed + run.counts.unchanged == 0;
            has_none && run.state == RunState::Finished && run.kind != RunKind::Reprocess
        };
        self.counts.documents == 0 && self.runs.first().is_some_and(is_fruitless)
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
        let of_run = self.runs.first().map(|run| run.message.as_str()).filter(|text| !text.is_empty());
        self.false_start().or(of_run).or(self.trouble.as_deref()).filter(|_| !self.is_busy())
    }

    /// A label, and its class.
    pub fn badge(&self) -> (&'static str, &'static str) {
        match (&self.job, self.runs.first()) {
            (Some(job), _) if job.is_running && job.is_stopping => ("Stopping", "busy"),
            _ if self.can_stop() && self.running().is_none() => ("Working", "busy"),
            _ if self.false_start().is_some() => ("Failed", "bad"),
            _ if self.found_nothing() => ("Found nothing", "warn"),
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
