//! Values as the parts of an `htdb:` path.

use encoding_rs::Encoding;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Goes before a key that a path would lose, and before one that starts with it.
const GUARD: char = '~';

/// Links are escaped as UTF-8. Bytes that aren't come from a site's own URLs, and are read in `encoding`.
pub fn parts(path: &str, encoding: &'static Encoding) -> Vec<String> {
    let decode = |part: &str| {
        // No SQL text can hold a NUL, so it stands as the replacement character.
        String::from_utf8(percent_decode_str(&part.replace('+', " ").replace("%00", "\u{FFFD}")).collect())
            .unwrap_or_else(|other| encoding.decode_without_bom_handling(other.as_bytes()).0.into_owned())
    };
    path.split('/').skip(1).map(decode).collect()
}

/// The link from a list to the row with this key.
pub fn link(key: &[String]) -> String {
    let part = |value: &String| {
        let escaped = utf8_percent_encode(value, ESCAPED);
        let is_guarded = matches!(value.as_str(), "" | "." | "..") || value.starts_with(GUARD);
        if is_guarded { format!("{GUARD}{escaped}") } else { escaped.to_string() }
    };
    key.iter().map(part).collect::<Vec<_>>().join("/")
}

/// The key of so many columns that a path ends in.
pub fn key(mut parts: Vec<String>, columns: usize) -> Vec<String> {
    parts.drain(..parts.len().saturating_sub(columns));
    for part in parts.iter_mut().filter(|part| part.starts_with(GUARD)) {
        part.remove(0);
    }
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::url::Url;

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn any_key_comes_back_from_its_url(key in prop::collection::vec(r"[a~./%+:?#; 0é\\\n]{0,3}", 1..3)) {
            let url = Url::parse("htdb:/t/").unwrap().join(&super::link(&key)).unwrap();
            prop_assert_eq!(super::key(super::parts(url.path(), encoding_rs::UTF_8), key.len()), key);
        }
    }
}
