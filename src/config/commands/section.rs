//! Reads a `Section` line.

use super::Line;
use crate::config::loading::Loading;
use crate::config::value::Value;
use crate::config::{
    BadValue, Fillable, Markup, Pattern, PatternKind, Problem, Program, Section, SectionPattern,
};

pub(super) fn declare(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let mut section = Section::new(line.word(0), Value::read(line.word(1))?, Value::read(line.word(2))?);
    section.origin = line.origin.clone();
    let number = section.number;
    let flags = line.words[3..].iter().take_while(|word| take_flag(&mut section, number, word)).count();
    let (separator, source, cut) = match line.words[3 + flags..] {
        [] => (" ", "", None),
        [separator] => (separator, "", None),
        [pattern, replacement] => (" ", "", Some((pattern, replacement))),
        [separator, pattern, replacement] => (separator, "", Some((pattern, replacement))),
        [separator, source, pattern, replacement] => (separator, source, Some((pattern, replacement))),
        [_, _, _, _, extra, ..] => return Err(line.command.too_many(extra).into()),
    };
    section.separator = separator.into();
    // A search needs only the name and the number, and must not pay for an expression.
    if let (Some((pattern, replacement)), Program::Indexer) = (cut, loading.program()) {
        section.pattern = Some(section_pattern(source, pattern, replacement)?);
    }
    let sections = &mut loading.config.sections;
    match sections.iter_mut().find(|earlier| earlier.name.eq_ignore_ascii_case(&section.name)) {
        Some(earlier) => *earlier = section,
        None => sections.push(section),
    }
    Ok(())
}

fn take_flag(section: &mut Section, number: u8, word: &str) -> bool {
    match word.to_ascii_lowercase().as_str() {
        "text" => section.markup = Markup::Text,
        "html" => section.markup = Markup::Html,
        "wiki" => section.markup = Markup::Wiki,
        "decimal" => section.decimal = true,
        "cdon" | "detectclones" => section.in_checksum = true,
        "cdoff" | "nodetectclones" => section.in_checksum = false,
        "index" => section.number = number,
        "noindex" => section.number = 0,
        "afterparser" | "afterguesser" => section.after_headers = false,
        "afterheaders" => section.after_headers = true,
        _ => return false,
    }
    true
}

fn section_pattern(source: &str, pattern: &str, replacement: &str) -> Result<SectionPattern, BadValue> {
    Ok(SectionPattern {
        source: (!source.is_empty()).then(|| Fillable::with_variables(source)),
        pattern: Pattern::new(PatternKind::Regex, pattern, true)?,
        replacement: Fillable::with_groups(replacement),
    })
}
