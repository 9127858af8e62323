//! Prints the sections of one page.

use super::output::{Output, Sink};
use super::run::{MAX_ROUNDS_OF_PAGE, Run};
use super::scope::{Assigned, Scope};
use super::{Definition, Host, Section, Template, Trust, Value, Variables};
use crate::text::leading_integer;

/// One request's way through a template: what its sections have set so far.
pub struct Renderer<'t> {
    template: &'t Template,
    assigned: Assigned,
    /// Empty between sections, and kept for its room.
    local: Assigned,
    rounds_left: u32,
}

impl<'t> Renderer<'t> {
    pub fn new(template: &'t Template) -> Self {
        Self {
            template,
            assigned: Assigned::default(),
            local: Assigned::default(),
            rounds_left: MAX_ROUNDS_OF_PAGE,
        }
    }

    /// An empty page, on which text is escaped as the content type needs.
    pub fn output(&self, content_type: &str) -> Output {
        Output::new(content_type, self.template.charset, self.template.source.len() + (8 << 10))
    }

    /// Sets a variable for the sections that follow. The name is in lower case.
    pub fn set(&mut self, name: &str, value: Value) {
        self.assigned.insert(name.into(), vec![value]);
    }

    /// The name is in lower case.
    pub fn has_set(&self, name: &str) -> bool {
        self.assigned.contains_key(name)
    }

    /// Every value that has been set, with its variable's name.
    pub fn assigned(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.assigned.iter().flat_map(|(name, values)| values.iter().map(|value| (&**name, value)))
    }

    /// Prints a section on the page. The variables of `item` hide others of their names.
    pub fn print(
        &mut self,
        section: Section,
        host: &dyn Host,
        item: Option<&dyn Variables>,
        output: &mut Output,
    ) {
        self.run(section, host, item, output);
    }

    /// Adds a section's text to a value, which is escaped when that is printed.
    pub fn capture(
        &mut self,
        section: Section,
        host: &dyn Host,
        item: Option<&dyn Variables>,
        value: &mut Value,
    ) {
        self.run(section, host, item, value);
    }

    fn run(&mut self, section: Section, host: &dyn Host, item: Option<&dyn Variables>, sink: &mut dyn Sink) {
        let scope = Scope { local: &mut self.local, item, earlier: &self.assigned, host };
        match choose(self.template, section, &scope).map(|definition| &definition.steps) {
            Some(Ok(steps)) => {
                Run { template: self.template, scope, rounds_left: &mut self.rounds_left }.steps(steps, sink)
            }
            Some(Err(slip)) if sink.page().is_some() => {
                sink.push(&format!("Template error: {}\n", slip.message), Trust::Operator);
            }
            _ => {}
        }
        match section {
            Section::Res => self.local.clear(),
            _ => self.assigned.extend(self.local.drain()),
        }
    }
}

/// The definition of a section that `o` picks.
fn choose<'t>(template: &'t Template, section: Section, scope: &Scope) -> Option<&'t Definition> {
    let mut definitions = template.definitions.iter().filter(|definition| definition.section == section);
    let first = definitions.next()?;
    let later = definitions.clone().next().and_then(|_| {
        let number = usize::try_from(leading_integer(scope.value("o").text())).ok()?;
        definitions.nth(number.checked_sub(1)?)
    });
    Some(later.unwrap_or(first))
}
