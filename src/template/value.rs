//! A variable's text, each piece of which knows who wrote it.

use std::ops::Range;

use crate::text::Marked;

/// Who wrote a piece of text, and so what must be done to print it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// The operator or Poisk itself: printed as it is.
    Operator,
    /// A visitor, a document or a node: escaped for the place where it lands.
    #[default]
    Outside,
    /// Outside text that matches the query.
    Match,
    /// Outside text that the template wants as HTML, even where the place itself doesn't.
    AsHtml,
    /// Outside text that is percent-encoded already.
    Percent,
    /// A link that Poisk made of percent-encoded outside text and `&amp;`.
    Link,
    /// Whole, sanitised tags of a cached copy. Anywhere but between HTML tags they are outside text.
    Markup,
}

impl Trust {
    /// The trust of outside text that the template asks to have as HTML.
    pub(super) fn as_html(self) -> Self {
        match self {
            Self::Outside | Self::Match | Self::Markup => Self::AsHtml,
            Self::Operator | Self::AsHtml | Self::Percent | Self::Link => self,
        }
    }
}

/// Text in pieces of differing [`Trust`]. There is no way to make one without stating that.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value {
    text: String,
    first: Trust,
    /// Where each later piece starts. Most values have one piece, and allocate nothing here.
    later: Vec<(usize, Trust)>,
}

impl Value {
    pub fn new(text: impl Into<String>, trust: Trust) -> Self {
        Self { text: text.into(), first: trust, later: Vec::new() }
    }

    /// Text that the operator or Poisk wrote.
    pub fn operator(text: impl Into<String>) -> Self {
        Self::new(text, Trust::Operator)
    }

    /// Text from a visitor, a document or a node.
    pub fn outside(text: impl Into<String>) -> Self {
        Self::new(text, Trust::Outside)
    }

    /// A document's text with its highlights.
    pub fn marked(marked: &Marked) -> Self {
        let mut value = Self::outside(String::with_capacity(marked.text.len()));
        value.later.reserve(2 * marked.marks.len());
        for (text, is_match) in marked.pieces() {
            value.push(text, if is_match { Trust::Match } else { Trust::Outside });
        }
        value
    }

    /// The unescaped text, as comparisons and the search see it.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn into_text(self) -> String {
        self.text
    }

    pub fn push(&mut self, text: &str, trust: Trust) {
        if self.text.is_empty() {
            self.first = trust;
        } else if !text.is_empty() && trust != self.later.last().map_or(self.first, |last| last.1) {
            self.later.push((self.text.len(), trust));
        }
        self.text.push_str(text);
    }

    pub fn append(&mut self, other: &Value) {
        other.pieces().for_each(|(text, trust)| self.push(text, trust));
    }

    fn spans(&self) -> impl Iterator<Item = (Range<usize>, Trust)> {
        let (mut next, mut later) = ((0, self.first), self.later.iter());
        // `push` makes no empty piece.
        std::iter::from_fn(move || {
            let (start, trust) = next;
            next = later.next().copied().unwrap_or((self.text.len(), trust));
            (start < next.0).then_some((start..next.0, trust))
        })
    }

    /// The text in order, each piece with its trust.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, Trust)> {
        self.spans().map(|(span, trust)| (&self.text[span], trust))
    }

    /// The trust of something computed from all of this text.
    pub fn overall_trust(&self) -> Trust {
        let all_operator = self.pieces().all(|(_, trust)| trust == Trust::Operator);
        if all_operator { Trust::Operator } else { Trust::Outside }
    }

    /// A part of the text, by bytes. A tag that is cut is a tag no more.
    pub(super) fn slice(&self, range: Range<usize>) -> Value {
        let mut slice = Value::default();
        for (span, trust) in self.spans() {
            let kept = span.start.max(range.start)..span.end.min(range.end);
            if !kept.is_empty() {
                let broken = trust == Trust::Markup && kept != span;
                slice.push(&self.text[kept], if broken { Trust::Outside } else { trust });
            }
        }
        slice
    }

    /// The value that `rewrite` makes of the pieces, one by one.
    pub(super) fn rewritten(&self, mut rewrite: impl FnMut(&mut Value, &str, Trust)) -> Value {
        let mut result = Value::default();
        self.pieces().for_each(|(text, trust)| rewrite(&mut result, text, trust));
        result
    }
}
