//! A segment's file of tables: its words and their lists, its documents' lengths and languages, and the way to its entries.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tantivy::directory::{CompositeFile, CompositeWrite, FileSlice};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::index::SegmentComponent;
use tantivy::schema::Field;
use tantivy::{HasLen, Segment};

use super::codes::Pieces;
use super::entries::Entries;
use super::entries_writer::EntriesWriter;
use super::file::Lazy;
use super::lexicon::{self, Lexicon};
use super::lists::ListWriter;
use crate::index::entry::Head;
use crate::index::error::{Error, Result};
use crate::index::ranking::scoring::SlotSize;
use crate::index::term::Slot;
use crate::text::Stemmer;

pub const ENTRIES: &str = "entries";
pub const TABLES: &str = "tables";

/// The parts of the tables' file, all under the field `PARTS`.
#[derive(Clone, Copy, Debug)]
enum Part {
    Summary,
    EntryPlaces,
    PieceBytes,
    PiecePlaces,
    Languages,
    WordPages,
    WordPageEnds,
    FirstWords,
    FirstWordEnds,
    WordShapes,
    Lists,
    Lengths,
}
const PARTS: Field = Field::from_field_id(0);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The documents' languages; an unknown one is empty.
    pub languages: Vec<String>,
    /// The commonest of them.
    pub main_language: String,
    /// Some document is not public.
    pub has_restricted: bool,
    /// In order.
    pub slots: Vec<(Slot, SlotSize)>,
}

pub struct Tables {
    pub entries: Entries,
    /// A row for each of the summary's slots.
    lengths: Vec<Lazy>,
    pub summary: Summary,
    /// For each document, its language's place in the summary.
    pub languages: Lazy,
    pub lexicon: Lexicon,
    pub lists: FileSlice,
}

impl Tables {
    /// `open` gives the segment's file of an extension.
    pub fn open(mut open: impl FnMut(&str) -> Result<FileSlice>) -> Result<Self> {
        let file = CompositeFile::open(&open(TABLES)?)?;
        let part = |part: Part| {
            let slice = file.open_read_with_idx(PARTS, part as usize);
            slice.ok_or_else(|| Error::Damaged(format!("the table {part:?} is missing")))
        };
        let summary: Summary = postcard::from_bytes(&part(Part::Summary)?.read_bytes()?)?;
        let (lengths, documents) = (part(Part::Lengths)?, part(Part::Languages)?.len());
        if lengths.len() != summary.slots.len() * documents {
            return Err(Error::Damaged("the lengths don't match their documents".into()));
        }
        let row = |row: usize| Lazy::new(lengths.slice(row * documents..(row + 1) * documents));
        Ok(Self {
            lengths: (0..summary.slots.len()).map(row).collect(),
            entries: Entries {
                file: open(ENTRIES)?,
                places: part(Part::EntryPlaces)?,
                pieces: Pieces {
                    bytes: Lazy::new(part(Part::PieceBytes)?),
                    places: Lazy::new(part(Part::PiecePlaces)?),
                },
            },
            languages: Lazy::new(part(Part::Languages)?),
            lexicon: Lexicon::open(lexicon::Parts {
                pages: part(Part::WordPages)?,
                page_ends: part(Part::WordPageEnds)?,
                first_words: part(Part::FirstWords)?,
                first_word_ends: part(Part::FirstWordEnds)?,
                shapes: part(Part::WordShapes)?,
            })?,
            lists: part(Part::Lists)?,
            summary,
        })
    }

    /// For each document, the length of a slot as tantivy's one-byte code.
    pub fn lengths(&self, slot: Slot) -> &[u8] {
        let row = self.summary.slots.binary_search_by_key(&slot, |(slot, _)| *slot);
        row.map_or(&[], |row| &self.lengths[row])
    }
}

fn component(name: &str) -> SegmentComponent {
    SegmentComponent::Custom(name.to_owned())
}

/// Takes a segment's words in order.
pub struct WordsWriter<'a> {
    /// Of the word in hand.
    pub list: ListWriter,
    file: &'a mut dyn Write,
    lexicon: lexicon::Parts<Vec<u8>>,
    stemmer: Option<Stemmer>,
}

impl WordsWriter<'_> {
    /// One that no document has is left out.
    pub fn end_word(&mut self, spelling: &[u8]) -> io::Result<()> {
        if let Some(list) = self.list.finish(&mut self.file)? {
            self.lexicon.add(spelling, &list, self.stemmer);
        }
        Ok(())
    }
}

/// Writes the files of one segment.
pub struct TablesWriter {
    entries: EntriesWriter,
    summary: Summary,
    languages: Vec<u8>,
    lengths: BTreeMap<Slot, (SlotSize, Vec<u8>)>,
}

impl TablesWriter {
    pub fn create(segment: &Segment) -> tantivy::Result<Self> {
        Ok(Self {
            entries: EntriesWriter::new(segment.open_write(component(ENTRIES))?),
            summary: Summary::default(),
            languages: Vec::new(),
            lengths: BTreeMap::new(),
        })
    }

    /// Adds the next document's packed entry.
    pub fn add(&mut self, entry: Arc<Vec<u8>>) -> io::Result<()> {
        let head: Head = postcard::from_bytes(&entry).map_err(io::Error::other)?;
        for (slot, words) in head.lengths {
            let (size, lengths) = self.lengths.entry(slot).or_default();
            size.words += u64::from(words);
            size.documents += 1;
            lengths.resize(self.languages.len(), 0);
            lengths.push(FieldNormReader::fieldnorm_to_id(words));
        }
        self.summary.has_restricted |= head.is_restricted;
        let language = self.language_number(head.language);
        self.languages.push(language);
        self.entries.add(entry);
        Ok(())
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
        self.languages.len() * (size_of::<[u64; 2]>() + 1 + self.lengths.len())
    }

    pub fn finish(
        mut self,
        segment: &Segment,
        write_words: impl FnOnce(&mut WordsWriter) -> Result<()>,
    ) -> Result<()> {
        let documents = self.languages.len();
        let speakers =
            |(number, _): &(usize, &String)| memchr::memchr_iter(*number as u8, &self.languages).count();
        let commonest = self.summary.languages.iter().enumerate().max_by_key(speakers);
        self.summary.main_language = commonest.map(|(_, language)| language.clone()).unwrap_or_default();
        self.summary.slots = self.lengths.iter().map(|(&slot, &(size, _))| (slot, size)).collect();
        let summary = postcard::to_stdvec(&self.summary).map_err(io::Error::other)?;

        let mut file =
            CompositeWrite::wrap(segment.open_write(component(TABLES)).map_err(tantivy::TantivyError::from)?);
        let mut words = WordsWriter {
            list: ListWriter::default(),
            file: file.for_field_with_idx(PARTS, Part::Lists as usize),
            lexicon: Default::default(),
            stemmer: Stemmer::of_language(&self.summary.main_language),
        };
        write_words(&mut words)?;
        let (lexicon, entries) = (words.lexicon, self.entries.finish()?);
        let mut lengths = Vec::new();
        for (row, (_, of_slot)) in (1..).zip(self.lengths.values()) {
            lengths.extend_from_slice(of_slot);
            lengths.resize(row * documents, 0);
        }

        // What every search reads lies together, at the end.
        for (part, bytes) in [
            (Part::EntryPlaces, entries.places),
            (Part::WordShapes, lexicon.shapes),
            (Part::WordPages, lexicon.pages),
            (Part::WordPageEnds, lexicon.page_ends),
            (Part::FirstWords, lexicon.first_words),
            (Part::FirstWordEnds, lexicon.first_word_ends),
            (Part::PieceBytes, entries.pieces.bytes),
            (Part::PiecePlaces, entries.pieces.places),
            (Part::Lengths, lengths),
            (Part::Languages, self.languages),
            (Part::Summary, summary),
        ] {
            file.for_field_with_idx(PARTS, part as usize).write_all(&bytes)?;
        }
        Ok(file.close()?)
    }
}
