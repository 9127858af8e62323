//! What the form of a source holds, and how each field is shown.

use std::collections::BTreeMap;

use askama::Template;

use super::Kind;
use crate::config::without_passwords;

/// The one field for a password or token, whichever the login. Its value is never shown.
pub const SECRET: &str = "password";

#[rustfmt::skip]
const DEFAULTS: [(&str, &str); 6] = [
    ("robots", "yes"), ("schedule", "days"), ("every", "1"), ("at", "03:00"), ("weekday", "monday"), ("monthday", "1"),
];

#[derive(Clone)]
pub struct Form {
    pub kind: Kind,
    values: BTreeMap<String, String>,
    pub problems: Vec<Problem>,
}

/// Why a field can't be taken.
#[derive(Clone, Debug)]
pub struct Problem {
    /// Empty if it concerns the whole form.
    pub field: &'static str,
    pub text: String,
}

impl Problem {
    pub fn new(field: &'static str, text: impl ToString) -> Self {
        Self { field, text: without_passwords(&text.to_string()).into() }
    }
}

impl Form {
    pub fn new(kind: Kind) -> Self {
        let mut form = Self::sent(kind, &[]);
        DEFAULTS.iter().for_each(|(name, value)| form.set(name, *value));
        form.set("login", if kind.is_private() { "basic" } else { "" });
        form
    }

    pub fn sent(kind: Kind, fields: &[(String, String)]) -> Self {
        let tidy = |(name, value): &(String, String)| {
            (name.clone(), if name == SECRET { value.clone() } else { value.trim().replace("\r\n", "\n") })
        };
        Self { kind, values: fields.iter().map(tidy).collect(), problems: Vec::new() }
    }

    pub fn get(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    pub fn required(&self, name: &'static str) -> Result<&str, Problem> {
        if self.has(name) { Ok(self.get(name)) } else { Err(Problem::new(name, "Fill this in.")) }
    }

    pub fn lines(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.get(name).lines().map(str::trim).filter(|line| !line.is_empty())
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.values.insert(name.into(), value.into());
    }

    pub fn add_line(&mut self, name: &str, line: &str) {
        let text = self.values.entry(name.into()).or_default();
        text.extend([if text.is_empty() { "" } else { "\n" }, line]);
    }

    pub fn problem(&self, field: &str) -> Option<&str> {
        self.problems.iter().find(|problem| problem.field == field).map(|problem| problem.text.as_str())
    }

    /// Whether a folded part with these fields must be open, because one is filled in or faulty.
    pub fn uses(&self, fields: &str) -> bool {
        fields.split(' ').any(|field| self.has(field) || self.problem(field).is_some())
    }

    pub fn text<'f>(&'f self, name: &'f str, label: &'f str) -> Control<'f> {
        let value = if name == SECRET { "".into() } else { without_passwords(self.get(name)) };
        let shape = if name == SECRET { "password" } else { "text" };
        let problem = self.problem(name);
        Control {
            name,
            label,
            value: value.into(),
            shape,
            choices: Vec::new(),
            hint: "",
            example: "",
            problem,
        }
    }

    pub fn number<'f>(&'f self, name: &'f str, label: &'f str) -> Control<'f> {
        Control { shape: "number", ..self.text(name, label) }
    }

    pub fn time<'f>(&'f self, name: &'f str, label: &'f str) -> Control<'f> {
        Control { shape: "time", ..self.text(name, label) }
    }

    pub fn list<'f>(&'f self, name: &'f str, label: &'f str) -> Control<'f> {
        Control { shape: "lines", ..self.text(name, label) }
    }

    pub fn check<'f>(&'f self, name: &'f str, label: &'f str) -> Control<'f> {
        Control { shape: "checkbox", ..self.text(name, label) }
    }

    pub fn choice<'f>(
        &'f self,
        name: &'f str,
        label: &'f str,
        choices: &[(&'f str, &'f str)],
    ) -> Control<'f> {
        Control { shape: "choice", choices: choices.into(), ..self.text(name, label) }
    }
}

/// A field with its label, hint and problem.
#[derive(Template)]
#[template(path = "panel/control.html")]
pub struct Control<'f> {
    name: &'f str,
    label: &'f str,
    value: String,
    shape: &'static str,
    /// Values and their labels.
    choices: Vec<(&'f str, &'f str)>,
    hint: &'f str,
    example: &'f str,
    problem: Option<&'f str>,
}

impl<'f> Control<'f> {
    pub fn hint(self, hint: &'f str) -> Self {
        Self { hint, ..self }
    }

    pub fn example(self, example: &'f str) -> Self {
        Self { example, ..self }
    }
}

impl askama::filters::HtmlSafe for Control<'_> {}
