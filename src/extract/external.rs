//! The external parsers of `Mime` lines.

use std::fs::File;
use std::io::{self, Write};

use tempfile::TempPath;

use super::variables::Variables;
use crate::config::{Fillable, IndexerSettings, Piece};
use crate::shell::{self, Limits, Output};

/// What a parser that writes to `$2` may print besides.
const MOST_CHATTER: usize = 16 << 20;

/// Runs a parser's command line on `input`.
pub(super) fn run(
    line: &Fillable,
    input: &[u8],
    variables: &Variables,
    settings: &IndexerSettings,
) -> Result<Output, shell::Error> {
    let input_file = line.has_number(1).then(|| private_file(input)).transpose()?;
    let output_file = line.has_number(2).then(|| private_file(b"")).transpose()?;
    let mut command = shell::command(line, |piece| {
        let value = match piece {
            Piece::Variable(name) => variables.get(name),
            Piece::Number(1) => input_file.as_ref().and_then(|path| path.to_str()),
            _ => output_file.as_ref().and_then(|path| path.to_str()),
        };
        value.unwrap_or_default()
    });
    command.env("UDM_URL", variables.get("URL").unwrap_or_default());

    let output = if output_file.is_some() { MOST_CHATTER } else { settings.max_doc_size };
    let limits = Limits { time: settings.parser_timeout, output };
    let printed = shell::run(&mut command, if input_file.is_some() { b"" } else { input }, limits)?;
    let Some(path) = output_file else { return Ok(printed) };
    let written = Output::read(File::open(&path)?, settings.max_doc_size)?;
    Ok(Output { truncated: written.truncated || printed.truncated, ..written })
}

/// A file that only this user can read, removed when its path is dropped.
fn private_file(bytes: &[u8]) -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new().prefix("poisk-").tempfile()?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path())
}
