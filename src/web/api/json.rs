//! The shape of the JSON answer, which `htdocs/openapi.json` describes.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::search::{self, Results};
use crate::text::Marked;

#[derive(Serialize)]
pub struct Answer<'a> {
    query: &'a str,
    total: usize,
    page: usize,
    page_size: usize,
    pages: usize,
    partial: bool,
    corrected: Option<&'a str>,
    relaxed: Option<&'a str>,
    suggestion: Option<&'a str>,
    completions: &'a [String],
    best_bets: Vec<BestBet<'a>>,
    results: Vec<Document<'a>>,
    facets: Vec<Facet<'a>>,
}

#[derive(Serialize)]
struct BestBet<'a> {
    url: &'a str,
    title: &'a str,
    text: &'a str,
}

#[derive(Serialize)]
struct Document<'a> {
    rank: usize,
    score: f32,
    url: &'a str,
    link: String,
    heading: Option<&'a str>,
    title: String,
    #[serde(serialize_with = "parts")]
    title_parts: Marked,
    excerpt: &'a str,
    #[serde(serialize_with = "parts")]
    excerpt_parts: &'a Marked,
    modified: Option<String>,
    size: u64,
    #[serde(rename = "type")]
    media_type: &'a str,
    language: &'a str,
    tag: &'a str,
    sections: BTreeMap<&'a str, &'a str>,
}

/// Pieces rather than offsets, which each language counts in its own unit.
#[derive(Serialize)]
struct Part<'a> {
    text: &'a str,
    #[serde(rename = "match")]
    is_match: bool,
}

#[derive(Serialize)]
struct Facet<'a> {
    name: &'a str,
    parameter: &'a str,
    values: Vec<FacetValue<'a>>,
}

#[derive(Serialize)]
struct FacetValue<'a> {
    value: &'a str,
    count: usize,
    chosen: bool,
}

impl<'a> Answer<'a> {
    pub fn new(
        query: &'a str,
        completions: &'a [String],
        found: &'a Results,
        link: impl Fn(&search::Document) -> String,
    ) -> Self {
        let best_bets = found.best_bets.iter();
        Self {
            query,
            total: found.total,
            page: found.page.number,
            page_size: found.page.size,
            pages: found.reachable.div_ceil(found.page.size),
            partial: found.is_partial,
            corrected: found.corrected.as_deref(),
            relaxed: found.relaxed.as_deref(),
            suggestion: found.suggestion.as_deref(),
            completions,
            best_bets: best_bets
                .map(|bet| BestBet { url: &bet.url, title: &bet.title, text: &bet.text })
                .collect(),
            results: found.documents.iter().map(|one| Document::new(one, found, link(one))).collect(),
            facets: found.facets.iter().map(Facet::new).collect(),
        }
    }
}

impl<'a> Document<'a> {
    fn new(document: &'a search::Document, found: &Results, link: String) -> Self {
        let title = found.section(document, "title").unwrap_or_default();
        let modified = document.modified.and_then(|time| jiff::Timestamp::from_second(time).ok());
        Self {
            rank: document.rank,
            score: document.score,
            url: &document.url,
            link,
            heading: document.excerpt.heading.as_deref(),
            title: title.text.clone(),
            title_parts: title,
            excerpt: &document.excerpt.text.text,
            excerpt_parts: &document.excerpt.text,
            modified: modified.map(|time| time.to_string()),
            size: document.size,
            media_type: &document.media_type,
            language: &document.language,
            tag: &document.tag,
            sections: document.sections.iter().map(|section| (&*section.name, &*section.value)).collect(),
        }
    }
}

impl<'a> Facet<'a> {
    fn new(facet: &'a search::Facet) -> Self {
        let values = facet.values.iter();
        let values = values.map(|one| FacetValue { value: &one.value, count: one.count, chosen: one.chosen });
        Self { name: &facet.name, parameter: &facet.parameter, values: values.collect() }
    }
}

fn parts<S: serde::Serializer>(text: &Marked, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(text.pieces().map(|(text, is_match)| Part { text, is_match }))
}
