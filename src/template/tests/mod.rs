//! Templates printed with variables of the tests' own.

mod escaping;
mod language;
pub mod structure;

use super::{Charset, Host, Renderer, Section, Template, Trust, Value, Variables};
use crate::text::Marked;

/// `<b>` and `</b>` as highlights, and further variables. `INCLUDE` gets the address back as the body.
struct Table(Vec<(&'static str, Value)>);

impl Table {
    fn outside(pairs: &[(&'static str, &str)]) -> Self {
        Self::of(pairs.iter().map(|(name, text)| (*name, Value::outside(*text))))
    }

    fn of(values: impl IntoIterator<Item = (&'static str, Value)>) -> Self {
        let marks = [("hlbeg", Value::operator("<b>")), ("hlend", Value::operator("</b>"))];
        Self(values.into_iter().chain(marks).collect())
    }
}

impl Variables for Table {
    fn get(&self, name: &str) -> Option<Value> {
        self.all(name).into_iter().next()
    }

    fn all(&self, name: &str) -> Vec<Value> {
        self.0.iter().filter(|(known, _)| *known == name).map(|(_, value)| value.clone()).collect()
    }
}

impl Host for Table {
    fn fetch(&self, address: &str) -> Option<Vec<u8>> {
        Some(address.into())
    }
}

/// `text` with `word` highlighted.
fn matched(text: &str, word: &str) -> Value {
    let marks = text.match_indices(word).map(|(at, _)| at..at + word.len()).collect();
    Value::marked(&Marked { text: text.into(), marks })
}

fn link(text: &str) -> Value {
    Value::new(text, Trust::Link)
}

fn print_bytes(
    file: &[u8],
    charset: Charset,
    content_type: &str,
    sections: &[Section],
    table: &Table,
) -> Vec<u8> {
    let template = Template::parse(file, charset);
    let mut renderer = Renderer::new(&template);
    let mut output = renderer.output(content_type);
    sections.iter().for_each(|section| renderer.print(*section, table, None, &mut output));
    output.into_bytes()
}

fn print_sections(file: &str, sections: &[Section], table: &Table) -> String {
    String::from_utf8(print_bytes(file.as_bytes(), Charset::UTF_8, "text/html", sections, table)).unwrap()
}

/// What a section of this text prints.
fn print_as(content_type: &str, text: &str, table: &Table) -> String {
    let file = format!("<!--top-->\n{text}");
    String::from_utf8(print_bytes(file.as_bytes(), Charset::UTF_8, content_type, &[Section::Top], table))
        .unwrap()
}

/// What a section of this text prints in an HTML page, for a request with these parameters.
fn print(text: &str, parameters: &[(&'static str, &str)]) -> String {
    print_as("text/html", text, &Table::outside(parameters))
}
