//! What an operator does with an archive, for `poisk archive` and the control panel alike.
//!
//! Gathering and reprocessing are runs of [`crawl::run`]. Documents are named by their URLs, and times
//! are Unix seconds. Whatever changes documents also updates the index.

mod diff;
mod editing;
mod kept_open;

use std::sync::Arc;

pub use diff::{Change, Diff, DiffLine, text_in_roles, text_of};
pub use kept_open::KeptOpen;

use crate::config::{ArchiveSettings, BadValue, Config, local_zone, without_passwords};
use crate::crawl;
pub use crate::crawl::Original;
use crate::document::Content;
use crate::store::{self, Databases, now};
pub use crate::store::{
    Collected, Counts, Document, DocumentCursor, DocumentOrder, DocumentPage, Event, Listed, LogCursor,
    LogEntry, LogPage, LogQuery, Removed, RunCounts, RunKind, RunRecord, RunState, Version,
};
use crate::url::{self, Url};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    NoArchive(#[from] BadValue),
    #[error("can't use the URL '{url}': {cause}")]
    Url { url: String, cause: url::Error },
    #[error("the archive {archive} has no document {url}; 'poisk why' may tell the reason")]
    NoDocument { archive: String, url: String },
    #[error("{url} has no version {number}")]
    NoVersion { url: String, number: i64 },
    #[error("that version has no original; KeepOriginals yes keeps them from the next gathering on")]
    NoOriginal,
    #[error("{0} was not removed by hand")]
    NotRemoved(String),
    #[error("{0} is in another archive")]
    Elsewhere(String),
    #[error("the file is over MaxDocSize, which is {0} bytes")]
    TooLarge(usize),
    #[error("the archive {0} is being gathered; stop that run first")]
    Running(String),
    #[error(transparent)]
    Config(#[from] crate::config::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Crawl(#[from] crawl::Error),
}

type Result<T = ()> = std::result::Result<T, Error>;

/// An archive, with its databases open. Clones share the connections.
#[derive(Clone)]
pub struct Archive {
    config: Arc<Config>,
    settings: Arc<ArchiveSettings>,
    databases: Databases,
}

/// All that is kept of a version.
#[derive(Clone, Debug)]
pub struct Kept {
    pub version: Version,
    pub content: Content,
    pub original: Option<Original>,
}

impl Archive {
    /// Makes the tables if they are missing.
    pub async fn open(config: &Config, name: &str) -> Result<Self> {
        let settings = config.require_archive(name)?;
        let config = store::with_server_tables::<Error>(config)?.for_archive(settings).into_owned();
        let databases = Databases::open(&config).await?;
        Ok(Self { config: config.into(), settings: settings.clone().into(), databases })
    }

    pub fn settings(&self) -> &ArchiveSettings {
        &self.settings
    }

    /// The configuration whose databases are this archive's.
    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn databases(&self) -> &Databases {
        &self.databases
    }

    pub async fn counts(&self) -> Result<Counts> {
        Ok(self.databases.counts(self.settings.id).await?)
    }

    /// Those under way, and then the others; each the newest first.
    pub async fn runs(&self, limit: usize) -> Result<Vec<RunRecord>> {
        Ok(self.databases.runs(self.settings.id, limit).await?)
    }

    pub async fn is_running(&self) -> Result<bool> {
        Ok(self.runs(1).await?.iter().any(|run| run.state == RunState::Running))
    }

    /// When its schedule asks for a gathering: in the past if one was missed, and now if there has been none.
    pub async fn next_due(&self) -> Result<Option<i64>> {
        let Some(schedule) = self.settings.schedule else { return Ok(None) };
        let last = self.databases.last_gathering(self.settings.id).await?;
        Ok(last.map_or(Some(now()), |last| schedule.after(last, local_zone())))
    }

    pub async fn log(&self, query: LogQuery) -> Result<LogPage> {
        Ok(self.databases.log(self.settings.id, query).await?)
    }

    /// The latest entries of the log.
    pub async fn log_tail(&self, limit: usize) -> Result<LogPage> {
        Ok(self.databases.log_tail(self.settings.id, limit).await?)
    }

    /// Those that have text, the last gathered first.
    pub async fn documents(&self, after: Option<DocumentCursor>, limit: usize) -> Result<DocumentPage> {
        Ok(self
            .databases
            .documents(&[self.settings.id], DocumentOrder::LastGathered, None, after.as_ref(), limit)
            .await?)
    }

    pub async fn document(&self, url: &str) -> Result<Option<Document>> {
        let document = self.databases.document(self.url(url)?.as_str()).await?;
        Ok(document.filter(|document| document.archive == self.settings.id))
    }

    /// Those with numbers below `before`, the newest first. They may outlive their document.
    pub async fn versions(&self, url: &str, before: Option<i64>, limit: usize) -> Result<Vec<Version>> {
        let (url, before) = (self.url(url)?, before.unwrap_or(i64::MAX));
        Ok(self.databases.versions(self.settings.id, url.as_str(), before, limit).await?)
    }

    pub async fn version(&self, url: &str, number: i64) -> Result<Option<Kept>> {
        let Some((version, content)) = self.text(url, number).await? else { return Ok(None) };
        let original = self.databases.original_of(&version).await?;
        let original = original.map(|packed| Original::unpack(&packed, self.config.indexer.max_doc_size));
        Ok(Some(Kept { version, content, original: original.transpose()? }))
    }

    /// What changed in the text from one version to another.
    pub async fn diff(&self, url: &str, from: i64, to: i64) -> Result<Diff> {
        let text = async |number| match self.text(url, number).await? {
            Some((_, content)) => Ok(text_of(&content)),
            None => Err(Error::NoVersion { url: self.url(url)?.into(), number }),
        };
        Ok(Diff::new(&text(from).await?, &text(to).await?))
    }

    /// The URLs that are kept out, in their order.
    pub async fn removed(&self, limit: usize) -> Result<Vec<Removed>> {
        Ok(self.databases.removed(self.settings.id, limit).await?)
    }

    async fn text(&self, url: &str, number: i64) -> Result<Option<(Version, Content)>> {
        let found = self.versions(url, Some(number.saturating_add(1)), 1).await?.pop();
        let Some(version) = found.filter(|version| version.number == number) else { return Ok(None) };
        let content = self.databases.content_of(&version).await?;
        Ok(content.map(|packed| packed.unpack()).transpose()?.map(|content| (version, content)))
    }

    fn url(&self, text: &str) -> Result<Url> {
        self.config
            .url(text.trim())
            .map_err(|cause| Error::Url { url: without_passwords(text).into(), cause })
    }

    /// The error for a URL of which the archive has nothing.
    pub fn lacks(&self, url: &str) -> Error {
        Error::NoDocument { archive: self.settings.name.clone(), url: without_passwords(url).into() }
    }
}
