//! Counts the documents of a query's words, for their worths and for the statistics of a page.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::answer::Answer;
use super::matching::{clauses, everything, having, originals, terms_of};
use super::scoring::{MAX_COUNTED_TERMS, Share, counted};
use super::view::{View, count};
use super::{Plan, Term};
use crate::index::WordCount;
use crate::index::error::Result;
use crate::index::opensearch::schema::MAX_CLAUSES;
use crate::index::plan::{Form, Node, PhrasePlan};
use crate::index::ranking::rerank::symbol_lead;
use crate::index::ranking::scoring::{IDENTIFIER_COUNT, IDENTIFIER_SHARE, rarity, saturate};

pub struct Counts<'p> {
    /// For each word of the plan, the most that it adds to a score.
    pub worths: Vec<f32>,
    /// What no score reaches.
    pub ceiling: f32,
    pub shares: Vec<Share<'p>>,
    pub words: Vec<WordCount>,
}

impl<'p> Counts<'p> {
    /// As if no word were worth anything.
    pub fn none(plan: &Plan) -> Self {
        Self { worths: vec![0.0; plan.words.len()], ceiling: 0.0, shares: Vec::new(), words: Vec::new() }
    }

    pub fn new(view: &View, plan: &'p Plan, with_statistics: bool) -> Result<Self> {
        // The first pass only notes its questions, so that one round trip can answer them all.
        let mut counter =
            Counter { view, plan, with_statistics, questions: BTreeMap::new(), answers: BTreeMap::new() };
        counter.count();
        let (keys, searches): (Vec<_>, _) = std::mem::take(&mut counter.questions).into_iter().unzip();
        counter.answers = keys.into_iter().zip(view.ask(searches)?).collect();
        Ok(counter.count())
    }

    fn add(&mut self, terms: Vec<&'p Term>, documents: u64, worth: f32, factor: f32) {
        if documents > 0 && worth > 0.0 {
            self.ceiling += worth;
            self.shares.push(Share::Counted { terms, worth, factor });
        }
    }
}

struct Counter<'a, 'p> {
    view: &'a View,
    plan: &'p Plan,
    with_statistics: bool,
    /// Both by the search's text.
    questions: BTreeMap<String, Value>,
    answers: BTreeMap<String, Answer>,
}

impl<'p> Counter<'_, 'p> {
    fn count(&mut self) -> Counts<'p> {
        let (mut counts, shown) = (Counts::none(self.plan), self.documents(everything()));
        for (number, sought) in self.plan.words.iter().enumerate() {
            let mut documents = None;
            for form in if self.with_statistics { &sought.forms[..] } else { &[] } {
                let (with_form, hits) = self.occurrences(form);
                documents = (sought.forms.len() == 1).then_some(with_form);
                // A form that only hidden or deleted documents have must not be named.
                if with_form > 0 || sought.was_given(form) {
                    let (order, word) = (sought.word.order, form.text.clone());
                    counts.words.push(WordCount {
                        order,
                        word,
                        origin: form.origin,
                        hits,
                        documents: with_form,
                    });
                }
            }
            let documents = documents.unwrap_or_else(|| self.documents(having(self.view, terms_of(sought))));
            let worth = sought.importance() * rarity(documents as usize, shown);
            counts.worths[number] = worth;
            counts.add(terms_of(sought).collect(), documents, worth, 1.0);
            if let Some(name) = &sought.symbol_name {
                counts.ceiling += symbol_lead(worth);
                counts.shares.push(Share::Fixed(having(self.view, &name.terms), symbol_lead(worth)));
                let named = self.documents(having(self.view, &name.terms));
                counts.add(
                    name.terms.iter().collect(),
                    named,
                    sought.importance() * rarity(named as usize, shown),
                    1.0,
                );
            }
        }
        self.add_others(&self.plan.root, &mut counts, shown);
        counts
    }

    /// What scores besides the words.
    fn add_others(&mut self, node: &'p Node<String>, counts: &mut Counts<'p>, shown: u64) {
        match node {
            Node::Everything => {
                counts.ceiling += 1.0;
                counts.shares.push(Share::Fixed(originals(), saturate(1.0)));
            }
            Node::Phrase(PhrasePlan { joined: Some(joined), places, .. }) => {
                let first =
                    places.iter().find_map(|place| if let Node::Word(at) = place { Some(*at) } else { None });
                let importance = first.map_or(0.0, |first| self.plan.words[first].importance());
                let named = self.documents(having(self.view, &joined.terms));
                let worth = importance * rarity(named as usize, shown) * IDENTIFIER_SHARE;
                counts.add(joined.terms.iter().collect(), named, worth, IDENTIFIER_COUNT);
            }
            Node::AtLeast(_, nodes) => nodes.iter().for_each(|node| self.add_others(node, counts, shown)),
            Node::Not(inner) => self.add_others(inner, counts, shown),
            Node::Nothing | Node::Stopword(_) | Node::Word(_) | Node::Phrase(_) => {}
        }
    }

    fn documents(&mut self, query: Value) -> u64 {
        self.answer(count(self.view.among_shown(query))).map_or(0, Answer::total)
    }

    /// A form's documents, and its hits in them.
    fn occurrences(&mut self, form: &Form<String>) -> (u64, u64) {
        let query = counted(self.view, &form.terms, |_| 1.0);
        // A range of very many words is taken to stand once in each document.
        if form.terms.len() > MAX_COUNTED_TERMS || clauses(&query) > MAX_CLAUSES {
            let documents = self.documents(having(self.view, &form.terms));
            return (documents, documents);
        }
        let mut search = count(self.view.among_shown(query));
        search["aggs"] = json!({ "hits": { "sum": { "script": "_score" } } });
        let hits = |answer: &Answer| answer.aggregations["hits"]["value"].as_f64().unwrap_or_default() as u64;
        self.answer(search).map_or((0, 0), |answer| (answer.total(), hits(answer)))
    }

    fn answer(&mut self, search: Value) -> Option<&Answer> {
        let key = search.to_string();
        let answer = self.answers.get(&key);
        if answer.is_none() {
            self.questions.insert(key, search);
        }
        answer
    }
}
