//! A plan's terms, gathered by the lists that they share, so that each list is read once.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use tantivy::DocId;

use super::dictionary::Term;
use super::segment::Segment;
use super::snapshot::LengthNorm;
use super::view::View;
use crate::index::embedded::lists::{Cursor, List, Run, Totals};
use crate::index::error::Result;

/// A list, and those of its slots that are searched.
pub struct Opened<'a> {
    pub segment: &'a Segment,
    pub list: &'a List,
    /// For each of the list's slots.
    pub slots: Vec<Option<Searched<'a>>>,
    /// Some of its documents may not count.
    pub is_filtered: bool,
    view: &'a View,
}

#[derive(Clone, Copy)]
pub struct Searched<'a> {
    pub term: &'a Term,
    /// Among the terms that were given.
    pub place: usize,
    lengths: &'a [u8],
    norm: &'a LengthNorm,
}

impl Searched<'_> {
    #[inline]
    fn weighted(&self, doc: DocId, count: u32) -> f32 {
        count as f32 * self.term.weight * self.length_norm(doc)
    }

    #[inline]
    pub fn length_norm(&self, doc: DocId) -> f32 {
        self.norm.of(self.lengths.get(doc as usize).copied().unwrap_or(0))
    }
}

impl<'a> Opened<'a> {
    /// In the order of the segments.
    pub fn all(view: &'a View, terms: impl Iterator<Item = &'a Term>) -> Vec<Self> {
        let mut terms: Vec<_> = terms.enumerate().collect();
        let order = |(_, term): &(usize, &Term)| (term.segment, term.info.list.place());
        if !terms.is_sorted_by_key(order) {
            terms.sort_unstable_by_key(order);
        }
        let of_lists = terms.chunk_by(|a, b| Arc::ptr_eq(&a.1.info.list, &b.1.info.list));
        let open = |terms: &[(usize, &'a Term)]| {
            let (segment, list) = (&view.segments[terms[0].1.segment], &*terms[0].1.info.list);
            let (mut slots, mut is_filtered) = (vec![None; list.slots.len()], view.omits_any());
            for &(place, term) in terms {
                let norm = view.length_norm(term.slot);
                let lengths = if norm.is_flat() { &[] } else { segment.tables.lengths(term.slot) };
                slots[term.info.slot] = Some(Searched { term, place, lengths, norm });
                is_filtered |= term.languages.is_some();
            }
            Self { segment, list, slots, is_filtered, view }
        };
        of_lists.map(open).collect()
    }

    /// An entry's slot, if that is searched, and the document is shown and of a language in which this is a form.
    #[inline]
    pub fn searched(&self, doc: DocId, slot: usize) -> Option<&Searched<'a>> {
        self.slots.get(slot)?.as_ref().filter(|searched| !self.is_filtered || self.counts(searched.term, doc))
    }

    /// Passes on each entry that is searched: its document, its slot and its count.
    #[inline]
    pub fn for_each(&self, mut each: impl FnMut(DocId, &Searched, u32)) {
        self.list.for_each_block(|block| {
            let (slots, is_filtered) = (&self.slots[..], self.is_filtered);
            for (doc, slot, size) in block.entries() {
                if let Some(Some(searched)) = slots.get(slot)
                    && (!is_filtered || self.counts(searched.term, doc))
                {
                    each(doc, searched, size.count);
                }
            }
        });
    }

    /// Adds the weighted count of each entry to `counts`, and its document to `documents`. Both cover all
    /// segments. Returns the sum of the plain counts.
    #[inline(never)]
    pub fn add_counts(&self, counts: &mut [f32], documents: &mut FixedBitSet) -> u64 {
        let (first, end) = (self.segment.numbers.start as usize, self.segment.numbers.end as usize);
        let (counts, documents, mut hits) = (&mut counts[first..end], documents.as_mut_slice(), 0);
        self.for_each(|doc, searched, count| {
            if let Some(sum) = counts.get_mut(doc as usize) {
                *sum += searched.weighted(doc, count);
                let (number, bits) = (first + doc as usize, usize::BITS as usize);
                documents[number / bits] |= 1 << (number % bits);
                hits += u64::from(count);
            }
        });
        hits
    }

    /// The list's totals, if a search counts all that they do but for the documents that the view omits.
    pub fn totals(&self) -> Option<Totals> {
        let is_plain =
            |slot: &Option<Searched>| slot.is_some_and(|searched| searched.term.languages.is_none());
        self.list.totals.filter(|_| self.slots.iter().all(is_plain))
    }

    /// As [`Self::add_counts`], but reads only some ascending documents, among which are all that the view
    /// omits. Returns the totals less those that it omits, and less the documents added.
    pub fn skim(
        &self,
        numbers: &[u32],
        mut rest: Totals,
        counts: &mut [f32],
        documents: &mut FixedBitSet,
    ) -> Totals {
        let (mut cursor, mut runs) = (self.list.cursor(), Vec::new());
        for &number in self.segment.own(numbers) {
            let doc = number - self.segment.numbers.start;
            runs.clear();
            cursor.find(doc, &mut runs);
            rest.documents = rest.documents.saturating_sub(runs.len().min(1) as u64);
            for &Run { slot, size, .. } in &runs {
                match self.searched(doc, slot) {
                    Some(searched) => {
                        counts[number as usize] += searched.weighted(doc, size.count);
                        documents.insert(number as usize);
                    }
                    None => rest.hits = rest.hits.saturating_sub(size.count.into()),
                }
            }
        }
        rest
    }

    fn counts(&self, term: &Term, doc: DocId) -> bool {
        let in_language = |counts: &[bool]| {
            let language = self.segment.tables.languages.get(doc as usize);
            language.and_then(|&language| counts.get(usize::from(language))) == Some(&true)
        };
        self.segment.docs().contains(&doc)
            && self.view.shows(self.segment, doc)
            && term.languages.as_deref().is_none_or(in_language)
    }
}

/// Reads an opened list for ascending documents.
pub struct Walk<'a> {
    pub opened: Opened<'a>,
    cursor: Cursor<'a>,
    /// The searched entries of the document reached.
    pub runs: Vec<Run>,
}

impl<'a> Walk<'a> {
    pub fn new(opened: Opened<'a>) -> Self {
        Self { cursor: opened.list.cursor(), runs: Vec::with_capacity(opened.slots.len()), opened }
    }

    pub fn reach(&mut self, doc: DocId) {
        self.runs.clear();
        self.cursor.find(doc, &mut self.runs);
        self.runs.retain(|run| self.opened.searched(doc, run.slot).is_some());
    }

    /// Passes on each run, with its slot and the bytes that begin with its positions.
    #[inline]
    pub fn read(&self, mut each: impl FnMut(&Searched, Run, &[u8])) -> Result<()> {
        let Opened { segment, list, slots, .. } = &self.opened;
        list.read_runs(&segment.tables.lists, &self.runs, |run, bytes| {
            slots[run.slot].iter().for_each(|searched| each(searched, run, bytes))
        })
    }
}
