//! A tag, and a quick way to read those that are written plainly, as nearly all are.

use std::ops::Range;

/// A start tag. Names are in lower case, and values have their entities decoded.
#[derive(Default)]
pub(super) struct Tag<'t> {
    pub name: &'t [u8],
    pub self_closing: bool,
    pub bytes: &'t [u8],
    pub bounds: &'t [Bounds],
}

/// Where an attribute lies in a tag's bytes.
pub(super) struct Bounds {
    pub name: Range<usize>,
    pub value: Range<usize>,
}

impl<'t> Tag<'t> {
    /// A tag that a page may leave out.
    pub fn implied(name: &'t str) -> Self {
        Self { name: name.as_bytes(), ..Self::default() }
    }

    /// The tag whose name starts `bytes`, and what follows its `>`. `None` if it has a capital in a
    /// name, an entity, a value outside double quotes, or anything else that takes the full tokenizer.
    pub fn plain<'b: 't>(bytes: &'b [u8], bounds: &'t mut Vec<Bounds>) -> Option<(Self, &'b [u8])> {
        bounds.clear();
        let mut at = name_end(bytes, 0)?;
        let name = &bytes[..at];
        loop {
            let (self_closing, rest) = match &bytes[at..] {
                [b'>', rest @ ..] => (false, rest),
                [b'/', b'>', rest @ ..] => (true, rest),
                [b' ' | b'\n' | b'\t' | b'\r', b'a'..=b'z', ..] => {
                    let attribute = attribute(bytes, at + 1)?;
                    at = attribute.value.end + 1;
                    bounds.push(attribute);
                    continue;
                }
                [b' ' | b'\n' | b'\t' | b'\r', ..] => {
                    at += 1;
                    continue;
                }
                _ => return None,
            };
            return Some((Self { name, self_closing, bytes, bounds }, rest));
        }
    }

    /// The names and values, in order. Of two with one name a browser heeds the first.
    pub fn attributes(&self) -> impl DoubleEndedIterator<Item = (&[u8], &[u8])> {
        self.bounds.iter().map(|at| (&self.bytes[at.name.clone()], &self.bytes[at.value.clone()]))
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.attributes()
            .find(|(found, _)| found.eq_ignore_ascii_case(name.as_bytes()))
            .map(|(_, value)| value)
    }

    /// A value, trimmed, unless it is blank or no UTF-8.
    pub fn text(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.get(name)?.trim_ascii()).ok().filter(|text| !text.is_empty())
    }
}

fn name_end(bytes: &[u8], start: usize) -> Option<usize> {
    let [b'a'..=b'z', rest @ ..] = &bytes[start..] else { return None };
    let length = rest.iter().position(|byte| !matches!(byte, b'a'..=b'z' | b'-' | b'0'..=b':'))?;
    Some(start + 1 + length)
}

fn attribute(bytes: &[u8], start: usize) -> Option<Bounds> {
    let name = start..name_end(bytes, start)?;
    let value = bytes[name.end..].strip_prefix(b"=\"")?;
    let length = memchr::memchr3(b'"', b'&', b'\r', value).filter(|&end| value[end] == b'"')?;
    Some(Bounds { value: name.end + 2..name.end + 2 + length, name })
}
