//! Which bytes of a URL are written with `%`.

/// A file's name as a relative link to it.
pub fn escape_name(name: &[u8]) -> String {
    let mut link = String::with_capacity(name.len() + 3);
    // Else a colon in the name would make it a scheme.
    link.push_str("./");
    for &byte in name {
        match byte {
            b'%' | b'#' | b'?' | b'/' | b'\\' => push_escape(&mut link, byte),
            _ => push_byte(&mut link, byte),
        }
    }
    link
}

/// Escapes text as a canonical path is escaped, so that the two can be compared.
pub fn normalize_escapes(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    push_segment(&mut normal, text);
    normal
}

pub(super) fn push_segment(text: &mut String, segment: &str) {
    if segment.bytes().all(|byte| byte != b'%' && !needs_escape(byte)) {
        return text.push_str(segment);
    }
    let mut segment = segment.as_bytes();
    while let [byte, rest @ ..] = segment {
        segment = rest;
        if *byte != b'%' {
            push_byte(text, *byte);
            continue;
        }
        let Some(decoded) = rest.first_chunk().and_then(hex_byte) else {
            // Left bare, it could form an escape with a digit that is decoded after it.
            push_escape(text, b'%');
            continue;
        };
        segment = &rest[2..];
        if decoded.is_ascii_alphanumeric() || b"-._~".contains(&decoded) {
            text.push(decoded.into());
        } else {
            push_escape(text, decoded);
        }
    }
}

fn hex_byte([high, low]: &[u8; 2]) -> Option<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    Some((digit(high)? * 16 + digit(low)?) as u8)
}

fn needs_escape(byte: u8) -> bool {
    matches!(byte, 0..=b' ' | b'"' | b'<' | b'>' | b'`' | 0x7F..)
}

pub(super) fn push_byte(text: &mut String, byte: u8) {
    if needs_escape(byte) { push_escape(text, byte) } else { text.push(byte.into()) }
}

fn push_escape(text: &mut String, byte: u8) {
    text.push_str(percent_encoding::percent_encode_byte(byte));
}
