//! The patterns of rules: prefixes, wildcards and POSIX extended regular expressions.

use std::ops::Range;

use regex::{Captures, Regex, RegexBuilder};

use super::{BadValue, Fillable, Piece, without_passwords};
use crate::text::Wildcard;

/// How a pattern's text is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatternKind {
    Prefix,
    /// `String`: `*` and `?`, against the whole text.
    Wildcard,
    /// Found anywhere, unless anchored.
    Regex,
}

/// A pattern with its keywords.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    matcher: Matcher,
    ignore_case: bool,
    negated: bool,
}

#[derive(Clone, Debug)]
enum Matcher {
    Prefix,
    Wildcard(Wildcard),
    Regex(Regex),
}

impl Pattern {
    pub fn new(kind: PatternKind, text: &str, ignore_case: bool) -> Result<Self, BadValue> {
        let matcher = match kind {
            PatternKind::Prefix => Matcher::Prefix,
            PatternKind::Wildcard => Matcher::Wildcard(Wildcard::glob(text, ignore_case)),
            PatternKind::Regex => Matcher::Regex(compile(text, ignore_case)?),
        };
        Ok(Self { text: text.into(), matcher, ignore_case, negated: false })
    }

    /// Inverts the pattern, as `NoMatch` does, if `negated`.
    pub fn negated(self, negated: bool) -> Self {
        Self { negated, ..self }
    }

    /// The pattern as written.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn kind(&self) -> PatternKind {
        match self.matcher {
            Matcher::Prefix => PatternKind::Prefix,
            Matcher::Wildcard(_) => PatternKind::Wildcard,
            Matcher::Regex(_) => PatternKind::Regex,
        }
    }

    pub fn ignores_case(&self) -> bool {
        self.ignore_case
    }

    pub fn is_negated(&self) -> bool {
        self.negated
    }

    pub fn matches(&self, text: &str) -> bool {
        let found = match &self.matcher {
            Matcher::Prefix => self.after_prefix(text).is_some(),
            Matcher::Wildcard(wildcard) => wildcard.matches(text),
            Matcher::Regex(regex) => regex.is_match(text),
        };
        found != self.negated
    }

    /// The rest of `text`, if this is a prefix of it.
    pub fn after_prefix<'t>(&self, text: &'t str) -> Option<&'t str> {
        let Matcher::Prefix = self.matcher else { return None };
        let (start, rest) = text.split_at_checked(self.text.len())?;
        (start == self.text || self.ignore_case && start.eq_ignore_ascii_case(&self.text)).then_some(rest)
    }

    /// Where this regular expression next matches, from the byte `start` on.
    pub fn find_at(&self, text: &str, start: usize) -> Option<Range<usize>> {
        let Matcher::Regex(regex) = &self.matcher else { return None };
        regex.find_at(text, start).map(|found| found.range())
    }

    /// The groups of the first match, if this is a regular expression that is found in `text`.
    pub fn groups<'t>(&self, text: &'t str) -> Option<Groups<'t>> {
        match &self.matcher {
            Matcher::Regex(regex) if !self.negated => regex.captures(text).map(Groups),
            _ => None,
        }
    }
}

/// What a regular expression matched.
pub struct Groups<'t>(Captures<'t>);

impl<'t> Groups<'t> {
    /// `$N`; empty if the group took no part.
    pub fn get(&self, number: usize) -> &'t str {
        self.0.get(number).map_or("", |group| group.as_str())
    }

    /// Where `$N` stands in the text; empty if the group took no part.
    pub fn span(&self, number: usize) -> Range<usize> {
        self.0.get(number).map_or(0..0, |group| group.range())
    }

    /// A replacement with its `$N` filled in.
    pub fn fill(&self, replacement: &Fillable) -> String {
        let pieces = replacement.pieces().iter().map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Number(number) => self.get(*number),
            Piece::Variable(_) => "",
        });
        pieces.collect()
    }
}

fn compile(posix: &str, ignore_case: bool) -> Result<Regex, BadValue> {
    let mut builder = RegexBuilder::new(&translate(posix));
    builder.case_insensitive(ignore_case).dot_matches_new_line(true).build().map_err(|error| {
        // The lines before the last draw the translated expression, which the operator never saw.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        BadValue(format!("'{}' is not a regular expression: {cause}", without_passwords(posix)))
    })
}

/// Rewrites what POSIX and the `regex` crate read differently: brackets, `{,N}`, and `?` after a repetition.
fn translate(posix: &str) -> String {
    let mut out = String::with_capacity(posix.len());
    let mut chars = posix.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => out.extend([Some(c), chars.next()].into_iter().flatten()),
            '[' => chars = translate_bracket(chars.as_str(), &mut out).chars(),
            // An optional repetition, not a lazy one.
            '*' | '+' if chars.as_str().starts_with('?') => {
                chars.next();
                out.push('*');
            }
            '{' if chars.as_str().starts_with(',') => out.push_str("{0"),
            _ => out.push(c),
        }
    }
    out
}

/// Translates the text after a `[`, and returns what follows the closing `]`.
fn translate_bracket<'p>(text: &'p str, out: &mut String) -> &'p str {
    out.push_str(if text.starts_with('^') { "[^" } else { "[" });
    let members = text.strip_prefix('^').unwrap_or(text);
    let mut rest = members;
    while let Some(c) = rest.chars().next() {
        let is_first = rest.len() == members.len();
        let class = rest.strip_prefix("[:").and_then(|name| name.split_once(":]"));
        rest = class.map_or(&rest[c.len_utf8()..], |(_, after)| after);
        match (class, c) {
            (Some(("alpha", _)), _) => out.push_str(r"\p{Alphabetic}"),
            (Some(("alnum", _)), _) => out.push_str(r"\p{Alphabetic}0-9"),
            (Some((name, _)), _) => out.extend(["[:", name, ":]"]),
            (None, ']') if !is_first => {
                out.push(c);
                break;
            }
            (None, '\\' | '[' | ']' | '&' | '~') => out.extend(['\\', c]),
            (None, _) => out.push(c),
        }
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::{Fillable, Pattern, PatternKind};

    fn regex(text: &str) -> Pattern {
        Pattern::new(PatternKind::Regex, text, true).unwrap()
    }

    #[test]
    fn brackets_are_read_as_posix_reads_them() {
        assert!(regex(r"^[\]$").matches(r"\"));
        assert!(regex("^[][&&]+$").matches("[&]"));
        assert!(regex("^[^[:digit:]/]+[[:alpha:]]$").matches("abц"));
        assert!(!regex(r"\[a]").matches("a"));
    }

    #[test]
    fn repetition_is_greedy_and_crosses_lines() {
        let filled = regex("<b>(.*?)</b>(x)?")
            .groups("<B>a</b>\n<b>b</b>")
            .unwrap()
            .fill(&Fillable::with_groups("$1|$2"));
        assert_eq!(filled, "a</b>\n<b>b|");
    }

    #[test]
    fn a_count_may_leave_out_its_least() {
        assert_eq!(["b", "aaab", "aaaab"].map(|text| regex("^a{,3}b").matches(text)), [true, true, false]);
    }

    #[test]
    fn a_malformed_expression_is_quoted_on_one_line() {
        let error = Pattern::new(PatternKind::Regex, "a(b", true).unwrap_err();
        assert_eq!(error.0, "'a(b' is not a regular expression: unclosed group");
    }
}
