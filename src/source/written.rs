//! Replies that programs, queries and files spell out as text, with CRLF or LF line ends.

use super::{Body, Reply};

/// Reads a status line, headers, an empty line and a body. Interim replies (1xx) are skipped.
pub fn parse(mut bytes: &[u8]) -> Option<Reply> {
    loop {
        let line = take_line(&mut bytes).strip_prefix(b"HTTP/")?;
        let code = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).nth(1)?;
        let status = str::from_utf8(code).ok()?.parse().ok().filter(|it| (100..1000).contains(it))?;
        let headers = take_headers(&mut bytes)?;
        if status >= 200 {
            return Some(Reply { status, headers, body: Body::Bytes(bytes.to_vec()) });
        }
    }
}

/// Reads at least one header, an empty line and a body. The status is 200.
pub fn parse_without_status(mut bytes: &[u8]) -> Option<Reply> {
    let headers = take_headers(&mut bytes).filter(|headers| !headers.is_empty())?;
    Some(Reply { status: 200, headers, body: Body::Bytes(bytes.to_vec()) })
}

fn take_headers(bytes: &mut &[u8]) -> Option<Vec<(String, String)>> {
    let mut headers: Vec<(String, String)> = Vec::new();
    loop {
        let line = String::from_utf8_lossy(take_line(bytes));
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
    use super::{parse, parse_without_status};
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
    fn other_text_is_no_reply() {
        for text in ["", "\nbody", "just words\n\n", "<p>Note: this</p>\n\n", "HTTP/1.0 OK\n\n"] {
            assert!(parse(text.as_bytes()).is_none(), "{text:?}");
            assert!(parse_without_status(text.as_bytes()).is_none(), "{text:?}");
        }
    }
}
