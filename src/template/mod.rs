//! The language of `search.htm`, and its escaping.
//!
//! A [`Template`] is parsed once and shared. Each request prints its sections through a
//! [`Renderer`], which asks a [`Host`] for variables only as it needs them, so nothing here knows
//! of searching. Every piece of a [`Value`] carries its [`Trust`] through every operator, and an
//! [`Output`] takes no text without it.

mod charset;
mod compile;
mod context;
pub mod escape;
mod include;
mod operator;
mod outline;
mod output;
mod reference;
mod render;
mod run;
mod scan;
mod scope;
mod step;
mod tag;
#[cfg(test)]
pub(crate) mod tests;
mod value;

pub use charset::{Charset, browser_charset};
pub use context::AttributeKind;
pub use outline::Section;
pub use output::Output;
pub use render::Renderer;
pub use scope::{Host, Variables};
pub use value::{Trust, Value};

use compile::Compiler;
use operator::Function;
use outline::Outline;
use step::Step;

/// A parsed template.
pub struct Template {
    source: String,
    charset: Charset,
    /// In the file's order.
    definitions: Vec<Definition>,
    slips: Vec<Slip>,
}

/// One definition of a section.
struct Definition {
    section: Section,
    steps: Result<Vec<Step>, Slip>,
}

/// Something in a template that its author is unlikely to have meant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    /// From 1.
    pub line: usize,
    pub message: String,
}

/// A [`Fault`] whose line has not been counted yet.
#[derive(Clone, Debug)]
struct Slip {
    offset: usize,
    message: String,
}

impl Slip {
    fn new(offset: usize, message: String) -> Self {
        Self { offset, message }
    }
}

/// The lines between each `<!--variables` and `-->`, with the number of the first. They name the
/// charset that the rest is read in.
pub fn command_blocks(file: &[u8]) -> Vec<(usize, &[u8])> {
    Outline::of(file).commands
}

impl Template {
    /// Never fails: a broken section prints its error in its place.
    pub fn parse(file: &[u8], charset: Charset) -> Self {
        let source = charset.decode(file.strip_prefix(outline::BYTE_ORDER_MARK).unwrap_or(file)).into_owned();
        let Outline { sections, mut slips, .. } = Outline::of(source.as_bytes());
        let compile = |extent: outline::Extent| Definition {
            section: extent.section,
            steps: Compiler::compile(&source, &extent.parts, &mut slips),
        };
        let definitions = sections.into_iter().map(compile).collect();
        Self { source, charset, definitions, slips }
    }

    /// A file without sections is no template.
    pub fn has_sections(&self) -> bool {
        !self.definitions.is_empty()
    }

    /// False if no section can read a variable whose name starts with `prefix`, in lower case.
    pub fn may_read(&self, prefix: &str) -> bool {
        let mut steps = self.definitions.iter().flat_map(|definition| definition.steps.iter().flatten());
        steps.any(|step| step.may_read(prefix, &self.source))
    }

    /// What `poisk check` reports, by line.
    pub fn faults(&self) -> Vec<Fault> {
        let mut slips = self.slips.clone();
        for definition in &self.definitions {
            match &definition.steps {
                Ok(steps) => slips.extend(steps.iter().filter_map(|step| self.slip_in(step))),
                Err(slip) => slips.push(slip.clone()),
            }
        }
        let line = |offset| scan::One::new(b'\n').count(&self.source.as_bytes()[..offset]) + 1;
        let mut faults: Vec<_> =
            slips.into_iter().map(|slip| Fault { line: line(slip.offset), message: slip.message }).collect();
        faults.sort();
        faults
    }

    /// The faults that would cost a request time to look for.
    fn slip_in(&self, step: &Step) -> Option<Slip> {
        match step {
            Step::Assign(Function::Substitute(substitution), _) => substitution.slip(),
            Step::Print(reference::Part::Text(span, _)) => {
                let text = &self.source[span.clone()];
                let (at, old) = ["$DU", "$DT", "$DX"].iter().find_map(|old| Some((text.find(old)?, old)))?;
                let message = format!(
                    "{old} is of a dialect before mnoGoSearch 3.2: write $(URL), $(title) and $(body)"
                );
                Some(Slip::new(span.start + at, message))
            }
            _ => None,
        }
    }
}
