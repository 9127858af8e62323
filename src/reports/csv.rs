//! Rows as CSV in which no visitor's or site's text is a formula, a number or a date.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use super::Cell;

/// What spreadsheets take for the start of a formula, some also in the full-width form.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub struct Csv<'a>(BufWriter<&'a mut dyn Write>);

impl<'a> Csv<'a> {
    pub fn new(out: &'a mut dyn Write, columns: &[&str]) -> io::Result<Self> {
        let mut csv = Self(BufWriter::new(out));
        csv.row(&Vec::from_iter(columns.iter().map(|name| Cell::Text(name))))?;
        Ok(csv)
    }

    pub fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        for (column, cell) in cells.iter().enumerate() {
            let comma = if column == 0 { "" } else { "," };
            match cell {
                Cell::Number(number) => write!(self.0, "{comma}{number}")?,
                Cell::Day(day) => write!(self.0, "{comma}{day}")?,
                // All text is quoted, so that a spreadsheet which splits at semicolons finds no new cell in it.
                Cell::Text(text) => write!(self.0, "{comma}\"{}\"", inert(text).replace('"', "\"\""))?,
            }
        }
        writeln!(self.0)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// On one line and harmless on a terminal, with an apostrophe before what would not stay text.
fn inert(text: &str) -> Cow<'_, str> {
    let text: Cow<str> = if text.contains(char::is_control) {
        text.replace(char::is_control, " ").into()
    } else {
        text.into()
    };
    let is_formula = text.trim_start().starts_with(FORMULA_STARTS);
    if is_formula || is_value(&text) { format!("'{text}").into() } else { text }
}

/// Whether it may be read as a number, a date or a time, which quotes don't prevent: `007`, `1e5`, `1/2`.
fn is_value(text: &str) -> bool {
    text.contains(char::is_numeric) && !text.contains(|c: char| c.is_alphabetic() && !"eEtT".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let mut out = Vec::new();
        let mut csv = Csv::new(&mut out, &["query", "searches"]).unwrap();
        for text in
            ["=1+1", "\t@sum(a1)", "a;\"b\"\n\x1b[2J", "c++", "007", "1e5", "2024-01-02", "mp3", "inf"]
        {
            csv.row(&[Cell::Text(text), Cell::Number(3)]).unwrap();
        }
        csv.finish().unwrap();
        let expected = [
            r#""query","searches""#,
            r#""'=1+1",3"#,
            r#""' @sum(a1)",3"#,
            r#""a;""b""  [2J",3"#,
            r#""c++",3"#,
            r#""'007",3"#,
            r#""'1e5",3"#,
            r#""'2024-01-02",3"#,
            r#""mp3",3"#,
            r#""inf",3"#,
        ];
        assert_eq!(str::from_utf8(&out).unwrap().lines().collect::<Vec<_>>(), expected);
    }
}
