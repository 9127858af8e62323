//! `GuessTypes`: the type of a download that its server doesn't name.

use mail_parser::{MessageParser, MimeHeaders};
use memchr::memmem;

use super::format::{Format, UNKNOWN_TYPES, media_type, named_type, usual_type};
use crate::config::Config;
use crate::source::Reply;
use crate::url::Url;

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND: &[u8] = b"\xD0\xCF\x11\xE0";

/// How a file starts, what tells it from others that start so, and a name for it.
const SIGNATURES: &[(&[u8], &[u8], &str)] = &[
    (b"%PDF-", b"", ".pdf"),
    (b"{\\rtf", b"", ".rtf"),
    (ZIP, b"mimetypeapplication/vnd.oasis.opendocument.text", ".odt"),
    (ZIP, b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet", ".ods"),
    (ZIP, b"mimetypeapplication/vnd.oasis.opendocument.presentation", ".odp"),
    (ZIP, b"mimetypeapplication/vnd.oasis.opendocument.graphics", ".odg"),
    // Slides may embed a text, and both a sheet.
    (ZIP, b"ppt/presentation.xml", ".pptx"),
    (ZIP, b"word/document", ".docx"),
    (ZIP, b"xl/workbook.xml", ".xlsx"),
    (COMPOUND, b"P\0o\0w\0e\0r\0P\0o\0i\0n\0t\0 \0D\0o\0c\0", ".ppt"),
    (COMPOUND, b"W\0o\0r\0d\0D\0o\0c\0u\0m\0e\0n\0t\0", ".doc"),
    (COMPOUND, b"W\0o\0r\0k\0b\0o\0o\0k\0", ".xls"),
];

/// Binary data nearly always has a NUL within so many bytes.
const TEXT_PROBE: usize = 4096;

/// Whether a guess is to replace this type. A `Mime` line for it comes first.
pub(super) fn is_wanted(content_type: &str, config: &Config) -> bool {
    config.indexer.guess_types && {
        let media_type = media_type(content_type);
        UNKNOWN_TYPES.contains(&&*media_type) && !config.parsers.iter().any(|it| it.from.matches(&media_type))
    }
}

/// The type of its name, unless that would make text of binary data; or else that of its bytes.
pub(super) fn content_type<'c>(
    reply: &Reply,
    urls: [&Url; 2],
    bytes: &[u8],
    config: &'c Config,
) -> Option<&'c str> {
    let sent_name = sent_name(reply);
    let names = sent_name.as_deref().into_iter().chain(urls.map(Url::file));
    let fits = |content_type: &&str| match Format::of(&media_type(content_type)) {
        None | Some(Format::Paper | Format::Mp3) => true,
        Some(_) => !has_signature(bytes) && !bytes[..bytes.len().min(TEXT_PROBE)].contains(&0),
    };
    names.filter_map(|name| named_type(name, config)).find(fits).or_else(|| {
        let mut signatures = SIGNATURES.iter().filter(|(start, ..)| bytes.starts_with(start));
        usual_type(signatures.find(|(_, mark, _)| memmem::find(bytes, mark).is_some())?.2, false)
    })
}

/// Whether it starts as a PDF or an office file does.
pub(super) fn has_signature(bytes: &[u8]) -> bool {
    SIGNATURES.iter().any(|(start, ..)| bytes.starts_with(start))
}

fn sent_name(reply: &Reply) -> Option<String> {
    let head = format!("Content-Disposition: {}\n\n", reply.header("Content-Disposition")?);
    MessageParser::new().parse_headers(head.as_bytes())?.attachment_name().map(String::from)
}
