//! PDF and office files, which a child process reads.

use std::io::{Cursor, Write};
use std::process::Command;

use super::{crawl, rows, words};
use crate::support::{Scratch, Site, reply, succeeded};

const FOLDER: &str = "Server file://@DIR@/files/";

fn docx(paragraph: &str, times: usize) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("word/document.xml", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(format!("<w:p><w:t>{paragraph}</w:t></w:p>").repeat(times).as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_bad_file_costs_only_itself_and_its_reason_is_recorded() {
    let scratch = Scratch::new();
    scratch.write_bytes("files/a.docx", &docx("heron", 1));
    scratch.write_bytes("files/b.docx", &docx(&" ".repeat(1 << 20), 65));
    scratch.write("files/c.pdf", "%PDF-1.7 and nothing more");
    scratch.write("files/d.doc", r"{\rtf1 misnamed}");
    crawl(&scratch, FOLDER);

    assert_eq!(words(&scratch), ["heron", "misnamed"]);
    let reasons = rows(&scratch, "SELECT reason FROM url WHERE status = 415 ORDER BY url");
    assert!(matches!(&reasons[..], [b, c] if b.contains("unpacks") && c.contains("damaged")), "{reasons:?}");
}

#[test]
fn a_mime_line_overrides_a_built_in_parser() {
    let scratch = Scratch::new();
    scratch.write("files/a.rtf", r"{\rtf1 built}");
    crawl(&scratch, &format!("Mime application/rtf text/plain 'echo external'\n{FOLDER}"));
    assert_eq!(words(&scratch), ["external"]);
}

#[test]
fn an_attached_office_file_is_found() {
    let scratch = Scratch::new();
    let head =
        "Content-Type: application/octet-stream; name=plan.docx\nContent-Transfer-Encoding: binary\n\n";
    scratch.write_bytes("files/a.eml", &[head.as_bytes(), &docx("heron", 1)].concat());
    crawl(&scratch, FOLDER);
    assert_eq!(words(&scratch), ["docx", "heron", "plan"]);
}

#[test]
fn the_shipped_set_up_finds_downloads_of_a_vague_type() {
    let site = Site::start(|path, _| {
        let body = match path {
            "/" => {
                let links = "<a href=a.docx></a><a href=get?1></a><a href=get?2></a><a href=b.bin></a>";
                return reply(200, &["Content-Type: text/html"], links);
            }
            "/a.docx" => docx("heron", 1),
            "/get?1" => docx("otter", 1),
            "/get?2" => format!(r"{{\rtf1 {} weir}}", " ".repeat(1 << 20)).into_bytes(),
            _ => b"\0firmware".to_vec(),
        };
        reply(200, &["Content-Type: application/octet-stream"], body)
    });
    let scratch = Scratch::new();
    let shipped = include_str!("../../../etc/init/indexer.conf").lines();
    let shipped =
        shipped.filter(|line| !["DBAddr", "Server", "Include"].iter().any(|it| line.starts_with(it)));
    crawl(&scratch, &format!("{}\nServer {}/", shipped.collect::<Vec<_>>().join("\n"), site.url));
    let found = words(&scratch);
    let has = |word: &str| found.iter().any(|it| it == word);
    assert_eq!(["heron", "otter", "weir", "firmware"].map(has), [true, true, true, false]);
}

#[test]
#[ignore = "needs LibreOffice"]
fn every_format_that_libreoffice_saves_is_found_with_its_title() {
    let text = "<text:p>цапля Grüße</text:p>";
    let page =
        format!("<draw:page><draw:frame><draw:text-box>{text}</draw:text-box></draw:frame></draw:page>");
    let sheet = format!(
        "<table:table><table:table-row><table:table-cell>{text}</table:table-cell></table:table-row></table:table>"
    );
    let namespaces = [("office", "office"), ("text", "text"), ("table", "table"), ("draw", "drawing")]
        .map(|(prefix, name)| {
            format!(r#" xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#)
        })
        .concat();
    let (scratch, mut saved) = (Scratch::new(), 0);
    for (source, kind, body, formats) in [
        ("a.fodt", "text", text, &["docx", "doc", "odt", "rtf", "pdf"][..]),
        ("a.fods", "spreadsheet", &sheet, &["xlsx", "xls", "ods"]),
        ("a.fodp", "presentation", &page, &["pptx", "ppt", "odp"]),
    ] {
        let document = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?><office:document{namespaces} xmlns:dc="http://purl.org/dc/elements/1.1/"
            office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.{kind}">
            <office:meta><dc:title>Обзор</dc:title></office:meta>
            <office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"#
        );
        scratch.write(source, &document);
        for format in formats {
            let mut office = Command::new("soffice");
            office.arg(format!("-env:UserInstallation=file://{}/profile", scratch.dir().display()));
            office.args(["--headless", "--convert-to", format, "--outdir", "files", source]);
            succeeded(office.current_dir(scratch.dir()).output().expect("LibreOffice's soffice"));
            saved += 1;
        }
    }
    crawl(&scratch, FOLDER);
    scratch.write(
        "search.htm",
        "<!--variables\nDBAddr sqlite3://@DIR@/site.db/\n-->\n<!--res-->\n$(title)\n<!--/res-->\n",
    );
    assert_eq!(
        scratch.search("ps=20&q=%D1%86%D0%B0%D0%BF%D0%BB%D1%8F+gr%C3%BC%C3%9Fe"),
        vec!["Обзор"; saved]
    );
}
