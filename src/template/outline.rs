//! Finds the sections and command blocks of a template.

use std::ops::Range;

use super::Slip;
use super::scan::One;
use crate::config::line_end;

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

macro_rules! sections {
    ($($section:ident $name:literal),* $(,)?) => {
        /// A known section of a template.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Section { $($section),* }

        const NAMES: &[(Section, &str)] = &[$((Section::$section, $name)),*];
    };
}

sections! {
    Variables "variables", Top "top", Bottom "bottom",
    ResTop "restop", Res "res", ResBot "resbot",
    NotFound "notfound", NoQuery "noquery", Error "error",
    StoredocTop "storedoc_top", Storedoc "storedoc", StoredocBottom "storedoc_bottom",
    NavLeft "navleft", NavLeftNop "navleft_nop", NavBar0 "navbar0", NavBar1 "navbar1",
    NavRight "navright", NavRightNop "navright_nop",
    BestBet "bestbet", Facet "facet", FacetValue "facetvalue",
}

impl Section {
    fn named(name: &[u8]) -> Option<Self> {
        NAMES.iter().find(|(_, known)| name.eq_ignore_ascii_case(known.as_bytes())).map(|found| found.0)
    }

    pub(super) fn name(self) -> &'static str {
        NAMES[self as usize].1
    }
}

/// Where one definition of a section stands.
pub(super) struct Extent {
    pub section: Section,
    /// More than one only if a command block stands inside.
    pub parts: Vec<Range<usize>>,
}

impl Extent {
    fn end_at(&mut self, end: usize) {
        if let Some(last) = self.parts.last_mut() {
            last.end = end;
        }
    }
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub commands: Vec<(usize, &'a [u8])>,
    pub sections: Vec<Extent>,
    pub slips: Vec<Slip>,
    open: Option<Extent>,
}

impl<'a> Outline<'a> {
    pub fn of(source: &'a [u8]) -> Self {
        let mut outline = Self::default();
        let mut lines = Lines::of(source);
        while let Some(span) = lines.next_with(b'!') {
            let line = &source[span.clone()];
            if line.trim_ascii().eq_ignore_ascii_case(b"<!--variables") {
                let closer = std::iter::from_fn(|| lines.next_with(b'>'))
                    .find(|next| source[next.clone()].trim_ascii() == b"-->");
                let closer = closer.unwrap_or(source.len()..source.len());
                let number = One::new(lines.end).count(&source[..span.start]) + 2;
                outline.commands.push((number, &source[span.end..closer.start]));
                if let Some(open) = &mut outline.open {
                    open.end_at(span.start);
                    open.parts.push(closer.end..closer.end);
                }
            } else if let Some(marker) = marker(line) {
                outline.heed(marker, span, source);
            }
        }
        outline.end_unclosed(source.len(), source);
        outline
    }

    /// A marker that neither opens nor closes a section is ordinary text.
    fn heed(&mut self, Marker { name, closing }: Marker, span: Range<usize>, source: &[u8]) {
        let misspelt = closing && name.eq_ignore_ascii_case(b"variable");
        match if misspelt { Some(Section::Variables) } else { Section::named(name) } {
            Some(section) if closing => {
                if let Some(mut closed) = self.open.take_if(|open| open.section == section) {
                    closed.end_at(span.start);
                    self.sections.push(closed);
                }
            }
            Some(section) => {
                self.end_unclosed(span.start, source);
                let empty = span.end..span.end;
                self.open = Some(Extent { section, parts: vec![empty] });
            }
            None if closing && self.open.is_none() => {
                let name = String::from_utf8_lossy(name);
                self.slips.push(Slip::new(span.start, format!("The section '{name}' is never printed")));
            }
            None => {}
        }
    }

    fn end_unclosed(&mut self, end: usize, source: &[u8]) {
        let Some(mut open) = self.open.take() else { return };
        open.end_at(end);
        if open.parts.iter().any(|part| !source[part.clone()].trim_ascii().is_empty()) {
            let message = format!("Missing <!--/{}--> on a line of its own", open.section.name());
            self.slips.push(Slip::new(open.parts[0].start - 1, message));
            self.sections.push(open);
        }
    }
}

/// A template's lines, with their line ends, and without a byte order mark.
struct Lines<'a> {
    source: &'a [u8],
    end: u8,
    done: usize,
}

impl<'a> Lines<'a> {
    fn of(source: &'a [u8]) -> Self {
        let done = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Self { source, end: line_end(source), done }
    }

    /// Moves past the next line that has a byte, or else to the end.
    fn next_with(&mut self, byte: u8) -> Option<Range<usize>> {
        let Self { source, end, done } = *self;
        self.done = source.len();
        let found = done + One::new(byte).find(&source[done..])?;
        self.done = One::new(end).find(&source[found..]).map_or(source.len(), |at| found + at + 1);
        Some(One::new(end).rfind(&source[done..found]).map_or(done, |at| done + at + 1)..self.done)
    }
}

struct Marker<'a> {
    name: &'a [u8],
    closing: bool,
}

fn marker(line: &[u8]) -> Option<Marker<'_>> {
    // A tab makes the line ordinary text.
    let is_text = |byte: &u8| !b" \r\n".contains(byte);
    let line = &line[line.iter().position(is_text)?..=line.iter().rposition(is_text)?];
    let inside = line.strip_prefix(b"<!--")?.strip_suffix(b"-->")?;
    let name = inside.strip_prefix(b"/").unwrap_or(inside);
    let valid = name.len() >= 2 && name.iter().all(|b| b.is_ascii_alphanumeric() || b"._".contains(b));
    valid.then_some(Marker { name, closing: name.len() < inside.len() })
}
