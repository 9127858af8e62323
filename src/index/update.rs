//! Brings an index level with SQL, at a cost that follows what changed.

use super::analysis::Incoming;
use super::areas::Roots;
use super::backend::{Batch, Scrutiny, Writer, blocking};
use super::commit::{Commit, Settings};
use super::error::{Error, Result};
use super::feed::Feed;
use super::menus::Learner;
use super::{embedded, opensearch};
use crate::config::{Config, DbAddr};
use crate::store::{self, Change, Store};

const BATCH_DOCUMENTS: usize = 512;
/// How often an update starts again because another indexer has rebuilt the index meanwhile.
const MAX_RESTARTS: usize = 3;

/// What an update did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Updated {
    /// The index was made anew: it was missing or damaged, or its settings had changed.
    pub rebuilt: bool,
    /// The documents added, replaced or removed.
    pub changes: u64,
}

/// Applies what has changed in a database since its index's last commit. Searches see all of it or none.
pub async fn update(config: &Config, store: &Store) -> Result<Updated> {
    open_and_follow(config, store, Scrutiny::Quick).await
}

/// As [`update`], but first examines the whole index, and rebuilds it if any of it is damaged or lost.
pub async fn repair(config: &Config, store: &Store) -> Result<Updated> {
    open_and_follow(config, store, Scrutiny::Thorough).await
}

/// Deletes the index of a database, if there is one. The embedded one goes too if it is out of use.
pub async fn remove(config: &Config, address: &DbAddr) -> Result<()> {
    let folder = address.index_dir(&config.var_dir);
    match (std::fs::remove_dir_all(&folder), &address.index) {
        (Err(source), _) if source.kind() != std::io::ErrorKind::NotFound => {
            Err(Error::Folder { folder, source })
        }
        (_, Some(address)) => opensearch::remove(address).await,
        (_, None) => Ok(()),
    }
}

async fn open_and_follow(config: &Config, store: &Store, scrutiny: Scrutiny) -> Result<Updated> {
    let Some(address) = &store.address().index else {
        let folder = store.address().index_dir(&config.var_dir);
        let path = folder.clone();
        let writer = blocking(move || embedded::Writer::open(&path, scrutiny));
        let followed = async { follow(config, store, writer.await?).await }.await;
        return followed.map_err(|error| match error {
            Error::Engine(cause) => Error::Folder { folder, source: std::io::Error::other(cause) },
            other => other,
        });
    };
    for _ in 0..=MAX_RESTARTS {
        match follow(config, store, opensearch::Writer::open(address, scrutiny).await?).await {
            Err(Error::Superseded) => {}
            done => return done,
        }
    }
    Err(Error::Superseded)
}

async fn follow(config: &Config, store: &Store, writer: impl Writer) -> Result<Updated> {
    if !store.is_read_only() {
        store.refresh(config).await?;
    }

    let (empty, mut last) = (Commit::empty(store.identity(), settings(config)), store.last_change().await?);
    // A database that is behind its index has been restored from a backup.
    let usable = |found: &Commit| {
        (found.database, &found.settings) == (empty.database, &empty.settings) && found.change <= last
    };
    let found = writer.commit_found().filter(usable);
    let mut updated = Updated { rebuilt: found.is_none(), changes: 0 };
    let mut commit = found.unwrap_or(empty);
    let public_rows = store.public_rows().await?;
    if !updated.rebuilt && (commit.change, commit.public_rows) == (last, public_rows) {
        return Ok(updated);
    }
    // Change numbers have gaps, so in a rebuild the rows are the better guess.
    let changes = (last - commit.change) as u64;
    let changes = if updated.rebuilt && public_rows > 0 { changes.min(public_rows) } else { changes };
    let learner = Learner::new(&writer.menus().await?, updated.rebuilt);
    let feed = Feed::new(writer.begin(&commit, changes as usize).await?, &commit.settings);
    let (drop_menus, first_removal) =
        (commit.settings.drop_menus, if updated.rebuilt { last + 1 } else { 0 });
    let mut intake = Intake { store, roots: Roots::new(config), drop_menus, first_removal, learner, feed };

    // The second round takes the pages whose menus the first found changed. It stops there, since
    // other indexers may be adding more all the time.
    for _ in 0..2 {
        while commit.change < last {
            let changes = store.changes(commit.change, BATCH_DOCUMENTS).await?;
            commit.change = changes.last().map_or(last, |change| change.number);
            updated.changes += intake.take(changes).await?;
        }
        last = store.last_change().await?;
    }
    while let Some(prefix) = intake.learner.next_outdated() {
        let mut from = prefix.clone();
        while let Some(changes) = store.changes_under(&prefix, &mut from, BATCH_DOCUMENTS).await? {
            updated.changes += intake.take(changes).await?;
        }
    }
    (commit.public_rows, commit.time) = (public_rows, store::now());
    let committing = intake.feed.finish().await?.commit(commit, intake.learner.news()?);
    // What a checkpoint fails to copy stays safe in the log.
    tokio::join!(committing, store.checkpoint()).0?;
    Ok(updated)
}

/// The way of changed documents into a batch.
struct Intake<'a, B: Batch> {
    store: &'a Store,
    roots: Roots,
    drop_menus: bool,
    /// A new index never had what was deleted before it was begun.
    first_removal: i64,
    learner: Learner,
    feed: Feed<B>,
}

impl<B: Batch> Intake<'_, B> {
    /// Returns their number.
    async fn take(&mut self, changes: Vec<Change>) -> Result<u64> {
        let count = changes.len() as u64;
        for Change { number, id, record } in changes {
            let Some(record) = record else {
                self.learner.forget(id);
                if number >= self.first_removal {
                    self.feed.push(id, number, None).await?;
                }
                continue;
            };
            let area = self.roots.area(&record.url);
            let menus = if self.drop_menus {
                Some(self.learner.menus(self.store, &record.url, area).await?)
            } else {
                None
            };
            let area = area.folder.to_owned();
            self.feed.push(id, number, Some(Incoming { id, record, area, menus })).await?;
        }
        Ok(count)
    }
}

fn settings(config: &Config) -> Settings {
    let number = |name| config.section(name).map(|section| section.number).filter(|&number| number > 0);
    Settings {
        text: config.text_settings(None),
        drop_menus: config.indexer.drop_menus,
        link_text: config.indexer.index_link_text,
        file_names: config.indexer.index_file_names,
        split_identifiers: config.indexer.split_identifiers,
        body_section: number("body"),
        crosswords_section: number("crosswords").filter(|_| config.indexer.cross_words),
    }
}
