//! Whether each `IndexAddr` answers, and is the same in both files.

use super::{Loaded, Report};
use crate::config::{Config, DbAddr, Program};
use crate::index::{self, Index, Visitor};

pub(super) fn check(file: &Loaded, files: &[Loaded], report: &mut Report) {
    for database in databases(&file.config) {
        if database.index.is_some() {
            check_answer(database, file, report);
        }
        for indexer in
            files.iter().filter(|it| (file.program, it.program) == (Program::Search, Program::Indexer))
        {
            check_agreement(database, file, indexer, report);
        }
    }
}

fn databases(config: &Config) -> impl Iterator<Item = &DbAddr> {
    config.databases.iter().chain(config.archives.iter().flat_map(|archive| &archive.databases))
}

fn check_answer(database: &DbAddr, file: &Loaded, report: &mut Report) {
    let (place, var_dir) = (file.place_of("IndexAddr"), &file.config.var_dir);
    match Index::of(database, var_dir).searcher(&Visitor::default()).err() {
        Some(index::Error::Missing) if file.program == Program::Search => {
            let index = database.index_place(var_dir);
            report.note(&place, format_args!("there is no index at {index} yet; run indexer --index"));
        }
        None | Some(index::Error::Missing) => {}
        Some(error) => report.problem(&place, error.with_advice()),
    }
}

fn check_agreement(read: &DbAddr, template: &Loaded, indexer: &Loaded, report: &mut Report) {
    let (ours, theirs) = (&template.config.var_dir, &indexer.config.var_dir);
    let is_same_database = |written: &&DbAddr| written.index_dir(theirs) == read.index_dir(ours);
    let Some(written) = databases(&indexer.config).find(is_same_database) else { return };
    // Front ends may well use other nodes than crawlers do.
    if read.index.as_ref().map(|index| &index.name) != written.index.as_ref().map(|index| &index.name) {
        let (reads, other, writes) =
            (read.index_place(ours), indexer.place_of("IndexAddr"), written.index_place(theirs));
        let text = format!("searches read {reads}, but {other} fills {writes}; give both the same IndexAddr");
        report.problem(&template.place_of("IndexAddr"), text);
    }
}
