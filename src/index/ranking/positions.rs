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

    /// How many of a term's occurrences may be wanted, and up to which position any further ones.
    /// Only the rarest word itself has no `rarest`.
    #[inline]
    pub fn bounds(self, rarest: Option<&[Seen]>) -> (usize, u32) {
        match rarest.and_then(<[Seen]>::last) {
            Some(last) => (Self::FIRST_FEW, last.position.saturating_add(self.reach)),
            None => (self.most, 0),
        }
    }

    /// Appends those that are wanted.
    pub fn keep(self, spots: &[Spot], like: Seen, rarest: Option<&[Seen]>, kept: &mut Vec<Seen>) {
        let mut keep = |spots: &[Spot]| {
            kept.extend(spots.iter().map(|spot| Seen {
                position: spot.position(),
                marks: spot.marks(),
                ..like
            }))
        };
        let (first, mut rest) = spots.split_at(spots.len().min(self.bounds(rarest).0));
        keep(first);
        for lead in rarest.unwrap_or_default() {
            rest = spots_from(rest, lead.position.saturating_sub(self.reach));
            let later = spots_from(rest, lead.position.saturating_add(self.reach).saturating_add(1));
            keep(&rest[..rest.len() - later.len()]);
            rest = later;
            if rest.is_empty() {
                break;
            }
        }
    }
}

/// The spots from a position on.
#[inline]
pub fn spots_from(mut spots: &[Spot], position: u32) -> &[Spot] {
    // Counting takes no branch that depends on the positions, which no processor can foresee.
    let before = |spots: &[Spot]| spots.iter().map(|spot| u32::from(spot.position() < position)).sum::<u32>();
    while let Some(next) = spots.first_chunk::<8>() {
        let count = before(next) as usize;
        spots = &spots[count..];
        if count < next.len() {
            return spots;
        }
    }
    &spots[before(spots) as usize..]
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

/// Passes on each place where a phrase stands: its start, and the word of the least weight there, with the
/// marks of the whole phrase. For each of its words, in order, `places` names a list and an offset from the start.
#[inline]
pub fn for_each_start(lists: &[Vec<Seen>], places: &[(usize, u32)], mut each: impl FnMut(u32, Seen)) {
    let Some(&lead) = places.iter().min_by_key(|&&(list, _)| lists[list].len()) else { return };
    let in_text = |seen: &&Seen| seen.slot.kind != Kind::Alias;
    let leaders = lists[lead.0].iter().filter(in_text).filter(|leader| leader.position >= lead.1);
    if places.len() == 1 {
        return leaders.for_each(|&leader| each(leader.position - lead.1, leader));
    }
    let mut sweeps: Vec<_> = places.iter().map(|&(list, _)| Sweep(&lists[list])).collect();
    'leaders: for leader in leaders {
        let (start, mut least, mut first, mut last) = (leader.position - lead.1, leader, None, leader);
        for (&place, others) in places.iter().zip(&mut sweeps) {
            let found =
                if place == lead { Some(leader) } else { others.around(start + place.1, 0).find(in_text) };
            let Some(found) = found else { continue 'leaders };
            (first, last) = (first.or(Some(found)), found);
            if found.weight < least.weight {
                least = found;
            }
        }
        let mark = |end: &Seen, mark: u8| if end.slot == least.slot { end.marks & mark } else { 0 };
        each(
            start,
            Seen { marks: mark(first.unwrap_or(last), Spot::OPENS) | mark(last, Spot::CLOSES), ..*least },
        );
    }
}
