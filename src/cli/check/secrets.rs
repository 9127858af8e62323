//! Secrets that are missing, or that anyone can read.

use super::{Loaded, Report};
use crate::config::Program;
use crate::privacy::is_open_to_all;

pub(super) fn check_files(file: &Loaded, report: &mut Report) {
    let advice = match file.program {
        Program::Indexer => "run chmod o-r on it",
        Program::Search => "give it the web server's group, and run chmod o-r on it",
    };
    for path in file.config.secret_files.iter().filter(|path| is_open_to_all(path)) {
        let text =
            format!("every user of this machine can read {}, which holds a secret; {advice}", path.display());
        report.note(&file.place(0), text);
    }
}

pub(super) fn check_environment(indexer: &Loaded, report: &mut Report) {
    // A name that isn't set as written is also tried in capitals.
    let tried_last = indexer.config.environment.iter().filter(|(name, _)| !name.contains(char::is_lowercase));
    for (name, _) in tried_last.filter(|(_, value)| value.is_none()) {
        report
            .note(&indexer.place(0), format!("{name} is not in the environment, so $(ENV.{name}) is empty"));
    }
}
