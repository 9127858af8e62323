//! Says what a score is made of.

use std::collections::BTreeMap;

use super::positions::Seen;
use super::scoring::saturate;
use crate::index::plan::Plan;
use crate::index::term::{Kind, Slot};

/// What each word adds to a document's score, and where it stands.
pub fn words<P>(plan: &Plan<P>, worths: &[f32], lists: &[Vec<Seen>]) -> Vec<(String, f32)> {
    let mut parts = Vec::new();
    for ((sought, worth), list) in plan.words.iter().zip(worths).zip(lists) {
        let mut counts = BTreeMap::<Slot, usize>::new();
        list.iter().for_each(|seen| *counts.entry(seen.slot).or_default() += 1);
        let places: Vec<_> =
            counts.into_iter().map(|(slot, count)| format!("{count} in {}", describe(slot))).collect();
        let part = worth * saturate(list.iter().map(|seen| seen.weight).sum());
        parts.push((format!("\"{}\": {}", sought.word.text, places.join(", ")), part));
    }
    parts
}

fn describe(Slot { section, kind }: Slot) -> String {
    match kind {
        Kind::Text => format!("section {section}"),
        Kind::Heading => "headings".into(),
        Kind::DefinedTerm => "defined terms".into(),
        Kind::LinkText => "links to the page".into(),
        Kind::FileName => "the file name".into(),
        Kind::Alias => format!("identifiers of section {section}"),
    }
}

/// A line for each part, in points of the printed score. The lines add up to it.
pub fn lines(mut parts: Vec<(String, f32)>, score: f32, percent: f32) -> Vec<String> {
    let rest = score - parts.iter().map(|(_, part)| part).sum::<f32>();
    parts.push(("identifiers, symbols, user scores and grouping".to_owned(), rest));
    let points = parts.into_iter().map(|(name, part)| (name, part * percent));
    points
        .filter(|(_, points)| points.abs() >= 0.001)
        .map(|(name, points)| format!("{points:7.3} {name}"))
        .collect()
}
