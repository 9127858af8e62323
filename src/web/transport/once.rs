//! The ways to run that answer one request and end: CGI, the command line and `-x`. None of them
//! starts a thread.

use std::ffi::OsString;
use std::io::{self, BufRead, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use super::front::{Front, Variables};
use super::{Error, inherited, message};
use crate::search::Tracking;
use crate::web::Response;
use crate::web::page::{self, Answer};

/// The most that `-x` reads.
const MAX_HEAD_BYTES: u64 = 1 << 20;

pub fn is_cgi() -> bool {
    ["QUERY_STRING", "REQUEST_METHOD"].iter().any(|name| std::env::var_os(name).is_some())
}

pub fn cgi(front: &Front) -> Result<(), Error> {
    let environment = std::env::vars_os();
    let variables =
        environment.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_vec())));
    send(front.answer(variables.collect()), message::cgi_reply)
}

/// The words are the query string after `q=`, so they may go on with `&ps=5`.
pub fn command_line(front: &Front, words: &[OsString]) -> Result<(), Error> {
    let text = words.iter().map(|word| word.as_bytes()).collect::<Vec<_>>().join(&b' ');
    let query = if words.is_empty() { Vec::new() } else { [b"q=", &text[..]].concat() };
    let mut variables = vec![("QUERY_STRING".into(), query)];
    // Whoever runs this can read the whole index, and so may ask what any user would find.
    variables.extend(std::env::var_os("REMOTE_USER").map(|user| ("REMOTE_USER".into(), user.into_vec())));
    send(front.answer(variables), |response| response.body)
}

/// Answers the HTTP request on standard input, as under inetd.
pub fn piped_http(front: &Front) -> Result<(), Error> {
    let answer = match read_get(io::stdin().lock().take(MAX_HEAD_BYTES)) {
        Some(variables) => front.answer(variables),
        None => page::failure(400, "Expected an HTTP GET request").into(),
    };
    send(answer, message::http_reply)
}

/// Lenient, since people type these: the version and the closing empty line are optional.
fn read_get(input: impl BufRead) -> Option<Variables> {
    let lines = input.split(b'\n').map_while(Result::ok);
    let lines: Vec<_> = lines.take_while(|line| !line.trim_ascii().is_empty()).collect();
    let (first, headers) = lines.split_first()?;
    let target = first.strip_prefix(b"GET ")?.trim_ascii().split(u8::is_ascii_whitespace).next()?;
    let headers = headers.iter().filter_map(|line| {
        let (name, value) = line.split_at(memchr::memchr(b':', line)?);
        Some((str::from_utf8(name).ok()?, value[1..].trim_ascii()))
    });
    Some(message::variables(target, headers, None))
}

fn send(answer: Answer, encode: fn(Response) -> Vec<u8>) -> Result<(), Error> {
    // Closing the output lets the web server finish the page before the rest is done.
    let sent = print(&encode(answer.response));
    Tracking::record(answer.tracking.as_slice());
    sent
}

/// Writes all the output there is, at once, and closes it.
pub fn print(bytes: &[u8]) -> Result<(), Error> {
    match inherited::standard_output().write_all(bytes) {
        // A reader that has left, such as `head` or an impatient visitor, is no failure.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Output(error)),
        _ => Ok(()),
    }
}
