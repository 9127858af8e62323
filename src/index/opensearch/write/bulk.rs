//! Writes records in bulk, a few requests at a time, and checks the fate of each.

use std::io::Write;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tokio::task::JoinSet;

use crate::index::error::{Error, Result};
use crate::index::opensearch::cluster::{Call, Cluster, Pauses, is_passing};

/// A request is sent once it has so many bytes or records.
const REQUEST_BYTES: usize = 4 << 20;
const REQUEST_RECORDS: usize = 5_000;
/// OpenSearch gives one thread to each shard of a request.
const MAX_RUNNING: usize = 3;

pub struct Bulk {
    cluster: Arc<Cluster>,
    path: String,
    gathered: Records,
    running: JoinSet<Result<()>>,
}

/// Two lines for each.
#[derive(Default)]
struct Records {
    lines: Vec<u8>,
    ends: Vec<usize>,
}

impl Bulk {
    /// It writes only through an alias: a write to an index that has been deleted would make it anew.
    pub fn new(cluster: Arc<Cluster>, alias: &str) -> Self {
        let path = format!("{alias}/_bulk?require_alias=true&filter_path=items.*.status,items.*.error");
        Self { cluster, path, gathered: Records::default(), running: JoinSet::new() }
    }

    /// Stores a record, unless the cluster has that version of it or a later one.
    pub async fn put(&mut self, id: &Value, version: i64, json: &str) -> Result<()> {
        let Records { lines, ends } = &mut self.gathered;
        writeln!(lines, r#"{{"index":{{"_id":{id},"version":{version},"version_type":"external"}}}}"#)?;
        writeln!(lines, "{json}")?;
        ends.push(lines.len());
        if lines.len() >= REQUEST_BYTES || ends.len() >= REQUEST_RECORDS {
            self.start().await?;
        }
        Ok(())
    }

    /// Waits until the cluster has all the records so far.
    pub async fn finish(&mut self) -> Result<()> {
        self.start().await?;
        self.wait_until(0).await
    }

    async fn start(&mut self) -> Result<()> {
        self.wait_until(MAX_RUNNING - 1).await?;
        self.running.spawn(deliver(
            self.cluster.clone(),
            self.path.clone(),
            std::mem::take(&mut self.gathered),
        ));
        Ok(())
    }

    async fn wait_until(&mut self, running: usize) -> Result<()> {
        while self.running.len() > running
            && let Some(ended) = self.running.join_next().await
        {
            ended.map_err(|error| Error::Engine(error.to_string()))??;
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Fates {
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    index: Fate,
}

#[derive(Deserialize)]
struct Fate {
    status: u16,
    #[serde(default)]
    error: Value,
}

/// Sends again, after a pause, the records that the cluster had no room for.
async fn deliver(cluster: Arc<Cluster>, path: String, mut records: Records) -> Result<()> {
    let mut pauses = Pauses::default();
    while !records.ends.is_empty() {
        let reply = cluster.insist(&Call::post(path.clone(), &records.lines[..])).await?;
        let Fates { items } = cluster.read(&reply)?;
        if items.len() != records.ends.len() {
            return Err(Error::Engine(format!(
                "{} of {} records were answered",
                items.len(),
                records.ends.len()
            )));
        }
        let (mut again, mut start, mut cause) = (Records::default(), 0, None);
        for (Item { index: fate }, end) in items.into_iter().zip(records.ends) {
            match fate.status {
                200 | 201 | 409 => {}
                404 => return Err(Error::Superseded),
                status if is_passing(status) => {
                    again.lines.extend_from_slice(&records.lines[start..end]);
                    again.ends.push(again.lines.len());
                    cause = Some(fate);
                }
                status => return Err(cluster.failure(status, &fate.error)),
            }
            start = end;
        }
        if let Some(fate) = cause
            && !pauses.pause().await
        {
            return Err(cluster.failure(fate.status, &fate.error));
        }
        records = again;
    }
    Ok(())
}
