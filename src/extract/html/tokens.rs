//! Feeds a page's tokens to a [`Sink`]. Plain text and plain tags are handed over where they lie;
//! html5gum reads all else, in buffers that every tag reuses.

use html5gum::{Emitter, Error, State, Tokenizer};

use super::tag::{Bounds, Tag};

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

pub(super) fn tokenize(mut html: &[u8], sink: &mut impl Sink) {
    let mut feed = Feed::new(sink);
    // What becomes of a NUL depends on where it stands.
    let has_plain_parts = memchr::memchr(0, html).is_none();
    while !html.is_empty() {
        let next = if has_plain_parts { feed.read_plainly(&mut html) } else { Next::Markup };
        let state = match next {
            Next::Markup => State::Data,
            Next::Text(state) => state,
            Next::Stop => return,
        };
        html = feed.read_fully(html, state);
    }
}

struct Feed<'s, S> {
    sink: &'s mut S,
    name: Vec<u8>,
    self_closing: bool,
    /// The attributes' names and values, one after another.
    bytes: Vec<u8>,
    bounds: Vec<Bounds>,
    is_end_tag: bool,
    /// The element whose end tag ends the present run of raw text.
    text_element: Vec<u8>,
    comment: Vec<u8>,
    /// How far html5gum has read.
    position: usize,
    pause: Option<Pause>,
}

/// Why html5gum is to read no further.
enum Pause {
    AfterTag,
    ForGood,
}

impl<'s, S: Sink> Feed<'s, S> {
    fn new(sink: &'s mut S) -> Self {
        Self {
            sink,
            name: Vec::new(),
            self_closing: false,
            bytes: Vec::new(),
            bounds: Vec::new(),
            is_end_tag: false,
            text_element: Vec::new(),
            comment: Vec::new(),
            position: 0,
            pause: None,
        }
    }

    /// Reads up to what isn't plain, and says how that is to be read.
    fn read_plainly(&mut self, html: &mut &[u8]) -> Next {
        while let [first, rest @ ..] = *html {
            match (first, rest) {
                (b'&', _) => break,
                (b'<', [b'/', rest @ ..]) => {
                    let Some((tag, rest)) = Tag::plain(rest, &mut self.bounds) else { break };
                    self.sink.end(tag.name);
                    *html = rest;
                }
                (b'<', _) => {
                    let Some((tag, rest)) = Tag::plain(rest, &mut self.bounds) else { break };
                    *html = rest;
                    let next = self.sink.start(&tag);
                    if !matches!(next, Next::Markup) {
                        tag.name.clone_into(&mut self.text_element);
                        return next;
                    }
                }
                _ => {
                    let text;
                    (text, *html) = html.split_at(memchr::memchr2(b'<', b'&', html).unwrap_or(html.len()));
                    self.sink.text(text);
                }
            }
        }
        Next::Markup
    }

    /// Reads up to the end of the next tag after which markup goes on, and returns what is left.
    fn read_fully<'h>(&mut self, html: &'h [u8], state: State) -> &'h [u8] {
        self.position = 0;
        let mut tokenizer = Tokenizer::new_with_emitter(html, &mut *self);
        tokenizer.set_state(state);
        match tokenizer.next() {
            Some(Ok(Pause::AfterTag)) => &html[self.position..],
            _ => &[],
        }
    }

    fn init_tag(&mut self, is_end_tag: bool) {
        self.name.clear();
        self.bytes.clear();
        self.bounds.clear();
        (self.self_closing, self.is_end_tag) = (false, is_end_tag);
    }
}

impl<S: Sink> Emitter for &mut Feed<'_, S> {
    type Token = Pause;

    fn pop_token(&mut self) -> Option<Pause> {
        self.pause.take()
    }

    fn move_position(&mut self, offset: isize) {
        self.position = self.position.wrapping_add_signed(offset);
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn emit_string(&mut self, text: &[u8]) {
        self.sink.text(text);
    }

    fn init_start_tag(&mut self) {
        self.init_tag(false);
    }

    fn init_end_tag(&mut self) {
        self.init_tag(true);
    }

    fn push_tag_name(&mut self, part: &[u8]) {
        self.name.extend_from_slice(part);
    }

    fn set_self_closing(&mut self) {
        self.self_closing = true;
    }

    fn init_attribute(&mut self) {
        let end = self.bytes.len();
        self.bounds.push(Bounds { name: end..end, value: end..end });
    }

    fn push_attribute_name(&mut self, part: &[u8]) {
        self.push_attribute_value(part);
        if let Some(last) = self.bounds.last_mut() {
            (last.name.end, last.value.start) = (last.value.end, last.value.end);
        }
    }

    fn push_attribute_value(&mut self, part: &[u8]) {
        self.bytes.extend_from_slice(part);
        if let Some(last) = self.bounds.last_mut() {
            last.value.end = self.bytes.len();
        }
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        let Feed { sink, name, self_closing, bytes, bounds, is_end_tag, .. } = &mut **self;
        let next = if *is_end_tag {
            sink.end(name);
            Next::Markup
        } else {
            sink.start(&Tag { name, self_closing: *self_closing, bytes, bounds })
        };
        match next {
            Next::Markup => self.pause = Some(Pause::AfterTag),
            Next::Stop => self.pause = Some(Pause::ForGood),
            Next::Text(state) => {
                self.text_element.clone_from(&self.name);
                return Some(state);
            }
        }
        None
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        self.is_end_tag && self.name == self.text_element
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::extract::html::element::Element;

    /// The tokens, written out.
    #[derive(Default)]
    struct Transcript(String);

    impl Sink for Transcript {
        fn start(&mut self, tag: &Tag) -> Next {
            let attributes: Vec<_> = tag.attributes().collect();
            self.0 += &format!("[{:?} {attributes:?} {}]", tag.name, tag.self_closing);
            Element::named(tag.name).kind.text_state().map_or(Next::Markup, Next::Text)
        }

        fn end(&mut self, name: &[u8]) {
            self.0 += &format!("[/{name:?}]");
        }

        /// Line ends are left out, since plain text keeps its `\r`.
        fn text(&mut self, text: &[u8]) {
            self.0.extend(text.iter().filter(|byte| !b"\r\n".contains(byte)).map(|&byte| char::from(byte)));
        }

        fn comment(&mut self, text: &[u8]) {
            self.0 += &format!("[!{text:?}]");
        }
    }

    const PIECES: &str = r#"(</?(a|h1|B|title|script)| (id|X|x-y)="|="|"|">|/?>|<!--|-->|<!DOCTYPE x( PUB| PUBLIC )?|<!\[CDATA\[|\]\]>|<\?|&amp;?|&noti|&#65|[<&/='aé \r\n\f\x00]){0,24}"#;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..Default::default() })]

        #[test]
        fn plain_parts_are_read_as_html5gum_reads_them(html in PIECES) {
            for html in [html.replace('\0', ""), html] {
                let (mut mixed, mut full) = (Transcript::default(), Transcript::default());
                tokenize(html.as_bytes(), &mut mixed);
                Tokenizer::new_with_emitter(&html, &mut Feed::new(&mut full)).for_each(drop);
                prop_assert_eq!(mixed.0, full.0);
            }
        }
    }
}
