//! The ways into the embedded index.

use std::io::ErrorKind::PermissionDenied;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::attributes::Values;
use super::found;
use super::snapshot::Snapshot;
use super::view::View;
use crate::index::analysis::POPULARITY_SCALE;
use crate::index::backend::Reader;
use crate::index::commit::Commit;
use crate::index::embedded::entries::Shelved;
use crate::index::embedded::schema::{self, Number};
use crate::index::entry::copy_of;
use crate::index::error::{Error, Result};
use crate::index::{Attribute, Document, Found, Hit, Request, Visitor};
use crate::text::Analyzer;

/// An index in a folder. Keep it between requests: it is opened again only after a commit.
pub struct Index {
    folder: PathBuf,
    latest: Mutex<Option<Arc<Snapshot>>>,
}

impl Index {
    /// Touches no file.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), latest: Mutex::default() }
    }

    /// The latest commit, with only the documents that the visitor may see.
    pub fn searcher(&self, visitor: &Visitor) -> Result<Searcher> {
        Ok(Searcher { view: View::new(self.snapshot()?, visitor)? })
    }

    /// If the latest commit can't be opened, the one opened before goes on answering; but not once the
    /// folder is closed to this user, as it is when `Access` comes to hide its documents.
    fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|snapshot| snapshot.is_spoilt());
        if let Some(current) = latest.as_ref().filter(|snapshot| snapshot.is_current(&self.folder)) {
            return Ok(current.clone());
        }
        match (Snapshot::open(&self.folder), latest.as_ref()) {
            (Ok(snapshot), _) => Ok(latest.insert(Arc::new(snapshot)).clone()),
            (Err(Error::Folder { folder, source }), _) if source.kind() == PermissionDenied => {
                *latest = None;
                Err(Error::Folder { folder, source })
            }
            (Err(error), Some(earlier)) => {
                tracing::warn!("searching the last good index: {error}");
                Ok(earlier.clone())
            }
            (Err(error), None) => Err(error),
        }
    }
}

/// One commit of an index.
#[derive(Clone)]
pub struct Searcher {
    pub(super) view: View,
}

impl Reader for Searcher {
    fn documents(&self) -> u64 {
        self.view.known()
    }

    fn commit(&self) -> &Commit {
        &self.view.commit
    }

    fn analyzer(&self) -> &Analyzer {
        &self.view.analyzer
    }

    fn search(&self, request: &Request) -> Result<Found> {
        let found = found::search(self, request)?;
        self.view.check().map(|()| found)
    }

    fn document(&self, hit: &Hit) -> Result<Document> {
        self.entry(hit)?.with_card(|card| card.document(hit))
    }

    fn attribute(&self, hit: &Hit, attribute: &Attribute) -> Result<String> {
        let values = Values::read(self.view.locate(hit.number).0, attribute, &[hit.number])?;
        let mut value = String::new();
        values.texts(values.ranks.iter().copied(), |text| value.push_str(text))?;
        Ok(value)
    }

    fn find_url(&self, url: &str) -> Result<Option<Hit>> {
        self.number_of(url)?
            .filter(|&number| self.view.shows(number))
            .map(|number| self.hit(number))
            .transpose()
    }

    fn hides(&self, url: &str) -> Result<bool> {
        Ok(self.view.hides_any() && self.number_of(url)?.is_some_and(|number| !self.view.shows(number)))
    }

    fn cached_copy(&self, hit: &Hit) -> Result<Option<String>> {
        let entry = self.entry(hit)?;
        entry.with_guide(|guide| Ok(copy_of(&entry.cached_copy(&guide)?)))
    }

    fn clones(&self, hit: &Hit, most: usize) -> Result<Vec<Document>> {
        let clones =
            self.view.with_mark(&schema::clone_mark(self.entry(hit)?.with_card(|card| card.crc32)?))?;
        clones.into_iter().take(most).map(|number| self.document(&self.hit(number)?)).collect()
    }
}

impl Searcher {
    fn number_of(&self, url: &str) -> Result<Option<u32>> {
        let key = schema::attribute_key(&Attribute::Url).unwrap_or_default();
        for segment in &self.view.segments {
            let Some(column) = segment.attribute(&key)? else { continue };
            let Some(ordinal) = column.dictionary().term_ord(url)? else { continue };
            let mut docs = Vec::new();
            column.ords().get_docids_for_value_range(ordinal..=ordinal, segment.docs(), &mut docs);
            if let Some(doc) = docs.into_iter().find(|&doc| !segment.deleted.contains(doc as usize)) {
                return Ok(Some(segment.numbers.start + doc));
            }
        }
        Ok(None)
    }

    pub(super) fn entry(&self, hit: &Hit) -> Result<Shelved<'_>> {
        let (segment, doc) = self.view.locate(hit.number);
        segment.tables.entries.get(doc)
    }

    /// A hit without a score.
    pub(super) fn hit(&self, number: u32) -> Result<Hit> {
        let column = |column| self.view.number(column, number);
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
