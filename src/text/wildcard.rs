//! Patterns with one wildcard for any run of characters and one for a single character.

/// A pattern that must match a whole text. Matching never backtracks past a run wildcard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wildcard {
    /// What stands between the run wildcards.
    parts: Vec<Part>,
    ignore_case: bool,
}

/// Characters to match in a row; `None` is any character.
type Part = Vec<Option<char>>;

impl Wildcard {
    /// A shell pattern: `*` and `?`.
    pub fn glob(pattern: &str, ignore_case: bool) -> Self {
        Self::new(pattern, '*', '?', ignore_case)
    }

    /// A SQL `LIKE` pattern: `%` and `_`, in any letter case, with no escape character.
    pub fn like(pattern: &str) -> Self {
        Self::new(pattern, '%', '_', true)
    }

    /// Any text that starts with exactly these characters, in any letter case.
    pub fn starting_with(start: &str) -> Self {
        Self {
            parts: vec![start.chars().map(|c| Some(fold(c, true))).collect(), Part::new()],
            ignore_case: true,
        }
    }

    /// Likewise for its end.
    pub fn ending_with(end: &str) -> Self {
        let mut pattern = Self::starting_with(end);
        pattern.parts.reverse();
        pattern
    }

    fn new(pattern: &str, run: char, one: char, ignore_case: bool) -> Self {
        let part = |text: &str| text.chars().map(|c| (c != one).then(|| fold(c, ignore_case))).collect();
        Self { parts: pattern.split(run).map(part).collect(), ignore_case }
    }

    pub fn matches(&self, text: &str) -> bool {
        let [first, others @ ..] = &self.parts[..] else { return false };
        let Some(mut rest) = self.strip(first.iter(), text.chars()).map(|c| c.as_str()) else {
            return false;
        };
        let [middle @ .., last] = others else { return rest.is_empty() };
        for part in middle.iter().filter(|part| !part.is_empty()) {
            match self.after(part, rest) {
                Some(after) => rest = after,
                None => return false,
            }
        }
        self.strip(last.iter().rev(), rest.chars().rev()).is_some()
    }

    /// What stands between the run wildcards: for each place the characters that fit, or none if all do.
    pub fn parts(&self) -> impl Iterator<Item = impl Iterator<Item = Vec<char>>> {
        let fitting = move |wanted: char| {
            let capitals =
                wanted.to_uppercase().filter(|&c| c != wanted && fold(c, self.ignore_case) == wanted);
            capitals.chain([wanted]).collect()
        };
        self.parts
            .iter()
            .map(move |part| part.iter().map(move |place| place.map(fitting).unwrap_or_default()))
    }

    /// The text after the first place where `part` matches.
    fn after<'t>(&self, part: &Part, text: &'t str) -> Option<&'t str> {
        let at = |start: usize| self.strip(part.iter(), text[start..].chars()).map(|c| c.as_str());
        match part[0].filter(char::is_ascii) {
            Some(c) => {
                memchr::memchr2_iter(c as u8, c.to_ascii_uppercase() as u8, text.as_bytes()).find_map(at)
            }
            None => text.char_indices().map(|(start, _)| start).find_map(at),
        }
    }

    fn strip<'p, T: Iterator<Item = char>>(
        &self,
        mut part: impl Iterator<Item = &'p Option<char>>,
        mut text: T,
    ) -> Option<T> {
        let fits = |wanted: &Option<char>| {
            text.next().is_some_and(|c| wanted.is_none_or(|wanted| wanted == fold(c, self.ignore_case)))
        };
        part.all(fits).then_some(text)
    }
}

fn fold(c: char, ignore_case: bool) -> char {
    match c {
        _ if !ignore_case => c,
        _ if c.is_ascii() => c.to_ascii_lowercase(),
        _ => c.to_lowercase().find(|lower| !lower.is_ascii()).unwrap_or(c),
    }
}

#[cfg(test)]
mod tests {
    use super::Wildcard;

    #[test]
    fn a_pattern_covers_the_whole_text() {
        let pdf = Wildcard::glob("*.pdf", true);
        assert!(pdf.matches("http://h/a.PDF") && !pdf.matches("http://h/a.pdf?x=1"));
        assert!(!Wildcard::glob("*.pdf", false).matches("a.PDF"));
        assert!(Wildcard::glob("", true).matches("") && !Wildcard::glob("", true).matches("a"));
        assert!(!Wildcard::glob("ab*ba", true).matches("aba"));
    }

    #[test]
    fn like_counts_characters() {
        assert!(Wildcard::like("%/ц_пля/%").matches("http://h/Цапля/1"));
        assert!(Wildcard::like("a%%b%c").matches("aXbYbc"));
        assert!(!Wildcard::like("a_").matches("a"));
    }

    #[test]
    fn a_start_has_no_wildcards() {
        assert!(Wildcard::starting_with("0a").matches("0A03"));
        assert!(!Wildcard::starting_with("0_").matches("0A03"));
    }
}
