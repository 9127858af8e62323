//! Words, lines and paragraphs from the places of a page's glyphs, in the order they are drawn.
//!
//! Each glyph is measured in the frame of the one before, in thousandths of its type size, so the
//! page may be scaled or turned in any way.

use hayro_interpret::kurbo::{Affine, Point};

const EM: f64 = 1000.0;
/// Kerning is narrower than this, and the tightest space wider.
const WORD_GAP: f64 = 0.14 * EM;
/// An index or an exponent stays closer to its line than this.
const LINE_GAP: f64 = 0.6 * EM;
const PARAGRAPH_GAP: f64 = 1.7 * EM;
/// Text that is drawn again within this distance is a shadow, an outline or false bold.
const OVERPRINT: f64 = 0.08 * EM;

/// Accents that TeX sets as glyphs of their own, each with its combining form.
const ACCENTS: [(&str, char); 10] = [
    ("`", '\u{300}'),
    ("´", '\u{301}'),
    ("ˆ", '\u{302}'),
    ("˜", '\u{303}'),
    ("˘", '\u{306}'),
    ("¨", '\u{308}'),
    ("˚", '\u{30A}'),
    ("˝", '\u{30B}'),
    ("ˇ", '\u{30C}'),
    ("¸", '\u{327}'),
];

#[derive(Default)]
pub(super) struct Layout {
    /// Each with the size of its type.
    paragraphs: Vec<(String, f64)>,
    paragraph: String,
    /// The smallest type among the paragraph's lines.
    size: f64,
    line: String,
    /// The largest type on the line.
    line_size: f64,
    /// How far the line has moved to the right.
    line_travel: f64,
    last: Option<Placed>,
    /// The first glyph of the last run, and its code.
    last_run: Option<(Affine, u32)>,
}

#[derive(Clone, Copy)]
struct Placed {
    /// From the page into the glyph's frame.
    frame: Affine,
    width: f64,
}

impl Layout {
    /// Whether a run that starts with this glyph draws the last one again.
    pub fn repeats(&mut self, first: Option<(Affine, u32)>) -> bool {
        let last = std::mem::replace(&mut self.last_run, first);
        last.zip(first).is_some_and(|((last, last_code), (new, code))| {
            code == last_code && (last.inverse() * (new * Point::ZERO)).to_vec2().hypot() < OVERPRINT
        })
    }

    /// Adds a glyph. `transform` leads from its frame to the page.
    pub fn place(&mut self, text: &str, transform: Affine, width: Option<f64>) {
        let size = transform.determinant().abs().sqrt() * EM;
        if !size.is_normal() {
            return;
        }
        let placed = Placed { frame: transform.inverse(), width: width.unwrap_or(EM / 2.0) };
        let mut accent = None;
        if let Some(last) = self.last.replace(placed) {
            let at = last.frame * (transform * Point::ZERO);
            if at.y.abs() > LINE_GAP {
                self.end_line();
                if at.y > 0.0 || -at.y > PARAGRAPH_GAP || size < self.size * 0.87 {
                    self.end_paragraph();
                }
            } else {
                self.line_travel += at.x;
                if text.is_empty() {
                    return;
                }
                if at.x - last.width > WORD_GAP || -at.x - placed.width > 2.0 * WORD_GAP {
                    self.line.push(' ');
                } else if at.x < last.width / 2.0 && text.starts_with(char::is_alphabetic) {
                    accent = self.take_accent();
                }
            }
        }
        self.line_size = self.line_size.max(size);
        // A ligature of a right-to-left script is turned now, since its whole line will be.
        if text.starts_with(is_right_to_left) {
            self.line.extend(text.chars().rev())
        } else {
            self.line += text
        }
        self.line.extend(accent);
    }

    fn take_accent(&mut self) -> Option<char> {
        let (accent, combining) = ACCENTS.iter().find(|(accent, _)| self.line.ends_with(accent))?;
        self.line.truncate(self.line.len() - accent.len());
        Some(*combining)
    }

    fn end_line(&mut self) {
        let (mut line, size) = (std::mem::take(&mut self.line), std::mem::take(&mut self.line_size));
        if std::mem::take(&mut self.line_travel) > 0.0 && !line.is_ascii() {
            line = in_reading_order(&line);
        }
        let line = line.trim();
        self.size = if self.paragraph.is_empty() { size } else { self.size.min(size) };
        match self.paragraph.strip_suffix(['-', '\u{AD}', '\u{2010}']) {
            Some(start) if start.ends_with(char::is_alphabetic) && line.starts_with(char::is_lowercase) => {
                self.paragraph.truncate(start.len());
            }
            _ => self.paragraph.push(' '),
        }
        self.paragraph += line;
    }

    fn end_paragraph(&mut self) {
        self.paragraphs.push((std::mem::take(&mut self.paragraph), self.size));
    }

    /// The paragraphs, each with the size of its type.
    pub fn finish(mut self) -> Vec<(String, f64)> {
        self.end_line();
        self.end_paragraph();
        self.paragraphs
    }
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{65F}' | '\u{66A}'..='\u{6EF}' | '\u{6FA}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

/// Turns each stretch of Hebrew or Arabic in a line that was drawn from left to right.
fn in_reading_order(mut line: &str) -> String {
    let mut ordered = String::with_capacity(line.len());
    while let Some(start) = line.find(is_right_to_left) {
        let (before, rest) = line.split_at(start);
        let end = rest.find(|c: char| c.is_alphanumeric() && !is_right_to_left(c)).unwrap_or(rest.len());
        let stretch = rest[..end].trim_end_matches(|c| !is_right_to_left(c));
        ordered += before;
        ordered.extend(stretch.chars().rev());
        line = &rest[stretch.len()..];
    }
    ordered + line
}
