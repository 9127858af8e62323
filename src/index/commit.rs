//! What an index records about itself with each commit.

use serde::{Deserialize, Serialize};

use super::error::{Error, Result};
use crate::text::TextSettings;

/// Raised whenever the files, or the words made of a text, change. An older index is rebuilt from SQL.
const FORMAT: u32 = 1;

/// The commands that decide what is indexed. When they change, the index is rebuilt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub text: TextSettings,
    pub drop_menus: bool,
    pub link_text: bool,
    pub file_names: bool,
    pub split_identifiers: bool,
    /// The number of `body`, whose `wf` digit also weighs link text and file names.
    pub body_section: Option<u8>,
    /// The number of the `crosswords` section, under `CrossWords yes`.
    pub crosswords_section: Option<u8>,
}

/// How far an index has followed which database.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    format: u32,
    /// The database's random identity.
    pub database: i64,
    /// The number of the last change that the index holds.
    pub change: i64,
    /// When it was made, in Unix seconds.
    pub time: i64,
    /// The rows of `url` that all may see, with words or without.
    pub public_rows: u64,
    pub settings: Settings,
}

impl Commit {
    /// Of an index that holds nothing yet.
    pub fn empty(database: i64, settings: Settings) -> Self {
        Self { format: FORMAT, database, change: 0, time: 0, public_rows: 0, settings }
    }

    pub fn parse(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let damaged = |error: serde_json::Error| Error::Damaged(error.to_string());
        let commit = serde_json::from_str::<Self>(json);
        let format = commit
            .as_ref()
            .map(|it| it.format)
            .or_else(|_| serde_json::from_str(json).map(|it: Version| it.format));
        match format.map_err(damaged)? {
            FORMAT => commit.map_err(damaged),
            newer if newer > FORMAT => Err(Error::NewerFormat(newer)),
            older => Err(Error::Damaged(format!("format {older} is out of date"))),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("numbers and texts always serialise")
    }
}
