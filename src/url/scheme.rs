//! The schemes, and what kind of source each leads to.

use super::Error;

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
pub(super) const SCHEMES: [(Scheme, &str, Option<u16>); 19] = [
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
    pub(super) fn name(self) -> &'static str {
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

    pub(super) fn default_port(self) -> Option<u16> {
        SCHEMES.get(self as usize)?.2
    }

    pub(super) fn parse(name: &str) -> Result<Self, Error> {
        let known = SCHEMES.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name));
        known.map(|(scheme, ..)| *scheme).ok_or_else(|| Error::UnknownScheme(name.to_ascii_lowercase()))
    }
}
