//! A query tree with its words looked up. `P` is how a back end finds a term's documents.

use std::sync::{Arc, OnceLock};

use super::commit::Settings;
use super::error::Result;
use super::expand::{Dictionary, Expander};
use super::term::Slot;
use super::{Highlighter, Matching, Origin, Phrase, Place, Query, Request, Word, highlight};
use crate::text::Analyzer;

pub struct Plan<P> {
    pub root: Node<P>,
    /// The tree's words, from left to right.
    pub words: Vec<Sought<P>>,
    fold_accents: bool,
}

pub enum Node<P> {
    Nothing,
    Everything,
    Stopword(String),
    /// By its place in `Plan::words`.
    Word(usize),
    Phrase(PhrasePlan<P>),
    AtLeast(usize, Vec<Node<P>>),
    Not(Box<Node<P>>),
}

pub struct PhrasePlan<P> {
    /// Each a `Node::Word` or a `Node::Stopword`.
    pub places: Vec<Node<P>>,
    pub whole_section: bool,
    /// The terms of its words written as one, if it is an identifier.
    pub joined: Option<Form<P>>,
}

/// A query word, and the terms that stand for it.
pub struct Sought<P> {
    pub word: Word,
    pub negated: bool,
    /// The word as typed comes first, even if no document has it.
    pub forms: Vec<Form<P>>,
    /// The terms of `Word::symbol_name`.
    pub symbol_name: Option<Form<P>>,
    /// For a wildcard of very many terms: the last of them that each document has. A back end may note
    /// them, so that showing a few documents needn't open every list again.
    pub witnesses: OnceLock<Vec<u16>>,
}

/// One indexed word, or all that a wildcard covers.
pub struct Form<P> {
    pub text: String,
    pub origin: Origin,
    pub terms: Vec<Term<P>>,
}

/// A word in one slot of one segment.
pub struct Term<P> {
    pub segment: usize,
    pub slot: Slot,
    pub info: P,
    /// Of its slot and form together.
    pub weight: f32,
    /// It is the word as typed.
    pub is_exact: bool,
    /// Whether it counts, for each language of the segment; `None` if it does in all.
    pub languages: Option<Box<[bool]>>,
}

impl<P> Sought<P> {
    /// Whether the two stand for the same terms, as a word that is typed twice does.
    pub fn is_like(&self, other: &Self) -> bool {
        let (a, b) = (&self.word, &other.word);
        (&a.text, &a.matching, a.section, &a.alternatives)
            == (&b.text, &b.matching, b.section, &b.alternatives)
    }

    pub fn importance(&self) -> f32 {
        if self.negated { 0.0 } else { self.word.importance }
    }

    /// Whether the request named this form, rather than the index.
    pub fn was_given(&self, form: &Form<P>) -> bool {
        form.text == self.word.text || self.word.alternatives.iter().any(|(text, _)| *text == form.text)
    }
}

impl<P> Plan<P> {
    pub fn new(dictionary: &impl Dictionary<Postings = P>, request: &Request) -> Result<Self> {
        let mut planner = Planner {
            expander: Expander::new(dictionary, &request.weights, &request.forms),
            words: Vec::new(),
        };
        let root = planner.node(&request.query, false)?;
        Ok(Self { root, words: planner.words, fold_accents: request.forms.fold_accents })
    }

    pub fn highlighter(
        &self,
        analyzer: Arc<Analyzer>,
        settings: &Settings,
        mark_stopwords: bool,
    ) -> Highlighter {
        let mut highlighter = Highlighter::new(analyzer, settings.split_identifiers, self.fold_accents);
        self.highlight(&self.root, &mut highlighter, mark_stopwords);
        highlighter
    }

    fn highlight(&self, node: &Node<P>, highlighter: &mut Highlighter, mark_stopwords: bool) {
        let plain = |highlighter: &mut Highlighter, word: &str| {
            highlighter.add_word(word, &Matching::Whole, std::iter::empty())
        };
        let alone = |highlighter: &mut Highlighter, word: &str| {
            let number = plain(highlighter, word);
            highlighter.add_phrase(vec![highlight::Place::Word(number)]);
        };
        let mut add_phrase = |places: &[Node<P>]| {
            let place = |node: &Node<P>| match node {
                Node::Word(number) => {
                    let Sought { word, forms, .. } = &self.words[*number];
                    let forms = forms[1..].iter().map(|form| form.text.as_str());
                    highlight::Place::Word(highlighter.add_word(&word.text, &word.matching, forms))
                }
                Node::Stopword(word) if mark_stopwords => {
                    highlight::Place::Stopword(Some(plain(highlighter, word)))
                }
                _ => highlight::Place::Stopword(None),
            };
            let places = places.iter().map(place).collect();
            highlighter.add_phrase(places);
        };
        match node {
            Node::Word(_) => add_phrase(std::slice::from_ref(node)),
            Node::Phrase(phrase) => {
                add_phrase(&phrase.places);
                phrase.joined.iter().for_each(|joined| alone(highlighter, &joined.text));
            }
            Node::Stopword(word) if mark_stopwords => alone(highlighter, word),
            Node::AtLeast(_, nodes) => {
                nodes.iter().for_each(|node| self.highlight(node, highlighter, mark_stopwords))
            }
            Node::Nothing | Node::Everything | Node::Stopword(_) | Node::Not(_) => {}
        }
    }
}

struct Planner<'a, D: Dictionary> {
    expander: Expander<'a, D>,
    words: Vec<Sought<D::Postings>>,
}

impl<D: Dictionary> Planner<'_, D> {
    fn node(&mut self, query: &Query, negated: bool) -> Result<Node<D::Postings>> {
        let mut at_least = |count: usize, parts: &[Query]| {
            let nodes = parts.iter().map(|part| self.node(part, negated));
            Ok(Node::AtLeast(count, nodes.collect::<Result<_>>()?))
        };
        match query {
            Query::And(parts) => at_least(parts.len(), parts),
            Query::Or(parts) => at_least(1, parts),
            Query::AtLeast(count, parts) => at_least(*count, parts),
            Query::Nothing => Ok(Node::Nothing),
            Query::Everything => Ok(Node::Everything),
            Query::Stopword(word) => Ok(Node::Stopword(word.clone())),
            Query::Word(word) => Ok(Node::Word(self.word(word, negated)?)),
            Query::Phrase(phrase) => Ok(Node::Phrase(self.phrase(phrase, negated)?)),
            Query::Not(inner) => Ok(match self.node(inner, !negated)? {
                // A negated stopword is ignored, as any stopword is.
                Node::Stopword(_) => Node::Stopword(String::new()),
                node => Node::Not(Box::new(node)),
            }),
        }
    }

    fn word(&mut self, word: &Word, negated: bool) -> Result<usize> {
        let symbol_name = word.symbol_name.as_ref().map(|name| self.expander.exactly(name, word.section));
        let sought = Sought {
            word: word.clone(),
            witnesses: OnceLock::new(),
            negated,
            symbol_name: symbol_name.transpose()?,
            forms: self.expander.forms(word)?,
        };
        self.words.push(sought);
        Ok(self.words.len() - 1)
    }

    fn phrase(&mut self, phrase: &Phrase, negated: bool) -> Result<PhrasePlan<D::Postings>> {
        let (mut places, mut joined, mut section) = (Vec::new(), String::new(), None);
        for place in &phrase.places {
            match place {
                Place::Word(word) => {
                    places.push(Node::Word(self.word(word, negated)?));
                    joined.push_str(&word.text);
                    section = word.section;
                }
                Place::Stopword(word) => {
                    places.push(Node::Stopword(word.clone()));
                    joined.push_str(word);
                }
            }
        }
        let joins = phrase.identifier && !phrase.whole_section && self.expander.splits_identifiers();
        let joined = joins.then(|| self.expander.exactly(&joined, section)).transpose()?;
        Ok(PhrasePlan { places, whole_section: phrase.whole_section, joined })
    }
}
