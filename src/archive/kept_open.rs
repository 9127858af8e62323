//! Indexes that stay open from one page of the panel to the next, since opening a large one costs more
//! than most pages do.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use crate::config::{Config, DbAddr, Origin};

/// How many sets of databases have theirs kept.
const MAX_KEPT: usize = 8;

/// What was opened for each configuration. Whoever finds it lent out opens another.
pub struct KeptOpen<T>(Mutex<Vec<(Basis, T)>>);

/// All that it was opened from.
#[derive(PartialEq)]
struct Basis {
    databases: Vec<DbAddr>,
    commands: Vec<Origin>,
    /// The folders of the indexes are among them, so that one which was deleted doesn't go on answering.
    files: Vec<(PathBuf, Option<(SystemTime, u64)>)>,
}

impl<T> Default for KeptOpen<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> KeptOpen<T> {
    /// `work` gets what was kept for the configuration, if that still holds, and leaves what is to be kept.
    pub fn lend<R>(&self, config: &Config, work: impl FnOnce(&mut Option<T>) -> R) -> R {
        let basis = Basis::of(config);
        let earlier = self.all().extract_if(.., |(other, _)| other.databases == basis.databases).last();
        let mut opened = earlier.filter(|(other, _)| *other == basis).map(|(_, opened)| opened);
        let result = work(&mut opened);
        let mut all = self.all();
        all.splice(..0, opened.map(|opened| (basis, opened)));
        all.truncate(MAX_KEPT);
        result
    }

    fn all(&self) -> MutexGuard<'_, Vec<(Basis, T)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Basis {
    fn of(config: &Config) -> Self {
        let indexes = config.databases.iter().map(|address| address.index_dir(&config.var_dir));
        let stamped = |path: PathBuf| {
            let stamp = path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
            (path, stamp)
        };
        Self {
            databases: config.databases.clone(),
            commands: config.statements.iter().map(|statement| statement.origin.clone()).collect(),
            files: config.files.iter().cloned().chain(indexes).map(stamped).collect(),
        }
    }
}
