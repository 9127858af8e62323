//! The container of Office 97 to 2003 files (MS-CFB), and its summary stream (MS-OLEPS).

use std::io::{Cursor, Read};

use cfb::CompoundFile;
use encoding_rs::UTF_16LE;

use super::{Fault, Paper, Property, code_page, doc, ppt, xls};

/// From 1601, where Windows counts from, to 1970.
const SECONDS_BEFORE_UNIX: u64 = 11_644_473_600;

pub(super) struct Streams<'b>(CompoundFile<Cursor<&'b [u8]>>);

impl Streams<'_> {
    pub fn get(&mut self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.open_stream(name).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

pub(super) fn read(bytes: &[u8], paper: &mut Paper) -> Result<(), Fault> {
    let mut streams = Streams(CompoundFile::open(Cursor::new(bytes)).map_err(Fault::damaged)?);
    // The newer formats, too, are wrapped in this container when they have a password.
    if ["EncryptedPackage", "EncryptedSummary"].iter().any(|name| streams.0.exists(name)) {
        return Err(Fault::Encrypted);
    }
    streams.get("\u{5}SummaryInformation").and_then(|summary| read_summary(&summary, paper));
    if let Some(document) = streams.get("WordDocument") {
        doc::read(&document, &mut streams, paper)
    } else if let Some(workbook) = streams.get("Workbook") {
        xls::read(&workbook, paper)
    } else if let Some(presentation) = streams.get("PowerPoint Document") {
        ppt::read(&presentation, &streams.get("Current User").unwrap_or_default(), paper)
    } else if streams.0.exists("Book") {
        Err(Fault::TooOld)
    } else {
        Err(Fault::damaged("it holds no text, workbook or presentation"))
    }
}

fn read_summary(stream: &[u8], paper: &mut Paper) -> Option<()> {
    let set = stream.get(u32_at(stream, 44)?..)?;
    let entries = set.get(8..)?.chunks_exact(8).take(u32_at(set, 4)?);
    let value = |id| {
        let entry = entries.clone().find(|entry| u32_at(entry, 0) == Some(id))?;
        // A value starts with its type, which its id settles.
        set.get(u32_at(entry, 4)? + 4..)
    };
    let charset = code_page(value(1).and_then(|it| u16_at(it, 0)).unwrap_or(0) as u32);
    for (id, property) in
        [(2, Property::Title), (3, Property::Subject), (4, Property::Author), (5, Property::Keywords)]
    {
        if let Some(text) = value(id).and_then(|it| it.get(4..4 + u32_at(it, 0)?)) {
            paper.set(property, charset.decode(text).0.split('\0').next()?);
        }
    }
    for (id, property) in [(12, Property::Created), (13, Property::Modified)] {
        let ticks = value(id).and_then(<[u8]>::first_chunk).map_or(0, |it| u64::from_le_bytes(*it));
        paper.set(property, &(ticks / 10_000_000).saturating_sub(SECONDS_BEFORE_UNIX).to_string());
    }
    Some(())
}

pub(super) fn u16_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

pub(super) fn u32_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// Text in UTF-16, or with the zero upper bytes of its characters left out.
pub(super) fn characters(bytes: &[u8], is_wide: bool) -> String {
    let charset = if is_wide { UTF_16LE } else { encoding_rs::WINDOWS_1252 };
    charset.decode_without_bom_handling(bytes).0.into_owned()
}
