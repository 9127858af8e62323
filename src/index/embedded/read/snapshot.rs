//! One commit of the index, opened for reading.

use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::Deserialize;
use tantivy::columnar::{ColumnValues, StrColumn};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::index::SegmentId;
use tantivy::{DocId, InvertedIndexReader, SegmentReader};

use super::pinned::Pinned;
use super::view::Screens;
use crate::index::commit::Commit;
use crate::index::embedded::file::SegmentFile;
use crate::index::embedded::folder::META_FILE;
use crate::index::embedded::schema::{self, Number, WORDS};
use crate::index::embedded::tables::Tables;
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

#[derive(Deserialize)]
struct Listed {
    segment_id: SegmentId,
    max_doc: u32,
    deletes: Option<Deletes>,
}

#[derive(Deserialize)]
struct Deletes {
    num_deleted_docs: u32,
    opstamp: u64,
}

impl Listed {
    fn open(self, index: &tantivy::Index, first: u32) -> Result<Segment> {
        let mut meta = index.new_segment_meta(self.segment_id, self.max_doc);
        if let Some(deletes) = self.deletes {
            meta = meta.with_delete_meta(deletes.num_deleted_docs.min(self.max_doc), deletes.opstamp);
        }
        Segment::open(SegmentReader::open(&index.segment(meta))?, first)
    }
}

pub struct Snapshot {
    stamp: Stamp,
    files: Vec<Arc<SegmentFile>>,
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
            let snapshot = Self::open_commit(folder, meta, stamp);
            if stamp.is_current(folder) {
                return snapshot;
            }
        }
    }

    fn open_commit(folder: &Path, file: Vec<u8>, stamp: Stamp) -> Result<Self> {
        let damaged = |error: serde_json::Error| Error::Damaged(error.to_string());
        let meta: Meta = serde_json::from_slice(&file).map_err(damaged)?;
        let commit = Commit::parse(meta.payload.as_deref().ok_or(Error::Missing)?)?;
        let pinned = Pinned::new(folder, file);
        let index = tantivy::Index::open(pinned.clone())?;
        let (mut segments, mut span) = (Vec::new(), 0);
        let mut norms = Vec::<(Slot, SlotSize, _)>::new();
        for listed in meta.segments {
            let segment = listed.open(&index, span)?;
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
            files: pinned.into_files(),
            analyzer: Arc::new(Analyzer::new(&commit.settings.text)),
            commit,
            screens: Screens::default(),
            live: segments.iter().map(|segment| u64::from(segment.reader.num_docs())).sum(),
            segments,
            span: span as usize,
            norms,
        })
    }

    pub fn is_cut_short(&self) -> bool {
        self.files.iter().any(|file| file.is_cut_short())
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
        let before = |end: u32| numbers.partition_point(|&number| number < end);
        let parts =
            self.segments.iter().map(move |s| (s, &numbers[before(s.numbers.start)..before(s.numbers.end)]));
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

    #[inline]
    pub fn of(&self, code: u8) -> f32 {
        self.0[usize::from(code)]
    }
}

pub struct Segment {
    pub reader: SegmentReader,
    pub words: Arc<InvertedIndexReader>,
    pub tables: Tables,
    /// Its documents' numbers in the snapshot.
    pub numbers: Range<u32>,
    columns: [OnceLock<Arc<dyn ColumnValues<i64>>>; Number::ALL.len()],
    attributes: Mutex<Vec<(String, StrColumn)>>,
}

impl Segment {
    fn open(reader: SegmentReader, first: u32) -> Result<Self> {
        Ok(Self {
            words: reader.inverted_index(WORDS)?,
            tables: Tables::open(&reader)?,
            numbers: first..first + reader.max_doc(),
            columns: Default::default(),
            attributes: Mutex::default(),
            reader,
        })
    }

    pub fn column(&self, number: Number) -> Result<&dyn ColumnValues<i64>> {
        let cell = &self.columns[number as usize];
        if let Some(column) = cell.get() {
            return Ok(column.as_ref());
        }
        let column = self.reader.fast_fields().column_first_or_default(number.name())?;
        Ok(cell.get_or_init(|| column).as_ref())
    }

    /// An attribute's column, if any document here has a value.
    pub fn attribute(&self, key: &str) -> Result<Option<StrColumn>> {
        let mut opened = self.attributes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, column)) = opened.iter().find(|(name, _)| name == key) {
            return Ok(Some(column.clone()));
        }
        let column = self.reader.fast_fields().str(&schema::attribute_column(key))?;
        opened.extend(column.clone().map(|column| (key.to_owned(), column)));
        Ok(column)
    }
}
