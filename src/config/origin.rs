//! Where a rule was written.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// The place of a command. It prints as `FILE:LINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub file: Arc<Path>,
    /// The command's last line, from 1; 0 for a default, which nobody wrote.
    pub line: usize,
    /// The command as written, with `***` for a password.
    pub text: Arc<str>,
}

impl Default for Origin {
    fn default() -> Self {
        Self { file: Path::new("the defaults").into(), line: 0, text: Arc::default() }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => write!(out, "{}", self.file.display()),
            line => write!(out, "{}:{line}", self.file.display()),
        }
    }
}
