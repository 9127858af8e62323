//! What a check has found.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use crate::config::Origin;
use crate::log::printable;

/// Findings in the order of files and lines; one in a file that both programs include is listed once.
#[derive(Default)]
pub(in crate::cli) struct Report {
    files: Vec<String>,
    findings: BTreeSet<Finding>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Finding {
    /// Otherwise it is a note. Notes come first, so that problems stay in sight.
    is_problem: bool,
    file: Arc<Path>,
    line: usize,
    text: String,
}

impl Report {
    pub fn checked(&mut self, file: &Path) {
        self.files.push(file.display().to_string());
    }

    pub fn has_problem_at(&self, place: &Origin) -> bool {
        self.findings.iter().any(|it| it.is_problem && it.line == place.line && it.file == place.file)
    }

    pub fn problem(&mut self, place: &Origin, text: impl Display) {
        self.add(true, place, format!("{place}: {text}"));
    }

    pub fn note(&mut self, place: &Origin, text: impl Display) {
        self.add(false, place, format!("{place}: note: {text}"));
    }

    fn add(&mut self, is_problem: bool, place: &Origin, text: String) {
        self.findings.insert(Finding { is_problem, file: place.file.clone(), line: place.line, text });
    }

    pub fn has_problems(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_problem)
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(out, "{}", printable(&finding.text)))?;
        match self.findings.iter().filter(|finding| finding.is_problem).count() {
            0 => writeln!(out, "No problems in {}.", self.files.join(" and ")),
            1 => writeln!(out, "1 problem."),
            count => writeln!(out, "{count} problems."),
        }
    }
}
