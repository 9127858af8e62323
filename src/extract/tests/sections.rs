use std::io::Read;

use base64::Engine;

use super::{page, reply, try_extract};
use crate::extract::{Objector, Verdict};
use crate::source::{Body, Reply};

#[test]
fn length_limits_only_the_copy_and_number_only_the_words() {
    let commands = "Section body 1 7\nSection title 2 0\nSection meta.Author 3 99 noindex '; '";
    let source =
        "<title>t</title><meta name=author content=A><meta http-equiv=AUTHOR content=B>цапля и выдра";
    let extracted = page(commands, source);
    assert_eq!((extracted.text("body"), extracted.copy("body")), ("цапля и выдра", Some("цап")));
    assert_eq!((extracted.text("title"), extracted.copy("title")), ("t", None));
    assert_eq!((extracted.text("meta.Author"), extracted.copy("meta.Author")), ("", Some("A; B")));
}

#[test]
fn a_document_without_a_body_has_its_address_headers_and_variables() {
    let commands = "RemoteFileNameCharset koi8-r\nTag shop\nSection url.proto 1 99\nSection url.host 1 99\n\
                    Section URL.Path 1 99\nSection url.file 1 99\nSection header.x-a 2 99\n\
                    Section Content-Type 3 99\nSection Tag 3 99\nSection Hops 0 9";
    let head = Reply::new(200, Body::None).with_header("Content-Type", "Video/MP4; a=b");
    let head = head.with_header("X-A", "1").with_header("x-a", "2").with_header("Tag", "forged");
    let extracted = try_extract(commands, "/a%20b/%C4%CF%CD.mp4?x=/1", &head).unwrap();
    let copies: Vec<_> = extracted.stored.iter().map(|it| it.value.as_str()).collect();
    assert_eq!(copies, ["http", "h", "/a b/", "дом.mp4?x=/1", "1 2", "video/mp4", "shop", "2"]);
    assert_eq!(extracted.content.sections.len(), 5, "variables give no words");
}

#[test]
fn a_pattern_cuts_text_from_the_source_or_from_variables() {
    let commands = "Section body 1 99 '<ARTICLE>(.*)</article>' $1\n\
                    Section first 3 99 '' '${title}' '^([a-z]+)' '$1!'\nSection title 2 99\n\
                    Section raw 4 99 '' '${HTTP.Content}' '<!--(.*)-->' $1\nSection none 5 99 absent $0";
    let extracted = page(commands, "<title>Low tide</title><!--note-->x<article><b>a</b>&amp;<p>b</article>");
    assert_eq!(["body", "first", "raw", "none"].map(|it| extracted.text(it)), ["a& b", "Low!", "note", ""]);
    assert!(extracted.content.selected);
}

#[test]
fn an_afterheaders_pattern_chooses_the_parser() {
    let commands = r"Section body 1 99
        Section Content-Type 0 99 afterheaders '' '${URL}' '\.page$' text/html";
    let served = reply("application/octet-stream", "<b>reed</b>");
    let extracted = try_extract(commands, "/a.page", &served).unwrap();
    assert_eq!((extracted.text("body"), extracted.copy("Content-Type")), ("reed", Some("text/html")));
    assert_eq!(try_extract(commands, "/a.bin", &served).unwrap_err().status(), 415);
}

#[test]
fn user_date_and_decimal_sections_are_marked() {
    let commands = "Section User.Date 0 0 'added (.*)' $1\nSection meta.price 3 9 decimal";
    let extracted = page(commands, "<meta name=price content=9.50>added 02.01.1970");
    assert_eq!(extracted.user_date, Some(86_400));
    assert!(extracted.content.sections[0].decimal);
}

#[test]
fn the_cached_copy_is_whole_or_absent() {
    let source = "<p>цапля</p>";
    let extracted = page("Section CachedCopy 0 999", source);
    let packed =
        base64::engine::general_purpose::STANDARD.decode(extracted.copy("CachedCopy").unwrap()).unwrap();
    let mut unpacked = String::new();
    flate2::bufread::ZlibDecoder::new(&packed[..]).read_to_string(&mut unpacked).unwrap();
    assert_eq!(unpacked, source);
    assert_eq!(page("Section CachedCopy 0 12", source).copy("CachedCopy"), None);
    assert_eq!(
        page("Section CachedCopy 0 999", "<meta name=robots content=noarchive>a").copy("CachedCopy"),
        None
    );
}

#[test]
fn the_checksum_covers_text_but_not_markup_or_cdoff_sections() {
    let commands =
        "Section body 1 9\nSection title 2 9 cdoff\nSection url.file 3 9\nSection CachedCopy 0 999";
    let checksum = |path, html| try_extract(commands, path, &reply("text/html", html)).unwrap().checksum;
    assert_eq!(checksum("/1", "<title>x</title><p>a<p>b"), checksum("/2", "<title>y</title><h1>a  b</h1>"));
    assert_ne!(checksum("/1", "a long text, one"), checksum("/1", "a long text, two"));
    assert_ne!(checksum("/1", "a"), checksum("/1", "<meta name=robots content=noarchive>a"));
}

#[test]
fn the_first_content_filter_that_matches_decides() {
    let commands =
        "IndexIf title *ok*\nSkipIf '${Status} ${title}' '200 busy'\nNoIndexIf NoMatch body *reed*";
    let judge = |title: &str| {
        let extracted = page(commands, &format!("<title>{title}</title><a href=a>sedge</a>"));
        (extracted.verdict, extracted.stored.len(), extracted.links.len())
    };
    assert_eq!(judge("OK"), (Verdict::Index, 2, 1));
    assert_eq!(judge("Busy"), (Verdict::Skip, 0, 0));
    assert_eq!(judge("Other"), (Verdict::NoIndex(Objector::Filter), 0, 1));
    assert_eq!(page("Index no", "reed").verdict, Verdict::NoIndex(Objector::Settings));
}

#[test]
fn headers_can_forbid_indexing_and_name_the_canonical_address() {
    let served = reply("text/plain", "reed").with_header("X-Robots-Tag", "otherbot: nofollow");
    let served = served.with_header("X-Robots-Tag", "noindex");
    let served = served.with_header("Link", "</a.css>; rel=preload, </b>; REL=\"canonical\"");
    let extracted = try_extract("", "/", &served).unwrap();
    assert_eq!(
        (extracted.verdict, extracted.canonical.as_deref()),
        (Verdict::NoIndex(Objector::Page), Some("/b"))
    );
}

#[test]
fn columns_have_the_markup_that_their_sections_name() {
    let value = "<nav>a</nav>&lt; [url:http:shown] [[b]] <a href=x>c</a> [d";
    let row = ["PLAIN", "rich", "wiki", "other"].map(|name| (name.to_owned(), value.to_owned()));
    let commands = "Section plain 1 99\nSection rich 2 99 html\nSection wiki 3 99 wiki";
    let extracted = try_extract(commands, "/", &Reply::new(200, Body::Row(row.into()))).unwrap();
    let copies: Vec<_> = extracted.stored.iter().map(|it| it.value.as_str()).collect();
    assert_eq!(copies, [value, "a < [url:http:shown] [[b]] c [d", "a < shown c [d"]);
    assert!(extracted.links.is_empty());
}

#[test]
fn the_language_is_stated_else_guessed_else_the_default() {
    let french = "Le héron attend patiemment au bord de la rivière que les poissons viennent à lui.";
    let language = |commands, html: &str| page(commands, html).content.language;
    assert_eq!(language("DefaultLang en", french), "en");
    assert_eq!(language("DefaultLang en\nLangMapFile fr.lm", french), "fr");
    assert_eq!(language("LangMapFile fr.lm", &format!("<html lang=de-AT>{french}")), "de");
    assert_eq!(language("", "<meta http-equiv=Content-Language content=fi>"), "fi");
    assert_eq!(language("GuesserUseMeta no", "<html lang=de>"), "");
    let served = reply("text/html", "<html lang=de>").with_header("Content-Language", "sv, en");
    assert_eq!(
        try_extract("Section Content-Language 0 9", "/", &served).unwrap().copy("Content-Language"),
        Some("sv")
    );
}

#[test]
fn searchbox_tags_are_stored_without_a_section_line_and_count_in_their_slice() {
    let source = "<meta name=searchbox-NT-title-part-no content=A7><meta name=SearchBox--unknown-shelf content=top>\
                  <meta name=searchbox--x-shelf content=left><meta name='searchbox--x-a b' content=lost>text";
    let extracted = page("", source);
    assert_eq!(
        (extracted.copy("meta.part-no"), extracted.copy("meta.shelf")),
        (Some("A7"), Some("top left"))
    );
    assert_eq!((extracted.text("title"), extracted.text("body")), ("A7", "text top left"));
    assert_ne!(extracted.checksum, page("", &source.replace("part-no", "item")).checksum);
}
