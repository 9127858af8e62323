//! Finds the documents in which the words of a phrase stand in a row.

use tantivy::DocId;

use super::dictionary::Sought;
use super::opened::{Opened, Walk};
use super::segment::Segment;
use super::view::View;
use crate::index::embedded::lists::{Cursor, List};
use crate::index::error::Result;
use crate::index::term::{Kind, Spot};

/// For more documents, all of a word's positions are read at once.
const FEW_DOCUMENTS: usize = 32;

/// Reads one segment, for ascending documents.
pub struct PhraseFinder<'a> {
    /// The rarest first, so that most documents are ruled out before a common word is read.
    words: Vec<PhraseWord<'a>>,
    /// Each with the section of the rarest word.
    starts: Vec<(u32, u8)>,
    /// For each start, whether the word in hand follows it.
    followed: Vec<bool>,
}

struct PhraseWord<'a> {
    /// From the phrase's start. A word that it repeats has several.
    offsets: &'a [u32],
    walks: Vec<Walk<'a>>,
}

impl<'a> PhraseFinder<'a> {
    /// It will be asked about so many documents.
    pub fn new(
        view: &'a View,
        segment: &Segment,
        words: &'a [(&Sought, Vec<u32>)],
        documents: usize,
    ) -> Result<Self> {
        let mut finder = Self { words: Vec::new(), starts: Vec::new(), followed: Vec::new() };
        for (sought, offsets) in words {
            let terms = sought.forms.iter().flat_map(|form| &form.terms);
            let terms = terms.filter(|term| {
                std::ptr::eq(&view.segments[term.segment], segment) && term.slot.kind != Kind::Alias
            });
            let word =
                PhraseWord { offsets, walks: Opened::all(view, terms).into_iter().map(Walk::new).collect() };
            for walk in word.walks.iter().filter(|_| documents > FEW_DOCUMENTS) {
                walk.opened.list.load_positions(&segment.tables.lists)?;
            }
            let rarer = finder.words.iter().take_while(|other| other.size() <= word.size()).count();
            finder.words.insert(rarer, word);
        }
        Ok(finder)
    }

    /// The positions at which the phrase starts, each with its section: all of them, or else at least one.
    pub fn starts(&mut self, doc: DocId, wants_all: bool) -> Result<&[(u32, u8)]> {
        let Self { words, starts, followed } = self;
        let mut places_left: usize = words.iter().map(|word| word.offsets.len()).sum();
        starts.clear();
        for (number, word) in words.iter_mut().enumerate() {
            word.walks.iter_mut().for_each(|walk| walk.reach(doc));
            for (repeat, &offset) in word.offsets.iter().enumerate() {
                places_left -= 1;
                match (number, repeat) {
                    (0, 0) => word.list_starts(offset, starts)?,
                    _ => word.keep_followed(offset, starts, followed, wants_all || places_left > 0)?,
                }
                if starts.is_empty() {
                    return Ok(starts);
                }
            }
        }
        Ok(starts)
    }
}

impl PhraseWord<'_> {
    fn size(&self) -> usize {
        self.walks.iter().map(|walk| walk.opened.list.position_bytes()).sum()
    }

    fn list_starts(&self, offset: u32, starts: &mut Vec<(u32, u8)>) -> Result<()> {
        for walk in &self.walks {
            walk.read(|searched, run, bytes| {
                let positions = run.spots(bytes).filter_map(|spot| spot.position().checked_sub(offset));
                starts.extend(positions.map(|start| (start, searched.term.slot.section)));
            })?;
        }
        if !starts.is_sorted() {
            starts.sort_unstable();
        }
        Ok(())
    }

    /// Keeps the starts that have this word `offset` after them.
    fn keep_followed(
        &self,
        offset: u32,
        starts: &mut Vec<(u32, u8)>,
        followed: &mut Vec<bool>,
        wants_all: bool,
    ) -> Result<()> {
        followed.clear();
        followed.resize(starts.len(), false);
        let mut is_settled = false;
        for walk in &self.walks {
            walk.read(|_, run, bytes| {
                let mut positions = run.spots(bytes).map(Spot::position);
                let mut position = positions.next().filter(|_| !is_settled);
                for (&(start, _), followed) in starts.iter().zip(&mut *followed) {
                    position = position
                        .filter(|&it| it >= start + offset)
                        .or_else(|| position.and_then(|_| positions.find(|&it| it >= start + offset)));
                    *followed |= position == Some(start + offset);
                    is_settled |= *followed && !wants_all;
                    if is_settled || position.is_none() {
                        break;
                    }
                }
            })?;
        }
        let mut followed = followed.iter();
        starts.retain(|_| followed.next() == Some(&true));
        Ok(())
    }
}

/// Reads where sections begin, or where they end, for ascending documents of one segment.
pub struct Edges<'a> {
    segment: &'a Segment,
    list: &'a List,
    cursor: Cursor<'a>,
}

impl<'a> Edges<'a> {
    pub fn new(segment: &'a Segment, list: &'a List) -> Self {
        Self { segment, list, cursor: list.cursor() }
    }

    /// Each position with its section.
    pub fn of(&mut self, doc: DocId) -> Result<Vec<(u32, u8)>> {
        let (mut runs, mut edges) = (Vec::new(), Vec::new());
        self.cursor.find(doc, &mut runs);
        self.list.read_runs(&self.segment.tables.lists, &runs, |run, bytes| {
            let section = self.list.slots.get(run.slot).map(|slot| slot.section);
            edges.extend(run.spots(bytes).filter_map(|spot| Some((spot.position(), section?))));
        })?;
        Ok(edges)
    }
}
