//! Many clients at once. `tests/long/run load` goes on for minutes.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use super::{add_slow_page, echo, fastcgi, fen, serve};
use crate::support::{Daemon, wait_until};

const CLIENTS: usize = 200;
/// A kilobyte for each client of three waves.
const STEADY_KILOBYTES: usize = 3 * CLIENTS;
const QUERY: &str = "q=bittern";

struct Protocol {
    option: &'static str,
    request: fn(&str) -> Vec<u8>,
    reply: fn(&TcpStream) -> String,
}

const HTTP: Protocol = Protocol {
    option: "--http",
    request: |query| format!("GET /?{query} HTTP/1.0\r\n\r\n").into(),
    reply: |stream| std::io::read_to_string(stream).unwrap(),
};
const FASTCGI: Protocol = Protocol {
    option: "--fastcgi",
    request: |query| fastcgi::request(b"", query),
    reply: |stream| fastcgi::reply(stream),
};

impl Protocol {
    fn send(&self, port: u16, query: &str) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.write_all(&(self.request)(query)).unwrap();
        stream
    }

    /// All connect, and send a part of a request. Half of them finish it, and half of those read the reply.
    fn wave(&self, port: u16) {
        let request = (self.request)(QUERY);
        let parts = |client: usize| request.split_at(client % request.len());
        let mut streams: Vec<_> =
            (0..CLIENTS).map(|_| TcpStream::connect(("127.0.0.1", port)).unwrap()).collect();
        for (client, stream) in streams.iter_mut().enumerate() {
            stream.write_all(parts(client).0).unwrap();
        }
        for (client, stream) in streams.iter_mut().enumerate().step_by(2) {
            stream.write_all(parts(client).1).unwrap();
        }
        for stream in streams.into_iter().step_by(4) {
            assert!((self.reply)(&stream).contains("/birds/bittern.html"));
        }
    }
}

fn open_files(server: &Daemon) -> usize {
    std::fs::read_dir(format!("/proc/{}/fd", server.0.id())).unwrap().count()
}

fn own_kilobytes(server: &Daemon) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.0.id())).unwrap();
    status.split_whitespace().skip_while(|&word| word != "RssAnon:").nth(1).unwrap().parse().unwrap()
}

#[test]
fn slow_and_vanishing_clients_leave_nothing_behind() {
    let scratch = fen();
    for protocol in [HTTP, FASTCGI] {
        let (mut server, port) = serve(&scratch, protocol.option);
        (protocol.reply)(&protocol.send(port, QUERY));
        let files = open_files(&server);
        let after_waves = || {
            (0..3).for_each(|_| protocol.wave(port));
            wait_until("the connections to be closed", || open_files(&server) <= files);
            own_kilobytes(&server)
        };
        // A heap grows by fits, whenever another thread first meets a crowd; a leak grows every time.
        let mut sizes = vec![after_waves(), after_waves()];
        while sizes[sizes.len() - 1] > sizes[sizes.len() - 2] + STEADY_KILOBYTES {
            assert!(sizes.len() < 10, "{}: {sizes:?} kB", protocol.option);
            sizes.push(after_waves());
        }
        server.terminate();
        let log = std::io::read_to_string(server.0.stderr.take().unwrap()).unwrap();
        assert!(log.lines().all(|line| line.starts_with("Serving ")), "{log}");
    }
}

#[test]
fn a_slow_page_holds_up_no_other() {
    let scratch = echo();
    let (slow, release) = add_slow_page(&scratch);
    for protocol in [HTTP, FASTCGI] {
        let (_server, port) = serve(&scratch, protocol.option);
        let ask_slowly = |_| {
            let stream = protocol.send(port, "tmplt=slow.htm");
            wait_until("the request to be in hand", || !slow.take_requests().is_empty());
            assert!((protocol.reply)(&protocol.send(port, "note=reed")).contains("reed"));
            stream
        };
        let waiting: Vec<_> = (0..3).map(ask_slowly).collect();
        waiting.iter().for_each(|_| release.send(()).unwrap());
        assert!(waiting.iter().all(|stream| (protocol.reply)(stream).contains("at last")));
    }
}

#[test]
fn clients_that_do_not_read_hold_up_no_other() {
    let scratch = echo();
    // More than the system holds for a connection.
    scratch.write("large.htm", &format!("<!--top-->\n{}\n<!--/top-->\n", "reed ".repeat(150_000)));
    for protocol in [HTTP, FASTCGI] {
        let (_server, port) = serve(&scratch, protocol.option);
        let stall = |_| {
            let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let request = match protocol.option {
                "--http" => b"GET /large.htm HTTP/1.1\r\n\r\n".into(),
                _ => (protocol.request)("tmplt=large.htm"),
            };
            stream.write_all(&request.repeat(8)).unwrap();
            stream.read_exact(&mut [0]).unwrap();
            stream
        };
        let _stalled: Vec<_> = (0..=8 * thread::available_parallelism().unwrap().get()).map(stall).collect();
        assert!((protocol.reply)(&protocol.send(port, "note=reed")).contains("reed"));
    }
}
