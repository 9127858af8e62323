//! When documents are fetched, how, and from where.

use std::path::PathBuf;

use super::{Command, Line, Scope, command};
use crate::config::loading::Loading;
use crate::config::value::{Value, put, put_fillable, put_timeout, set};
use crate::config::{BadValue, Fillable, Header, Problem, Secret};
use crate::url::Url;

#[rustfmt::skip]
pub(super) const SCHEDULE: &[Command] = &[
    command("Period", "PERIOD", "7d", "The time until a document is due again.")
        .forward(|s, v| put(&mut s.period, v)),
    command("NetErrorDelayTime", "PERIOD", "1d", "The same after a temporary failure.")
        .forward(|s, v| put(&mut s.net_error_delay, v)),
    command("HoldBadHrefs", "PERIOD", "for ever", "How long the row of a document that is gone stays, for `indexer -I` to list.")
        .forward(|s, v| put(&mut s.hold_bad_hrefs, v)),
    command("MaxLoss", "PERCENT", "33", "A run that would take the text of more of a server's documents holds that back; 100 is no limit.")
        .forward(|s, v| put(&mut s.max_loss, v)),
    command("MaxHops", "N", "256", "URLs more links away from the start are not queued.")
        .forward(|s, v| put(&mut s.max_hops, v)),
    command("StartHops", "N", "0", "The hops of the `Server` URL itself.")
        .forward(|s, v| put(&mut s.start_hops, v)),
    command("MaxDocPerSite", "N", "0", "The most documents of one scheme, host and port; 0 is no limit.")
        .forward(|s, v| put(&mut s.max_docs_per_site, v)),
    command("Robots", "FLAG", "yes", "Obeys robots.txt, the robots meta tag and `X-Robots-Tag`.")
        .forward(|s, v| put(&mut s.robots, v)),
    command("UseRobotsTxtURL", "URL", "", "Reads robots.txt from there, for any scheme.")
        .forward(|s, v| put(&mut s.robots_txt_url, v)),
    command("UseSitemap", "FLAG", "yes", "Reads the sitemaps that robots.txt names.")
        .global(|c, v| put(&mut c.indexer.use_sitemap, v)),
    command("FollowSymLinks", "FLAG", "no", "Lists symbolic links in `file:` folders.")
        .forward(|s, v| put(&mut s.follow_symlinks, v)),
    command("FileRoot", "[FOLDER]", "none", "Refuses a `file:` document whose real path, past any symbolic links, is not within this real path.")
        .forward(|s, v| set(&mut s.file_root, folder(v))),
    command("CVSIgnore", "FLAG", "no", "Leaves `CVS` out of `file:` folders.")
        .global(|c, v| put(&mut c.indexer.cvs_ignore, v)),
];

#[rustfmt::skip]
pub(super) const REQUESTS: &[Command] = &[
    command("CrawlerThreads", "N", "automatic", "The most requests at a time.")
        .global(|c, v| set(&mut c.indexer.crawler_threads, Some(usize::read(v)?).filter(|&n| n > 0))),
    command("CrawlerLease", "PERIOD", "60s", "A crawler that its database server doesn't hear from for so long loses its documents to the others.")
        .global(|c, v| put_timeout(&mut c.indexer.crawler_lease, v)),
    command("MaxCrawlers", "N", "4", "The most crawlers that share the same work on a database server; a further one fails at once. 0 is no limit.")
        .global(|c, v| put(&mut c.indexer.max_crawlers, v)),
    command("CrawlDelay", "SECONDS", "0", "The least time between requests to one host; it may be a fraction.")
        .forward(|s, v| put(&mut s.crawl_delay, v)),
    command("ReadTimeOut", "PERIOD", "30s", "The limit for connecting and for silence. In a template: for nodes and `INCLUDE`.")
        .forward(|s, v| put_timeout(&mut s.read_timeout, v)).setting(|s, v| put_timeout(&mut s.read_timeout, v)),
    command("DocTimeOut", "PERIOD", "90s", "The limit for one whole fetch, program or HTDB query.")
        .forward(|s, v| put_timeout(&mut s.doc_timeout, v)),
    command("MaxNetErrors", "N", "16", "After so many temporary failures in a row, a host is left alone for the run; 0 is no limit.")
        .forward(|s, v| put(&mut s.max_net_errors, v)),
    command("MaxDocSize", "BYTES", "2097152", "A longer body is cut there, also after unpacking or an external parser.")
        .global(|c, v| put(&mut c.indexer.max_doc_size, v)),
    command("HTTPHeader", "NAME: [VALUE]", "", "Adds or replaces a request header. `Authorization` and `Cookie` go to the next server alone.")
        .line(Scope::Forward, header).secret(),
    Command {
        scope: Scope::Next,
        ..command("AuthBasic", "USER:PASSWORD", "", "The login that is sent with each request.")
            .forward(|s, v| put(&mut s.login, v)).secret()
    },
    command("UseCookie", "FLAG", "no", "Keeps cookies until the run ends.")
        .global(|c, v| put(&mut c.indexer.use_cookie, v)),
    command("Proxy", "[HOST[:PORT]]", "none", "An HTTP proxy, by default on port 3128. Without an argument, none.")
        .forward(|s, v| set(&mut s.proxy, proxy(v)?)),
    command("ProxyAuthBasic", "USER:PASSWORD", "", "The login at the proxy.")
        .forward(|s, v| put(&mut s.proxy_login, v)).secret(),
    command("VaryLang", "LANGUAGES", "", "Asks again in each language, such as `\"de fr\"`, when a reply has `Vary: Accept-Language`.")
        .forward(|s, v| set(&mut s.vary_languages, v.replace(',', " ").split_whitespace().map(String::from).collect())),
];

#[rustfmt::skip]
pub(super) const SOURCES: &[Command] = &[
    command("HTDBAddr", "ADDRESS", "the first `DBAddr`", "The database that `htdb:` URLs read; also `odbc:` and a connection string.")
        .forward(|s, v| put(&mut s.htdb.database, v)).secret(),
    command("HTDBList", "SQL", "", "Lists the links of an `htdb:` URL that ends in `/`. `$N` is its Nth path part.")
        .forward(|s, v| s.htdb.set_list(v)),
    command("HTDBDoc", "SQL", "", "Reads the document of any other `htdb:` URL.")
        .forward(|s, v| s.htdb.set_document(v)),
    command("HTDBQuery", "SQL KEY...", "", "Stands for both: reads all rows, or by `--!!!PKW!!!--` or `--!!!PKA!!!--` the one with a key.")
        .line(Scope::Forward, |loading, line| Ok(loading.server_settings().htdb.set_query(line.word(0), &line.words[1..])?)),
    command("HTDBLimit", "N", "0", "The most rows of a list held at a time; it never shortens the list.")
        .forward(|s, v| put(&mut s.htdb.limit, v)),
    command("SQLImportSection", "SQL", "", "Adds text to each document from the search database: rows of pairs of section name and text.")
        .forward(|s, v| put_fillable(&mut s.sql_import_section, v, Fillable::with_variables)),
    command("SQLExportHref", "SQL", "", "Runs on the search database for each link queued, with `${URL}` and `${Hops}`.")
        .forward(|s, v| put_fillable(&mut s.sql_export_href, v, Fillable::with_variables)),
    command("MirrorRoot", "FOLDER", "", "Saves each fetched body under this folder.")
        .forward(|s, v| set(&mut s.mirror.root, folder(v))),
    command("MirrorHeadersRoot", "FOLDER", "", "Saves its headers under this one.")
        .forward(|s, v| set(&mut s.mirror.headers_root, folder(v))),
    command("MirrorPeriod", "PERIOD", "0", "A saved copy that is younger is used with no request.")
        .forward(|s, v| put(&mut s.mirror.period, v)),
];

fn folder(text: &str) -> Option<PathBuf> {
    (!text.is_empty()).then(|| text.into())
}

fn header(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let (name, value) = match *line.words {
        [both] => both.split_once(':').unwrap_or_default(),
        _ => (line.word(0).trim_end_matches(':'), line.word(1)),
    };
    let (name, value) = (name.trim(), value.trim());
    let is_token =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c));
    if !is_token || value.contains(|c: char| c.is_control() && c != '\t') {
        return Err(BadValue("this is not a header; write HTTPHeader \"NAME: VALUE\"".into()).into());
    }
    let headers = &mut loading.server_settings().headers;
    headers.retain(|header| !header.name.eq_ignore_ascii_case(name));
    headers.push(Header { name: name.into(), value: Secret::new(value) });
    Ok(())
}

fn proxy(text: &str) -> Result<Option<String>, BadValue> {
    let place = text.trim_start_matches("http://").trim_end_matches('/');
    if place.is_empty() {
        return Ok(None);
    }
    if place.contains(['@', '/']) || Url::parse(&format!("http://{place}/")).is_err() {
        return Err(BadValue::is_not(text, "HOST or HOST:PORT; a login goes in ProxyAuthBasic"));
    }
    let has_port = place.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
    Ok(Some(if has_port { place.into() } else { format!("{place}:3128") }))
}
