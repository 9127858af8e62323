//! The CSS subset of `ContentSelector` and `IgnoreSelector`, matched while a page streams by.
//!
//! A selector is a row of steps. An element's [`Progress`] says which steps it and its ancestors
//! have reached, so matching looks only at the parent, however deep the page is.

use std::str::FromStr;

const MAX_STEPS: usize = u128::BITS as usize;

/// A list of selectors made of `type`, `*`, `#id`, `.class`, `[attr]` and `[attr=value]`, joined
/// by a space or `>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    steps: Vec<Step>,
    /// A bit for each step that ends a selector of the list.
    last_steps: u128,
}

/// What one element must be.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Step {
    relation: Relation,
    element: Option<String>,
    tests: Vec<Test>,
}

/// How a step's element stands to that of the step before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Relation {
    First,
    Descendant,
    Child,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Test {
    Class(String),
    Attribute { name: String, value: Option<String> },
}

/// Why a selector can't be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SelectorError {
    #[error("the selector ends too early")]
    Unfinished,
    #[error(
        "can't read the selector at `{0}`; it may have type, #id, .class, [attr] and [attr=value], \
         joined by spaces, > and commas"
    )]
    Unexpected(String),
    #[error("the selector has more than {MAX_STEPS} parts; shorten it")]
    TooLong,
}

/// A bit for each step that is matched.
#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    by_self: u128,
    by_self_or_ancestor: u128,
}

impl Selector {
    /// The progress of an element, given its parent's.
    fn advance<'a>(
        &self,
        parent: Progress,
        element: &[u8],
        attribute: impl Fn(&str) -> Option<&'a [u8]>,
    ) -> Progress {
        let mut by_self = 0;
        for (index, step) in self.steps.iter().enumerate() {
            let reached = match step.relation {
                Relation::First => true,
                Relation::Descendant => parent.by_self_or_ancestor & (1 << (index - 1)) != 0,
                Relation::Child => parent.by_self & (1 << (index - 1)) != 0,
            };
            let matched = reached
                && step.element.as_ref().is_none_or(|name| name.as_bytes() == element)
                && step.tests.iter().all(|test| test.passes(&attribute));
            by_self |= u128::from(matched) << index;
        }
        Progress { by_self, by_self_or_ancestor: parent.by_self_or_ancestor | by_self }
    }
}

/// A selector on its way through one page.
pub struct SelectorMatcher<'s> {
    selector: &'s Selector,
    /// That of each open element, outermost first.
    open: Vec<Progress>,
}

impl<'s> SelectorMatcher<'s> {
    pub fn new(selector: &'s Selector) -> Self {
        Self { selector, open: Vec::new() }
    }

    /// Opens an element that has `depth` ancestors. Says whether it matches, or lies in one that does.
    pub fn enter<'a>(
        &mut self,
        depth: usize,
        element: &[u8],
        attribute: impl Fn(&str) -> Option<&'a [u8]>,
    ) -> bool {
        self.open.truncate(depth);
        let progress =
            self.selector.advance(self.open.last().copied().unwrap_or_default(), element, attribute);
        self.open.push(progress);
        progress.by_self_or_ancestor & self.selector.last_steps != 0
    }
}

impl Test {
    fn passes<'a>(&self, attribute: impl Fn(&str) -> Option<&'a [u8]>) -> bool {
        match self {
            Self::Class(class) => attribute("class")
                .is_some_and(|all| all.split(u8::is_ascii_whitespace).any(|one| one == class.as_bytes())),
            Self::Attribute { name, value } => {
                attribute(name).is_some_and(|found| value.as_ref().is_none_or(|v| v.as_bytes() == found))
            }
        }
    }
}

impl FromStr for Selector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<Self, SelectorError> {
        let mut cursor = Cursor(text);
        let mut selector = Self { steps: Vec::new(), last_steps: 0 };
        let mut relation = Relation::First;
        loop {
            if selector.steps.len() == MAX_STEPS {
                return Err(SelectorError::TooLong);
            }
            let bit = 1 << selector.steps.len();
            cursor.skip_blanks();
            selector.steps.push(cursor.step(relation)?);
            let spaced = cursor.skip_blanks();
            relation = if cursor.0.is_empty() {
                selector.last_steps |= bit;
                return Ok(selector);
            } else if cursor.skip(',') {
                selector.last_steps |= bit;
                Relation::First
            } else if cursor.skip('>') {
                Relation::Child
            } else if spaced {
                Relation::Descendant
            } else {
                return Err(cursor.error());
            };
        }
    }
}

/// The text that is still to be read.
struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn step(&mut self, relation: Relation) -> Result<Step, SelectorError> {
        let element = match self.skip('*') || self.0.starts_with(['#', '.', '[']) {
            true => None,
            false => Some(self.name()?.to_ascii_lowercase()),
        };
        let mut tests = Vec::new();
        loop {
            tests.push(if self.skip('#') {
                Test::Attribute { name: "id".into(), value: Some(self.name()?) }
            } else if self.skip('.') {
                Test::Class(self.name()?)
            } else if self.skip('[') {
                self.attribute()?
            } else {
                return Ok(Step { relation, element, tests });
            });
        }
    }

    fn attribute(&mut self) -> Result<Test, SelectorError> {
        self.skip_blanks();
        let name = self.name()?.to_ascii_lowercase();
        self.skip_blanks();
        let value = if self.skip('=') { Some(self.value()?) } else { None };
        self.skip_blanks();
        if self.skip(']') { Ok(Test::Attribute { name, value }) } else { Err(self.error()) }
    }

    fn value(&mut self) -> Result<String, SelectorError> {
        self.skip_blanks();
        let Some(quote) = ['"', '\''].into_iter().find(|&quote| self.skip(quote)) else {
            return self.name();
        };
        let (value, rest) = self.0.split_once(quote).ok_or(SelectorError::Unfinished)?;
        self.0 = rest;
        Ok(value.to_owned())
    }

    /// An identifier, in which a backslash makes a sign ordinary: `md\:hidden`.
    fn name(&mut self) -> Result<String, SelectorError> {
        let mut name = String::new();
        loop {
            let mut chars = self.0.chars();
            let next = match chars.next() {
                Some('\\') => chars.next().filter(char::is_ascii_punctuation),
                c => c.filter(|&c| c.is_alphanumeric() || c == '-' || c == '_'),
            };
            match next {
                Some(c) => name.push(c),
                None if name.is_empty() => return Err(self.error()),
                None => return Ok(name),
            }
            self.0 = chars.as_str();
        }
    }

    fn skip(&mut self, c: char) -> bool {
        self.0.strip_prefix(c).map(|rest| self.0 = rest).is_some()
    }

    fn skip_blanks(&mut self) -> bool {
        let length = self.0.len();
        self.0 = self.0.trim_start();
        self.0.len() < length
    }

    fn error(&self) -> SelectorError {
        match self.0 {
            "" => SelectorError::Unfinished,
            rest => SelectorError::Unexpected(rest.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Selector, SelectorError};

    #[test]
    fn blanks_quotes_and_the_case_of_names_do_not_matter() {
        let parse = |text: &str| text.parse::<Selector>().unwrap();
        assert_eq!(parse(" DIV>p [ Role = 'main' ] ,#a"), parse("div > p [role=main], *[id=\"a\"]"));
    }

    #[test]
    fn what_is_outside_the_subset_is_refused() {
        for (text, rest) in
            [("p:first-child", ":first-child"), ("a + b", "+ b"), ("[a^=b]", "^=b]"), ("a,,b", ",b")]
        {
            assert_eq!(text.parse::<Selector>(), Err(SelectorError::Unexpected(rest.into())));
        }
        for text in ["", "a >", "a,", ".", "[a", "[a='b]"] {
            assert_eq!(text.parse::<Selector>(), Err(SelectorError::Unfinished), "{text}");
        }
        assert!("a ".repeat(128).parse::<Selector>().is_ok());
        assert_eq!("a ".repeat(129).parse::<Selector>(), Err(SelectorError::TooLong));
    }
}
