//! What can be wrong with a configuration.

use std::io;
use std::path::{Path, PathBuf};

use super::Origin;
use super::secret::without_password;

const HOW_TO_START: &str = "; name another with -d, or write one with poisk init";

/// A value that a command can't take. The text quotes it and says what is wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadValue(pub String);

impl BadValue {
    /// `wanted` ends the sentence "… is not".
    pub fn is_not(value: &str, wanted: &str) -> Self {
        Self(format!("'{}' is not {wanted}", without_password(value)))
    }
}

/// A problem and its place. No message has a password.
#[derive(Debug, thiserror::Error)]
#[error("{origin}: {problem}")]
pub struct Error {
    pub origin: Origin,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// `advice` is empty, or continues the sentence.
    #[error("unknown command '{name}'{advice}")]
    UnknownCommand { name: String, advice: String },
    #[error("{0}")]
    Value(#[from] BadValue),
    /// A file that a command names.
    #[error("can't read {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// The configuration file itself.
    #[error("can't read this file: {0}{advice}", advice = if .0.kind() == io::ErrorKind::NotFound { HOW_TO_START } else { "" })]
    Unreadable(io::Error),
}

impl Error {
    /// The message for a web page: one line that names no folder.
    pub fn for_visitor(&self) -> String {
        let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        match &self.problem {
            Problem::UnknownCommand { name, .. } if !name.contains('/') => format!("Unknown command: {name}"),
            Problem::File { path, cause } => format!("Unable to open '{}': {cause}", name(path)),
            Problem::Value(BadValue(text)) if !text.contains('/') => {
                format!("{}:{}: {text}", name(&self.origin.file), self.origin.line)
            }
            _ => format!("{}:{}: faulty command; run poisk check", name(&self.origin.file), self.origin.line),
        }
    }
}

/// `; did you mean NAME?` for the name that `word` is a slip away from, or else nothing.
pub fn did_you_mean<'n>(word: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let word = word.to_lowercase();
    let slips = |name: &'n str| (strsim::osa_distance(&word, &name.to_lowercase()), name);
    let nearest =
        names.into_iter().map(slips).filter(|(slips, name)| *slips <= (name.len() / 3).min(3)).min();
    nearest.map(|(_, name)| format!("; did you mean {name}?")).unwrap_or_default()
}
