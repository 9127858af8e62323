//! Rows as CSV in which no visitor's or site's text is a formula.

use std::borrow::Cow;
use std::io::{self, Write};

use csv::{QuoteStyle, Writer, WriterBuilder};

use super::Cell;

/// What spreadsheets take for the start of a formula, some also in the full-width form.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub struct Csv<'a>(Writer<&'a mut dyn Write>);

impl<'a> Csv<'a> {
    pub fn new(out: &'a mut dyn Write, columns: &[&str]) -> io::Result<Self> {
        // All text is quoted, so that a spreadsheet which splits at semicolons finds no new cell in it.
        let mut writer = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out);
        writer.write_record(columns)?;
        Ok(Self(writer))
    }

    pub fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        for cell in cells {
            match cell {
                Cell::Number(number) => self.0.write_field(number.to_string())?,
                Cell::Text(text) => self.0.write_field(inert(text).as_bytes())?,
            }
        }
        Ok(self.0.write_record(None::<&[u8]>)?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// On one line and harmless on a terminal, with an apostrophe before what would be a formula.
fn inert(text: &str) -> Cow<'_, str> {
    let text: Cow<str> = if text.contains(char::is_control) {
        text.replace(char::is_control, " ").into()
    } else {
        text.into()
    };
    if text.trim_start().starts_with(FORMULA_STARTS) { format!("'{text}").into() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let mut out = Vec::new();
        let mut csv = Csv::new(&mut out, &["query", "searches"]).unwrap();
        for text in ["=1+1", "\t@sum(a1)", "a;\"b\"\n\x1b[2J", "c++"] {
            csv.row(&[Cell::Text(text), Cell::Number(3)]).unwrap();
        }
        csv.finish().unwrap();
        let expected = [
            r#""query","searches""#,
            r#""'=1+1",3"#,
            r#""' @sum(a1)",3"#,
            r#""a;""b""  [2J",3"#,
            r#""c++",3"#,
        ];
        assert_eq!(str::from_utf8(&out).unwrap().lines().collect::<Vec<_>>(), expected);
    }
}
