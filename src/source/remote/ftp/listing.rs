//! The entries of a folder, from `MLSD`, or from `LIST` in the form of Unix or of Windows.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::source::remote::names::link_without_parameters as link;
use crate::source::remote::wire::lines;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    File,
    Folder,
    Link,
}

/// A symbolic link is taken for a file; if it is a folder, asking for it will tell.
pub fn links(text: &[u8], is_mlsd: bool, follow_symlinks: bool) -> Vec<String> {
    let entries = lines(text).filter_map(|line| if is_mlsd { by_facts(line) } else { by_columns(line) });
    let wanted = entries.filter(|(kind, _)| follow_symlinks || *kind != Kind::Link);
    wanted.filter_map(|(kind, name)| link(name, kind == Kind::Folder)).collect()
}

/// `type=file;size=3; NAME`. A server need give no type, or no facts at all: asking will tell then.
fn by_facts(line: &[u8]) -> Option<(Kind, &[u8])> {
    if let Some(name) = line.strip_prefix(b" ") {
        return Some((Kind::File, name));
    }
    let space = memchr::memmem::find(line, b"; ")?;
    let facts = line[..space].to_ascii_lowercase();
    let kind = facts.split(|&byte| byte == b';').find_map(|fact| fact.strip_prefix(b"type="));
    let kind = match kind.unwrap_or(b"file") {
        b"file" => Kind::File,
        b"dir" => Kind::Folder,
        other if other.starts_with(b"os.unix=slink") || other == b"os.unix=symlink" => Kind::Link,
        _ => return None,
    };
    Some((kind, &line[space + 2..]))
}

fn by_columns(line: &[u8]) -> Option<(Kind, &[u8])> {
    // Servers differ in the columns before the size, so the name is found by the date before it.
    static BEFORE_NAME: LazyLock<Regex> = LazyLock::new(|| {
        let month = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)";
        let day = format!(r"(?:{month} +\d\d?|\d\d? +{month}|\d{{4}}-\d\d-\d\d)");
        let unix = format!(r"[-dl]\S{{9,}} .*?\d +{day} +(?:\d\d?:\d\d|\d{{4}}) ");
        let windows = r"\d\d-\d\d-\d{2,4} +\d\d:\d\d ?(?:[AP]M)? +(?:<DIR>|[\d,]+) +";
        Regex::new(&format!("(?-u)^(?:{unix}|{windows})")).expect("a valid expression")
    });
    let (columns, name) = line.split_at(BEFORE_NAME.find(line)?.end());
    Some(match columns[0] {
        b'l' => (Kind::Link, &name[..memchr::memmem::find(name, b" -> ").unwrap_or(name.len())]),
        first if first == b'd' || columns.trim_ascii_end().ends_with(b"<DIR>") => (Kind::Folder, name),
        _ => (Kind::File, name),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn unix_and_windows_listings_give_their_names() {
        let listing = b"total 12\r\n\
            drwxr-xr-x    2 0        0            4096 Jan 02 13:00 ..\r\n\
            drwxr-xr-x+   2 ann      staff        4096 Jan  2  2019 old papers\r\n\
            -rw-r--r--    1 jan      10           2048 2 Mar 09:15 caf\xE9.txt\r\n\
            -rw-r--r-- 1 owner 7 2021-07-09 10:00 a\n\
            lrwxrwxrwx    1 0        0               3 Jan 02 13:00 new -> old papers\r\n\
            crw-rw-rw-    1 0        0          1,   3 Jan 02 13:00 null\r\n\
            07-09-21  10:00AM       <DIR>          My Files\r\n\
            07-09-2021  22:00             1,024 b.doc\r\n";
        let mut expected =
            vec!["./old%20papers/", "./caf%E9.txt", "./a", "./new", "./My%20Files/", "./b.doc"];
        assert_eq!(links(listing, false, true), expected);
        expected.remove(3);
        assert_eq!(links(listing, false, false), expected);
    }

    #[test]
    fn facts_are_read_in_any_case_and_order() {
        let listing = b"type=cdir; /pub\r\ntype=pdir; up\r\nSize=3;Type=File; a; b\r\n\
            type=dir;perm=el; c\r\ntype=OS.unix=slink:/old papers; d\r\n";
        assert_eq!(links(listing, true, false), ["./a%3B%20b", "./c/"]);
        assert_eq!(links(listing, true, true), ["./a%3B%20b", "./c/", "./d"]);
        assert_eq!(links(b"size=3; a\r\n b; c\r\n  d\r\n", true, false), ["./a", "./b%3B%20c", "./%20d"]);
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_name_may_look_like_columns(name in "( |1|Jan 02 13:00 |<DIR>|; |type=dir| -> |é){1,6}") {
            let expected = Vec::from_iter(link(name.as_bytes(), false));
            for (columns, is_mlsd) in [("-rw-r--r-- 1 0 0 12 Feb 03  2020", false), ("type=file;", true)] {
                prop_assert_eq!(&links(format!("{columns} {name}\r\n").as_bytes(), is_mlsd, false), &expected);
            }
        }
    }
}
