//! Which file is a request's template.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use percent_encoding::percent_decode;

use super::{Environment, LoadError, QueryString};

pub(super) struct Choice {
    pub path: PathBuf,
    /// The name came from the request, so it may be that of any file in the folder.
    pub by_visitor: bool,
}

impl Choice {
    pub fn of(environment: Environment, query_string: QueryString) -> Result<Self, LoadError> {
        if let Some(path) = named_by_operator(environment) {
            return Ok(Self::by_operator(path));
        }
        let (name, stays_in_folder) =
            if let Some(info) = environment.get("PATH_INFO").filter(|info| **info != *b"/") {
                let name: Vec<u8> = info.iter().copied().skip_while(|byte| *byte == b'/').collect();
                let climbs = name.split(|byte| b"/\\".contains(byte)).any(|part| part == b"..");
                (name, !climbs)
            } else if let Some(name) = query_string.bytes_of("tmplt").filter(|name| !name.is_empty()) {
                let is_bare = !name.starts_with(b".") && !name.iter().any(|byte| b"/\\".contains(byte));
                (name, is_bare)
            } else {
                return Ok(Self::by_operator(
                    environment.conf_dir().join(after_program(&environment.own_address())),
                ));
            };
        let choice = Self { path: environment.conf_dir().join(path(&name)), by_visitor: true };
        if stays_in_folder && !holds_outside_text(&name) {
            Ok(choice)
        } else {
            Err(LoadError::missing(&choice))
        }
    }

    fn by_operator(path: PathBuf) -> Self {
        Self { path, by_visitor: false }
    }
}

/// Poisk's own files of other people's text may lie in the folder: mirrored pages, queries to be
/// tracked, the index. A template can read files and run SQL, so none of them may pass for one.
fn holds_outside_text(name: &[u8]) -> bool {
    let endings: [&[u8]; 4] = [b".body", b".header", b".spool", b".index"];
    name.to_ascii_lowercase()
        .split(|byte| *byte == b'/')
        .any(|part| endings.iter().any(|it| part.ends_with(it)))
}

fn named_by_operator(environment: Environment) -> Option<PathBuf> {
    let encoded = || Some(path(&percent_decode(&environment.get("UDMSEARCH_TEMPLATE")?).collect::<Vec<_>>()));
    // nginx sends the other two with any request; only Apache's `Action` names a handler.
    let handled = || {
        environment.get("REDIRECT_HANDLER").and(environment.get("REDIRECT_STATUS"))?;
        Some(path(&environment.get("PATH_TRANSLATED")?))
    };
    environment.0.template.clone().or_else(encoded).or_else(handled)
}

/// The template that is named after the program: `find.de.cgi` reads `find.de.htm`.
fn after_program(own_address: &[u8]) -> PathBuf {
    let program = own_address.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    let stem = [b".cgi", b".exe", b"-cgi"]
        .iter()
        .find_map(|ending| program.strip_suffix(*ending))
        .unwrap_or(program);
    path(&[if stem.is_empty() { b"search" } else { stem }, b".htm"].concat())
}

fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
