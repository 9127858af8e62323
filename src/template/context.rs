//! Follows the output as a browser's tokenizer would, to know where the next text will land.

use std::sync::OnceLock;

use super::scan::{One, Two};
use super::tag;

/// The language of a response, by its content type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Html,
    /// XML in which scripts and styles are live: XHTML and SVG.
    Xhtml,
    Xml,
    /// JSON or JavaScript.
    Script,
    Plain,
}

impl Language {
    pub fn of(content_type: &str) -> Self {
        let media_type = content_type.split(';').next().unwrap_or("").trim().to_ascii_lowercase();
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| media_type.ends_with(ending));
        match media_type.as_str() {
            "text/html" | "none" | "" => Self::Html,
            "application/xhtml+xml" | "image/svg+xml" => Self::Xhtml,
            _ if ends_with(&["/xml", "+xml", "/xsl"]) => Self::Xml,
            _ if ends_with(&["json", "javascript", "ecmascript"]) => Self::Script,
            _ => Self::Plain,
        }
    }

    pub fn has_tags(self) -> bool {
        !matches!(self, Self::Script | Self::Plain)
    }

    pub fn is_xml(self) -> bool {
        matches!(self, Self::Xml | Self::Xhtml)
    }
}

/// What the value of an attribute is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    Text,
    Url,
    Script,
    Style,
    /// A page of its own, as in `srcdoc`.
    Page,
}

impl AttributeKind {
    pub fn of(name: &[u8]) -> Self {
        const URLS: [&str; 22] = [
            "href",
            "src",
            "action",
            "formaction",
            "data",
            "poster",
            "background",
            "cite",
            "longdesc",
            "usemap",
            "codebase",
            "classid",
            "archive",
            "manifest",
            "icon",
            "ping",
            "srcset",
            "profile",
            "dynsrc",
            "lowsrc",
            "xlink:href",
            "xml:base",
        ];
        let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
        match name {
            [b'o' | b'O', b'n' | b'N', ..] => Self::Script,
            _ if is("style") => Self::Style,
            _ if is("srcdoc") => Self::Page,
            _ if URLS.into_iter().any(is) => Self::Url,
            _ => Self::Text,
        }
    }
}

/// Offsets are in the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Text,
    /// Just after `<`.
    TagOpen,
    /// After `<!`, `</` or `<?`, until it is clear that this is more than a comment.
    Declaration {
        start: usize,
    },
    Comment {
        start: usize,
    },
    Cdata,
    TagName {
        start: usize,
    },
    BetweenAttributes,
    AttributeName {
        start: usize,
    },
    AfterName(AttributeKind),
    BeforeValue(AttributeKind),
    Value {
        kind: AttributeKind,
        quote: Option<u8>,
        start: usize,
    },
    /// In an element that holds no tags, such as `script` or `title`.
    Raw(&'static str),
}

impl Place {
    fn moved(self, offset: impl FnOnce(usize) -> usize) -> Self {
        match self {
            Self::Value { kind, quote, start } => Self::Value { kind, quote, start: offset(start) },
            other => other,
        }
    }
}

const RAW_ELEMENTS: [&str; 8] =
    ["script", "style", "title", "textarea", "xmp", "iframe", "noembed", "noframes"];

pub(super) struct Context {
    language: Language,
    pub place: Place,
    /// How much of the output has been read.
    pub read: usize,
    /// The element that the open tag starts, if it holds no tags.
    raw_element: Option<&'static str>,
    /// In a script: 1 after `<!--`, and 2 after a `<script>` in that, whose end tag ends nothing.
    script_depth: u8,
}

/// Where a fixed text of the template led when it was first printed. It leads there again from the
/// same place, so the rows of a page, and later pages, needn't be read.
#[derive(Debug, Default)]
pub(super) struct Shortcut(OnceLock<Route>);

#[derive(Debug)]
struct Route {
    from: Footing,
    /// `None` if it ends as it began, and in the same attribute value if in any. Offsets are in the text.
    to: Option<Place>,
}

/// A state whose future doesn't depend on earlier output. Any offset in it is 0.
type Footing = (Language, Place);

impl Context {
    pub fn new(language: Language) -> Self {
        Self { language, place: Place::Text, read: 0, raw_element: None, script_depth: 0 }
    }

    /// Reads what was added to the output since the last call.
    pub fn follow(&mut self, output: &[u8]) {
        while self.read < output.len() {
            let rest = &output[self.read..];
            let next = match self.place {
                Place::Text => self.next_notable_tag(rest),
                Place::Comment { .. } | Place::Cdata => One::new(b'>').find(rest),
                Place::Value { quote: Some(quote), .. } => One::new(quote).find(rest),
                Place::Raw(_) => Two::new(b'<', b'>').find(rest),
                Place::TagName { .. } | Place::AttributeName { .. } => {
                    rest.iter().position(|byte| !byte.is_ascii_alphabetic())
                }
                _ => Some(0),
            };
            let Some(offset) = next else { return self.read = output.len() };
            self.read += offset;
            match self.step(output, self.read) {
                Some(place) => (self.place, self.read) = (place, self.read + 1),
                None => return,
            }
        }
    }

    /// As [`Self::follow`], when all that was added is the fixed text at `piece`.
    pub fn follow_fixed(&mut self, output: &[u8], piece: usize, shortcut: &Shortcut) {
        let (before, Some(from)) = (self.place, self.footing(piece)) else { return self.follow(output) };
        if let Some(route) = shortcut.0.get().filter(|route| route.from == from) {
            self.place = route.to.map_or(before, |place| place.moved(|start| piece + start));
            return self.read = output.len();
        }
        self.follow(output);
        if self.footing(output.len()).is_some() {
            let to = (self.place != before).then(|| self.place.moved(|start| start - piece));
            shortcut.0.get_or_init(|| Route { from, to });
        }
    }

    fn footing(&self, end: usize) -> Option<Footing> {
        let is_firm = match self.place {
            Place::Text => true,
            Place::Raw(element) => element != "script",
            Place::Value { quote: Some(_), .. } => self.raw_element.is_none(),
            // In XML, the `/` of `/>` may have come before.
            Place::BetweenAttributes => self.raw_element.is_none() && !self.language.is_xml(),
            _ => false,
        };
        (is_firm && self.read == end).then(|| (self.language, self.place.moved(|_| 0)))
    }

    /// Where the first `<` stands that opens more than a plain tag with ordinary content.
    fn next_notable_tag(&self, text: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            if *text.get(at)? != b'<' {
                at += One::new(b'<').find(&text[at..])?;
            }
            match tag::plain(&text[at..]) {
                Some((name, length)) if self.raw_element_named(name).is_none() => at += length,
                _ => return Some(at),
            }
        }
    }

    /// The place after the byte at `at`, unless that depends on output still to come.
    fn step(&mut self, output: &[u8], at: usize) -> Option<Place> {
        let (byte, before) = (output[at], &output[..at]);
        let parts_names = byte.is_ascii_whitespace() || byte == b'/' || byte == b'>';
        Some(match self.place {
            Place::Text => Place::TagOpen,
            Place::TagOpen => self.after_tag_open(byte, at),
            Place::Declaration { start } => match &output[start..=at] {
                b"!--" => Place::Comment { start: at + 1 },
                b"![CDATA[" if self.language.is_xml() => Place::Cdata,
                [b'/', letter] if letter.is_ascii_alphabetic() => Place::TagName { start },
                [.., b'>'] => Place::Text,
                _ => self.place,
            },
            Place::Comment { start } if before.ends_with(b"--") || before[start..].ends_with(b"--!") => {
                Place::Text
            }
            Place::Cdata if before.ends_with(b"]]") => Place::Text,
            Place::TagName { start } if parts_names => {
                self.raw_element = self.raw_element_named(&before[start..]);
                self.in_tag(output, at)
            }
            Place::BetweenAttributes => self.in_tag(output, at),
            Place::AttributeName { start } if parts_names || byte == b'=' => {
                self.place = Place::AfterName(self.attribute_named(&before[start..]));
                return self.step(output, at);
            }
            Place::AfterName(_) | Place::BeforeValue(_) if byte.is_ascii_whitespace() => self.place,
            Place::AfterName(kind) if byte == b'=' => Place::BeforeValue(kind),
            Place::AfterName(_) => self.in_tag(output, at),
            Place::BeforeValue(kind) => match byte {
                b'"' | b'\'' => Place::Value { kind, quote: Some(byte), start: at + 1 },
                b'>' => self.in_tag(output, at),
                _ => Place::Value { kind, quote: None, start: at },
            },
            Place::Value { quote: Some(_), .. } => Place::BetweenAttributes,
            Place::Value { .. } if parts_names && byte != b'/' => self.in_tag(output, at),
            Place::Raw(element) => return self.in_raw(element, before, &output[at..]),
            unchanged => unchanged,
        })
    }

    fn after_tag_open(&self, byte: u8, at: usize) -> Place {
        match byte {
            b'<' => Place::TagOpen,
            b'!' | b'/' => Place::Declaration { start: at },
            b'?' if !self.language.is_xml() => Place::Declaration { start: at },
            _ if byte.is_ascii_alphabetic() || self.language.is_xml() => Place::TagName { start: at },
            _ => Place::Text,
        }
    }

    /// The place after a byte that stands where an attribute could start.
    fn in_tag(&mut self, output: &[u8], at: usize) -> Place {
        match output[at] {
            b'>' if self.language.is_xml() && output[at - 1] == b'/' => {
                self.raw_element = None;
                Place::Text
            }
            b'>' => {
                self.script_depth = 0;
                self.raw_element.take().map_or(Place::Text, Place::Raw)
            }
            byte if byte == b'/' || byte.is_ascii_whitespace() => Place::BetweenAttributes,
            _ => Place::AttributeName { start: at },
        }
    }

    fn raw_element_named(&self, name: &[u8]) -> Option<&'static str> {
        let elements = match self.language {
            _ if name.len() < 3 || name[0] == b'/' => &[],
            Language::Html => &RAW_ELEMENTS[..],
            Language::Xhtml => &RAW_ELEMENTS[..2],
            _ => &[],
        };
        elements.iter().copied().find(|element| name.eq_ignore_ascii_case(element.as_bytes()))
    }

    fn attribute_named(&self, name: &[u8]) -> AttributeKind {
        match AttributeKind::of(name) {
            kind if kind == AttributeKind::Url || self.language != Language::Xml => kind,
            _ => AttributeKind::Text,
        }
    }

    /// `rest` starts with `<` or `>`.
    fn in_raw(&mut self, element: &'static str, before: &[u8], rest: &[u8]) -> Option<Place> {
        if rest[0] == b'>' {
            self.script_depth = if before.ends_with(b"--") { 0 } else { self.script_depth };
            return Some(self.place);
        }
        // That is as long as the end tag.
        let ahead = rest.get(1..element.len() + 3)?;
        let names_element = |text: &[u8]| {
            let (name, after) = text.split_at(element.len());
            name.eq_ignore_ascii_case(element.as_bytes()) && b" \t\n\r\x0C/>".contains(&after[0])
        };
        let closes = ahead[0] == b'/' && names_element(&ahead[1..]);
        match self.script_depth {
            2 if closes => self.script_depth = 1,
            _ if closes => return Some(Place::TagOpen),
            1 if names_element(ahead) => self.script_depth = 2,
            0 if element == "script" && !self.language.is_xml() && ahead.starts_with(b"!--") => {
                self.script_depth = 1
            }
            _ => {}
        }
        Some(self.place)
    }
}
