//! Servers that misbehave, and links that must not be followed.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use super::{DATABASE, Installation};
use crate::support::{INDEXER, Site, reply};

/// A server on loopback that answers each line, or hangs up.
struct Mock {
    /// `127.0.0.1:PORT`
    host: String,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `answer` gets the number of the connection, and an empty line for the greeting.
    fn start(answer: impl Fn(usize, &str) -> Option<String> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { host: listener.local_addr().unwrap().to_string(), heard: Arc::default() };
        let (heard, answer) = (Arc::clone(&mock.heard), Arc::new(answer));
        std::thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let (heard, answer) = (Arc::clone(&heard), Arc::clone(&answer));
                std::thread::spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    for line in [String::new()].into_iter().chain(lines) {
                        heard.lock().unwrap().push(line.clone());
                        let Some(text) = answer(number, &line) else { break };
                        let _ = write!(&stream, "{text}\r\n");
                    }
                });
            }
        });
        mock
    }

    fn count(&self, command: &str) -> usize {
        self.heard.lock().unwrap().iter().filter(|line| line.starts_with(command)).count()
    }
}

/// An open news server with twenty articles.
fn news(line: &str) -> Option<String> {
    let (command, argument) = line.split_once(' ').unwrap_or((line, ""));
    Some(match command {
        "" => "200 hello".into(),
        "GROUP" => "211 20 1 20 g".into(),
        "LISTGROUP" => {
            format!("211 20 1 20 g\r\n{}.", (1..=20).map(|it| it.to_string() + "\r\n").collect::<String>())
        }
        "STAT" => format!("223 {argument} <{argument}@h>"),
        "ARTICLE" => format!("220 here\r\nSubject: note{argument}\r\n\r\nkettle\r\n."),
        "AUTHINFO" if argument.starts_with("USER") => "381 go on".into(),
        "AUTHINFO" if argument == "PASS sesame" => "281 welcome".into(),
        _ => format!("500 what is {line}?"),
    })
}

/// The same, with an offer of TLS that it can't keep.
fn news_with_broken_tls(line: &str) -> Option<String> {
    match line {
        "CAPABILITIES" => Some("101 list\r\nSTARTTLS\r\n.".into()),
        "STARTTLS" => Some("382 go on".into()),
        _ => news(line),
    }
}

fn articles_read(installation: &Installation) -> usize {
    installation.column("SELECT url FROM url WHERE status IN (200, 304) AND url NOT LIKE '%/'").len()
}

#[test]
fn sessions_are_reused_and_a_wrong_password_is_sent_once() {
    let (installation, mock) = (Installation::new(), Mock::start(|_, line| news(line)));
    installation.crawl(&format!("Server nntp://ann:sesame@{}/g", mock.host));
    assert_eq!(articles_read(&installation), 20);
    assert!((1..=4).contains(&mock.count("AUTHINFO PASS")));

    let log = installation.crawl(&format!("Server nntp://ann:barley@{}/g", mock.host));
    assert_eq!(mock.count("AUTHINFO PASS barley"), 1);
    assert!(log.contains("PASS ***") && !log.contains("barley"), "{log}");
    assert_eq!(installation.found("note7").len(), 1);
}

#[test]
fn a_refused_anonymous_login_removes_nothing() {
    let is_closed = Arc::new(Mutex::new(false));
    let closed = Arc::clone(&is_closed);
    let mock = Mock::start(move |_, line| match *closed.lock().unwrap() {
        true if line.contains("GROUP") => Some("480 members only".into()),
        _ => news(line),
    });
    let installation = Installation::new();
    let commands = format!("MaxNetErrors 0\nServer nntp://{}/g", mock.host);
    installation.crawl(&commands);
    *is_closed.lock().unwrap() = true;
    installation.crawl(&commands);
    assert_eq!((installation.statuses(), installation.found("note7").len()), (vec!["401".to_owned()], 1));
}

#[test]
fn a_server_may_allow_one_session_or_hang_up_on_one() {
    let only_one = Mock::start(|number, line| if number == 0 { news(line) } else { Some("400 busy".into()) });
    let impatient =
        Mock::start(|number, line| news(line).filter(|_| number > 0 || !line.starts_with("STAT")));
    for mock in [only_one, impatient] {
        let installation = Installation::new();
        let log = installation.crawl(&format!("Server nntp://{}/g", mock.host));
        assert_eq!(articles_read(&installation), 20, "{log}");
    }
}

#[test]
fn after_a_failed_handshake_only_a_source_without_a_password_goes_on() {
    // It must not help to withdraw the offer.
    let answer = |number, line: &str| if number == 0 { news_with_broken_tls(line) } else { news(line) };
    for (login, articles) in [("ann:sesame@", 0), ("", 20)] {
        let mock = Mock::start(answer);
        let installation = Installation::new();
        let host = &mock.host;
        installation.crawl(&format!("ReadTimeOut 2\nServer nntp://{login}{host}/g\nURL nntp://{host}/g/1"));
        assert_eq!((articles_read(&installation), mock.count("AUTHINFO")), (articles, 0));
    }
}

#[test]
fn a_silent_server_is_a_time_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = silent.local_addr().unwrap();
    let schemes = ["ftp", "ftps", "gopher", "nntp", "pop3", "imap", "webdav", "smb"];
    let servers = schemes.map(|scheme| format!("Server {scheme}://ann:sesame@{host}/\n")).concat();
    for limit in ["ReadTimeOut", "DocTimeOut"] {
        let installation = Installation::new();
        let log = installation.crawl(&format!("{limit} 1\n{servers}"));
        assert_eq!(installation.column("SELECT status FROM url"), ["504"; 8], "{log}");
    }
}

#[test]
fn no_escape_in_a_url_becomes_a_command() {
    let (installation, mock) = (Installation::new(), Mock::start(|_, line| news(line)));
    let host = &mock.host;
    installation.crawl(&format!("Server nntp://{host}/g%0D%0APOST\nServer gopher://{host}/0a%0D%0APOST"));
    assert_eq!((installation.statuses(), mock.count("POST")), (vec!["403".to_owned()], 0));
}

#[test]
fn a_web_page_leads_neither_into_a_mailbox_or_share_nor_to_an_unnamed_port() {
    let mock = Mock::start(|_, line| news(line));
    let link = |scheme| format!("<a href={scheme}://{}/g/1>a</a>", mock.host);
    let page = ["imap", "pop3", "smb", "webdav", "gopher", "ftp", "nntp"].map(link).concat();
    let site = Site::start(move |_, _| reply(200, &["Content-Type: text/html"], &page));
    let installation = Installation::new();
    installation.crawl(&format!("Robots no\nRealm nntp://{}/*\nServer world {}/", mock.host, site.url));
    let queued = installation.column("SELECT url FROM url");
    assert_eq!(queued, [format!("{}/", site.url), format!("nntp://{}/g/1", mock.host)]);
}

#[test]
fn ftp_goes_through_the_proxy() {
    let origin = format!("ftp://{}", Mock::start(|_, _| None).host);
    let proxy = Site::start(|url, _| match url.ends_with('/') {
        true => reply(200, &["Content-Type: text/html"], "<a href=a.txt></a>"),
        false => reply(200, &[], "kettle"),
    });
    let (installation, address) = (Installation::new(), proxy.url.trim_start_matches("http://"));
    installation.crawl(&format!("Proxy {address}\nProxyAuthBasic p:q\nAuthBasic a:b\nServer {origin}/"));
    assert_eq!(installation.found("kettle"), [format!("{origin}/a.txt")]);
    let head = proxy.take_requests().remove(1);
    assert!(head.contains("\nAuthorization: Basic YTpi\nProxy-Authorization: Basic cDpx"), "{head}");
}

#[test]
fn two_mailboxes_can_not_have_one_address() {
    let host = Mock::start(|_, _| None).host;
    let servers = format!("Server imap://ann:a@{host}/INBOX\nServer imap://bob:b@{host}/INBOX/");
    let scratch = Installation::new().0;
    scratch.write("indexer.conf", &format!("{DATABASE}\nAccess public\n{servers}\n"));
    let error = String::from_utf8(scratch.command(INDEXER).output().unwrap().stderr).unwrap();
    assert!(error.contains("indexer.conf:3 has this address under another login"), "{error}");
}
