//! One segment, opened for reading. A search needs three of its eight files, and none of tantivy's readers
//! but that of the columns.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use fixedbitset::FixedBitSet;
use serde::Deserialize;
use tantivy::columnar::{Column, ColumnValues, ColumnarReader, DynamicColumn, StrColumn};
use tantivy::directory::FileSlice;
use tantivy::directory::error::OpenReadError;
use tantivy::directory::footer::Footer;
use tantivy::{DocId, HasLen, TantivyError};

use crate::index::embedded::file::{SegmentFile, read};
use crate::index::embedded::lists::List;
use crate::index::embedded::schema::{self, Number};
use crate::index::embedded::tables::Tables;
use crate::index::error::{Error, Result};

/// A segment in `meta.json`.
#[derive(Deserialize)]
pub struct Listed {
    segment_id: String,
    max_doc: u32,
    deletes: Option<Deletes>,
}

#[derive(Deserialize)]
struct Deletes {
    num_deleted_docs: u32,
    opstamp: u64,
}

impl Deletes {
    /// tantivy's file has the number of documents in four bytes, and then a bit for each live one.
    fn read(&self, file: &FileSlice, documents: u32) -> Result<FixedBitSet> {
        let (bytes, documents) = (read(file, size_of::<u32>()..file.len())?, documents as usize);
        let alive = bytes.as_chunks().0.iter().map(|&block| usize::from_le_bytes(block));
        let mut deleted = FixedBitSet::with_capacity_and_blocks(documents.min(8 * bytes.len()), alive);
        deleted.toggle_range(..);
        let is_whole = (deleted.len(), deleted.count_ones(..)) == (documents, self.num_deleted_docs as usize)
            && deleted.maximum() < Some(documents);
        is_whole.then_some(deleted).ok_or_else(|| Error::Damaged("a list of deletions is garbled".into()))
    }
}

pub struct Segment {
    pub tables: Tables,
    /// Its documents' numbers in the snapshot.
    pub numbers: Range<u32>,
    /// By their numbers here. Without any, it has no length.
    pub deleted: FixedBitSet,
    pub files: Vec<Arc<SegmentFile>>,
    columnar: ColumnarReader,
    columns: [OnceLock<Arc<dyn ColumnValues<i64>>>; Number::ALL.len()],
    attributes: Mutex<Vec<(String, StrColumn)>>,
}

impl Segment {
    pub fn open(folder: &Path, listed: &Listed, first: u32) -> Result<Self> {
        let (id, mut files) = (listed.segment_id.split('-').collect::<String>(), Vec::new());
        let mut open = |extension: &str| {
            let path = folder.join([&id, ".", extension].concat());
            let opened = SegmentFile::open(&path).map(Arc::new).and_then(|file| {
                files.push(file.clone());
                Ok(Footer::extract_footer(FileSlice::new(file))?.1)
            });
            // As an `IoError`, a lost file counts as damage.
            opened.map_err(|error| Error::from(TantivyError::from(OpenReadError::wrap_io_error(error, path))))
        };
        let (tables, columnar) = (Tables::open(&mut open)?, ColumnarReader::open(open("fast")?)?);
        let deleted = match listed.deletes.as_ref().filter(|deletes| deletes.num_deleted_docs > 0) {
            Some(deletes) => deletes.read(&open(&format!("{}.del", deletes.opstamp))?, listed.max_doc)?,
            None => FixedBitSet::new(),
        };
        let end = first.checked_add(listed.max_doc).filter(|_| listed.max_doc == columnar.num_docs());
        Ok(Self {
            numbers: first
                ..end.ok_or_else(|| Error::Damaged("a segment's count of documents is wrong".into()))?,
            tables,
            deleted,
            files,
            columnar,
            columns: Default::default(),
            attributes: Mutex::default(),
        })
    }

    /// Deleted ones too.
    pub fn docs(&self) -> Range<DocId> {
        0..self.numbers.end - self.numbers.start
    }

    /// Those of some ascending numbers that are its documents'.
    pub fn own<'a>(&self, numbers: &'a [u32]) -> &'a [u32] {
        let before = |end: u32| numbers.partition_point(|&number| number < end);
        &numbers[before(self.numbers.start)..before(self.numbers.end)]
    }

    /// A mark's list, if any document here has it.
    pub fn mark(&self, mark: &str) -> Result<Option<List>> {
        self.tables.lexicon.mark(mark).map(|mark| List::open(&self.tables.lists, mark.list)).transpose()
    }

    pub fn column(&self, number: Number) -> Result<&dyn ColumnValues<i64>> {
        let cell = &self.columns[number as usize];
        if let Some(column) = cell.get() {
            return Ok(column.as_ref());
        }
        let column: Option<Column<i64>> = self.open_column(number.name())?.and_then(Into::into);
        let column =
            column.ok_or_else(|| Error::Damaged(format!("the column {} is missing", number.name())))?;
        Ok(cell.get_or_init(|| column.first_or_default_col(0)).as_ref())
    }

    /// An attribute's column, if any document here has a value.
    pub fn attribute(&self, key: &str) -> Result<Option<StrColumn>> {
        let mut opened = self.attributes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, column)) = opened.iter().find(|(name, _)| name == key) {
            return Ok(Some(column.clone()));
        }
        let column: Option<StrColumn> =
            self.open_column(&schema::attribute_column(key))?.and_then(Into::into);
        opened.extend(column.clone().map(|column| (key.to_owned(), column)));
        Ok(column)
    }

    fn open_column(&self, name: &str) -> Result<Option<DynamicColumn>> {
        Ok(self.columnar.read_columns(name)?.first().map(|column| column.open()).transpose()?)
    }
}
