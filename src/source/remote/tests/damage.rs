//! Whole sessions with a server on loopback whose answers are damaged.

use futures_util::TryStreamExt;
use proptest::prelude::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use super::{LIMIT, configured, fetch_from};
use crate::fuzz::{Input, mutated, seeded};
use crate::source::{Body, Failure, Part, Sources};
use crate::url::Url;

const FTP_LOGIN: &str = "120 soon\r\n220-Hello\r\n220 there\r\n502 no\r\n331 more\r\n230 in\r\n\
    211-Features\r\n UTF8\r\n211 End\r\n200 ok\r\n200 ok\r\n";
const FTP_END: &str = "150 here\r\n226 done\r\n";
const FTP_LISTING: &str = "-rw-r--r-- 1 0 0 12 Feb 03  2020 a\r\n07-09-21  10:00AM  <DIR>  b\r\n";
const NEWS_LOGIN: &str = "200 hello\r\n101 list\r\nREADER\r\n.\r\n381 more\r\n281 in\r\n\
    101 list\r\nOVER\r\n.\r\n211 2 1 2 g\r\n";
const POP3_LOGIN: &str = "+OK hello\r\n+OK\r\nUIDL\r\n.\r\n+OK\r\n+OK in\r\n+OK\r\nTOP\r\n.\r\n\
    +OK\r\n1 a\r\n2 b\r\n.\r\n";
const IMAP_LOGIN: &str = "* OK hello\r\n* CAPABILITY IMAP4rev1 AUTH=PLAIN\r\nP OK\r\n\
    + \r\nP OK in\r\n* LIST () \".\" a\r\nP OK\r\n";
const IMAP_FOLDER: &str = "* 1 EXISTS\r\n* OK [UIDVALIDITY 7] ok\r\nP OK\r\n";

const TOKENS: &str = "\r\n.\r\n|..|../|/|\\|%2e|-|{5}\r\n|{|}|\"|(|)|&|\t|<|>|@|* |+ |P4 OK\r\n|P5 NO\r\n|-ERR\r\n|\
    421 |480 |550 |; |type=dir| -> |URL:|http://h/|\r\nDELE 1";

/// An address, and what its server says.
fn sessions() -> [(&'static str, String); 8] {
    let message = "Subject: a\r\n\r\n..b\r\n.\r\n";
    [
        ("nntp://@/g/", format!("{NEWS_LOGIN}1\r\n2\r\n.\r\n")),
        ("news://@/g", format!("{NEWS_LOGIN}224 here\r\n1\ta\tb\tc\t<d@h>\t\t1\t1\r\n.\r\n")),
        ("nntp://@/g/1", format!("{NEWS_LOGIN}223 1 <d@h>\r\n220 here\r\n{message}")),
        ("pop3://@/", POP3_LOGIN.into()),
        ("pop3://@/b", format!("{POP3_LOGIN}+OK\r\n{message}")),
        (
            "imap://@/a/",
            format!(
                "{IMAP_LOGIN}* LIST () \".\" a.&APw-\r\nP OK\r\n{IMAP_FOLDER}* 1 FETCH (UID 4)\r\nP OK\r\n"
            ),
        ),
        (
            "imap://@/a/;UID=4",
            format!("{IMAP_LOGIN}{IMAP_FOLDER}* 1 FETCH (UID 4 BODY[]<0> {{2}}\r\nab)\r\nP OK\r\n"),
        ),
        ("gopher://@/", "iTea\tx\tx\t0\r\n0Prices\t/a\th\t70\r\nhWeb\tURL:http://w/\th\t70\r\n.\r\n".into()),
    ]
    .map(|(address, script)| (address, tagged(&script)))
}

/// Numbers the tags of IMAP's answers.
fn tagged(script: &str) -> String {
    let mut parts = script.split("\nP ");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.zip(1..).fold(first, |all, (part, number)| format!("{all}\nP{number} {part}"))
}

/// Says all of `script` to each client, and keeps what it hears.
async fn serve(listener: &TcpListener, script: &[u8], heard: &mut Vec<u8>) {
    while let Ok((mut stream, _)) = listener.accept().await {
        // The client may hang up first.
        let _ = stream.write_all(script).await;
        let _ = stream.shutdown().await;
        let _ = stream.read_to_end(heard).await;
    }
}

/// The bytes or links of a reply, once it is known to keep its limit and its folder.
async fn fetch(address: &str) -> Result<usize, Failure> {
    let (config, url) = (&configured("AuthBasic a:b", address), &Url::parse(address).unwrap());
    match fetch_from(&Sources::new(config), config, url, Part::Whole).await?.body {
        Body::List(list) => {
            let links = list.try_concat().await?;
            for link in &links {
                assert!(url.join(link).ok().is_none_or(|it| it.as_str().starts_with(url.folder())), "{link}");
            }
            Ok(links.len())
        }
        body => Ok(Some(body.size()).filter(|&size| size <= LIMIT).expect("a body within its limit")),
    }
}

/// `script` is given the port on which `transfer` is to be had.
fn converse(address: &str, script: impl Fn(u16) -> Vec<u8>, transfer: &[u8]) -> Result<usize, Failure> {
    let (mut heard, mut ignored) = (Vec::new(), Vec::new());
    let outcome =
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let listen = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
            let (control, data) = (listen().await, listen().await);
            let address = address.replace('@', &control.local_addr().unwrap().to_string());
            let script = script(data.local_addr().unwrap().port());
            tokio::select! {
                outcome = fetch(&address) => outcome,
                () = serve(&control, &script, &mut heard) => panic!("the server failed"),
                () = serve(&data, transfer, &mut ignored) => panic!("the server failed"),
            }
        });
    assert!(!String::from_utf8_lossy(&heard).contains("\nDELE"), "the server's words came back as a command");
    outcome.inspect_err(|failure| {
        assert_ne!(failure.status, 504, "it waited for a server that had hung up");
        assert!(!failure.reason.contains(char::is_control), "{failure:?}");
    })
}

fn converse_in_ftp(address: &str, [start, end, transfer]: [&[u8]; 3]) -> Result<usize, Failure> {
    let passive = |port| format!("229 ok (|||{port}|)\r\n");
    converse(address, |port| [start, b"\r\n", passive(port).as_bytes(), end].concat(), transfer)
}

/// An address, and what its server says until it is asked for a transfer, less the last line end.
fn ftp_sessions() -> [(&'static str, String); 2] {
    [
        ("ftp://@/d/", format!("{FTP_LOGIN}250 ok")),
        ("ftp://@/d/a", format!("{FTP_LOGIN}213 9\r\n213 20210709000000")),
    ]
}

fn damaged(sessions: &[(&'static str, String)]) -> impl Strategy<Value = (&'static str, Input)> + use<> {
    let each = sessions.iter().map(|(address, script)| (Just(*address), mutated(script.clone(), TOKENS)));
    prop::strategy::Union::new(each)
}

#[test]
fn the_sound_sessions_give_documents_and_links() {
    for (address, script) in sessions() {
        assert!(converse(address, |_| script.clone().into(), b"").unwrap() > 0, "{address}");
    }
    for (address, start) in ftp_sessions() {
        assert!(converse_in_ftp(address, [&start, FTP_END, FTP_LISTING].map(str::as_bytes)).unwrap() > 0);
    }
}

#[test]
fn a_mailbox_that_is_busy_has_not_refused_the_password() {
    let imap = "* OK hello\r\nP1 OK\r\nP2 NO ";
    let pop3 = "+OK hello\r\n-ERR\r\n+OK\r\n-ERR ";
    for (address, start, answer, status) in [
        ("imap://@/", imap, "[UNAVAILABLE] later", 503),
        ("imap://@/", imap, "[AUTHENTICATIONFAILED] no", 401),
        ("pop3://@/", pop3, "[IN-USE] locked", 503),
        ("pop3://@/", pop3, "[AUTH] no", 401),
        ("imap://@/", "* PREAUTH ", "welcome", 503),
    ] {
        let failure = converse(address, |_| format!("{start}{answer}\r\n").into(), b"").unwrap_err();
        assert_eq!(failure.status, status, "{failure}");
        assert!(!failure.reason.contains("closed"), "{failure}");
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_session_ends_in_a_reply_or_a_failure((address, script) in damaged(&sessions())) {
        let _ = converse(address, |_| script.to_vec(), b"");
    }

    #[test]
    fn any_ftp_session_does_too(
        (address, start) in damaged(&ftp_sessions()),
        end in mutated(FTP_END, TOKENS),
        transfer in mutated(FTP_LISTING, TOKENS),
        damages_control: bool,
    ) {
        // No answer but the sound one may name a port, which could be another program's.
        let names_port = [&start, &end].iter().any(|it| it.text().contains("227") || it.text().contains("229"));
        if damages_control && !names_port {
            let _ = converse_in_ftp(address, [&start, &end, &transfer]);
        } else {
            let (address, start) = &ftp_sessions()[0];
            prop_assert!(converse_in_ftp(address, [start.as_bytes(), FTP_END.as_bytes(), &transfer]).is_ok());
        }
    }
}
