//! Our two files in each segment: the documents' entries, and the tables that a search scans.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use tantivy::directory::{CompositeFile, CompositeWrite, OwnedBytes, TerminatingWrite, WritePtr};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::index::SegmentComponent;
use tantivy::schema::Field;
use tantivy::{DocId, Segment, SegmentReader};

use super::lexicon::Lexicon;
use super::schema::WORDS;
use crate::index::entry::{Entry, Head};
use crate::index::error::{Error, Result};
use crate::index::ranking::scoring::SlotSize;
use crate::index::term::Slot;

pub const ENTRIES: &str = "entries";
pub const TABLES: &str = "tables";

/// The parts of the tables' file, under the field `PARTS`. Under `LENGTHS` each slot has one.
#[derive(Clone, Copy, Debug)]
enum Part {
    Summary,
    EntryEnds,
    Languages,
    WordText,
    WordEnds,
    WordDocuments,
    WordShapes,
    WordStems,
}
const PARTS: Field = Field::from_field_id(0);
const LENGTHS: Field = Field::from_field_id(1);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The documents' languages; an unknown one is empty.
    pub languages: Vec<String>,
    /// The commonest of them.
    pub main_language: String,
    /// Some document is not public.
    pub has_restricted: bool,
    pub slots: BTreeMap<Slot, SlotSize>,
}

/// The files of one segment, mapped.
pub struct Tables {
    entries: OwnedBytes,
    entry_ends: OwnedBytes,
    lengths: Vec<(Slot, OwnedBytes)>,
    pub summary: Summary,
    /// For each document, its language's place in the summary.
    pub languages: OwnedBytes,
    pub lexicon: Lexicon,
}

impl Tables {
    pub fn open(segment: &SegmentReader) -> Result<Self> {
        let open = |name: &str| segment.open_read(component(name)).map_err(tantivy::TantivyError::from);
        let file = CompositeFile::open(&open(TABLES)?)?;
        let part = |part: Part| read_part(&file, PARTS, part as usize);
        let summary: Summary = postcard::from_bytes(&part(Part::Summary)?)?;
        let lengths = summary.slots.keys().map(|&slot| Ok((slot, read_part(&file, LENGTHS, slot.number())?)));
        Ok(Self {
            lengths: lengths.collect::<Result<_>>()?,
            entries: open(ENTRIES)?.read_bytes()?,
            entry_ends: part(Part::EntryEnds)?,
            languages: part(Part::Languages)?,
            lexicon: Lexicon {
                text: part(Part::WordText)?,
                ends: part(Part::WordEnds)?,
                documents: part(Part::WordDocuments)?,
                shapes: part(Part::WordShapes)?,
                stems: part(Part::WordStems)?,
            },
            summary,
        })
    }

    /// For each document, the length of a slot as tantivy's one-byte code.
    pub fn lengths(&self, slot: Slot) -> &[u8] {
        self.lengths.binary_search_by_key(&slot, |(slot, _)| *slot).map_or(&[], |at| &self.lengths[at].1)
    }

    pub fn entry_bytes(&self, doc: DocId) -> Result<&[u8]> {
        let ends = self.entry_ends.as_chunks().0;
        let end = |doc: DocId| ends.get(doc as usize).map(|&bytes| u64::from_le_bytes(bytes) as usize);
        let range = doc.checked_sub(1).map_or(Some(0), end).zip(end(doc));
        let bytes = range.and_then(|(start, end)| self.entries.get(start..end));
        bytes.ok_or_else(|| Error::Damaged(format!("entry {doc} is cut off")))
    }

    pub fn entry(&self, doc: DocId) -> Result<Entry<'_>> {
        Ok(postcard::from_bytes(self.entry_bytes(doc)?)?)
    }
}

fn component(name: &str) -> SegmentComponent {
    SegmentComponent::Custom(name.to_owned())
}

fn read_part(file: &CompositeFile, field: Field, number: usize) -> Result<OwnedBytes> {
    let part = file.open_read_with_idx(field, number);
    Ok(part.ok_or_else(|| Error::Damaged(format!("table {number} is missing")))?.read_bytes()?)
}

/// Writes the files of one segment.
pub struct TablesWriter {
    entries: WritePtr,
    written: u64,
    entry_ends: Vec<u8>,
    summary: Summary,
    languages: Vec<u8>,
    lengths: BTreeMap<Slot, Vec<u8>>,
}

impl TablesWriter {
    pub fn create(segment: &Segment) -> tantivy::Result<Self> {
        Ok(Self {
            entries: segment.open_write(component(ENTRIES))?,
            written: 0,
            entry_ends: Vec::new(),
            summary: Summary::default(),
            languages: Vec::new(),
            lengths: BTreeMap::new(),
        })
    }

    /// Adds the next document's packed [`Entry`].
    pub fn add(&mut self, entry: &[u8]) -> io::Result<()> {
        let head: Head = postcard::from_bytes(entry).map_err(io::Error::other)?;
        for (slot, words) in head.lengths {
            let size = self.summary.slots.entry(slot).or_default();
            size.words += u64::from(words);
            size.documents += 1;
            let lengths = self.lengths.entry(slot).or_default();
            lengths.resize(self.languages.len(), 0);
            lengths.push(FieldNormReader::fieldnorm_to_id(words));
        }
        self.summary.has_restricted |= head.is_restricted;
        let language = self.language_number(head.language);
        self.languages.push(language);
        self.written += entry.len() as u64;
        self.entry_ends.extend_from_slice(&self.written.to_le_bytes());
        self.entries.write_all(entry)
    }

    /// Past 255 languages, which no real site has, the rest count as unknown.
    fn language_number(&mut self, language: &str) -> u8 {
        let known = &mut self.summary.languages;
        match known.iter().position(|name| name == language) {
            Some(number) => number as u8,
            None if known.len() >= usize::from(u8::MAX) && !language.is_empty() => self.language_number(""),
            None => {
                known.push(language.to_owned());
                (known.len() - 1) as u8
            }
        }
    }

    pub fn memory(&self) -> usize {
        self.entry_ends.len() + self.languages.len() * (1 + self.lengths.len())
    }

    /// tantivy has written its own files of the segment by now.
    pub fn finish(mut self, segment: &Segment) -> tantivy::Result<()> {
        self.entries.terminate()?;
        let documents = self.languages.len();
        let reader = SegmentReader::open(&segment.clone().with_max_doc(documents as u32))?;
        let speakers =
            |(number, _): &(usize, &String)| memchr::memchr_iter(*number as u8, &self.languages).count();
        let commonest = self.summary.languages.iter().enumerate().max_by_key(speakers);
        self.summary.main_language = commonest.map(|(_, language)| language.clone()).unwrap_or_default();
        let lexicon = Lexicon::build(reader.inverted_index(WORDS)?.terms(), &self.summary.main_language)?;
        let summary = postcard::to_stdvec(&self.summary).map_err(io::Error::other)?;

        let mut file = CompositeWrite::wrap(segment.open_write(component(TABLES))?);
        for (part, bytes) in [
            (Part::WordShapes, lexicon.shapes),
            (Part::WordDocuments, lexicon.documents),
            (Part::WordStems, lexicon.stems),
            (Part::WordText, lexicon.text),
            (Part::WordEnds, lexicon.ends),
            (Part::EntryEnds, self.entry_ends),
            (Part::Languages, self.languages),
            (Part::Summary, summary),
        ] {
            file.for_field_with_idx(PARTS, part as usize).write_all(&bytes)?;
        }
        for (slot, mut lengths) in self.lengths {
            lengths.resize(documents, 0);
            file.for_field_with_idx(LENGTHS, slot.number()).write_all(&lengths)?;
        }
        Ok(file.close()?)
    }
}
