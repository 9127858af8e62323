//! From a URL to the names that a server knows, and from its listings back to links.

use percent_encoding::percent_decode_str;

use crate::source::Failure;
use crate::url::{Url, escape_name};

/// The decoded parts of a URL's path.
pub fn names(url: &Url) -> Result<Vec<Vec<u8>>, Failure> {
    names_in(url, url.path())
}

/// The same, of a `path` that is the URL's without its parameters.
pub fn names_in(url: &Url, path: &str) -> Result<Vec<Vec<u8>>, Failure> {
    let parts = path.split('/').filter(|part| !part.is_empty());
    let names: Vec<Vec<u8>> = parts.map(|part| percent_decode_str(part).collect()).collect();
    if !names.iter().all(|name| is_safe(name)) {
        return Err(Failure::new(403, "its path hides a line end or a .. behind escapes"));
    }
    if url.query().is_some() {
        return Err(Failure::new(404, "it has a query; write a ? in a name as %3F"));
    }
    Ok(names)
}

/// The path of a file or folder, with no slash at either end.
pub fn file_path(url: &Url) -> Result<Vec<u8>, Failure> {
    let names = names(url)?;
    if names.iter().flatten().any(is_separator) {
        return Err(Failure::new(403, "its path hides a slash behind an escape"));
    }
    Ok(names.join(&b'/'))
}

/// A relative link to an entry of a listing, unless it is one that may not be asked for.
pub fn link(name: &[u8], is_folder: bool) -> Option<String> {
    let ending = if is_folder { "/" } else { "" };
    (!matches!(name, b"" | b".") && is_safe(name)).then(|| escape_name(name) + ending)
}

/// The same, for a scheme in which `;` starts a parameter.
pub fn link_without_parameters(name: &[u8], is_folder: bool) -> Option<String> {
    link(name, is_folder).map(|link| link.replace(';', "%3B"))
}

/// Splits `REST;NAME=VALUE` at the end of a path. The name may be in any case.
pub fn parameter<'p>(path: &'p str, name: &str) -> Option<(&'p str, &'p str)> {
    let (rest, last) = path.rsplit_once(';')?;
    let (found, value) = last.split_once('=')?;
    found.eq_ignore_ascii_case(name).then_some((rest, value))
}

pub fn has_line_end(text: &[u8]) -> bool {
    memchr::memchr3(b'\r', b'\n', 0, text).is_some()
}

fn is_safe(name: &[u8]) -> bool {
    !has_line_end(name) && name.split(is_separator).all(|part| part != b"..")
}

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b'/' | b'\\')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn escapes_hide_neither_a_command_nor_a_way_out() {
        for path in ["a%0D%0ADELE%20b", "a%00", "pub/..%2Fetc", "pub/%2e%2e%5Cetc", "a%2Fb"] {
            let url = Url::parse(&format!("ftp://h/{path}")).unwrap();
            assert_eq!(file_path(&url).unwrap_err().status, 403, "{path}");
        }
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_listed_name_leads_to_itself_within_its_folder(
            name in prop::collection::vec(prop::sample::select(&b"./\\%2e?#:; \t\r\xFFa"[..]), 0..6),
            is_folder: bool,
        ) {
            if let Some(link) = link(&name, is_folder) {
                let url = Url::parse("ftp://h/pub/").unwrap().join(&link).unwrap();
                prop_assert_eq!(names(&url).unwrap(), [b"pub".to_vec(), name]);
            }
        }
    }
}
