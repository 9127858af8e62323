//! Documents within `MaxDocSize` that are deep, wide or repetitive.

use std::io::{Cursor, Write};

use super::Crawled;
use crate::support::Scratch;

const MANY: usize = 60_000;

fn numbered(piece: impl Fn(usize) -> String) -> String {
    (0..MANY).map(piece).collect()
}

fn open_document(part: &str, xml: &str, times: usize) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml, times) in [("content.xml", "<p>reed</p>", 1), (part, xml, times)] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        (0..times).for_each(|_| archive.write_all(xml.as_bytes()).unwrap());
    }
    archive.finish().unwrap().into_inner()
}

fn crawl(scratch: Scratch) -> Crawled {
    let commands = "DropMenus yes\nIndexLinkText yes\nSplitIdentifiers yes\nServer file://@DIR@/site/";
    Crawled::within(scratch, commands)
}

#[test]
fn work_grows_no_faster_than_a_document() {
    let attached = "--b\nContent-Type: text/plain; name=a.txt\n\nx\n";
    let documents = [
        ("menus.html", "<div class=menu>".repeat(300) + &"<ul><li><a href=#a>b</a></ul>".repeat(MANY / 4)),
        ("headings.html", numbered(|number| format!("<h1 id=a{number}>a</h1>"))),
        ("links.html", numbered(|number| format!("<a href=menus.html>a{number}</a>"))),
        ("names.html", numbered(|number| format!("<meta name=a{number} content=b>"))),
        ("word.txt", "aB_".repeat(MANY)),
        ("accents.txt", "\u{301}\u{316}".repeat(MANY)),
        ("deep.xml", "<a>b".repeat(MANY)),
        ("quotes.md", ">".repeat(MANY)),
        ("brackets.md", "[a](*b_ ".repeat(MANY)),
        (
            "parts.eml",
            format!("Content-Type: multipart/mixed; boundary=b\n\n{}--b\n\n", attached.repeat(MANY / 4)),
        ),
        ("groups.rtf", format!("{{\\rtf {}", "{".repeat(MANY))),
        (
            "styles.rtf",
            format!(
                "{{\\rtf{{\\stylesheet{}}}\\s-1 {}",
                numbered(|it| format!("{{\\s{it} title;}}")),
                "a\\par ".repeat(MANY)
            ),
        ),
    ];
    let scratch = Scratch::new();
    for (name, start) in &documents {
        scratch.write(&format!("site/{name}"), &format!("{start} reed"));
    }
    scratch.write_bytes("site/keywords.odt", &open_document("meta.xml", "<keyword>abc</keyword>", MANY));
    let crawled = crawl(scratch);
    assert_eq!(crawled.sql("SELECT url, reason FROM url WHERE status <> 200"), [""; 0]);
    assert_eq!(crawled.finds("reed"), documents.len() + 1, "{:?}", crawled.scratch.search("q=reed&ps=99"));
}

#[test]
fn a_file_that_is_too_large_or_unpacks_too_far_says_so() {
    let scratch = Scratch::new();
    scratch.write_bytes("site/bomb.odt", &open_document("meta.xml", &" ".repeat(1 << 20), 65));
    scratch.write("site/large.rtf", &format!("{{\\rtf {}}}", " ".repeat(3 << 20)));
    scratch.write("site/large.txt", &format!("reed {} sedge", " ".repeat(3 << 20)));
    let crawled = crawl(scratch);
    assert!(crawled.outcome("bomb.odt").contains("unpacks to far more"), "{}", crawled.outcome("bomb.odt"));
    assert!(crawled.outcome("large.rtf").contains("MaxDocSize"), "{}", crawled.outcome("large.rtf"));
    assert_eq!(
        (crawled.outcome("large.txt"), crawled.finds("reed"), crawled.finds("sedge")),
        ("206".into(), 1, 0)
    );
}
