//! Fetching plugins: the operator's program is given a URL, and answers as a CGI script would.

use std::process::Command;

use super::program::{cgi_reply, run};
use super::{Body, Failure, MAX_LIST, Reply, Request, http_date, list_too_long};
use crate::config::Plugin;
use crate::source::written::parse;

const LIST_TYPE: &str = "text/uri-list";

pub async fn fetch(plugin: &Plugin, request: &Request<'_>) -> Result<Reply, Failure> {
    let mut command = Command::new(&plugin.program);
    command.arg(request.url.as_str());
    command.envs(plugin.parameters.iter().map(|(key, value)| (format!("POISK_{key}"), value.expose())));
    if let Some(login) = request.login {
        command.env("POISK_USER", &login.user).env("POISK_PASSWORD", login.password.expose());
    }
    if let Some(held) = request.held {
        command.envs(http_date(held.modified).map(|date| ("POISK_IF_MODIFIED_SINCE", date)));
        command.env("POISK_IF_NONE_MATCH", held.tag);
    }

    // A plugin that is missing or may not run says nothing about the document.
    let broken = |failure: Failure| Failure { status: failure.status.max(503), ..failure };
    let output = run(command, request, MAX_LIST.max(request.limit), false).await.map_err(broken)?;
    let Some(reply) = parse(&output.bytes).or_else(|| cgi_reply(&output.bytes)) else {
        return Err(Failure::unavailable(format!("the plugin {} wrote no headers", plugin.name)));
    };
    match &reply.body {
        Body::Bytes(_) if reply.has_type(LIST_TYPE) && output.truncated => Err(list_too_long()),
        Body::Bytes(bytes) if reply.has_type(LIST_TYPE) => Ok(Reply { body: list(bytes), ..reply }),
        _ => Ok(reply),
    }
}

/// RFC 2483: one link a line, and `#` before a comment.
fn list(bytes: &[u8]) -> Body {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let links = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    Reply::list(links.map(String::from).collect()).body
}
