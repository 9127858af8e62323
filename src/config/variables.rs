//! The variables that commands set.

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
}
