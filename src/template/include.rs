//! Which addresses `INCLUDE` may fetch.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::{Charset, Trust, Value};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The address that `content` stands for, if outside text can't steer it to another host or folder.
pub(super) fn address(content: &Value, charset: Charset) -> Option<String> {
    let mut address = String::new();
    for (text, trust) in content.pieces() {
        match trust {
            Trust::Operator => address.push_str(text),
            _ if !is_past_host(&address) => return None,
            Trust::Link => address.push_str(&text.replace("&amp;", "&")),
            Trust::Percent => address.push_str(text),
            _ => address.extend(percent_encode(&charset.encode(text), RESERVED)),
        }
    }
    let path = address.split(['?', '#']).next()?;
    let climbs = path.split('/').any(|part| part.to_ascii_lowercase().replace("%2e", ".") == "..");
    (!climbs || content.overall_trust() == Trust::Operator).then_some(address)
}

fn is_past_host(address: &str) -> bool {
    address.split_once("://").is_some_and(|(scheme, rest)| {
        let is_web = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
        // Further slashes before the host count for nothing.
        is_web && rest.trim_start_matches(['/', '\\']).contains(['/', '?', '#'])
    })
}
