//! How documents are parsed, and what is kept of them.

use encoding_rs::Encoding;

use super::keywords::Keywords;
use super::{Acts::Both, Command, Line, Scope, command, section};
use crate::config::PatternKind::{Regex, Wildcard};
use crate::config::loading::Loading;
use crate::config::value::{Value, put, put_timeout, set};
use crate::config::{BadValue, Fillable, Mime, NameRule, Pattern, Problem, access, stopwords};

#[rustfmt::skip]
pub(super) const FORMATS: &[Command] = &[
    command("AddType", "[KEYWORD...] TYPE [PATTERN...]", "", "The type of files with such names, when no header gives one.")
        .list(|loading, line| add_name_rules(&mut loading.config.types, line, content_type)),
    command("AddEncoding", "[KEYWORD...] CODING [PATTERN...]", "", "The same for the coding: `gzip`, `deflate` or `compress`.")
        .list(|loading, line| add_name_rules(&mut loading.config.encodings, line, |name| Ok(name.to_ascii_lowercase()))),
    command("UseRemoteContentType", "FLAG", "yes", "With `no`, a matching `AddType` beats the header.")
        .global(|c, v| put(&mut c.indexer.use_remote_content_type, v)),
    command("GuessTypes", "FLAG", "no", "Reads a download of a type such as `application/octet-stream` as its name or first bytes say.")
        .global(|c, v| put(&mut c.indexer.guess_types, v)),
    command("Mime", "FROM TO [COMMAND [SOURCE]]", "", "Turns one type into another with an external parser.")
        .list(mime),
    command("ParserTimeOut", "SECONDS", "300", "The limit for one run of an external parser.")
        .global(|c, v| put_timeout(&mut c.indexer.parser_timeout, v)),
    command("XMLDataHook", "PATH ACTION...", "", "With the action `HrefSet`, the XML text at this path is a link.")
        .list(xml_hook),
    command("CleanFeeds", "FLAG", "no", "Keeps the HTML tags and the attributes of RSS and Atom feeds out of `body`.")
        .global(|c, v| put(&mut c.indexer.clean_feeds, v)),
    command("RemoteCharset", "CHARSET", "UTF-8", "The charset of documents that name none.")
        .forward(|s, v| put(&mut s.remote_charset, v)),
    command("RemoteFileNameCharset", "CHARSET", "`RemoteCharset`", "The charset of `url.path` and `url.file`.")
        .forward(|s, v| put(&mut s.file_name_charset, v)),
    command("GuesserUseMeta", "FLAG", "yes", "Heeds the charset and language that a page declares.")
        .global(|c, v| put(&mut c.indexer.guesser_use_meta, v)),
    command("ForceIISCharset1251", "FLAG", "no", "Reads the pages of a Microsoft web server as windows-1251.")
        .global(|c, v| put(&mut c.indexer.force_iis_charset_1251, v)),
    command("DefaultLang", "CODE", "", "The language of documents that name none.")
        .forward(|s, v| set(&mut s.default_language, v.to_ascii_lowercase()))
        .setting(|s, v| set(&mut s.default_language, v.to_ascii_lowercase())),
    command("LangMapFile", "FILE", "", "Guesses the language of such documents from their text first. The file is not read.")
        .global(|c, _| set(&mut c.indexer.guess_language, true)),
];

#[rustfmt::skip]
pub(super) const INDEXING: &[Command] = &[
    command("Section", "NAME NUMBER LENGTH [OPTION...]", "`body`, `title`, `meta.keywords`, `meta.description`",
        "Declares a part of documents to index and store. In a template: a prefix for queries.")
        .list(section::declare).acts(Both),
    command("Index", "FLAG", "yes", "With `no`, links are followed but no text is kept.")
        .forward(|s, v| put(&mut s.index, v)),
    command("ContentSelector", "CSS", "", "Takes a page's `body` only from the elements that match.")
        .forward(|s, v| put(&mut s.content_selector, v)),
    command("IgnoreSelector", "CSS", "", "Leaves out the text of the elements that match.")
        .forward(|s, v| put(&mut s.ignore_selector, v)),
    command("ExcludeBetween", "[START END]", "", "Leaves out a page's source from each match of one regular expression to the next of the other.")
        .line(Scope::Forward, exclude_between),
    command("UseSideFiles", "FLAG", "no", "Reads a document's metadata from the file of its name plus `.sbm`.")
        .forward(|s, v| put(&mut s.side_files, v)),
    command("DropMenus", "FLAG", "no", "Keeps menus, headers and footers out of results and excerpts.")
        .global(|c, v| put(&mut c.indexer.drop_menus, v)),
    command("IndexLinkText", "FLAG", "no", "Ranks a page also by the links to it, and by their text.")
        .global(|c, v| put(&mut c.indexer.index_link_text, v)),
    command("IndexFileNames", "FLAG", "no", "Finds a document also by the words of its file name, and by its address.")
        .global(|c, v| put(&mut c.indexer.index_file_names, v)),
    command("SplitIdentifiers", "FLAG", "no", "Finds `camelCase` names, and words with zero-width spaces, also by their parts.")
        .global(|c, v| put(&mut c.indexer.split_identifiers, v)),
    command("CrossWords", "FLAG", "no", "Indexes the text of links as their target's section `crosswords`.")
        .global(|c, v| put(&mut c.indexer.cross_words, v)).acts(Both),
    command("CollectLinks", "FLAG", "no", "Fills the table `links`.")
        .forward(|s, v| put(&mut s.collect_links, v)),
    command("DetectClones", "FLAG", "no", "Indexes only one of several documents with the same text. In a template: lists the others.")
        .forward(|s, v| put(&mut s.detect_clones, v)).setting(|s, v| put(&mut s.detect_clones, v)),
    command("IndexTime", "FLAG", "no", "Takes the time of the first crawl as a document's modification time.")
        .global(|c, v| put(&mut c.indexer.index_time, v)),
    command("Access", "public|NAME...", "public", "The users and `@groups` who may find the documents. A mailbox, share or form login must have it.")
        .line(Scope::Forward, access::set),
    command("Tag", "TEXT", "", "A label, for the `t` parameter and for `indexer -t`.")
        .forward(|s, v| put(&mut s.tag, v)),
    command("Category", "PATH", "", "A `categories.path`, two hex digits a level, for the `cat` parameter and for `indexer -g`.")
        .forward(|s, v| put(&mut s.category, v)),
    command("ServerWeight", "NUMBER", "1", "Is stored in `server.weight`.")
        .forward(|s, v| put(&mut s.weight, v)),
];

#[rustfmt::skip]
pub(super) const WORDS: &[Command] = &[
    command("StopwordFile", "FILE", "", "Words that are neither indexed nor looked up.")
        .line(Scope::List, stopword_file).acts(Both),
    command("MinWordLength", "N", "1", "Shorter words are stopwords.")
        .global(|c, v| put(&mut c.words.min_word_length, v)).acts(Both),
    command("MaxWordLength", "N", "32", "Longer words are stopwords.")
        .global(|c, v| put(&mut c.words.max_word_length, v)).acts(Both),
    command("StripAccents", "FLAG", "no", "Indexes `café` as `cafe`.")
        .global(|c, v| put(&mut c.words.strip_accents, v)).acts(Both),
    command("CaseFolding", "default|turkish", "default", "With `turkish`, `I` folds to `ı`.")
        .global(|c, v| put(&mut c.words.case_folding, v)).acts(Both),
];

fn add_name_rules(
    rules: &mut Vec<NameRule>,
    line: &Line,
    read: fn(&str) -> Result<String, BadValue>,
) -> Result<(), Problem> {
    let mut keywords = Keywords::new(Wildcard);
    let (value, words) = keywords.subject(line.words).ok_or_else(|| line.command.too_few())?;
    let value = read(value)?;
    let rule = |pattern| NameRule { pattern, value: value.clone(), origin: line.origin.clone() };
    rules.extend(keywords.patterns(words)?.into_iter().map(rule));
    Ok(())
}

/// A type as a header would have it.
fn content_type(text: &str) -> Result<String, BadValue> {
    Ok(match split_type(text)? {
        (media_type, Some(charset)) => format!("{media_type}; charset={}", charset.name()),
        (media_type, None) => media_type,
    })
}

/// Reads `TYPE`, `TYPE; charset=NAME` or `TYPE;NAME`.
fn split_type(text: &str) -> Result<(String, Option<&'static Encoding>), BadValue> {
    let (media_type, parameter) = text.split_once(';').unwrap_or((text, ""));
    let label = parameter.rsplit('=').next().unwrap_or_default().trim().trim_matches(['"', '\'']);
    Ok((media_type.trim().to_ascii_lowercase(), Value::read(label)?))
}

fn mime(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let (to, charset) = split_type(line.word(1))?;
    let given = |index| Some(line.word(index)).filter(|word| !word.is_empty());
    loading.config.parsers.push(Mime {
        from: Pattern::new(Wildcard, line.word(0), true)?,
        to,
        charset,
        command: given(2).map(Fillable::shell_command),
        source: given(3).map(Fillable::with_variables),
        origin: line.origin.clone(),
    });
    Ok(())
}

fn exclude_between(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    loading.server_settings().exclude_between = match *line.words {
        [] => None,
        [start, end] => Some([Pattern::new(Regex, start, true)?, Pattern::new(Regex, end, true)?]),
        _ => return Err(line.command.too_few().into()),
    };
    Ok(())
}

fn xml_hook(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    if line.word(1).eq_ignore_ascii_case("HrefSet") {
        loading.config.xml_links.push(line.word(0).into());
    }
    Ok(())
}

fn stopword_file(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let (path, bytes) = loading.use_file(line.word(0), |path| std::fs::read(path))?;
    loading.config.stopwords.extend(stopwords::parse(&path, &bytes)?);
    Ok(())
}
