//! Finds the sections and command blocks of a template, line by line.

use std::ops::Range;

use super::Slip;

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
        let mut lines = line_spans(source).zip(1..);
        while let Some((span, number)) = lines.next() {
            let line = &source[span.clone()];
            if line.trim_ascii().eq_ignore_ascii_case(b"<!--variables") {
                let closer = lines.find(|(next, _)| source[next.clone()].trim_ascii() == b"-->");
                let end = closer.map_or(source.len(), |(closer, _)| closer.start);
                outline.commands.push((number + 1, &source[span.end..end]));
            } else if !marker(line).is_some_and(|marker| outline.heed(marker, &span, source)) {
                outline.add_text(span);
            }
        }
        outline.end_unclosed(source);
        outline
    }

    /// Whether the marker opened or closed a section. If not, it is ordinary text.
    fn heed(&mut self, Marker { name, closing }: Marker, span: &Range<usize>, source: &[u8]) -> bool {
        let misspelt = closing && name.eq_ignore_ascii_case(b"variable");
        match if misspelt { Some(Section::Variables) } else { Section::named(name) } {
            Some(section) if closing => {
                let closed = self.open.take_if(|open| open.section == section);
                return closed.map(|closed| self.sections.push(closed)).is_some();
            }
            Some(section) => {
                self.end_unclosed(source);
                let empty = span.end..span.end;
                self.open = Some(Extent { section, parts: vec![empty] });
                return true;
            }
            None if closing && self.open.is_none() => {
                let name = String::from_utf8_lossy(name);
                self.slips.push(Slip::new(span.start, format!("The section '{name}' is never printed")));
            }
            None => {}
        }
        false
    }

    fn add_text(&mut self, line: Range<usize>) {
        let Some(open) = &mut self.open else { return };
        match open.parts.last_mut() {
            Some(last) if last.end == line.start => last.end = line.end,
            _ => open.parts.push(line),
        }
    }

    fn end_unclosed(&mut self, source: &[u8]) {
        let Some(open) = self.open.take() else { return };
        if open.parts.iter().any(|part| !source[part.clone()].trim_ascii().is_empty()) {
            let message = format!("Missing <!--/{}--> on a line of its own", open.section.name());
            self.slips.push(Slip::new(open.parts[0].start - 1, message));
            self.sections.push(open);
        }
    }
}

/// Each line with its line end, after any byte order mark.
fn line_spans(source: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let ends = memchr::memchr_iter(b'\n', source).map(|end| end + 1).chain([source.len()]);
    ends.map(move |end| std::mem::replace(&mut start, end)..end)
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
