//! `ftp:` under `Proxy`: the proxy is asked in HTTP, and speaks FTP itself. reqwest refuses such a URL.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{USER_AGENT, request_headers};
use crate::config::Login;
use crate::source::remote::{Wire, file_path};
use crate::source::written::{MAX_HEAD, parse};
use crate::source::{Body, Failure, Part, Reply, Request};

pub async fn fetch(proxy: &str, request: &Request<'_>) -> Result<Reply, Failure> {
    file_path(request.url)?;
    let mut wire = Wire::connect(proxy, request.settings.read_timeout).await?;
    for line in head(request) {
        wire.send(&[&line]).await?;
    }
    let length = request.limit.saturating_add(MAX_HEAD);
    let bytes = wire.up_to(length).await?;
    let reply = parse(&bytes).ok_or_else(|| Failure::unavailable("the proxy gave no HTTP reply"))?;
    if reply.status != 200 || request.part == Part::Headers {
        let body = if reply.status == 206 { reply.body } else { Body::None };
        return Ok(Reply { body, ..reply });
    }
    if bytes.len() < length && reply.size() > reply.body.size() as u64 {
        return Err(Failure::unavailable("the proxy closed the connection early"));
    }
    Ok(reply)
}

/// HTTP/1.0, so that the body comes as it is and ends with the connection.
fn head(request: &Request) -> Vec<Vec<u8>> {
    let method = if request.part == Part::Headers { "HEAD" } else { "GET" };
    let host = request.url.origin().trim_start_matches("ftp://");
    let mut lines = vec![format!("{method} {} HTTP/1.0", request.url), format!("Host: {host}")];
    let headers = request_headers(request);
    if !headers.contains_key("User-Agent") {
        lines.push(format!("User-Agent: {USER_AGENT}"));
    }
    let basic = |login: &Login| BASE64_STANDARD.encode(format!("{}:{}", login.user, login.password.expose()));
    lines.extend(request.login.map(|login| format!("Authorization: Basic {}", basic(login))));
    let proxy_login = request.settings.proxy_login.as_ref();
    lines.extend(proxy_login.map(|login| format!("Proxy-Authorization: Basic {}", basic(login))));
    let others = headers.iter().map(|(name, value)| [name.as_ref(), &b": "[..], value.as_bytes()].concat());
    lines.into_iter().map(String::into_bytes).chain(others).chain([Vec::new()]).collect()
}
