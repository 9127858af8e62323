//! The folder of best bets and synonyms that `search.htm` includes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{Error, Result, TEMPLATE, template_commands};
use crate::config::{Config, TrackQuery};
use crate::store::counted_form;
use crate::text::Analyzer;

const FOLDER: &str = "panel/search";

/// The best bets and synonyms of a set-up. Each change replaces a file in one step, and a running
/// `search-cgi` follows it by itself.
pub struct Tuning {
    dir: PathBuf,
    /// The commands of `search.htm`, when this was opened.
    pub(super) template: Config,
}

impl Tuning {
    /// `dir` is the folder of `search.htm`.
    pub fn open(dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().map_err(Error::file(dir))?;
        Ok(Self { template: template_commands(&dir)?, dir })
    }

    /// Why nothing can be added, if that is so.
    pub fn obstacle(&self) -> Option<String> {
        let is_read = self.template.included_patterns.contains(&self.file("*.conf"));
        let template = self.dir.join(TEMPLATE);
        let advice = "add this line to its <!--variables block";
        (!is_read).then(|| {
            format!("{} doesn't read these files yet; {advice}: Include {FOLDER}/*.conf", template.display())
        })
    }

    /// Whether the public page records what is searched for.
    pub fn records_queries(&self) -> bool {
        self.template.search.track_query != TrackQuery::No
            || self.template.databases.iter().any(|address| address.track_query)
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.dir.join(FOLDER).join(name)
    }

    /// Others wait to change the files until the answer is dropped.
    pub(super) fn take_turn(&self) -> Result<File> {
        if let Some(obstacle) = self.obstacle() {
            return Err(Error::Refused(obstacle));
        }
        let folder = self.dir.join(FOLDER);
        let turn = fs::create_dir_all(&folder).and_then(|()| File::open(&folder));
        turn.and_then(|turn| turn.lock().map(|()| turn)).map_err(Error::file(&folder))
    }
}

/// A query as the files keep it: as the reports count it, and without quotation marks.
pub(super) fn plain_query(text: &str) -> String {
    counted_form(&text.replace('"', " "))
}

/// The same, for one that must have a word.
pub(super) fn worded_query(text: &str) -> Result<String> {
    let query = plain_query(text);
    match Analyzer::default().split(&query).is_empty() {
        true => Err(Error::Refused(format!("“{query}” has no word to search for"))),
        false => Ok(query),
    }
}

pub(super) fn edited_by_hand(path: &Path) -> Error {
    Error::Refused(format!("{} was edited by hand; make this change there too", path.display()))
}
