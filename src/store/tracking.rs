//! The query log: the tables `qtrack` and `qinfo`, and the spool folder of a front end that can't write them.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::sql::{Connection, values};
use super::{Error, Result, Store};
use crate::config::DbAddr;

/// A spool file takes no more than this, so that visitors can't fill the disk.
const MAX_SPOOL_BYTES: u64 = 1 << 30;

/// Others may write in the folder: no link is followed, and no pipe is waited for.
const PLAIN_FILE: i32 = libc::O_NOFOLLOW | libc::O_NONBLOCK;

/// One search, for the log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracked {
    pub ip: String,
    /// `q` as typed.
    pub words: String,
    pub time: i64,
    pub milliseconds: u64,
    pub found: u64,
    pub parameters: Vec<(String, String)>,
}

/// Where queries wait for the indexer. The front end's user must be able to write in it.
pub fn spool_dir(address: &DbAddr, var_dir: &Path) -> PathBuf {
    address.index_dir(var_dir).with_extension("spool")
}

pub(super) async fn insert(connection: &mut Connection, query: &Tracked) -> Result<()> {
    let row = values![&query.ip, &query.words, query.time, query.milliseconds, query.found];
    connection.insert("qtrack", "ip, qwords, qtime, wtime, found", &row).await?;
    let id = connection.number(connection.dialect().last_key(), &[]).await?;
    let rows: Vec<_> = query.parameters.iter().flat_map(|(name, value)| values![id, name, value]).collect();
    connection.insert("qinfo", "q_id, name, value", &rows).await
}

/// Appends a line of JSON to this user's file.
pub(super) fn spool(dir: &Path, query: &Tracked) -> io::Result<()> {
    let mut line = serde_json::to_vec(query)?;
    line.push(b'\n');
    fs::create_dir_all(dir)?;
    let path = dir.join(format!("{}.jsonl", rustix::process::geteuid().as_raw()));
    let mut file = OpenOptions::new().append(true).create(true).custom_flags(PLAIN_FILE).open(path)?;
    if file.metadata()?.len() > MAX_SPOOL_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    file.write_all(&line)
}

impl Store {
    /// A file that can't be read is only reported: the log must not hold up the index.
    pub(super) async fn import_spool(&self) -> Result<()> {
        let Ok(entries) = fs::read_dir(spool_dir(self.address(), self.var_dir())) else { return Ok(()) };
        for path in entries.flatten().map(|entry| entry.path()).collect::<Vec<_>>() {
            match self.import_queries(&path).await {
                Err(Error::Io(cause)) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(Error::Io(cause)) => tracing::warn!("{}: queries not imported: {cause}", path.display()),
                result => result?,
            }
        }
        Ok(())
    }

    async fn import_queries(&self, path: &Path) -> Result<()> {
        let mut transaction = self.begin().await?;
        // Under a new name, so that the front end starts another file.
        let taken = path.with_file_name(format!("{:016x}.taken", fastrand::u64(..)));
        fs::rename(path, &taken)?;
        let file = File::options().read(true).custom_flags(PLAIN_FILE).open(&taken)?;
        for line in BufReader::new(file).split(b'\n') {
            if let Ok(query) = serde_json::from_slice(&line?) {
                insert(&mut transaction, &query).await?;
            }
        }
        fs::remove_file(taken)?;
        transaction.commit().await
    }
}
