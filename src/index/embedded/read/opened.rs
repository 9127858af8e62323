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

/// Seeking a document costs as much as reading so many entries in turn.
pub const ENTRIES_A_SEEK: usize = 4;
const BLOCK_BITS: usize = usize::BITS as usize;

/// A list, and those of its slots that are searched.
pub struct Opened<'a> {
    pub segment: &'a Segment,
    pub list: &'a List,
    /// For each of the list's slots.
    pub slots: Vec<Option<Searched<'a>>>,
    omitted: &'a FixedBitSet,
    /// As in a [`Filter`].
    languages: Option<(&'a [u8], &'a [bool])>,
}

/// Which of a list's documents count.
#[derive(Clone, Copy)]
struct Filter<'a> {
    /// The bits of those that the view omits.
    omitted: &'a [usize],
    /// If the word is a form only in some languages: each document's language, and whether each is one of them.
    languages: Option<(&'a [u8], &'a [bool])>,
}

impl Filter<'_> {
    #[inline]
    fn admits(self, doc: DocId) -> bool {
        let doc = doc as usize;
        let is_shown =
            self.omitted.get(doc / BLOCK_BITS).is_none_or(|bits| bits >> (doc % BLOCK_BITS) & 1 == 0);
        let is_form = self.languages.is_none_or(|(of_documents, counts)| {
            of_documents.get(doc).and_then(|&language| counts.get(usize::from(language))) == Some(&true)
        });
        is_shown & is_form
    }
}

#[derive(Clone, Copy)]
pub struct Searched<'a> {
    pub term: &'a Term,
    /// Among the terms that were given.
    pub place: usize,
    weight: f32,
    lengths: &'a [u8],
    norm: &'a LengthNorm,
}

impl Searched<'_> {
    #[inline]
    fn weighted(&self, doc: DocId, count: u32) -> f32 {
        count as f32 * self.weight * self.length_norm(doc)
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
            let first = terms[0].1;
            let (segment, list) = (&view.segments[first.segment], &*first.info.list);
            let mut slots = vec![None; list.slots.len()];
            for &(place, term) in terms {
                let norm = view.length_norm(term.slot);
                let lengths = if norm.is_flat() { &[] } else { segment.tables.lengths(term.slot) };
                slots[term.info.slot] = Some(Searched { term, place, weight: term.weight, lengths, norm });
            }
            // The terms of a list come from one look-up, and so share their languages.
            let languages = first.languages.as_deref().map(|counts| (&segment.tables.languages[..], counts));
            Self { segment, list, slots, omitted: view.omitted(first.segment), languages }
        };
        of_lists.map(open).collect()
    }

    /// An entry's slot, if that is searched, and the document is shown and of a language in which this is a form.
    #[inline]
    pub fn searched(&self, doc: DocId, slot: usize) -> Option<&Searched<'a>> {
        self.slots.get(slot)?.as_ref().filter(|_| self.filter().admits(doc))
    }

    /// Passes on the document and slot of each entry that is searched.
    #[inline]
    pub fn for_each(&self, mut each: impl FnMut(DocId, &Searched)) {
        self.list.for_each(|doc, slot, _| self.searched(doc, slot).into_iter().for_each(|it| each(doc, it)));
    }

    /// Adds the weighted count of each entry to `counts`, and its document to `documents`. Both cover all
    /// segments. Returns the sum of the plain counts.
    pub fn add_counts(&self, counts: &mut [f32], documents: &mut FixedBitSet) -> u64 {
        match self.filter() {
            Filter { omitted: [], languages: None } => self.add_counts_where(|_| true, counts, documents),
            filter => self.add_counts_where(move |doc| filter.admits(doc), counts, documents),
        }
    }

    #[inline(never)]
    fn add_counts_where(
        &self,
        admits: impl Fn(DocId) -> bool,
        counts: &mut [f32],
        documents: &mut FixedBitSet,
    ) -> u64 {
        let (first, end) = (self.segment.numbers.start as usize, self.segment.numbers.end as usize);
        let (counts, documents, mut hits) = (&mut counts[first..end], documents.as_mut_slice(), 0);
        self.list.for_each_block(|block| {
            let (slots, mut block_hits) = (&self.slots[..], 0);
            for (doc, slot, size) in block.entries() {
                if let (Some(Some(searched)), Some(sum)) = (slots.get(slot), counts.get_mut(doc as usize)) {
                    // No branch, since hidden and deleted documents lie at random.
                    let (admits, number) = (admits(doc), first + doc as usize);
                    let count = size.count * u32::from(admits);
                    *sum += searched.weighted(doc, count);
                    documents[number / BLOCK_BITS] |= usize::from(admits) << (number % BLOCK_BITS);
                    block_hits += u64::from(count);
                }
            }
            hits += block_hits;
        });
        hits
    }

    /// The list's totals, if a search counts all that they do but for the documents that the view omits.
    pub fn totals(&self) -> Option<Totals> {
        self.list.totals.filter(|_| self.languages.is_none() && self.slots.iter().all(Option::is_some))
    }

    /// How many documents count.
    pub fn documents(&self) -> u64 {
        let omitted = self.omitted;
        if let Some(totals) =
            self.totals().filter(|_| omitted.count_ones(..) * ENTRIES_A_SEEK < self.list.entries)
        {
            let (mut cursor, mut runs) = (self.list.cursor(), Vec::new());
            let is_listed = |&doc: &usize| {
                runs.clear();
                cursor.find(doc as DocId, &mut runs);
                !runs.is_empty()
            };
            return totals.documents.saturating_sub(omitted.ones().filter(is_listed).count() as u64);
        }
        let (mut count, mut last) = (0, None);
        self.for_each(|doc, _| count += u64::from(last.replace(doc) != Some(doc)));
        count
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

    #[inline]
    fn filter(&self) -> Filter<'a> {
        Filter { omitted: self.omitted.as_slice(), languages: self.languages }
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
