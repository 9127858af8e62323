//! A connection that speaks in lines. Every wait and every read has a bound, and every command is one line.

use std::io::{self, ErrorKind};
use std::time::Duration;

use socket2::{SockRef, Socket};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpStream, ToSocketAddrs};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;

use super::names::has_line_end;
use crate::source::{Failure, MAX_LIST, list_too_long};

const MAX_LINE: usize = 64 << 10;
/// What an entry of a list takes in memory, besides its text.
pub const ENTRY_COST: usize = 64;
const BUFFER: usize = 32 << 10;

trait Stream: AsyncRead + AsyncWrite + Unpin {}
impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

pub struct Wire {
    stream: BufReader<Box<dyn Stream>>,
    /// The socket beneath `stream`, for its options.
    socket: Socket,
    tls: Option<Tls>,
    /// `ReadTimeOut`
    timeout: Duration,
}

#[derive(Clone)]
pub struct Tls {
    pub connector: TlsConnector,
    pub name: ServerName<'static>,
}

/// Lines of a name and its arguments, in any case. There are none if the server is too old to tell.
#[derive(Default)]
pub struct Capabilities(Vec<Vec<u8>>);

impl Capabilities {
    pub fn are_known(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.has_with(name, name)
    }

    pub fn has_with(&self, name: &str, argument: &str) -> bool {
        let is = |word: &[u8], text: &str| word.eq_ignore_ascii_case(text.as_bytes());
        let mut named = self.0.iter().filter(|line| words(line).next().is_some_and(|word| is(word, name)));
        named.any(|line| words(line).any(|word| is(word, argument)))
    }
}

impl Wire {
    pub async fn connect(addresses: impl ToSocketAddrs, timeout: Duration) -> Result<Self, Failure> {
        let stream = within(timeout, TcpStream::connect(addresses)).await?;
        stream.set_nodelay(true).map_err(Failure::unavailable)?;
        let socket = SockRef::from(&stream).try_clone().map_err(Failure::unavailable)?;
        Ok(Self { stream: BufReader::with_capacity(BUFFER, Box::new(stream)), socket, tls: None, timeout })
    }

    /// A plain connection to another port of the same address.
    pub async fn connect_beside(&self, port: u16) -> Result<Self, Failure> {
        let mut peer = self.socket.peer_addr().ok().and_then(|peer| peer.as_socket()).ok_or_else(hung_up)?;
        peer.set_port(port);
        Self::connect(peer, self.timeout).await
    }

    pub fn tls(&self) -> Option<&Tls> {
        self.tls.as_ref()
    }

    /// What has come in the clear and is still unread is dropped, lest it pass for the server's word.
    pub async fn secure(&mut self, tls: Tls) -> Result<(), Failure> {
        let plain = std::mem::replace(self.stream.get_mut(), Box::new(tokio::io::empty()));
        let handshake = within(self.timeout, tls.connector.connect(tls.name.clone(), plain));
        let secured = handshake.await.map_err(|Failure { status, reason }| {
            Failure::new(
                status,
                format_args!("TLS failed: {reason}; a private authority needs CACertificate"),
            )
        })?;
        self.stream = BufReader::with_capacity(BUFFER, Box::new(secured));
        self.tls = Some(tls);
        Ok(())
    }

    /// Sends the pieces as one line.
    pub async fn send(&mut self, pieces: &[&[u8]]) -> Result<(), Failure> {
        let mut line = pieces.concat();
        if has_line_end(&line) {
            return Err(Failure::unavailable("a name or password has a line end in it, and can't be sent"));
        }
        line.extend(b"\r\n");
        within(self.timeout, self.stream.write_all(&line)).await?;
        within(self.timeout, self.stream.flush()).await?;
        // A server that answers in two writes would wait 40 ms for the first to be acknowledged.
        #[cfg(target_os = "linux")]
        let _ = rustix::net::sockopt::set_tcp_quickack(&self.socket, true);
        Ok(())
    }

    /// The next line, without its end.
    pub async fn line(&mut self) -> Result<Vec<u8>, Failure> {
        let mut line = Vec::new();
        if !self.piece(&mut line).await? {
            return Err(Failure::unavailable(format_args!(
                "the server sent a line of over {MAX_LINE} bytes"
            )));
        }
        line.truncate(without_end(&line).len());
        Ok(line)
    }

    /// Appends the next line, or a part of a long one. Returns whether that has ended it.
    async fn piece(&mut self, bytes: &mut Vec<u8>) -> Result<bool, Failure> {
        let mut bounded = (&mut self.stream).take(MAX_LINE as u64);
        match within(self.timeout, bounded.read_until(b'\n', bytes)).await? {
            0 => Err(hung_up()),
            _ => Ok(bytes.ends_with(b"\n")),
        }
    }

    /// Reads a text that ends with a lone dot. Little of what lies past `limit` is kept.
    pub async fn dotted_text(&mut self, limit: usize) -> Result<Vec<u8>, Failure> {
        let (mut text, mut starts_line) = (Vec::new(), true);
        loop {
            let start = text.len();
            let ends_line = self.piece(&mut text).await?;
            if starts_line && text[start] == b'.' {
                text.remove(start);
                if ends_line && without_end(&text[start..]).is_empty() {
                    text.truncate(start);
                    return Ok(text);
                }
            }
            text.truncate(limit.saturating_add(1));
            starts_line = ends_line;
        }
    }

    /// Reads a list that ends with a lone dot, and keeps what `pick` makes of each line.
    pub async fn dotted_list<T>(&mut self, pick: impl Fn(&[u8]) -> Option<T>) -> Result<Vec<T>, Failure> {
        let (mut picked, mut size) = (Vec::new(), 0);
        while size <= MAX_LIST {
            let line = self.line().await?;
            if line == b"." {
                return Ok(picked);
            }
            size += line.len() + ENTRY_COST;
            picked.extend(pick(line.strip_prefix(b".").unwrap_or(&line)));
        }
        Err(list_too_long())
    }

    /// Reads such a list of what the server can do.
    pub async fn capabilities(&mut self) -> Result<Capabilities, Failure> {
        self.dotted_list(|line| Some(line.to_vec())).await.map(Capabilities)
    }

    /// Reads until the server closes the connection, or there are `length` bytes.
    pub async fn up_to(&mut self, length: usize) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        while bytes.len() < length {
            let read = async {
                match self.stream.fill_buf().await {
                    // Many servers end TLS without notice.
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(&[][..]),
                    chunk => chunk,
                }
            };
            let chunk = within(self.timeout, read).await?;
            let taken = chunk.len().min(length - bytes.len());
            if taken == 0 {
                break;
            }
            bytes.extend_from_slice(&chunk[..taken]);
            self.stream.consume(taken);
        }
        Ok(bytes)
    }

    pub async fn exactly(&mut self, length: usize) -> Result<Vec<u8>, Failure> {
        Some(self.up_to(length).await?).filter(|bytes| bytes.len() == length).ok_or_else(hung_up)
    }

    /// Ends TLS in due form. The server may have gone already.
    pub async fn close(mut self) {
        let _ = within(self.timeout, self.stream.shutdown()).await;
    }
}

/// What a server said, fit for a log.
pub fn printable(answer: &[u8]) -> String {
    String::from_utf8_lossy(answer).chars().filter(|c| !c.is_control()).take(500).collect()
}

pub fn number<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok().filter(|text| !text.starts_with(['+', '-']))?.parse().ok()
}

pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The lines of a text, without their ends.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').map(without_end)
}

fn without_end(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

fn hung_up() -> Failure {
    Failure::unavailable("the server closed the connection")
}

async fn within<T>(time: Duration, work: impl Future<Output = io::Result<T>>) -> Result<T, Failure> {
    tokio::time::timeout(time, work).await.map_err(|_| Failure::too_slow())?.map_err(Failure::unavailable)
}

#[cfg(test)]
impl Wire {
    /// Runs `test` on a connection whose server says `script`, and hangs up.
    pub fn scripted<T>(script: &[u8], test: impl AsyncFnOnce(&mut Self) -> T) -> T {
        let stream = Box::new(tokio::io::join(io::Cursor::new(script.to_vec()), tokio::io::sink()));
        let socket = Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None).unwrap();
        let mut wire =
            Self { stream: BufReader::new(stream), socket, tls: None, timeout: Duration::from_hours(1) };
        tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(test(&mut wire))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_command_is_never_more_than_one_line() {
        for name in [&b"a\r\nDELE 1"[..], b"a\n", b"a\rb", b"a\0"] {
            assert!(Wire::scripted(b"", async |wire| wire.send(&[b"RETR ", name]).await).is_err());
        }
    }

    #[test]
    fn an_endless_or_unfinished_answer_is_a_failure() {
        let long = [&[b'a'; MAX_LINE][..], b"\r\n"].concat();
        assert!(Wire::scripted(&long, async |wire| wire.line().await).is_err());
        assert!(Wire::scripted(b"a\r\n.", async |wire| wire.dotted_text(9).await).is_err());
        assert!(Wire::scripted(b"a\r\n", async |wire| wire.dotted_list(|_| Some(())).await).is_err());
        assert!(Wire::scripted(b"ab", async |wire| wire.exactly(3).await).is_err());
    }

    #[test]
    fn a_dot_within_a_long_line_does_not_end_the_text() {
        let line = [&[b'a'; MAX_LINE][..], b".\r\n"].concat();
        let script = [&line[..], b".\r\n"].concat();
        assert_eq!(Wire::scripted(&script, async |wire| wire.dotted_text(1 << 20).await).unwrap(), line);
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_dotted_text_arrives_as_it_was_and_leaves_the_next_answer(
            lines in prop::collection::vec("[.a ]{0,4}\r\n", 0..6),
            limit in 0..30usize,
        ) {
            let stuffed = lines.iter().flat_map(|line| [if line.starts_with('.') { "." } else { "" }, line]);
            let script: String = stuffed.chain([".\r\nnext\r\n"]).collect();
            let (text, next) = Wire::scripted(script.as_bytes(), async |wire| {
                (wire.dotted_text(limit).await.unwrap(), wire.line().await.unwrap())
            });
            let whole = lines.concat().into_bytes();
            prop_assert_eq!(&text[..], &whole[..whole.len().min(limit + 1)]);
            prop_assert_eq!(next, b"next");
        }
    }
}
