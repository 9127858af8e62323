//! Builds the tree: `~` binds tightest, then AND, then OR. What makes no sense is left out.

use super::lexer::Token;
use super::{MAX_DEPTH, Mode, Node, Term, Word};

/// What joins an operand to the one before it.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    Adjacent,
    And,
    Or,
}

/// Also marks the `words` that are negated.
pub(super) fn parse(tokens: Vec<Token>, mode: Mode, words: &mut [Word]) -> Option<Node> {
    if words.len() == 1 {
        return tokens.iter().find_map(Token::term).cloned().map(Node::Term);
    }
    let tree = Parser { mode, words }.group(&mut with_paired_brackets(tokens))?;
    mark_negated(&tree, false, words);
    Some(tree)
}

/// The tokens less the brackets that have no partner or lie too deep.
fn with_paired_brackets(tokens: Vec<Token>) -> impl Iterator<Item = Token> {
    let mut paired = vec![false; tokens.len()];
    let mut open = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        match token {
            Token::Open => open.push(position),
            Token::Close => {
                if let Some(partner) = open.pop() {
                    (paired[partner], paired[position]) = (true, true);
                }
            }
            _ => paired[position] = true,
        }
    }
    let mut depth = 0;
    let paired = tokens.into_iter().zip(paired).filter_map(|(token, paired)| paired.then_some(token));
    paired.filter(move |token| match token {
        Token::Open => {
            depth += 1;
            depth <= MAX_DEPTH
        }
        Token::Close => {
            depth -= 1;
            depth < MAX_DEPTH
        }
        _ => true,
    })
}

struct Parser<'a> {
    mode: Mode,
    words: &'a [Word],
}

impl Parser<'_> {
    /// Reads up to the closing bracket, or the end.
    fn group(&self, tokens: &mut impl Iterator<Item = Token>) -> Option<Node> {
        let mut operands = Vec::new();
        let (mut joint, mut negated) = (None, false);
        let adjacent = if self.mode == Mode::Any { Joint::Or } else { Joint::Adjacent };
        while let Some(token) = tokens.next() {
            let operand = match token {
                Token::Close => break,
                Token::Term(term) => Some(Node::Term(term)),
                Token::Open => self.group(tokens),
                Token::And | Token::Or => {
                    joint.get_or_insert(if token == Token::And { Joint::And } else { Joint::Or });
                    None
                }
                Token::Not => {
                    negated = true;
                    continue;
                }
            };
            let negated = std::mem::take(&mut negated);
            if let Some(node) = operand {
                let node = if negated { Node::Not(Box::new(node)) } else { node };
                operands.push((joint.take().unwrap_or(adjacent), node));
            }
        }
        let alternatives = split(operands, Joint::Or).map(|operands| {
            let runs = split(operands, Joint::And);
            let required =
                runs.flat_map(|run| self.adjacent(run.into_iter().map(|(_, node)| node).collect()));
            join(Node::And, required.collect())
        });
        join(Node::Or, alternatives.flatten().collect())
    }

    /// What must all hold for a run of operands with no operator between them.
    fn adjacent(&self, run: Vec<Node>) -> Vec<Node> {
        match self.mode {
            Mode::All | Mode::Any => run,
            Mode::AllButOne => at_least(run, |count| count - 1),
            Mode::Half => at_least(run, |count| count.div_ceil(2)),
            Mode::Phrase => self.as_phrases(run),
        }
    }

    fn as_phrases(&self, mut run: Vec<Node>) -> Vec<Node> {
        let section = |term: &Term| self.words[term.words.start].section;
        run.dedup_by(|next, phrase| match (phrase, next) {
            (Node::Term(phrase), Node::Term(next)) if section(phrase) == section(next) => {
                phrase.words.end = next.words.end;
                phrase.quoted = true;
                true
            }
            _ => false,
        });
        run
    }
}

/// The exclusions of a run all hold; of its other operands, only as many as `needed` says.
fn at_least(run: Vec<Node>, needed: fn(usize) -> usize) -> Vec<Node> {
    let (mut required, wanted): (Vec<_>, Vec<_>) = run.into_iter().partition(|n| matches!(n, Node::Not(_)));
    required.extend(join(|wanted| Node::AtLeast(needed(wanted.len()), wanted), wanted));
    required
}

/// Starts a new part at each operand that `joint` precedes.
fn split(operands: Vec<(Joint, Node)>, joint: Joint) -> impl Iterator<Item = Vec<(Joint, Node)>> {
    let mut operands = operands.into_iter().peekable();
    std::iter::from_fn(move || {
        let mut part = vec![operands.next()?];
        part.extend(std::iter::from_fn(|| operands.next_if(|(before, _)| *before != joint)));
        Some(part)
    })
}

/// Joins two or more operands; one stands for itself.
pub(super) fn join<T>(operator: impl FnOnce(Vec<T>) -> T, mut operands: Vec<T>) -> Option<T> {
    if operands.len() > 1 { Some(operator(operands)) } else { operands.pop() }
}

fn mark_negated(node: &Node, negated: bool, words: &mut [Word]) {
    match node {
        Node::Term(term) => words[term.words.clone()].iter_mut().for_each(|word| word.negated = negated),
        Node::Not(inner) => mark_negated(inner, !negated, words),
        Node::And(nodes) | Node::Or(nodes) | Node::AtLeast(_, nodes) => {
            nodes.iter().for_each(|node| mark_negated(node, negated, words));
        }
    }
}
