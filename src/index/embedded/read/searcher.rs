//! The ways into the embedded index.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::attributes::Values;
use super::found::Found;
use super::snapshot::Snapshot;
use crate::index::embedded::entry::Entry;
use crate::index::embedded::schema::{self, Number, POPULARITY_SCALE};
use crate::index::error::Result;
use crate::index::{Attribute, Document, Hit, Request};
use crate::text::Analyzer;

/// An index in a folder. Keep it between requests: it is opened again only after a commit.
pub struct Index {
    folder: PathBuf,
    latest: Mutex<Option<Searcher>>,
}

impl Index {
    /// Touches no file.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), latest: Mutex::default() }
    }

    /// The latest commit. If that can't be opened, the one opened before goes on answering.
    pub fn searcher(&self) -> Result<Searcher> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(current) = latest.as_ref().filter(|searcher| searcher.snapshot.is_current(&self.folder)) {
            return Ok(current.clone());
        }
        match (Snapshot::open(&self.folder), latest.as_ref()) {
            (Ok(snapshot), _) => Ok(latest.insert(Searcher { snapshot: Arc::new(snapshot) }).clone()),
            (Err(error), Some(earlier)) => {
                tracing::warn!("searching the last good index: {error}");
                Ok(earlier.clone())
            }
            (Err(error), None) => Err(error),
        }
    }
}

/// One commit of an index. A [`Hit`] belongs to the searcher that found it.
#[derive(Clone)]
pub struct Searcher {
    pub(super) snapshot: Arc<Snapshot>,
}

impl Searcher {
    pub fn documents(&self) -> u64 {
        self.snapshot.documents
    }

    /// The random identity of the database that the index follows.
    pub fn identity(&self) -> i64 {
        self.snapshot.commit.database
    }

    /// Finds words as they were found when the index was built.
    pub fn analyzer(&self) -> &Analyzer {
        &self.snapshot.analyzer
    }

    pub fn search(&self, request: &Request) -> Result<Found> {
        Found::search(self, request)
    }

    pub fn document(&self, hit: &Hit) -> Result<Document> {
        let entry = self.entry(hit)?;
        Ok(Document {
            id: hit.id,
            site_id: hit.site_id,
            url: entry.url.to_owned(),
            modified: hit.modified,
            size: entry.size,
            crc32: entry.crc32,
            tag: entry.tag.to_owned(),
            media_type: entry.media_type.to_owned(),
            language: entry.head.language.to_owned(),
            stored: entry.all_stored(),
            has_cached_copy: !entry.cached_copy.is_empty(),
        })
    }

    pub fn attribute(&self, hit: &Hit, attribute: &Attribute) -> Result<String> {
        let values = Values::read(self.snapshot.locate(hit.number).0, attribute, &[hit.number])?;
        let mut value = String::new();
        values.texts(values.ranks.iter().copied(), |text| value.push_str(text))?;
        Ok(value)
    }

    /// The document of exactly this address.
    pub fn find_url(&self, url: &str) -> Result<Option<Hit>> {
        let key = schema::attribute_key(&Attribute::Url).unwrap_or_default();
        for segment in &self.snapshot.segments {
            let Some(column) = segment.attribute(&key)? else { continue };
            let Some(ordinal) = column.dictionary().term_ord(url)? else { continue };
            let mut docs = Vec::new();
            column.ords().get_docids_for_value_range(
                ordinal..=ordinal,
                0..segment.reader.max_doc(),
                &mut docs,
            );
            if let Some(doc) = docs.into_iter().find(|&doc| !segment.reader.is_deleted(doc)) {
                return self.hit(segment.numbers.start + doc).map(Some);
            }
        }
        Ok(None)
    }

    /// The `CachedCopy` section: zlib in Base64.
    pub fn cached_copy(&self, hit: &Hit) -> Result<Option<String>> {
        let copy = self.entry(hit)?.cached_copy;
        Ok((!copy.is_empty()).then(|| String::from_utf8_lossy(copy).into_owned()))
    }

    /// The documents that `DetectClones` left out for having this one's text.
    pub fn clones(&self, hit: &Hit, most: usize) -> Result<Vec<Document>> {
        let clones = self.snapshot.with_key(&schema::clone_key(self.entry(hit)?.crc32))?;
        clones.into_iter().take(most).map(|number| self.document(&self.hit(number)?)).collect()
    }

    pub(super) fn entry(&self, hit: &Hit) -> Result<Entry<'_>> {
        let (segment, doc) = self.snapshot.locate(hit.number);
        segment.tables.entry(doc)
    }

    /// A hit without a score.
    pub(super) fn hit(&self, number: u32) -> Result<Hit> {
        let column = |column| self.snapshot.number(column, number);
        Ok(Hit {
            id: column(Number::Id)?,
            site_id: column(Number::Site)?,
            modified: column(Number::Modified)?,
            popularity: column(Number::Popularity)? as f32 / POPULARITY_SCALE,
            number,
            ..Hit::default()
        })
    }
}
