//! `gopher:` (RFC 1436, 4266). A menu may have text of its own, so it becomes a page.

use percent_encoding::percent_decode_str;

use super::dialer::Dialer;
use super::names::has_line_end;
use super::wire::{lines, number, printable};
use crate::source::{Body, Failure, Part, Reply, Request};
use crate::url::{Url, escape_name};

/// Search forms, terminal sessions and other items that are no documents.
const SERVICES: &[u8] = b"2378T+i";
const GOPHERNICUS_ERRORS: [&[u8]; 2] = [b"Error: File or directory not found!", b"Error: Access denied!"];
/// Enough to tell an error from a document.
const MIN_READ: usize = 1024;

/// A line of a menu.
struct Item<'a> {
    kind: u8,
    label: &'a [u8],
    selector: &'a [u8],
    host: &'a [u8],
    port: u16,
}

pub async fn fetch(dialer: &Dialer, request: &Request<'_>) -> Result<Reply, Failure> {
    let path: Vec<u8> = percent_decode_str(&request.url.path_and_query()[1..]).collect();
    let (&kind, selector) = path.split_first().unwrap_or((&b'1', &[]));
    if SERVICES.contains(&kind) || has_line_end(selector) || selector.contains(&b'\t') {
        return Err(Failure::new(403, "it is no menu or document"));
    }
    let media_type = match kind {
        b'0' => Some("text/plain"),
        b'1' | b'h' => Some("text/html"),
        _ => None,
    };
    let wanted = match request.part {
        Part::Headers => 0,
        Part::First(length) if media_type.is_none() => length,
        _ => request.limit,
    };
    let length = wanted.saturating_add(1).max(MIN_READ);
    let mut wire = dialer.connect().await?;
    wire.send(&[selector]).await?;
    let mut bytes = wire.up_to(length).await?;

    if let Some(error) = error(&bytes) {
        return Err(Failure::new(404, printable(error)));
    }
    // Even an empty menu has its closing dot.
    if kind == b'1' && bytes.is_empty() {
        return Err(Failure::unavailable("the server closed the connection without a menu"));
    }
    let status = if bytes.len() == length { 206 } else { 200 };
    if kind == b'1' {
        bytes = page(&bytes, request.url);
    }
    let mut reply = Reply::new(status, Body::Bytes(bytes));
    reply.headers.extend(media_type.map(|it| ("Content-Type".to_owned(), it.to_owned())));
    Ok(reply)
}

/// Gopher has no status. The rule is a menu that starts with an error item, but Gophernicus
/// answers in the type that was expected.
fn error(reply: &[u8]) -> Option<&[u8]> {
    let first = lines(reply).next()?;
    if let Some(item) = Item::parse(first).filter(|item| item.kind == b'3') {
        return Some(item.label);
    }
    let title = lines(reply).take(5).find_map(|line| line.trim_ascii().strip_prefix(b"<TITLE>"));
    GOPHERNICUS_ERRORS.into_iter().find(|error| title.unwrap_or(first).starts_with(error))
}

/// A menu as HTML, in the menu's own charset.
fn page(menu: &[u8], url: &Url) -> Vec<u8> {
    let mut html = Vec::with_capacity(menu.len());
    for item in lines(menu).filter_map(Item::parse) {
        html.extend(b"<p>");
        let link = item.link(url);
        if let Some(link) = &link {
            html.extend(b"<a href=\"");
            push_escaped(&mut html, link.as_bytes());
            html.extend(b"\">");
        }
        push_escaped(&mut html, item.label);
        html.extend(if link.is_some() { &b"</a>\n"[..] } else { b"\n" });
    }
    html
}

fn push_escaped(html: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b'&' => html.extend(b"&amp;"),
            b'<' => html.extend(b"&lt;"),
            b'"' => html.extend(b"&quot;"),
            _ => html.push(byte),
        }
    }
}

impl<'a> Item<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let (&kind, rest) = line.split_first()?;
        let mut fields = rest.split(|&byte| byte == b'\t');
        let (label, selector, host) = (fields.next()?, fields.next()?, fields.next()?);
        Some(Self { kind, label, selector, host, port: number(fields.next()?.trim_ascii())? })
    }

    /// `menu` is where the item was read.
    fn link(&self, menu: &Url) -> Option<String> {
        if SERVICES.contains(&self.kind) || !self.kind.is_ascii_alphanumeric() {
            return None;
        }
        if let Some(url) = self.selector.strip_prefix(b"URL:").or(self.selector.strip_prefix(b"/URL:")) {
            return String::from_utf8(url.to_vec()).ok();
        }
        let host = str::from_utf8(self.host).ok()?;
        let is_here =
            host.eq_ignore_ascii_case(menu.host().trim_matches(['[', ']'])) && self.port == menu.port();
        let origin = if is_here { String::new() } else { format!("gopher://{host}:{}", self.port) };
        if self.kind == b'1' && matches!(self.selector, b"" | b"/") {
            return Some(origin + "/");
        }
        let escaped = escape_name(self.selector).split_off("./".len());
        // A selector is no path, so slashes that a canonical URL would tidy away stay escaped.
        let is_path = !escaped.contains("%2F%2F") && escaped.split("%2F").all(|it| it != "." && it != "..");
        let selector = if is_path { escaped.replace("%2F", "/") } else { escaped };
        Some(format!("{origin}/{}{selector}", char::from(self.kind)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_menu_is_text_and_links() {
        let menu = b"iTea & <cakes>\tfake\t(NULL)\t0\r\n0Prices\t/a b.txt\tH\t70\t+\r\n1Home\t/\th\t70\r\n\
            1Far\t/x\tg\t7070\r\n7Search\t/find\th\t70\r\nhWeb\tURL:http://w/?\"\th\t70\r\nbroken\r\n.\r\n";
        assert_eq!(
            String::from_utf8(page(menu, &Url::parse("gopher://h/1/shop").unwrap())).unwrap(),
            "<p>Tea &amp; &lt;cakes>\n<p><a href=\"/0/a%20b.txt\">Prices</a>\n<p><a href=\"/\">Home</a>\n\
             <p><a href=\"gopher://g:7070/1/x\">Far</a>\n<p>Search\n<p><a href=\"http://w/?&quot;\">Web</a>\n"
        );
    }

    #[test]
    fn an_error_is_told_from_a_document_about_errors() {
        assert_eq!(error(b"3No such item\t\terror.host\t1\r\n.\r\n"), Some(&b"No such item"[..]));
        assert!(error(b"<HTML>\n  <TITLE>Error: Access denied! (a)</TITLE>\n").is_some());
        assert_eq!(error(b"3 ways to fail\r\nError: Access denied!\r\n"), None);
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_selector_survives_its_url(selector in r"[/.\\%2F?# aé]{0,8}") {
            let menu = Url::parse("gopher://h/").unwrap();
            let item = Item { kind: b'0', label: b"", selector: selector.as_bytes(), host: b"h", port: 70 };
            let url = menu.join(&item.link(&menu).unwrap()).unwrap();
            prop_assert_eq!(percent_decode_str(url.path_and_query()).decode_utf8().unwrap(), format!("/0{selector}"));
        }

        #[test]
        fn no_menu_writes_markup_of_its_own(
            menu in crate::fuzz::mutated("0Prices\t/a\th\t70\r\nhWeb\tURL:http://w/\th\t70\r\n", "<b>|\"|\" onclick=\"|&|\t|URL:"),
        ) {
            let html = page(&menu, &Url::parse("gopher://h/").unwrap());
            let own_tags = regex::bytes::Regex::new(r#"(?-u)^(<p>|<a href="[^"<]*">|</a>|[^<])*$"#).unwrap();
            prop_assert!(own_tags.is_match(&html));
        }
    }
}
