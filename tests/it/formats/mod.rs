//! Documents of each format, from a crawl to what is stored and found.

mod office;

use crate::support::{Scratch, Site, reply, wait_until};

const DATABASE: &str = "DBAddr sqlite3://@DIR@/site.db/?dbmode=single";

/// Crawls with these commands.
fn crawl(scratch: &Scratch, commands: &str) {
    scratch.write("indexer.conf", &format!("{DATABASE}\n{commands}"));
    scratch.indexer(&["-am"]);
}

fn rows(scratch: &Scratch, query: &str) -> Vec<String> {
    let output = scratch.indexer(&["-v2", &format!("--exec={query}")]);
    output.lines().skip(1).map(|row| row.replace('\t', " ")).collect()
}

fn words(scratch: &Scratch) -> Vec<String> {
    rows(scratch, "SELECT DISTINCT word FROM dict ORDER BY word")
}

#[test]
fn a_folder_of_mixed_files_needs_no_add_type() {
    let scratch = Scratch::new();
    scratch.write_bytes("files/a.HTM", b"<meta charset=latin1><p>caf\xE9");
    scratch.write_bytes("files/b.txt", b"\xFF\xFEd\0a\0m\0\r\0\n\0");
    scratch.write("files/c.xml", "<list><item>lock</item></list>");
    scratch.write("files/d.eml", "Subject: weir\r\nContent-Transfer-Encoding: base64\r\n\r\nc2x1aWNl\r\n");
    scratch.write("files/e.mp3", &format!("TAG{:<94}{:\0<31}", "ford", ""));
    scratch.write("files/f.bin", "unread");
    crawl(
        &scratch,
        "Section body 1 99\nSection msg.subject 2 99\nSection MP3.Song 3 99\nServer file://@DIR@/files/",
    );

    assert_eq!(words(&scratch), ["café", "dam", "ford", "lock", "sluice", "weir"]);
    assert_eq!(rows(&scratch, "SELECT status FROM url WHERE url LIKE '%.bin'"), ["415"]);
}

#[test]
fn selectors_choose_the_text_and_every_link_is_followed() {
    let site = Site::start(|path, _| {
        let page = match path {
            "/" => "<p><a href=a>outside</a><div id=text>inside <p class=ad><a href=b>advert</a></div>",
            "/a" => "alder",
            _ => "birch",
        };
        reply(200, &["Content-Type: text/html"], page)
    });
    let scratch = Scratch::new();
    crawl(&scratch, &format!("ContentSelector #text\nIgnoreSelector .ad\nServer {}/", site.url));
    assert_eq!(words(&scratch), ["alder", "birch", "inside"]);
}

#[test]
fn a_parser_that_hangs_is_killed_with_its_children_and_the_text_stays() {
    let scratch = Scratch::new();
    scratch.write("files/a.note", "reed");
    let commands = |parser: &str| {
        format!(
            "AddType text/x-note *.note\nMime text/x-note text/plain '{parser}'\nServer file://@DIR@/files/a.note"
        )
    };
    crawl(&scratch, &commands("cat"));
    let hang = commands("sleep 600 & echo $! > @DIR@/child; wait");
    crawl(&scratch, &format!("ParserTimeOut 2\n{hang}"));

    assert_eq!(rows(&scratch, "SELECT status FROM url"), ["504"]);
    assert_eq!(words(&scratch), ["reed"]);
    let child = std::fs::read_to_string(scratch.dir().join("child")).unwrap();
    // A process that has ended has no command line, even before it is reaped.
    let command_line = || std::fs::read(format!("/proc/{}/cmdline", child.trim())).unwrap_or_default();
    wait_until("the parser's child to end", || command_line().is_empty());
}

#[test]
fn a_file_name_reaches_a_parser_as_text() {
    let scratch = Scratch::new();
    scratch.write("files/$(touch${IFS}ran);'.note", "reed");
    crawl(
        &scratch,
        "AddType text/x-note *.note\nMime text/x-note text/plain \"cat; echo ${URL} '${URL}' > @DIR@/seen\"\n\
         Server file://@DIR@/files/",
    );
    let url = &rows(&scratch, "SELECT url FROM url WHERE url LIKE '%.note'")[0];
    assert_eq!(std::fs::read_to_string(scratch.dir().join("seen")).unwrap(), format!("{url} {url}\n"));
    assert!(!scratch.dir().join("ran").exists());
}
