//! What a run leaves in SQL about itself: its progress, its log and how it ended.

use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::report::Report;
use super::{Error, Options};
use crate::store::{self, Databases, Gathering, Limits, Progress, RunKind, RunState};

/// How far behind a run its log may be.
const PAUSE: Duration = Duration::from_secs(1);

pub struct Journal<'a> {
    gathering: Gathering,
    options: &'a Options,
    report: &'a Report<'a>,
    start: Instant,
}

impl<'a> Journal<'a> {
    pub async fn begin(
        databases: &Databases,
        archive: i64,
        options: &'a Options,
        report: &'a Report<'a>,
    ) -> Result<Self, store::Error> {
        let gathering = databases.begin_gathering(archive, kind(options)).await?;
        Ok(Self { gathering, options, report, start: Instant::now() })
    }

    /// A failure here is one of the database, which the run meets and reports itself.
    pub async fn keep_until(&self, mut ended: oneshot::Receiver<()>) {
        let mut written = (0, 0);
        while timeout(PAUSE, &mut ended).await.is_err() {
            let progress = self.report.progress();
            let state = (progress.queued, progress.counts.done());
            if std::mem::replace(&mut written, state) != state {
                let _ = self.gathering.report(progress).await;
            }
        }
    }

    /// `result` has what the operator should know of a run that didn't fail. Returns how many documents were done.
    pub async fn finish(self, result: Result<String, Error>, is_stopped: bool) -> Result<u64, Error> {
        let progress = self.report.progress();
        let state = match &result {
            Err(Error::HeldBack { .. }) => RunState::Finished,
            Err(_) => RunState::Failed,
            Ok(_) if is_stopped => RunState::Stopped,
            Ok(_) if self.is_limited(&progress) => RunState::Limited,
            Ok(_) => RunState::Finished,
        };
        let (done, message) =
            (progress.counts.done(), result.as_ref().map_or_else(Error::to_string, String::clone));
        let written = self.gathering.finish(progress, state, &message).await;
        result.and(written.map_err(Error::from)).map(|()| done)
    }

    fn is_limited(&self, Progress { queued, counts, .. }: &Progress) -> bool {
        let Options { max_documents, max_bytes, max_time, .. } = self.options;
        let is_reached = max_documents.is_some_and(|most| counts.done() >= most)
            || max_bytes.is_some_and(|most| self.report.bytes_fetched() >= most)
            || max_time.is_some_and(|most| self.start.elapsed() >= most);
        is_reached && !self.options.reprocess && counts.done() - counts.put_off < *queued
    }
}

fn kind(options: &Options) -> RunKind {
    let others = Limits { archives: Vec::new(), other_archives: Vec::new(), ..options.limits.clone() };
    let is_whole =
        others == Limits::default() && options.insert.is_empty() && options.expire_patterns.is_empty();
    match (options.reprocess, options.expire && is_whole) {
        (true, _) => RunKind::Reprocess,
        (false, true) => RunKind::Gather,
        (false, false) => RunKind::Update,
    }
}
