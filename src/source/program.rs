//! `exec:` and `cgi:`: documents that a program writes. No shell is involved.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::file::{io_failure, local_path};
use super::{Failure, Reply, Request};
use crate::shell::{self, Limits, Output};
use crate::source::written::{MAX_HEAD, parse, parse_without_status};
use crate::url::Scheme;

pub async fn fetch(request: &Request<'_>) -> Result<Reply, Failure> {
    let path = local_path(request.url)?;
    let is_cgi = request.url.scheme() == Scheme::Cgi;
    let query = request.url.query();
    let mut command = Command::new(&path);
    if is_cgi {
        set_cgi_variables(&mut command, &path, query.unwrap_or_default());
    } else {
        command.args(query);
    }

    let output = run(command, request, request.limit, true).await?;
    let writes_status = !is_cgi || request.url.file().starts_with("nph-");
    let reply = if writes_status { parse(&output.bytes) } else { cgi_reply(&output.bytes) };
    reply.ok_or_else(|| Failure::unavailable(format!("{path:?} wrote no HTTP reply")))
}

/// As under a web server, a script's exit code may say nothing about its reply: `any_exit_code`.
pub(super) async fn run(
    mut command: Command,
    request: &Request<'_>,
    limit: usize,
    any_exit_code: bool,
) -> Result<Output, Failure> {
    let path = PathBuf::from(command.get_program());
    let limits = Limits { time: request.settings.doc_timeout, output: limit.saturating_add(MAX_HEAD) };
    let run = tokio::task::spawn_blocking(move || shell::run(&mut command, &[], limits));
    run.await.map_err(Failure::unavailable)?.or_else(|error| match error {
        shell::Error::Failed { status, output, .. }
            if any_exit_code && status.code().is_some() && !output.bytes.is_empty() =>
        {
            Ok(output)
        }
        shell::Error::Start(error) => Err(io_failure(&path, &error)),
        shell::Error::TimedOut(_) => Err(Failure::timed_out(format!("{path:?} {error}"))),
        _ => Err(Failure::unavailable(format!("{path:?} {error}"))),
    })
}

fn set_cgi_variables(command: &mut Command, script: &Path, query: &str) {
    command.env("GATEWAY_INTERFACE", "CGI/1.1").env("SERVER_PROTOCOL", "HTTP/1.0");
    command.env("REQUEST_METHOD", "GET").env("QUERY_STRING", query);
    // PHP runs nothing without these two.
    command.env("SCRIPT_FILENAME", script).env("REDIRECT_STATUS", "200");
}

pub(super) fn cgi_reply(output: &[u8]) -> Option<Reply> {
    let mut reply = parse_without_status(output)?;
    if let Some(status) = reply.header("Status") {
        reply.status = status.split_whitespace().next()?.parse().ok()?;
    } else if reply.header("Location").is_some() {
        reply.status = 302;
    }
    Some(reply)
}
