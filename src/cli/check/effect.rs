//! Commands that do nothing where they stand.

use std::path::Path;

use super::{Loaded, Report};
use crate::config::{Acts, Program, Scope, Statement};

pub(super) fn check(file: &Loaded, all: &[Loaded], report: &mut Report) {
    for statement @ Statement { command, origin, .. } in &file.config.statements {
        let name = command.name;
        if statement.has_trailing_comment() && !report.has_problem_at(origin) {
            report.problem(
                origin,
                "the text from '#' on is read as arguments; a comment needs a line of its own",
            );
        }
        if command.acts == Acts::Nowhere {
            report.note(origin, format_args!("{name} has no effect. {}", command.doc.replace('`', "")));
        } else if !command.acts.includes(file.program) && !is_shared(&origin.file, file, all) {
            let home = if file.program == Program::Indexer { "search.htm" } else { "indexer.conf" };
            report.note(origin, format_args!("{name} has no effect here; it acts in {home}"));
        }
    }
    if file.program == Program::Indexer {
        check_servers(file, all, report);
    }
}

/// Whether the other program includes that file too.
fn is_shared(included: &Path, file: &Loaded, all: &[Loaded]) -> bool {
    let others = all.iter().filter(|other| other.program != file.program);
    let mut theirs = others.flat_map(|other| other.config.files.iter().chain([&other.path]));
    included
        .canonicalize()
        .is_ok_and(|it| theirs.any(|path| path.canonicalize().is_ok_and(|path| path == it)))
}

fn check_servers(file: &Loaded, all: &[Loaded], report: &mut Report) {
    let statements = &file.config.statements;
    let Some(last) = statements.iter().rposition(|it| it.command.is_server()) else {
        return report.note(
            &file.place(0),
            "nothing will be crawled; add a line such as Server https://www.example.org/",
        );
    };
    let starts = (0..last).filter(|&place| statements[place].command.name == "Archive");
    let in_archives = starts.flat_map(|start| below_last_server(&statements[start..=last]));
    for Statement { command, origin, .. } in in_archives.chain(&statements[last + 1..]) {
        let serves_searches = command.acts == Acts::Both && is_shared(&origin.file, file, all);
        // Down here, `Access` is either an error or a harmless return to `public`.
        if matches!(command.scope, Scope::Forward | Scope::Next)
            && !serves_searches
            && command.name != "Access"
        {
            let name = command.name;
            report.note(
                origin,
                format_args!("{name} has no effect, since it applies to the servers below it; move it up"),
            );
        }
    }
}

/// The end of the archive that `statements` start with, unless that includes a file or has their last server.
fn below_last_server(statements: &[Statement]) -> &[Statement] {
    let is_end = |it: &Statement| {
        it.origin.file != statements[0].origin.file
            || matches!(it.command.name, "Archive" | "EndArchive" | "Include")
    };
    let end =
        statements[1..].iter().position(is_end).filter(|&end| statements[end + 1].command.name != "Include");
    let own = &statements[1..=end.unwrap_or(0)];
    own.rsplit(|it| it.command.is_server()).next().unwrap_or_default()
}
