//! Excel 97 to 2003 (MS-XLS): a row of records, among them each cell's text or number.

use super::cells::Formats;
use super::compound::{characters, u16_at, u32_at};
use super::{Fault, Paper};

const FORMULA: usize = 0x0006;
const FROM_1904: usize = 0x0022;
const PASSWORD: usize = 0x002F;
const CONTINUE: usize = 0x003C;
const SHEET: usize = 0x0085;
const SHORT_NUMBERS: usize = 0x00BD;
const STYLE: usize = 0x00E0;
const SHARED_STRINGS: usize = 0x00FC;
const SHARED_LABEL: usize = 0x00FD;
const NUMBER: usize = 0x0203;
const LABEL: usize = 0x0204;
const FORMULA_TEXT: usize = 0x0207;
const SHORT_NUMBER: usize = 0x027E;
const NUMBER_FORMAT: usize = 0x041E;

/// A cell's record starts with its row, column and style.
const CELL_STYLE: usize = 4;
const CELL_VALUE: usize = 6;

pub(super) fn read(mut stream: &[u8], paper: &mut Paper) -> Result<(), Fault> {
    let (mut shared, mut formats) = (Vec::new(), Formats::default());
    while let Some((kind, body)) = take_record(&mut stream) {
        let mut record = Record { part: body, stream };
        match kind {
            PASSWORD => return Err(Fault::Encrypted),
            FROM_1904 => formats.from_1904 = u16_at(body, 0) == Some(1),
            STYLE => formats.of_styles.push(u16_at(body, 2).unwrap_or(0)),
            NUMBER_FORMAT => {
                if let (Some(id), Some(code)) = (record.number(2), record.string(2)) {
                    formats.define(id, &code);
                }
            }
            SHARED_STRINGS if record.skip(8).is_some() => {
                shared.extend(std::iter::from_fn(|| record.string(2)))
            }
            SHARED_LABEL => {
                let string = u32_at(body, CELL_VALUE).and_then(|number| shared.get(number));
                paper.add(string.map_or("", String::as_str), false);
            }
            SHORT_NUMBER | SHORT_NUMBERS => {
                for cell in body.get(CELL_STYLE..).unwrap_or_default().chunks_exact(6) {
                    paper.add(
                        &shown(cell, short_number(u32_at(cell, 2).unwrap_or(0) as u32), &formats),
                        false,
                    );
                }
            }
            _ => paper.add(&record.value(kind, &formats).unwrap_or_default(), false),
        }
    }
    Ok(())
}

fn take_record<'b>(stream: &mut &'b [u8]) -> Option<(usize, &'b [u8])> {
    let (kind, length) = (u16_at(stream, 0)?, u16_at(stream, 2)?);
    let (body, rest) = stream[4..].split_at_checked(length)?;
    *stream = rest;
    Some((kind, body))
}

/// The text of a number whose `cell` starts with its style.
fn shown(cell: &[u8], number: f64, formats: &Formats) -> String {
    formats.text(u16_at(cell, 0).unwrap_or(0), number)
}

/// Thirty bits of an integer or of a float, and whether they count hundredths.
fn short_number(bits: u32) -> f64 {
    let number =
        if bits & 2 != 0 { f64::from(bits as i32 >> 2) } else { f64::from_bits(u64::from(bits & !3) << 32) };
    if bits & 1 != 0 { number / 100.0 } else { number }
}

/// A cursor over a record and those that continue it.
struct Record<'b> {
    part: &'b [u8],
    stream: &'b [u8],
}

impl<'b> Record<'b> {
    fn value(&mut self, kind: usize, formats: &Formats) -> Option<String> {
        match kind {
            SHEET => self.skip(6).and_then(|()| self.string(1)),
            LABEL => self.skip(CELL_VALUE).and_then(|()| self.string(2)),
            FORMULA_TEXT => self.string(2),
            // A formula whose result is no number has a NaN here.
            NUMBER | FORMULA => {
                let number = f64::from_le_bytes(*self.part.get(CELL_VALUE..)?.first_chunk()?);
                number.is_finite().then(|| shown(&self.part[CELL_STYLE..], number, formats))
            }
            _ => None,
        }
    }

    /// A string whose length takes `length_size` bytes.
    fn string(&mut self, length_size: usize) -> Option<String> {
        let mut length = self.number(length_size)?;
        let mut flags = self.number(1)?;
        let runs = if flags & 8 != 0 { self.number(2)? } else { 0 };
        let phonetics = if flags & 4 != 0 { self.number(4)? } else { 0 };
        let mut text = String::new();
        loop {
            let width = 1 + (flags & 1);
            let bytes = self.take(length * width);
            text += &characters(bytes, width == 2);
            length -= bytes.len() / width;
            if length == 0 {
                return self.skip(4 * runs + phonetics).map(|()| text);
            }
            // Each continuation says anew how wide its characters are.
            flags = self.number(1)?;
        }
    }

    fn number(&mut self, size: usize) -> Option<usize> {
        self.refill()?;
        Some(self.take(size).iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn skip(&mut self, mut length: usize) -> Option<()> {
        while length > 0 {
            self.refill()?;
            length -= self.take(length).len();
        }
        Some(())
    }

    /// As many of that many bytes as the present part has.
    fn take(&mut self, length: usize) -> &'b [u8] {
        let (taken, rest) = self.part.split_at(length.min(self.part.len()));
        self.part = rest;
        taken
    }

    fn refill(&mut self) -> Option<()> {
        while self.part.is_empty() {
            self.part = take_record(&mut self.stream).filter(|&(kind, _)| kind == CONTINUE)?.1;
        }
        Some(())
    }
}
