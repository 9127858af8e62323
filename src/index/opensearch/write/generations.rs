//! Makes, swaps and deletes generations. Only the holder of the lease does so.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::task::JoinSet;

use crate::index::error::{Error, Result};
use crate::index::opensearch::cluster::{Call, Cluster};
use crate::index::opensearch::schema;

/// A lease lasts so long after it was last renewed: then its holder is taken for dead.
const LEASE_TIME: Duration = Duration::from_secs(30);
const RENEWAL: Duration = Duration::from_secs(3);
const POLLING: Duration = Duration::from_secs(1);
/// It goes by the cluster's clock, so the indexers' clocks needn't agree.
const LEASE_SCRIPT: &str = "def lease = ctx._source; \
    if (lease.holder == null || lease.holder == params.holder || lease.until < ctx._now) \
    { lease.holder = params.holder; lease.until = ctx._now + params.time; } else { ctx.op = 'none'; }";
const HOLDER_DIGITS: usize = 12;

/// The generations in the cluster, each with whether it is the one that is searched.
pub async fn list(cluster: &Cluster) -> Result<Vec<(String, bool)>> {
    let name = &cluster.address.name;
    let indexes: Map<String, Value> =
        cluster.read(&cluster.send(&Call::get(format!("{name}.*/_alias"))).await?)?;
    // Whatever else has such a name is not ours to delete.
    let ours = indexes.iter().filter(|(index, about)| about["aliases"].get(write_alias(index)).is_some());
    Ok(ours.map(|(index, about)| (index.clone(), about["aliases"].get(name).is_some())).collect())
}

pub fn write_alias(generation: &str) -> String {
    format!("{generation}.write")
}

pub async fn delete(cluster: &Cluster, index: &str) -> Result<()> {
    cluster.run(Call::delete(format!("{index}?ignore_unavailable=true"))).await.map(drop)
}

async fn create(cluster: &Cluster, index: &str, definition: &Value) -> Result<()> {
    let reply = cluster.insist(&Call::put(index.to_owned(), definition)).await?;
    if reply.error()["type"] == "resource_already_exists_exception" {
        return Ok(());
    }
    cluster.read::<Value>(&reply).map(drop)
}

/// The right to change which generations there are. It is renewed until it is dropped.
pub struct Lease {
    cluster: Arc<Cluster>,
    holder: String,
    renewing: JoinSet<()>,
}

impl Lease {
    /// Waits for any other holder.
    pub async fn take(cluster: &Arc<Cluster>) -> Result<Self> {
        let mut has_told = false;
        loop {
            if let Some(lease) = Self::try_take(cluster).await? {
                return Ok(lease);
            }
            if !std::mem::replace(&mut has_told, true) {
                tracing::warn!("waiting for another indexer, which is rebuilding {}", cluster.address);
            }
            tokio::time::sleep(POLLING).await;
        }
    }

    pub async fn try_take(cluster: &Arc<Cluster>) -> Result<Option<Self>> {
        let definition = json!({
            "settings": { "number_of_shards": 1, "auto_expand_replicas": "0-all" },
            "mappings": { "dynamic": false },
        });
        create(cluster, &format!("{}.state", cluster.address.name), &definition).await?;
        let holder: String = std::iter::repeat_with(|| fastrand::digit(16)).take(HOLDER_DIGITS).collect();
        if !claim(cluster, &holder, Some(LEASE_TIME)).await? {
            return Ok(None);
        }
        let mut lease = Self { cluster: cluster.clone(), holder: holder.clone(), renewing: JoinSet::new() };
        let cluster = cluster.clone();
        lease.renewing.spawn(async move {
            loop {
                tokio::time::sleep(RENEWAL).await;
                if let Ok(false) = claim(&cluster, &holder, Some(LEASE_TIME)).await {
                    return;
                }
            }
        });
        Ok(Some(lease))
    }

    /// Fails if another indexer has taken it over.
    pub async fn confirm(&self) -> Result<()> {
        if claim(&self.cluster, &self.holder, Some(LEASE_TIME)).await? {
            Ok(())
        } else {
            Err(Error::Superseded)
        }
    }

    pub async fn release(mut self) -> Result<()> {
        self.renewing.shutdown().await;
        claim(&self.cluster, &self.holder, None).await.map(drop)
    }

    /// Makes an empty one, and returns its name.
    pub async fn new_generation(&self) -> Result<String> {
        let address = &self.cluster.address;
        let generation = format!("{}.{}", address.name, self.holder);
        create(&self.cluster, &generation, &schema::definition(address, &write_alias(&generation))).await?;
        Ok(generation)
    }

    /// In one step, has searches use `live`, and deletes all other generations. Without one to put in
    /// its place, the generation that is searched stays.
    pub async fn settle(&self, live: Option<&str>) -> Result<()> {
        let listed = list(&self.cluster).await?;
        let live = live.filter(|live| listed.iter().any(|(index, _)| index == live));
        let actions = listed.iter().filter_map(|(index, is_searched)| {
            match (live.map(|live| live == index), is_searched) {
                (Some(true) | None, true) => None,
                (Some(true), false) => {
                    Some(json!({ "add": { "index": index, "alias": self.cluster.address.name } }))
                }
                _ => Some(json!({ "remove_index": { "index": index } })),
            }
        });
        let actions: Vec<_> = actions.collect();
        if !actions.is_empty() {
            self.cluster
                .run(Call::post("_aliases".into(), json!({ "actions": actions }).to_string()))
                .await?;
        }
        Ok(())
    }
}

/// Takes or renews the lease for some time, or with `None` ends it. Says whether it was the holder's to do.
async fn claim(cluster: &Cluster, holder: &str, time: Option<Duration>) -> Result<bool> {
    let params = json!({ "holder": holder, "time": time.map_or(-1, |time| time.as_millis() as i64) });
    let body = json!({ "scripted_upsert": true, "upsert": {}, "script": { "source": LEASE_SCRIPT, "params": params } });
    let path = format!("{}.state/_update/lease?retry_on_conflict=8", cluster.address.name);
    Ok(cluster.run(Call::post(path, body.to_string())).await?["result"] != "noop")
}
