//! The variables that commands set.

use super::BadValue;

/// A stretch of a variable's value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValuePart {
    /// The operator's own text.
    Text(String),
    /// The request's variable of this name, such as `q` or `ENV.HTTP_HOST`: only in a template.
    Request(String),
}

/// A variable and its last value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub value: Vec<ValuePart>,
    /// `ReplaceVar` or `ImportEnv` set it, so it fixes a parameter of that name. Otherwise it
    /// only shows what a command set.
    pub replaced: bool,
}

/// Variables by name, in any letter case.
#[derive(Clone, Debug, Default)]
pub struct Variables(Vec<Variable>);

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.0.iter().find(|variable| variable.name.eq_ignore_ascii_case(name))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Variable> {
        self.0.iter()
    }

    pub(super) fn set(&mut self, name: &str, value: Vec<ValuePart>, replaced: bool) {
        self.0.retain(|variable| !variable.name.eq_ignore_ascii_case(name));
        self.0.push(Variable { name: name.into(), value, replaced });
    }

    /// Replaces each `$(NAME)` that is set. The others are left for the environment or a request.
    pub(super) fn expand(&self, mut text: &str) -> Result<Vec<ValuePart>, BadValue> {
        let mut parts = Vec::new();
        while let Some((before, after)) = text.split_once("$(") {
            let name;
            (name, text) = after.split_once(')').ok_or_else(|| BadValue("'$(' has no closing ')'".into()))?;
            parts.push(ValuePart::Text(before.into()));
            match self.get(name) {
                Some(variable) => parts.extend_from_slice(&variable.value),
                None => parts.push(ValuePart::Request(name.into())),
            }
        }
        parts.push(ValuePart::Text(text.into()));
        parts.retain(|part| !matches!(part, ValuePart::Text(text) if text.is_empty()));
        Ok(parts)
    }
}
