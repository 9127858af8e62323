//! `Section` declarations.

use super::{Fillable, Origin, Pattern};

/// A part of documents that is indexed, stored or both.
#[derive(Clone, Debug)]
pub struct Section {
    /// As written.
    pub name: String,
    /// The `wf` digit that weighs it; 0, also under `noindex`, if it is not indexed.
    pub number: u8,
    /// The most bytes of the stored copy; 0 if it is not stored.
    pub length: usize,
    /// What joins the pieces of the stored copy.
    pub separator: String,
    pub markup: Markup,
    /// The text is one number.
    pub decimal: bool,
    /// It counts in the checksum that finds changes and clones.
    pub in_checksum: bool,
    /// The pattern sets the variable of this name before a parser is chosen.
    pub after_headers: bool,
    pub pattern: Option<SectionPattern>,
    pub origin: Origin,
}

impl Section {
    /// A section with no flags.
    pub fn new(name: &str, number: u8, length: usize) -> Self {
        Self {
            name: name.into(),
            number,
            length,
            separator: " ".into(),
            markup: Markup::Text,
            decimal: false,
            in_checksum: !name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("url.")),
            after_headers: false,
            pattern: None,
            origin: Origin::default(),
        }
    }
}

/// What an HTDB column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    Text,
    Html,
    Wiki,
}

/// How a section's text is cut out of other text.
#[derive(Clone, Debug)]
pub struct SectionPattern {
    /// Text with `${NAME}`; the page source if there is none.
    pub source: Option<Fillable>,
    pub pattern: Pattern,
    /// Text with `$N`.
    pub replacement: Fillable,
}
