//! What OpenSearch answers to a search.

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub status: u16,
    pub error: Value,
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
    hits: Hits,
    pub aggregations: Value,
}

#[derive(Default, Deserialize)]
struct Shards {
    total: u32,
    successful: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hits {
    total: Total,
    hits: Vec<Row>,
}

#[derive(Default, Deserialize)]
struct Total {
    value: u64,
}

/// A hit, with the fields that were asked for.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Row {
    #[serde(rename = "_score")]
    pub score: Option<f32>,
    fields: Map<String, Value>,
}

impl Answer {
    /// A shard that no node has counts as neither successful nor failed.
    pub fn is_partial(&self) -> bool {
        self.timed_out || self.shards.successful < self.shards.total
    }

    pub fn total(&self) -> u64 {
        self.hits.total.value
    }

    pub fn rows(self) -> Vec<Row> {
        self.hits.hits
    }
}

impl Row {
    pub fn number(&self, field: &str) -> i64 {
        self.fields.get(field).and_then(|values| values[0].as_i64()).unwrap_or_default()
    }

    pub fn text(&self, field: &str) -> &str {
        self.fields.get(field).and_then(|values| values[0].as_str()).unwrap_or_default()
    }
}

/// The keys and counts of a `terms` aggregation.
pub fn buckets(aggregation: &Value) -> impl Iterator<Item = (&Value, usize)> {
    let buckets = aggregation["buckets"].as_array().into_iter().flatten();
    buckets.map(|bucket| (&bucket["key"], bucket["doc_count"].as_u64().unwrap_or_default() as usize))
}
