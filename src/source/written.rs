//! Replies that programs, queries and files spell out as text, with CRLF or LF line ends.

use super::{Body, Reply};

/// The room for a reply's headers, on top of its body's limit.
pub(super) const MAX_HEAD: usize = 512 << 10;

/// Reads a status line, headers, an empty line and a body. Replies that only lead up to it are skipped.
pub fn parse(mut bytes: &[u8]) -> Option<Reply> {
    loop {
        let line = take_line(&mut bytes).strip_prefix(b"HTTP/")?;
        let code = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).nth(1)?;
        let status = str::from_utf8(code).ok()?.parse().ok().filter(|it| (100..1000).contains(it))?;
        let headers = take_headers(&mut bytes)?;
        let head = Reply { status, headers, body: Body::None };
        if !is_prelude(&head, bytes) {
            return Some(Reply { body: Body::Bytes(bytes.to_vec()), ..head });
        }
    }
}

/// `curl -i` also prints interim replies, a proxy's answer to `CONNECT`, and a challenge that it has met.
fn is_prelude(head: &Reply, rest: &[u8]) -> bool {
    match head.status {
        ..200 => true,
        200 => rest.starts_with(b"HTTP/") && head.header("Content-Type").is_none(),
        401 | 407 => rest.starts_with(b"HTTP/"),
        _ => false,
    }
}

/// Reads at least one header, an empty line and a body. The status is 200.
pub fn parse_without_status(mut bytes: &[u8]) -> Option<Reply> {
    let headers = take_headers(&mut bytes).filter(|headers| !headers.is_empty())?;
    Some(Reply { status: 200, headers, body: Body::Bytes(bytes.to_vec()) })
}

fn take_headers(bytes: &mut &[u8]) -> Option<Vec<(String, String)>> {
    let mut headers: Vec<(String, String)> = Vec::new();
    let start = bytes.len();
    loop {
        let line = Some(take_line(bytes)).filter(|_| start - bytes.len() <= MAX_HEAD)?;
        let line = String::from_utf8_lossy(line);
        if line.is_empty() {
            return Some(headers);
        }
        if line.starts_with([' ', '\t']) {
            headers.last_mut()?.1.extend([" ", line.trim()]);
            continue;
        }
        let is_name =
            |name: &str| name.trim_end().bytes().all(|byte| byte.is_ascii_graphic() && byte != b'<');
        let (name, value) = line.split_once(':').filter(|(name, _)| is_name(name))?;
        headers.push((name.trim_end().to_owned(), value.trim().to_owned()));
    }
}

fn take_line<'b>(bytes: &mut &'b [u8]) -> &'b [u8] {
    let (line, rest) = bytes.split_at(memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1));
    *bytes = rest;
    line.trim_ascii_end()
}

#[cfg(test)]
mod tests {
    use super::{MAX_HEAD, parse, parse_without_status};
    use crate::source::Body;

    #[test]
    fn either_line_end_will_do_and_the_body_keeps_its_own() {
        let reply =
            parse(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 404\nA: one\r\n two\nB:\n\r\nx\r\n\r\ny").unwrap();
        assert_eq!((reply.status, reply.header("a"), reply.header("b")), (404, Some("one two"), Some("")));
        assert!(matches!(reply.body, Body::Bytes(body) if body == b"x\r\n\r\ny"));
        assert_eq!(parse(b"HTTP/1.0 304 Not Modified").unwrap().status, 304);
    }

    #[test]
    fn what_a_proxy_said_before_is_not_the_document() {
        let tunnel = "HTTP/1.1 407 Who?\r\n\r\nHTTP/1.1 200 Connection established\r\nVia: p\r\n\r\n";
        assert_eq!(parse(format!("{tunnel}HTTP/2 404\r\n\r\n").as_bytes()).unwrap().status, 404);
        let about_http = parse(b"HTTP/1.1 200 OK\nContent-Type: text/plain\n\nHTTP/2 404\n\n").unwrap();
        assert_eq!(about_http.status, 200);
    }

    #[test]
    fn headers_without_end_are_no_reply() {
        assert!(parse_without_status(&b"a:\n".repeat(MAX_HEAD)).is_none());
    }

    #[test]
    fn other_text_is_no_reply() {
        for text in ["", "\nbody", "just words\n\n", "<p>Note: this</p>\n\n", "HTTP/1.0 OK\n\n"] {
            assert!(parse(text.as_bytes()).is_none(), "{text:?}");
            assert!(parse_without_status(text.as_bytes()).is_none(), "{text:?}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_damaged_reply_has_headers_of_one_line_and_ends_in_its_body(
            text in crate::fuzz::mutated(
                "HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 4\r\nDate: 2021-07-09\r\n x\r\n\r\nbody",
                "HTTP/|:|\n\n|\n |Content-Range: bytes 0-1/|407|-|T",
            ),
        ) {
            for reply in [parse(&text), parse_without_status(&text)].into_iter().flatten() {
                assert!(reply.headers.iter().all(|(name, value)| !name.contains([':', '\n']) && !value.contains('\n')));
                assert!(matches!(&reply.body, Body::Bytes(body) if text.ends_with(body)));
                assert!(i64::try_from(reply.size()).is_ok() && reply.date("Date") < Some(1 << 40));
            }
        }
    }
}
