//! The words that say how a rule's patterns are read.

use crate::config::value::keyword;
use crate::config::{BadValue, Pattern, PatternKind};

/// `String`, `Regex`, `Match`, `NoMatch`, `Case` and `NoCase`, as far as they have been read.
pub(super) struct Keywords {
    pub kind: PatternKind,
    pub ignore_case: bool,
    pub negated: bool,
}

impl Keywords {
    pub fn new(kind: PatternKind) -> Self {
        Self { kind, ignore_case: true, negated: false }
    }

    /// Takes `word` if it is any of the keywords.
    pub fn take(&mut self, word: &str) -> bool {
        let negated = keyword(word, &[("Match", false), ("NoMatch", true)]);
        self.negated = negated.unwrap_or(self.negated);
        negated.is_some() || self.take_case(word) || self.take_kind(word, ("String", PatternKind::Wildcard))
    }

    /// As in mnoGoSearch, `Case` ignores letter case and `NoCase` heeds it.
    pub fn take_case(&mut self, word: &str) -> bool {
        keyword(word, &[("Case", true), ("NoCase", false)]).map(|ignore| self.ignore_case = ignore).is_some()
    }

    /// Takes `Regex`, or the keyword of the rule's other kind of pattern.
    pub fn take_kind(&mut self, word: &str, other: (&str, PatternKind)) -> bool {
        let kinds = [("Regex", PatternKind::Regex), ("Regexp", PatternKind::Regex), other];
        keyword(word, &kinds).map(|kind| self.kind = kind).is_some()
    }

    pub fn pattern(&self, text: &str) -> Result<Pattern, BadValue> {
        Ok(Pattern::new(self.kind, text, self.ignore_case)?.negated(self.negated))
    }

    /// The first word that is no keyword, and the words after it.
    pub fn subject<'w>(&mut self, words: &'w [&'w str]) -> Option<(&'w str, &'w [&'w str])> {
        let at = words.iter().position(|word| !self.take(word))?;
        Some((words[at], &words[at + 1..]))
    }

    /// The patterns among `words`, each under the keywords before it.
    pub fn patterns(mut self, words: &[&str]) -> Result<Vec<Pattern>, BadValue> {
        let mut patterns = Vec::new();
        for word in words {
            if !self.take(word) {
                patterns.push(self.pattern(word)?);
            }
        }
        Ok(patterns)
    }
}
