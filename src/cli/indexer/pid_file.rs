//! The file that keeps two `indexer -b` apart.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::cli::{Error, Result};

/// It is the lock that counts, not the number in the file, so a dead process blocks nobody.
pub(super) struct PidFile {
    path: PathBuf,
    _locked: File,
}

impl PidFile {
    pub fn hold(var_dir: &Path) -> Result<Self> {
        let path = var_dir.join("indexer.pid");
        match fs::create_dir_all(var_dir).and_then(|()| lock(&path)).map_err(Error::file(&path))? {
            Some(locked) => Ok(Self { path, _locked: locked }),
            None => Err(Error::Running(path)),
        }
    }
}

fn lock(path: &Path) -> io::Result<Option<File>> {
    loop {
        let mut file = File::options().create(true).append(true).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            other => other?,
        }
        // The last holder may have removed the file between the opening and the locking.
        if file.metadata()?.nlink() > 0 {
            file.set_len(0)?;
            writeln!(file, "{}", std::process::id())?;
            return Ok(Some(file));
        }
    }
}

impl Drop for PidFile {
    fn drop(&mut self) {
        // A file that stays behind does no harm.
        let _ = fs::remove_file(&self.path);
    }
}
