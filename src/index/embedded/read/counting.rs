//! Counts one word of a query, with all its forms, into an array that covers all documents.

use fixedbitset::FixedBitSet;

use super::dictionary::{Form, Sought};
use super::opened::{ENTRIES_A_SEEK, Opened};
use super::view::View;
use crate::index::embedded::lists::Totals;

/// The documents that have a word, or one form of it.
pub struct Counted {
    /// At least those of them that were wanted. Their weighted counts have been added.
    pub read: FixedBitSet,
    /// Of them all.
    pub totals: Totals,
}

/// What reading all of a word costs.
pub fn entries(word: &Sought) -> usize {
    word.forms.iter().map(entries_of_form).sum()
}

fn entries_of_form(form: &Form) -> usize {
    let of_lists = form.terms.chunk_by(|a, b| std::ptr::eq(&*a.info.list, &*b.info.list));
    of_lists.map(|terms| terms[0].info.list.entries).sum()
}

pub fn numbers(set: &FixedBitSet) -> Vec<u32> {
    let mut numbers = Vec::with_capacity(set.count_ones(..));
    numbers.extend(set.ones().map(|number| number as u32));
    numbers
}

/// Also returns the totals of each form. Of the commonest, it may read only the documents `wanted`, and those
/// without which the totals would be wrong: those of the other forms, and those that the view omits.
pub fn word(
    view: &View,
    word: &Sought,
    wanted: Option<&FixedBitSet>,
    counts: &mut [f32],
) -> (Counted, Vec<Totals>) {
    let mut read = FixedBitSet::with_capacity(view.span);
    let mut of_forms = vec![Totals { documents: 0, hits: 0 }; word.forms.len()];
    let commonest = (0..word.forms.len()).max_by_key(|&at| entries_of_form(&word.forms[at]));
    let mut unread = 0;
    for at in (0..word.forms.len()).filter(|&at| Some(at) != commonest).chain(commonest) {
        let omitted = view.span - view.shown() as usize;
        let is_few = |count: usize| (count + omitted) * ENTRIES_A_SEEK < entries_of_form(&word.forms[at]);
        let sought = wanted.filter(|_| Some(at) == commonest).map(|wanted| wanted | &read);
        let sought = sought.filter(|sought| is_few(sought.count_ones(..))).map(|mut sought| {
            sought.extend(view.all_omitted());
            numbers(&sought)
        });
        let counted = form(view, &word.forms[at], sought.as_deref(), counts);
        if sought.is_some() {
            unread += counted.totals.documents - counted.read.count_ones(..) as u64;
        }
        read.union_with(&counted.read);
        of_forms[at] = counted.totals;
    }
    let hits = of_forms.iter().fold(0, |sum: u64, totals| sum.saturating_add(totals.hits));
    (Counted { totals: Totals { documents: read.count_ones(..) as u64 + unread, hits }, read }, of_forms)
}

/// It may read only the ascending documents `sought`, which has all that the view omits.
pub fn form(view: &View, form: &Form, sought: Option<&[u32]>, counts: &mut [f32]) -> Counted {
    let (lists, mut read) = (Opened::all(view, form.terms.iter()), FixedBitSet::with_capacity(view.span));
    // The lists of a wildcard share documents, so their totals don't add up.
    let sought = sought.filter(|_| lists.windows(2).all(|two| !std::ptr::eq(two[0].segment, two[1].segment)));
    let (mut unread, mut hits) = (0u32, 0u64);
    for list in &lists {
        let rest = match sought.zip(list.totals()) {
            Some((sought, totals)) => list.skim(sought, totals, counts, &mut read),
            None => Totals { documents: 0, hits: list.add_counts(counts, &mut read) },
        };
        (unread, hits) = (unread.saturating_add(rest.documents as u32), hits.saturating_add(rest.hits));
    }
    Counted { totals: Totals { documents: read.count_ones(..) as u64 + u64::from(unread), hits }, read }
}

/// Passes on the number of each document that has a form, with the place of each term that it has.
pub fn for_each_entry(view: &View, form: &Form, mut each: impl FnMut(usize, usize)) {
    for opened in Opened::all(view, form.terms.iter()) {
        let (first, end) = (opened.segment.numbers.start, opened.segment.docs().end);
        opened.for_each(|doc, searched| {
            if doc < end {
                each((first + doc) as usize, searched.place);
            }
        });
    }
}

/// The shown documents that have one spelling.
pub fn documents_with(view: &View, spelling: &Form) -> u64 {
    Opened::all(view, spelling.terms.iter()).iter().map(Opened::documents).sum()
}
