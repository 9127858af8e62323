//! Finds the words of a query, and reads what stands between them as operators.

use std::ops::{Bound, Range};

use super::{Kind, Link, MAX_WORDS, Syntax, Term, Word};
use crate::index::Matching;
use crate::text::{self, Analyzer};

/// A shorter word after `-` is an option, as in `ls -la`.
const MIN_EXCLUDED_LENGTH: usize = 3;
/// A shorter word before `*` is more likely a pointer or a product than a wildcard.
const MIN_WILDCARD_LENGTH: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Term(Term),
    And,
    Or,
    Not,
    Open,
    Close,
}

impl Token {
    pub fn term(&self) -> Option<&Term> {
        if let Self::Term(term) = self { Some(term) } else { None }
    }
}

#[derive(Default)]
pub(super) struct Lexed {
    pub words: Vec<Word>,
    pub tokens: Vec<Token>,
    pub web_operators: Vec<Range<usize>>,
    pub prefixes: Vec<Range<usize>>,
}

pub(super) fn lex(text: &str, syntax: Syntax, analyzer: &Analyzer) -> Lexed {
    let mut lexer = Lexer {
        text,
        syntax,
        analyzer,
        at: 0,
        out: Lexed::default(),
        minus_excludes: syntax.web && minus_excludes(text),
        quote: Quote::Outside,
        after_operator: true,
        section: None,
        whole_section: false,
        importance: 1.0,
    };
    while lexer.out.words.len() < MAX_WORDS {
        let Some(word) = lexer.word_from(lexer.at) else {
            lexer.read_operators(text.len());
            break;
        };
        lexer.read(word);
    }
    lexer.out
}

/// Whether `-word` excludes. It doesn't in a command line, or with nothing to exclude from.
fn minus_excludes(text: &str) -> bool {
    let is_option = |chunk: &str| match chunk.strip_prefix("--") {
        Some(long) => long.starts_with(char::is_alphabetic),
        None => chunk.strip_prefix('-').is_some_and(|short| {
            (1..MIN_EXCLUDED_LENGTH).contains(&short.len()) && short.bytes().all(|b| b.is_ascii_alphabetic())
        }),
    };
    let mut chunks = text.split_whitespace();
    !chunks.clone().any(is_option) && chunks.any(|chunk| !chunk.starts_with('-'))
}

#[derive(Clone, Copy, PartialEq)]
enum Quote {
    Outside,
    /// The phrase has no word yet.
    Opened,
    Inside,
}

struct Lexer<'a> {
    text: &'a str,
    syntax: Syntax<'a>,
    analyzer: &'a Analyzer,
    /// All before this has been read.
    at: usize,
    out: Lexed,
    minus_excludes: bool,
    quote: Quote,
    after_operator: bool,
    section: Option<u8>,
    /// The last prefix ended in `=`, and no word has followed it.
    whole_section: bool,
    /// Of the next word.
    importance: f32,
}

impl Lexer<'_> {
    fn word_from(&self, from: usize) -> Option<Word> {
        let mut words = self.analyzer.words(&self.text[from..]);
        let token = words.next_word()?;
        Some(Word {
            text: token.text.to_owned(),
            span: from + token.span.start..from + token.span.end,
            kind: Kind::Plain,
            link: Link::Space,
            section: None,
            importance: 1.0,
            negated: false,
            unspaced: token.unspaced,
            symbol_name: None,
        })
    }

    /// Reads up to the end of `word`, or of the construct that it begins.
    fn read(&mut self, mut word: Word) {
        let gap = self.at..word.span.start;
        self.read_operators(word.span.start);
        word.link = self.link(&word);
        let starts_term = self.quote == Quote::Outside && matches!(word.link, Link::Operator | Link::Space);
        if starts_term && (self.read_prefix(&word) || self.read_or(&word)) {
            return;
        }
        match self.range(&gap).or_else(|| self.comparison(&gap)).or_else(|| self.decimal(gap.end)) {
            Some((span, kind)) => {
                word = Word { text: self.text[span.clone()].to_lowercase(), span, kind, ..word };
                self.at = word.span.end;
            }
            None => self.read_plain(&mut word),
        }
        self.push_word(word);
    }

    fn link(&self, word: &Word) -> Link {
        let Some(previous) = self.out.words.last().filter(|_| !self.after_operator) else {
            return Link::Operator;
        };
        match self.text.as_bytes()[previous.span.end..word.span.start] {
            [] if previous.unspaced == word.unspaced => Link::Run,
            [joiner @ (b'-' | b'_' | b'.' | b'/')] => Link::Joiner(joiner.into()),
            _ => Link::Space,
        }
    }

    fn read_operators(&mut self, end: usize) {
        let (text, start, web) = (self.text, self.at, self.syntax.web);
        for (offset, c) in text[start..end].char_indices() {
            let at = start + offset;
            match c {
                '"' => self.toggle_quote(),
                // Phones and word processors type these for `"`.
                '“' | '”' | '„' if web => self.toggle_quote(),
                _ if self.quote != Quote::Outside => {}
                '&' | '+' => self.push_operator(Token::And),
                '|' => self.push_operator(Token::Or),
                '~' if !web || text[at + 1..].starts_with(starts_operand) => self.push_operator(Token::Not),
                '(' => self.push_operator(Token::Open),
                ')' => self.push_operator(Token::Close),
                '-' if self.is_exclusion(at) => {
                    self.out.web_operators.push(at..at + 1);
                    self.push_operator(Token::Not);
                }
                _ => {}
            }
        }
        self.at = end;
    }

    fn toggle_quote(&mut self) {
        self.quote = if self.quote == Quote::Outside { Quote::Opened } else { Quote::Outside };
        self.after_operator = true;
    }

    fn push_operator(&mut self, operator: Token) {
        self.out.tokens.push(operator);
        self.after_operator = true;
    }

    fn is_exclusion(&self, minus: usize) -> bool {
        let before = self.text[..minus].chars().next_back();
        self.minus_excludes
            && before.is_none_or(|c| c.is_whitespace() || c == '(')
            && self.text[minus + 1..].starts_with(|c: char| starts_operand(c) && !c.is_numeric())
    }

    /// Reads a capital `OR` that has words on both sides.
    fn read_or(&mut self, word: &Word) -> bool {
        let Range { start, end } = word.span;
        let is_or = self.syntax.web
            && &self.text[start..end] == "OR"
            && self.text[..start].ends_with(char::is_whitespace)
            && self.text[end..].starts_with(char::is_whitespace)
            && matches!(self.out.tokens.last(), Some(Token::Term(_) | Token::Close))
            && self.word_from(end).is_some();
        if is_or {
            self.out.web_operators.push(start..end);
            self.push_operator(Token::Or);
            self.at = end;
        }
        is_or
    }

    /// Reads `name:`, `name=`, `secnoN:` or `importanceN:`.
    fn read_prefix(&mut self, word: &Word) -> bool {
        let rest = &self.text[word.span.start..];
        let is_marked = |length: usize| match rest.as_bytes().get(length) {
            Some(b'=') => {
                !(self.syntax.web && is_argument(&self.text[..word.span.start], &rest[length + 1..]))
            }
            mark => mark == Some(&b':'),
        };
        let declared = self.syntax.prefixes.iter().find(|prefix| {
            is_marked(prefix.name.len()) && rest[..prefix.name.len()].to_lowercase() == prefix.name
        });
        let length = declared.map_or(word.span.len(), |prefix| prefix.name.len());
        if !is_marked(length) {
            return false;
        }
        let numbered = || word.text.strip_prefix("secno")?.parse::<u8>().ok();
        if let Some(number) = declared.map(|prefix| prefix.number).or_else(numbered) {
            self.section = Some(number).filter(|&number| number != 0);
            self.whole_section = rest[length..].starts_with('=');
        } else if let Some(Ok(share)) = word.text.strip_prefix("importance").map(str::parse::<u16>) {
            self.importance = f32::from(share) / 256.0;
        } else {
            return false;
        }
        self.at = word.span.start + length + 1;
        self.out.prefixes.push(word.span.start..self.at);
        self.after_operator = true;
        true
    }

    /// Moves past a word and the symbols that belong to it.
    fn read_plain(&mut self, word: &mut Word) {
        self.at = word.span.end;
        let after = &self.text[self.at..];
        word.symbol_name = text::symbol_name(self.text, &word.span, &word.text);
        if word.symbol_name.is_some() && after.starts_with("++") {
            // The pluses of `c++` are not operators.
            self.at += 2;
        }
        let starred = after.strip_prefix('*').is_some_and(|rest| {
            rest.chars().next().is_none_or(|c| c.is_whitespace() || matches!(c, ')' | '"' | '”' | '|' | '&'))
        });
        if self.syntax.web && starred && word.text.chars().count() >= MIN_WILDCARD_LENGTH {
            word.kind = Kind::Special(Matching::Prefix);
        }
    }

    fn in_decimal_section(&self) -> bool {
        self.syntax.prefixes.iter().any(|prefix| prefix.decimal && Some(prefix.number) == self.section)
    }

    /// `[a TO b]`, if the gap before a word ends in its opening bracket.
    fn range(&self, gap: &Range<usize>) -> Option<(Range<usize>, Kind)> {
        let before = self.text[gap.clone()].trim_end();
        let opening = before.chars().next_back().filter(|c| self.syntax.ranges && matches!(c, '[' | '{'))?;
        let (low, end) = self.bound(gap.end)?;
        let to = self.word_from(end).filter(|to| to.text == "to" && self.is_blank(end..to.span.start))?;
        let (high, end) = self.bound(to.span.end)?;
        let rest = self.text[end..].trim_start();
        let closing = rest.chars().next().filter(|c| matches!(c, ']' | '}'))?;
        let bound = |word, included| if included { Bound::Included(word) } else { Bound::Excluded(word) };
        let matching = Matching::Between(bound(low, opening == '['), bound(high, closing == ']'));
        Some((gap.start + before.len() - 1..self.text.len() - rest.len() + 1, Kind::Special(matching)))
    }

    /// One end of a range as the index spells it, and where it ends in the text.
    fn bound(&self, from: usize) -> Option<(String, usize)> {
        let word = self.word_from(from).filter(|word| self.is_blank(from..word.span.start))?;
        match self.decimal(word.span.start) {
            Some((span, Kind::Decimal(number))) => Some((number, span.end)),
            _ => Some((word.text, word.span.end)),
        }
    }

    fn is_blank(&self, span: Range<usize>) -> bool {
        self.text[span].trim_start().is_empty()
    }

    /// `<N` or `>N`, if the gap before a word ends in its sign.
    fn comparison(&self, gap: &Range<usize>) -> Option<(Range<usize>, Kind)> {
        let compare = match self.text[gap.clone()].chars().next_back()? {
            _ if !self.syntax.numbers || self.quote != Quote::Outside => return None,
            '<' => Matching::Below,
            '>' => Matching::Above,
            _ => return None,
        };
        let number = leading_number(&self.text[gap.end..])?;
        Some((gap.end - 1..gap.end + number.len(), Kind::Special(compare(number.parse().ok()?))))
    }

    fn decimal(&self, start: usize) -> Option<(Range<usize>, Kind)> {
        let number = leading_number(&self.text[start..]).filter(|_| self.in_decimal_section())?;
        Some((start..start + number.len(), Kind::Decimal(text::decimal_word(number)?)))
    }

    fn push_word(&mut self, word: Word) {
        let position = self.out.words.len();
        let continues = self.quote == Quote::Inside || matches!(word.link, Link::Joiner(_) | Link::Run);
        let quoted = self.quote != Quote::Outside;
        let whole_section = std::mem::take(&mut self.whole_section) && quoted;
        match self.out.tokens.last_mut() {
            Some(Token::Term(term)) if continues => term.words.end = position + 1,
            _ => self.out.tokens.push(Token::Term(Term {
                words: position..position + 1,
                quoted,
                whole_section,
            })),
        }
        if quoted {
            self.quote = Quote::Inside;
        }
        let importance = std::mem::replace(&mut self.importance, 1.0);
        self.out.words.push(Word { section: self.section, importance, ..word });
        self.after_operator = false;
    }
}

/// In pasted text, as in `~/src` and `a ~* b`, something else follows what looks like an operator.
fn starts_operand(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '"' | '“' | '(')
}

/// Whether a `name=` between these texts is pasted code, as in `body=None` and `plot(title="Rain")`.
fn is_argument(before: &str, after: &str) -> bool {
    let before = before.trim_end();
    let opens_call = before.strip_suffix('(').is_some_and(|name| name.ends_with(char::is_alphanumeric));
    opens_call || before.ends_with(',') || !after.starts_with(['"', '“', '„'])
}

/// The digits that `text` starts with, and their fraction, unless they are part of a longer word.
fn leading_number(text: &str) -> Option<&str> {
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits(0);
    let fraction = if text[whole..].starts_with('.') { digits(whole + 1) } else { 0 };
    let (number, rest) = text.split_at(if fraction > 0 { whole + 1 + fraction } else { whole });
    (whole > 0 && !rest.starts_with(char::is_alphanumeric)).then_some(number)
}
