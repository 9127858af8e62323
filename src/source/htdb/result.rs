//! The row of `HTDBDoc` as a reply: a whole HTTP reply in one column or several, or a column for each section.

use encoding_rs::Encoding;

use super::connection::Row;
use crate::source::{Body, Failure, Reply, http_date, written};

pub fn reply(row: &Row, keys: &[String], encoding: &'static Encoding) -> Result<Reply, Failure> {
    http_reply(row, keys).map_or_else(|| columns(row, encoding), Ok)
}

/// A title such as "HTTP/2 explained" makes no reply, and is left to be a column.
fn http_reply(row: &Row, keys: &[String]) -> Option<Reply> {
    let is_key = |name: &String| keys.iter().any(|key| key.eq_ignore_ascii_case(name));
    let values = row.names.iter().zip(&row.values).filter(|(name, _)| !is_key(name));
    let mut lines = values.map(|(_, value)| value.as_deref().unwrap_or_default()).peekable();
    lines.peek().filter(|first| first.starts_with(b"HTTP/"))?;
    written::parse(&with_line_ends(&lines.collect::<Vec<_>>().join(&b"\r\n"[..])))
}

fn columns(row: &Row, encoding: &'static Encoding) -> Result<Reply, Failure> {
    let (mut reply, mut columns) = (Reply::new(200, Body::None), Vec::with_capacity(row.names.len()));
    for (column, name) in row.names.iter().enumerate() {
        let Some(text) = row.text(column, encoding) else { continue };
        if name.eq_ignore_ascii_case("status") {
            let status = text.trim().parse().ok().filter(|status| (100..1000).contains(status));
            reply.status =
                status.ok_or_else(|| Failure::unavailable("the column 'status' holds no HTTP status"))?;
        } else if name.eq_ignore_ascii_case("last_mod_time") {
            let date = text.trim().parse::<f64>().ok().and_then(|seconds| http_date(seconds as i64));
            reply = reply.with_header("Last-Modified", date.unwrap_or_else(|| text.clone()));
        }
        columns.push((name.clone(), text));
    }
    Ok(Reply { body: Body::Row(columns), ..reply })
}

/// Up to the end of the headers, makes a line end of the four characters `\r\n`: only MySQL does that itself.
fn with_line_ends(mut rest: &[u8]) -> Vec<u8> {
    let mut reply = Vec::with_capacity(rest.len());
    while !reply.ends_with(b"\n\r\n") && !reply.ends_with(b"\n\n") {
        if let Some(after) = rest.strip_prefix(br"\r\n") {
            reply.extend(b"\r\n");
            rest = after;
        } else if let Some(&byte) = rest.split_off_first() {
            reply.push(byte);
        } else {
            break;
        }
    }
    reply.extend(rest);
    reply
}

#[cfg(test)]
mod tests {
    #[test]
    fn written_line_ends_count_only_in_the_headers() {
        assert_eq!(
            super::with_line_ends(br"HTTP/1.0 200\r\nA: b\r\n\r\nC:\r\n"),
            b"HTTP/1.0 200\r\nA: b\r\n\r\nC:\\r\\n"
        );
        assert_eq!(super::with_line_ends(b"HTTP/1.0 200\n\n\\r\\n"), b"HTTP/1.0 200\n\n\\r\\n");
    }
}
