//! Where a query's words stand in a document.

use tantivy::postings::{Postings, SegmentPostings};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet};

use super::plan::{Sought, Term};
use super::snapshot::Segment;
use super::view::View;
use crate::index::embedded::term::{Kind, Slot, term_of};
use crate::index::error::Result;

const WITH_POSITIONS: IndexRecordOption = IndexRecordOption::WithFreqsAndPositions;

/// One occurrence of a word.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub position: u32,
    pub slot: Slot,
    /// It is the word as typed.
    pub is_exact: bool,
    /// What it adds to a BM25F count.
    pub weight: f32,
}

impl Seen {
    pub fn is_in_heading(&self) -> bool {
        matches!(self.slot.kind, Kind::Heading | Kind::DefinedTerm)
    }

    /// How well it shows why the document was found, from 1 towards 2.
    pub fn prominence(&self) -> f32 {
        1.0 + super::scoring::saturate(self.weight, 4.0)
    }
}

impl Term {
    /// Whether the document is shown, and of a language in which this is a form.
    #[inline]
    pub fn counts_in(&self, view: &View, segment: &Segment, doc: DocId) -> bool {
        let in_language = |counts: &[bool]| {
            let language = segment.tables.languages.get(doc as usize);
            language.and_then(|&language| counts.get(usize::from(language))) == Some(&true)
        };
        view.shows(segment, doc) && self.languages.as_deref().is_none_or(in_language)
    }
}

#[inline]
fn reaches(postings: &mut SegmentPostings, doc: DocId) -> bool {
    postings.doc() == doc || (postings.doc() < doc && postings.seek(doc) == doc)
}

/// Reads the positions of some words, for ascending documents.
pub struct Positions<'a> {
    view: &'a View,
    /// For each word.
    terms: Vec<Vec<&'a Term>>,
    /// The segment that the cursors are in, by its first document.
    segment: Option<u32>,
    cursors: Vec<(usize, &'a Term, SegmentPostings)>,
    lists: Vec<Vec<Seen>>,
    buffer: Vec<u32>,
}

impl<'a> Positions<'a> {
    /// If the `documents` are named, a wide wildcard gives the positions of only some of its words.
    pub fn new(view: &'a View, words: impl Iterator<Item = &'a Sought>, documents: Option<&[u32]>) -> Self {
        let terms: Vec<_> = words.map(|word| word.terms(documents)).collect();
        let lists = vec![Vec::new(); terms.len()];
        Self { view, terms, segment: None, cursors: Vec::new(), lists, buffer: Vec::new() }
    }

    /// For each word, its occurrences in order.
    pub fn read(&mut self, number: u32) -> Result<&[Vec<Seen>]> {
        let (segment, doc) = self.view.locate(number);
        if self.segment.replace(segment.numbers.start) != Some(segment.numbers.start) {
            self.enter(segment)?;
        }
        self.lists.iter_mut().for_each(Vec::clear);
        for (word, term, postings) in &mut self.cursors {
            if reaches(postings, doc) && term.counts_in(self.view, segment, doc) {
                let length = segment.tables.lengths(term.slot).get(doc as usize).copied().unwrap_or(0);
                let (slot, weight) = (term.slot, term.weight * self.view.length_norm(term.slot).of(length));
                postings.positions(&mut self.buffer);
                self.lists[*word].extend(self.buffer.iter().map(|&position| Seen {
                    position,
                    slot,
                    is_exact: term.is_exact,
                    weight,
                }));
            }
        }
        // This sort merges the sorted runs that it finds.
        self.lists.iter_mut().for_each(|list| list.sort_by_key(|seen| seen.position));
        Ok(&self.lists)
    }

    fn enter(&mut self, segment: &Segment) -> Result<()> {
        self.cursors.clear();
        self.cursors.reserve(self.terms.iter().map(Vec::len).sum());
        let here = |term: &&&Term| std::ptr::eq(&self.view.segments[term.segment], segment);
        for (number, terms) in self.terms.iter().enumerate() {
            for term in terms.iter().filter(here) {
                self.cursors.push((
                    number,
                    term,
                    segment.words.read_postings_from_terminfo(&term.info, WITH_POSITIONS)?,
                ));
            }
        }
        Ok(())
    }
}

/// Each place where the words stand at these offsets from a start: that start, and the word of
/// the least weight there.
pub fn phrase_starts<'l>(
    lists: &'l [Vec<Seen>],
    offsets: &'l [u32],
) -> impl Iterator<Item = (u32, Seen)> + 'l {
    let lead = (0..lists.len()).min_by_key(|&word| lists[word].len()).unwrap_or(0);
    let in_text = |seen: &&Seen| seen.slot.kind != Kind::Alias;
    lists.get(lead).into_iter().flatten().filter(in_text).filter_map(move |&first| {
        let start = first.position.checked_sub(offsets[lead])?;
        let mut least = first;
        for (_, (list, offset)) in lists.iter().zip(offsets).enumerate().filter(|&(word, _)| word != lead) {
            let from = list.partition_point(|seen| seen.position < start + offset);
            let seen =
                list[from..].iter().take_while(|seen| seen.position == start + offset).find(in_text)?;
            if seen.weight < least.weight {
                least = *seen;
            }
        }
        Some((start, least))
    })
}

/// Reads where sections, headings and links begin and end, for ascending documents.
pub struct Bounds<'a> {
    view: &'a View,
    names: [&'static str; 2],
    marks: Vec<Marks>,
}

/// The start and end marks of one slot in one segment.
struct Marks {
    place: (u32, Slot),
    postings: [SegmentPostings; 2],
    doc: Option<DocId>,
    positions: [Vec<u32>; 2],
}

impl<'a> Bounds<'a> {
    pub fn new(view: &'a View, names: [&'static str; 2]) -> Self {
        Self { view, names, marks: Vec::new() }
    }

    /// Whether a block of the slot starts at `first`, and whether one ends at `last`.
    pub fn fit(&mut self, number: u32, slot: Slot, first: u32, last: u32) -> Result<(bool, bool)> {
        let (segment, doc) = self.view.locate(number);
        let place = (segment.numbers.start, slot);
        let known = self.marks.iter().position(|marks| marks.place == place);
        if known.is_none() {
            let open = |mark: &str| match segment.words.terms().get(term_of(mark, slot))? {
                Some(info) => segment.words.read_postings_from_terminfo(&info, WITH_POSITIONS),
                None => Ok(SegmentPostings::empty()),
            };
            let postings = [open(self.names[0])?, open(self.names[1])?];
            self.marks.push(Marks { place, postings, doc: None, positions: Default::default() });
        }
        let at = known.unwrap_or(self.marks.len() - 1);
        let marks = &mut self.marks[at];
        if marks.doc.replace(doc) != Some(doc) {
            for (postings, positions) in marks.postings.iter_mut().zip(&mut marks.positions) {
                positions.clear();
                if reaches(postings, doc) {
                    postings.positions(positions);
                }
            }
        }
        let [starts, ends] = &marks.positions;
        Ok((starts.binary_search(&first).is_ok(), ends.binary_search(&last).is_ok()))
    }
}
