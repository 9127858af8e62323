//! `BrowserCharset`: the charset of a template, its requests and its pages.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::config;

/// The charset that a template's commands name, or else the one that its bytes suggest.
pub fn browser_charset(file: &[u8], commands: &config::Config) -> config::Charset {
    commands.search.browser_charset.clone().unwrap_or_else(|| match str::from_utf8(file) {
        Ok(_) => config::Charset { name: "UTF-8".into(), encoding: UTF_8 },
        Err(_) => config::Charset { name: "ISO-8859-1".into(), encoding: WINDOWS_1252 },
    })
}

/// Converts between a browser's bytes and text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charset {
    encoding: &'static Encoding,
    /// Browsers read ISO-8859-1 and ASCII as windows-1252, but other readers of a page may not.
    pub(super) last_character: char,
}

impl Charset {
    pub const UTF_8: Self = Self { encoding: UTF_8, last_character: char::MAX };

    pub fn new(declared: &config::Charset) -> Self {
        let last_character = match declared.name.to_ascii_lowercase() {
            name if declared.encoding != WINDOWS_1252 || name.contains("1252") => char::MAX,
            name if name.contains("ascii") => '\x7F',
            _ => '\u{FF}',
        };
        Self { encoding: declared.encoding.output_encoding(), last_character }
    }

    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.encoding.decode_without_bom_handling(bytes).0
    }

    /// A character that the charset lacks becomes `&#N;`.
    pub(super) fn encode(self, text: &str) -> Cow<'_, [u8]> {
        self.encoding.encode(text).0
    }

    pub(super) fn is_utf8(self) -> bool {
        self.encoding == UTF_8
    }
}
