//! What each element and attribute means for a page's text.

use html5gum::State;

use super::tag::Tag;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Element {
    pub kind: Kind,
    pub layout: Layout,
    /// Tells names apart: exact up to eight bytes, a hash beyond. All headings have the same.
    pub key: u64,
}

/// How an element parts the text around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Not at all: it may stand within a word.
    Inline,
    /// Into words.
    Apart,
    /// Into blocks.
    Block,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Other,
    /// Any other element that has no content.
    Void,
    Html,
    Head,
    Body,
    Base,
    Meta,
    Link,
    Title,
    Script,
    /// Its content is neither markup nor text of the page.
    Opaque,
    /// Its content is text, tags and all.
    Verbatim,
    PlainText,
    Template,
    /// A ruby reading, which would break up the text that it stands in.
    Annotation,
    /// Within a picture or formula, text that isn't shown.
    Description,
    NoIndex,
    Anchor,
    Image,
    Dfn,
    MainHeading,
    Heading,
    Paragraph,
    Division,
    ListItem,
    Term,
    Definition,
    Table,
    RowGroup,
    Row,
    Cell,
    Form,
    Control,
    Choice,
    TextArea,
    Main,
    Section,
    /// It is never a page's own text.
    Menu,
    /// `header`, `footer` or `aside`: a menu, unless it belongs to a section.
    Margin,
    /// `svg` or `math`.
    Foreign,
    ForeignObject,
}

impl Element {
    pub fn named(name: &[u8]) -> Self {
        let (kind, layout) = classify(name);
        let name = if kind.is_heading() { b"h1" } else { name };
        let key = name.iter().fold(0, |key: u64, &byte| key.rotate_left(8) ^ u64::from(byte));
        Self { kind, layout, key }
    }

    pub fn is_block(self) -> bool {
        self.layout == Layout::Block
    }
}

fn classify(name: &[u8]) -> (Kind, Layout) {
    use Layout::{Apart, Block, Inline};
    match name {
        b"a" => (Kind::Anchor, Inline),
        b"span" | b"code" => (Kind::Other, Inline),
        b"dfn" => (Kind::Dfn, Inline),
        b"html" => (Kind::Html, Block),
        b"head" => (Kind::Head, Block),
        b"body" => (Kind::Body, Block),
        b"base" => (Kind::Base, Inline),
        b"meta" => (Kind::Meta, Inline),
        b"link" => (Kind::Link, Inline),
        b"title" => (Kind::Title, Apart),
        b"script" => (Kind::Script, Inline),
        b"style" => (Kind::Opaque, Inline),
        b"iframe" | b"noembed" => (Kind::Opaque, Apart),
        b"xmp" => (Kind::Verbatim, Block),
        b"plaintext" => (Kind::PlainText, Block),
        b"template" => (Kind::Template, Inline),
        b"rt" | b"rp" => (Kind::Annotation, Inline),
        b"desc" | b"metadata" | b"annotation" | b"annotation-xml" => (Kind::Description, Inline),
        b"noindex" => (Kind::NoIndex, Apart),
        b"img" | b"image" | b"area" => (Kind::Image, Apart),
        b"wbr" | b"param" | b"source" | b"track" | b"col" | b"basefont" | b"bgsound" => (Kind::Void, Inline),
        b"br" | b"input" | b"embed" | b"frame" | b"keygen" => (Kind::Void, Apart),
        b"hr" => (Kind::Void, Block),
        b"h1" => (Kind::MainHeading, Block),
        b"h2" | b"h3" | b"h4" | b"h5" | b"h6" => (Kind::Heading, Block),
        b"p" => (Kind::Paragraph, Block),
        b"div" | b"address" => (Kind::Division, Block),
        b"li" => (Kind::ListItem, Block),
        b"dt" => (Kind::Term, Block),
        b"dd" => (Kind::Definition, Block),
        b"table" => (Kind::Table, Block),
        b"thead" | b"tbody" | b"tfoot" => (Kind::RowGroup, Block),
        b"tr" => (Kind::Row, Block),
        b"td" | b"th" | b"caption" => (Kind::Cell, Block),
        b"form" => (Kind::Form, Block),
        b"button" | b"select" | b"datalist" | b"noscript" => (Kind::Control, Apart),
        b"option" => (Kind::Choice, Apart),
        b"textarea" => (Kind::TextArea, Apart),
        b"main" => (Kind::Main, Block),
        b"article" | b"section" => (Kind::Section, Block),
        b"nav" | b"search" | b"dialog" => (Kind::Menu, Block),
        b"header" | b"footer" | b"aside" => (Kind::Margin, Block),
        b"svg" | b"math" => (Kind::Foreign, Apart),
        b"foreignobject" => (Kind::ForeignObject, Apart),
        b"ul" | b"ol" | b"dl" | b"dir" | b"menu" | b"pre" | b"listing" | b"blockquote" | b"center"
        | b"figure" | b"figcaption" | b"fieldset" | b"legend" | b"details" | b"summary" | b"hgroup"
        | b"noframes" => (Kind::Other, Block),
        b"label" | b"q" | b"object" | b"video" | b"audio" | b"canvas" | b"marquee" | b"text" => {
            (Kind::Other, Apart)
        }
        // A custom element is nearly always styled as a box.
        _ if name.contains(&b'-') => (Kind::Other, Apart),
        _ => (Kind::Other, Inline),
    }
}

impl Kind {
    pub fn is_heading(self) -> bool {
        matches!(self, Self::MainHeading | Self::Heading)
    }

    pub fn is_void(self) -> bool {
        matches!(self, Self::Void | Self::Image | Self::Base | Self::Meta | Self::Link)
    }

    /// How the content is read, if not as markup.
    pub fn text_state(self) -> Option<State> {
        match self {
            Self::Title | Self::TextArea => Some(State::RcData),
            Self::Script => Some(State::ScriptData),
            Self::Opaque | Self::Verbatim => Some(State::RawText),
            Self::PlainText => Some(State::PlainText),
            _ => None,
        }
    }
}

/// The attributes that matter on any element, found in one pass. An absent one is empty.
#[derive(Default)]
pub(super) struct Common<'t> {
    pub id: &'t [u8],
    pub class: &'t [u8],
    /// The first word of `role`.
    pub role: &'t [u8],
    pub href: &'t [u8],
    pub src: &'t [u8],
    pub rel: &'t [u8],
    pub hidden: bool,
}

impl<'t> Common<'t> {
    pub fn of(tag: &'t Tag) -> Self {
        let mut common = Self::default();
        for (name, value) in tag.attributes().rev() {
            match name {
                b"id" => common.id = value,
                b"class" => common.class = value,
                b"role" => common.role = words(value).next().unwrap_or_default(),
                b"href" => common.href = value.trim_ascii(),
                b"src" => common.src = value.trim_ascii(),
                b"rel" => common.rel = value,
                b"hidden" => common.hidden |= !value.eq_ignore_ascii_case(b"until-found"),
                b"aria-hidden" => common.hidden |= value.eq_ignore_ascii_case(b"true"),
                b"style" => common.hidden |= style_hides(value),
                _ => {}
            }
        }
        common
    }

    pub fn has_role(&self, roles: &[&str]) -> bool {
        !self.role.is_empty() && roles.iter().any(|role| self.role.eq_ignore_ascii_case(role.as_bytes()))
    }

    pub fn has_rel(&self, rel: &str) -> bool {
        words(self.rel).any(|word| word.eq_ignore_ascii_case(rel.as_bytes()))
    }
}

/// The words of a list such as `class` or `rel`, in which authors also write commas.
pub(super) fn words(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte.is_ascii_whitespace() || byte == b',').filter(|word| !word.is_empty())
}

fn style_hides(style: &[u8]) -> bool {
    style.split(|&byte| byte == b';').any(|declaration| {
        let mut parts = declaration.split(|byte| b":!".contains(byte)).map(<[u8]>::trim_ascii);
        let (Some(property), Some(value)) = (parts.next(), parts.next()) else { return false };
        let is = |a: &[u8], b: &[u8]| property.eq_ignore_ascii_case(a) && value.eq_ignore_ascii_case(b);
        is(b"display", b"none") || is(b"visibility", b"hidden")
    })
}
