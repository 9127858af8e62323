//! The ID3 tags of MP3 files, and which bytes of a file hold them.

use std::io::Cursor;
use std::ops::Range;

use encoding_rs::{UTF_8, WINDOWS_1252};
use id3::TagLike;

use super::charset;
use super::draft::Draft;

/// How much of a file to ask for first: enough for most tags that hold no picture.
pub const PROBE: usize = 4096;
/// An ID3v1 tag is a file's last bytes.
pub const TAIL: usize = 128;

/// Each section, with its ID3v2 frames and its place in an ID3v1 tag.
const FIELDS: [(&str, &[&str], Range<usize>); 4] = [
    ("MP3.Song", &["TIT2"], 3..33),
    ("MP3.Artist", &["TPE1"], 33..63),
    ("MP3.Album", &["TALB"], 63..93),
    ("MP3.Year", &["TYER", "TDRC"], 93..97),
];

/// Whether a file starts with an ID3v2 tag, a RIFF header or an MPEG audio frame.
pub fn is_mp3(head: &[u8]) -> bool {
    match *head {
        [b'I', b'D', b'3', ..] | [b'R', b'I', b'F', b'F', ..] => true,
        // That would be layer I, but is far more often the byte order mark of UTF-16.
        [0xFF, 0xFE, ..] => false,
        [0xFF, second, third, ..] => second >= 0xE0 && second & 0x06 != 0 && third < 0xF0,
        _ => false,
    }
}

/// How many bytes from the start of a file hold its ID3v2 tag.
pub fn head_length(head: &[u8]) -> usize {
    match *head {
        [b'I', b'D', b'3', _, _, _, a, b, c, d, ..] => {
            10 + [a, b, c, d].iter().fold(0, |size, byte| size << 7 | usize::from(byte & 0x7F))
        }
        _ => 0,
    }
}

/// ID3v2 wins, and ID3v1 fills its gaps.
pub(super) fn read(head: &[u8], tail: &[u8], draft: &mut Draft) {
    let new = id3::partial_tag_ok(id3::Tag::read_from2(Cursor::new(head))).unwrap_or_default();
    let old = tail.last_chunk::<TAIL>().filter(|tag| tag.starts_with(b"TAG"));
    // ID3v1 is Latin-1 by the standard, and in the tagger's own charset in practice.
    let old_charset = Some(draft.settings.remote_charset).filter(|&it| it != UTF_8).unwrap_or(WINDOWS_1252);
    for (section, frames, place) in FIELDS {
        let mut texts = frames.iter().filter_map(|id| new.get(id)?.content().text());
        if let Some(text) = texts.find(|text| text.contains(|c| c > ' ')) {
            let is_date = frames.contains(&"TDRC");
            draft.add(section, if is_date { text.split('-').next().unwrap_or(text) } else { text });
        } else if let Some(bytes) = old.and_then(|tag| tag[place].split(|&byte| byte == 0).next()) {
            draft.add(section, &charset::decode_name(bytes, old_charset));
        }
    }
}
