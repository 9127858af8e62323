//! How often each word of a query, and each of its forms, was found in all the databases.

use super::interpret::{Reading, WordRole};
use super::{WordOrigin, WordStat};
use crate::index::{Found, Origin};

/// By the query word's position; the typed word comes before its forms.
pub(super) fn word_stats<'a>(
    reading: &Reading,
    found: &'a [Found],
    of_nodes: impl Iterator<Item = &'a WordStat>,
) -> Vec<WordStat> {
    let typed = reading.parsed.words.iter().zip(&reading.roles).enumerate().map(|(order, (word, role))| {
        let origin = if *role == WordRole::Stopword { WordOrigin::Stopword } else { WordOrigin::Typed };
        WordStat { word: word.text.clone(), order, origin, hits: 0, documents: 0 }
    });
    let mut stats: Vec<_> = typed.collect();
    let mut forms: Vec<WordStat> = Vec::new();
    // A word is counted again for each spelling of a phrase that has it.
    let once_each = |found: &'a Found| {
        let mut seen = foldhash::HashSet::with_capacity_and_hasher(found.words.len(), Default::default());
        found.words.iter().filter(move |count| seen.insert((count.order, &count.word)))
    };
    let of_indexes = found.iter().flat_map(once_each).map(|count| {
        let origin = match count.origin {
            Origin::Typed => WordOrigin::Typed,
            Origin::Form => WordOrigin::Form,
            Origin::Synonym => WordOrigin::Synonym,
        };
        (count.order, origin, &count.word, count.hits, count.documents)
    });
    let of_nodes = of_nodes.map(|stat| (stat.order, stat.origin, &stat.word, stat.hits, stat.documents));
    for (order, origin, word, hits, documents) in of_indexes.chain(of_nodes) {
        let Some(typed) = stats.get_mut(order) else { continue };
        let stat = match origin {
            WordOrigin::Typed => typed,
            WordOrigin::Stopword => {
                typed.origin = origin;
                continue;
            }
            _ => {
                let known = forms.binary_search_by(|form| (form.order, &form.word).cmp(&(order, word)));
                let at = known.unwrap_or_else(|at| {
                    forms.insert(at, WordStat { word: word.clone(), order, origin, hits: 0, documents: 0 });
                    at
                });
                &mut forms[at]
            }
        };
        stat.hits = stat.hits.saturating_add(hits);
        stat.documents = stat.documents.saturating_add(documents);
    }
    stats.extend(forms);
    stats.sort_by_key(|stat| stat.order);
    stats
}

/// For each word of the query, the documents of its commonest form.
pub(super) fn documents_by_word(stats: &[WordStat]) -> Vec<u64> {
    // A node may count only hits.
    let documents = |stat: &WordStat| stat.documents.max(stat.hits.min(1));
    stats
        .chunk_by(|a, b| a.order == b.order)
        .map(|forms| forms.iter().map(documents).max().unwrap_or(0))
        .collect()
}
