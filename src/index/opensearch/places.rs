//! Where each term stands in one document. OpenSearch can't say so cheaply, so each document carries
//! the list, for re-ranking and excerpts.

use serde::{Deserialize, Serialize};

use super::state::Summary;
use crate::index::numbers::as_bytes;
use crate::index::plan::{Sought, Term};
use crate::index::ranking::positions::{Focus, Seen};
use crate::index::ranking::scoring::LengthEffect;
use crate::index::term::{Slot, Spot};

#[derive(Serialize, Deserialize)]
pub struct Places<'a> {
    language: &'a str,
    lengths: Vec<(Slot, u32)>,
    /// Sorted.
    #[serde(borrow)]
    terms: Vec<Listed<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Listed<'a> {
    term: &'a str,
    /// Each spot with the position before it taken off, as numbers of varying length.
    #[serde(serialize_with = "as_bytes")]
    steps: &'a [u8],
}

impl Places<'_> {
    /// Each occurrence has a place in `terms`; their positions ascend.
    pub fn pack(
        language: &str,
        lengths: Vec<(Slot, u32)>,
        terms: &[&str],
        occurrences: &[(u32, Spot)],
    ) -> Vec<u8> {
        let mut lists = vec![(0, Vec::new()); terms.len()];
        for &(place, spot) in occurrences {
            let (last, steps) = &mut lists[place as usize];
            let step = Spot::new(spot.position() - std::mem::replace(last, spot.position()), spot.marks());
            postcard::to_io(&step.0, steps).expect("writing to memory can't fail");
        }
        let mut terms: Vec<_> =
            terms.iter().zip(&lists).map(|(term, (_, steps))| Listed { term, steps }).collect();
        terms.sort_unstable_by_key(|listed| listed.term);
        postcard::to_stdvec(&Places { language, lengths, terms }).expect("writing to memory can't fail")
    }

    fn spots(&self, term: &str) -> impl Iterator<Item = Spot> {
        let found = self.terms.binary_search_by_key(&term, |listed| listed.term);
        let (mut steps, mut position) = (found.map_or(&[][..], |at| self.terms[at].steps), 0u32);
        std::iter::from_fn(move || {
            let step;
            (step, steps) = postcard::take_from_bytes(steps).ok()?;
            position = position.saturating_add(Spot(step).position());
            Some(Spot::new(position, Spot(step).marks()))
        })
    }

    /// For each word, its occurrences in order.
    pub fn read(&self, words: &[&Sought<String>], focus: Focus, summary: &Summary) -> Vec<Vec<Seen>> {
        let language = summary.languages.iter().position(|language| language == self.language);
        let counts = |term: &&Term<String>| {
            term.languages.as_ref().is_none_or(|counts| language.is_some_and(|language| counts[language]))
        };
        let mut present = Vec::new();
        for (number, word) in words.iter().enumerate() {
            let terms = word.forms.iter().flat_map(|form| &form.terms).filter(counts);
            let terms = terms.map(|term| (term, self.spots(&term.info).collect::<Vec<_>>()));
            let terms: Vec<_> = terms.filter(|(_, positions)| !positions.is_empty()).collect();
            present.extend((!terms.is_empty()).then_some((number, terms)));
        }
        present.sort_by_key(|(_, terms)| terms.iter().map(|(_, positions)| positions.len()).sum::<usize>());
        let (mut lists, mut rarest) = (vec![Vec::new(); words.len()], None);
        for (word, terms) in present {
            let rarest = *rarest.get_or_insert(word);
            let mut list = Vec::new();
            for (term, spots) in terms {
                let like = Seen::of(term, self.length_norm(term.slot, summary));
                focus.keep(&spots, like, (word != rarest).then(|| &lists[rarest][..]), &mut list);
            }
            list.sort_by_key(|seen| seen.position);
            lists[word] = list;
        }
        lists
    }

    fn length_norm(&self, slot: Slot, summary: &Summary) -> f32 {
        let length = self.lengths.iter().find(|(known, _)| *known == slot).zip(summary.size(slot));
        length.map_or(1.0, |(&(_, words), size)| LengthEffect::new(slot.kind, size).of(words))
    }
}
