//! The query language: text in, a bounded tree out. No text is an error.

mod compile;
mod lexer;
mod parser;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(super) use compile::{Compiler, Substitute};

use crate::index::Matching;
use crate::text::Analyzer;

/// Later words are ignored.
pub(super) const MAX_WORDS: usize = 1000;
/// Deeper brackets are ignored.
const MAX_DEPTH: usize = 32;

/// What joins adjacent terms: the `m` parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Mode {
    #[default]
    All,
    Any,
    AllButOne,
    Half,
    Phrase,
}

impl Mode {
    /// An unknown name is `all`.
    pub fn named(name: &str) -> Self {
        let others = [Self::Any, Self::AllButOne, Self::Half, Self::Phrase];
        others.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(name)).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Any => "any",
            Self::AllButOne => "all-minus",
            Self::Half => "all-minus-half",
            Self::Phrase => "phrase",
        }
    }
}

/// A section that a query may name.
#[derive(Clone, Debug)]
pub(super) struct Prefix {
    /// In lower case.
    pub name: String,
    pub number: u8,
    pub decimal: bool,
}

/// The optional parts of the language.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Syntax<'a> {
    pub prefixes: &'a [Prefix],
    /// `<N` and `>N`.
    pub numbers: bool,
    /// `[a TO b]`.
    pub ranges: bool,
    /// `-word`, `OR` and `word*`.
    pub web: bool,
}

/// A parsed query.
#[derive(Debug, Default)]
pub(super) struct Parsed {
    /// In the order typed. The tree refers to them by position.
    pub words: Vec<Word>,
    /// `None` if there are no words.
    pub tree: Option<Node>,
    /// The words and phrases, in the order typed.
    pub terms: Vec<Term>,
    /// The `-` and `OR` that were taken for operators.
    pub web_operators: Vec<Range<usize>>,
    /// Each `name:` and `name=` that was taken for a prefix.
    pub prefixes: Vec<Range<usize>>,
}

impl Parsed {
    pub fn new(text: &str, mode: Mode, syntax: Syntax, analyzer: &Analyzer) -> Self {
        let lexer::Lexed { mut words, tokens, web_operators, prefixes } = lexer::lex(text, syntax, analyzer);
        let terms = tokens.iter().filter_map(lexer::Token::term).cloned().collect();
        let tree = parser::parse(tokens, mode, &mut words);
        Self { words, tree, terms, web_operators, prefixes }
    }
}

/// One word of a query.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Word {
    /// Folded; for a number or a range, as typed.
    pub text: String,
    /// Where it stands in the query.
    pub span: Range<usize>,
    pub kind: Kind,
    pub link: Link,
    pub section: Option<u8>,
    pub importance: f32,
    pub negated: bool,
    /// One character of a script without spaces.
    pub unspaced: bool,
    pub symbol_name: Option<String>,
}

/// How a word is matched.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    /// As `wm` says.
    Plain,
    /// A number in a `decimal` section, with its spelling in the index.
    Decimal(String),
    /// As its own syntax says: `word*`, a range or a comparison.
    Special(Matching),
}

/// What stands between a word and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    /// An operator, a bracket, a quote or a prefix; or it is the first word.
    Operator,
    /// Spaces or punctuation.
    Space,
    /// One of `- _ . /`.
    Joiner(char),
    /// Nothing: within a script without spaces, or at the edge of Hangul.
    Run,
}

/// A word, or several that form a phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Term {
    /// Positions in `Parsed::words`; never empty.
    pub words: Range<usize>,
    pub quoted: bool,
    pub whole_section: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    Term(Term),
    And(Vec<Node>),
    Or(Vec<Node>),
    AtLeast(usize, Vec<Node>),
    Not(Box<Node>),
}

/// `text` with some of its spans replaced. They are in order and apart.
pub(super) fn rewrite<'a>(text: &str, edits: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> String {
    let (mut rewritten, mut done) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in edits {
        rewritten.push_str(&text[done..span.start]);
        rewritten.push_str(replacement);
        done = span.end;
    }
    rewritten + &text[done..]
}

/// Whether a query has a word, prefixes aside.
pub(super) fn has_word(text: &str, syntax: Syntax, analyzer: &Analyzer) -> bool {
    !lexer::lex(text, syntax, analyzer).words.is_empty()
}
