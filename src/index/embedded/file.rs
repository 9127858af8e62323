//! One file of a segment, open for reading.
//!
//! A CGI run reads a few small parts of most files, and a system call that copies one costs a tenth
//! of a page fault. So only large parts come from a mapping, until the file has been read often.

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use tantivy::HasLen;
use tantivy::directory::{FileHandle, FileSlice, OwnedBytes};

use crate::index::error::{Error, Result};

/// Enough for the pieces of the texts, which are read at random: a copy brings them into the cache at once.
const MAX_COPIED_BYTES: usize = 192 << 10;
const MAX_COPIES: u32 = 200;
/// The footers and the list of columns, which tantivy reads in many pieces, lie within so many bytes of the end.
const TAIL_BYTES: usize = 1024;

#[derive(Debug)]
pub struct SegmentFile {
    file: File,
    length: usize,
    tail: OwnedBytes,
    copies: AtomicU32,
    mapped: OnceLock<OwnedBytes>,
    /// Why a read first failed.
    failure: OnceLock<String>,
}

impl SegmentFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = length_of(&file)?;
        let tail = copy(&file, length.saturating_sub(TAIL_BYTES)..length)?;
        Ok(Self {
            file,
            length,
            tail,
            copies: AtomicU32::new(0),
            mapped: OnceLock::new(),
            failure: OnceLock::new(),
        })
    }

    /// Fails if any read has: a table that is read when it is needed then seems empty.
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::Damaged(cause.clone())))
    }

    /// Touching the lost end of a mapped file would kill the process.
    pub fn is_cut_short(&self) -> bool {
        self.mapped.get().is_some() && length_of(&self.file).is_ok_and(|length| length < self.length)
    }

    fn may_copy(&self) -> bool {
        self.copies.load(Ordering::Relaxed) < MAX_COPIES
            && self.copies.fetch_add(1, Ordering::Relaxed) < MAX_COPIES
    }

    #[allow(unsafe_code)]
    fn map(&self) -> io::Result<&OwnedBytes> {
        // SAFETY: a segment's files are written once, and then only deleted.
        let map = unsafe { memmap2::MmapOptions::new().len(self.length).map(&self.file)? };
        Ok(self.mapped.get_or_init(|| OwnedBytes::new(Mapped(map))))
    }
}

impl HasLen for SegmentFile {
    fn len(&self) -> usize {
        self.length
    }
}

impl FileHandle for SegmentFile {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        let tail = self.length - self.tail.len();
        let read = match self.mapped.get() {
            _ if range.start >= tail => Ok(self.tail.slice(range.start - tail..range.end - tail)),
            _ if range.len() <= MAX_COPIED_BYTES && self.may_copy() => copy(&self.file, range),
            Some(mapped) => Ok(mapped.slice(range)),
            None if !length_of(&self.file).is_ok_and(|length| length >= self.length) => {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
            None => self.map().map(|mapped| mapped.slice(range)),
        };
        read.inspect_err(|error| _ = self.failure.set(error.to_string()))
    }
}

/// A part of a file, at a place that a damaged index may have wrong.
pub fn read(file: &FileSlice, range: Range<usize>) -> Result<OwnedBytes> {
    if range.start > range.end || range.end > file.len() {
        return Err(Error::Damaged("a part of a file is cut off".into()));
    }
    Ok(file.read_bytes_slice(range)?)
}

/// A table that is read when it is first needed. One that can't be read is empty, and its file knows.
pub struct Lazy(FileSlice, OnceLock<OwnedBytes>);

impl Lazy {
    pub fn new(part: FileSlice) -> Self {
        Self(part, OnceLock::new())
    }
}

impl Deref for Lazy {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.1.get_or_init(|| self.0.read_bytes().unwrap_or_else(|_| OwnedBytes::empty()))
    }
}

fn length_of(file: &File) -> io::Result<usize> {
    Ok(rustix::fs::fstat(file)?.st_size as usize)
}

fn copy(file: &File, range: Range<usize>) -> io::Result<OwnedBytes> {
    let mut bytes = vec![0; range.len()];
    file.read_exact_at(&mut bytes, range.start as u64)?;
    Ok(OwnedBytes::new(bytes))
}

struct Mapped(memmap2::Mmap);

impl Deref for Mapped {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

// SAFETY: moving a mapping's handle doesn't move its bytes.
#[allow(unsafe_code)]
unsafe impl stable_deref_trait::StableDeref for Mapped {}
