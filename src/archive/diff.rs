//! The difference between two versions' texts, a block at a time.

use std::fmt;
use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline, group_diff_ops};

use crate::document::{Content, Role};

/// After that, what is left counts as changed as a whole.
const MAX_TIME: Duration = Duration::from_secs(2);
/// The most text that is shown.
const MAX_BYTES: usize = 2 << 20;
const CONTEXT_LINES: usize = 2;

/// It is displayed in the manner of `diff -u`.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// Each has changed lines, with a few others around them.
    pub hunks: Vec<Vec<DiffLine>>,
    /// There are more changes than are shown.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffLine {
    pub change: Change,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Same,
    Removed,
    Added,
}

/// A document's text, a line for each block. The sections other than `body` come first, with their names.
pub fn text_of(content: &Content) -> String {
    text_in_roles(content, |_| true)
}

/// The same, of some blocks only.
pub fn text_in_roles(content: &Content, is_wanted: impl Fn(Role) -> bool) -> String {
    let mut text = String::new();
    for section in content.sections.iter().filter(|section| !section.is_body()).chain(content.body()) {
        let label = if section.is_body() { String::new() } else { format!("{}: ", section.name) };
        let blocks = section.spans().filter(|(_, block)| is_wanted(block.role));
        blocks.for_each(|(span, _)| text.extend([&label, &section.text[span], "\n"]));
    }
    text
}

impl Diff {
    pub(super) fn new(old: &str, new: &str) -> Self {
        let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
        let steps =
            capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + MAX_TIME));
        let (mut diff, mut room) = (Self::default(), MAX_BYTES);
        for hunk in group_diff_ops(steps, CONTEXT_LINES) {
            let mut lines = Vec::new();
            for line in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
                let text = &line.value()[..line.value().floor_char_boundary(room)];
                diff.is_cut = room == 0 || text.len() < line.value().len();
                room = room.saturating_sub(text.len() + size_of::<DiffLine>());
                lines.push(DiffLine { change: line.tag().into(), text: text.to_owned() });
                if diff.is_cut {
                    diff.hunks.push(lines);
                    return diff;
                }
            }
            diff.hunks.push(lines);
        }
        diff
    }
}

impl From<ChangeTag> for Change {
    fn from(tag: ChangeTag) -> Self {
        match tag {
            ChangeTag::Equal => Self::Same,
            ChangeTag::Delete => Self::Removed,
            ChangeTag::Insert => Self::Added,
        }
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for hunk in &self.hunks {
            writeln!(out, "@@")?;
            for DiffLine { change, text } in hunk {
                writeln!(out, "{}{text}", [' ', '-', '+'][*change as usize])?;
            }
        }
        if self.is_cut { writeln!(out, "(There are more changes than these.)") } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::{Diff, MAX_BYTES};

    #[test]
    fn only_the_surroundings_of_a_change_are_shown() {
        let diff = Diff::new("a\nb\nc\nd\ne\n", "a\nb\nc\nd\nE\n");
        assert_eq!(diff.to_string(), "@@\n c\n d\n-e\n+E\n");
        assert!(Diff::new("a\n", "a\n").hunks.is_empty());
    }

    #[test]
    fn a_huge_change_is_cut() {
        for new in ["é".repeat(MAX_BYTES), "x\n".repeat(MAX_BYTES / 8)] {
            let diff = Diff::new("a\n", &new);
            assert!(diff.is_cut && diff.to_string().len() < MAX_BYTES + 100);
        }
    }
}
