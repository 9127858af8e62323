use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};

use super::{assert_finishes_on_sigterm, echo, serve};
use crate::support::{Daemon, SEARCH_CGI, wait_until};

const BEGIN_REQUEST: u8 = 1;
const END_REQUEST: u8 = 3;
const PARAMS: u8 = 4;
const STDIN: u8 = 5;
const STDOUT: u8 = 6;

/// Makes one request on a connection that is kept, and returns the CGI reply.
pub fn ask(mut stream: impl Read + Write, cookie: &[u8], query: &str) -> String {
    stream.write_all(&request(cookie, query)).unwrap();
    reply(stream)
}

pub fn request(cookie: &[u8], query: &str) -> Vec<u8> {
    let record = |kind, content: &[u8]| [&[1, kind, 0, 1, 0, content.len() as u8, 0, 0], content].concat();
    let pair =
        |name: &str, value: &[u8]| [&[name.len() as u8, value.len() as u8], name.as_bytes(), value].concat();
    let pairs =
        [pair("REQUEST_METHOD", b"GET"), pair("HTTP_COOKIE", cookie), pair("QUERY_STRING", query.as_bytes())];
    let begin = record(BEGIN_REQUEST, &[0, 1, 1, 0, 0, 0, 0, 0]);
    [begin, record(PARAMS, &pairs.concat()), record(PARAMS, b""), record(STDIN, b"")].concat()
}

pub fn reply(mut stream: impl Read) -> String {
    let mut reply = Vec::new();
    loop {
        let mut header = [0; 8];
        stream.read_exact(&mut header).unwrap();
        let mut content = vec![0; u16::from_be_bytes([header[4], header[5]]).into()];
        stream.read_exact(&mut content).unwrap();
        match header[1] {
            STDOUT => reply.extend(content),
            END_REQUEST => return String::from_utf8(reply).unwrap(),
            _ => {}
        }
    }
}

pub fn connect(port: u16) -> TcpStream {
    TcpStream::connect(("127.0.0.1", port)).unwrap()
}

#[test]
fn one_connection_carries_many_requests_and_closing_it_is_quiet() {
    let scratch = echo();
    let (mut server, port) = serve(&scratch, "--fastcgi");
    let stream = connect(port);
    assert!(ask(&stream, b"", "note=reed").contains("search.cgi reed"));
    assert!(ask(&stream, b"", "note=sedge").contains("search.cgi sedge"));
    stream.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!((&stream).read(&mut [0]).unwrap(), 0);
    server.terminate();
    assert_eq!(std::io::read_to_string(server.0.stderr.take().unwrap()).unwrap(), "");
}

#[test]
fn a_request_that_lost_its_variables_is_refused_with_the_cause() {
    let scratch = echo();
    let (_server, port) = serve(&scratch, "--fastcgi");
    let reply = ask(connect(port), b"name=Ren\xe9", "note=reed");
    assert!(reply.starts_with("Status: 400 ") && reply.contains("not valid UTF-8"), "{reply}");
}

#[test]
fn a_listening_socket_on_standard_input_means_fastcgi() {
    let scratch = echo();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let _server = Daemon(scratch.command(SEARCH_CGI).stdin(OwnedFd::from(listener)).spawn().unwrap());
    assert!(ask(connect(port), b"", "note=reed").contains("search.cgi reed"));
}

#[test]
fn a_dead_unix_socket_is_replaced_but_a_live_one_or_a_file_is_not() {
    let scratch = echo();
    let path = scratch.dir().join("poisk.sock");
    let start = |path: &str| Daemon(scratch.command(SEARCH_CGI).args(["--fastcgi", path]).spawn().unwrap());
    drop(UnixListener::bind(&path).unwrap());
    wait_until("the old socket to die", || UnixStream::connect(&path).is_err());
    let server = start("poisk.sock");
    wait_until("the socket", || UnixStream::connect(&path).is_ok());

    assert!(!start("poisk.sock").0.wait().unwrap().success());
    assert!(!start("search.htm").0.wait().unwrap().success());
    assert!(ask(UnixStream::connect(&path).unwrap(), b"", "note=reed").contains("search.cgi reed"));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o660);
    drop(server);
    assert!(!path.exists());
}

#[test]
fn sigterm_finishes_the_requests_in_hand() {
    let is_stopping = |port| ask(connect(port), b"", "").starts_with("Status: 503 ");
    assert_finishes_on_sigterm("--fastcgi", |port| ask(connect(port), b"", "tmplt=slow.htm"), is_stopping);
}
