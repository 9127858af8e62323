//! `$(name)` in all its forms.

use std::borrow::Cow;
use std::ops::Range;

use super::context::Shortcut;
use super::scan::{One, Three};
use super::{Trust, Value};
use crate::text::leading_integer;

/// Template text, or a reference in it.
#[derive(Debug)]
pub(super) enum Part {
    /// Where it stands in the source.
    Text(Range<usize>, Shortcut),
    Reference(Reference),
}

#[derive(Debug)]
pub(super) struct Reference {
    /// In lower case.
    pub name: Box<str>,
    pub format: Format,
    /// How many characters to keep: the first if positive, the last if negative, all if 0.
    length: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Plain,
    Html,
    Highlighted,
    Url,
    Base64,
}

const OPENERS: [(&str, Format); 5] = [
    ("$(", Format::Plain),
    ("$&(", Format::Html),
    ("$^(", Format::Highlighted),
    ("$%(", Format::Url),
    ("$base64(", Format::Base64),
];

/// Splits a range of the source into text and references.
pub(super) fn split(source: &str, range: Range<usize>, mut add: impl FnMut(Part)) {
    let mut done = range.start;
    for offset in One::new(b'$').iter(source[range.clone()].as_bytes()) {
        let start = range.start + offset;
        if start >= done
            && let Some((reference, rest)) = Reference::read(&source[start..range.end])
        {
            if done < start {
                add(Part::Text(done..start, Shortcut::default()));
            }
            add(Part::Reference(reference));
            done = range.end - rest.len();
        }
    }
    if done < range.end {
        add(Part::Text(done..range.end, Shortcut::default()));
    }
}

impl Reference {
    /// The reference that `text` starts with, and the text after it.
    pub fn read(text: &str) -> Option<(Self, &str)> {
        let (rest, format) =
            OPENERS.iter().find_map(|(opener, format)| Some((text.strip_prefix(opener)?, *format)))?;
        let (inside, rest) = rest.split_at(Three::new(b')', b'<', b'\n').find(rest.as_bytes())?);
        let rest = rest.strip_prefix(')')?;
        let (name, length) = inside.split_once(':').unwrap_or((inside, ""));
        Some((Self { name: name.to_ascii_lowercase().into(), format, length: leading_integer(length) }, rest))
    }

    /// The value, cut as `:N` asks.
    pub fn cut<'v>(&self, value: &'v Value) -> Cow<'v, Value> {
        let text = value.text();
        let count = usize::try_from(self.length.unsigned_abs()).unwrap_or(usize::MAX);
        let mut starts = text.char_indices().map(|(start, _)| start);
        let cut = match self.length {
            0 => None,
            1.. => starts.nth(count).map(|end| {
                let mut head = value.slice(0..end);
                head.push("...", Trust::Operator);
                head
            }),
            _ => starts.nth_back(count - 1).map(|start| value.slice(start..text.len())),
        };
        cut.map_or(Cow::Borrowed(value), Cow::Owned)
    }
}
