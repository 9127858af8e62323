//! Programs that the configuration names and that aren't installed.

use std::process::Command;

use super::{Loaded, Report};
use crate::config::{Fillable, Piece};

pub(super) fn check(indexer: &Loaded, report: &mut Report) {
    let config = &indexer.config;
    let parsers = config.parsers.iter().filter_map(|mime| Some((mime.command.as_ref()?, &mime.origin)));
    let alias_program = config.indexer.alias_program.as_ref().zip(indexer.line_of("AliasProg"));
    for (command_line, origin) in parsers.chain(alias_program) {
        if let Some(program) = first_program(command_line).filter(|program| !shell_finds(program)) {
            report.problem(
                origin,
                format!("there is no program {program}; install it, or give its whole path"),
            );
        }
    }
}

/// The first word of a command line, unless the shell would make something else of it.
fn first_program(command_line: &Fillable) -> Option<&str> {
    let [Piece::Text(text), places @ ..] = command_line.pieces() else { return None };
    let (word, _) = text.trim_start().split_once([' ', '\t']).or(places.is_empty().then_some((text, "")))?;
    Some(word).filter(|word| word.chars().all(|c| c.is_alphanumeric() || "/._+-".contains(c)))
}

fn shell_finds(program: &str) -> bool {
    let answer = Command::new("/bin/sh").args(["-c", "command -v -- \"$1\"", "sh", program]).output();
    answer.is_ok_and(|answer| answer.status.success())
}
