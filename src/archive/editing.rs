//! Changing an archive by hand.

use super::{Archive, Collected, Error, Event, LogEntry, Result};
use crate::crawl;
use crate::store::{Known, Limits, REMOVED_BY_HAND};
use crate::url::Url;

impl Archive {
    /// Makes a file the document at `url`, which no run will then fetch or remove. Without a
    /// `content_type`, that goes by the URL's extension.
    pub async fn add(&self, url: &str, content_type: Option<&str>, bytes: Vec<u8>) -> Result {
        let (url, limit) = (self.url(url)?, self.config.indexer.max_doc_size);
        if bytes.len() > limit {
            return Err(Error::TooLarge(limit));
        }
        self.known(&url).await?;
        let content_type = content_type.filter(|name| !name.is_empty());
        crawl::add_by_hand(&self.config, &self.databases, &self.settings, &url, content_type, bytes).await?;
        self.conclude(Event::Added, &url).await
    }

    /// Deletes a document with all its versions, and keeps it out.
    pub async fn remove(&self, url: &str) -> Result {
        let url = self.url(url)?;
        match self.known(&url).await? {
            Some(document) => self.databases.keep_out(&document).await?,
            None if self.versions(url.as_str(), None, 1).await?.is_empty() => {
                return Err(self.lacks(url.as_str()));
            }
            None => self.databases.keep_url_out(self.settings.id, url.as_str()).await?,
        }
        self.databases.forget_versions(self.settings.id, url.as_str()).await?;
        self.conclude(Event::Removed, &url).await
    }

    /// Lets a removed document back in: the next run fetches it, if the rules cover it.
    pub async fn restore(&self, url: &str) -> Result {
        let url = self.url(url)?;
        let removed = self.known(&url).await?.filter(|known| known.visit.next_index_time == REMOVED_BY_HAND);
        let document = removed.ok_or_else(|| Error::NotRemoved(url.to_string()))?;
        // Else an address that was typed with a file could be made to reach a folder or a program.
        let is_due = url.scheme().is_web() || document.visit.fetched > 0;
        self.databases.let_in(&document, is_due).await?;
        self.conclude(Event::Restored, &url).await
    }

    /// Deletes all its documents and versions. Its history stays, and what was removed stays out.
    pub async fn reset(&self) -> Result {
        if self.is_running().await? {
            return Err(Error::Running(self.settings.name.clone()));
        }
        self.databases.delete(&Limits { archives: vec![self.settings.id], ..Limits::default() }).await?;
        self.update_index().await
    }

    /// Applies `CollectVersions` and `CollectDocuments`, as each run does at its end.
    pub async fn collect(&self) -> Result<Collected> {
        let collected = self.databases.collect(&self.settings).await?;
        self.update_index().await.map(|()| collected)
    }

    /// A URL's row. One in another archive of the same database is an error.
    async fn known(&self, url: &Url) -> Result<Option<Known>> {
        match self.databases.document(url.as_str()).await? {
            Some(document) if document.archive != self.settings.id => Err(Error::Elsewhere(document.url)),
            _ => Ok(self.databases.find(url.as_str()).await?),
        }
    }

    async fn conclude(&self, event: Event, url: &Url) -> Result {
        self.databases
            .write_log(self.settings.id, &[LogEntry::new(event, url.as_str(), 0, "by hand")])
            .await?;
        self.update_index().await
    }

    async fn update_index(&self) -> Result {
        Ok(crawl::update_index(&self.config, &self.databases).await?)
    }
}
