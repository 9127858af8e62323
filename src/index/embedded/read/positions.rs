//! Where a query's words stand in a document.

use tantivy::postings::{Postings, SegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet};

use super::dictionary::{Sought, Term};
use super::snapshot::Segment;
use super::view::View;
use crate::index::error::Result;
use crate::index::ranking::positions::{Focus, Seen};
use crate::index::term::Slot;

impl Sought {
    /// Its terms; or, of very many, one that each of some documents has.
    fn terms(&self, documents: Option<&[u32]>) -> Vec<&Term> {
        let Some((witnesses, documents)) = self.witnesses.get().zip(documents) else {
            return self.forms.iter().flat_map(|form| &form.terms).collect();
        };
        let mut places: Vec<u32> =
            documents.iter().map(|&number| witnesses[number as usize].into()).collect();
        places.sort_unstable();
        places.dedup();
        let seen = places.into_iter().map(|place| &self.forms[0].terms[place as usize]);
        seen.chain(self.forms[1..].iter().flat_map(|form| &form.terms)).collect()
    }
}

impl Term {
    pub fn is_in(&self, view: &View, segment: &Segment) -> bool {
        std::ptr::eq(&view.segments[self.segment], segment)
    }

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

pub fn open(segment: &Segment, term: &TermInfo) -> Result<SegmentPostings> {
    Ok(segment.words.read_postings_from_terminfo(term, IndexRecordOption::WithFreqsAndPositions)?)
}

#[inline]
pub fn reaches(postings: &mut SegmentPostings, doc: DocId) -> bool {
    postings.doc() == doc || (postings.doc() < doc && postings.seek(doc) == doc)
}

/// A cursor's count in a document, its word, and its place among the cursors.
type Present = (u32, usize, usize);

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
    present: Vec<Present>,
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
        let (lists, cursors, present) = (vec![Vec::new(); terms.len()], Vec::new(), Vec::new());
        Self { view, terms, focus, segment: None, cursors, lists, present, buffer: Vec::new() }
    }

    /// For each word, its occurrences in order.
    pub fn read(&mut self, number: u32) -> Result<&[Vec<Seen>]> {
        let (segment, doc) = self.view.locate(number);
        if self.segment.replace(segment.numbers.start) != Some(segment.numbers.start) {
            self.enter(segment)?;
        }
        let present = &mut self.present;
        present.clear();
        for (at, (word, term, postings)) in self.cursors.iter_mut().enumerate() {
            if reaches(postings, doc) && term.counts_in(self.view, segment, doc) {
                present.push((postings.term_freq(), *word, at));
            }
        }
        self.lists.iter_mut().for_each(Vec::clear);
        let words = present.chunk_by(|a, b| a.1 == b.1);
        let count = |of_word: &&[Present]| of_word.iter().map(|cursor| cursor.0).sum::<u32>();
        let Some(of_rarest) = words.clone().min_by_key(count) else { return Ok(&self.lists) };
        let rarest = of_rarest[0].1;
        for of_word in [of_rarest].into_iter().chain(words.filter(|of_word| of_word[0].1 != rarest)) {
            let word = of_word[0].1;
            for &(.., at) in of_word {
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
        for (number, terms) in self.terms.iter().enumerate() {
            for term in terms.iter().filter(|term| term.is_in(self.view, segment)) {
                self.cursors.push((number, term, open(segment, &term.info)?));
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
    key: (u8, Slot, u32),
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
        let key = (mark.as_bytes()[0], slot, segment.numbers.start);
        let at = self.cursors.iter().position(|cursor| cursor.key == key).unwrap_or(self.cursors.len());
        if at == self.cursors.len() {
            let listed = segment.tables.lexicon.starting_with(mark).next().filter(|word| word.is_spelt(mark));
            let postings = match listed.and_then(|word| word.terms().find(|term| term.0 == slot)) {
                Some((_, info)) => open(segment, &info)?,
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
