//! Word 97 to 2003 (MS-DOC): the text is the pieces that a table lists, in order.

use std::ops::Range;

use super::compound::{Streams, characters, u16_at, u32_at};
use super::{Fault, Paper};

const OLDEST_VERSION: usize = 0xC0;
const IS_ENCRYPTED: usize = 0x0100;
const USES_SECOND_TABLE: usize = 0x0200;
/// Where the header has the offsets and lengths of the characters' formats, the paragraphs', and the piece table.
const RUNS_ENTRY: usize = 0xFA;
const FORMATS_ENTRY: usize = 0x102;
const PIECES_ENTRY: usize = 0x1A2;
const IS_NARROW: usize = 0x4000_0000;
const PAGE_SIZE: usize = 512;
/// The built-in styles "heading 1" to "heading 9" have fixed numbers.
const HEADING_STYLES: Range<usize> = 1..10;
/// The properties of characters that are marked as deleted, and of hidden ones.
const UNSHOWN: [usize; 2] = [0x0800, 0x083C];

type Page = [u8; PAGE_SIZE];

pub(super) fn read(document: &[u8], streams: &mut Streams, paper: &mut Paper) -> Result<(), Fault> {
    let flags = u16_at(document, 0x0A).unwrap_or(0);
    if flags & IS_ENCRYPTED != 0 {
        return Err(Fault::Encrypted);
    }
    if u16_at(document, 2).is_some_and(|version| version < OLDEST_VERSION) {
        return Err(Fault::TooOld);
    }
    let table = streams.get(if flags & USES_SECOND_TABLE != 0 { "1Table" } else { "0Table" });
    let read = table.and_then(|table| read_pieces(document, &table, paper));
    read.ok_or_else(|| Fault::damaged("its table of text is broken"))
}

fn read_pieces(document: &[u8], table: &[u8], paper: &mut Paper) -> Option<()> {
    let entry = |at| table.get(u32_at(document, at)?..)?.get(..u32_at(document, at + 4)?);
    let mut pieces = entry(PIECES_ENTRY)?;
    // Lists of formats come first.
    while *pieces.first()? == 1 {
        pieces = pieces.get(3 + u16_at(pieces, 1)?..)?;
    }
    let count = u32_at(pieces, 1)?.checked_sub(4)? / 12;
    let (positions, descriptions) = pieces.get(5..)?.split_at_checked(4 * (count + 1))?;

    let heading_ends = entry(FORMATS_ENTRY).map(|pages| heading_ends(document, pages)).unwrap_or_default();
    let unshown = entry(RUNS_ENTRY).map(|pages| unshown_runs(document, pages)).unwrap_or_default();
    let mut text = Text { paper, heading_ends, unshown, paragraph: String::new(), fields: Vec::new() };
    for piece in 0..count {
        if text.paper.truncated {
            break;
        }
        let length = u32_at(positions, 4 * piece + 4)?.checked_sub(u32_at(positions, 4 * piece)?)?;
        let (start, width) = match u32_at(descriptions, 8 * piece + 2)? {
            place if place & IS_NARROW != 0 => ((place & !IS_NARROW) / 2, 1),
            place => (place, 2),
        };
        let mut offset = start;
        for c in characters(document.get(start..start + length * width)?, width == 2).chars() {
            offset += c.len_utf16() * width;
            text.push(c, offset);
        }
    }
    text.paper.add(&text.paragraph, false);
    Some(())
}

/// What `in_page` makes of each run of text, in the pages of formats that `list` names.
fn runs<T>(document: &[u8], list: &[u8], in_page: impl Fn(&Page, usize, usize) -> Option<T>) -> Vec<T> {
    let count = list.len().saturating_sub(4) / 8;
    let mut numbers: Vec<_> = (0..count).filter_map(|index| u32_at(list, 4 * (count + 1 + index))).collect();
    // A page that is named again would only cost time and memory.
    numbers.sort_unstable();
    numbers.dedup();
    let mut found = Vec::new();
    for page in numbers.iter().filter_map(|it| document.get(it * PAGE_SIZE..)?.first_chunk::<PAGE_SIZE>()) {
        let runs = usize::from(page[PAGE_SIZE - 1]);
        found.extend((0..runs).filter_map(|run| in_page(page, runs, run)));
    }
    found
}

/// The offsets at which headings end, in order.
fn heading_ends(document: &[u8], pages: &[u8]) -> Vec<usize> {
    let mut ends = runs(document, pages, |page, runs, run| {
        let format = Some(2 * usize::from(*page.get(4 * (runs + 1) + 13 * run)?)).filter(|&at| at > 0)?;
        let style = u16_at(page, format + if page[format] == 0 { 2 } else { 1 })?;
        HEADING_STYLES.contains(&style).then(|| u32_at(page, 4 * (run + 1)))?
    });
    ends.sort_unstable();
    ends
}

/// The offsets of deleted and hidden text, in order.
fn unshown_runs(document: &[u8], pages: &[u8]) -> Vec<Range<usize>> {
    let mut unshown = runs(document, pages, |page, runs, run| {
        let format = Some(2 * usize::from(*page.get(4 * (runs + 1) + run)?)).filter(|&at| at > 0)?;
        let span = u32_at(page, 4 * run)?..u32_at(page, 4 * (run + 1))?;
        hides(page[format + 1..].get(..page[format].into())?).then_some(span)
    });
    unshown.sort_unstable_by_key(|span| span.end);
    unshown
}

/// Each property is a code, whose top bits give the size of the value that follows.
fn hides(mut properties: &[u8]) -> bool {
    while let (Some(code), Some(&first)) = (u16_at(properties, 0), properties.get(2)) {
        // 0x81 is the opposite of what the style says.
        if UNSHOWN.contains(&code) && matches!(first, 1 | 0x81) {
            return true;
        }
        let size = [1, 1, 2, 4, 2, 2, 1 + usize::from(first), 3][code >> 13];
        properties = properties.get(2 + size..).unwrap_or_default();
    }
    false
}

struct Text<'p> {
    paper: &'p mut Paper,
    heading_ends: Vec<usize>,
    unshown: Vec<Range<usize>>,
    paragraph: String,
    /// For each open field: whether its instruction, which isn't shown, is still being read.
    fields: Vec<bool>,
}

impl Text<'_> {
    fn is_unshown(&self, offset: usize) -> bool {
        let next = self.unshown.partition_point(|span| span.end <= offset);
        self.unshown.get(next).is_some_and(|span| span.contains(&offset))
    }

    /// `end` is the offset after the character.
    fn push(&mut self, c: char, end: usize) {
        match c {
            '\u{13}' => self.fields.push(true),
            '\u{14}' => {
                self.fields.iter_mut().rev().take(1).for_each(|in_instruction| *in_instruction = false)
            }
            '\u{15}' => _ = self.fields.pop(),
            _ if self.fields.last() == Some(&true) => {}
            // The end of a paragraph, a cell or a section.
            '\r' | '\u{7}' | '\u{C}' => {
                self.paper.add(&self.paragraph, self.heading_ends.binary_search(&end).is_ok());
                self.paragraph.clear();
            }
            _ if self.is_unshown(end - 1) => {}
            '\u{1E}' => self.paragraph.push('-'),
            // A hyphen that shows only at the end of a line.
            '\u{1F}' => {}
            _ => self.paragraph.push(c),
        }
    }
}
