//! Finds the documents in which the words of a phrase stand in a row.

use tantivy::DocId;

use super::dictionary::Sought;
use super::opened::{Opened, Walk};
use super::segment::Segment;
use super::view::View;
use crate::index::embedded::lists::{Cursor, List};
use crate::index::error::Result;
use crate::index::ranking::positions::spots_from;
use crate::index::term::{Kind, Spot};

/// For more documents, all of a word's positions are read at once.
const FEW_DOCUMENTS: usize = 32;
/// The bounds of all of a run.
const ALL: (usize, u32) = (usize::MAX, 0);

/// Reads one segment, for ascending documents.
pub struct PhraseFinder<'a> {
    /// The rarest first, so that most documents are ruled out before a common word is read.
    words: Vec<PhraseWord<'a>>,
    starts: Starts,
}

/// Where the phrase may start in one document.
#[derive(Default)]
struct Starts {
    /// Each position with its section.
    places: Vec<(u32, u8)>,
    /// For each of them, whether the word in hand follows it.
    followed: Vec<bool>,
    spots: Vec<Spot>,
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
        let mut finder = Self { words: Vec::new(), starts: Starts::default() };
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
        let Self { words, starts } = self;
        let mut places_left: usize = words.iter().map(|word| word.offsets.len()).sum();
        starts.places.clear();
        for (number, word) in words.iter_mut().enumerate() {
            word.walks.iter_mut().for_each(|walk| walk.reach(doc));
            for (repeat, &offset) in word.offsets.iter().enumerate() {
                places_left -= 1;
                match (number, repeat) {
                    (0, 0) => starts.list(word, offset)?,
                    _ => starts.keep_followed(word, offset, wants_all || places_left > 0)?,
                }
                if starts.places.is_empty() {
                    return Ok(&[]);
                }
            }
        }
        Ok(&starts.places)
    }
}

impl PhraseWord<'_> {
    fn size(&self) -> usize {
        self.walks.iter().map(|walk| walk.opened.list.position_bytes()).sum()
    }
}

impl Starts {
    /// Begins with all that have a word `offset` after them.
    fn list(&mut self, word: &PhraseWord, offset: u32) -> Result<()> {
        for walk in &word.walks {
            walk.read(|searched, run, bytes| {
                run.unpack(bytes, ALL, &mut self.spots);
                let spots = spots_from(&self.spots, offset).iter();
                self.places.extend(
                    spots.map(|spot| (spot.position().wrapping_sub(offset), searched.term.slot.section)),
                );
            })?;
        }
        if !self.places.is_sorted_by_key(|place| place.0) {
            self.places.sort_unstable_by_key(|place| place.0);
        }
        Ok(())
    }

    /// Keeps those that have a further word `offset` after them: all, or else at least one.
    fn keep_followed(&mut self, word: &PhraseWord, offset: u32, wants_all: bool) -> Result<()> {
        let Self { places, followed, spots } = self;
        let (until, mut is_settled) = (places.last().map_or(0, |last| last.0.wrapping_add(offset)), false);
        followed.clear();
        followed.resize(places.len(), false);
        for walk in &word.walks {
            walk.read(|_, run, bytes| {
                if is_settled {
                    return;
                }
                run.unpack(bytes, (0, until), spots);
                let mut rest = &spots[..];
                for (&(start, _), followed) in places.iter().zip(&mut *followed) {
                    rest = spots_from(rest, start.wrapping_add(offset));
                    let Some(next) = rest.first() else { break };
                    *followed |= next.position() == start.wrapping_add(offset);
                    if *followed && !wants_all {
                        return is_settled = true;
                    }
                }
            })?;
        }
        let mut followed = followed.iter();
        places.retain(|_| followed.next() == Some(&true));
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
        let (mut runs, mut spots, mut edges) = (Vec::new(), Vec::new(), Vec::new());
        self.cursor.find(doc, &mut runs);
        self.list.read_runs(&self.segment.tables.lists, &runs, |run, bytes| {
            let section = self.list.slots.get(run.slot).map(|slot| slot.section);
            run.unpack(bytes, ALL, &mut spots);
            edges.extend(spots.iter().filter_map(|spot| Some((spot.position(), section?))));
        })?;
        Ok(edges)
    }
}
