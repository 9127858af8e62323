//! Feeds html5gum's tokens to a [`Sink`], in buffers that every tag reuses.

use html5gum::{Emitter, Error, State, Tokenizer};

/// A start tag. Names are in lower case, and values have their entities decoded.
#[derive(Default)]
pub(super) struct Tag {
    pub name: Vec<u8>,
    pub self_closing: bool,
    /// The attributes' names and values, one after another.
    bytes: Vec<u8>,
    bounds: Vec<Bounds>,
}

#[derive(Clone, Copy)]
struct Bounds {
    name: usize,
    value: usize,
    end: usize,
}

impl Tag {
    /// A tag that a page may leave out.
    pub fn implied(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The names and values, in order. Of two with one name a browser heeds the first.
    pub fn attributes(&self) -> impl DoubleEndedIterator<Item = (&[u8], &[u8])> {
        self.bounds.iter().map(|at| (&self.bytes[at.name..at.value], &self.bytes[at.value..at.end]))
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.attributes()
            .find(|(found, _)| found.eq_ignore_ascii_case(name.as_bytes()))
            .map(|(_, value)| value)
    }

    /// A value, trimmed, unless it is blank or no UTF-8.
    pub fn text(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.get(name)?.trim_ascii()).ok().filter(|text| !text.is_empty())
    }

    fn clear(&mut self) {
        self.name.clear();
        self.bytes.clear();
        self.bounds.clear();
        self.self_closing = false;
    }
}

/// How to read what follows a start tag.
pub(super) enum Next {
    Markup,
    /// As text of that kind, up to the element's end tag.
    Text(State),
    Stop,
}

pub(super) trait Sink {
    fn start(&mut self, tag: &Tag) -> Next;

    fn end(&mut self, _name: &[u8]) {}

    /// A run of text. It may end in the middle of a character.
    fn text(&mut self, _text: &[u8]) {}

    fn comment(&mut self, _text: &[u8]) {}

    /// Whether `<![CDATA[` starts text here.
    fn allows_cdata(&self) -> bool {
        false
    }
}

pub(super) fn tokenize(html: &[u8], sink: &mut dyn Sink) {
    let feed = Feed {
        sink,
        tag: Tag::default(),
        is_end_tag: false,
        text_element: Vec::new(),
        comment: Vec::new(),
        stopped: false,
    };
    // The only token is the one that stops it.
    Tokenizer::new_with_emitter(html, feed).next();
}

struct Feed<'s> {
    sink: &'s mut dyn Sink,
    tag: Tag,
    is_end_tag: bool,
    /// The element whose end tag ends the present run of raw text.
    text_element: Vec<u8>,
    comment: Vec<u8>,
    stopped: bool,
}

impl Emitter for Feed<'_> {
    type Token = ();

    fn pop_token(&mut self) -> Option<()> {
        self.stopped.then_some(())
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn emit_string(&mut self, text: &[u8]) {
        self.sink.text(text);
    }

    fn init_start_tag(&mut self) {
        self.tag.clear();
        self.is_end_tag = false;
    }

    fn init_end_tag(&mut self) {
        self.tag.clear();
        self.is_end_tag = true;
    }

    fn push_tag_name(&mut self, part: &[u8]) {
        self.tag.name.extend_from_slice(part);
    }

    fn set_self_closing(&mut self) {
        self.tag.self_closing = true;
    }

    fn init_attribute(&mut self) {
        let end = self.tag.bytes.len();
        self.tag.bounds.push(Bounds { name: end, value: end, end });
    }

    fn push_attribute_name(&mut self, part: &[u8]) {
        self.push_attribute_value(part);
        if let Some(last) = self.tag.bounds.last_mut() {
            last.value = last.end;
        }
    }

    fn push_attribute_value(&mut self, part: &[u8]) {
        self.tag.bytes.extend_from_slice(part);
        if let Some(last) = self.tag.bounds.last_mut() {
            last.end = self.tag.bytes.len();
        }
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        if self.is_end_tag {
            self.sink.end(&self.tag.name);
            return None;
        }
        match self.sink.start(&self.tag) {
            Next::Markup => {}
            Next::Stop => self.stopped = true,
            Next::Text(state) => {
                self.text_element.clone_from(&self.tag.name);
                return Some(state);
            }
        }
        None
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        self.is_end_tag && self.tag.name == self.text_element
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&mut self) -> bool {
        self.sink.allows_cdata()
    }

    fn init_comment(&mut self) {
        self.comment.clear();
    }

    fn push_comment(&mut self, part: &[u8]) {
        self.comment.extend_from_slice(part);
    }

    fn emit_current_comment(&mut self) {
        self.sink.comment(&self.comment);
    }

    // Errors, doctypes and processing instructions say nothing of a page's text.
    fn emit_error(&mut self, _: Error) {}
    fn emit_eof(&mut self) {}
    fn set_last_start_tag(&mut self, _: Option<&[u8]>) {}
    fn init_doctype(&mut self) {}
    fn set_force_quirks(&mut self) {}
    fn push_doctype_name(&mut self, _: &[u8]) {}
    fn set_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn set_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn emit_current_doctype(&mut self) {}
    fn init_processing_instruction(&mut self) {}
    fn push_processing_instruction_target(&mut self, _: &[u8]) {}
    fn push_processing_instruction_data(&mut self, _: &[u8]) {}
    fn emit_current_processing_instruction(&mut self) {}
}
