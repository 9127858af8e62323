//! Secrets that are missing, or that anyone can read.

use std::os::unix::fs::MetadataExt;

use super::{Loaded, Report};

pub(super) fn check(indexer: &Loaded, report: &mut Report) {
    for path in &indexer.config.secret_files {
        if path.metadata().is_ok_and(|file| file.mode() & 0o004 != 0) {
            let text = format!("every user of this machine can read {}; run chmod o-r on it", path.display());
            report.note(&indexer.place(0), text);
        }
    }
    // A name that isn't set as written is also tried in capitals.
    let tried_last = indexer.config.environment.iter().filter(|(name, _)| !name.contains(char::is_lowercase));
    for (name, _) in tried_last.filter(|(_, value)| value.is_none()) {
        report
            .note(&indexer.place(0), format!("{name} is not in the environment, so $(ENV.{name}) is empty"));
    }
}
