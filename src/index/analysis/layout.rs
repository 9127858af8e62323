//! Lays out a document's words: the body from position 0, then each other section after a gap.

use std::hash::BuildHasher;

use super::term_list::TermList;
use crate::document::{Role, Section};
use crate::index::body::BodyBuilder;
use crate::index::term::{END_MARK, Kind, START_MARK, Slot, Spot};
use crate::text::{
    Analyzer, Token, camel_case_parts, decimal_word, is_tied_to_next, symbol_name, zero_width_parts,
};

/// No phrase, and no passage, reaches across so many positions.
pub const GAP: u32 = 32;

pub struct Layout<'a> {
    analyzer: &'a Analyzer,
    split_identifiers: bool,
    pub terms: TermList,
    /// The hashes of the words in camel case whose parts this section has. Once is enough to find
    /// them, and they would otherwise be a third of an API page's terms.
    aliased: foldhash::HashSet<u64>,
    /// The words so far of a name such as `max_pool_size`.
    joined: String,
}

impl<'a> Layout<'a> {
    pub fn new(analyzer: &'a Analyzer, split_identifiers: bool, text_bytes: usize) -> Self {
        let terms = TermList::with_capacity(text_bytes / 5 + 64);
        Self { analyzer, split_identifiers, terms, aliased: Default::default(), joined: String::new() }
    }

    /// Adds the blocks that aren't `dropped`, and collects them in `body` if there is one.
    pub fn section(&mut self, section: &Section, dropped: &[bool], mut body: Option<&mut BodyBuilder>) {
        let whole = Slot { section: section.number, kind: Kind::Text };
        if section.decimal {
            if let Some(number) = decimal_word(&section.text) {
                self.terms.word(&number, whole);
                self.terms.mark_word(Spot::OPENS | Spot::CLOSES);
                self.terms.beside(START_MARK, whole);
                self.close(whole);
            }
            return;
        }
        self.aliased.clear();
        let mut unopened = Some(whole);
        for (_, (span, block)) in
            section.spans().enumerate().filter(|&(at, _)| dropped.get(at) != Some(&true))
        {
            let kind = match block.role {
                Role::Heading => Kind::Heading,
                Role::Term => Kind::DefinedTerm,
                Role::Text | Role::Menu => Kind::Text,
            };
            let text = &section.text[span];
            if let Some(body) = &mut body {
                body.add_block(text, block.anchor.as_deref(), kind != Kind::Text);
            }
            self.block(text, Slot { kind, ..whole }, &mut unopened, body.as_deref_mut());
        }
        if unopened.is_none() {
            if body.is_none() {
                self.terms.mark_word(Spot::CLOSES);
            }
            self.close(whole);
        }
    }

    /// Adds a text that stands alone, such as a link's.
    pub fn label(&mut self, text: &str, slot: Slot) {
        self.block(text, slot, &mut None, None);
        self.terms.skip(GAP);
    }

    fn close(&mut self, section: Slot) {
        self.terms.beside(END_MARK, section);
        self.terms.skip(GAP);
    }

    /// `unopened` is the section, until its first word has been marked.
    fn block(
        &mut self,
        text: &str,
        slot: Slot,
        unopened: &mut Option<Slot>,
        mut body: Option<&mut BodyBuilder>,
    ) {
        let (mut words, mut is_empty) = (self.analyzer.words(text), true);
        while let Some(token) = words.next_word() {
            if let Some(body) = &mut body {
                body.add_word(token.span.start);
            }
            if self.analyzer.is_stopword(token.text) {
                self.terms.skip(1);
            } else {
                self.terms.word(token.text, slot);
            }
            if std::mem::take(&mut is_empty) {
                if slot.kind != Kind::Text || body.is_some() || unopened.is_some() {
                    self.terms.mark_word(Spot::OPENS);
                }
                if let Some(section) = unopened.take() {
                    self.terms.beside(START_MARK, section);
                }
            }
            if let Some(name) =
                symbol_name(text, &token.span, token.text).filter(|name| !self.analyzer.is_stopword(name))
            {
                self.terms.beside(&name, Slot { kind: Kind::Alias, ..slot });
            }
            if self.split_identifiers {
                self.identifier(text, &token, slot);
            }
        }
        if !is_empty && slot.kind != Kind::Text {
            self.terms.mark_word(Spot::CLOSES);
        }
    }

    /// Adds `hash` and `map` for `HashMap`, and `hashmap` for `hash_map`.
    #[inline]
    fn identifier(&mut self, text: &str, token: &Token, slot: Slot) {
        let written = &text[token.span.clone()];
        if token.has_zero_width_space(written) {
            for part in zero_width_parts(written) {
                self.alias(&self.analyzer.fold(part), slot);
            }
        } else if token.has_inner_capital(written) && self.is_new(written, slot) {
            for part in camel_case_parts(written) {
                self.alias(&self.analyzer.fold(part), slot);
            }
        }
        if is_tied_to_next(text, token.span.end) {
            self.joined.push_str(token.text);
        } else if !self.joined.is_empty() {
            let mut joined = std::mem::take(&mut self.joined);
            joined.push_str(token.text);
            self.alias(&joined, slot);
            joined.clear();
            self.joined = joined;
        }
    }

    fn is_new(&mut self, identifier: &str, slot: Slot) -> bool {
        self.aliased.insert(foldhash::fast::FixedState::default().hash_one((identifier, slot)))
    }

    fn alias(&mut self, word: &str, slot: Slot) {
        if !word.is_empty() && !self.analyzer.is_stopword(word) {
            self.terms.beside(word, Slot { kind: Kind::Alias, ..slot });
        }
    }
}
