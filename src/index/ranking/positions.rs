//! Where a query's words stand in a document.

use crate::index::term::{Kind, Slot};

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

    /// Keeps those wanted of one term's positions. Only the rarest word itself has no `rarest`.
    #[inline]
    pub fn trim(self, positions: &mut Vec<u32>, rarest: Option<&[Seen]>) {
        match rarest {
            None => positions.truncate(self.most),
            Some(leads) if positions.len() > Self::FIRST_FEW => keep_near(positions, leads, self.reach),
            Some(_) => {}
        }
    }
}

fn keep_near(positions: &mut Vec<u32>, mut leads: &[Seen], reach: u32) {
    let last_of_first = positions[Focus::FIRST_FEW - 1];
    positions.retain(|&position| {
        while leads.first().is_some_and(|lead| lead.position < position.saturating_sub(reach)) {
            leads = &leads[1..];
        }
        position <= last_of_first
            || leads.first().is_some_and(|lead| lead.position <= position.saturating_add(reach))
    });
}

/// Each place where a phrase stands: its start, and the word of the least weight there. For each
/// of its words, `places` names a list and an offset from the start.
pub fn phrase_starts<'l>(
    lists: &'l [Vec<Seen>],
    places: &'l [(usize, u32)],
) -> impl Iterator<Item = (u32, Seen)> + 'l {
    let lead = places.iter().copied().min_by_key(|&(list, _)| lists[list].len());
    let in_text = |seen: &&Seen| seen.slot.kind != Kind::Alias;
    lead.into_iter().flat_map(|(list, _)| &lists[list]).filter(in_text).filter_map(move |&first| {
        let start = first.position.checked_sub(lead?.1)?;
        let mut least = first;
        for &(list, offset) in places.iter().filter(|&&place| Some(place) != lead) {
            let (list, position) = (&lists[list], start + offset);
            let from = list.partition_point(|seen| seen.position < position);
            let seen = list[from..].iter().take_while(|seen| seen.position == position).find(in_text)?;
            if seen.weight < least.weight {
                least = *seen;
            }
        }
        Some((start, least))
    })
}
