//! What is kept about an index as a whole.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cluster::{Cluster, Reply};
use crate::index::commit::Commit;
use crate::index::error::{Error, Result};
use crate::index::ranking::scoring::SlotSize;
use crate::index::term::Slot;

#[derive(Clone)]
pub struct State {
    pub commit: Commit,
    /// The index that has the documents.
    pub generation: String,
    pub shards: u32,
    pub summary: Summary,
}

/// Of all the documents that a generation has ever had, replaced ones too.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Summary {
    pub slots: Vec<(Slot, SlotSize)>,
    /// As `schema::language` names them.
    pub languages: Vec<String>,
    /// Some `Access` rule names a user or group, and some names a group.
    pub has_restricted: bool,
    pub has_groups: bool,
}

impl Summary {
    pub fn size(&self, slot: Slot) -> Option<SlotSize> {
        self.slots.iter().find(|(known, _)| *known == slot).map(|&(_, size)| size)
    }

    pub fn add(&mut self, other: &Self) {
        for &(slot, size) in &other.slots {
            match self.slots.iter_mut().find(|(known, _)| *known == slot) {
                Some((_, sum)) => {
                    sum.words += size.words;
                    sum.documents += size.documents;
                }
                None => self.slots.push((slot, size)),
            }
        }
        for language in &other.languages {
            if !self.languages.contains(language) {
                self.languages.push(language.clone());
            }
        }
        self.has_restricted |= other.has_restricted;
        self.has_groups |= other.has_groups;
    }
}

/// The path of a document in the state's index.
pub fn path(cluster: &Cluster, document: &str) -> String {
    format!("{}.state/_doc/{document}", cluster.address.name)
}

impl State {
    pub const DOCUMENT: &str = "commit";

    /// From the reply to a request for it; with the condition for replacing just this version.
    pub fn read(cluster: &Cluster, reply: &Reply) -> Result<(Self, String)> {
        if reply.status == 404 {
            return Err(Error::Missing);
        }
        let document: Value = cluster.read(reply)?;
        let source = &document["_source"];
        // It comes first, since it tells a newer format from a damaged one.
        let commit = Commit::parse(source["commit"].as_str().unwrap_or_default())?;
        let (generation, shards, summary) =
            Deserialize::deserialize(&source["index"]).map_err(|error| Error::Damaged(error.to_string()))?;
        let condition =
            format!("if_seq_no={}&if_primary_term={}", document["_seq_no"], document["_primary_term"]);
        Ok((Self { commit, generation, shards, summary }, condition))
    }

    pub fn to_json(&self) -> Value {
        json!({ "commit": self.commit.to_json(), "index": [self.generation, self.shards, self.summary] })
    }
}
