//! Compiles a plan into the query for the documents that match it. It gives no scores.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::view::View;
use super::{Plan, Term};
use crate::index::opensearch::schema::{EITHER, HOLE, MAX_TERMS, SECTION_END, SECTION_START};
use crate::index::plan::{Node, PhrasePlan, Sought};
use crate::index::term::Kind;

pub fn everything() -> Value {
    json!({ "match_all": {} })
}

fn nothing() -> Value {
    json!({ "match_none": {} })
}

pub fn not(query: Value) -> Value {
    json!({ "bool": { "must_not": query } })
}

pub fn all(queries: impl IntoIterator<Item = Value>) -> Value {
    joined(queries, "filter", everything)
}

pub fn any(queries: impl IntoIterator<Item = Value>) -> Value {
    joined(queries, "should", nothing)
}

/// Leaves out those that are repeated, or that change nothing.
fn joined(queries: impl IntoIterator<Item = Value>, occur: &str, neutral: fn() -> Value) -> Value {
    let mut seen = BTreeSet::from([neutral().to_string()]);
    let mut queries: Vec<_> = queries.into_iter().filter(|query| seen.insert(query.to_string())).collect();
    if queries.len() > 1 {
        json!({ "bool": { occur: queries } })
    } else {
        queries.pop().unwrap_or_else(neutral)
    }
}

/// The documents whose field has any of the values.
pub fn terms(field: &str, values: &[impl serde::Serialize]) -> Value {
    any(values.chunks(MAX_TERMS).map(|values| json!({ "terms": { field: values } })))
}

pub fn terms_of(word: &Sought<String>) -> impl Iterator<Item = &Term> {
    word.forms.iter().flat_map(|form| &form.terms)
}

/// The documents in which any of the terms counts.
pub fn having<'t>(view: &View, sought: impl IntoIterator<Item = &'t Term>) -> Value {
    let mut groups = BTreeMap::<_, BTreeSet<&str>>::new();
    for term in sought {
        groups.entry(term.languages.as_deref()).or_default().insert(&term.info);
    }
    any(groups.into_iter().map(|(languages, texts)| {
        all([terms("words", &Vec::from_iter(texts)), in_languages(view, languages)])
    }))
}

/// By whether each of the index's languages is wanted; `None` is all.
pub fn in_languages(view: &View, wanted: Option<&[bool]>) -> Value {
    wanted.map_or_else(everything, |wanted| {
        let languages = view.state.summary.languages.iter().zip(wanted).filter(|(_, wanted)| **wanted);
        terms("language", &languages.map(|(language, _)| language).collect::<Vec<_>>())
    })
}

pub fn matching(view: &View, plan: &Plan) -> Value {
    let mut compiler = Compiler { view, plan, joined: Vec::new(), has_everything: false };
    let tree = compiler.node(&plan.root);
    if needs_a_word(&plan.root) {
        return tree;
    }
    let words = having(view, plan.words.iter().flat_map(terms_of).chain(compiler.joined));
    all([tree, any([words].into_iter().chain(compiler.has_everything.then(originals)))])
}

/// Whether the node can only match documents that the query considers anyway.
fn needs_a_word(node: &Node<String>) -> bool {
    match node {
        Node::Nothing | Node::Everything | Node::Word(_) => true,
        Node::Stopword(_) | Node::Not(_) => false,
        Node::Phrase(phrase) => phrase.places.iter().any(needs_a_word),
        Node::AtLeast(count, nodes) => nodes.iter().filter(|node| !needs_a_word(node)).count() < *count,
    }
}

/// All documents but the clones.
pub fn originals() -> Value {
    not(json!({ "exists": { "field": "clone" } }))
}

struct Compiler<'a> {
    view: &'a View,
    plan: &'a Plan,
    /// The terms of identifiers written as one.
    joined: Vec<&'a Term>,
    has_everything: bool,
}

impl<'a> Compiler<'a> {
    fn node(&mut self, node: &'a Node<String>) -> Value {
        match node {
            Node::Nothing => nothing(),
            Node::Everything => {
                self.has_everything = true;
                originals()
            }
            Node::Stopword(_) => everything(),
            Node::Word(number) => having(self.view, terms_of(&self.plan.words[*number])),
            Node::Phrase(phrase) => {
                let joined = phrase.joined.iter().flat_map(|joined| &joined.terms);
                self.joined.extend(joined.clone());
                any([self.phrase(phrase), having(self.view, joined)])
            }
            Node::Not(inner) => not(self.node(inner)),
            Node::AtLeast(count, nodes) => {
                let queries: Vec<_> = nodes.iter().map(|node| self.node(node)).collect();
                match *count {
                    1 => any(queries),
                    count if count == nodes.len() => all(queries),
                    count if count > nodes.len() => nothing(),
                    0 => everything(),
                    count => json!({ "bool": { "should": queries, "minimum_should_match": count } }),
                }
            }
        }
    }

    /// Where a form counts only in some languages, each group of them has a phrase of its own.
    fn phrase(&self, phrase: &PhrasePlan<String>) -> Value {
        let place = |node: &Node<String>| match node {
            Node::Word(number) => Some(
                terms_of(&self.plan.words[*number]).filter(|term| term.slot.kind != Kind::Alias).collect(),
            ),
            _ => None,
        };
        let places: Vec<Option<Vec<&Term>>> = phrase.places.iter().map(place).collect();
        let words = places.iter().flatten();
        match words.clone().count() {
            0 => return everything(),
            1 if !phrase.whole_section => return having(self.view, words.flatten().copied()),
            _ => {}
        }
        let languages = self.view.state.summary.languages.len();
        let mut groups = BTreeMap::<String, Vec<bool>>::new();
        for language in 0..languages {
            if let Some(text) = phrase_text(&places, phrase.whole_section, language) {
                groups.entry(text).or_insert_with(|| vec![false; languages])[language] = true;
            }
        }
        any(groups.into_iter().map(|(text, wanted)| {
            let languages = in_languages(self.view, wanted.contains(&false).then_some(&wanted));
            all([json!({ "match_phrase": { "words": text } }), languages])
        }))
    }
}

/// For the analyzer `choices`; `None` if some word has no term in this language.
fn phrase_text(places: &[Option<Vec<&Term>>], whole_section: bool, language: usize) -> Option<String> {
    let mut tokens = Vec::from_iter(whole_section.then(|| SECTION_START.to_owned()));
    for place in places {
        let Some(terms) = place else {
            tokens.push(HOLE.to_owned());
            continue;
        };
        let terms = terms.iter().filter(|term| term.languages.as_ref().is_none_or(|counts| counts[language]));
        let texts: Vec<&str> = terms.map(|term| term.info.as_str()).collect();
        tokens.push((!texts.is_empty()).then(|| texts.join(EITHER))?);
    }
    tokens.extend(whole_section.then(|| SECTION_END.to_owned()));
    Some(tokens.join(" "))
}

/// How many leaves Lucene counts in a query. Each position of a phrase is one.
pub fn clauses(query: &Value) -> usize {
    let Some((kind, body)) = query.as_object().and_then(|query| query.iter().next()) else {
        return query.as_array().into_iter().flatten().map(clauses).sum();
    };
    match kind.as_str() {
        // One that only excludes gets a `match_all`.
        "bool" => {
            ["must", "filter", "should", "must_not"].iter().map(|occur| clauses(&body[occur])).sum::<usize>()
                + usize::from(body.get("must_not").is_some())
        }
        "script_score" => clauses(&body["query"]),
        "constant_score" => clauses(&body["filter"]),
        "match_phrase" => body["words"].as_str().map_or(1, |text| text.split(' ').count()),
        _ => 1,
    }
}
