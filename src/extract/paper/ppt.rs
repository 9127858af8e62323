//! PowerPoint 97 to 2003 (MS-PPT): a tree of records, with the text in some of its leaves.
//!
//! A fast save appends to the file, so only the objects that the latest directory names are read:
//! text that its author has deleted must not be found.

use std::collections::BTreeMap;

use super::compound::{characters, u16_at, u32_at};
use super::{Fault, Paper};

const ENCRYPTED_USER: usize = 0xF3D1_C4DF;
const MASTER: usize = 0x03F8;
const HANDOUT: usize = 0x0FC9;
const TEXT_HEADER: usize = 0x0F9F;
const WIDE_TEXT: usize = 0x0FA0;
const NARROW_TEXT: usize = 0x0FA8;
const HEADER_SIZE: usize = 8;
/// The kinds of text that are a slide's title.
const TITLES: [usize; 2] = [0, 6];

pub(super) fn read(stream: &[u8], current_user: &[u8], paper: &mut Paper) -> Result<(), Fault> {
    if u32_at(current_user, 12) == Some(ENCRYPTED_USER) {
        return Err(Fault::Encrypted);
    }
    let objects = u32_at(current_user, 16).and_then(|edit| live_objects(stream, edit));
    for offset in objects.ok_or_else(|| Fault::damaged("its directory of slides is broken"))?.into_values() {
        if let Some(length) = u32_at(stream, offset + 4).filter(|_| !paper.truncated) {
            read_object(stream.get(offset..offset + HEADER_SIZE + length).unwrap_or_default(), paper);
        }
    }
    Ok(())
}

/// The offset of the latest version of each object, by its id. Edits point back to earlier ones.
fn live_objects(stream: &[u8], mut edit: usize) -> Option<BTreeMap<usize, usize>> {
    let mut objects = BTreeMap::new();
    loop {
        let directory = stream.get(u32_at(stream, edit + 20)?..)?;
        let entries = directory.get(HEADER_SIZE..)?.get(..u32_at(directory, 4)?)?;
        let mut numbers = entries.chunks_exact(4).filter_map(|bytes| u32_at(bytes, 0));
        while let Some(head) = numbers.next() {
            for (id, offset) in (head & 0xF_FFFF..).zip(numbers.by_ref().take(head >> 20)) {
                objects.entry(id).or_insert(offset);
            }
        }
        match u32_at(stream, edit + 16)? {
            earlier if earlier > 0 && earlier < edit => edit = earlier,
            _ => return Some(objects),
        }
    }
}

fn read_object(mut records: &[u8], paper: &mut Paper) -> Option<()> {
    let mut is_title = false;
    loop {
        let (is_container, kind, length) =
            (u16_at(records, 0)? & 0xF == 0xF, u16_at(records, 2)?, u32_at(records, 4)?);
        records = &records[HEADER_SIZE..];
        // A container's children simply follow its header. Masters hold only prompts.
        if is_container && kind != MASTER && kind != HANDOUT {
            continue;
        }
        let body;
        (body, records) = records.split_at_checked(length)?;
        match kind {
            TEXT_HEADER => is_title = TITLES.contains(&u32_at(body, 0)?),
            WIDE_TEXT | NARROW_TEXT => {
                // A lone star stands for a field, such as the slide's number.
                for paragraph in characters(body, kind == WIDE_TEXT).split('\r').filter(|&it| it != "*") {
                    paper.add(paragraph, is_title);
                }
            }
            _ => {}
        }
    }
}
