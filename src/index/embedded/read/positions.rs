//! Where a query's words stand in a document.

use super::dictionary::{Sought, Term};
use super::opened::{Opened, Walk};
use super::view::View;
use crate::index::error::Result;
use crate::index::ranking::positions::{Focus, Seen};
use crate::index::term::Spot;

const USUAL_OCCURRENCES: usize = 128;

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

/// Reads the positions of some words, for ascending documents.
pub struct Positions<'a> {
    view: &'a View,
    focus: Focus,
    /// For each word, in the order of the segments.
    walks: Vec<Vec<Walk<'a>>>,
    lists: Vec<Vec<Seen>>,
    spots: Vec<Spot>,
    spare: Vec<Seen>,
}

impl<'a> Positions<'a> {
    /// If the documents are named, a wide wildcard gives the positions of only some of its words.
    pub fn new(
        view: &'a View,
        words: impl Iterator<Item = &'a Sought>,
        documents: Option<&[u32]>,
        focus: Focus,
    ) -> Self {
        let open = |word: &'a Sought| Opened::all(view, word.terms(documents).into_iter());
        let walks: Vec<_> = words.map(|word| open(word).into_iter().map(Walk::new).collect()).collect();
        Self {
            view,
            focus,
            lists: walks.iter().map(|_| Vec::with_capacity(USUAL_OCCURRENCES)).collect(),
            walks,
            spots: Vec::with_capacity(USUAL_OCCURRENCES),
            spare: Vec::new(),
        }
    }

    /// For each word, its occurrences in order.
    pub fn read(&mut self, number: u32) -> Result<&[Vec<Seen>]> {
        let (segment, doc) = self.view.locate(number);
        let mut rarest = None;
        for (word, walks) in self.walks.iter_mut().enumerate() {
            let mut count = 0;
            for walk in walks {
                if std::ptr::eq(walk.opened.segment, segment) {
                    walk.reach(doc)
                } else {
                    walk.runs.clear()
                }
                count += walk.runs.iter().map(|run| u64::from(run.size.count)).sum::<u64>();
            }
            if count > 0 && rarest.is_none_or(|(least, _)| count < least) {
                rarest = Some((count, word));
            }
        }
        self.lists.iter_mut().for_each(Vec::clear);
        let Some((_, rarest)) = rarest else { return Ok(&self.lists) };
        for word in [rarest].into_iter().chain((0..self.walks.len()).filter(|&word| word != rarest)) {
            let mut list = std::mem::take(&mut self.lists[word]);
            let leads = (word != rarest).then(|| &self.lists[rarest][..]);
            for walk in &self.walks[word] {
                walk.read(|searched, run, bytes| {
                    let (like, sorted) = (Seen::of(searched.term, searched.length_norm(doc)), list.len());
                    run.unpack(bytes, self.focus.bounds(leads), &mut self.spots);
                    self.focus.keep(&self.spots, like, leads, &mut list);
                    merge(&mut list, sorted, &mut self.spare);
                })?;
            }
            self.lists[word] = list;
        }
        Ok(&self.lists)
    }
}

/// Merges the two ascending parts of a list. Most runs of a word are short, or come after those before.
fn merge(list: &mut [Seen], middle: usize, spare: &mut Vec<Seen>) {
    if middle == 0 || list.get(middle).is_none_or(|first| first.position >= list[middle - 1].position) {
        return;
    }
    spare.clear();
    spare.extend_from_slice(&list[middle..]);
    let mut unmoved = middle;
    for (earlier, &seen) in spare.iter().enumerate().rev() {
        while unmoved > 0 && list[unmoved - 1].position > seen.position {
            list[unmoved + earlier] = list[unmoved - 1];
            unmoved -= 1;
        }
        list[unmoved + earlier] = seen;
    }
}
