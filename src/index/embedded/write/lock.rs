//! The right to write in an index's folder. Its holder clears away what no commit uses.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tantivy::index::{SegmentComponent, SegmentMeta};

use crate::index::embedded::folder::{Folder, META_FILE};
use crate::index::error::{Error, Result};

const LOCK_FILE: &str = "writer.lock";

pub struct Lock {
    path: PathBuf,
    pub folder: Folder,
    _file: File,
}

impl Lock {
    /// Waits for any other writer.
    pub fn take(path: &Path) -> Result<Self> {
        let lock = || {
            fs::create_dir_all(path)?;
            let file = File::create(path.join(LOCK_FILE))?;
            file.lock().map(|()| file)
        };
        let file = lock().map_err(|source| Error::Folder { folder: path.to_owned(), source })?;
        Ok(Self { path: path.to_owned(), folder: Folder::open(path)?, _file: file })
    }

    /// The files of a write that failed would keep a full disk full. And its list of deletions has the
    /// name that the next attempt needs, which tantivy refuses to overwrite.
    pub fn remove_leftovers(&self) -> Result<()> {
        let segments = match self.path.join(META_FILE).try_exists()? {
            true => tantivy::Index::open(self.folder.clone())?.searchable_segment_metas()?,
            false => Vec::new(),
        };
        for name in self.folder.segment_files()? {
            if !segments.iter().any(|segment| is_part_of(segment, &name)) {
                fs::remove_file(self.path.join(name))?;
            }
        }
        Ok(())
    }
}

fn is_part_of(segment: &SegmentMeta, file: &str) -> bool {
    if file.ends_with(".del") {
        segment.relative_path(SegmentComponent::Delete) == Path::new(file)
    } else {
        file.starts_with(&segment.id().uuid_string())
    }
}

/// Held while an index is changed, so that it is tidy however that ends.
pub struct Tidying(pub Lock);

impl Drop for Tidying {
    fn drop(&mut self) {
        // The next writer tries again, and reports a failure.
        let _ = self.0.remove_leftovers();
    }
}
