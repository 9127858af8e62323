use std::io::Read;

use encoding_rs::{KOI8_R, WINDOWS_1251};
use id3::{TagLike, Version};

use super::{reply, try_extract, typed};
use crate::extract::mp3;
use crate::source::{Body, Reply};

#[test]
fn the_type_is_the_headers_else_add_types_else_the_extensions() {
    let type_of = |commands: &str, path, header| {
        let extracted =
            try_extract(&format!("AddType text/css *.htm *.cgi?*\n{commands}"), path, &reply(header, ""));
        extracted.map(|it| it.content.media_type).map_err(|error| error.status())
    };
    assert_eq!(type_of("", "/a.htm", "Text/Plain ; x=y").as_deref(), Ok("text/plain"));
    assert_eq!(type_of("UseRemoteContentType no", "/a.htm", "text/plain").as_deref(), Ok("text/css"));
    assert_eq!(type_of("UseRemoteContentType no", "/a.html", "text/plain").as_deref(), Ok("text/plain"));
    assert_eq!(type_of("", "/a.cgi?b", "").as_deref(), Ok("text/css"));
    assert_eq!(type_of("", "/a.b.TXT?c.xml", "").as_deref(), Ok("text/plain"));
    assert_eq!(type_of("", "/folder/", "").as_deref(), Ok("text/html"));
    assert_eq!([type_of("", "/a.html.bak", ""), type_of("", "/", "image/png")], [Err(415), Err(415)]);
}

#[test]
fn add_encoding_unpacks_a_file_within_max_doc_size() {
    let mut packed = Vec::new();
    flate2::bufread::GzEncoder::new("цапля".as_bytes(), Default::default()).read_to_end(&mut packed).unwrap();
    let extracted =
        try_extract("AddEncoding gzip *.gz\nMaxDocSize 5", "/a.txt.gz", &reply("", packed)).unwrap();
    assert!(extracted.text("body").starts_with("ца") && extracted.truncated && !extracted.undecodable);
}

#[test]
fn each_statement_of_the_charset_beats_the_later_ones() {
    let body = |commands, content_type, prefix: &str| {
        let source = format!("{prefix}цапля");
        typed(commands, content_type, WINDOWS_1251.encode(&source).0).text("body").to_owned()
    };
    for (commands, content_type, prefix) in [
        ("Mime text/x-a text/html;cp1251", "text/x-a; charset=koi8-r", ""),
        ("", "text/html;Charset=\"CP1251\"", "<meta charset=koi8-r>"),
        (
            "RemoteCharset koi8-r",
            "text/html; charset=none",
            "<!--<meta charset=utf-8>--><META CHARSET=cp1251>",
        ),
        (
            "",
            "text/html",
            "<script>'<meta charset=utf-8>'</script><meta content='text/html; charset = windows-1251' http-equiv=content-type>",
        ),
        ("", "application/rss+xml", "<?xml version='1.0' encoding='windows-1251'?><a>"),
        ("RemoteCharset cp1251\nGuesserUseMeta no", "text/html", "<meta charset=koi8-r>"),
    ] {
        assert_eq!(body(commands, content_type, prefix), "цапля", "{commands} {content_type} {prefix}");
    }
    let utf16: Vec<u8> = "\u{FEFF}цапля".encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(typed("", "text/html; charset=koi8-r", utf16).text("body"), "цапля");
    assert_eq!(typed("", "text/html", "<meta charset=utf-16>цапля").text("body"), "цапля");
    let served = reply("text/plain", b"\xF6").with_header("Server", "Microsoft-IIS/6.0");
    assert_eq!(try_extract("ForceIISCharset1251 yes", "/", &served).unwrap().text("body"), "ц");
}

#[test]
fn undecodable_bytes_are_reported_and_the_rest_is_kept() {
    let extracted = typed("", "text/plain", b"open caf\xE9");
    assert!(extracted.undecodable && extracted.text("body").starts_with("open caf"));
}

#[test]
fn plain_text_is_paragraphs_without_links() {
    let extracted = typed("", "text/plain", "a\r\n\tb\r\n \r\n<a href=x>\n");
    assert_eq!((extracted.outline().as_str(), extracted.links.len()), ("a b|<a href=x>", 0));
}

#[test]
fn xml_goes_to_the_sections_of_its_paths_up_to_an_error() {
    let commands = "Section body 1 99\nSection feed.item.id 2 99 ,\nSection feed.item.note 3 99 html\n\
                    XMLDataHook /feed/item/to HrefSet";
    let source = "<!DOCTYPE feed [<!ENTITY e SYSTEM 'secret'>]><feed xmlns='urn:x' xml:lang='fr'>\
                  <item id='1&amp;'><to> a </to></item><item id='2' href='b'><note>&lt;b>n&lt;/b></note>\
                  caf&eacute;&e;<![CDATA[<c>]]>&#33;</wrong>lost</feed>";
    let extracted = typed(commands, "text/xml", source);
    assert_eq!(extracted.outline(), "fr|a|b|café <c>!");
    assert_eq!((extracted.copy("feed.item.id"), extracted.text("feed.item.note")), (Some("1&,2"), "n"));
    assert_eq!((extracted.urls(), extracted.content.language.as_str()), (vec!["a", "b"], "fr"));
}

#[test]
fn a_clean_feed_gives_its_text_without_tags_or_attributes() {
    let rss = "<rss version='2.0'><item><title>a &lt;b&gt;</title><description>&lt;p class=x&gt;c&amp;amp;d</description>\
               <content:encoded><![CDATA[<i>e</i>f]]></content:encoded></item></rss>";
    let atom = "<feed><link type='text/html' href='u'/>a<summary type='html'>&lt;p&gt;b</summary>\
                <content>&lt;c&gt;</content></feed>";
    let clean = |xml| typed("CleanFeeds yes", "text/xml", xml);
    assert_eq!(clean(rss).outline(), "a <b>|c&d|ef");
    assert_eq!((clean(atom).outline().as_str(), clean(atom).urls()), ("a|b|<c>", vec!["u"]));
    assert_eq!(clean("<a b='c'><description>&lt;d&gt;</description></a>").outline(), "c|<d>");
    assert_eq!(typed("", "text/xml", rss).outline(), "2.0|a <b>|<p class=x>c&amp;d|<i>e</i>f");
}

#[test]
fn a_message_gives_its_headers_and_the_text_of_all_its_parts() {
    let commands = "RemoteCharset koi8-r\nSection body 1 99\nSection msg.from 2 99\nSection msg.subject 3 99";
    let source = "From: =?iso-8859-1?Q?Ren=E9?= <r@h>\nSubject: a\n long one\n\
                  Content-Type: multipart/mixed; boundary=1\n\n\
                  --1\nContent-Type: multipart/alternative; boundary=2\n\n\
                  --2\nContent-Type: text/plain; charset=cp1251\nContent-Transfer-Encoding: base64\n\n9uDv6/8=\n\
                  --2\nContent-Type: text/html\n\n<a href=x>выдра</a><script>x</script>\n--2--\n\
                  --1\nContent-Type: text/css\n\nx {}\n\
                  --1\nContent-Type: message/rfc822\n\nSubject: x\n\nforwarded\n--1--\n";
    for source in [source.to_owned(), source.replace('\n', "\r\n")] {
        let extracted = typed(commands, "message/rfc822", KOI8_R.encode(&source).0);
        assert_eq!((extracted.text("msg.from"), extracted.text("msg.subject")), ("René <r@h>", "a long one"));
        assert_eq!((extracted.outline().as_str(), extracted.links.len()), ("цапля|выдра|forwarded", 0));
    }
}

#[test]
fn a_damaged_message_gives_what_it_can() {
    let source = "Content-Type: multipart/digest; boundary=1\n\npreamble\n--1\n\n\
                  Content-Transfer-Encoding: Quoted-Printable\n\na == b\ncaf=C3=\n=A9\n--1 \n\n\
                  Content-Transfer-Encoding: base64\n\ncmVlZA==\n\n-- the list's footer";
    assert_eq!(typed("", "message/rfc822", source).outline(), "a == b café|reed");
}

#[test]
fn id3v2_wins_and_id3v1_fills_its_gaps() {
    let commands =
        "Section MP3.Song 1 99\nSection MP3.Artist 2 99\nSection MP3.Album 3 99\nSection MP3.Year 4 99";
    let mut tail = format!("TAG{:\0<30}{:<30}{:\0<30}1990{:\0<31}", "Old", "Ren?", "", "").into_bytes();
    tail[36] = 0xE9;
    for version in [Version::Id3v22, Version::Id3v23, Version::Id3v24] {
        let (mut tag, mut head) = (id3::Tag::new(), Vec::new());
        tag.set_title(" Цапля ");
        match version {
            Version::Id3v24 => tag.set_text("TDRC", "2004-05-06"),
            _ => tag.set_year(2004),
        }
        tag.write_to(&mut head, version).unwrap();
        assert!(mp3::is_mp3(&head) && mp3::head_length(&head) == head.len());

        let whole = reply("audio/mpeg", [&head[..], &tail].concat());
        for served in [whole, Reply::new(206, Body::Mp3 { head, tail: tail.clone() })] {
            let extracted = try_extract(commands, "/", &served).unwrap();
            let copies: Vec<_> = extracted.stored.iter().map(|it| it.value.as_str()).collect();
            assert_eq!(copies, ["Цапля", "René", "2004"], "{version}");
        }
    }
}

#[test]
fn pictures_and_utf16_are_no_mp3() {
    assert!(mp3::is_mp3(b"\xFF\xFB\x90\0"));
    assert!(!mp3::is_mp3(b"\xFF\xD8\xFF\xE0") && !mp3::is_mp3(b"\xFF\xFEa\0") && !mp3::is_mp3(b""));
}

#[test]
fn a_body_may_be_a_whole_reply() {
    let inner =
        "HTTP/1.1 200 OK\nContent-Type: text/html\nLast-Modified: Fri, 02 Jan 1970 00:00:00 GMT\n\n<b>a</b>";
    let extracted = typed("", "application/http", inner);
    assert_eq!((extracted.text("body"), extracted.content.media_type.as_str()), ("a", "text/html"));
    assert_eq!(extracted.user_date, Some(86_400));

    let status = |body: &str| try_extract("", "/", &reply("message/http", body)).unwrap_err().status();
    assert_eq!(status("HTTP/1.0 404 Not Found\n\n"), 404);
    assert_eq!(status(&format!("HTTP/1.0 200 OK\nContent-Type: message/http\n\n{inner}")), 503);
}

#[test]
fn markdown_gives_headings_links_and_properties() {
    let source = "# Weirs {#top}\n\nA *low* [dam](dam.md) <!-- x -->\n\n|a|b|\n|-|-|\n|c|d|\n";
    let extracted = typed("", "text/markdown", source);
    assert_eq!(
        (extracted.outline().as_str(), extracted.urls()),
        ("H:Weirs#top|A low dam|a|b|c|d", vec!["dam.md"])
    );
    assert_eq!(extracted.text("title"), "Weirs");

    let source = "---\r\ntitle: \"On: weirs\"\r\ndate: 1970-01-02\r\n---\r\n# Other\r\n";
    let extracted = typed("", "text/markdown", source);
    assert_eq!((extracted.text("title"), extracted.text("body")), ("On: weirs", "Other"));
    assert_eq!(extracted.user_date, Some(86_400));
}

#[test]
fn an_attachment_is_read_by_its_name_or_by_a_mime_line_and_a_bad_one_costs_only_itself() {
    let commands = "Mime a/good text/plain 'tr a o'\nMime a/bad text/plain false";
    let part =
        |kind: &str, name: &str, text: &str| format!("--1\nContent-Type: {kind}; name={name}\n\n{text}\n");
    let source = [
        "Subject: Minutes\nContent-Type: multipart/mixed; boundary=1\n\n".to_owned(),
        part("application/octet-stream", "1.md", "# Plan {#a}"),
        part("a/bad", "2", "x"),
        part("a/good", "3", "lack"),
    ];
    let extracted = typed(commands, "message/rfc822", source.concat());
    assert_eq!((extracted.text("title"), extracted.outline().as_str()), ("Minutes", "1.md|H:Plan|2|3|lock"));
}

#[test]
fn a_text_attachment_is_found_by_its_name() {
    let source = "Content-Type: multipart/mixed; boundary=1\n\n\
                  --1\nContent-Type: text/plain; name=minutes.txt\n\nagreed\n\
                  --1\nContent-Type: application/x-download; name=plan.md\n\n# Weir\n";
    assert_eq!(typed("", "message/rfc822", source).outline(), "minutes.txt|agreed|plan.md|H:Weir");
}

#[test]
fn a_messages_title_is_its_subject_and_only_else_that_of_its_html() {
    for (subject, title) in [("Minutes", "Minutes"), ("", "Untitled")] {
        let source = format!("Subject: {subject}\nContent-Type: text/html\n\n<title>Untitled</title>a");
        assert_eq!(typed("", "message/rfc822", source).text("title"), title);
    }
}

#[test]
fn an_unencoded_subject_is_in_the_charset_of_its_message() {
    for (commands, content_type) in
        [("", "text/plain; charset=koi8-r"), ("RemoteCharset koi8-r", "text/plain")]
    {
        let source = format!("Subject: цапля\nContent-Type: {content_type}\n\na");
        assert_eq!(typed(commands, "message/rfc822", KOI8_R.encode(&source).0).text("title"), "цапля");
    }
}

#[test]
fn mail_that_is_labelled_ascii_is_utf8_if_it_can_be() {
    for body in ["café".as_bytes(), b"caf\xE9"] {
        let source = [b"Content-Type: text/plain; charset=US-ASCII\n\n", body].concat();
        assert_eq!(typed("", "message/rfc822", source).text("body"), "café");
    }
}

#[test]
fn the_advice_for_a_vague_type_works() {
    let served = reply("application/octet-stream", "# Weir");
    let advice = try_extract("", "/a.md", &served).unwrap_err().to_string();
    assert!(advice.contains("set GuessTypes yes, or name its type with AddType"), "{advice}");
    for path in ["/a.md", "/a.notes"] {
        let commands = "GuessTypes yes\nAddType text/markdown *.notes";
        assert_eq!(try_extract(commands, path, &served).unwrap().text("body"), "Weir");
    }
}

#[test]
fn a_guess_makes_no_text_of_binary_data_and_yields_to_a_mime_line() {
    let type_of = |commands: &str, path, name: &str, body: &str| {
        let served = reply("application/octet-stream", body)
            .with_header("Content-Disposition", format!("attachment; filename=\"{name}\""));
        let extracted = try_extract(&format!("GuessTypes yes\n{commands}"), path, &served);
        extracted.map(|it| it.content.media_type).ok()
    };
    assert_eq!(type_of("", "/get.html", "a.txt", "weir").as_deref(), Some("text/plain"));
    assert_eq!(type_of("", "/a.txt", "", "\x7FELF\0"), None);
    assert_eq!(type_of("", "/?id=1", "", "weir"), None);
    assert_eq!(type_of("", "/get", "a.zip", "PK\x03\x04"), None);
    let mime = "Mime application/octet-stream text/plain";
    assert_eq!(type_of(mime, "/a.md", "", "weir").as_deref(), Some("application/octet-stream"));
}

#[test]
fn a_cut_office_file_is_refused_by_name_of_the_limit() {
    let cut = Reply { status: 206, ..reply("application/pdf", "%PDF-1.4") };
    assert!(try_extract("", "/", &cut).unwrap_err().to_string().contains("MaxDocSize"));
}
