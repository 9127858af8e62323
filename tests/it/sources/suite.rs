//! What every scheme must do, against the servers that the script `serve` starts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Installation;
use crate::support::{Daemon, free_port};

const SERVE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/sources/serve");
/// Each is the word of one document. The last one's is longer than `MaxDocSize`.
const WORDS: [&str; 4] = ["kettle", "teapot", "saucer", "samovar"];

macro_rules! sources {
    ($($name:ident: $url:literal, $server:literal, $tls:literal, $shown:literal;)*) => {$(
        #[test]
        #[ignore = "needs root and the scheme's server"]
        fn $name() {
            Source::new($url, $server, $tls).passes($shown);
        }
    )*};
}

// The Server line, its server and its TLS, and the address of the second document. `@` is the host.
sources! {
    ftp_by_list: "ftp://@/", "vsftpd", "none", "ftp://@/old%20shelf/caf%C3%A9%20%232.txt";
    ftp_by_mlsd: "ftp://@/", "pyftpdlib", "none", "ftp://@/old%20shelf/caf%C3%A9%20%232.txt";
    ftp_upgraded: "ftp://@/", "vsftpd", "starttls", "ftp://@/old%20shelf/caf%C3%A9%20%232.txt";
    ftps: "ftps://@/", "vsftpd", "implicit", "ftps://@/old%20shelf/caf%C3%A9%20%232.txt";
    ftps_with_a_client_certificate: "ftps://@/", "vsftpd", "mutual", "ftps://@/old%20shelf/caf%C3%A9%20%232.txt";
    gopher: "gopher://@/", "gophernicus", "none", "gopher://@/0/old%20shelf/caf%23303%23251%23040%230432.txt";
    news: "news://@/local.test", "inn", "none", "news://@/2%2Fa@example.test";
    nntp_upgraded: "nntp://@/", "inn", "starttls", "nntp://@/local.test/2";
    nntps: "nntps://@/local.test", "inn", "implicit", "nntps://@/local.test/2";
    pop3: "pop3://@/", "pop3", "none", "pop3://@/0000000200000007";
    pop3_upgraded: "pop3://@/", "pop3", "starttls", "pop3://@/0000000200000007";
    pop3s: "pop3s://@/", "pop3", "implicit", "pop3s://@/0000000200000007";
    imap: "imap://@/", "imap", "none", "imap://@/Old/Entw%C3%BCrfe/;UID=1";
    imap_upgraded: "imap://@/", "imap", "starttls", "imap://@/Old/Entw%C3%BCrfe/;UID=1";
    imaps: "imaps://@/", "imap", "implicit", "imaps://@/Old/Entw%C3%BCrfe/;UID=1";
    webdav: "webdav://@/", "apache", "none", "http://@/old%20shelf/caf%C3%A9%20%232.txt";
    webdavs: "webdavs://@/", "apache", "implicit", "https://@/old%20shelf/caf%C3%A9%20%232.txt";
    smb: "smb://@/docs", "samba", "none", "smb://@/docs/old%20shelf/caf%C3%A9%20%232.txt";
}

/// Starts a server for `dir/docs`.
pub fn serve(server: &str, dir: &Path, port: u16, tls: &str) -> Daemon {
    let mut command = Command::new(SERVE);
    command.arg(server).arg(dir).args([&port.to_string(), tls]);
    let log = fs::File::create(dir.join("server.log")).unwrap();
    Daemon::start(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log), port)
}

struct Source {
    installation: Installation,
    url: &'static str,
    server: &'static str,
    tls: &'static str,
    port: u16,
    /// The documents of [`WORDS`].
    files: Vec<PathBuf>,
}

impl Source {
    fn new(url: &'static str, server: &'static str, tls: &'static str) -> Self {
        let mut source = Self {
            installation: Installation::new(),
            url,
            server,
            tls,
            port: free_port(),
            files: Vec::new(),
        };
        source.files = (1..).zip(WORDS).map(|(number, word)| source.write(number, word)).collect();
        if server == "pop3" {
            // Else the UIDLs would tell the time.
            source.installation.0.write("docs/dovecot-uidlist", "3 V7 N1\n");
        }
        source
    }

    fn write(&self, number: usize, word: &str) -> PathBuf {
        let name = match (self.server, number) {
            ("inn", _) => number.to_string(),
            ("imap", 2) => ".Old.Entw&APw-rfe/cur/2.a:2,".to_owned(),
            ("imap" | "pop3", _) => format!("cur/{number}.a:2,"),
            (_, 2) => "old shelf/café #2.txt".to_owned(),
            _ => format!("{number}.txt"),
        };
        let head = format!(
            "Path: example.test\nFrom: ann@example.test\nNewsgroups: local.test\nSubject: Note {number}\n\
             Date: Fri, 09 Jul 2021 00:00:00 GMT\nMessage-ID: <{number}/a@example.test>\n\
             Xref: example.test local.test:{number}\n\n"
        );
        let padding =
            if word == WORDS[3] { "and so on\n".repeat(100_000) + "beyond\n" } else { String::new() };
        let head = if self.has_messages() { &head } else { "" };
        self.installation.0.write(&format!("docs/{name}"), &format!("{head}first\n.\n{word}\n{padding}"))
    }

    fn has_messages(&self) -> bool {
        matches!(self.server, "inn" | "imap" | "pop3")
    }

    fn start(&self) -> Daemon {
        serve(self.server, self.installation.0.dir(), self.port, self.tls)
    }

    fn at_host(&self, url: &str, login: &str) -> String {
        url.replacen('@', &format!("{login}127.0.0.1:{}", self.port), 1)
    }

    fn crawl(&self, password: &str) -> String {
        let url = self.at_host(self.url, &format!("ftp:{password}@"));
        let identity = if self.tls == "mutual" { "ClientCertificate server.pem server.key" } else { "" };
        self.installation
            .crawl(&format!("MaxDocSize 20000\nCACertificate server.pem\n{identity}\nServer {url}"))
    }

    fn hits(&self) -> [usize; 4] {
        WORDS.map(|word| self.installation.found(word).len())
    }

    fn passes(&self, shown: &str) {
        let server = self.start();
        self.needs_a_trusted_certificate();
        let urls = self.lists_and_fetches(shown);
        self.skips_what_is_unchanged(&urls);
        self.keeps_all_when_the_login_is_refused();
        drop(server);

        self.crawl("sesame");
        assert_eq!((self.hits(), self.installation.statuses()), ([1; 4], vec!["503".to_owned()]), "down");
        assert!(self.files.iter().all(|file| file.exists()), "a Maildir renames what has been read");

        fs::remove_file(&self.files[0]).unwrap();
        let changed = if self.has_messages() { 5 } else { 3 };
        self.write(changed, "saucepans");
        let _server = self.start();
        let log = self.crawl("sesame");
        assert_eq!(self.installation.status(&urls[0]), "404", "{log}");
        assert_eq!(self.hits(), [0, 1, usize::from(self.has_messages()), 1], "{log}");
        assert_eq!(self.installation.found("saucepans").len(), 1, "{log}");
    }

    fn needs_a_trusted_certificate(&self) {
        if self.tls != "none" {
            let url = self.at_host(self.url, "");
            let log = self.installation.crawl(&format!("AuthBasic ftp:sesame\nServer {url}"));
            assert_eq!(self.installation.statuses(), ["503"], "{log}");
            assert!(log.contains("certificate"), "{log}");
        }
    }

    fn lists_and_fetches(&self, shown: &str) -> [String; 4] {
        let log = self.crawl("sesame");
        assert_eq!(self.hits(), [1; 4], "{log}");
        let urls = WORDS.map(|word| self.installation.found(word).concat());
        assert_eq!(urls[1], self.at_host(shown, ""));
        assert_eq!(urls.each_ref().map(|url| self.installation.status(url)), ["200", "200", "200", "206"]);
        assert_eq!(self.installation.statuses(), ["200", "206"], "{log}");
        assert_eq!(self.installation.found("beyond"), [""; 0]);
        urls
    }

    fn skips_what_is_unchanged(&self, urls: &[String; 4]) {
        let log = self.crawl("sesame");
        // Gopher has no way to ask.
        let expected = if self.server == "gophernicus" { ["200", "200", "200", "206"] } else { ["304"; 4] };
        assert_eq!(urls.each_ref().map(|url| self.installation.status(url)), expected, "{log}");
        assert_eq!(self.hits(), [1; 4]);
    }

    fn keeps_all_when_the_login_is_refused(&self) {
        if self.server != "gophernicus" {
            let log = self.crawl("barley");
            assert_eq!(
                (self.hits(), self.installation.statuses()),
                ([1; 4], vec!["401".to_owned()]),
                "{log}"
            );
            assert!(log.contains("refused") && !log.contains("barley"), "{log}");
        }
    }
}

#[test]
#[ignore = "needs root and the schemes' servers"]
fn a_folder_is_crawled_without_its_neighbours() {
    for (url, server) in [
        ("imap://@/Old/Entwürfe", "imap"),
        ("ftp://@/old%20shelf/", "pyftpdlib"),
        ("webdav://@/old%20shelf/", "apache"),
        ("smb://@/docs/old%20shelf/", "samba"),
    ] {
        let source = Source::new(url, server, "none");
        let _server = source.start();
        let log = source.crawl("sesame");
        assert_eq!(source.hits(), [0, 1, 0, 0], "{url}: {log}");
    }
}

#[test]
#[ignore = "needs root and the schemes' servers"]
fn a_folder_without_its_slash_redirects() {
    for (url, server) in [
        ("ftp://@/old%20shelf", "vsftpd"),
        ("webdav://@/old%20shelf", "apache"),
        ("smb://@/docs/old%20shelf", "samba"),
    ] {
        let source = Source::new(url, server, "none");
        let _server = source.start();
        let log = source.crawl("sesame");
        assert_eq!(source.installation.statuses(), ["200", "301"], "{url}: {log}");
        assert_eq!(source.hits(), [0, 1, 0, 0], "{url}: {log}");
    }
}

#[test]
#[ignore = "needs root and the schemes' servers"]
fn an_alias_gives_a_mailbox_or_share_another_address() {
    for (public, real, login, server, shown) in [
        ("imap://@/ann/", "imap://@/", "ftp:sesame@", "imap", "imap://@/ann/INBOX/;UID=1"),
        ("https://@/files/", "smb://@/docs/", "OFFICE;ftp:sesame@", "samba", "https://@/files/1.txt"),
    ] {
        let source = Source::new(real, server, "none");
        let _server = source.start();
        let (public, real) = (source.at_host(public, ""), source.at_host(real, login));
        let log = source.installation.crawl(&format!("Server {public} {real}"));
        assert_eq!(source.installation.found("kettle"), [source.at_host(shown, "")], "{log}");
    }
}

#[test]
#[ignore = "needs root and Samba"]
fn a_share_that_requires_encryption_says_so() {
    for (part, cause) in [("server", "the server requires encryption"), ("share", "or requires encryption")] {
        let source = Source::new("smb://@/docs/", "samba", part);
        let _server = source.start();
        let log = source.crawl("sesame");
        assert_eq!(source.installation.statuses(), ["401"], "{log}");
        assert!(log.contains(cause) && !log.contains("AuthBasic"), "{log}");
    }
}

#[test]
#[ignore = "needs root and the schemes' servers"]
fn the_tags_at_the_end_of_a_long_song_are_read() {
    let mut song = [&b"\xFF\xFB\x90\x00"[..], &[0; 1 << 20], b"TAGlullaby"].concat();
    song.resize(song.len() + 128 - "TAGlullaby".len(), 0);
    for (url, server) in [("ftp://@/", "vsftpd"), ("ftp://@/", "pyftpdlib"), ("smb://@/docs", "samba")] {
        let source = Source::new(url, server, "none");
        source.installation.0.write_bytes("docs/song.mp3", &song);
        let _server = source.start();
        let url = source.at_host(url, "ftp:sesame@");
        let commands = format!("MaxDocSize 20000\nSection MP3.Song 1 64\nCheckMP3Only *.mp3\nServer {url}");
        let log = source.installation.crawl(&commands);
        assert_eq!(source.installation.found("lullaby").len(), 1, "{server}: {log}");
    }
}
