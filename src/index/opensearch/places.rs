//! Where each term stands in one document. OpenSearch can't say so cheaply, so each document carries
//! the list, for re-ranking and excerpts.

use serde::{Deserialize, Serialize};

use super::schema;
use super::state::Summary;
use crate::index::error::Result;
use crate::index::numbers::as_bytes;
use crate::index::plan::{Sought, Term};
use crate::index::ranking::positions::{Focus, Seen};
use crate::index::ranking::scoring::LengthEffect;
use crate::index::term::Slot;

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
    /// From each position to the next, as numbers of varying length.
    #[serde(serialize_with = "as_bytes")]
    steps: &'a [u8],
}

impl Places<'_> {
    /// Each occurrence is a place in `terms` and a position; the positions ascend.
    pub fn pack(
        language: &str,
        lengths: Vec<(Slot, u32)>,
        terms: &[&str],
        occurrences: &[(u32, u32)],
    ) -> Vec<u8> {
        let mut lists = vec![(0, Vec::new()); terms.len()];
        for &(place, position) in occurrences {
            let (last, steps) = &mut lists[place as usize];
            let step = position - std::mem::replace(last, position);
            postcard::to_io(&step, steps).expect("writing to memory can't fail");
        }
        let mut terms: Vec<_> =
            terms.iter().zip(&lists).map(|(term, (_, steps))| Listed { term, steps }).collect();
        terms.sort_unstable_by_key(|listed| listed.term);
        postcard::to_stdvec(&Places { language, lengths, terms }).expect("writing to memory can't fail")
    }

    fn positions(&self, term: &str) -> impl Iterator<Item = u32> {
        let found = self.terms.binary_search_by_key(&term, |listed| listed.term);
        let (mut steps, mut position) = (found.map_or(&[][..], |at| self.terms[at].steps), 0u32);
        std::iter::from_fn(move || {
            let step;
            (step, steps) = postcard::take_from_bytes(steps).ok()?;
            position = position.saturating_add(step);
            Some(position)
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
            let terms = terms.map(|term| (term, self.positions(&term.info).collect::<Vec<_>>()));
            let terms: Vec<_> = terms.filter(|(_, positions)| !positions.is_empty()).collect();
            present.extend((!terms.is_empty()).then_some((number, terms)));
        }
        present.sort_by_key(|(_, terms)| terms.iter().map(|(_, positions)| positions.len()).sum::<usize>());
        let (mut lists, mut rarest) = (vec![Vec::new(); words.len()], None);
        for (word, terms) in present {
            let rarest = *rarest.get_or_insert(word);
            for (term, mut positions) in terms {
                focus.trim(&mut positions, (word != rarest).then(|| &lists[rarest][..]));
                let (slot, is_exact) = (term.slot, term.is_exact);
                let weight = term.weight * self.length_norm(slot, summary);
                lists[word].extend(positions.into_iter().map(|position| Seen {
                    position,
                    slot,
                    is_exact,
                    weight,
                }));
            }
            lists[word].sort_by_key(|seen| seen.position);
        }
        lists
    }

    fn length_norm(&self, slot: Slot, summary: &Summary) -> f32 {
        let length = self.lengths.iter().find(|(known, _)| *known == slot).zip(summary.size(slot));
        length.map_or(1.0, |(&(_, words), size)| LengthEffect::new(slot.kind, size).of(words))
    }

    /// Tells whether a mark stands at a position.
    pub fn marks(&self) -> impl FnMut(&'static str, Slot, u32) -> Result<bool> {
        let mut read = foldhash::HashMap::<_, Vec<u32>>::default();
        move |mark, slot, position| {
            let positions = read
                .entry((mark, slot))
                .or_insert_with(|| self.positions(&schema::term(mark, slot)).collect());
            Ok(positions.binary_search(&position).is_ok())
        }
    }
}
