//! Canonical URLs: the one spelling under which a document is known.
//!
//! A large site has millions of links, so a link is resolved in one pass and one allocation.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// Longer addresses are traps or mistakes, and exceed what databases will index.
const MAX_LENGTH: usize = 2048;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it has no scheme; start it with http://, https:// or file:///")]
    Relative,
    #[error("the scheme {0}: is unknown; use one of {known}", known = SCHEMES.map(|(_, name, _)| name).join(", "))]
    UnknownScheme(String),
    #[error("its host is missing or malformed")]
    Host,
    #[error("its port is not a number up to 65535")]
    Port,
    #[error("it names a host, which a local path can't; write three slashes, as in file:///srv/www/")]
    LocalWithHost,
    #[error("it is longer than {MAX_LENGTH} bytes")]
    TooLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    Http,
    Https,
    File,
    Exec,
    Cgi,
    Htdb,
    Ftp,
    Ftps,
    Gopher,
    News,
    Nntp,
    Nntps,
    Pop3,
    Pop3s,
    Imap,
    Imaps,
    WebDav,
    WebDavs,
    Smb,
    /// One that a `FetchPlugin` adds.
    Plugin,
}

/// Each built-in scheme, in the order of [`Scheme`], with its name and its default port.
const SCHEMES: [(Scheme, &str, Option<u16>); 19] = [
    (Scheme::Http, "http", Some(80)),
    (Scheme::Https, "https", Some(443)),
    (Scheme::File, "file", None),
    (Scheme::Exec, "exec", None),
    (Scheme::Cgi, "cgi", None),
    (Scheme::Htdb, "htdb", None),
    (Scheme::Ftp, "ftp", Some(21)),
    (Scheme::Ftps, "ftps", Some(990)),
    (Scheme::Gopher, "gopher", Some(70)),
    (Scheme::News, "news", Some(119)),
    (Scheme::Nntp, "nntp", Some(119)),
    (Scheme::Nntps, "nntps", Some(563)),
    (Scheme::Pop3, "pop3", Some(110)),
    (Scheme::Pop3s, "pop3s", Some(995)),
    (Scheme::Imap, "imap", Some(143)),
    (Scheme::Imaps, "imaps", Some(993)),
    (Scheme::WebDav, "webdav", Some(80)),
    (Scheme::WebDavs, "webdavs", Some(443)),
    (Scheme::Smb, "smb", Some(445)),
];

impl Scheme {
    fn name(self) -> &'static str {
        SCHEMES.get(self as usize).map_or("", |(_, name, _)| name)
    }

    /// Whether it leads to a host, rather than to a file, program or database.
    pub fn is_network(self) -> bool {
        self.default_port().is_some()
    }

    /// Whether it reaches into this machine: a file, a program or a database.
    pub fn is_local(self) -> bool {
        matches!(self, Self::File | Self::Exec | Self::Cgi | Self::Htdb)
    }

    pub fn is_web(self) -> bool {
        matches!(self, Self::Http | Self::Https)
    }

    /// Whether it leads to a mailbox or a share.
    pub fn is_private(self) -> bool {
        use Scheme::*;
        matches!(self, Pop3 | Pop3s | Imap | Imaps | WebDav | WebDavs | Smb)
    }

    /// Whether its documents are files, which have no type but by their names.
    pub fn has_files(self) -> bool {
        matches!(self, Self::File | Self::Ftp | Self::Ftps | Self::Smb)
    }

    /// Whether its documents are mail or news.
    pub fn has_messages(self) -> bool {
        use Scheme::*;
        matches!(self, News | Nntp | Nntps | Pop3 | Pop3s | Imap | Imaps)
    }

    fn default_port(self) -> Option<u16> {
        SCHEMES.get(self as usize)?.2
    }

    fn parse(name: &str) -> Result<Self, Error> {
        let known = SCHEMES.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name));
        known.map(|(scheme, ..)| *scheme).ok_or_else(|| Error::UnknownScheme(name.to_ascii_lowercase()))
    }
}

/// An absolute URL in canonical form: ASCII, with no login and no fragment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Url {
    text: String,
    scheme: Scheme,
    path_start: usize,
    path_end: usize,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_with(text, |_| false)
    }

    /// The same, with the further schemes that `is_plugin` knows.
    pub fn parse_with(text: &str, is_plugin: impl Fn(&str) -> bool) -> Result<Self, Error> {
        let text = tidy(text);
        let (name, rest) = split_scheme(&text).ok_or(Error::Relative)?;
        match Scheme::parse(name) {
            Err(_) if is_plugin(name) => Self::of_plugin(name, rest),
            scheme => Self::absolute(scheme?, rest),
        }
    }

    /// Resolves a link as a browser would.
    pub fn join(&self, link: &str) -> Result<Self, Error> {
        let tidied = tidy(link);
        let mut link = &*tidied;
        if let Some((name, rest)) = split_scheme(link) {
            if !name.eq_ignore_ascii_case(self.scheme_name()) {
                return Self::absolute(Scheme::parse(name)?, rest);
            }
            link = rest;
        }
        let is_slash = |byte: &u8| is_slash(self.scheme, *byte);
        let base = match link.as_bytes() {
            [] => return Ok(self.clone()),
            [first, second, ..] if is_slash(first) && is_slash(second) => {
                return Self::parse_with(&format!("{}:{link}", self.scheme_name()), |_| true);
            }
            [first, ..] if is_slash(first) => &self.text[..=self.path_start],
            [b'?', ..] => &self.text[..self.path_end],
            _ => self.folder(),
        };
        let mut text = String::with_capacity(base.len() + link.len());
        text.push_str(base);
        Self::finish(text, self.scheme, self.path_start, link)
    }

    /// `rest` is what follows the scheme's colon.
    fn absolute(scheme: Scheme, mut rest: &str) -> Result<Self, Error> {
        let mut text = String::with_capacity(rest.len() + 10);
        text.push_str(scheme.name());
        text.push_str(if scheme == Scheme::Htdb { ":" } else { "://" });
        if scheme.is_network() {
            let authority;
            (authority, rest) = split_authority(rest.trim_start_matches(['/', '\\']));
            push_host(&mut text, scheme, authority.rsplit('@').next().unwrap_or_default())?;
        } else if let (Some(after), false) = (rest.strip_prefix("//"), scheme == Scheme::Htdb) {
            let host;
            (host, rest) = split_authority(after);
            if !host.is_empty() && !host.eq_ignore_ascii_case("localhost") {
                return Err(Error::LocalWithHost);
            }
        }
        let path_start = text.len();
        text.push('/');
        Self::finish(text, scheme, path_start, rest)
    }

    /// A plugin's host, if it has one, is only a name.
    fn of_plugin(scheme: &str, rest: &str) -> Result<Self, Error> {
        let (authority, rest) = rest.strip_prefix("//").map_or(("", rest), split_authority);
        let host = normalize_escapes(authority.rsplit('@').next().unwrap_or_default());
        let text = format!("{scheme}://{host}/").to_ascii_lowercase();
        let path_start = text.len() - 1;
        Self::finish(text, Scheme::Plugin, path_start, rest)
    }

    /// Appends a relative path and its query to `text`, which ends in a slash unless that path is empty.
    fn finish(mut text: String, scheme: Scheme, path_start: usize, relative: &str) -> Result<Self, Error> {
        let path = &relative[..memchr::memchr(b'?', relative.as_bytes()).unwrap_or(relative.len())];
        let query = relative.get(path.len() + 1..).unwrap_or_default();
        let mut rest = Some(path);
        while let Some(path) = rest {
            let end = path.bytes().position(|byte| is_slash(scheme, byte)).unwrap_or(path.len());
            rest = path.get(end + 1..);
            let start = text.len();
            push_segment(&mut text, &path[..end]);
            match &text[start..] {
                "" => {}
                "." => text.truncate(start),
                ".." => {
                    let parent = last_slash(&text[path_start..start - 1]);
                    text.truncate(path_start + parent + 1);
                }
                _ if rest.is_some() => text.push('/'),
                _ => {}
            }
        }
        let path_end = text.len();
        if !query.is_empty() {
            text.push('?');
            query.bytes().for_each(|byte| push_byte(&mut text, byte));
        }
        if text.len() > MAX_LENGTH {
            return Err(Error::TooLong);
        }
        Ok(Self { text, scheme, path_start, path_end })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    pub fn scheme_name(&self) -> &str {
        self.text.split(':').next().unwrap_or_default()
    }

    /// All before the path: `http://h:81`, `file://`.
    pub fn origin(&self) -> &str {
        &self.text[..self.path_start]
    }

    /// Without the port; an IPv6 address has its brackets. Empty for a local scheme.
    pub fn host(&self) -> &str {
        self.origin().split_once("://").map_or("", |(_, authority)| split_port(authority).0)
    }

    /// The scheme's own, unless the URL names another. 0 for a local scheme.
    pub fn port(&self) -> u16 {
        split_port(self.origin()).1.parse().ok().or(self.scheme.default_port()).unwrap_or(0)
    }

    pub fn has_own_port(&self) -> bool {
        self.scheme.default_port().is_some_and(|port| port != self.port())
    }

    /// The `http:` or `https:` address of a WebDAV one.
    pub fn over_http(&self) -> Option<Self> {
        let scheme = match self.scheme {
            Scheme::WebDav => Scheme::Http,
            Scheme::WebDavs => Scheme::Https,
            _ => return None,
        };
        Self::absolute(scheme, self.text.split_once(':')?.1).ok()
    }

    /// Starts with `/`, and is still escaped.
    pub fn path(&self) -> &str {
        &self.text[self.path_start..self.path_end]
    }

    pub fn query(&self) -> Option<&str> {
        self.text.get(self.path_end + 1..)
    }

    pub fn path_and_query(&self) -> &str {
        &self.text[self.path_start..]
    }

    /// The URL up to and including the last `/` of its path.
    pub fn folder(&self) -> &str {
        &self.text[..=self.path_start + last_slash(self.path())]
    }

    /// The last part of the path, with the query.
    pub fn file(&self) -> &str {
        &self.text[self.folder().len()..]
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl From<Url> for String {
    fn from(url: Url) -> Self {
        url.text
    }
}

/// A file's name as a relative link to it.
pub fn escape_name(name: &[u8]) -> String {
    let mut link = String::with_capacity(name.len() + 3);
    // Else a colon in the name would make it a scheme.
    link.push_str("./");
    for &byte in name {
        match byte {
            b'%' | b'#' | b'?' | b'/' | b'\\' => push_escape(&mut link, byte),
            _ => push_byte(&mut link, byte),
        }
    }
    link
}

/// Escapes text as a canonical path is escaped, so that the two can be compared.
pub fn normalize_escapes(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    push_segment(&mut normal, text);
    normal
}

/// Drops the fragment, blanks at either end, and the tabs and line ends that browsers skip.
fn tidy(link: &str) -> Cow<'_, str> {
    let link = link.trim_matches(|c| c <= ' ');
    let link = &link[..memchr::memchr(b'#', link.as_bytes()).unwrap_or(link.len())];
    match memchr::memchr3(b'\t', b'\n', b'\r', link.as_bytes()) {
        Some(_) => link.replace(['\t', '\n', '\r'], "").into(),
        None => link.into(),
    }
}

fn split_scheme(link: &str) -> Option<(&str, &str)> {
    let end = link.bytes().position(|byte| !byte.is_ascii_alphanumeric() && !b"+-.".contains(&byte))?;
    let rest = link[end..].strip_prefix(':')?;
    link.starts_with(|c: char| c.is_ascii_alphabetic()).then_some((&link[..end], rest))
}

fn split_authority(text: &str) -> (&str, &str) {
    text.split_at(text.find(['/', '\\', '?']).unwrap_or(text.len()))
}

fn split_port(authority: &str) -> (&str, &str) {
    authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((authority, ""))
}

fn last_slash(path: &str) -> usize {
    path.bytes().rposition(|byte| byte == b'/').unwrap_or(0)
}

fn is_slash(scheme: Scheme, byte: u8) -> bool {
    byte == b'/' || (byte == b'\\' && scheme.is_network())
}

fn push_host(text: &mut String, scheme: Scheme, authority: &str) -> Result<(), Error> {
    let (host, port) = split_port(authority);
    // The HTTP client reads hosts with the same parser, so `0x7f.1` can't mean two things.
    let host = ::url::Host::parse(host).map_err(|_| Error::Host)?;
    let _ = write!(text, "{host}");
    if !port.is_empty() {
        let port: u16 = port.parse().map_err(|_| Error::Port)?;
        if Some(port) != scheme.default_port() {
            let _ = write!(text, ":{port}");
        }
    }
    Ok(())
}

fn push_segment(text: &mut String, segment: &str) {
    if segment.bytes().all(|byte| byte != b'%' && !needs_escape(byte)) {
        return text.push_str(segment);
    }
    let mut segment = segment.as_bytes();
    while let [byte, rest @ ..] = segment {
        segment = rest;
        if *byte != b'%' {
            push_byte(text, *byte);
            continue;
        }
        let Some(decoded) = rest.first_chunk().and_then(hex_byte) else {
            // Left bare, it could form an escape with a digit that is decoded after it.
            push_escape(text, b'%');
            continue;
        };
        segment = &rest[2..];
        if decoded.is_ascii_alphanumeric() || b"-._~".contains(&decoded) {
            text.push(decoded.into());
        } else {
            push_escape(text, decoded);
        }
    }
}

fn hex_byte([high, low]: &[u8; 2]) -> Option<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    Some((digit(high)? * 16 + digit(low)?) as u8)
}

fn needs_escape(byte: u8) -> bool {
    matches!(byte, 0..=b' ' | b'"' | b'<' | b'>' | b'`' | 0x7F..)
}

fn push_byte(text: &mut String, byte: u8) {
    if needs_escape(byte) { push_escape(text, byte) } else { text.push(byte.into()) }
}

fn push_escape(text: &mut String, byte: u8) {
    text.push_str(percent_encoding::percent_encode_byte(byte));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_of_one_address_become_one() {
        for (written, canonical) in [
            (" HTTP://Shop.Example:80#top\n", "http://shop.example/"),
            ("https://ana:pw@h:8443//a/./b/../%7e%61%2f%c3%a9?", "https://h:8443/a/~a%2F%C3%A9"),
            ("http://h/a b/é?q=%7e é&x=/../", "http://h/a%20b/%C3%A9?q=%7e%20%C3%A9&x=/../"),
            ("http://h/../%2e%2E/a/..", "http://h/"),
            ("http://h/100%", "http://h/100%25"),
            ("http://пример.example/", "http://xn--e1afmkfd.example/"),
            ("http://0x7f.1:/", "http://127.0.0.1/"),
            ("http://[::1]:81", "http://[::1]:81/"),
            ("file:/a", "file:///a"),
            ("file://localhost/a\\b", "file:///a\\b"),
            ("exec:/bin/get?https://h//a", "exec:///bin/get?https://h//a"),
            ("htdb:///a/", "htdb:/a/"),
        ] {
            assert_eq!(Url::parse(written).unwrap().as_str(), canonical);
        }
    }

    #[test]
    fn each_scheme_keeps_its_name_and_knows_its_port() {
        for (scheme, name, port) in SCHEMES {
            let url = Url::parse(&format!("{name}://localhost/")).unwrap();
            assert_eq!((url.scheme(), url.scheme_name(), url.port()), (scheme, name, port.unwrap_or(0)));
        }
        assert_eq!(
            Url::parse("webdavs://[::1]:81/a").unwrap().over_http().unwrap().as_str(),
            "https://[::1]:81/a"
        );
    }

    #[test]
    fn links_resolve_as_in_a_browser() {
        let base = Url::parse("http://h/a/b.html?x=1/2").unwrap();
        for (link, resolved) in [
            ("#top", "http://h/a/b.html?x=1/2"),
            ("?y", "http://h/a/b.html?y"),
            ("c", "http://h/a/c"),
            ("http:c", "http://h/a/c"),
            (".", "http://h/a/"),
            ("..\\..\\c/", "http://h/c/"),
            ("/c\n.html", "http://h/c.html"),
            ("//g", "http://g/"),
            ("1:2", "http://h/a/1:2"),
        ] {
            assert_eq!(base.join(link).unwrap().as_str(), resolved);
        }
        assert_eq!(base.join(&escape_name(b"a:b #%?\xFF")).unwrap().file(), "a:b%20%23%25%3F%FF");
    }

    #[test]
    fn only_a_plugins_own_pages_lead_to_its_scheme() {
        let base = Url::parse_with("Desk://ana:pw@Main/a/../b", |scheme| scheme == "Desk").unwrap();
        assert_eq!((base.as_str(), base.scheme()), ("desk://main/b", Scheme::Plugin));
        assert_eq!(base.join("desk://other/c").unwrap().as_str(), "desk://other/c");
        assert!(Url::parse("http://h/").unwrap().join("desk://main/").is_err());
    }

    #[test]
    fn what_cannot_be_crawled_says_why() {
        assert_eq!(Url::parse("h/a"), Err(Error::Relative));
        assert_eq!(Url::parse("mailto:a@h"), Err(Error::UnknownScheme("mailto".into())));
        assert_eq!(Url::parse("http://"), Err(Error::Host));
        assert_eq!(Url::parse("http://h:70000/"), Err(Error::Port));
        assert_eq!(Url::parse("file://srv/www"), Err(Error::LocalWithHost));
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_canonical_url_is_its_own_canonical_form(link in r"(http:|file:|htdb:|[/\\.%2eE?#@: aé]){0,14}") {
            if let Ok(url) = Url::parse("http://h/a/b?c").unwrap().join(&link) {
                prop_assert_eq!(Url::parse(url.as_str()), Ok(url));
            }
        }

        #[test]
        fn the_http_client_reads_the_same_host_port_and_depth(
            link in crate::fuzz::mutated(
                "http://ann:pw@Shop.Example:8080/a/../b/%7e?c=d#e",
                "@|:|/|\\|?|#|[|]|::|.|..|%|%2e|%2f|%40|0x|。|xn--|https:|//",
            ),
        ) {
            if let Some(url) = Url::parse(&link.text()).ok().filter(|url| url.scheme().is_web()) {
                let theirs = ::url::Url::parse(url.as_str()).unwrap();
                prop_assert_eq!((theirs.host_str(), theirs.port_or_known_default()), (Some(url.host()), Some(url.port())));
                prop_assert_eq!(theirs.path().matches('/').count(), url.path().matches('/').count());
                prop_assert_eq!(Url::parse(url.as_str()), Ok(url));
            }
        }
    }
}
