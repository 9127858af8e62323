//! Servers, filters and aliases.

use super::keywords::Keywords;
use super::{Acts, Command, Line, command};
use crate::config::PatternKind::{Prefix, Regex, Wildcard};
use crate::config::loading::Loading;
use crate::config::remote;
use crate::config::value::{Value, keyword, put_fillable};
use crate::config::{
    Alias, BadValue, ContentAction, ContentFilter, Extent, Fillable, Filter, Login, Method, Problem, Program,
    Server, ServerKind, StartUrl, server_table,
};
use crate::url::{Scheme, Url};

const PATTERNS: &str = "[KEYWORD...] PATTERN...";
const SECTION_PATTERNS: &str = "[KEYWORD...] SECTION PATTERN...";
const FROM_TO: &str = "[Prefix|Regex] [Case|NoCase] FROM TO";

const EXTENTS: &[(&str, Extent)] = &[
    ("page", Extent::Page),
    ("no", Extent::Page),
    ("path", Extent::Path),
    ("yes", Extent::Path),
    ("site", Extent::Site),
    ("world", Extent::World),
    ("urllist", Extent::UrlList),
];

#[rustfmt::skip]
pub(super) const RULES: &[Command] = &[
    command("Server", "[METHOD] [page|path|site|world|urllist] [Case|NoCase] URL [ALIAS]", "", "Crawls from this URL, within its folder unless told otherwise.")
        .list(server),
    command("Realm", "[METHOD] [site] [KEYWORD...] PATTERN [ALIAS]", "", "Admits the URLs that match, but starts from none.")
        .list(realm),
    command("Subnet", "[METHOD] [Match|NoMatch] PATTERN", "", "Admits the hosts whose IP address matches, as in `10.4.*.*`.")
        .list(subnet),
    command("URL", "URL", "", "A further start, if it belongs to a server.")
        .list(start_url),
    command("ServerTable", "ADDRESS/TABLE", "", "Loads servers and filters from a database.")
        .list(server_table::record).secret(),
    command("Allow", PATTERNS, "", "Fetches, indexes and follows links, as with no filter.").list(filter),
    command("Disallow", PATTERNS, "", "Doesn't fetch; a known document is deleted when it is due.").list(filter),
    command("HrefOnly", PATTERNS, "", "Follows links, but keeps no text.").list(filter),
    command("CheckOnly", PATTERNS, "", "Asks only for the headers, and indexes the `url.*` and `header.*` sections.").list(filter),
    command("Skip", PATTERNS, "", "Queues, but doesn't fetch; the text so far stays.").list(filter),
    command("CheckMP3", PATTERNS, "", "Fetches only the tags of an MP3 file, and other files whole.").list(filter),
    command("CheckMP3Only", PATTERNS, "", "The same, but other files give no words.").list(filter),
    command("ImportOnly", PATTERNS, "", "Doesn't fetch; indexes `url.*` and the text of `SQLImportSection`.").list(filter),
    command("IndexIf", SECTION_PATTERNS, "", "Indexes a document whose section or variable matches.")
        .list(|loading, line| content_filter(loading, line, ContentAction::Index)),
    command("NoIndexIf", SECTION_PATTERNS, "", "Keeps no text of such a document, but follows its links.")
        .list(|loading, line| content_filter(loading, line, ContentAction::NoIndex)),
    command("SkipIf", SECTION_PATTERNS, "", "Throws such a reply away; the text so far stays.")
        .list(|loading, line| content_filter(loading, line, ContentAction::Skip)),
    command("Alias", FROM_TO, "", "Fetches a URL from another place. In a template it gives `$(Alias)`.")
        .list(alias).acts(Acts::Both),
    command("ReverseAlias", FROM_TO, "", "Rewrites links before they are checked and queued.")
        .list(reverse_alias),
    command("AliasProg", "COMMAND", "", "A shell command that prints where to fetch the URL `$1` from.")
        .global(|c, v| put_fillable(&mut c.indexer.alias_program, v, Fillable::shell_command)),
];

/// What the three kinds of server line have in common.
struct ServerLine<'a> {
    method: Method,
    extent: Extent,
    keywords: Keywords,
    target: &'a str,
    alias: Option<String>,
}

impl<'a> ServerLine<'a> {
    fn new(line: &Line<'a>, take_keyword: fn(&mut Keywords, &str) -> bool) -> Result<Self, BadValue> {
        let (mut method, mut extent, mut keywords) = (Method::Allow, Extent::Path, Keywords::new(Wildcard));
        let options = line.words.iter().take_while(|word| {
            keyword(word, &Method::NAMES).map(|found| method = found).is_some()
                || keyword(word, EXTENTS).map(|found| extent = found).is_some()
                || take_keyword(&mut keywords, word)
        });
        let (target, alias) = match line.words[options.count()..] {
            [] => return Err(line.command.too_few()),
            [_, extra, ..] if extra.starts_with('#') => return Err(line.command.too_many(extra)),
            [target] | [target, ""] => (target, None),
            [target, alias] => (target, Some(file_url(alias))),
            [first, _, _, ..] if first.chars().all(|c| c.is_ascii_alphabetic()) => {
                return Err(unknown_word(line, first));
            }
            [_, _, extra, ..] => return Err(line.command.too_many(extra)),
        };
        Ok(Self { method, extent, keywords, target, alias })
    }

    fn add(self, kind: ServerKind, loading: &mut Loading, line: &Line) -> Result<(), Problem> {
        let settings = loading.settings_to_bind();
        if settings.has_credentials() {
            loading.server_settings().drop_credentials();
        }
        if settings.form_login.as_ref().is_some_and(|login| login.action.is_none()) {
            return Err(BadValue(
                "the login above this line has no LoginForm to say where it is sent".into(),
            )
            .into());
        }
        let Self { method, extent, alias, .. } = self;
        loading.config.servers.push(Server {
            kind,
            method,
            extent,
            alias,
            settings,
            origin: line.origin.clone(),
        });
        Ok(())
    }
}

fn unknown_word(line: &Line, word: &str) -> BadValue {
    let Command { name, arguments, .. } = line.command;
    BadValue::is_not(word, &format!("a keyword here; write {name} {arguments}"))
}

/// A bare path as a URL.
fn file_url(alias: &str) -> String {
    if alias.starts_with('/') { format!("file://{alias}") } else { alias.into() }
}

/// A URL whose scheme may be a plugin's.
fn known_url(loading: &Loading, text: &str) -> Result<Url, BadValue> {
    loading.config.url(text).or_else(|_| Url::read(text))
}

fn server(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let mut server = ServerLine::new(line, Keywords::take_case)?;
    let mut url = known_url(loading, server.target)?;
    if server.alias.is_none() {
        (url, server.extent, server.alias) = remote::interpret(url, server.extent);
    }
    let fetched = server.alias.as_deref().map_or(Ok(url.clone()), |alias| known_url(loading, alias))?;
    if fetched.scheme() == Scheme::Plugin && loading.next_server.plugin_for(&fetched).is_none() {
        return Err(BadValue(format!(
            "name the plugin for {}: with UsePlugin above this line",
            fetched.scheme_name()
        ))
        .into());
    }
    let (alias, alias_login) = server.alias.as_deref().map(Login::take_from).unzip();
    server.alias = alias;
    if let Some(login) = alias_login.flatten().or(Login::take_from(server.target).1) {
        loading.server_settings().login = Some(login);
    }
    remote::check_owner(&loading.config, &url, &loading.next_server)?;
    let ignore_case = server.keywords.ignore_case;
    server.add(ServerKind::Url { url, ignore_case }, loading, line)
}

fn realm(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let mut realm = ServerLine::new(line, Keywords::take)?;
    realm.alias.take_if(|_| realm.keywords.kind != Regex);
    let pattern = realm.keywords.pattern(realm.target)?;
    realm.add(ServerKind::Realm(pattern), loading, line)
}

fn subnet(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let subnet = ServerLine::new(line, Keywords::take)?;
    if let Some(extra) = &subnet.alias {
        return Err(line.command.too_many(extra).into());
    }
    if subnet.target.contains('/') {
        return Err(BadValue::is_not(subnet.target, "a pattern of addresses, such as 10.4.*.*").into());
    }
    let pattern = subnet.keywords.pattern(subnet.target)?;
    subnet.add(ServerKind::Subnet(pattern), loading, line)
}

fn start_url(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let url = known_url(loading, line.word(0))?;
    loading.config.start_urls.push(StartUrl {
        url,
        archive: loading.next_server.archive,
        origin: line.origin.clone(),
    });
    Ok(())
}

fn filter(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let method = keyword(line.command.name, &Method::NAMES).unwrap_or_default();
    let patterns = Keywords::new(Wildcard).patterns(line.words)?;
    if patterns.is_empty() {
        return Err(line.command.too_few().into());
    }
    let archive = loading.next_server.archive;
    let filters =
        patterns.into_iter().map(|pattern| Filter { method, archive, pattern, origin: line.origin.clone() });
    loading.config.filters.extend(filters);
    Ok(())
}

fn content_filter(loading: &mut Loading, line: &Line, action: ContentAction) -> Result<(), Problem> {
    let mut keywords = Keywords::new(Wildcard);
    let (subject, words) = keywords.subject(line.words).unwrap_or_default();
    let patterns = keywords.patterns(words)?;
    if patterns.is_empty() {
        return Err(line.command.too_few().into());
    }
    let subject =
        if subject.contains("${") { Fillable::with_variables(subject) } else { Fillable::variable(subject) };
    let archive = loading.next_server.archive;
    let filter = |pattern| ContentFilter {
        action,
        archive,
        subject: subject.clone(),
        pattern,
        origin: line.origin.clone(),
    };
    loading.config.content_filters.extend(patterns.into_iter().map(filter));
    Ok(())
}

fn alias(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let mut alias = read_alias(line)?;
    if loading.program() == Program::Indexer {
        alias.to = file_url(&alias.to);
    }
    loading.config.aliases.push(alias);
    Ok(())
}

fn reverse_alias(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    loading.config.reverse_aliases.push(read_alias(line)?);
    Ok(())
}

fn read_alias(line: &Line) -> Result<Alias, BadValue> {
    let mut keywords = Keywords::new(Prefix);
    let options = line
        .words
        .iter()
        .take_while(|word| keywords.take_case(word) || keywords.take_kind(word, ("Prefix", Prefix)));
    match line.words[options.count()..] {
        [from, to] => Ok(Alias { from: keywords.pattern(from)?, to: to.into(), origin: line.origin.clone() }),
        [] | [_] => Err(line.command.too_few()),
        [first, _, extra, ..] if first.contains([':', '/']) => Err(line.command.too_many(extra)),
        [first, ..] => Err(unknown_word(line, first)),
    }
}
