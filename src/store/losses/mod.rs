//! The hold-back: a source that seems to have lost much of its text keeps it until the operator agrees.
//!
//! An outcome that would take a document's words is staged in `poisk_loss` instead of recorded. The
//! document stays as it was, and due, so every run asks its source again, and any other answer ends the
//! doubt. A run ends with a verdict on each source, and applies only losses that it has seen itself.

mod edits;
mod likeness;
mod staging;
mod verdict;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use edits::Aspect;
pub(super) use staging::stage;
pub(super) use verdict::settle;

use super::{Databases, PackedLinks, Result, Text, Visit};

/// When a server's losses are held back.
#[derive(Clone, Copy, Debug)]
pub struct LossLimit {
    /// `MaxLoss`, in per cent.
    pub share: u32,
    /// A hash of the commands of each aspect.
    pub commands: [(Aspect, u32); Aspect::ALL.len()],
}

/// A source whose losses are held back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeldBack {
    /// The prefix or pattern of its `Server`, `Realm` or `Subnet`.
    pub source: String,
    /// How many documents would lose their text.
    pub lost: u64,
    /// How many have one.
    pub documents: u64,
    /// One of those that would lose it.
    pub url: String,
    /// Its `url.reason`.
    pub reason: String,
}

impl fmt::Display for HeldBack {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { source, lost, documents, url, reason } = self;
        let source = if source.is_empty() { "Server world" } else { source };
        write!(out, "{source} would lose {lost} of its {documents} documents, such as {url} ({reason})")
    }
}

/// Where a run began in one database.
#[derive(Clone, Copy)]
pub(super) struct Outset {
    pub run: i64,
    /// The highest `rec_id`. Later documents don't make up for those that are lost.
    pub newest: i64,
}

/// A staged outcome. Only a run that was alive when it was written reads it.
#[derive(Serialize, Deserialize)]
enum Loss {
    Visited { visit: Visit, text: Text, links: Option<PackedLinks> },
    Deleted,
}

impl Databases {
    /// The sources that the latest runs have held back.
    pub async fn held_back(&self) -> Result<Vec<HeldBack>> {
        Ok(held_back(self).await?.into_values().collect())
    }
}

/// By `server_id`.
async fn held_back(databases: &Databases) -> Result<BTreeMap<i64, HeldBack>> {
    let sql = "SELECT held.server_id, server.url, lost, documents, url.url, reason FROM \
               (SELECT server_id, COUNT(*) AS lost, MAX(held_of) AS documents, MIN(url_id) AS example \
                FROM poisk_loss JOIN url ON rec_id = url_id WHERE held_of > 0 AND has_words = 1 \
                GROUP BY server_id) AS held \
               JOIN url ON url.rec_id = example JOIN server ON server.rec_id = held.server_id";
    let mut sources = BTreeMap::new();
    for store in databases.stores() {
        for row in store.session().await?.query(sql, &[]).await? {
            let (source, url, reason) = (row.text(1)?, row.text(4)?, row.text(5)?);
            let source = HeldBack { source, lost: 0, documents: row.int(3)? as u64, url, reason };
            sources.entry(row.int(0)?).or_insert(source).lost += row.int(2)? as u64;
        }
    }
    Ok(sources)
}
