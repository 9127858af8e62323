//! The steps that a section is compiled into. Blocks become jumps, so nesting needs no recursion.

use super::operator::{Comparison, Function};
use super::reference::Part;

/// An attribute's text, with its references.
pub(super) type Content = Vec<Part>;

/// The `NAME` and `CONTENT` of an operator.
#[derive(Debug)]
pub(super) struct Operands {
    /// In lower case.
    pub name: Box<str>,
    pub content: Content,
}

#[derive(Debug)]
pub(super) enum Step {
    Print(Part),
    /// Prints `attribute` if a value of the variable equals the content.
    FormState(Operands, &'static str),
    Assign(Function, Operands),
    Put(Operands),
    Copy(Operands),
    Include(Content),
    /// Goes on at `otherwise` unless the comparison holds.
    If {
        comparison: Comparison,
        operands: Operands,
        otherwise: usize,
    },
    Jump(usize),
    /// Enters a loop, whose `Round` is the next step.
    While,
    /// Likewise; the content is `FROM`.
    For {
        operands: Operands,
        to: Content,
    },
    /// Leaves the loop for `exit` unless it has another round to run.
    Round {
        test: LoopTest,
        exit: usize,
    },
}

#[derive(Debug)]
pub(super) enum LoopTest {
    Holds(Comparison, Operands),
    /// The named counter has not passed `TO`.
    Counts(Box<str>),
}

impl Step {
    /// Whether the step may read a variable whose name starts with `prefix`.
    pub fn may_read(&self, prefix: &str, source: &str) -> bool {
        let in_part = |part: &Part| matches!(part, Part::Reference(it) if it.name.starts_with(prefix));
        let in_operands = |it: &Operands| it.name.starts_with(prefix) || it.content.iter().any(in_part);
        match self {
            Self::Print(part) => in_part(part),
            Self::Include(content) => content.iter().any(in_part),
            Self::For { operands, to } => in_operands(operands) || to.iter().any(in_part),
            Self::Copy(operands) => {
                let known_start = match operands.content.first() {
                    Some(Part::Text(span, _)) => &source[span.clone()],
                    _ => "",
                };
                let mut pairs = known_start.bytes().zip(prefix.bytes());
                pairs.all(|(known, wanted)| known.eq_ignore_ascii_case(&wanted)) || in_operands(operands)
            }
            Self::FormState(operands, _)
            | Self::Assign(_, operands)
            | Self::Put(operands)
            | Self::If { operands, .. }
            | Self::Round { test: LoopTest::Holds(_, operands), .. } => in_operands(operands),
            Self::Jump(_) | Self::While | Self::Round { .. } => false,
        }
    }
}
