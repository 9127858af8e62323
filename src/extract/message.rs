//! Mail, news and web archives (RFC 5322 with MIME).
//!
//! mail-parser reads the headers and decodes. The parts are walked here, since it follows
//! forwarded messages to any depth, and a deep one would overflow the stack.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use mail_parser::decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode};
use mail_parser::{HeaderForm, MessageParser, MimeHeaders};

use super::blocks::Blocks;
use super::draft::Draft;
use super::format::Format;
use super::html::Syntax;
use super::robots::Robots;
use super::{charset, html, plain};

/// Parts that lie deeper are left out.
const MAX_DEPTH: usize = 32;

const HEADERS: [(&str, &str); 5] = [
    ("From", "msg.from"),
    ("To", "msg.to"),
    ("Subject", "msg.subject"),
    ("Date", "msg.date"),
    ("Content-Type", "msg.content-type"),
];

/// The type and subtype of a part that names none.
type DefaultType = (&'static str, &'static str);
const TEXT: DefaultType = ("text", "plain");
const MESSAGE: DefaultType = ("message", "rfc822");

/// A part that is neither text nor HTML.
pub(super) struct Attachment {
    pub media_type: String,
    pub charset: Option<&'static Encoding>,
    /// Empty if it has none.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Reads the headers and the text, and returns the attachments.
pub(super) fn read(bytes: &[u8], draft: &mut Draft) -> Vec<Attachment> {
    let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
    let head = in_utf8(split_head(bytes).0, draft.settings.remote_charset);
    let Some(message) = MessageParser::new().parse_headers(head.as_bytes()) else { return Vec::new() };
    for (header, section) in HEADERS {
        for value in message.header_as(header, HeaderForm::Text) {
            draft.add(section, value.as_text().unwrap_or_default());
        }
    }
    let mut attachments = Vec::new();
    read_part(bytes, TEXT, 0, draft, &mut attachments);
    // An HTML part's own title is mostly that of its template.
    if let Some(subject) = message.subject().filter(|subject| !subject.trim().is_empty())
        && let Some(title) = draft.section("title")
    {
        *title = Blocks::default();
        title.add(subject);
    }
    let sender = message.from().and_then(|from| from.first());
    draft.add_if_empty("meta.author", sender.and_then(|it| it.name().or(it.address())).unwrap_or_default());
    draft.date = message.date().filter(|date| date.is_valid()).map(|date| date.to_timestamp());
    // What its parts say of links and robots was said of pages elsewhere.
    draft.links.clear();
    (draft.base, draft.canonical, draft.robots) = (None, None, Robots::default());
    attachments
}

fn read_part(
    bytes: &[u8],
    default: DefaultType,
    depth: usize,
    draft: &mut Draft,
    attachments: &mut Vec<Attachment>,
) {
    if depth > MAX_DEPTH {
        return;
    }
    let (head, body) = split_head(bytes);
    let headers = MessageParser::new().parse_headers(head).filter(|headers| !headers.parts.is_empty());
    let content_type = headers.as_ref().and_then(MimeHeaders::content_type);
    let parameter = |name| content_type?.attribute(name);
    let body = || transfer_decoded(body, headers.as_ref().and_then(MimeHeaders::content_transfer_encoding));
    let named = |body: &[u8]| part_charset(parameter("charset")?, body);
    let name = headers.as_ref().and_then(MimeHeaders::attachment_name).unwrap_or_default();
    let format = match content_type.map_or(default, |it| (it.ctype(), it.subtype().unwrap_or("plain"))) {
        ("multipart", subtype) => {
            let default = if subtype == "digest" { MESSAGE } else { TEXT };
            for part in parts(&body(), parameter("boundary").unwrap_or_default()) {
                read_part(part, default, depth + 1, draft, attachments);
            }
            return;
        }
        ("message", "rfc822" | "global") => return read_part(&body(), TEXT, depth + 1, draft, attachments),
        ("text", "html") => Format::Html(Syntax::Html),
        ("text", "plain") => Format::Plain,
        (kind, subtype) => {
            let bytes = body().into_owned();
            return attachments.push(Attachment {
                media_type: format!("{kind}/{subtype}"),
                charset: named(&bytes),
                name: name.to_owned(),
                bytes,
            });
        }
    };
    let body = body();
    let named = named(&body).or_else(|| charset::declared(&body, format));
    let text = named.unwrap_or(draft.settings.remote_charset).decode(&body).0;
    draft.add("body", name);
    match format {
        Format::Html(syntax) => html::read(&text, syntax, draft),
        _ => plain::read(&text, draft),
    }
}

/// Programs that know no charsets call everything ASCII, of which UTF-8 is as much a superset as any.
fn part_charset(label: &str, body: &[u8]) -> Option<&'static Encoding> {
    let is_ascii =
        ["us-ascii", "ascii", "ansi_x3.4-1968"].iter().any(|it| it.eq_ignore_ascii_case(label.trim()));
    if is_ascii && str::from_utf8(body).is_ok() { Some(UTF_8) } else { charset::named(label) }
}

/// Older programs write headers unencoded, in the charset of the body.
fn in_utf8<'h>(head: &'h [u8], fallback: &'static Encoding) -> Cow<'h, str> {
    let named = || charset::parameter(&String::from_utf8_lossy(head), "charset");
    charset::decode_name(head, named().unwrap_or(fallback))
}

/// Splits after the first empty line.
fn split_head(bytes: &[u8]) -> (&[u8], &[u8]) {
    let mut length = 0;
    for line in lines(bytes) {
        length += line.len();
        if line.trim_ascii().is_empty() {
            break;
        }
    }
    bytes.split_at(length)
}

/// What stands between a multipart's boundaries. The last boundary may be missing.
fn parts<'b>(body: &'b [u8], boundary: &str) -> Vec<&'b [u8]> {
    let (mut parts, mut start, mut at) = (Vec::new(), None, 0);
    for line in lines(body) {
        let after = line.strip_prefix(b"--").and_then(|rest| rest.strip_prefix(boundary.as_bytes()));
        if let Some(mark @ (b"" | b"--")) = after.map(<[u8]>::trim_ascii) {
            parts.extend(start.map(|start| &body[start..at]));
            start = mark.is_empty().then_some(at + line.len());
        }
        at += line.len();
    }
    parts.extend(start.map(|start| &body[start..]));
    parts
}

/// A body that isn't what its encoding says is taken as it is.
fn transfer_decoded<'b>(body: &'b [u8], encoding: Option<&str>) -> Cow<'b, [u8]> {
    let decoded = match encoding.map(str::to_ascii_lowercase).as_deref() {
        // By lines, so that a stray `=` spoils only its own.
        Some("quoted-printable") => Some(
            lines(body)
                .flat_map(|line| quoted_printable_decode(line).unwrap_or_else(|| line.to_vec()))
                .collect(),
        ),
        // A mailing list may have added a plain footer after an empty line.
        Some("base64") => base64_decode(body).or_else(|| base64_decode(split_head(body).0)),
        _ => None,
    };
    decoded.map_or(Cow::Borrowed(body), Cow::Owned)
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}
