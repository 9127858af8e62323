//! A crawl is a run for each archive in turn, each with its own database, logins and limits.

use std::time::{Duration, Instant};

use tokio::runtime;

use super::run::Turn;
use super::{Error, Options};
use crate::config::{ArchiveSettings, Config, without_passwords};

/// Crawls what is due, and makes it searchable. An archive that fails keeps no other from its turn.
/// It blocks, and may not be called from async code.
pub fn run(config: &Config, options: &Options) -> Result<(), Error> {
    let parse = |url: &String| {
        config.url(url).map_err(|cause| Error::Url { url: without_passwords(url).into(), cause })
    };
    let inserted = options.insert.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    let archives = match &options.archive {
        Some(name) => std::slice::from_ref(config.require_archive(name)?),
        None => &config.archives,
    };
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let (start, mut documents, mut signals, mut result) = (Instant::now(), 0, None, Ok(()));
    // `-D` counts the main databases, unless an archive is named.
    let is_within = |archive: &&ArchiveSettings| {
        archive.databases.is_empty() || options.limits.database.is_none() || options.archive.is_some()
    };
    for archive in archives.iter().filter(is_within) {
        let config = &*config.for_archive(archive);
        let options = &options.for_archive(config, archive, documents, start.elapsed());
        let turn = Turn { config, archive, options, inserted: &inserted };
        match turn.take(&runtime, &mut signals) {
            Ok(done) => documents += done,
            Err(error) => {
                if let Err(earlier) = std::mem::replace(&mut result, Err(error)) {
                    tracing::error!("{earlier}");
                }
            }
        }
        if signals.as_ref().is_some_and(|signals| signals.have_arrived()) {
            break;
        }
    }
    // A name that is still being looked up is not worth the wait.
    runtime.shutdown_background();
    result
}

impl Options {
    /// With the archive's limits, and what is left of the command line's after so many documents and so much time.
    fn for_archive(
        &self,
        config: &Config,
        archive: &ArchiveSettings,
        documents: u64,
        time: Duration,
    ) -> Self {
        let options = Self {
            limits: self.limits.clone().within_archive(config, archive),
            max_documents: least(
                self.max_documents.map(|most| most.saturating_sub(documents)),
                archive.run.documents,
            ),
            max_time: least(self.max_time.map(|most| most.saturating_sub(time)), archive.run.time),
            max_bytes: least(self.max_bytes, archive.run.bytes),
            ..self.clone()
        };
        if self.reprocess { options.without_fetching() } else { options }
    }
}

fn least<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}
