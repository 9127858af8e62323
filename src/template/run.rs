//! Runs the steps of one section.

use std::borrow::Cow;
use std::cell::LazyCell;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::operator::Comparison;
use super::output::Sink;
use super::reference::{Format, Part, Reference};
use super::scope::Scope;
use super::step::{LoopTest, Operands, Step};
use super::{Template, Trust, Value, escape, include};
use crate::text::leading_integer;

const MAX_ROUNDS_OF_LOOP: u32 = 10_000;
pub(super) const MAX_ROUNDS_OF_PAGE: u32 = 1_000_000;
const MAX_VALUE_BYTES: usize = 1 << 20;
const MAX_VALUES: usize = 10_000;
/// Loops stop when they have made a page this long.
const MAX_PAGE_BYTES: usize = 64 << 20;

pub(super) struct Run<'a> {
    pub template: &'a Template,
    pub scope: Scope<'a>,
    /// How many rounds the loops of this request may still run.
    pub rounds_left: &'a mut u32,
}

/// A loop that is running.
#[derive(Default)]
struct Loop {
    rounds: u32,
    /// The `TO` of a `FOR`.
    last: i64,
}

impl Run<'_> {
    pub fn steps(&mut self, steps: &[Step], sink: &mut dyn Sink) {
        let mut loops = Vec::new();
        let mut next = 0;
        while let Some(step) = steps.get(next) {
            next += 1;
            match step {
                Step::Print(part) => self.print(part, sink),
                Step::FormState(operands, attribute) if self.is_chosen(operands) => {
                    sink.push(attribute, Trust::Operator)
                }
                Step::Assign(function, Operands { name, content }) => {
                    let current = || self.scope.value(name).into_owned();
                    self.set(name, function.apply(self.expand(content), current, self.template.charset));
                }
                Step::Put(operands) => self.put(operands),
                Step::Copy(Operands { name, content }) => {
                    let original = self.expand(content).text().to_ascii_lowercase();
                    self.set(name, self.scope.get(&original, true).unwrap_or_default().into_owned());
                }
                Step::Include(content) if sink.page().is_some() => self.include(content, sink),
                Step::If { comparison, operands, otherwise } if !self.holds(*comparison, operands) => {
                    next = *otherwise
                }
                Step::Jump(to) => next = *to,
                Step::While => loops.push(Loop::default()),
                Step::For { operands, to } => loops.push(self.start_counting(operands, to)),
                Step::Round { test, exit } => {
                    let has_room = sink.size() < MAX_PAGE_BYTES;
                    if !(has_room && loops.last_mut().is_some_and(|running| self.next_round(running, test))) {
                        loops.pop();
                        next = *exit;
                    }
                }
                Step::FormState(..) | Step::Include(_) | Step::If { .. } => {}
            }
        }
    }

    fn expand(&self, content: &[Part]) -> Value {
        let mut value = Value::default();
        content.iter().for_each(|part| self.print(part, &mut value));
        value
    }

    fn set(&mut self, name: &str, value: Value) {
        self.scope.local.insert(name.into(), vec![bounded(value)]);
    }

    fn put(&mut self, Operands { name, content }: &Operands) {
        let value = bounded(self.expand(content));
        let mut values = self.scope.take_all(name);
        values.extend((values.len() < MAX_VALUES).then_some(value));
        self.scope.local.insert(name.clone(), values);
    }

    fn holds(&self, comparison: Comparison, operands: &Operands) -> bool {
        comparison.holds(self.scope.value(&operands.name).text(), &self.text_of(&operands.content))
    }

    /// Most comparisons are with a fixed text, which needs no copy.
    fn text_of(&self, content: &[Part]) -> Cow<'_, str> {
        match content {
            [] => "".into(),
            [Part::Text(span, _)] => self.template.source[span.clone()].into(),
            _ => self.expand(content).into_text().into(),
        }
    }

    fn is_chosen(&self, operands: &Operands) -> bool {
        let offered = self.text_of(&operands.content);
        let is_offered = |value: &Value| value.text().to_lowercase() == offered.to_lowercase();
        self.scope.all(&operands.name).iter().any(is_offered)
    }

    fn start_counting(&mut self, operands: &Operands, to: &[Part]) -> Loop {
        let (from, to) = (self.expand(&operands.content), self.expand(to));
        self.set(&operands.name, Value::new(leading_integer(from.text()).to_string(), from.overall_trust()));
        Loop { rounds: 0, last: leading_integer(to.text()) }
    }

    fn next_round(&mut self, running: &mut Loop, test: &LoopTest) -> bool {
        let goes_on = running.rounds < MAX_ROUNDS_OF_LOOP
            && *self.rounds_left > 0
            && match test {
                LoopTest::Holds(comparison, operands) => self.holds(*comparison, operands),
                LoopTest::Counts(name) => leading_integer(self.scope.value(name).text()) <= running.last,
            };
        running.rounds += 1;
        *self.rounds_left -= u32::from(goes_on);
        goes_on
    }

    fn include(&self, content: &[Part], sink: &mut dyn Sink) {
        let charset = self.template.charset;
        let address = include::address(&self.expand(content), charset);
        if let Some(body) = address.and_then(|address| self.scope.host.fetch(&address)) {
            sink.push(&charset.decode(&body), Trust::Operator);
        }
    }

    fn print(&self, part: &Part, sink: &mut dyn Sink) {
        match part {
            Part::Text(span, shortcut) => match (&self.template.source[span.clone()], sink.page()) {
                (text, Some(page)) => page.push_fixed(text, shortcut),
                (text, None) => sink.push(text, Trust::Operator),
            },
            Part::Reference(reference) => {
                self.print_reference(reference, sink);
                if let Some(page) = sink.page() {
                    page.end_reference();
                }
            }
        }
    }

    fn print_reference(&self, reference: &Reference, sink: &mut dyn Sink) {
        let highlighted = matches!(reference.format, Format::Html | Format::Highlighted)
            && sink.page().is_some_and(|page| !page.in_tag());
        let Some(value) = self.scope.get(&reference.name, highlighted) else { return };
        let value = reference.cut(&value);
        let charset = self.template.charset;
        match reference.format {
            Format::Base64 => {
                sink.push(&BASE64_STANDARD.encode(charset.encode(value.text())), value.overall_trust())
            }
            Format::Url => value.pieces().for_each(|(text, trust)| {
                let trust = if trust == Trust::Operator { trust } else { Trust::Percent };
                sink.push(&escape::url(text, charset), trust);
            }),
            format => self.print_text(&value, format == Format::Html, highlighted, sink),
        }
    }

    fn print_text(&self, value: &Value, as_html: bool, highlighted: bool, sink: &mut dyn Sink) {
        // A script's string is HTML, rather than text, if it may hold tags as highlights.
        let stays_text = as_html
            && sink.page().is_some_and(|page| page.in_script())
            && !self.scope.value("hlbeg").text().contains('<');
        let around = LazyCell::new(|| ["hlbeg", "hlend"].map(|name| self.scope.value(name)));
        for (text, trust) in value.pieces() {
            let is_match = highlighted && trust == Trust::Match;
            if is_match {
                sink.append(&around[0]);
            }
            match trust {
                Trust::Operator if as_html => sink.push(&escape::html_once(text), trust),
                _ if as_html && !stays_text => sink.push(text, trust.as_html()),
                _ => sink.push(text, trust),
            }
            if is_match {
                sink.append(&around[1]);
            }
        }
    }
}

fn bounded(value: Value) -> Value {
    let end = value.text().floor_char_boundary(MAX_VALUE_BYTES);
    if end < value.text().len() { value.slice(0..end) } else { value }
}
