//! Where a query's words stand in a document.

use crate::index::plan::Term;
use crate::index::term::{Kind, Slot, Spot};

/// One occurrence of a word.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub position: u32,
    pub slot: Slot,
    /// Of its [`Spot`].
    pub marks: u8,
    /// It is the word as typed.
    pub is_exact: bool,
    /// What it adds to a BM25F count.
    pub weight: f32,
}

impl Seen {
    /// What all occurrences of a term in one document share.
    pub fn of<P>(term: &Term<P>, length_norm: f32) -> Self {
        Self {
            position: 0,
            slot: term.slot,
            marks: 0,
            is_exact: term.is_exact,
            weight: term.weight * length_norm,
        }
    }

    /// How well it shows why the document was found, from 1 towards 2.
    pub fn prominence(&self) -> f32 {
        1.0 + super::scoring::saturate(self.weight / 2.0)
    }
}

/// Which occurrences are wanted. A long page may have a common word thousands of times.
#[derive(Clone, Copy)]
pub struct Focus {
    /// Of the document's rarest word, so many in each slot.
    pub most: usize,
    /// Of the other words, the first few and those within so many positions of the rarest.
    pub reach: u32,
}

impl Focus {
    pub const ALL: Self = Self { most: usize::MAX, reach: u32::MAX };
    const FIRST_FEW: usize = 16;

    /// Appends those wanted of one term's occurrences. Only the rarest word itself has no `rarest`.
    #[inline]
    pub fn keep(
        self,
        mut spots: impl Iterator<Item = Spot>,
        like: Seen,
        rarest: Option<&[Seen]>,
        kept: &mut Vec<Seen>,
    ) {
        let seen = |spot: Spot| Seen { position: spot.position(), marks: spot.marks(), ..like };
        kept.extend(
            spots.by_ref().take(if rarest.is_some() { Self::FIRST_FEW } else { self.most }).map(seen),
        );
        let mut leads = rarest.into_iter().flatten().map(|lead| lead.position);
        let Some(mut lead) = leads.next() else { return };
        for spot in spots {
            while lead.saturating_add(self.reach) < spot.position() {
                let Some(next) = leads.next() else { return };
                lead = next;
            }
            if lead <= spot.position().saturating_add(self.reach) {
                kept.push(seen(spot));
            }
        }
    }
}

/// A word's occurrences, for questions about ascending positions.
pub struct Sweep<'l>(pub &'l [Seen]);

impl<'l> Sweep<'l> {
    /// Those within `reach` of a position.
    #[inline]
    pub fn around(&mut self, position: u32, reach: u32) -> impl Iterator<Item = &'l Seen> + use<'l> {
        while let [first, rest @ ..] = self.0
            && first.position + reach < position
        {
            self.0 = rest;
        }
        self.0.iter().take_while(move |seen| seen.position <= position + reach)
    }
}

/// Each place where a phrase stands: its start, and the word of the least weight there, with the marks
/// of the whole phrase. For each of its words, in order, `places` names a list and an offset from the start.
pub fn phrase_starts<'l>(
    lists: &'l [Vec<Seen>],
    places: &'l [(usize, u32)],
) -> impl Iterator<Item = (u32, Seen)> + 'l {
    let lead = places.iter().copied().min_by_key(|&(list, _)| lists[list].len());
    let in_text = |seen: &&Seen| seen.slot.kind != Kind::Alias;
    let mut sweeps: Vec<_> = places.iter().map(|&(list, _)| Sweep(&lists[list])).collect();
    lead.into_iter().flat_map(|(list, _)| &lists[list]).filter(in_text).filter_map(move |leader| {
        let start = leader.position.checked_sub(lead?.1)?;
        let (mut least, mut first, mut last) = (leader, None, leader);
        for (&place, others) in places.iter().zip(&mut sweeps) {
            last =
                if Some(place) == lead { leader } else { others.around(start + place.1, 0).find(in_text)? };
            first.get_or_insert(last);
            if last.weight < least.weight {
                least = last;
            }
        }
        let mark = |end: &Seen, mark: u8| if end.slot == least.slot { end.marks & mark } else { 0 };
        Some((start, Seen { marks: mark(first?, Spot::OPENS) | mark(last, Spot::CLOSES), ..*least }))
    })
}
