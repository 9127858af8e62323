//! The built-in formats, and how a document's type is chosen.

use super::html::Syntax;
use crate::config::{Config, NameRule};
use crate::source::Reply;
use crate::url::Url;

/// The usual extensions of the built-in formats.
const EXTENSIONS: &[(&str, &[&str])] = &[
    ("text/html", &["html", "htm", "shtml"]),
    ("application/xhtml+xml", &["xhtml", "xht"]),
    ("text/plain", &["txt", "text"]),
    ("text/tab-separated-values", &["tsv"]),
    ("text/css", &["css"]),
    ("text/x-diff", &["diff", "patch"]),
    ("text/xml", &["xml"]),
    ("application/rss+xml", &["rss"]),
    ("application/atom+xml", &["atom"]),
    ("message/rfc822", &["eml", "mht", "mhtml"]),
    ("audio/mpeg", &["mp3"]),
    ("text/markdown", &["md", "markdown"]),
    ("application/pdf", &["pdf"]),
    ("application/rtf", &["rtf"]),
    ("application/msword", &["doc"]),
    ("application/vnd.ms-excel", &["xls"]),
    ("application/vnd.ms-powerpoint", &["ppt", "pps"]),
    ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", &["docx", "docm", "dotx"]),
    ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", &["xlsx", "xlsm", "xltx"]),
    ("application/vnd.openxmlformats-officedocument.presentationml.presentation", &["pptx", "pptm", "ppsx"]),
    ("application/vnd.oasis.opendocument.text", &["odt", "ott"]),
    ("application/vnd.oasis.opendocument.spreadsheet", &["ods"]),
    ("application/vnd.oasis.opendocument.presentation", &["odp"]),
    ("application/vnd.oasis.opendocument.graphics", &["odg"]),
];

/// The starts of the types of office files, with their templates and their variants for macros.
const OFFICE_TYPES: &[&str] = &[
    "application/msword",
    "application/vnd.ms-word",
    "application/vnd.ms-excel",
    "application/vnd.ms-powerpoint",
    "application/vnd.openxmlformats-officedocument.",
    "application/vnd.oasis.opendocument.",
];

/// What a server or a mail program calls a file that it doesn't know.
pub(super) const UNKNOWN_TYPES: &[&str] = &[
    "application/octet-stream",
    "binary/octet-stream",
    "application/force-download",
    "application/download",
    "application/x-download",
    "application/unknown",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Html(Syntax),
    Plain,
    Xml,
    Message,
    Mp3,
    Markdown,
    /// PDF, RTF or an office file.
    Paper,
    /// The body is itself a whole reply.
    Reply,
}

impl Format {
    /// The format of a type in lower case and without parameters.
    pub fn of(media_type: &str) -> Option<Self> {
        Some(match media_type {
            "text/html" => Self::Html(Syntax::Html),
            "application/xhtml+xml" => Self::Html(Syntax::Xml),
            "text/plain"
            | "text/tab-separated-values"
            | "text/css"
            | "text/x-diff"
            | "text/x-patch"
            | "application/x-patch" => Self::Plain,
            "text/xml" | "application/xml" => Self::Xml,
            "message/rfc822" => Self::Message,
            "audio/mpeg" => Self::Mp3,
            "text/markdown" | "text/x-markdown" => Self::Markdown,
            "application/pdf" | "application/x-pdf" | "text/rtf" | "application/rtf"
            | "application/x-rtf" => Self::Paper,
            _ if OFFICE_TYPES.iter().any(|start| media_type.starts_with(start)) => Self::Paper,
            "application/http" | "message/http" => Self::Reply,
            _ if media_type.contains("+xml") || media_type.contains("rss") => Self::Xml,
            _ => return None,
        })
    }
}

/// A `Content-Type` in lower case and without its parameters.
pub(super) fn media_type(content_type: &str) -> String {
    content_type.split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// A body's `Content-Type` and `Content-Encoding`, each empty if unknown.
pub(super) struct Labels<'a> {
    pub content_type: &'a str,
    pub coding: &'a str,
}

impl<'a> Labels<'a> {
    /// Those of the reply, or else those of the file name in the first of `urls` that has any.
    pub fn of(reply: &'a Reply, urls: [&Url; 2], config: &'a Config) -> Self {
        let header = |name| reply.header(name).filter(|value| !value.trim().is_empty());
        let (sent_type, sent_coding) = (header("Content-Type"), header("Content-Encoding"));
        let names = urls.map(|url| Some(url.file()).filter(|name| !name.is_empty()).unwrap_or("index.html"));
        let by_name = |rules: &'a [NameRule]| {
            let rule = names.iter().find_map(|name| rules.iter().find(|rule| rule.pattern.matches(name)));
            rule.map(|rule| rule.value.as_str())
        };

        let is_trusted = sent_type.is_some() && config.indexer.use_remote_content_type;
        let added_type = if is_trusted { None } else { by_name(&config.types) };
        if let (Some(content_type), None) = (sent_type, added_type) {
            return Self { content_type, coding: sent_coding.unwrap_or_default() };
        }
        let added_coding = by_name(&config.encodings);
        let usual_type = || names.iter().find_map(|name| usual_type(name, added_coding.is_some()));
        Self {
            content_type: added_type.or_else(usual_type).unwrap_or_default(),
            coding: sent_coding.or(added_coding).unwrap_or_default(),
        }
    }
}

/// The type of a mail's attachment: the declared one, unless that says nothing.
pub(super) fn attachment_type(declared: &str, name: &str, config: &Config) -> String {
    let by_name = || named_type(name, config);
    media_type(UNKNOWN_TYPES.contains(&declared).then(by_name).flatten().unwrap_or(declared))
}

/// That of `AddType`, or else the usual one.
pub(super) fn named_type<'c>(name: &str, config: &'c Config) -> Option<&'c str> {
    if name.is_empty() || name.starts_with('?') {
        return None;
    }
    let added = config.types.iter().find(|rule| rule.pattern.matches(name));
    added.map(|rule| &*rule.value).or_else(|| usual_type(name, false))
}

/// The type that goes with a name's extension, or with the one before that if the file is `packed`.
pub(super) fn usual_type(name: &str, packed: bool) -> Option<&'static str> {
    let file = name.split('?').next().filter(|file| !file.is_empty()).unwrap_or("index.html");
    file.split_once('.')?.1.rsplit('.').take(1 + usize::from(packed)).find_map(|extension| {
        let has_it = |usual: &[&str]| usual.iter().any(|it| it.eq_ignore_ascii_case(extension));
        EXTENSIONS.iter().find(|(_, usual)| has_it(usual)).map(|&(media_type, _)| media_type)
    })
}
