//! One commit of the index, opened for reading.

use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use tantivy::DocId;
use tantivy::fieldnorm::FieldNormReader;

use super::segment::{Listed, Segment};
use super::view::Screens;
use crate::index::commit::Commit;
use crate::index::embedded::file::SegmentFile;
use crate::index::embedded::folder::META_FILE;
use crate::index::embedded::schema::Number;
use crate::index::error::{Error, Result};
use crate::index::ranking::scoring::{LengthEffect, SlotSize};
use crate::index::term::Slot;
use crate::text::Analyzer;

/// Tells one `meta.json` from the next.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp([i64; 4]);

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self([file.ino() as i64, file.len() as i64, file.mtime(), file.mtime_nsec()])
    }

    fn is_current(self, folder: &Path) -> bool {
        folder.join(META_FILE).metadata().is_ok_and(|file| Self::of(&file) == self)
    }
}

/// What a reader needs of `meta.json`.
#[derive(Deserialize)]
struct Meta {
    #[serde(default)]
    segments: Vec<Listed>,
    payload: Option<String>,
}

pub struct Snapshot {
    stamp: Stamp,
    pub commit: Commit,
    pub analyzer: Arc<Analyzer>,
    /// Their documents are numbered through, in this order.
    pub segments: Vec<Segment>,
    /// One more than the highest of those numbers.
    pub span: usize,
    /// The documents that are not deleted.
    pub live: u64,
    pub screens: Screens,
    norms: Vec<(Slot, SlotSize, OnceLock<Box<LengthNorm>>)>,
}

impl Snapshot {
    /// Takes no lock. The writer deletes a commit's files only after it has replaced `meta.json`,
    /// so all that was opened is whole if that file is still the same afterwards.
    pub fn open(folder: &Path) -> Result<Self> {
        let unreadable = |source: std::io::Error| match source.kind() {
            ErrorKind::NotFound => Error::Missing,
            _ => Error::Folder { folder: folder.to_owned(), source },
        };
        loop {
            let mut file = File::open(folder.join(META_FILE)).map_err(unreadable)?;
            let metadata = file.metadata()?;
            let (stamp, mut meta) = (Stamp::of(&metadata), vec![0; metadata.len() as usize]);
            file.read_exact(&mut meta)?;
            let snapshot = Self::open_commit(folder, &meta, stamp);
            if stamp.is_current(folder) {
                return snapshot;
            }
        }
    }

    fn open_commit(folder: &Path, file: &[u8], stamp: Stamp) -> Result<Self> {
        let damaged = |error: serde_json::Error| Error::Damaged(error.to_string());
        let meta: Meta = serde_json::from_slice(file).map_err(damaged)?;
        let commit = Commit::parse(meta.payload.as_deref().ok_or(Error::Missing)?)?;
        let (mut segments, mut span) = (Vec::new(), 0);
        let mut norms = Vec::<(Slot, SlotSize, _)>::new();
        for listed in meta.segments {
            let segment = Segment::open(folder, &listed, span)?;
            for &(slot, size) in &segment.tables.summary.slots {
                let at = norms.binary_search_by_key(&slot, |norm| norm.0).unwrap_or_else(|at| {
                    norms.insert(at, (slot, SlotSize::default(), OnceLock::new()));
                    at
                });
                let sum = &mut norms[at].1;
                sum.words += size.words;
                sum.documents += size.documents;
            }
            span = segment.numbers.end;
            segments.push(segment);
        }
        Ok(Self {
            stamp,
            analyzer: Arc::new(Analyzer::new(&commit.settings.text)),
            commit,
            screens: Screens::default(),
            live: u64::from(span) - segments.iter().map(|it| it.deleted.count_ones(..) as u64).sum::<u64>(),
            segments,
            span: span as usize,
            norms,
        })
    }

    fn files(&self) -> impl Iterator<Item = &Arc<SegmentFile>> {
        self.segments.iter().flat_map(|segment| &segment.files)
    }

    /// Fails if anything so far could not be read.
    pub fn check(&self) -> Result<()> {
        self.files().try_for_each(|file| file.check())
    }

    pub fn is_spoilt(&self) -> bool {
        self.check().is_err() || self.files().any(|file| file.is_cut_short())
    }

    pub fn is_current(&self, folder: &Path) -> bool {
        self.stamp.is_current(folder)
    }

    pub fn length_norm(&self, slot: Slot) -> &LengthNorm {
        match self.norms.binary_search_by_key(&slot, |norm| norm.0).map(|at| &self.norms[at]) {
            Ok((_, size, norm)) => {
                norm.get_or_init(|| LengthNorm::new(LengthEffect::new(slot.kind, *size)).into())
            }
            Err(_) => &LengthNorm::NONE,
        }
    }

    /// A document's segment, and its number there.
    pub fn locate(&self, number: u32) -> (&Segment, DocId) {
        let segment = &self.segments[self.segments.partition_point(|segment| segment.numbers.end <= number)];
        (segment, number - segment.numbers.start)
    }

    /// Splits ascending document numbers by segment.
    pub fn by_segment<'a>(&'a self, numbers: &'a [u32]) -> impl Iterator<Item = (&'a Segment, &'a [u32])> {
        let parts = self.segments.iter().map(|segment| (segment, segment.own(numbers)));
        parts.filter(|(_, numbers)| !numbers.is_empty())
    }

    /// One column's values for ascending document numbers.
    pub fn numbers(&self, column: Number, documents: &[u32]) -> Result<Vec<i64>> {
        let mut values = Vec::with_capacity(documents.len());
        for (segment, documents) in self.by_segment(documents) {
            let column = segment.column(column)?;
            values.extend(documents.iter().map(|number| column.get_val(number - segment.numbers.start)));
        }
        Ok(values)
    }

    pub fn number(&self, column: Number, document: u32) -> Result<i64> {
        let (segment, doc) = self.locate(document);
        Ok(segment.column(column)?.get_val(doc))
    }
}

/// What a count is multiplied by, for each one-byte code of a slot's length.
pub struct LengthNorm([f32; 256]);

impl LengthNorm {
    const NONE: Self = Self([1.0; 256]);

    fn new(effect: LengthEffect) -> Self {
        Self(std::array::from_fn(|code| effect.of(FieldNormReader::id_to_fieldnorm(code as u8))))
    }

    /// Whether all lengths are alike to it.
    pub fn is_flat(&self) -> bool {
        self.0[0] == self.0[255]
    }

    #[inline]
    pub fn of(&self, code: u8) -> f32 {
        self.0[usize::from(code)]
    }
}
