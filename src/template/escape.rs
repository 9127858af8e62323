//! The escapes of each language that a page can hold.

use std::borrow::Cow;
use std::fmt::Write;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};

use super::Charset;

/// A set of ASCII characters, by byte.
pub(super) struct Special([bool; 256]);

impl Special {
    pub const TEXT: &Self = &Self([false; 256]).and(b"&<>\"");
    /// Two hyphens may not stand in an XML comment.
    pub const XML_COMMENT: &Self = &Self::TEXT.and(b"-");
    pub const QUOTED: &Self = &Self::TEXT.and(b"'");
    pub const UNQUOTED: &Self = &Self::QUOTED.and(b" \t\n\r\x0B\x0C=`");
    /// Between attributes, a slash parts them as a space does.
    pub const IN_TAG: &Self = &Self::UNQUOTED.and(b"/");

    fn first_in(&self, text: &[u8]) -> Option<usize> {
        let has = |byte: &u8| self.0[usize::from(*byte)];
        // One branch for eight bytes, since most text has none.
        let clear = 8 * text
            .as_chunks::<8>()
            .0
            .iter()
            .take_while(|bytes| !bytes.iter().fold(false, |any, byte| any | has(byte)))
            .count();
        text[clear..].iter().position(has).map(|at| clear + at)
    }

    const fn and(&self, mut characters: &[u8]) -> Self {
        let mut set = self.0;
        while let [first, rest @ ..] = characters {
            (set[*first as usize], characters) = (true, rest);
        }
        Self(set)
    }
}

/// Appends `text` with its special characters as character references.
pub(super) fn references(out: &mut String, mut text: &str, special: &Special) {
    while let Some(at) = special.first_in(text.as_bytes()) {
        out.push_str(&text[..at]);
        reference(out, text.as_bytes()[at].into());
        text = &text[at + 1..];
    }
    out.push_str(text);
}

pub(super) fn reference(out: &mut String, character: char) {
    match character {
        '&' => out.push_str("&amp;"),
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        '"' => out.push_str("&quot;"),
        _ => _ = write!(out, "&#{};", u32::from(character)),
    }
}

/// `text` with `& < > "` as character references.
pub fn html(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    references(&mut out, text, Special::TEXT);
    out
}

/// As [`html`], but the character references that `text` has keep their meaning.
pub(super) fn html_once(text: &str) -> String {
    let mut parts = text.split('&');
    let mut out = html(parts.next().unwrap_or(""));
    for part in parts {
        let name = part.split_once(';').map_or("", |(name, _)| name.strip_prefix('#').unwrap_or(name));
        let is_reference = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        out.push_str(if is_reference { "&" } else { "&amp;" });
        references(&mut out, part, Special::TEXT);
    }
    out
}

/// `text` without the characters that XML forbids.
pub(super) fn xml_characters(text: &str) -> Cow<'_, str> {
    let forbidden =
        |c: char| matches!(c, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}');
    if text.contains(forbidden) { text.replace(forbidden, "").into() } else { text.into() }
}

/// Appends `text` to a CDATA section, which it can't end even with the help of what precedes it.
pub(super) fn cdata(out: &mut String, text: &str) {
    for character in text.chars() {
        if character == '>' && out.ends_with("]]") {
            out.push_str("]]><![CDATA[");
        }
        out.push(character);
    }
}

/// `text` for a JavaScript or JSON string, in whatever quotes. Only UTF-8 is sure to carry all
/// characters unharmed: Shift_JIS, for one, turns a yen sign into a backslash.
pub(super) fn script(text: &str, utf8: bool) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        let harmless = match character {
            ' ' | '_' | '.' | ',' | '-' => true,
            '\u{2028}' | '\u{2029}' => false,
            _ => character.is_ascii_alphanumeric() || (utf8 && !character.is_ascii()),
        };
        if harmless {
            out.push(character);
        } else {
            character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04X}"));
        }
    }
    out
}

/// What of `text` may stand in a style sheet.
pub(super) fn style(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric() && !" #.,%-".contains(c), "")
}

/// `text` as `$%(…)` prints it.
pub fn url(text: &str, charset: Charset) -> String {
    const SPECIAL: &AsciiSet = &{
        let (mut set, mut rest) = (CONTROLS.add(b'`'), b"%&<>+[](){}/?#'\"\\;,".as_slice());
        while let [first, others @ ..] = rest {
            (set, rest) = (set.add(*first), others);
        }
        set
    };
    let encoded: String = percent_encode(&charset.encode(text), SPECIAL).collect();
    if encoded.contains(' ') { encoded.replace(' ', "+") } else { encoded }
}

/// The bytes that a name or value in a query string stands for.
pub fn url_decode(encoded: &[u8]) -> Vec<u8> {
    let spaced: Vec<u8> = encoded.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect();
    if spaced.contains(&b'%') { percent_decode(&spaced).collect() } else { spaced }
}

/// What the start of a URL says about its scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// More text could still make it one of the next two.
    Undecided,
    Script,
    Data,
    Harmless,
}

impl Scheme {
    /// Blanks and control characters don't count, whether plain or escaped.
    pub fn of(mut url: &[u8]) -> Self {
        const RISKY: [(&[u8], Scheme); 3] =
            [(b"javascript:", Scheme::Script), (b"vbscript:", Scheme::Script), (b"data:", Scheme::Data)];
        let (mut seen, mut length) = ([0; RISKY[0].0.len()], 0);
        loop {
            url = match url {
                [] => return Self::Undecided,
                [0..=b' ' | b'+', rest @ ..]
                | [b'%', b'0' | b'1', _, rest @ ..]
                | [b'&', b'#', b'9', b';', rest @ ..]
                | [b'&', b'#', b'1', b'0'..=b'3', b';', rest @ ..]
                | [b'&', b'#', b'3', b'2', b';', rest @ ..] => rest,
                [byte, rest @ ..] => {
                    (seen[length], length) = (byte.to_ascii_lowercase(), length + 1);
                    match RISKY.iter().find(|(name, _)| name.starts_with(&seen[..length])) {
                        None => return Self::Harmless,
                        Some((name, scheme)) if name.len() == length => return *scheme,
                        Some(_) => rest,
                    }
                }
            }
        }
    }
}
