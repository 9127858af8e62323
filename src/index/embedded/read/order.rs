//! Picks the first documents in a request's order, and groups them by site.

use std::cmp::{Ordering, Reverse};

use super::attributes::Values;
use super::segment::Segment;
use super::view::View;
use crate::index::embedded::schema::Number;
use crate::index::error::Result;
use crate::index::{Grouping, Order, OrderKey, Request};

/// The `count` least items, sorted. Memory and time follow `count` rather than the items.
pub fn least<T: Copy>(
    items: impl Iterator<Item = T>,
    count: usize,
    order: impl Fn(&T, &T) -> Ordering,
) -> Vec<T> {
    let (mut kept, mut bar) = (Vec::new(), None);
    for item in items.take_while(|_| count > 0) {
        if bar.is_none_or(|bar| order(&item, &bar).is_lt()) {
            kept.push(item);
            if kept.len() > count.saturating_mul(2) {
                bar = Some(*kept.select_nth_unstable_by(count, &order).1);
                kept.truncate(count);
            }
        }
    }
    kept.sort_unstable_by(order);
    kept.truncate(count);
    kept
}

/// Best first. Ties go by `url.rec_id`, which outlasts merges and rebuilds.
pub fn best(view: &View, documents: &[u32], scores: &[f32], count: usize) -> Vec<u32> {
    least(documents.iter().copied(), count, |&a, &b| by_score(view, scores, a, b))
}

#[inline]
fn by_score(view: &View, scores: &[f32], a: u32, b: u32) -> Ordering {
    // The bits of floats that aren't negative sort as the floats do.
    scores[b as usize].to_bits().cmp(&scores[a as usize].to_bits()).then_with(|| by_id(view, a, b))
}

#[inline(never)]
fn by_id(view: &View, a: u32, b: u32) -> Ordering {
    let id = |number| view.number(Number::Id, number).ok();
    id(a).cmp(&id(b))
}

/// A document's place in one key of the order, comparable across segments.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Number(i64),
    Ascending(String),
    Descending(Reverse<String>),
}

/// The first `count` of the ascending documents in an order.
pub fn first(
    view: &View,
    request: &Request,
    documents: &[u32],
    scores: &[f32],
    count: usize,
) -> Result<Vec<u32>> {
    if request.is_by_score() {
        return Ok(best(view, documents, scores, count));
    }
    let mut leaders: Vec<(Vec<Key>, u32)> = Vec::new();
    for (segment, documents) in view.by_segment(documents) {
        let columns = request.order.iter().map(|order| Column::read(view, segment, order, documents, scores));
        let columns: Vec<Column> = columns.collect::<Result<_>>()?;
        let places = least(0..documents.len(), count, |&a, &b| {
            let differing =
                columns.iter().map(|column| column.keys[a].cmp(&column.keys[b])).find(|order| order.is_ne());
            differing.unwrap_or_else(|| by_score(view, scores, documents[a], documents[b]))
        });
        let start = leaders.len();
        leaders.extend(places.iter().map(|&place| (Vec::new(), documents[place])));
        for column in &columns {
            for ((keys, _), key) in leaders[start..].iter_mut().zip(column.portable(&places)?) {
                keys.push(key);
            }
        }
    }
    leaders.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| by_score(view, scores, a.1, b.1)));
    Ok(leaders.into_iter().take(count).map(|(_, number)| number).collect())
}

/// One key of the order, for the documents found in one segment.
struct Column {
    /// Least first.
    keys: Vec<i64>,
    /// The keys are ranks of these texts.
    texts: Option<Values>,
    descending: bool,
}

impl Column {
    fn read(
        view: &View,
        segment: &Segment,
        order: &Order,
        documents: &[u32],
        scores: &[f32],
    ) -> Result<Self> {
        let mut texts = None;
        let mut keys = match &order.key {
            OrderKey::Score => {
                documents.iter().map(|&number| scores[number as usize].to_bits().into()).collect()
            }
            OrderKey::Popularity => view.numbers(Number::Popularity, documents)?,
            OrderKey::Modified => view.numbers(Number::Modified, documents)?,
            OrderKey::Attribute(attribute) => texts
                .insert(Values::read(segment, attribute, documents)?)
                .ranks
                .iter()
                .map(|&rank| rank.into())
                .collect(),
            OrderKey::Listed(ids) => {
                let places: foldhash::HashMap<i64, i64> = ids.iter().copied().zip(0..).collect();
                let place = |id: &i64| places.get(id).copied().unwrap_or(i64::MAX);
                view.numbers(Number::Id, documents)?.iter().map(place).collect()
            }
        };
        if order.descending {
            keys.iter_mut().for_each(|key: &mut i64| *key = !*key);
        }
        Ok(Self { keys, texts, descending: order.descending })
    }

    fn portable(&self, places: &[usize]) -> Result<Vec<Key>> {
        let Some(values) = &self.texts else {
            return Ok(places.iter().map(|&place| Key::Number(self.keys[place])).collect());
        };
        let mut ranks: Vec<u32> = places.iter().map(|&place| values.ranks[place]).collect();
        ranks.sort_unstable();
        let mut texts = Vec::with_capacity(ranks.len());
        values.texts(ranks.iter().copied(), |text| texts.push(text.to_owned()))?;
        let key = |&place: &usize| {
            let text = texts
                .get(ranks.partition_point(|&rank| rank < values.ranks[place]))
                .cloned()
                .unwrap_or_default();
            if self.descending { Key::Descending(Reverse(text)) } else { Key::Ascending(text) }
        };
        Ok(places.iter().map(key).collect())
    }
}

/// Applies `GroupBySite`, and returns each site's number of matches.
pub fn group(
    view: &View,
    grouping: Grouping,
    documents: &mut Vec<u32>,
    scores: &mut [f32],
) -> Result<foldhash::HashMap<i64, usize>> {
    let mut sites = foldhash::HashMap::<i64, Vec<u32>>::default();
    if grouping != Grouping::None {
        for (site, &number) in view.numbers(Number::Site, documents)?.into_iter().zip(documents.iter()) {
            sites.entry(site).or_default().push(number);
        }
    }
    match grouping {
        Grouping::None => {}
        Grouping::BestOfSite => {
            *documents = sites.values().flat_map(|of_site| best(view, of_site, scores, 1)).collect();
            documents.sort_unstable();
        }
        Grouping::SpreadSites => {
            for of_site in sites.values() {
                for (number, place) in best(view, of_site, scores, of_site.len()).into_iter().zip(1..) {
                    scores[number as usize] /= place as f32;
                }
            }
        }
    }
    Ok(sites.into_iter().map(|(site, of_site)| (site, of_site.len())).collect())
}
