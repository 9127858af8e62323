//! Names that are more than a run of letters: `C++`, `HashMap`.

use std::ops::Range;

pub(super) const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// The name that the word at `span` makes with the symbols around it, such as `c++`, `c#` or `.net`.
#[inline]
pub fn symbol_name(text: &str, span: &Range<usize>, word: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let before = span.start.checked_sub(1).map(|at| bytes[at]);
    if !matches!(bytes.get(span.end), Some(b'+' | b'#')) && before != Some(b'.') {
        return None;
    }
    if !word.starts_with(char::is_alphabetic) {
        return None;
    }
    let after = &text[span.end..];
    let ends_name = |symbols: &&str| {
        after.strip_prefix(symbols).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    };
    if let Some(symbols) = ["++", "#", "+"].into_iter().find(ends_name) {
        return Some(format!("{word}{symbols}"));
    }
    let opens = text[..span.start].strip_suffix('.')?.chars().next_back();
    opens.is_none_or(|c| c.is_whitespace() || "(\"“".contains(c)).then(|| format!(".{word}"))
}

/// Whether the word that ends here is tied to the next, as `max` and `pool` are in `max_pool_size`.
#[inline]
pub fn is_tied_to_next(text: &str, end: usize) -> bool {
    text.as_bytes().get(end) == Some(&b'_') && text[end + 1..].starts_with(char::is_alphanumeric)
}

/// The parts of a word in camel case: `XMLHttpRequest` has `XML`, `Http` and `Request`.
/// Other words have none.
pub fn camel_case_parts(word: &str) -> impl Iterator<Item = &str> {
    let bytes = word.as_bytes();
    let lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    let opens_part = move |&at: &usize| {
        // The last capital of `URLs` opens nothing.
        let opens_word = lower(at + 1) && (lower(at + 2) || bytes[at + 1] != b's');
        bytes[at].is_ascii_uppercase() && (lower(at - 1) || opens_word)
    };
    let mut starts = (1..bytes.len()).filter(opens_part).peekable();
    let last = starts.peek().map(|_| bytes.len());
    starts.chain(last).scan(0, |start, end| Some(&word[std::mem::replace(start, end)..end]))
}

/// A zero-width space may part words, or only let a long name break. So the whole is the word, and these
/// are further names of it.
pub fn zero_width_parts(word: &str) -> impl Iterator<Item = &str> {
    let parts = word.split(ZERO_WIDTH_SPACE).filter(|part| !part.is_empty());
    parts.flat_map(|part| std::iter::once(part).chain(camel_case_parts(part)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Analyzer;

    #[test]
    fn symbols_at_either_end_make_a_name() {
        let text = "C++17, C# and .NET; a+b, page#top, end.Start 1+";
        let analyzer = Analyzer::default();
        let (mut words, mut names) = (analyzer.words(text), Vec::new());
        while let Some(token) = words.next_word() {
            names.extend(symbol_name(text, &token.span, token.text));
        }
        assert_eq!(names, ["c++", "c#", ".net"]);
    }

    #[test]
    fn capitals_open_parts() {
        let parts = |word| camel_case_parts(word).collect::<Vec<_>>();
        assert_eq!(parts("XMLHttpRequest"), ["XML", "Http", "Request"]);
        assert_eq!(parts("getX"), ["get", "X"]);
        for word in ["Heron", "URLs", "SQL", "a", ""] {
            assert!(parts(word).is_empty(), "{word}");
        }
    }
}
