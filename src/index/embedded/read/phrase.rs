//! Finds where the words of a phrase stand in a row.

use tantivy::DocId;
use tantivy::postings::{Postings, SegmentPostings};

use super::dictionary::{Sought, Term};
use super::positions::{open, reaches};
use super::snapshot::Segment;
use super::view::View;
use crate::index::error::Result;
use crate::index::term::Kind;

/// Reads one segment, for ascending documents.
pub struct PhraseFinder<'a> {
    view: &'a View,
    segment: &'a Segment,
    /// The rarest first, so that most documents are ruled out before a common word is read.
    words: Vec<PhraseWord<'a>>,
    positions: Vec<u32>,
    starts: Vec<u32>,
}

struct PhraseWord<'a> {
    /// From the phrase's start. A word that it repeats has several.
    offsets: &'a [u32],
    cursors: Vec<(&'a Term, SegmentPostings)>,
}

impl<'a> PhraseFinder<'a> {
    pub fn new(view: &'a View, segment: &'a Segment, words: &'a [(&Sought, Vec<u32>)]) -> Result<Self> {
        let mut finder = Self { view, segment, words: Vec::new(), positions: Vec::new(), starts: Vec::new() };
        for (sought, offsets) in words {
            let terms = sought.forms.iter().flat_map(|form| &form.terms);
            let terms = terms.filter(|term| term.is_in(view, segment) && term.slot.kind != Kind::Alias);
            let cursors = terms.map(|term| Ok((term, open(segment, &term.info)?))).collect::<Result<_>>()?;
            let word = PhraseWord { offsets, cursors };
            let rarer = finder.words.iter().take_while(|other| other.size() <= word.size()).count();
            finder.words.insert(rarer, word);
        }
        Ok(finder)
    }

    /// The positions at which the phrase starts.
    pub fn starts(&mut self, doc: DocId) -> &[u32] {
        let mut is_first = true;
        for word in &mut self.words {
            word.read(self.view, self.segment, doc, &mut self.positions);
            for &offset in word.offsets {
                if std::mem::take(&mut is_first) {
                    self.starts.clear();
                    self.starts
                        .extend(self.positions.iter().filter_map(|position| position.checked_sub(offset)));
                } else {
                    keep_followed(&mut self.starts, offset, &self.positions);
                }
            }
            if self.starts.is_empty() {
                break;
            }
        }
        &self.starts
    }
}

impl PhraseWord<'_> {
    fn size(&self) -> usize {
        self.cursors.iter().map(|(term, _)| term.info.positions_range.len()).sum()
    }

    fn read(&mut self, view: &View, segment: &Segment, doc: DocId, positions: &mut Vec<u32>) {
        positions.clear();
        let mut lists = 0;
        for (term, postings) in &mut self.cursors {
            if reaches(postings, doc) && term.counts_in(view, segment, doc) {
                postings.append_positions_with_offset(0, positions);
                lists += 1;
            }
        }
        if lists > 1 {
            positions.sort();
        }
    }
}

/// Keeps the starts that have one of the positions `offset` after them. Both ascend.
fn keep_followed(starts: &mut Vec<u32>, offset: u32, mut positions: &[u32]) {
    starts.retain(|start| {
        positions = &positions[positions.iter().take_while(|&&position| position < start + offset).count()..];
        positions.first() == Some(&(start + offset))
    });
}
