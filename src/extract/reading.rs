//! Takes a body through its coding, its external parser and its charset to a built-in format.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use super::draft::Draft;
use super::format::{Format, Labels, UNKNOWN_TYPES, attachment_type, media_type};
use super::message::Attachment;
use super::variables::Variables;
use super::{
    Error, Input, charset, date, external, guess, html, markdown, message, metadata, mp3, paper, plain,
    sections, unpack, xml,
};
use crate::config::{Config, Mime};
use crate::source::{Body, Reply, written};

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
    /// That of the text which was decoded last.
    charset: &'static Encoding,
    /// An external parser has had its turn. The document keeps the type that it had before.
    converted: bool,
    nested: bool,
    /// For an attachment: how much more text its mail has room for.
    room: Option<usize>,
}

impl<'a> Reading<'a> {
    pub fn of(input: &'a Input<'a>, config: &'a Config) -> Result<Self, Error> {
        let mut reading = Self::new(input, config);
        reading.read_reply(input.reply, None)?;
        let side_file = input.side_file.map(|bytes| super::decode(bytes, "text/xml"));
        reading.draft.metadata.extend(side_file.iter().flat_map(|xml| metadata::side_file(xml)));
        Ok(reading)
    }

    fn new(input: &'a Input<'a>, config: &'a Config) -> Self {
        Self {
            input,
            draft: Draft::new(config, input.settings),
            variables: Variables::new(input),
            source: None,
            truncated: false,
            undecodable: false,
            inner_date: None,
            charset: UTF_8,
            converted: false,
            nested: false,
            room: None,
        }
    }

    /// `forced` is the charset of a `Mime` line that this reply came out of.
    fn read_reply(&mut self, reply: &Reply, forced: Option<&'static Encoding>) -> Result<(), Error> {
        let config = self.draft.config;
        let urls = [self.input.url, self.input.fetched_url];
        let labels = Labels::of(reply, urls, config);
        match &reply.body {
            Body::Bytes(packed) => {
                let body = unpack(labels.coding, packed, config.indexer.max_doc_size)?;
                self.truncated |= body.truncated;
                let guessed = guess::is_wanted(labels.content_type, config)
                    .then(|| guess::content_type(reply, urls, &body.bytes, config));
                let content_type = guessed.flatten().unwrap_or(labels.content_type);
                let (media_type, charset) = self.settle_type(content_type, &body.bytes);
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
            None if UNKNOWN_TYPES.contains(&media_type) && self.input.reply.has_type(media_type) => {
                return Err(Error::VagueType(media_type.to_owned()));
            }
            None => return Err(Error::NoParser(media_type.to_owned())),
            Some(Format::Reply) => return self.read_inner_reply(bytes, charset),
            Some(Format::Mp3) => mp3::read(bytes, bytes, &mut self.draft),
            Some(Format::Paper) => self.read_paper(bytes)?,
            Some(format @ Format::Markdown) => {
                markdown::read(&self.decode(bytes, format, charset), &mut self.draft)
            }
            Some(Format::Message) => {
                let attachments = message::read(bytes, &mut self.draft);
                if self.room.is_none() {
                    attachments.iter().for_each(|attachment| self.read_attachment(attachment));
                }
                self.keep_source(|| String::from_utf8_lossy(bytes).into_owned());
            }
            Some(format @ Format::Html(syntax)) => {
                html::read(&self.decode(bytes, format, charset), syntax, &mut self.draft);
                let links = self.draft.links.iter_mut().map(|link| &mut link.url);
                links
                    .chain(&mut self.draft.canonical)
                    .for_each(|link| charset::encode_query(link, self.charset));
            }
            Some(format @ Format::Xml) => xml::read(&self.decode(bytes, format, charset), &mut self.draft),
            Some(format @ Format::Plain) => {
                plain::read(&self.decode(bytes, format, charset), &mut self.draft)
            }
        }
        Ok(())
    }

    fn read_paper(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.is_cut() {
            return Err(Error::TooLarge);
        }
        let settings = &self.draft.config.indexer;
        let paper =
            paper::read_apart(bytes, self.room.unwrap_or(settings.max_doc_size), settings.parser_timeout)?;
        paper.write_to(&mut self.draft);
        self.truncated = paper.truncated;
        Ok(())
    }

    /// Adds an attachment's name and text to the body. One that can't be read costs only itself.
    fn read_attachment(&mut self, attachment: &Attachment) {
        let config = self.draft.config;
        let media_type = attachment_type(&attachment.media_type, &attachment.name, config);
        let Some(body) = self.draft.section("body") else { return };
        let room = config.indexer.max_doc_size.saturating_sub(body.position());
        // Nameless parts are the pictures and style sheets of a web archive.
        let is_document = !attachment.name.is_empty() || Format::of(&media_type) == Some(Format::Paper);
        if room == 0 || !is_document {
            return;
        }
        body.add(&attachment.name);
        let mut inner = Self { room: Some(room), ..Self::new(self.input, config) };
        inner.variables.set("Content-Type", &media_type);
        match inner.read_bytes(&attachment.bytes, &media_type, attachment.charset) {
            Ok(()) => {
                let mut text = inner.draft.section("body").map(std::mem::take).unwrap_or_default();
                // They lead into the attachment, which has no address.
                text.blocks_mut().iter_mut().for_each(|block| block.anchor = None);
                body.append(text);
            }
            Err(Error::NoParser(_) | Error::VagueType(_)) => {}
            Err(error) => tracing::info!("{}: attachment {:?}: {error}", self.input.url, attachment.name),
        }
    }

    /// Whether the bytes in hand are only the start of the body.
    fn is_cut(&self) -> bool {
        self.truncated || (self.input.reply.status == 206 && self.room.is_none())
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
        let inner = written::parse(bytes).filter(|_| !self.nested).ok_or(Error::NoInnerReply)?;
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
        let decoded = charset::decode(bytes, charset, self.is_cut());
        (self.charset, self.undecodable) = (decoded.charset, decoded.malformed);
        self.variables.set("Charset", decoded.charset.name().to_ascii_lowercase());
        self.variables.set_if_used(config, "HTTP.LocalCharsetContent", || decoded.text.to_string());
        self.keep_source(|| decoded.text.to_string());
        decoded.text
    }

    fn keep_source(&mut self, text: impl FnOnce() -> String) {
        self.source = sections::need_source(self.draft.config).then(text);
    }
}
