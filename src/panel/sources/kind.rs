//! The types of source.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Web,
    Folder,
    Sql,
    Mailbox,
    Smb,
    WebDav,
    Ftp,
    Usenet,
    Gopher,
    Other,
}

pub struct About {
    pub kind: Kind,
    pub key: &'static str,
    pub label: &'static str,
    pub summary: &'static str,
    /// An address that names none has the first.
    pub schemes: &'static [&'static str],
    pub example: &'static str,
}

/// In the order of [`Kind`].
#[rustfmt::skip]
pub const KINDS: [About; 10] = [
    About { kind: Kind::Web, key: "web", label: "Web site", summary: "Pages and files, found by following links.", schemes: &["https", "http"], example: "https://www.example.org/" },
    About { kind: Kind::Folder, key: "folder", label: "Folder", summary: "Files on this server.", schemes: &["file"], example: "/srv/documents" },
    About { kind: Kind::Sql, key: "sql", label: "Database", summary: "The rows of a query, in SQL or through ODBC.", schemes: &["htdb"], example: "" },
    About { kind: Kind::Mailbox, key: "mailbox", label: "Mailbox", summary: "IMAP or POP3. Nothing is marked as read.", schemes: &["imaps", "imap", "pop3s", "pop3"], example: "imaps://mail.example.org/INBOX" },
    About { kind: Kind::Smb, key: "smb", label: "SMB share", summary: "A folder shared by Windows or Samba.", schemes: &["smb"], example: "smb://files.example.org/projects" },
    About { kind: Kind::WebDav, key: "webdav", label: "WebDAV share", summary: "A folder in Nextcloud or the like.", schemes: &["webdavs", "webdav"], example: "https://cloud.example.org/dav/handbook/" },
    About { kind: Kind::Ftp, key: "ftp", label: "FTP site", summary: "With a login, or anonymous.", schemes: &["ftp", "ftps"], example: "ftp://ftp.example.org/pub/" },
    About { kind: Kind::Usenet, key: "usenet", label: "Newsgroup", summary: "Articles on a Usenet server.", schemes: &["news", "nntp", "nntps"], example: "news://news.example.org/comp.lang.c" },
    About { kind: Kind::Gopher, key: "gopher", label: "Gopher site", summary: "Menus and their documents.", schemes: &["gopher"], example: "gopher://gopher.example.org/" },
    About { kind: Kind::Other, key: "other", label: "Other", summary: "Whatever one of your plugins can fetch.", schemes: &[], example: "desk://support/" },
];

impl Kind {
    pub fn about(self) -> &'static About {
        &KINDS[self as usize]
    }

    pub fn from_key(key: &str) -> Option<Self> {
        KINDS.iter().find(|about| about.key == key).map(|about| about.kind)
    }

    pub fn of_address(url: &str) -> Self {
        let scheme = url.split(':').next().unwrap_or_default();
        KINDS.iter().find(|about| about.schemes.contains(&scheme)).map_or(Self::Other, |about| about.kind)
    }

    pub fn has_folders(self) -> bool {
        matches!(self, Self::Folder | Self::Smb | Self::WebDav | Self::Ftp)
    }

    pub fn has_files(self) -> bool {
        self == Self::Web || self.has_folders()
    }

    pub fn is_private(self) -> bool {
        matches!(self, Self::Mailbox | Self::Smb | Self::WebDav)
    }

    /// Whether its documents can be shown under another address than their own.
    pub fn has_alias(self) -> bool {
        matches!(self, Self::Folder | Self::Sql | Self::Mailbox | Self::Smb | Self::Ftp)
    }

    pub fn secret_label(self) -> &'static str {
        if self.logins().iter().any(|(key, _)| *key == "token") { "Password or token" } else { "Password" }
    }

    /// The ways to log in, each with its label. A database has its login in its address.
    pub fn logins(self) -> &'static [(&'static str, &'static str)] {
        const ALL: [(&str, &str); 5] = [
            ("", "None"),
            ("basic", "User name and password"),
            ("certificate", "Client certificate"),
            ("token", "Bearer token"),
            ("form", "Login form, with cookies"),
        ];
        match self {
            Self::Web => &ALL,
            Self::WebDav => &ALL[..4],
            Self::Ftp | Self::Usenet => &ALL[..3],
            Self::Mailbox | Self::Smb | Self::Other => &ALL[..2],
            Self::Folder | Self::Sql | Self::Gopher => &ALL[..1],
        }
    }
}
