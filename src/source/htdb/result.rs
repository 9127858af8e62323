//! The row of `HTDBDoc` as a reply: a whole HTTP reply in one column or several, or a column for each section.

use std::borrow::Cow;

use encoding_rs::Encoding;

use crate::extract;
use crate::source::{Body, Failure, Reply, http_date};
use crate::store::sql::Row;

pub fn reply(row: &Row, encoding: &'static Encoding) -> Result<Reply, Failure> {
    let values: Result<Vec<_>, _> = (0..row.width()).map(|column| row.bytes(column)).collect();
    let values = values.map_err(Failure::unavailable)?;
    if matches!(values.first(), Some(Some(first)) if first.starts_with(b"HTTP/")) {
        let lines: Vec<Cow<'_, [u8]>> = values.into_iter().map(Option::unwrap_or_default).collect();
        return extract::reply::parse(&with_line_ends(&lines.join(&b"\r\n"[..]))).ok_or_else(|| {
            Failure::unavailable("the result of HTDBDoc starts with HTTP/, but is no HTTP reply")
        });
    }

    let (mut reply, mut columns) = (Reply::new(200, Body::None), Vec::with_capacity(values.len()));
    for (column, value) in values.iter().enumerate() {
        let Some(value) = value else { continue };
        let (name, text) = (row.name(column), encoding.decode_without_bom_handling(value).0);
        if name.eq_ignore_ascii_case("status") {
            let status = text.trim().parse().ok().filter(|status| (100..1000).contains(status));
            reply.status =
                status.ok_or_else(|| Failure::unavailable("the column 'status' holds no HTTP status"))?;
        } else if name.eq_ignore_ascii_case("last_mod_time") {
            let date = text.trim().parse::<f64>().ok().and_then(|seconds| http_date(seconds as i64));
            reply = reply.with_header("Last-Modified", date.unwrap_or_else(|| text.to_string()));
        }
        columns.push((name.to_owned(), text.into_owned()));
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
