//! The index's folder, as tantivy's writer sees it.
//!
//! It differs from tantivy's own so that a search needs only read access: `meta.json` gets the
//! usual mode rather than 0600, and readers take no lock (see `read::snapshot`).

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    Directory, DirectoryLock, FileHandle, Lock, MmapDirectory, WatchCallback, WatchHandle, WritePtr,
};

use crate::index::error::{Error, Result};

/// Lists the segments of the latest commit. It is replaced, never rewritten.
pub const META_FILE: &str = "meta.json";
/// tantivy's list of the files that it may delete.
const MANAGED_FILE: &str = ".managed.json";
const WRITE_BYTES: usize = 2 << 20;

#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    files: MmapDirectory,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| Error::Folder { folder: path.to_owned(), source: io::Error::other(error) };
        Ok(Self { path: path.to_owned(), files: MmapDirectory::open(path).map_err(failed)? })
    }

    /// The files of all segments, those that a crash left behind included.
    pub fn segment_files(&self) -> io::Result<Vec<String>> {
        let is_segment_id = |id: &str| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut names = Vec::new();
        for file in fs::read_dir(&self.path)? {
            let name = file?.file_name().into_string().unwrap_or_default();
            if name.split_once('.').is_some_and(|(id, _)| is_segment_id(id)) {
                names.push(name);
            }
        }
        Ok(names)
    }
}

/// Replaces a file in one step that outlasts a power cut. Only the holder of the writer's lock calls it.
pub fn replace_file(path: &Path, data: &[u8]) -> io::Result<()> {
    let draft = path.with_extension("draft");
    let mut file = File::create(&draft)?;
    file.write_all(data)?;
    file.sync_data()?;
    fs::rename(draft, path)
}

impl Directory for Folder {
    fn atomic_read(&self, path: &Path) -> std::result::Result<Vec<u8>, OpenReadError> {
        if path != Path::new(MANAGED_FILE) {
            return self.files.atomic_read(path);
        }
        // Listing the folder spares a synced write for each new file.
        let listed = self.segment_files().and_then(|names| Ok(serde_json::to_vec(&names)?));
        listed.map_err(|error| OpenReadError::wrap_io_error(error, path.to_owned()))
    }

    fn atomic_write(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        if path == Path::new(MANAGED_FILE) { Ok(()) } else { replace_file(&self.path.join(path), data) }
    }

    /// `Writer` holds its own lock, which waits where tantivy's would fail.
    fn acquire_lock(&self, _: &Lock) -> std::result::Result<DirectoryLock, LockError> {
        Ok(Box::new(()).into())
    }

    fn get_file_handle(&self, path: &Path) -> std::result::Result<Arc<dyn FileHandle>, OpenReadError> {
        self.files.get_file_handle(path)
    }

    fn delete(&self, path: &Path) -> std::result::Result<(), DeleteError> {
        self.files.delete(path)
    }

    fn exists(&self, path: &Path) -> std::result::Result<bool, OpenReadError> {
        self.files.exists(path)
    }

    fn open_write(&self, path: &Path) -> std::result::Result<WritePtr, OpenWriteError> {
        // Large writes leave large pages in the system's cache, which a CGI run maps with fewer faults.
        let (file, _) = self.files.open_write(path)?.into_parts();
        Ok(WritePtr::with_capacity(WRITE_BYTES, file))
    }

    fn sync_directory(&self) -> io::Result<()> {
        self.files.sync_directory()
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
