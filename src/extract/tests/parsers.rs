use super::{reply, try_extract, typed};

fn through(command: &str) -> String {
    typed(&format!("Mime Application/X-* text/plain {command}"), "application/x-a; v=1", "ab")
        .text("body")
        .into()
}

#[test]
fn a_parser_uses_streams_or_files() {
    for command in ["'tr a x'", "'tr a x < $1'", "'tr a x > $2; echo noise'", "'cat - $1 | tr a x > $2'"] {
        assert_eq!(through(command), "xb", "{command}");
    }
}

#[test]
fn a_parser_gets_variables_and_may_get_a_source() {
    assert_eq!(through("'echo $UDM_URL ${Content-Type} ${Content-Length}'"), "http://h/ application/x-a 2");
    assert_eq!(through("cat '${Hops}: ${HTTP.Content}'"), "2: ab");
}

#[test]
fn its_files_are_private_and_removed() {
    let listing = through("'ls -l $1 $2 > $2'");
    assert_eq!(listing.matches("-rw-------").count(), 2, "{listing}");
    let paths: Vec<_> = listing.split(' ').filter(|word| word.starts_with('/')).collect();
    assert!(paths.len() == 2 && paths.iter().all(|path| !std::path::Path::new(path).exists()));
}

#[test]
fn the_document_keeps_its_type_and_meets_only_one_parser() {
    let commands = "Mime text/x-a text/html 'echo \"<title>t</title>\"'\nMime text/html text/plain false";
    let extracted = typed(commands, "text/x-a", "");
    assert_eq!((extracted.text("title"), extracted.content.media_type.as_str()), ("t", "text/x-a"));
}

#[test]
fn output_is_cut_at_max_doc_size() {
    for command in ["yes", "yes | head -99 > $2"] {
        let extracted = typed(&format!("MaxDocSize 4\nMime text/x-a text/plain '{command}'"), "text/x-a", "");
        assert_eq!((extracted.text("body"), extracted.truncated), ("y y", true));
    }
}

#[test]
fn a_failure_is_temporary_and_names_the_mime_line() {
    for command in ["echo text; exit 1", "kill -9 $$", "/no/such/parser"] {
        let error =
            try_extract(&format!("\nMime * text/plain '{command}'"), "/", &reply("a/b", "")).unwrap_err();
        assert_eq!(error.status(), 503);
        assert!(error.to_string().starts_with("the parser of text:2 failed"), "{error}");
    }
}
