//! `search-cgi` through each transport, `poisk init` and `poisk try`, and the shipped server files.

mod api;
mod command_line;
mod crowd;
mod fastcgi;
mod http;
mod monitoring;
mod setup;
mod shipped;
mod templates;
mod units;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::sync::{Mutex, mpsc};

use crate::support::{Daemon, POISK, SEARCH_CGI, Scratch, Site, free_port, reply, succeeded, wait_until};

pub const PUBLIC_URL: &str = "http://fen.example/";

pub fn page(title: &str, body: &str) -> String {
    format!("<!DOCTYPE html><html lang=en><title>{title}</title><main><h1>{title}</h1>{body}</main></html>")
}

/// A small site in `site/`, set up by `poisk init` and indexed.
pub fn fen() -> Scratch {
    let scratch = Scratch::new();
    let meadow = "Grass grows on the banks all summer long. ".repeat(30);
    let heron = format!("<p>{meadow}</p><h2 id=nest>Nesting</h2><p>A heron builds with sticks.</p>");
    scratch.write("site/birds/heron.html", &page("Grey heron", &heron));
    scratch.write("site/birds/bittern.html", &page("Bittern", "<p>A shy heron that hides in reed.</p>"));
    scratch.write("site/plants/reed.html", &page("Common reed", "<p>Cover for the heron.</p>"));
    scratch.write("site/trap.html", &page("Otter &lt;img src=x&gt;", "<p>An otter &lt;b&gt;swims.</p>"));
    for number in 1..=25 {
        let body = format!("<p>Walk {number} goes along the marsh.</p>");
        scratch.write(&format!("site/walks/{number}.html"), &page(&format!("Walk {number}"), &body));
    }
    succeeded(
        scratch.command(POISK).args(["init", ".", "--site", "site", "--url", PUBLIC_URL]).output().unwrap(),
    );
    scratch.indexer(&[]);
    scratch
}

/// Replaces text, which must be there, in one of the folder's files.
pub fn edit(scratch: &Scratch, name: &str, old: &str, new: &str) {
    let text = std::fs::read_to_string(scratch.dir().join(name)).unwrap();
    assert!(text.contains(old), "{name} lacks {old}");
    scratch.write(name, &text.replace(old, new));
}

/// Starts `search-cgi` with `--http` or `--fastcgi`, and returns its port too.
pub fn serve(scratch: &Scratch, option: &str) -> (Daemon, u16) {
    let port = free_port();
    let mut command = scratch.command(SEARCH_CGI);
    command.args([option, &format!("127.0.0.1:{port}")]).stderr(Stdio::piped());
    (Daemon::start(&mut command, port), port)
}

/// A template that needs no index, and prints what it was told of the request.
fn echo() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("search.htm", "<!--top-->\n$(self) $(note) $(ENV.REMOTE_ADDR)\n<!--/top-->\n");
    scratch
}

fn shipped_file(name: &str) -> String {
    std::fs::read_to_string(format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[derive(Debug)]
pub struct Reply {
    status: u16,
    /// In lower case.
    head: String,
    pub body: String,
}

/// Sends bytes as they are, which an HTTP library would tidy or refuse.
fn send(port: u16, request: &[u8]) -> Reply {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.write_all(request).unwrap();
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let (head, body) = text.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no reply: {text}"));
    Reply { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.into() }
}

pub fn get(port: u16, target: &str) -> Reply {
    send(port, format!("GET {target} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n\r\n").as_bytes())
}

/// Writes `slow.htm`, which includes a page of a site that answers once for each release sent.
fn add_slow_page(scratch: &Scratch) -> (Site, mpsc::Sender<()>) {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let slow = Site::start(move |_, _| {
        released.lock().unwrap().recv().unwrap();
        reply(200, &[], "at last")
    });
    scratch.write("slow.htm", &format!("<!--top-->\n<!INCLUDE CONTENT=\"{}/\">\n<!--/top-->\n", slow.url));
    (slow, release)
}

/// Sends SIGTERM while `ask` waits for `slow.htm`, and lets that page end only when the server
/// `is_stopping`.
fn assert_finishes_on_sigterm(option: &str, ask: fn(u16) -> String, is_stopping: fn(u16) -> bool) {
    let scratch = echo();
    let (slow, release) = add_slow_page(&scratch);
    let (mut server, port) = serve(&scratch, option);

    let asking = std::thread::spawn(move || ask(port));
    wait_until("the request to be in hand", || !slow.take_requests().is_empty());
    server.terminate();
    wait_until("the server to refuse new requests", || is_stopping(port));
    release.send(()).unwrap();
    assert!(asking.join().unwrap().contains("at last"));
    assert!(server.0.wait().unwrap().success());
}
