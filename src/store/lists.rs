//! The named lists of `indexer.conf`. Each is a file beside the index, so that a search that uses one
//! opens no SQL: pairs of little-endian 64-bit numbers, an id and its score or place.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use futures_util::TryStreamExt;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::sql::{Access, Connection, values};
use super::{Error, Result, Store};
use crate::config::{DbAddr, ListKind, NamedList};
use crate::text::Wildcard;

pub fn dir(address: &DbAddr, var_dir: &Path) -> PathBuf {
    address.index_dir(var_dir).with_extension("lists")
}

impl Store {
    pub async fn rewrite_lists(&self, lists: &[NamedList]) -> Result<()> {
        let dir = dir(self.address(), self.var_dir());
        let (mut files, mut limits) = (Vec::new(), Vec::new());
        for list in lists {
            let entries = select(self.address(), list).await.map_err(|error| error.at(&list.origin))?;
            let file =
                dir.join(format!("{:?}-{}", list.kind, utf8_percent_encode(&list.name, NON_ALPHANUMERIC)));
            write(&dir, &file, &entries).map_err(Error::file(&file))?;
            files.push(file);
            if list.kind == ListKind::Limit {
                limits.extend(entries.iter().flat_map(|&(id, _)| values![&list.name, id]));
            }
        }
        keep_only(&dir, &files)?;
        if self.is_read_only() {
            return Ok(());
        }
        // `indexer --fl` finds them here.
        let mut transaction = self.begin().await?;
        transaction.query("DELETE FROM poisk_limit", &[]).await?;
        transaction.insert("poisk_limit", "name, url_id", &limits).await?;
        transaction.commit().await
    }
}

async fn select(address: &DbAddr, list: &NamedList) -> Result<Vec<(i64, i64)>> {
    let mut connection = Connection::open(address, Access::Read).await?;
    let mut entries = Vec::new();
    let mut results = connection.stream(&list.sql);
    while let Some(row) = results.try_next().await? {
        let Some(row) = row else { continue };
        let Ok(id) = row.text(0)?.parse() else { continue };
        let value = match list.kind {
            ListKind::Limit | ListKind::UserOrder => entries.len() as i64,
            ListKind::UserScore | ListKind::UserSiteScore => {
                row.text(1)?.parse::<f64>().unwrap_or(0.0) as i64
            }
        };
        entries.push((id, value));
    }
    drop(results);
    connection.close().await;
    Ok(entries)
}

/// Replaces the file at once, so that no search sees half of it.
fn write(dir: &Path, file: &Path, entries: &[(i64, i64)]) -> std::io::Result<()> {
    let bytes: Vec<u8> =
        entries.iter().flat_map(|&(id, value)| [id, value]).flat_map(i64::to_le_bytes).collect();
    let draft = dir.join(format!(".{}", std::process::id()));
    fs::create_dir_all(dir)?;
    fs::write(&draft, bytes)?;
    fs::rename(draft, file)
}

/// The files of the lists in `dir`, which need not exist.
fn files(dir: &Path) -> Result<Vec<(String, PathBuf)>> {
    let entries = match fs::read_dir(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => {
            entries.and_then(Iterator::collect::<std::io::Result<Vec<_>>>).map_err(Error::file(dir))?
        }
    };
    let named = entries.iter().map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    Ok(named.filter(|(name, _)| !name.starts_with('.')).collect())
}

pub fn keep_only(dir: &Path, kept: &[PathBuf]) -> Result<()> {
    for (_, file) in files(dir)?.iter().filter(|(_, file)| !kept.contains(file)) {
        fs::remove_file(file).map_err(Error::file(file))?;
    }
    // It stays unless it is empty.
    let _ = fs::remove_dir(dir);
    Ok(())
}

/// The entries of the list of that name, in any letter case; for a `Limit`, of all that the name
/// matches as a pattern. `None` if there is no such list.
pub fn read(dir: &Path, kind: ListKind, name: &str) -> Result<Option<Vec<(i64, i64)>>> {
    let (prefix, pattern) = (format!("{kind:?}-"), Wildcard::like(name));
    let mut entries: Option<Vec<_>> = None;
    for (file_name, file) in files(dir)? {
        let Some(own_name) = file_name.strip_prefix(&prefix) else { continue };
        let own_name = percent_decode_str(own_name).decode_utf8_lossy();
        if own_name.eq_ignore_ascii_case(name) || kind == ListKind::Limit && pattern.matches(&own_name) {
            let bytes = fs::read(&file).map_err(Error::file(&file))?;
            let pairs = bytes.as_chunks::<8>().0.as_chunks::<2>().0.iter();
            entries
                .get_or_insert_default()
                .extend(pairs.map(|pair| <(i64, i64)>::from(pair.map(i64::from_le_bytes))));
        }
    }
    Ok(entries)
}
