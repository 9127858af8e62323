//! Puts the answers of several databases and nodes into one order.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::run::{Outcome, Search};
use super::{Document, Error};
use crate::index::{Attribute, Grouping, Hit, Order, OrderKey};

/// A result whose place is being decided.
pub(super) struct Entry {
    /// Of a hit, only what the hit tells and what sorting needs.
    pub document: Document,
    /// The position in `Engine::databases`, and the hit; `None` for a node's item.
    pub hit: Option<(usize, Hit)>,
    /// The value of the section that `su` names.
    sort_value: SortValue,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortValue {
    /// The orders of two `UserOrder` lists can't be compared, so their results take turns.
    Turn(usize),
    Text(String),
}

impl Search<'_> {
    /// The entries of this page. Sites that several sources have are taken off `outcome.total`.
    pub fn entries(&self, outcome: &mut Outcome) -> Result<Vec<Entry>, Error> {
        let shown = self.shown();
        if self.is_single() {
            return Ok(self.hits(outcome, shown.start));
        }
        let order = self.interpreter.order();
        let mut entries = self.hits(outcome, 0);
        for (number, answer) in &mut outcome.nodes {
            entries.extend(answer.documents.drain(..).zip(1..).map(|(item, database_rank)| Entry {
                document: Document { database: *number, database_rank, ..item },
                hit: None,
                sort_value: SortValue::Turn(0),
            }));
        }
        let grouped = self.interpreter.grouping() == Grouping::BestOfSite;
        for entry in &mut entries {
            self.read_keys(entry, &order, grouped)?;
        }
        entries.sort_by(|a, b| compare(a, b, &order));
        if grouped {
            let before = entries.len();
            entries = best_of_each_site(entries);
            outcome.total -= before - entries.len();
        }
        Ok(entries.into_iter().take(shown.end).skip(shown.start).collect())
    }

    fn hits(&self, outcome: &Outcome, skipped: usize) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (position, found) in outcome.found.iter().enumerate() {
            let database = self.interpreter.engine.databases[position].number;
            entries.extend(found.hits.iter().cloned().enumerate().map(|(rank, hit)| Entry {
                document: Document { database, database_rank: skipped + rank + 1, ..Document::of_hit(&hit) },
                hit: Some((position, hit)),
                sort_value: SortValue::Turn(0),
            }));
        }
        entries
    }

    fn read_keys(&self, entry: &mut Entry, order: &[Order], grouped: bool) -> Result<(), Error> {
        let Entry { document, hit, sort_value } = entry;
        let sorts_by_url = order.iter().any(|it| matches!(it.key, OrderKey::Attribute(Attribute::Url)));
        let section = order.iter().find_map(|it| match &it.key {
            OrderKey::Attribute(section @ Attribute::Stored(name)) => Some((section, name)),
            _ => None,
        });
        let Some((position, hit)) = hit else {
            let value = section.and_then(|(_, name)| document.section(name));
            *sort_value = SortValue::Text(value.map(|it| it.value.clone()).unwrap_or_default());
            return Ok(());
        };
        let searcher = &self.interpreter.searchers[*position];
        if sorts_by_url || grouped {
            document.url = searcher.attribute(hit, &Attribute::Url)?;
        }
        if self.has_user_order(*position) {
            *sort_value = SortValue::Turn(document.database_rank);
        } else if let Some((section, _)) = section {
            *sort_value = SortValue::Text(searcher.attribute(hit, section)?);
        }
        Ok(())
    }
}

/// Ties go by score; the sort is stable, so each source keeps its own order after that.
fn compare(first: &Entry, second: &Entry, order: &[Order]) -> Ordering {
    let (a, b) = (&first.document, &second.document);
    let by_key = |Order { key, descending }: &Order| {
        let ordering = match (key, &first.sort_value, &second.sort_value) {
            (OrderKey::Score, ..) => a.score.total_cmp(&b.score),
            (OrderKey::Popularity, ..) => a.popularity.total_cmp(&b.popularity),
            (OrderKey::Modified, ..) => a.modified.cmp(&b.modified),
            (OrderKey::Attribute(Attribute::Url), ..) => a.url.cmp(&b.url),
            // The index has turned these round already.
            (_, SortValue::Turn(a), SortValue::Turn(b)) => return a.cmp(b),
            (_, a, b) => a.cmp(b),
        };
        if *descending { ordering.reverse() } else { ordering }
    };
    order.iter().map(by_key).find(|ordering| ordering.is_ne()).unwrap_or_else(|| b.score.total_cmp(&a.score))
}

/// A site's first entry stays, and takes over the matches of its others.
fn best_of_each_site(entries: Vec<Entry>) -> Vec<Entry> {
    let (mut kept, mut places) = (Vec::<Entry>::new(), HashMap::new());
    for mut entry in entries {
        let document = &mut entry.document;
        document.per_site = document.per_site.max(1);
        // Ids alone could clash, as each database has its own.
        let site = (document.site_id, document.url.split('/').nth(2).map(String::from));
        let place = *places.entry(site).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(best) => best.document.per_site = best.document.per_site.saturating_add(document.per_site),
            None => kept.push(entry),
        }
    }
    kept
}
