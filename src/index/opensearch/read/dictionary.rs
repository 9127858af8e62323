//! Looks up a query's words in the records of terms.
//!
//! The query is planned twice. The first time only notes what the expansion asks, so that one round
//! trip can answer it all.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use serde_json::{Map, Value, json};

use super::Plan;
use super::view::View;
use crate::index::commit::Settings;
use crate::index::error::Result;
use crate::index::expand::{Dictionary, Stem};
use crate::index::opensearch::schema::{self, WINDOW};
use crate::index::term::{Slot, Spelling};
use crate::index::{Matching, Request, Word};
use crate::text::without_accents;

/// The most terms that are examined for one word's spellings or forms.
const MAX_KIN: usize = 2_000;
/// A wildcard's words are taken from so many times as many terms.
const TERMS_A_WORD: usize = 4;

pub fn plan(view: &View, request: &Request) -> Result<Plan> {
    let mut words = Words { view, notes: RefCell::default(), answers: None, slots: BTreeMap::new() };
    let plan = Plan::new(&words, request)?;
    let questions = std::mem::take(&mut words.notes.get_mut().questions);
    if questions.is_empty() {
        return Ok(plan);
    }
    let (keys, searches): (Vec<_>, _) = questions.into_iter().unzip();
    let mut answers = BTreeMap::new();
    for (key, answer) in keys.into_iter().zip(view.ask(searches)?) {
        let (mut listed, mut seen) = (Vec::new(), BTreeSet::new());
        for row in answer.rows() {
            let word = row.text("word");
            words.slots.entry(word.to_owned()).or_default().insert(row.number("slot") as usize);
            if seen.insert(word.to_owned()) {
                listed.push(Known { bare: without_accents(word).into_owned(), written: word.to_owned() });
            }
        }
        answers.insert(key, listed);
    }
    words.answers = Some(answers);
    Plan::new(&words, request)
}

/// The search for the commonest terms whose records match.
pub fn commonest(query: Value, size: usize) -> Value {
    json!({
        "query": query, "size": size.min(WINDOW), "sort": [{ "documents": "desc" }, { "word": "asc" }],
        "track_total_hits": false, "stored_fields": "_none_", "docvalue_fields": ["word", "slot"],
    })
}

/// Keeps a query for records to some of the index's slots.
pub fn in_slots(view: &View, query: Value, is_wanted: impl Fn(Slot) -> bool) -> Value {
    let slots = view.state.summary.slots.iter().map(|&(slot, _)| slot).filter(|&slot| is_wanted(slot));
    json!({ "bool": { "filter": [query, { "terms": { "slot": slots.map(Slot::number).collect::<Vec<_>>() } }] } })
}

struct Words<'a> {
    view: &'a View,
    notes: RefCell<Notes>,
    /// By the text of each question's query; `None` the first time.
    answers: Option<BTreeMap<String, Vec<Known>>>,
    /// The numbers of the slots in which the answers have each word.
    slots: BTreeMap<String, BTreeSet<usize>>,
}

#[derive(Default)]
struct Notes {
    questions: BTreeMap<String, Value>,
    /// The request's own words. They are sought in every slot, and so need no record.
    given: BTreeSet<String>,
}

struct Known {
    bare: String,
    written: String,
}

impl Words<'_> {
    /// The words of the commonest terms whose records match.
    fn listed(&self, query: Value, size: usize) -> impl Iterator<Item = Spelling<'_>> + use<'_> {
        let key = query.to_string();
        let known = self.answers.as_ref().and_then(|answers| answers.get(&key));
        if self.answers.is_none() {
            self.notes.borrow_mut().questions.entry(key).or_insert_with(|| commonest(query, size));
        }
        known.into_iter().flatten().map(|known| Spelling { bare: &known.bare, written: &known.written })
    }
}

impl Dictionary for Words<'_> {
    type Postings = String;

    fn settings(&self) -> &Settings {
        &self.view.state.commit.settings
    }

    fn segments(&self) -> usize {
        1
    }

    fn languages(&self, _: usize) -> &[String] {
        &self.view.state.summary.languages
    }

    fn terms(
        &self,
        _: usize,
        word: &str,
        any_accents: bool,
        mut each: impl FnMut(&str, Slot, String),
    ) -> Result<()> {
        if self.answers.is_none() {
            self.notes.borrow_mut().given.insert(word.to_owned());
        }
        let others =
            any_accents.then(|| self.listed(json!({ "term": { "bare": without_accents(word) } }), MAX_KIN));
        let others = others.into_iter().flatten().map(|other| other.written).filter(|&other| other != word);
        for word in [word].into_iter().chain(others) {
            let (is_given, known) = (self.notes.borrow().given.contains(word), self.slots.get(word));
            for &(slot, _) in &self.view.state.summary.slots {
                if is_given || known.is_some_and(|slots| slots.contains(&slot.number())) {
                    each(word, slot, schema::term(word, slot));
                }
            }
        }
        Ok(())
    }

    fn kin(&self, _: usize, stem: &Stem) -> impl Iterator<Item = Spelling<'_>> {
        // A record has its stem in one language. Those of another can only be told by their start.
        let stemmer = json!({ "term": { "stemmer": stem.stemmer.name() } });
        let foreign =
            json!({ "bool": { "filter": { "exists": { "field": "stemmer" } }, "must_not": stemmer } });
        let query = json!({ "bool": {
            "filter": { "prefix": { "bare": stem.start } },
            "should": [{ "term": { "stem": stem.bare } }, foreign],
            "minimum_should_match": 1,
        } });
        let mut kin: Vec<_> = self.listed(query, MAX_KIN).collect();
        kin.sort_unstable_by_key(|word| (word.bare, word.written));
        kin.into_iter()
    }

    fn covered(&self, _: usize, word: &Word, fold_accents: bool, most: usize) -> Vec<&str> {
        let bare = fold_accents.then(|| without_accents(&word.text));
        let written = matching(&word.matching, "word", &word.text);
        let queries: Vec<_> =
            bare.iter().map(|bare| matching(&word.matching, "bare", bare)).chain([written]).collect();
        // However rare, the word itself comes first.
        let itself = self.listed(json!({ "term": { "word": word.text } }), MAX_KIN);
        let query = in_slots(self.view, json!({ "bool": { "should": queries } }), |slot| {
            word.section.is_none_or(|section| section == slot.section)
        });
        let others = self.listed(query, most * TERMS_A_WORD).filter(|other| other.written != word.text);
        let covered = itself.chain(others).filter(|&other| word.covers(other, bare.as_deref()));
        covered.map(|other| other.written).take(most).collect()
    }
}

fn matching(matching: &Matching, field: &str, text: &str) -> Value {
    let literal = || text.replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?");
    match matching {
        Matching::Whole => json!({ "term": { field: text } }),
        Matching::Prefix => json!({ "prefix": { field: text } }),
        Matching::Suffix => json!({ "wildcard": { field: format!("*{}", literal()) } }),
        Matching::Substring => json!({ "wildcard": { field: format!("*{}*", literal()) } }),
        Matching::Below(limit) => json!({ "range": { "number": { "lt": limit.clamp(f64::MIN, f64::MAX) } } }),
        Matching::Above(limit) => json!({ "range": { "number": { "gt": limit.clamp(f64::MIN, f64::MAX) } } }),
        Matching::Between(from, to) => {
            let bound = |name: &str, bound: &Bound<String>| match bound {
                Bound::Included(word) => Some((format!("{name}e"), word.as_str().into())),
                Bound::Excluded(word) => Some((name.to_owned(), word.as_str().into())),
                Bound::Unbounded => None,
            };
            json!({ "range": { field: bound("gt", from).into_iter().chain(bound("lt", to)).collect::<Map<_, _>>() } })
        }
    }
}
