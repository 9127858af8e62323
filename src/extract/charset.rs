//! Chooses a document's charset from what is declared; nothing is guessed.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1251};
use percent_encoding::{CONTROLS, percent_encode};

use super::format::Format;
use super::variables::Variables;
use super::{html, xml};
use crate::config::{self, Config, ServerSettings};

/// A body as text.
pub(super) struct Decoded<'b> {
    pub text: Cow<'b, str>,
    pub charset: &'static Encoding,
    /// Some bytes were not of that charset.
    pub malformed: bool,
}

/// The charset for documents that name none.
pub(super) fn fallback(
    config: &Config,
    settings: &ServerSettings,
    variables: &Variables,
) -> &'static Encoding {
    let is_iis =
        |server: &str| ["microsoft", "iis"].iter().any(|it| server.to_ascii_lowercase().contains(it));
    let is_forced = config.indexer.force_iis_charset_1251 && variables.get("Server").is_some_and(is_iis);
    if is_forced { WINDOWS_1251 } else { settings.remote_charset }
}

/// The charset that a document's own text names.
pub(super) fn declared(bytes: &[u8], format: Format) -> Option<&'static Encoding> {
    let charset = match format {
        Format::Html(_) => html::declared_charset(bytes).or_else(|| xml::declared_charset(bytes)),
        Format::Xml => xml::declared_charset(bytes),
        _ => None,
    };
    // The name was readable as ASCII, so the text is not UTF-16 whatever it says.
    charset.map(Encoding::output_encoding)
}

/// Decodes by the byte order mark, else by `charset`. A body that was `cut` may end in mid-character.
pub(super) fn decode<'b>(bytes: &'b [u8], charset: &'static Encoding, cut: bool) -> Decoded<'b> {
    let (text, charset, had_errors) = charset.decode(bytes);
    let is_only_cut = || cut && !text.strip_suffix('\u{FFFD}').unwrap_or(&text).contains('\u{FFFD}');
    Decoded { malformed: had_errors && !is_only_cut(), text, charset }
}

/// Short text that has no place to name its charset: in UTF-8 if it can be, else in `charset`.
pub(super) fn decode_name<'b>(bytes: &'b [u8], charset: &'static Encoding) -> Cow<'b, str> {
    let charset = if str::from_utf8(bytes).is_ok() { UTF_8 } else { charset };
    charset.decode_without_bom_handling(bytes).0
}

/// Spells a link's query in the charset of its page, as browsers do and so its server expects.
pub(super) fn encode_query(link: &mut String, charset: &'static Encoding) {
    if charset != UTF_8
        && let Some((path, query)) = link.split_once('?').filter(|(_, query)| !query.is_ascii())
        && let (bytes, _, false) = charset.encode(query)
    {
        *link = format!("{path}?{}", percent_encode(&bytes, CONTROLS));
    }
}

/// The charset of a label that may be quoted, or followed by more.
pub(super) fn named(label: &str) -> Option<&'static Encoding> {
    let is_edge = |c: char| c.is_whitespace() || "\"';,/?".contains(c);
    config::charset(label.trim_start_matches(is_edge).split(is_edge).next()?)
}

/// The charset that `NAME=` gives in a content type or an XML declaration.
pub(super) fn parameter(text: &str, name: &str) -> Option<&'static Encoding> {
    let after = text.to_ascii_lowercase().find(name)? + name.len();
    named(text[after..].trim_start().strip_prefix('=')?)
}
