//! Choosing, loading and reloading a template, and the headers of its page.

use std::time::Duration;

use super::*;

fn top(text: &str) -> String {
    format!("<!--top-->\n{text}\n<!--/top-->\n")
}

#[test]
fn the_request_picks_the_template() {
    let (scratch, pages) = (Scratch::new(), Pages::new());
    for name in ["search.htm", "find.de.htm", "feeds/a.xml", "b.htm", "c d.htm"] {
        scratch.write(name, &top(&format!("{name} $(self)")));
    }
    let (plain, encoded) =
        (format!("{}/b.htm", scratch.dir().display()), format!("{}/c%20d.htm", scratch.dir().display()));
    for (variables, expected) in [
        (&[][..], "search.htm search.cgi"),
        (&[("REQUEST_URI", "/?q=")], "search.htm /"),
        (&[("REQUEST_URI", "//elsewhere/find.de.exe")], "find.de.htm /elsewhere/find.de.exe"),
        (
            &[("SCRIPT_NAME", "/s.cgi"), ("PATH_INFO", "/feeds/a.xml"), ("QUERY_STRING", "tmplt=b.htm")],
            "feeds/a.xml /s.cgi/feeds/a.xml",
        ),
        (&[("QUERY_STRING", "TMPLT=c+d.htm"), ("UDMSEARCH_SELF", "/x?y")], "c d.htm /x"),
        (&[("UDMSEARCH_TEMPLATE", &encoded), ("PATH_INFO", "/b.htm")], "c d.htm search.cgi"),
        (&[("REDIRECT_STATUS", "200"), ("PATH_TRANSLATED", &plain)], "search.htm search.cgi"),
        (
            &[("REDIRECT_STATUS", "200"), ("PATH_TRANSLATED", &plain), ("REDIRECT_HANDLER", "h")],
            "b.htm search.cgi",
        ),
    ] {
        assert_eq!(text(&ask(&pages, &scratch, variables)), expected);
    }
}

#[test]
fn a_visitor_reaches_only_templates_in_the_folder() {
    let (scratch, pages) = (Scratch::new(), Pages::new());
    scratch.write("sub/a.htm", &top("a"));
    scratch.write(".hidden", &top("hidden"));
    scratch.write("indexer.conf", "Server http://h/");
    scratch.write("site.db", &format!("SQLite format 3\0\n{}", top("crawled")));
    scratch.write("huge.htm", &top(&"x".repeat(1 << 20)));
    let names = ["sub/a.htm", ".hidden", "indexer.conf", "site.db", "huge.htm", "sub", "absent%0A%00"];
    let mut requests = names.map(|name| ("QUERY_STRING", format!("tmplt={name}"))).to_vec();
    for crawled in ["mirror/http/h/a.html.body", "a.header", "site.db.spool/1"] {
        scratch.write(crawled, &top("crawled"));
        requests.push(("PATH_INFO", format!("/{crawled}")));
    }
    requests.extend(
        ["/sub/../sub/a.htm".into(), format!("/{}/sub/a.htm", scratch.dir().display())]
            .map(|path| ("PATH_INFO", path)),
    );
    for (name, value) in requests {
        let response = ask(&pages, &scratch, &[(name, &value)]);
        let line = text(&response);
        assert_eq!(response.status, 404, "{value}");
        assert!(line.starts_with("Unable to open template '") && !line.contains(['/', '\n']), "{line}");
    }
}

#[test]
fn a_template_that_cannot_be_loaded_gives_one_line_and_a_500() {
    let (scratch, pages) = (Scratch::new(), Pages::new());
    let missing = ask(&pages, &scratch, &[]);
    assert_eq!(
        (missing.status, &*text(&missing)),
        (500, "Unable to open template 'search.htm': No such file or directory")
    );
    template(&scratch, "Flavour mint", &[("top", "never")]);
    let unknown = ask(&pages, &scratch, &[]);
    assert_eq!((unknown.status, &*unknown.headers[0].1), (500, "text/plain; charset=UTF-8"));
    assert!(text(&unknown).starts_with("Unknown command: Flavour"), "{}", text(&unknown));
    scratch.write("words.syn", "brook stream");
    template(&scratch, "Synonym words.syn", &[("top", "never")]);
    assert!(text(&ask(&pages, &scratch, &[])).starts_with("words.syn:1: "));
}

#[test]
fn a_server_notices_edits_and_another_environment() {
    let (scratch, pages) = (Scratch::new(), Pages::new());
    let page = |site| text(&ask(&pages, &scratch, &[("SITE", site)]));
    // Only a file that has stood for a moment is kept at all.
    let settle = || std::thread::sleep(Duration::from_millis(50));
    scratch.write("more.conf", "ReplaceVar owner ann");
    template(&scratch, "Include more.conf\nImportEnv SITE", &[("top", "1 $(owner) $(site)")]);
    settle();
    assert_eq!([page("a"), page("b"), page("a")], ["1 ann a", "1 ann b", "1 ann a"]);
    scratch.write("more.conf", "ReplaceVar owner bob");
    settle();
    assert_eq!(page("a"), "1 bob a");
    for edit in ["2", "3", "4"] {
        template(&scratch, "", &[("top", edit)]);
        assert_eq!(page("a"), edit);
    }
}

#[test]
fn the_header_follows_the_commands() {
    let (scratch, pages) = (Scratch::new(), Pages::new());
    for (commands, expected) in [
        ("", Some("text/html; charset=UTF-8")),
        ("BrowserCharset Cp1251\nResultContentType text/xml", Some("text/xml; charset=Cp1251")),
        ("ResultContentType \"text/xml; Charset=utf-8\"", Some("text/xml; Charset=utf-8")),
        ("ResultContentType NONE", None),
    ] {
        template(&scratch, commands, &[]);
        let headers = ask(&pages, &scratch, &[]).headers;
        assert_eq!(headers.first().map(|header| &*header.1), expected);
        assert_eq!(headers.contains(&("X-Content-Type-Options", "nosniff".into())), expected.is_some());
    }
}

#[test]
fn a_template_that_is_not_utf8_is_latin1() {
    let (scratch, pages) = (Scratch::new(), Pages::new());
    scratch.write_bytes("search.htm", b"<!--top-->\n\xA9 $(v) $(ENV.HTTP_X)");
    let response = ask(&pages, &scratch, &[("QUERY_STRING", "v=%E9"), ("HTTP_X", "x")]);
    assert_eq!(
        (&*response.headers[0].1, &*response.body),
        ("text/html; charset=ISO-8859-1", &b"\xA9 \xE9 x"[..])
    );
}

#[test]
fn the_operator_block_can_pick_the_charset() {
    let (scratch, pages) = (Scratch::new(), Pages::new());
    let block = "<!IF NAME=in CONTENT=koi><!SET NAME=BrowserCharset CONTENT=koi8-r><!ENDIF>";
    template(&scratch, "", &[("variables", block), ("top", "<!STRPCASE NAME=v CONTENT=$(v)>$(v)")]);
    let response = ask(&pages, &scratch, &[("QUERY_STRING", "in=koi&v=%C3")]);
    assert_eq!((&*response.headers[0].1, &*response.body), ("text/html; charset=koi8-r", &b"\xE3\n"[..]));
}

#[test]
fn the_operator_is_stronger_than_the_request_but_the_wf_command_is_a_default() {
    let (scratch, pages) = (Scratch::new(), Pages::new());
    let sections = [
        ("variables", "<!SET NAME=a CONTENT=block>"),
        ("top", "$(a) $(b) $(query.b) $(wf) $(total) $(HlBeg)|$(c)"),
    ];
    template(
        &scratch,
        "ReplaceVar a command\nReplaceVar b command\nwf 12\nReplaceVar c \"<i>$(ENV.HTTP_X)\"",
        &sections,
    );
    let page = |query| text(&ask(&pages, &scratch, &[("QUERY_STRING", query), ("HTTP_X", "<")]));
    assert_eq!(page("a=1&b=2&wf=3&total=4&HlBeg=5"), "block command 2 3 0 |<i>&lt;");
    assert_eq!(page("wf="), "block command  12 0 |<i>&lt;");
}

#[test]
fn a_failed_search_prints_the_error_section_with_its_status() {
    let scratch = Scratch::new();
    template(
        &scratch,
        "",
        &[("top", "top"), ("error", "<!IFNOT NAME=E>failed<!ENDIF>"), ("noquery", "ask"), ("bottom", "end")],
    );
    assert_eq!(scratch.search("q=reed"), ["top", "failed", "end"]);
    assert!(scratch.cgi("q=reed").0.contains("Status: 503"));
    assert_eq!(scratch.search("q=%3F"), ["top", "ask", "end"]);
}
