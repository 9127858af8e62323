//! Reads a `StopwordFile`.

use std::path::Path;

use encoding_rs::UTF_8;

use super::syntax::lines;
use super::value::Value;
use super::{BadValue, Problem};

/// The words of one language in a `StopwordFile`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StopwordList {
    /// Empty if the file names none.
    pub language: String,
    pub words: Vec<String>,
}

/// One list for each `Language:` line of the file.
pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<StopwordList>, Problem> {
    let (mut lists, mut list) = (Vec::new(), StopwordList::default());
    let (mut encoding, mut text) = (UTF_8, UTF_8.decode(bytes).0);
    // The header is ASCII, so it can be read before its charset is known.
    let label = lines(&text).find_map(|line| header(line, "Charset"));
    if let Some(label) = label {
        encoding = Value::read(label)?;
        text = encoding.decode(bytes).0;
    }
    for (number, line) in (1..).zip(lines(&text).map(str::trim)) {
        if line.is_empty() || line.starts_with('#') || header(line, "Charset").is_some() {
            continue;
        }
        if line.contains(char::REPLACEMENT_CHARACTER) {
            let (path, charset) = (path.display(), encoding.name());
            return Err(
                BadValue(format!("{path}:{number} is not in {charset}; correct its Charset: line")).into()
            );
        }
        match header(line, "Language") {
            Some(language) => {
                lists.push(std::mem::replace(
                    &mut list,
                    StopwordList { language: language.into(), words: Vec::new() },
                ));
            }
            None => list.words.push(line.into()),
        }
    }
    lists.push(list);
    lists.retain(|list| !list.words.is_empty());
    Ok(lists)
}

fn header<'l>(line: &'l str, name: &str) -> Option<&'l str> {
    line.split_once(':')
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case(name))
        .map(|(_, value)| value.trim())
}
