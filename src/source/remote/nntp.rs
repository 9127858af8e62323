//! `news:`, `nntp:` and `nntps:` (RFC 3977, 4642, 4643).
//!
//! `news:` names an article by its message ID, and the others by its group and number.

use super::dialer::Dialer;
use super::names::{link, names};
use super::wire::{ENTRY_COST, Wire, number, printable, words};
use super::{busy, message, missing, refused, unexpected};
use crate::config::Login;
use crate::source::{Failure, MAX_LIST, Reply, Request, list_too_long};
use crate::url::Scheme;

/// A large group's overview is asked for in parts, since only its IDs are kept.
const OVERVIEW_ARTICLES: u64 = 100_000;

pub struct Nntp {
    wire: Wire,
    has_over: bool,
    /// The selected group, or empty.
    group: Vec<u8>,
}

impl Nntp {
    pub async fn open(dialer: &Dialer, login: Option<&Login>) -> Result<Self, Failure> {
        let mut nntp = Self { wire: dialer.connect().await?, has_over: false, group: Vec::new() };
        let greeting = nntp.wire.line().await?;
        if !matches!(code(&greeting), 200 | 201) {
            return Err(unexpected(&printable(&greeting)));
        }
        // A server that needs no such switch refuses it, and carries on.
        nntp.ask(&[b"MODE READER"]).await?;
        if dialer.wants_tls(&nntp.wire) {
            let agreed = nntp.offers(b"STARTTLS").await? && code(&nntp.ask(&[b"STARTTLS"]).await?) == 382;
            dialer.upgrade(&mut nntp.wire, agreed).await?;
        }
        if let Some(login) = login {
            nntp.log_in(login).await?;
        }
        // What a server offers may change with TLS and with a login.
        nntp.has_over = nntp.offers(b"OVER").await?;
        Ok(nntp)
    }

    async fn offers(&mut self, capability: &[u8]) -> Result<bool, Failure> {
        Ok(code(&self.ask(&[b"CAPABILITIES"]).await?) == 101 && self.wire.lists(capability).await?)
    }

    async fn log_in(&mut self, login: &Login) -> Result<(), Failure> {
        let mut answer = self.ask(&[b"AUTHINFO USER ", login.user.as_bytes()]).await?;
        if code(&answer) == 381 {
            answer = self.ask(&[b"AUTHINFO PASS ", login.password.expose().as_bytes()]).await?;
        }
        match code(&answer) {
            281 => Ok(()),
            400 | 403 => Err(busy(login, &printable(&answer))),
            _ => Err(refused(Some(login), &printable(&answer))),
        }
    }

    pub async fn fetch(&mut self, request: &Request<'_>) -> Result<Reply, Failure> {
        let names = names(request.url)?;
        let by_id = request.url.scheme() == Scheme::News;
        match &names[..] {
            _ if names.iter().flatten().any(|&byte| byte <= b' ') => Err(missing("group or article")),
            [] => self.groups(by_id).await,
            [id] if id.contains(&b'@') => self.article(&[b"<", bare_id(id), b">"].concat(), request).await,
            [group] if by_id => self.ids(group, request).await,
            [_] if request.lacks_slash() => Ok(request.redirect_to_folder()),
            [group] => self.numbers(group).await,
            [group, article] if number::<u64>(article).is_some() => {
                if *group != self.group {
                    self.select(b"GROUP ", group).await?;
                }
                self.article(article, request).await
            }
            _ => Err(missing("group or article")),
        }
    }

    async fn groups(&mut self, by_id: bool) -> Result<Reply, Failure> {
        self.expect(215, &[b"LIST"]).await?;
        Ok(Reply::list(self.wire.dotted_list(|line| link(words(line).next()?, !by_id)).await?))
    }

    async fn numbers(&mut self, group: &[u8]) -> Result<Reply, Failure> {
        self.select(b"LISTGROUP ", group).await?;
        Ok(Reply::list(self.wire.dotted_list(|line| link(words(line).next()?, false)).await?))
    }

    async fn ids(&mut self, group: &[u8], request: &Request<'_>) -> Result<Reply, Failure> {
        let answer = self.select(b"GROUP ", group).await?;
        let figures: Vec<u64> = words(&answer).skip(1).map_while(number).collect();
        let [count, first, last, ..] = figures[..] else { return Err(unexpected(&printable(&answer))) };
        let up = if request.url.path().ends_with('/') { "../" } else { "" };
        let command = if self.has_over { "OVER" } else { "XOVER" };
        let (mut links, mut size) = (Vec::new(), 0);
        for start in (first..=last).step_by(OVERVIEW_ARTICLES as usize).take_while(|_| count > 0) {
            let end = last.min(start.saturating_add(OVERVIEW_ARTICLES - 1));
            let pick = |line: &[u8]| Some(format!("{up}{}", link(id_in_overview(line)?, false)?));
            match self.expect(224, &[format!("{command} {start}-{end}").as_bytes()]).await {
                Ok(_) => {
                    let part = self.wire.dotted_list(pick).await?;
                    size += part.iter().map(|link| ENTRY_COST + link.len()).sum::<usize>();
                    links.extend(part);
                }
                Err(Failure { status: 404, .. }) => {}
                Err(failure) => return Err(failure),
            }
            if size > MAX_LIST {
                return Err(list_too_long());
            }
        }
        Ok(Reply::list(links))
    }

    async fn select(&mut self, command: &[u8], group: &[u8]) -> Result<Vec<u8>, Failure> {
        let answer = self.expect(211, &[command, group]).await?;
        self.group = group.to_vec();
        Ok(answer)
    }

    /// `name` is a number, or an ID in its brackets.
    async fn article(&mut self, name: &[u8], request: &Request<'_>) -> Result<Reply, Failure> {
        let answer = self.expect(223, &[b"STAT ", name]).await?;
        let tag = format!("\"{:x}\"", crc32fast::hash(words(&answer).nth(2).unwrap_or(name)));
        let read = async {
            self.expect(220, &[b"ARTICLE ", name]).await?;
            self.wire.dotted_text(request.limit).await
        };
        message(request, &tag, read).await
    }

    async fn expect(&mut self, wanted: u16, command: &[&[u8]]) -> Result<Vec<u8>, Failure> {
        let answer = self.ask(command).await?;
        match code(&answer) {
            code if code == wanted => Ok(answer),
            411 => Err(missing("group")),
            420 | 423 | 430 => Err(missing("article")),
            480 => Err(refused(None, &printable(&answer))),
            _ => Err(unexpected(&printable(&answer))),
        }
    }

    async fn ask(&mut self, command: &[&[u8]]) -> Result<Vec<u8>, Failure> {
        self.wire.send(command).await?;
        self.wire.line().await
    }
}

fn code(answer: &[u8]) -> u16 {
    words(answer).next().and_then(number).unwrap_or(0)
}

fn bare_id(id: &[u8]) -> &[u8] {
    id.strip_prefix(b"<").and_then(|id| id.strip_suffix(b">")).unwrap_or(id)
}

fn id_in_overview(line: &[u8]) -> Option<&[u8]> {
    line.split(|&byte| byte == b'\t')
        .nth(4)
        .map(|id| bare_id(id.trim_ascii()))
        .filter(|id| id.contains(&b'@'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overview_line_gives_its_message_id() {
        let line = b"7\tRe: <x@y>\tann@h\t9 Jul 2021\t<a/b$1@h>\t<x@y>\t120\t3";
        assert_eq!(link(id_in_overview(line).unwrap(), false).unwrap(), "./a%2Fb$1@h");
        assert_eq!(id_in_overview(b"7\ta\tb\tc\tlocal.group"), None);
        assert_eq!(id_in_overview(b"7\t<x@y>"), None);
    }
}
