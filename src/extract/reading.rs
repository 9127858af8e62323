//! Takes a body through its coding, its external parser and its charset to a built-in format.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::draft::Draft;
use super::format::{Format, Labels, media_type};
use super::variables::Variables;
use super::{Error, Input, charset, date, external, html, message, mp3, plain, reply, sections, unpack, xml};
use crate::config::{Config, Mime};
use crate::source::{Body, Reply};

/// One document on its way through.
pub(super) struct Reading<'a> {
    pub input: &'a Input<'a>,
    pub draft: Draft<'a>,
    pub variables: Variables,
    /// The text that a built-in parser got, if the configuration has a use for it.
    pub source: Option<String>,
    pub truncated: bool,
    pub undecodable: bool,
    /// The `Last-Modified` of a reply within the reply.
    pub inner_date: Option<i64>,
    /// An external parser has had its turn. The document keeps the type that it had before.
    converted: bool,
    nested: bool,
}

impl<'a> Reading<'a> {
    pub fn of(input: &'a Input<'a>, config: &'a Config) -> Result<Self, Error> {
        let mut reading = Self {
            input,
            draft: Draft::new(config, input.settings),
            variables: Variables::new(input),
            source: None,
            truncated: false,
            undecodable: false,
            inner_date: None,
            converted: false,
            nested: false,
        };
        reading.read_reply(input.reply, None)?;
        Ok(reading)
    }

    /// `forced` is the charset of a `Mime` line that this reply came out of.
    fn read_reply(&mut self, reply: &Reply, forced: Option<&'static Encoding>) -> Result<(), Error> {
        let config = self.draft.config;
        let labels = Labels::of(reply, [self.input.url, self.input.fetched_url], config);
        match &reply.body {
            Body::Bytes(packed) => {
                let body = unpack(labels.coding, packed, config.indexer.max_doc_size)?;
                self.truncated |= body.truncated;
                let (media_type, charset) = self.settle_type(labels.content_type, &body.bytes);
                let sent_charset = || charset::parameter(reply.header("Content-Type")?, "charset");
                return self.read_bytes(&body.bytes, &media_type, forced.or(charset).or_else(sent_charset));
            }
            Body::Mp3 { head, tail } => {
                self.settle_type("audio/mpeg", b"");
                mp3::read(head, tail, &mut self.draft);
            }
            Body::Row(columns) => {
                self.settle_type("text/plain", b"");
                columns.iter().for_each(|(name, value)| self.draft.add_value(name, value));
            }
            Body::None | Body::List(_) => _ = self.settle_type(labels.content_type, b""),
        }
        Ok(())
    }

    /// The type and charset of a body, after the `afterheaders` sections have had their say.
    fn settle_type(&mut self, content_type: &str, body: &[u8]) -> (String, Option<&'static Encoding>) {
        let charset = charset::parameter(content_type, "charset");
        if self.converted {
            return (media_type(content_type), charset);
        }
        let config = self.draft.config;
        self.variables.set("Content-Type", media_type(content_type));
        self.variables.set_if_used(config, "HTTP.Content", || String::from_utf8_lossy(body).into_owned());
        sections::set_after_headers(config, body, &mut self.variables);

        let settled = self.variables.own("Content-Type").unwrap_or_default();
        let set_charset = self.variables.own("Charset").and_then(charset::named);
        let charset = set_charset.or_else(|| charset::parameter(settled, "charset")).or(charset);
        let media_type = media_type(settled);
        self.variables.set("Content-Type", &media_type);
        (media_type, charset)
    }

    fn read_bytes(
        &mut self,
        bytes: &[u8],
        media_type: &str,
        charset: Option<&'static Encoding>,
    ) -> Result<(), Error> {
        let parsers = &self.draft.config.parsers;
        if let Some(parser) = parsers.iter().find(|it| !self.converted && it.from.matches(media_type)) {
            let output = self.convert(parser, bytes)?;
            return self.read_bytes(&output, &parser.to, parser.charset.or(charset));
        }
        match Format::of(media_type) {
            None if media_type.is_empty() => return Err(Error::NoType),
            None => return Err(Error::NoParser(media_type.to_owned())),
            Some(Format::Reply) => return self.read_inner_reply(bytes, charset),
            Some(Format::Mp3) => mp3::read(bytes, bytes, &mut self.draft),
            Some(Format::Message) => {
                message::read(bytes, &mut self.draft);
                self.keep_source(|| String::from_utf8_lossy(bytes).into_owned());
            }
            Some(format @ Format::Html(syntax)) => {
                html::read(&self.decode(bytes, format, charset), syntax, &mut self.draft)
            }
            Some(format @ Format::Xml) => xml::read(&self.decode(bytes, format, charset), &mut self.draft),
            Some(format @ Format::Plain) => {
                plain::read(&self.decode(bytes, format, charset), &mut self.draft)
            }
        }
        Ok(())
    }

    fn convert<'b>(&mut self, parser: &Mime, body: &'b [u8]) -> Result<Cow<'b, [u8]>, Error> {
        self.converted = true;
        let Some(line) = &parser.command else { return Ok(body.into()) };
        let source = parser.source.as_ref().map(|source| self.variables.fill(source));
        let input = source.as_ref().map_or(body, String::as_bytes);
        let output = external::run(line, input, &self.variables, &self.draft.config.indexer)
            .map_err(|cause| Error::Parser { origin: parser.origin.clone(), cause })?;
        self.truncated |= output.truncated;
        Ok(output.bytes.into())
    }

    fn read_inner_reply(&mut self, bytes: &[u8], charset: Option<&'static Encoding>) -> Result<(), Error> {
        // One level only: a packed reply can be made to hold itself.
        let inner = reply::parse(bytes).filter(|_| !self.nested).ok_or(Error::NoInnerReply)?;
        self.nested = true;
        if !matches!(inner.status, 200 | 206) {
            let location = inner.header("Location").map(String::from);
            return Err(Error::InnerStatus { status: inner.status, location });
        }
        self.inner_date = inner.header("Last-Modified").and_then(date::parse);
        self.variables.add_headers(&inner.headers);
        self.read_reply(&inner, charset)
    }

    /// `named` is the charset that a `Mime` line or the headers give.
    fn decode<'b>(
        &mut self,
        bytes: &'b [u8],
        format: Format,
        named: Option<&'static Encoding>,
    ) -> Cow<'b, str> {
        let config = self.draft.config;
        let charset = named
            .or_else(|| config.indexer.guesser_use_meta.then(|| charset::declared(bytes, format))?)
            .unwrap_or_else(|| charset::fallback(config, self.input.settings, &self.variables));
        let decoded = charset::decode(bytes, charset, self.truncated || self.input.reply.status == 206);
        self.undecodable = decoded.malformed;
        self.variables.set("Charset", decoded.charset.name().to_ascii_lowercase());
        self.variables.set_if_used(config, "HTTP.LocalCharsetContent", || decoded.text.to_string());
        self.keep_source(|| decoded.text.to_string());
        decoded.text
    }

    fn keep_source(&mut self, text: impl FnOnce() -> String) {
        self.source = sections::need_source(self.draft.config).then(text);
    }
}
