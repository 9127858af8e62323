//! Where a query's words stand in a document.

use std::collections::BTreeSet;

use tantivy::postings::{Postings, SegmentPostings};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet};

use super::dictionary::{Sought, Term};
use super::snapshot::Segment;
use super::view::View;
use crate::index::error::Result;
use crate::index::ranking::positions::{Focus, Seen};
use crate::index::term::{Slot, term_of};

const WITH_POSITIONS: IndexRecordOption = IndexRecordOption::WithFreqsAndPositions;

impl Sought {
    /// Its terms; or, of very many, one that each of some documents has.
    fn terms(&self, documents: Option<&[u32]>) -> Vec<&Term> {
        let Some((witnesses, documents)) = self.witnesses.get().zip(documents) else {
            return self.forms.iter().flat_map(|form| &form.terms).collect();
        };
        let places: BTreeSet<u16> = documents.iter().map(|&number| witnesses[number as usize]).collect();
        let seen = places.into_iter().map(|place| &self.forms[0].terms[usize::from(place)]);
        seen.chain(self.forms[1..].iter().flat_map(|form| &form.terms)).collect()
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
    focus: Focus,
    /// The segment that the cursors are in, by its first document.
    segment: Option<u32>,
    cursors: Vec<(usize, &'a Term, SegmentPostings)>,
    lists: Vec<Vec<Seen>>,
    buffer: Vec<u32>,
}

impl<'a> Positions<'a> {
    /// If the documents are named, a wide wildcard gives the positions of only some of its words.
    pub fn new(
        view: &'a View,
        words: impl Iterator<Item = &'a Sought>,
        documents: Option<&[u32]>,
        focus: Focus,
    ) -> Self {
        let terms: Vec<_> = words.map(|word| word.terms(documents)).collect();
        let lists = vec![Vec::new(); terms.len()];
        Self { view, terms, focus, segment: None, cursors: Vec::new(), lists, buffer: Vec::new() }
    }

    /// For each word, its occurrences in order.
    pub fn read(&mut self, number: u32) -> Result<&[Vec<Seen>]> {
        let (segment, doc) = self.view.locate(number);
        if self.segment.replace(segment.numbers.start) != Some(segment.numbers.start) {
            self.enter(segment)?;
        }
        let (mut counts, mut present) = (vec![0; self.lists.len()], Vec::with_capacity(self.cursors.len()));
        for (at, (word, term, postings)) in self.cursors.iter_mut().enumerate() {
            if reaches(postings, doc) && term.counts_in(self.view, segment, doc) {
                counts[*word] += postings.term_freq();
                present.push((*word, at));
            }
        }
        self.lists.iter_mut().for_each(Vec::clear);
        present.sort_by_key(|&(word, _)| (counts[word], word));
        for of_word in present.chunk_by(|a, b| a.0 == b.0) {
            let (word, rarest) = (of_word[0].0, present[0].0);
            for &(_, at) in of_word {
                let (_, term, postings) = &mut self.cursors[at];
                postings.positions(&mut self.buffer);
                self.focus.trim(&mut self.buffer, (word != rarest).then(|| &self.lists[rarest][..]));
                let length = segment.tables.lengths(term.slot).get(doc as usize).copied().unwrap_or(0);
                let (slot, is_exact) = (term.slot, term.is_exact);
                let weight = term.weight * self.view.length_norm(slot).of(length);
                self.lists[word].extend(self.buffer.iter().map(|&position| Seen {
                    position,
                    slot,
                    is_exact,
                    weight,
                }));
            }
            if of_word.len() > 1 {
                self.lists[word].sort_by_key(|seen| seen.position);
            }
        }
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

/// Reads where sections, headings, links and blocks begin and end, for ascending documents.
pub struct Marks<'a> {
    view: &'a View,
    cursors: Vec<MarkCursor>,
}

/// One mark of one slot in one segment.
struct MarkCursor {
    key: (&'static str, Slot, u32),
    postings: Box<SegmentPostings>,
    doc: Option<DocId>,
    positions: Vec<u32>,
}

impl<'a> Marks<'a> {
    pub fn new(view: &'a View) -> Self {
        Self { view, cursors: Vec::new() }
    }

    /// Whether a document has the mark at this position.
    pub fn stands(&mut self, mark: &'static str, slot: Slot, number: u32, position: u32) -> Result<bool> {
        let (segment, doc) = self.view.locate(number);
        let key = (mark, slot, segment.numbers.start);
        let at = self.cursors.iter().position(|cursor| cursor.key == key).unwrap_or(self.cursors.len());
        if at == self.cursors.len() {
            let postings = match segment.words.terms().get(term_of(mark, slot))? {
                Some(info) => segment.words.read_postings_from_terminfo(&info, WITH_POSITIONS)?,
                None => SegmentPostings::empty(),
            };
            self.cursors.push(MarkCursor {
                key,
                postings: postings.into(),
                doc: None,
                positions: Vec::new(),
            });
        }
        let cursor = &mut self.cursors[at];
        if cursor.doc.replace(doc) != Some(doc) {
            cursor.positions.clear();
            if reaches(&mut cursor.postings, doc) {
                cursor.postings.positions(&mut cursor.positions);
            }
        }
        Ok(cursor.positions.binary_search(&position).is_ok())
    }
}
