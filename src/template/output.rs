//! The page being printed. Text gets in only with its [`Trust`], and is escaped for where it lands.

use std::borrow::Cow;
use std::ops::Range;

use super::context::{AttributeKind, Context, Language, Place, Shortcut};
use super::escape::{self, Scheme, Special};
use super::{Charset, Trust, Value};

/// Where a section prints to: the page, or a variable.
pub(super) trait Sink {
    fn push(&mut self, text: &str, trust: Trust);

    fn append(&mut self, value: &Value) {
        value.pieces().for_each(|(text, trust)| self.push(text, trust));
    }

    /// Bytes so far.
    fn size(&self) -> usize;

    /// The page, if that is where the text goes.
    fn page(&mut self) -> Option<&mut Output>;
}

/// A variable keeps the pieces as they are, to be escaped when it is printed.
impl Sink for Value {
    fn push(&mut self, text: &str, trust: Trust) {
        Value::push(self, text, if trust == Trust::Match { Trust::Outside } else { trust });
    }

    fn size(&self) -> usize {
        self.text().len()
    }

    fn page(&mut self) -> Option<&mut Output> {
        None
    }
}

/// A page, as far as it has been printed.
pub struct Output {
    text: String,
    language: Language,
    charset: Charset,
    context: Context,
    /// Outside text at the start of a URL whose scheme is still open.
    suspect: Option<Range<usize>>,
    /// A reference that was to be an unquoted value printed nothing.
    value_missing: bool,
}

impl Sink for Output {
    fn push(&mut self, text: &str, trust: Trust) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.value_missing)
            && trust == Trust::Operator
            && text.as_bytes()[0].is_ascii_whitespace()
        {
            // Else the next attribute would become the value.
            self.text.push_str("\"\"");
        }
        let start = self.text.len();
        match trust {
            Trust::Operator => self.text.push_str(text),
            Trust::Markup if self.language == Language::Html && self.context.place == Place::Text => {
                self.text.push_str(text);
            }
            _ => {
                self.push_outside(text, trust);
                self.fit_to_charset(start);
            }
        }
        if self.language.has_tags() {
            self.guard_scheme(start, trust);
            self.context.follow(self.text.as_bytes());
        }
    }

    fn size(&self) -> usize {
        self.text.len()
    }

    fn page(&mut self) -> Option<&mut Output> {
        Some(self)
    }
}

impl Output {
    pub(super) fn new(content_type: &str, charset: Charset, capacity: usize) -> Self {
        let language = Language::of(content_type);
        let (text, context) = (String::with_capacity(capacity), Context::new(language));
        Self { text, language, charset, context, suspect: None, value_missing: false }
    }

    /// The page in the browser's charset.
    pub fn into_bytes(self) -> Vec<u8> {
        if self.charset.is_utf8() {
            self.text.into_bytes()
        } else {
            self.charset.encode(&self.text).into_owned()
        }
    }

    /// Prints a fixed text of the template.
    pub(super) fn push_fixed(&mut self, text: &str, shortcut: &Shortcut) {
        if self.value_missing || self.suspect.is_some() || !self.language.has_tags() {
            return self.push(text, Trust::Operator);
        }
        let start = self.text.len();
        self.text.push_str(text);
        self.context.follow_fixed(self.text.as_bytes(), start, shortcut);
    }

    pub(super) fn in_tag(&self) -> bool {
        use Place::{Cdata, Comment, Declaration, Raw, Text};
        !matches!(self.context.place, Text | Declaration { .. } | Comment { .. } | Cdata | Raw(_))
    }

    pub(super) fn in_script(&self) -> bool {
        self.language == Language::Script || self.context.place == Place::Raw("script")
    }

    /// To be called after each reference, whether or not it printed anything.
    pub(super) fn end_reference(&mut self) {
        self.value_missing = matches!(self.context.place, Place::BeforeValue(_));
    }

    /// The kind of the attribute value being printed, whether it is quoted, and where it starts.
    fn attribute(&self, end: usize) -> Option<(AttributeKind, bool, usize)> {
        match self.context.place {
            Place::BeforeValue(kind) => Some((kind, false, end)),
            Place::Value { kind, quote, start } => Some((kind, quote.is_some(), start)),
            _ => None,
        }
    }

    fn push_outside(&mut self, text: &str, trust: Trust) {
        let text = &*if self.language.is_xml() { escape::xml_characters(text) } else { text.into() };
        if let Some((kind, quoted, start)) = self.attribute(self.text.len()) {
            return self.push_in_attribute(text, trust, kind, quoted, start);
        }
        let as_asked = || if trust == Trust::AsHtml { escape::html(text).into() } else { Cow::from(text) };
        match self.context.place {
            Place::Raw("style") => self.text.push_str(&escape::style(text)),
            _ if trust == Trust::Link && !self.in_tag() && !self.text.ends_with('<') => {
                self.text.push_str(text)
            }
            _ if self.in_script() => self.text.push_str(&escape::script(&as_asked(), self.charset.is_utf8())),
            _ if self.language == Language::Plain => self.text.push_str(&as_asked()),
            Place::Cdata => escape::cdata(&mut self.text, &as_asked()),
            Place::TagOpen | Place::Raw(_) if self.text.ends_with('<') => {
                // As a reference, the first character can't make that the start of a tag.
                let mut characters = text.chars();
                characters.next().into_iter().for_each(|first| escape::reference(&mut self.text, first));
                escape::references(&mut self.text, characters.as_str(), Special::TEXT);
            }
            Place::Comment { .. } if self.language.is_xml() => {
                escape::references(&mut self.text, text, Special::XML_COMMENT);
            }
            _ if self.in_tag() => escape::references(&mut self.text, text, Special::IN_TAG),
            _ => escape::references(&mut self.text, text, Special::TEXT),
        }
    }

    fn push_in_attribute(
        &mut self,
        text: &str,
        trust: Trust,
        kind: AttributeKind,
        quoted: bool,
        start: usize,
    ) {
        let script_url =
            kind == AttributeKind::Url && Scheme::of(&self.text.as_bytes()[start..]) == Scheme::Script;
        let inner: Cow<str> = match kind {
            AttributeKind::Style => escape::style(text).into(),
            // A browser undoes the percent-encoding of such a URL before it runs it.
            _ if trust == Trust::Link && script_url => return self.text.push_str(&text.replace('%', "%25")),
            _ if trust == Trust::Link => return self.text.push_str(text),
            _ if script_url || kind == AttributeKind::Script => {
                escape::script(text, self.charset.is_utf8()).into()
            }
            AttributeKind::Page => {
                let mut inner = String::new();
                escape::references(&mut inner, text, Special::UNQUOTED);
                inner.into()
            }
            _ => text.into(),
        };
        escape::references(&mut self.text, &inner, if quoted { Special::QUOTED } else { Special::UNQUOTED });
    }

    fn fit_to_charset(&mut self, start: usize) {
        let last = self.charset.last_character;
        if last < char::MAX && self.text[start..].contains(|character| character > last) {
            for character in self.text.split_off(start).chars() {
                if character > last {
                    escape::reference(&mut self.text, character)
                } else {
                    self.text.push(character)
                }
            }
        }
    }

    /// Puts `#` in the place of outside text that, with the piece just added at `piece`, gives a
    /// URL a scheme that runs scripts.
    fn guard_scheme(&mut self, piece: usize, trust: Trust) {
        let earlier = self.suspect.take();
        let Some((AttributeKind::Url, _, start)) = self.attribute(piece) else { return };
        let scheme_until = |end: usize| Scheme::of(&self.text.as_bytes()[start..end]);
        let suspect = match earlier {
            Some(earlier) if trust == Trust::Operator => earlier,
            Some(earlier) => earlier.start..self.text.len(),
            None if trust != Trust::Operator && scheme_until(piece) == Scheme::Undecided => {
                piece..self.text.len()
            }
            None => return,
        };
        match scheme_until(self.text.len()) {
            Scheme::Undecided => self.suspect = Some(suspect),
            Scheme::Harmless => {}
            Scheme::Script | Scheme::Data => {
                self.context.read = suspect.start;
                self.text.replace_range(suspect, "#");
            }
        }
    }
}
