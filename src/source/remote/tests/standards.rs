//! Dialogues that the RFCs allow and that the servers of the other tests never hold.
//!
//! A script's line that starts with `>` is what the client must say, escaped, and one with `=` is sent as
//! FTP's data. The server says all others.

use futures_util::TryStreamExt;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::{configured, fetch_from};
use crate::source::{Body, Part, Sources};
use crate::url::Url;

const FTP: &str = "220 hello\n> AUTH TLS\n502 no\n> USER a\n230 in\n> FEAT\n502 no\n> TYPE I\n200 ok";
const PASSIVE: &str = "> EPSV\n229 ok (|||PORT|)";
const NEWS: &str = "200 hello\n> CAPABILITIES\n101 list\nREADER\n.";
const IMAP: &str = "* PREAUTH hello\n> P1 CAPABILITY\n* CAPABILITY IMAP4rev1\nP1 OK";

/// Returns once the client has hung up.
async fn play(control: TcpListener, data: &TcpListener, script: &str) {
    let mut stream = BufReader::new(control.accept().await.unwrap().0);
    let port = data.local_addr().unwrap().port().to_string();
    let mut transfer = None;
    for line in script.lines().map(str::trim_start) {
        if let Some(expected) = line.strip_prefix('>') {
            let mut heard = Vec::new();
            stream.read_until(b'\n', &mut heard).await.unwrap();
            assert_eq!(
                heard.trim_ascii_end().escape_ascii().to_string().replace("\\\"", "\""),
                expected.trim()
            );
        } else if let Some(bytes) = line.strip_prefix('=') {
            let mut transfer: tokio::net::TcpStream = transfer.take().unwrap();
            // The client may want none of it.
            let _ = transfer.write_all(bytes.as_bytes()).await;
        } else {
            stream.write_all(format!("{}\r\n", line.replace("PORT", &port)).as_bytes()).await.unwrap();
            if line.starts_with("229") {
                transfer = Some(data.accept().await.unwrap().0);
            }
        }
    }
    let mut rest = Vec::new();
    let _ = stream.read_to_end(&mut rest).await;
    assert_eq!(rest.escape_ascii().to_string(), "", "the client said more");
}

/// For each request of one session, the status and then the text, links, new address or reason.
async fn hold(commands: &str, requests: &[(&str, Part)], script: &str) -> Vec<String> {
    let listen = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (control, data) = (listen().await, listen().await);
    let host = control.local_addr().unwrap().to_string();
    let client = async {
        let config = configured(commands, &requests[0].0.replacen('@', &host, 1));
        let (sources, mut answers) = (Sources::new(&config), Vec::new());
        for &(address, part) in requests {
            let url = Url::parse(&address.replacen('@', &host, 1)).unwrap();
            answers.push(match fetch_from(&sources, &config, &url, part).await {
                Ok(reply) => {
                    let location = reply.header("Location").unwrap_or_default().replace(&host, "@");
                    let text = match reply.body {
                        Body::List(list) => list.try_concat().await.unwrap().join(" "),
                        Body::Bytes(bytes) => String::from_utf8(bytes).unwrap(),
                        _ => location,
                    };
                    format!("{} {}", reply.status, text.trim_end())
                }
                Err(failure) => format!("{} {}", failure.status, failure.reason),
            });
        }
        answers
    };
    tokio::join!(client, play(control, &data, script)).0
}

async fn as_user(address: &str, script: &str) -> String {
    hold("AuthBasic a:b", &[(address, Part::Whole)], script).await.concat()
}

async fn as_guest(address: &str, script: &str) -> String {
    hold("", &[(address, Part::Whole)], script).await.concat()
}

/// A file of which the server tells nothing.
fn untold(name: &str) -> String {
    format!(
        "> SIZE /{name}\n550 no\n> CWD /{name}\n550 no\n> MDTM /{name}\n550 no\n{PASSIVE}\n> RETR /{name}"
    )
}

#[tokio::test]
async fn an_ftp_file_is_gone_only_if_it_can_not_be_had() {
    let (sent, refused) = (untold("a") + "\n150 here\n=reed\n226 done", untold("a") + "\n550 no");
    let requests = [Part::Whole, Part::Headers, Part::Headers].map(|part| ("ftp://@/a", part));
    let answers = hold("AuthBasic a:b", &requests, &format!("{FTP}\n{sent}\n{sent}\n{refused}")).await;
    assert_eq!(answers, ["200 reed", "200 ", "404 the server answered: 550 no"]);
}

#[tokio::test]
async fn telnets_escape_is_doubled_in_a_name_unless_the_server_does_not_know_it() {
    let (doubled, single) = (untold(r"\xff\xffa"), untold(r"\xffa"));
    for way in [doubled.clone(), format!("{doubled}\n550 no\n{single}")] {
        assert_eq!(
            as_user("ftp://@/%FFa", &format!("{FTP}\n{way}\n150 here\n=reed\n226 done")).await,
            "200 reed"
        );
    }
}

#[tokio::test]
async fn a_restart_that_failed_does_not_cut_the_next_file() {
    let told = format!("> SIZE /a\n213 4\n> MDTM /a\n550 no\n{PASSIVE}");
    let script = format!(
        "{FTP}\n{told}\n> REST 3\n350 ok\n> RETR /a\n450 busy
         {told}\n> REST 0\n350 ok\n> RETR /a\n150 here\n=reed\n226 done"
    );
    let answers =
        hold("AuthBasic a:b", &[("ftp://@/a", Part::Last(1)), ("ftp://@/a", Part::Whole)], &script).await;
    assert_eq!(answers[1], "200 reed");
}

#[tokio::test]
async fn a_type_code_is_no_part_of_a_name() {
    assert_eq!(as_user("ftp://@/a.txt;type=I", FTP).await, "301 ftp://@/a.txt");
}

#[tokio::test]
async fn a_passing_failure_of_an_ftp_login_is_no_refusal() {
    let script = "220 hello\n> AUTH TLS\n502 no\n> USER a\n331 more\n> PASS b\n451 try b later";
    assert_eq!(as_user("ftp://@/", script).await, "503 the server answered: 451 try *** later");
    assert!(as_user("ftp://@/", &script.replace("451", "430")).await.starts_with("401"));
}

#[tokio::test]
async fn only_a_news_server_that_may_need_it_is_switched_to_reading() {
    let groups = "> LIST\n215 list\ng 2 1 y\n.";
    let switched = "200 hello\n> CAPABILITIES\n101 list\nMODE-READER\n.\n> MODE READER\n200 ok
                    > CAPABILITIES\n101 list\nREADER\n.";
    let old = "200 hello\n> CAPABILITIES\n500 what\n> MODE READER\n500 what\n> CAPABILITIES\n500 what";
    for start in [NEWS, switched, old] {
        assert_eq!(as_guest("nntp://@/", &format!("{start}\n{groups}")).await, "200 ./g/");
    }
}

#[tokio::test]
async fn a_news_server_that_takes_no_password_gets_none() {
    for offer in ["AUTHINFO\n.", "AUTHINFO SASL\n.", "AUTHINFO USER\n.\n> AUTHINFO USER a\n483 use TLS"] {
        let answer = as_user("nntp://@/", &format!("200 hello\n> CAPABILITIES\n101 list\n{offer}")).await;
        assert!(answer.starts_with("401 the server takes no password on this connection"), "{answer}");
    }
}

#[tokio::test]
async fn a_news_address_may_name_groups_by_a_pattern() {
    let script = format!("{NEWS}\n> LIST ACTIVE fen.?e*\n215 list\nfen.heron 2 1 y\nfen.reed 0 1 n\n.");
    assert_eq!(as_guest("news://@/fen.%3Fe*", &script).await, "200 ./fen.heron ./fen.reed");
}

#[tokio::test]
async fn a_news_server_need_have_no_overview() {
    let script = format!(
        "{NEWS}\n> GROUP g\n211 2 1 2 g\n> XOVER 1-2\n500 what\n> LISTGROUP g\n211 2 1 2 g\n1\n2\n.
         > STAT 1\n423 expired\n> STAT 2\n223 2 <d@h>"
    );
    assert_eq!(as_guest("news://@/g", &script).await, "200 ./d@h");
}

#[tokio::test]
async fn a_closed_group_or_an_overlong_name_ends_no_session() {
    let long = format!("nntp://@/{}/", "g".repeat(500));
    let requests = ["nntp://@/staff/", &long, "nntp://@/g/"].map(|address| (address, Part::Whole));
    let script = format!("{NEWS}\n> LISTGROUP staff\n502 closed\n> LISTGROUP g\n211 1 1 1 g\n1\n.");
    let answers = hold("", &requests, &script).await;
    assert_eq!(Vec::from_iter(answers.iter().map(|answer| &answer[..3])), ["500", "404", "200"]);
}

#[tokio::test]
async fn a_pop3_server_may_lack_user_and_fail_one_message() {
    let script = "+OK hello\n> CAPA\n+OK\nSASL CRAM-MD5 plain\n.\n> AUTH PLAIN\n+ \n> AGEAYg==\n+OK in
                  > CAPA\n-ERR\n> UIDL\n+OK\n1 x\n2 y\n.\n> RETR 1\n-ERR unreadable\n> RETR 2\n+OK\nreed\n.";
    let requests = ["pop3://@/x", "pop3://@/y"].map(|address| (address, Part::Whole));
    let answers = hold("AuthBasic a:b", &requests, script).await;
    assert_eq!(answers, ["500 the server answered: -ERR unreadable", "200 reed"]);
}

#[tokio::test]
async fn imap_without_a_login_is_anonymous() {
    for (offer, login) in
        [("AUTH=ANONYMOUS", "AUTHENTICATE ANONYMOUS\n+ \n>"), ("AUTH=PLAIN", r#"LOGIN "anonymous" "poisk@""#)]
    {
        let script = format!(
            "* OK hello\n> P1 CAPABILITY\n* CAPABILITY IMAP4rev1 {offer}\nP1 OK\n> P2 {login}\nP2 OK
             > P3 LIST \"\" \"%\"\n* LIST () NIL a;b\nP3 OK"
        );
        assert_eq!(as_guest("imap://@/", &script).await, "200 ./a%3Bb/");
    }
}

#[tokio::test]
async fn an_imap_folder_has_its_own_delimiter_and_may_ignore_case() {
    let script = format!(
        r#"{IMAP}
        > P2 LIST "" "old*"
        * LIST () "/" Older
        * LIST () ":" Old*
        P2 OK
        > P3 LIST "" "old*:%"
        * LIST () ":" Old*:a
        * LIST () ":" Old*:a:b
        * LIST () ":" Older:c
        P3 OK
        > P4 EXAMINE "old*"
        * 0 EXISTS
        * 1 EXISTS
        P4 OK
        > P5 UID FETCH 1:* (UID)
        * 1 FETCH (UID 4)
        P5 OK"#
    );
    assert_eq!(as_guest("imap://@/old*/", &script).await, "200 ./a/ ./;UID=4");
}

#[tokio::test]
async fn an_imap_folder_is_counted_anew_for_each_listing() {
    let script = format!(
        "{IMAP}\n> P2 LIST \"\" \"a\"\n* LIST () NIL a\nP2 OK\n> P3 EXAMINE \"a\"\n* 0 EXISTS\nP3 OK
         > P4 EXAMINE \"a\"\n* 1 EXISTS\nP4 OK\n> P5 UID FETCH 1:* (UID)\n* 1 FETCH (UID 4)\nP5 OK"
    );
    assert_eq!(hold("", &[("imap://@/a/", Part::Whole); 2], &script).await, ["200 ", "200 ./;UID=4"]);
}

#[tokio::test]
async fn a_server_of_only_the_second_revision_has_plain_names() {
    let script = r#"* PREAUTH hello
        > P1 CAPABILITY
        * CAPABILITY IMAP4rev2
        P1 OK
        > P2 LIST "" "\xc3\xa9"
        * LIST () "/" "é"
        P2 OK
        > P3 LIST "" "\xc3\xa9/%"
        * LIST () "/" "é/R&D"
        P3 OK
        > P4 EXAMINE "\xc3\xa9"
        * 0 EXISTS
        P4 OK"#;
    assert_eq!(as_guest("imap://@/é/", script).await, "200 ./R&D/");
}

#[tokio::test]
async fn a_stale_imap_address_names_nothing() {
    let script = format!(
        "{IMAP}\n> P2 LIST \"\" \"a\"\n* LIST () NIL a\nP2 OK\n> P3 EXAMINE \"a\"\n* OK [UIDVALIDITY 8] ok\nP3 OK"
    );
    assert!(as_guest("imap://@/a;UIDVALIDITY=7/;UID=4", &script).await.starts_with("404"));
}

#[tokio::test]
async fn an_imap_servers_last_words_are_the_reason() {
    let script = format!("{IMAP}\n> P2 LIST \"\" \"%\"\n* BYE going down");
    assert_eq!(as_guest("imap://@/", &script).await, "503 the server answered: BYE going down");
}
