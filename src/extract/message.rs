//! Mail, news and web archives (RFC 5322 with MIME).

use std::borrow::Cow;

use mail_parser::decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode};
use mail_parser::{Encoding, HeaderForm, MessageParser, MessagePart, MimeHeaders, PartType};

use super::draft::Draft;
use super::format::Format;
use super::html::Syntax;
use super::robots::Robots;
use super::{charset, html, plain};

const HEADERS: [(&str, &str); 5] = [
    ("From", "msg.from"),
    ("To", "msg.to"),
    ("Subject", "msg.subject"),
    ("Date", "msg.date"),
    ("Content-Type", "msg.content-type"),
];

pub(super) fn read(bytes: &[u8], draft: &mut Draft) {
    let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
    let Some(message) = MessageParser::new().parse(bytes) else { return };
    for (header, section) in HEADERS {
        for value in message.header_as(header, HeaderForm::Text) {
            draft.add(section, value.as_text().unwrap_or_default());
        }
    }
    // A loop, which also takes the message apart: forwarded ones may nest deeper than a stack.
    let mut pending = vec![message];
    while let Some(message) = pending.pop() {
        let first_forwarded = pending.len();
        for part in message.parts {
            match part.body {
                PartType::Message(forwarded) => pending.push(forwarded),
                _ => read_part(&part, &message.raw_message, draft),
            }
        }
        pending[first_forwarded..].reverse();
    }
    // What its parts say of links and robots was said of pages elsewhere.
    draft.links.clear();
    (draft.base, draft.canonical, draft.robots) = (None, None, Robots::default());
}

fn read_part(part: &MessagePart, message: &[u8], draft: &mut Draft) {
    let content_type = part.content_type();
    let is_plain = content_type.and_then(|it| it.subtype()).is_none_or(|it| it.eq_ignore_ascii_case("plain"));
    let (text, format) = match &part.body {
        PartType::Html(text) => (text, Format::Html(Syntax::Html)),
        PartType::Text(text) if is_plain => (text, Format::Plain),
        _ => return,
    };
    // The parser takes a part that names no charset for UTF-8.
    let unnamed = content_type.and_then(|it| it.attribute("charset")).is_none();
    let bytes = unnamed.then(|| transfer_decoded(part, message)).flatten();
    let text = bytes.as_deref().map_or(Cow::Borrowed(&**text), |bytes| {
        charset::declared(bytes, format).unwrap_or(draft.settings.remote_charset).decode(bytes).0
    });
    match format {
        Format::Html(syntax) => html::read(&text, syntax, draft),
        _ => plain::read(&text, draft),
    }
}

fn transfer_decoded(part: &MessagePart, message: &[u8]) -> Option<Vec<u8>> {
    let raw = message.get(part.offset_body as usize..part.offset_end as usize)?;
    match part.encoding {
        Encoding::None => Some(raw.to_vec()),
        Encoding::QuotedPrintable => quoted_printable_decode(raw),
        Encoding::Base64 => base64_decode(raw),
    }
}
