//! Canonical URLs: the one spelling under which a document is known.
//!
//! A large site has millions of links, so a link is resolved in one pass and one allocation.

mod escapes;
mod scheme;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt::{self, Write};

pub use escapes::{escape_name, normalize_escapes};
use escapes::{push_byte, push_segment};
use scheme::SCHEMES;
pub use scheme::Scheme;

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

/// [`Url::origin`] of a URL that is canonical already, such as one from SQL.
pub fn origin_of(url: &str) -> &str {
    let host = url.find(':').map_or(0, |colon| colon + if url[colon..].starts_with("://") { 3 } else { 1 });
    &url[..url[host..].find(['/', '?']).map_or(url.len(), |length| host + length)]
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
