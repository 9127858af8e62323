//! Names of charsets.

use encoding_rs::Encoding;

/// A charset, with its name as the operator wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Charset {
    pub name: String,
    pub encoding: &'static Encoding,
}

/// Spellings that browsers don't know, in lower case and without punctuation.
const SPELLINGS: &[(&str, &str)] = &[
    ("usascii", "us-ascii"),
    ("koi8r", "koi8-r"),
    ("koi8u", "koi8-u"),
    ("latin7", "iso-8859-13"),
    ("latin8", "iso-8859-14"),
    ("latin9", "iso-8859-15"),
    ("latin10", "iso-8859-16"),
    ("iso885916", "iso-8859-16"),
    ("utf8mb4", "utf-8"),
    ("cp874", "windows-874"),
    ("tis620", "windows-874"),
    ("cp932", "shift_jis"),
    ("shiftjis", "shift_jis"),
    ("eucjp", "euc-jp"),
    ("ujis", "euc-jp"),
    ("cp936", "gbk"),
    ("euccn", "gbk"),
    ("cp949", "euc-kr"),
    ("euckr", "euc-kr"),
    ("cp950", "big5"),
    ("bigfive", "big5"),
    ("macroman", "macintosh"),
    ("maccyrillic", "x-mac-cyrillic"),
];

/// The charset of a label: one that browsers know, or a usual other spelling of it.
pub fn charset(label: &str) -> Option<&'static Encoding> {
    let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    known(label).or_else(|| {
        let bare = label.to_ascii_lowercase().replace(['-', '_', ' '], "");
        if let Some((_, name)) = SPELLINGS.iter().find(|(spelling, _)| *spelling == bare) {
            return known(name);
        }
        let code_page = ["windows", "win", "ms"].iter().find_map(|prefix| bare.strip_prefix(prefix));
        known(&bare).or_else(|| known(&format!("cp{}", code_page?)))
    })
}

#[cfg(test)]
mod tests {
    use super::{SPELLINGS, charset};

    #[test]
    fn usual_spellings_are_known() {
        let name = |label| charset(label).map(|encoding| encoding.name());
        for label in ["cp1251", "CP-1251", "Windows1251", "win-1251", "windows-1251"] {
            assert_eq!(name(label), Some("windows-1251"), "{label}");
        }
        assert_eq!(name("koi8r"), Some("KOI8-R"));
        assert_eq!(name("Latin-2"), Some("ISO-8859-2"));
        assert_eq!(name("utf8"), Some("UTF-8"));
        assert_eq!(name("klingon"), None);
        assert!(SPELLINGS.iter().all(|(spelling, _)| charset(spelling).is_some()));
    }
}
