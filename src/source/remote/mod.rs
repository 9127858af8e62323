//! The sources that need a session with a server: FTP, Gopher, news, mail and shares.
//!
//! They only read. A failure with 403, 404 or 500 is about one document; any other ends its session.

mod dialer;
mod ftp;
mod gopher;
mod imap;
mod names;
mod nntp;
mod pool;
mod pop3;
mod smb;
mod stat;
#[cfg(test)]
mod tests;
mod wire;

pub(super) use names::{file_path, link};
pub(super) use pool::Pool;
pub(super) use wire::Wire;

use base64::prelude::{BASE64_STANDARD, Engine};

use self::dialer::Dialer;
use super::http::Http;
use super::{Body, Failure, Part, Reply, Request};
use crate::config::Login;
use crate::url::Scheme;

/// The status of a document that can't be had just now, though its session is sound.
const BUSY: u16 = 500;

/// A logged-in connection, or for a protocol that keeps none, the leave to make one.
enum Session {
    Ftp(ftp::Ftp),
    Gopher,
    Imap(imap::Imap),
    Nntp(nntp::Nntp),
    Pop3(pop3::Pop3),
    Smb(Box<smb::Smb>),
    WebDav,
}

impl Session {
    /// How many one login may have at a time.
    fn limit(scheme: Scheme) -> usize {
        // A POP3 session locks its mailbox.
        if matches!(scheme, Scheme::Pop3 | Scheme::Pop3s) { 1 } else { 4 }
    }

    async fn open(http: &Http, dialer: &Dialer, request: &Request<'_>) -> Result<Self, Failure> {
        use Scheme::*;
        Ok(match request.url.scheme() {
            Ftp | Ftps => Self::Ftp(ftp::Ftp::open(dialer, request.login).await?),
            Gopher => Self::Gopher,
            Imap | Imaps => Self::Imap(imap::Imap::open(dialer, request.login).await?),
            News | Nntp | Nntps => Self::Nntp(nntp::Nntp::open(dialer, request.login).await?),
            Pop3 | Pop3s => Self::Pop3(pop3::Pop3::open(dialer, request.login).await?),
            Smb => Self::Smb(Box::new(smb::Smb::open(dialer, request.login).await?)),
            _ => http.try_webdav_login(request).await.map(|()| Self::WebDav)?,
        })
    }

    async fn fetch(&mut self, http: &Http, dialer: &Dialer, request: &Request<'_>) -> Result<Reply, Failure> {
        match self {
            Self::Ftp(ftp) => ftp.fetch(request).await,
            Self::Gopher => gopher::fetch(dialer, request).await,
            Self::Imap(imap) => imap.fetch(request).await,
            Self::Nntp(nntp) => nntp.fetch(request).await,
            Self::Pop3(pop3) => pop3.fetch(request).await,
            Self::Smb(smb) => smb.fetch(request).await,
            Self::WebDav => http.fetch_webdav(request).await,
        }
    }
}

fn missing(what: &str) -> Failure {
    Failure::new(404, format_args!("the server has no such {what}"))
}

/// `answer` is the server's, which may repeat what it was sent.
pub(super) fn refused(login: Option<&Login>, answer: &str) -> Failure {
    let Some(login) = login else {
        return Failure::new(
            401,
            format_args!("the server wants a login ({answer}); give one with AuthBasic"),
        );
    };
    let answer = masked(Some(login), answer);
    Failure::new(401, format_args!("the login of {:?} was refused ({answer}); check AuthBasic", login.user))
}

/// A mail server's answer to a login, whose code may say that the password is not at fault
/// (RFC 2449, 3206, 5530).
fn denied(login: Option<&Login>, answer: &str) -> Failure {
    let codes = ["[IN-USE", "[INUSE", "[LOGIN-DELAY", "[SYS/", "[UNAVAILABLE", "[LIMIT"];
    let upper = answer.to_ascii_uppercase();
    if codes.iter().any(|code| upper.contains(code)) { busy(login, answer) } else { refused(login, answer) }
}

/// The password has not been sent.
fn takes_no_password() -> Failure {
    Failure::new(401, "the server takes no password on this connection; use the scheme with TLS")
}

/// The server takes no login just now.
fn busy(login: Option<&Login>, answer: &str) -> Failure {
    unexpected(&masked(login, answer))
}

fn masked(login: Option<&Login>, answer: &str) -> String {
    match login.map_or("", |login| login.password.expose()) {
        "" => answer.to_owned(),
        password => answer.replace(password, "***"),
    }
}

fn unexpected(answer: &str) -> Failure {
    Failure::unavailable(format_args!("the server answered: {answer}"))
}

/// The user and password, or those of an anonymous visitor.
fn credentials(login: Option<&Login>) -> (&str, &str) {
    login.map_or(("anonymous", "poisk@"), |it| (&it.user, it.password.expose()))
}

/// The one message of SASL's `PLAIN`.
fn plain(user: &str, password: &str) -> String {
    BASE64_STANDARD.encode(format!("\0{user}\0{password}"))
}

/// A message never changes, so `tag` need only tell it from another that might take its address.
/// `read` is awaited only if the text is wanted.
async fn message(
    request: &Request<'_>,
    tag: &str,
    read: impl Future<Output = Result<Vec<u8>, Failure>>,
) -> Result<Reply, Failure> {
    if request.holds(tag) {
        return Ok(Reply::new(304, Body::None));
    }
    let body = if request.part == Part::Headers { Body::None } else { Body::Bytes(read.await?) };
    Ok(Reply::new(200, body).with_header("Content-Type", "message/rfc822").with_header("ETag", tag))
}
