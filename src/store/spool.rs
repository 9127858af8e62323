//! The folder in which a front end leaves searches for the indexer or the panel to import.
//!
//! Its owner is the web server's user and its group the indexer's. Nobody else may look into it.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::sql::Access;
use super::{Error, PAGE, Result, Store, Tracked, tracking};
use crate::config::DbAddr;

/// A larger file replaces the one before it, so the newest searches stay and the disk can't fill.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// One search in so many looks at the file's size; the others only open and append.
const SIZE_CHECK_ODDS: usize = 64;

/// Others may write in the folder: no link is followed, and no pipe is waited for.
const PLAIN_FILE: i32 = libc::O_NOFOLLOW | libc::O_NONBLOCK;

/// The extension of a file that is being imported.
const TAKEN: &str = "taken";

/// With the set-group-ID bit, by which the files get the folder's group.
const FOLDER_MODE: u32 = 0o2770;
const FILE_MODE: u32 = 0o640;

/// Where a database's searches wait. The front end's user must be able to write in it.
pub fn spool_dir(address: &DbAddr, var_dir: &Path) -> PathBuf {
    address.index_dir(var_dir).with_extension("spool")
}

/// Makes the folder, unless it is there.
pub fn create_spool(dir: &Path) -> io::Result<()> {
    dir.parent().map_or(Ok(()), fs::create_dir_all)?;
    match DirBuilder::new().mode(FOLDER_MODE).create(dir) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        made => made.and_then(|()| fs::set_permissions(dir, Permissions::from_mode(FOLDER_MODE))),
    }
}

/// Appends a line of JSON for each, with one write.
pub(super) fn append(dir: &Path, queries: &[Tracked]) -> io::Result<()> {
    let mut lines = Vec::with_capacity(128 * queries.len());
    for query in queries {
        serde_json::to_writer(&mut lines, query)?;
        lines.push(b'\n');
    }
    let mut options = OpenOptions::new();
    options.append(true).create(true).mode(FILE_MODE).custom_flags(PLAIN_FILE);
    let mut path = dir.join("searches.jsonl");
    let mut file = options.open(&path).or_else(|error| {
        match error.kind() {
            ErrorKind::NotFound => create_spool(dir)?,
            // The usual file is another user's.
            _ => path.set_file_name(format!("{}.jsonl", rustix::process::geteuid().as_raw())),
        }
        options.open(&path)
    })?;
    file.write_all(&lines)?;
    if fastrand::usize(..SIZE_CHECK_ODDS) < queries.len() && file.metadata()?.len() > MAX_FILE_BYTES {
        fs::rename(&path, path.with_extension("old"))?;
    }
    Ok(())
}

impl Store {
    /// A file that can't be read is only reported: the log must not hold up the index.
    pub(super) async fn import_spool(&self) -> Result<()> {
        let Ok(entries) = fs::read_dir(spool_dir(self.address(), self.var_dir())) else { return Ok(()) };
        for path in entries.flatten().map(|entry| entry.path()).collect::<Vec<_>>() {
            match self.import_file(&path).await {
                Err(Error::Io(cause)) if cause.kind() == ErrorKind::NotFound => {}
                Err(Error::Io(cause)) => tracing::warn!("{}: queries not imported: {cause}", path.display()),
                result => result?,
            }
        }
        Ok(())
    }

    /// Imports the spool of a store that only reads, through a connection that may write.
    pub async fn send_spool(&self) -> Result<()> {
        if fs::read_dir(spool_dir(self.address(), self.var_dir())).is_ok_and(|mut it| it.next().is_some()) {
            Self::open(self.address(), self.var_dir(), Access::Write).await?.import_spool().await?;
        }
        Ok(())
    }

    /// The file goes only once its searches are committed, so a failure loses none.
    async fn import_file(&self, path: &Path) -> Result<()> {
        let open = |path: &Path| File::options().read(true).custom_flags(PLAIN_FILE).open(path);
        // One that can't be read keeps its name, and so its bound.
        open(path)?;
        let mut taken = path.to_owned();
        if path.extension() != Some(TAKEN.as_ref()) {
            // Under a new name, so that the front end starts another file.
            taken.set_file_name(format!("{:016x}.{TAKEN}", fastrand::u64(..)));
            fs::rename(path, &taken)?;
        }
        let file = open(&taken)?;
        // Another importer has it, or is done with it.
        if file.try_lock().is_err() || file.metadata()?.nlink() == 0 {
            return Ok(());
        }
        let mut transaction = self.begin().await?;
        let mut queries = Vec::new();
        for line in BufReader::new(&file).split(b'\n') {
            queries.extend(serde_json::from_slice::<Tracked>(&line?).ok());
            if queries.len() == PAGE {
                tracking::insert(&mut transaction, &std::mem::take(&mut queries)).await?;
            }
        }
        tracking::insert(&mut transaction, &queries).await?;
        transaction.commit().await?;
        Ok(fs::remove_file(taken)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spool_that_nobody_imports_stays_bounded_and_private() {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path().join("poisk.db.spool");
        let query = [Tracked { words: "heron ".repeat(1000), ..Tracked::default() }];
        fastrand::seed(1);
        (0..10_000).for_each(|_| append(&dir, &query).unwrap());
        let files: Vec<_> = fs::read_dir(&dir).unwrap().map(|it| it.unwrap().metadata().unwrap()).collect();
        assert_eq!(files.len(), 2);
        assert!(files.iter().all(|file| file.len() < MAX_FILE_BYTES * 5 / 4));
        assert!(files.iter().chain([&dir.metadata().unwrap()]).all(|it| it.permissions().mode() & 0o7 == 0));
    }
}
