//! Text with its highlights.

use std::ops::Range;

/// Plain text, and the byte ranges of its matching words: in order and apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marked {
    pub text: String,
    pub marks: Vec<Range<usize>>,
}

impl Marked {
    /// Text without highlights.
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), marks: Vec::new() }
    }

    /// The text in order, each piece with whether it is a match.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        let end = self.text.len();
        let mut done = 0;
        let marks = self.marks.iter().cloned().chain(std::iter::once(end..end));
        marks
            .flat_map(move |mark| {
                let before = &self.text[done..mark.start];
                done = mark.end;
                [(before, false), (&self.text[mark], true)]
            })
            .filter(|(piece, _)| !piece.is_empty())
    }
}
