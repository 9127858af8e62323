//! Writes an index in OpenSearch.
//!
//! Any number of indexers may update it at once: a document's version is the number of its change in
//! SQL, so the latest wins whatever the order of arrival. One at a time rebuilds it.

mod bulk;
mod document;
mod generations;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use self::bulk::Bulk;
use self::document::{Prepared, TOMBSTONE, Tally};
use self::generations::Lease;
use super::cluster::{Call, Cluster, Pauses};
use super::schema;
use super::state::{self, State, Summary};
use crate::config::IndexAddr;
use crate::index::backend::{self, Scrutiny};
use crate::index::commit::Commit;
use crate::index::error::{Error, Result};

const MENUS: &str = "menus";
/// Bounds the memory for the terms whose records are yet to be sent.
const MAX_TALLIES: usize = 400_000;

/// Deletes an index, if there is one.
pub async fn remove(address: &IndexAddr) -> Result<()> {
    let cluster = Cluster::new(address)?;
    for (generation, _) in generations::list(&cluster).await? {
        generations::delete(&cluster, &generation).await?;
    }
    generations::delete(&cluster, &format!("{}.state", address.name)).await
}

pub struct Writer {
    cluster: Arc<Cluster>,
    /// The generation that the state named at the start, usable or not.
    named: Option<String>,
    found: Option<State>,
}

impl Writer {
    /// Finishes or clears what a killed rebuild has left. A damaged index counts as none.
    pub async fn open(address: &IndexAddr, scrutiny: Scrutiny) -> Result<Self> {
        let cluster = Arc::new(Cluster::new(address)?);
        let mut listed = generations::list(&cluster).await?;
        let mut state = read_state(&cluster).await?;
        let is_live = |index: &String| state.as_ref().is_some_and(|state| state.generation == *index);
        if !listed.iter().all(|(index, is_searched)| *is_searched && is_live(index))
            && let Some(lease) = Lease::try_take(&cluster).await?
        {
            state = read_state(&cluster).await?;
            lease.settle(state.as_ref().map(|state| state.generation.as_str())).await?;
            lease.release().await?;
            listed = generations::list(&cluster).await?;
        }
        let named = state.as_ref().map(|state| state.generation.clone());
        let mut found = state.filter(|state| {
            listed.iter().any(|(index, _)| *index == state.generation)
                && address.shards.is_none_or(|shards| shards == state.shards)
        });
        if let Some(State { generation, .. }) = found.as_ref().filter(|_| scrutiny == Scrutiny::Thorough) {
            let replicas = json!({ "auto_expand_replicas": schema::replicas(address) });
            cluster.run(Call::put(format!("{generation}/_settings"), &replicas)).await?;
            if cluster.run(Call::get(format!("_cluster/health/{generation}"))).await?["status"] == "red" {
                tracing::warn!("rebuilding {address} from the database: some of its shards are lost");
                found = None;
            }
        }
        Ok(Self { cluster, named, found })
    }

    /// Waits for any other rebuild, which may well make this one needless.
    async fn start_generation(&self) -> Result<(Lease, String)> {
        let lease = Lease::take(&self.cluster).await?;
        if read_state(&self.cluster).await?.map(|state| state.generation) != self.named {
            lease.release().await?;
            return Err(Error::Superseded);
        }
        lease.settle(self.named.as_deref()).await?;
        let generation = lease.new_generation().await?;
        Ok((lease, generation))
    }
}

async fn read_versioned(cluster: &Cluster) -> Result<(State, String)> {
    State::read(cluster, &cluster.insist(&Call::get(state::path(cluster, State::DOCUMENT))).await?)
}

async fn read_state(cluster: &Cluster) -> Result<Option<State>> {
    match read_versioned(cluster).await {
        Ok((state, _)) => Ok(Some(state)),
        Err(Error::Missing | Error::Damaged(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

impl backend::Writer for Writer {
    type Batch = Batch;

    fn commit_found(&self) -> Option<Commit> {
        self.found.as_ref().map(|state| state.commit.clone())
    }

    async fn menus(&self) -> Result<Vec<u8>> {
        let reply = self.cluster.insist(&Call::get(state::path(&self.cluster, MENUS))).await?;
        let document: Value = if reply.status == 404 { Value::Null } else { self.cluster.read(&reply)? };
        Ok(BASE64_STANDARD
            .decode(document["_source"][MENUS].as_str().unwrap_or_default())
            .unwrap_or_default())
    }

    async fn begin(self, from: &Commit, _: usize) -> Result<Batch> {
        let (lease, generation) = match self.found.as_ref().filter(|state| state.commit == *from) {
            Some(state) => (None, state.generation.clone()),
            None => self.start_generation().await.map(|(lease, generation)| (Some(lease), generation))?,
        };
        Ok(Batch {
            bulk: Bulk::new(self.cluster.clone(), &generations::write_alias(&generation)),
            cluster: self.cluster,
            generation,
            lease,
            summary: Summary::default(),
            tallies: Default::default(),
        })
    }
}

pub struct Batch {
    cluster: Arc<Cluster>,
    generation: String,
    /// Held if the generation is new.
    lease: Option<Lease>,
    bulk: Bulk,
    summary: Summary,
    tallies: foldhash::HashMap<String, Tally>,
}

impl backend::Batch for Batch {
    type Prepared = Prepared;

    async fn put(&mut self, id: i64, change: i64, document: Option<Prepared>) -> Result<()> {
        let id = id.to_string().into();
        let Some(Prepared { json, terms, stemmer, summary }) = document else {
            return self.bulk.put(&id, change, TOMBSTONE).await;
        };
        self.summary.add(&summary);
        for (term, slot) in terms {
            self.tallies.entry(term).or_insert(Tally { slot, documents: 0, stemmer }).documents += 1;
        }
        if self.tallies.len() >= MAX_TALLIES {
            self.send_terms().await?;
        }
        self.bulk.put(&id, change, &json).await
    }

    async fn commit(mut self, commit: Commit, menus: Option<Vec<u8>>) -> Result<()> {
        self.send_terms().await?;
        self.bulk.finish().await?;
        self.refresh().await?;
        if let Some(menus) = menus {
            let document = json!({ MENUS: BASE64_STANDARD.encode(menus) });
            self.cluster.run(Call::put(state::path(&self.cluster, MENUS), &document)).await?;
        }
        let Some(lease) = self.lease else { return self.advance(commit).await };
        let shards = self.cluster.address.shards.unwrap_or(1);
        let state = State { commit, generation: self.generation, shards, summary: self.summary };
        lease.confirm().await?;
        self.cluster.run(Call::put(state::path(&self.cluster, State::DOCUMENT), &state.to_json())).await?;
        lease.settle(Some(&state.generation)).await?;
        lease.release().await
    }
}

impl Batch {
    /// A term's version is its count, so its record keeps the highest that any batch has seen. That is
    /// enough to tell common words from rare ones, and costs no write for most terms of an update.
    async fn send_terms(&mut self) -> Result<()> {
        for (term, tally) in self.tallies.drain() {
            self.bulk
                .put(&format!(":{term}").into(), tally.documents, &tally.record(&term).to_string())
                .await?;
        }
        Ok(())
    }

    /// A copy of a shard that has just lost its node fails, and is then no longer asked.
    async fn refresh(&self) -> Result<()> {
        let mut pauses = Pauses::default();
        loop {
            let reply = self.cluster.insist(&Call::post(format!("{}/_refresh", self.generation), "")).await?;
            if reply.status == 404 {
                return Err(Error::Superseded);
            }
            let Some(failed @ 1..) = self.cluster.read::<Value>(&reply)?["_shards"]["failed"].as_u64() else {
                return Ok(());
            };
            if !pauses.pause_briefly().await {
                return Err(self.cluster.unavailable(format!("{failed} shards were not refreshed")));
            }
        }
    }

    /// Adds to the state as other indexers have left it. Each has written all changes up to its own last.
    async fn advance(&self, commit: Commit) -> Result<()> {
        loop {
            let (mut state, condition) = read_versioned(&self.cluster).await?;
            if state.generation != self.generation {
                return Err(Error::Superseded);
            }
            state.summary.add(&self.summary);
            if commit.change >= state.commit.change {
                state.commit = commit.clone();
            }
            let path = format!("{}?{condition}", state::path(&self.cluster, State::DOCUMENT));
            let reply = self.cluster.insist(&Call::put(path, &state.to_json())).await?;
            if reply.status != 409 {
                return self.cluster.read::<Value>(&reply).map(drop);
            }
        }
    }
}
