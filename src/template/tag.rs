//! Reads one tag of a template, an operator or not, far enough to know its attributes and its end.

use std::ops::Range;

use super::scan::One;

/// Ranges are in the template's source.
pub(super) struct Tag<'s> {
    source: &'s str,
    /// All that follows `<`, so an operator's starts with `!`.
    pub name: &'s str,
    pub attributes: Vec<Attribute<'s>>,
    /// Just after the last attribute, or else the name.
    pub attributes_end: usize,
    pub end: usize,
}

pub(super) struct Attribute<'s> {
    pub name: &'s str,
    /// Without its quotes.
    pub value: Option<Range<usize>>,
    /// With the white space before it.
    pub whole: Range<usize>,
}

impl<'s> Tag<'s> {
    /// The tag whose `<` is at `start`. It ends after `>`, before another `<`, or with `source`.
    pub fn read(source: &'s str, start: usize) -> Self {
        let mut cursor = Cursor { source, at: start + 2 };
        let name = &source[start + 1..cursor.take(|byte| !ends_word(byte) && byte != b'/').end];
        let mut attributes = Vec::new();
        loop {
            let attributes_end = cursor.take(|byte| byte.is_ascii_whitespace() || byte == b'/').start;
            if cursor.skip(b'>') || matches!(cursor.peek(), None | Some(b'<')) {
                return Self { source, name, attributes, attributes_end, end: cursor.at };
            }
            let name = &source[cursor.take(|byte| !ends_word(byte) && !b"=/".contains(&byte))];
            let value = cursor.value();
            attributes.push(Attribute { name, value, whole: attributes_end..cursor.at });
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// Where the value of an attribute stands.
    pub fn span(&self, name: &str) -> Option<Range<usize>> {
        self.attributes.iter().find(|attribute| attribute.name.eq_ignore_ascii_case(name))?.value.clone()
    }

    /// The value of an attribute, empty if it is absent.
    pub fn value(&self, name: &str) -> &'s str {
        &self.source[self.span(name).unwrap_or_default()]
    }
}

/// The name and the length of the tag that `text` starts with, if it is whole and so plain that
/// every reader agrees on it: simple names, and values only in double quotes. Most tags are, and
/// need no closer look.
pub(super) fn plain(text: &[u8]) -> Option<(&[u8], usize)> {
    let start = if text.get(1) == Some(&b'/') { 2 } else { 1 };
    text.get(start).filter(|first| first.is_ascii_alphabetic())?;
    let name_end = start + text[start..].iter().position(|byte| !byte.is_ascii_alphanumeric())?;
    let mut rest = &text[name_end..];
    loop {
        rest = match rest {
            [b'>', after @ ..] => return Some((&text[1..name_end], text.len() - after.len())),
            [b' ', attribute @ ..] => {
                let length = attribute.iter().position(|byte| !matches!(byte, b'a'..=b'z' | b'-'))?;
                match attribute.split_at(length) {
                    ([_, ..], [b'=', b'"', value @ ..]) => &value[One::new(b'"').find(value)? + 1..],
                    (_, after) => after,
                }
            }
            _ => return None,
        }
    }
}

fn ends_word(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'>' || byte == b'<'
}

struct Cursor<'s> {
    source: &'s str,
    at: usize,
}

impl Cursor<'_> {
    fn peek(&self) -> Option<u8> {
        self.source.as_bytes().get(self.at).copied()
    }

    fn skip(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> Range<usize> {
        let start = self.at;
        self.at += self.source.as_bytes()[start..].iter().take_while(|byte| wanted(**byte)).count();
        start..self.at
    }

    /// What follows an attribute's name.
    fn value(&mut self) -> Option<Range<usize>> {
        let name_end = self.take(|byte| byte.is_ascii_whitespace()).start;
        if !self.skip(b'=') {
            self.at = name_end;
            return None;
        }
        self.take(|byte| byte.is_ascii_whitespace());
        let Some(quote) = [b'"', b'\''].into_iter().find(|quote| self.skip(*quote)) else {
            return Some(self.take(|byte| !ends_word(byte)));
        };
        let value = self.take(|byte| byte != quote);
        self.skip(quote);
        Some(value)
    }
}
