//! Turns a parsed query, its stopwords and its other forms into what the index is asked.

use std::ops::Range;

use super::parser::join;
use super::{Kind, Link, Node, Parsed, Term};
use crate::index::{self, Matching, Origin, Phrase, Place, Query};
use crate::text::is_hangul;

/// The most spellings of one phrase that are sought.
const MAX_VARIANTS: usize = 16;

/// Words that may stand for some adjacent words of the query.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::search) struct Substitute {
    /// Positions in `Parsed::words`.
    pub replaces: Range<usize>,
    pub words: Vec<String>,
    pub origin: Origin,
    /// It is matched in part, like the word that it replaces.
    pub partial: bool,
}

impl Substitute {
    /// One whole word for one, which the index takes as an alternative within a single node.
    fn is_simple(&self) -> bool {
        self.replaces.len() == 1 && self.words.len() == 1 && !self.partial
    }
}

/// A query, and what decides how its words are sought.
pub(in crate::search) struct Compiler<'a> {
    pub parsed: &'a Parsed,
    /// `wm`.
    pub matching: Matching,
    /// `SubstringMatchMinWordLength`.
    pub min_partial_length: usize,
    /// Stemming is on. Korean has no stemmer, so its words are then sought within longer ones.
    pub korean_forms: bool,
    /// `AlwaysFoundWord`, folded.
    pub always_found: Option<String>,
    pub is_stopword: &'a dyn Fn(&str) -> bool,
    pub substitutes: Vec<Substitute>,
}

impl Compiler<'_> {
    pub fn compile(&self) -> Query {
        self.parsed.tree.as_ref().and_then(|tree| self.node(tree)).unwrap_or_default()
    }

    pub fn matching_at(&self, position: usize) -> Matching {
        let word = &self.parsed.words[position];
        match &word.kind {
            Kind::Special(matching) => matching.clone(),
            Kind::Decimal(_) => Matching::Whole,
            Kind::Plain => self.plain_matching(&word.text),
        }
    }

    fn plain_matching(&self, word: &str) -> Matching {
        let length = word.chars().count();
        if self.matching != Matching::Whole && length >= self.min_partial_length {
            self.matching.clone()
        } else if !self.korean_forms || !word.starts_with(is_hangul) || (self.is_stopword)(word) {
            Matching::Whole
        } else if length > 1 {
            Matching::Substring
        } else {
            // One syllable is within too many words.
            Matching::Prefix
        }
    }

    pub fn is_stopword_at(&self, position: usize) -> bool {
        self.is_plain_at(position)
            && self.matching_at(position) == Matching::Whole
            && (self.is_stopword)(&self.parsed.words[position].text)
    }

    pub fn is_plain_at(&self, position: usize) -> bool {
        self.parsed.words[position].kind == Kind::Plain && !self.is_always_found_at(position)
    }

    fn is_always_found_at(&self, position: usize) -> bool {
        self.always_found.as_ref() == Some(&self.parsed.words[position].text)
    }

    /// `None` if nothing is left of it but negated stopwords.
    fn node(&self, node: &Node) -> Option<Query> {
        let all = |nodes: &[Node]| nodes.iter().filter_map(|node| self.node(node)).collect::<Vec<_>>();
        match node {
            Node::Term(term) => self.term(term),
            Node::And(nodes) => join(Query::And, all(nodes)),
            Node::Or(nodes) => join(Query::Or, all(nodes)),
            Node::AtLeast(count, nodes) => {
                join(|queries| Query::AtLeast(queries.len().min(*count), queries), all(nodes))
            }
            Node::Not(inner) => self.node(inner).map(|query| Query::Not(Box::new(query))),
        }
    }

    fn term(&self, term: &Term) -> Option<Query> {
        let words = &self.parsed.words[term.words.clone()];
        if words.len() == 1 && self.is_always_found_at(term.words.start) {
            return Some(Query::Everything);
        }
        let identifier = words[1..].iter().all(|word| word.link == Link::Joiner('_'));
        let mut variants = self.variants(term).into_iter().map(|places| {
            let identifier = identifier && words.len() > 1;
            simplest(Phrase { places, whole_section: term.whole_section, identifier })
        });
        let typed = variants.next()?;
        let others: Vec<_> = variants.filter(is_sought).collect();
        if is_sought(&typed) {
            join(Query::Or, std::iter::once(typed).chain(others).collect())
        } else {
            // Stopwords count as present, so they would make their substitutes idle.
            join(Query::Or, others).or((!words[0].negated).then_some(typed))
        }
    }

    /// The term as typed, and then with the substitutes that change its shape.
    fn variants(&self, term: &Term) -> Vec<Vec<Place>> {
        let Range { start, end } = term.words;
        let reshaping = || self.substitutes.iter().filter(|substitute| !substitute.is_simple());
        if term.words.len() == 1 {
            // What stands for several adjacent words satisfies each of them.
            let others = reshaping().filter(|substitute| substitute.replaces.contains(&start));
            return std::iter::once(vec![self.place(start)]).chain(others.map(|s| self.places(s))).collect();
        }
        let mut variants = vec![(start, Vec::new())];
        for position in start..end {
            let waiting: Vec<_> = (0..variants.len()).filter(|&n| variants[n].0 == position).collect();
            let fitting = reshaping().filter(|s| s.replaces.start == position && s.replaces.end <= end);
            let branches = fitting.flat_map(|substitute| waiting.iter().map(move |&n| (substitute, n)));
            for (substitute, n) in branches.take(MAX_VARIANTS - variants.len()) {
                let places = [variants[n].1.clone(), self.places(substitute)].concat();
                variants.push((substitute.replaces.end, places));
            }
            for n in waiting {
                variants[n].0 += 1;
                variants[n].1.push(self.place(position));
            }
        }
        variants.into_iter().map(|(_, places)| places).collect()
    }

    fn place(&self, position: usize) -> Place {
        let word = &self.parsed.words[position];
        if self.is_stopword_at(position) {
            return Place::Stopword(word.text.clone());
        }
        let simple = self.substitutes.iter().filter(|s| s.replaces.start == position && s.is_simple());
        let text = if let Kind::Decimal(number) = &word.kind { number } else { &word.text };
        Place::Word(index::Word {
            matching: self.matching_at(position),
            alternatives: simple.map(|substitute| (substitute.words[0].clone(), substitute.origin)).collect(),
            symbol_name: word.symbol_name.clone(),
            ..self.in_place_of(position, text)
        })
    }

    fn places(&self, substitute: &Substitute) -> Vec<Place> {
        let position = substitute.replaces.start;
        let matching = if substitute.partial { self.matching_at(position) } else { Matching::Whole };
        let place = |text: &String| {
            if !substitute.partial && (self.is_stopword)(text) {
                return Place::Stopword(text.clone());
            }
            let (matching, origin) = (matching.clone(), substitute.origin);
            Place::Word(index::Word { matching, origin, ..self.in_place_of(position, text) })
        };
        substitute.words.iter().map(place).collect()
    }

    fn in_place_of(&self, position: usize, text: &str) -> index::Word {
        let word = &self.parsed.words[position];
        index::Word { section: word.section, importance: word.importance, ..index::Word::new(text, position) }
    }
}

/// A phrase of one word is that word, and a phrase of stopwords is no more than they are.
fn simplest(phrase: Phrase) -> Query {
    let has_word = phrase.places.iter().any(|place| matches!(place, Place::Word(_)));
    if has_word && (phrase.places.len() > 1 || phrase.whole_section) {
        return Query::Phrase(phrase);
    }
    let alone = |place| match place {
        Place::Word(word) => Query::Word(word),
        Place::Stopword(word) => Query::Stopword(word),
    };
    join(Query::And, phrase.places.into_iter().map(alone).collect()).unwrap_or_default()
}

fn is_sought(variant: &Query) -> bool {
    matches!(variant, Query::Word(_) | Query::Phrase(_))
}
