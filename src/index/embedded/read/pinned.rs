//! The index's folder as tantivy's reader sees it: one commit, read-only.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{Directory, FileHandle, WatchCallback, WatchHandle, WritePtr};

use crate::index::embedded::file::SegmentFile;
use crate::index::embedded::folder::META_FILE;

#[derive(Clone, Debug)]
pub struct Pinned(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    folder: PathBuf,
    meta: Vec<u8>,
    opened: Mutex<Vec<Arc<SegmentFile>>>,
}

impl Pinned {
    /// `meta` is the commit's `meta.json`.
    pub fn new(folder: &Path, meta: Vec<u8>) -> Self {
        Self(Arc::new(Shared { folder: folder.to_owned(), meta, opened: Mutex::default() }))
    }

    /// Those opened so far.
    pub fn into_files(self) -> Vec<Arc<SegmentFile>> {
        std::mem::take(&mut self.0.opened.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn read_only() -> io::Error {
    io::ErrorKind::ReadOnlyFilesystem.into()
}

impl Directory for Pinned {
    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        let is_meta = path.as_os_str() == META_FILE;
        is_meta.then(|| self.0.meta.clone()).ok_or_else(|| OpenReadError::FileDoesNotExist(path.to_owned()))
    }

    /// Never says `FileDoesNotExist`, on which tantivy would take lost positions for none.
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        let path = self.0.folder.join(path);
        let file =
            Arc::new(SegmentFile::open(&path).map_err(|error| OpenReadError::wrap_io_error(error, path))?);
        self.0.opened.lock().unwrap_or_else(PoisonError::into_inner).push(file.clone());
        Ok(file)
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.0.folder.join(path).exists())
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::IoError { io_error: read_only().into(), filepath: path.to_owned() })
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(read_only(), path.to_owned()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Err(read_only())
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
