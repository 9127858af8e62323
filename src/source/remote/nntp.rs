//! `news:`, `nntp:` and `nntps:` (RFC 3977, 4642, 4643, 5538).
//!
//! `news:` names an article by its message ID, and the others by its group and number.

use super::dialer::Dialer;
use super::names::{link, names};
use super::wire::{Capabilities, ENTRY_COST, Wire, number, printable, words};
use super::{BUSY, busy, message, missing, refused, takes_no_password, unexpected};
use crate::config::Login;
use crate::source::{Failure, MAX_LIST, Reply, Request, list_too_long};
use crate::url::Scheme;

/// A large group's overview is asked for in parts, since only its IDs are kept.
const OVERVIEW_ARTICLES: u64 = 100_000;
const MAX_ARGUMENT: usize = 497;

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
        let mut offered = nntp.capabilities().await?;
        // One that is too old to say whether it needs the switch refuses it, and carries on.
        if offered.has("MODE-READER") || !offered.are_known() {
            nntp.ask(&[b"MODE READER"]).await?;
            offered = nntp.capabilities().await?;
        }
        if dialer.wants_tls(&nntp.wire) {
            let agreed = offered.has("STARTTLS") && code(&nntp.ask(&[b"STARTTLS"]).await?) == 382;
            dialer.upgrade(&mut nntp.wire, agreed).await?;
            if agreed {
                offered = nntp.capabilities().await?;
            }
        }
        if let Some(login) = login {
            if offered.has("AUTHINFO") && !offered.has_with("AUTHINFO", "USER") {
                return Err(takes_no_password());
            }
            nntp.log_in(login).await?;
            offered = nntp.capabilities().await?;
        }
        nntp.has_over = offered.has("OVER");
        Ok(nntp)
    }

    /// They may change with the mode, with TLS and with a login.
    async fn capabilities(&mut self) -> Result<Capabilities, Failure> {
        match code(&self.ask(&[b"CAPABILITIES"]).await?) {
            101 => self.wire.capabilities().await,
            _ => Ok(Capabilities::default()),
        }
    }

    async fn log_in(&mut self, login: &Login) -> Result<(), Failure> {
        let mut answer = self.ask(&[b"AUTHINFO USER ", login.user.as_bytes()]).await?;
        if code(&answer) == 381 {
            answer = self.ask(&[b"AUTHINFO PASS ", login.password.expose().as_bytes()]).await?;
        }
        match code(&answer) {
            281 => Ok(()),
            400 | 403 => Err(busy(Some(login), &printable(&answer))),
            483 => Err(takes_no_password()),
            _ => Err(refused(Some(login), &printable(&answer))),
        }
    }

    pub async fn fetch(&mut self, request: &Request<'_>) -> Result<Reply, Failure> {
        let names = names(request.url)?;
        let by_id = request.url.scheme() == Scheme::News;
        let up = if request.url.path().ends_with('/') { "../" } else { "" };
        match &names[..] {
            _ if !names.iter().all(|name| is_argument(name)) => Err(missing("group or article")),
            [] => self.groups(&[b"LIST"], "", !by_id).await,
            [id] if id.contains(&b'@') => self.article(&[b"<", bare_id(id), b">"].concat(), request).await,
            [pattern] if by_id && pattern.iter().any(|byte| b"*?".contains(byte)) => {
                self.groups(&[b"LIST ACTIVE ", pattern], up, false).await
            }
            [group] if by_id => Ok(Reply::list(self.ids(group, up).await?)),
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

    /// `up` leads from the list's address to the root.
    async fn groups(&mut self, command: &[&[u8]], up: &str, as_folders: bool) -> Result<Reply, Failure> {
        self.expect(215, command).await?;
        let pick = |line: &[u8]| Some(format!("{up}{}", link(words(line).next()?, as_folders)?));
        Ok(Reply::list(self.wire.dotted_list(pick).await?))
    }

    async fn numbers(&mut self, group: &[u8]) -> Result<Reply, Failure> {
        self.select(b"LISTGROUP ", group).await?;
        Ok(Reply::list(self.wire.dotted_list(|line| link(words(line).next()?, false)).await?))
    }

    async fn ids(&mut self, group: &[u8], up: &str) -> Result<Vec<String>, Failure> {
        let answer = self.select(b"GROUP ", group).await?;
        let figures: Vec<u64> = words(&answer).skip(1).map_while(number).collect();
        let [count, first, last, ..] = figures[..] else { return Err(unexpected(&printable(&answer))) };
        let command = if self.has_over { "OVER" } else { "XOVER" };
        let link_to = |id: &[u8]| Some(format!("{up}{}", link(usable_id(id)?, false)?));
        let (mut links, mut size) = (Vec::new(), 0);
        for start in (first..=last).step_by(OVERVIEW_ARTICLES as usize).take_while(|_| count > 0) {
            let end = last.min(start.saturating_add(OVERVIEW_ARTICLES - 1));
            let answer = self.ask(&[format!("{command} {start}-{end}").as_bytes()]).await?;
            let part = match code(&answer) {
                224 => self.wire.dotted_list(|line| link_to(id_in_overview(line)?)).await?,
                420 | 423 => continue,
                // A server need have no overview.
                500 | 503 => return self.ids_one_by_one(group, link_to).await,
                _ => return Err(failure(&answer)),
            };
            size += part.iter().map(|link| ENTRY_COST + link.len()).sum::<usize>();
            links.extend(part);
            if size > MAX_LIST {
                return Err(list_too_long());
            }
        }
        Ok(links)
    }

    async fn ids_one_by_one(
        &mut self,
        group: &[u8],
        link_to: impl Fn(&[u8]) -> Option<String>,
    ) -> Result<Vec<String>, Failure> {
        self.select(b"LISTGROUP ", group).await?;
        let (mut links, mut size) = (Vec::new(), 0);
        for article in self.wire.dotted_list(|line| number::<u64>(words(line).next()?)).await? {
            match self.expect(223, &[format!("STAT {article}").as_bytes()]).await {
                Ok(answer) => {
                    size += ENTRY_COST + answer.len();
                    links.extend(words(&answer).nth(2).and_then(&link_to));
                }
                Err(Failure { status: 404, .. }) => {}
                Err(failure) => return Err(failure),
            }
            if size > MAX_LIST {
                return Err(list_too_long());
            }
        }
        Ok(links)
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
        if code(&answer) == wanted { Ok(answer) } else { Err(failure(&answer)) }
    }

    async fn ask(&mut self, command: &[&[u8]]) -> Result<Vec<u8>, Failure> {
        self.wire.send(command).await?;
        self.wire.line().await
    }
}

fn code(answer: &[u8]) -> u16 {
    words(answer).next().and_then(number).unwrap_or(0)
}

fn failure(answer: &[u8]) -> Failure {
    match code(answer) {
        411 => missing("group"),
        420 | 423 | 430 => missing("article"),
        480 => refused(None, &printable(answer)),
        // A fault in one article, or a group that is closed to this login. The session goes on.
        403 | 502 => Failure::new(BUSY, unexpected(&printable(answer))),
        _ => unexpected(&printable(answer)),
    }
}

/// Whether a command can carry it, also within an ID's brackets.
fn is_argument(name: &[u8]) -> bool {
    name.len() + "<>".len() <= MAX_ARGUMENT && name.iter().all(|&byte| byte > b' ')
}

fn bare_id(id: &[u8]) -> &[u8] {
    id.strip_prefix(b"<").and_then(|id| id.strip_suffix(b">")).unwrap_or(id)
}

/// Only its `@` tells an ID from a group, in an address.
fn usable_id(id: &[u8]) -> Option<&[u8]> {
    Some(bare_id(id.trim_ascii())).filter(|id| id.contains(&b'@'))
}

fn id_in_overview(line: &[u8]) -> Option<&[u8]> {
    line.split(|&byte| byte == b'\t').nth(4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overview_line_gives_its_message_id() {
        let line = b"7\tRe: <x@y>\tann@h\t9 Jul 2021\t<a/b$1@h>\t<x@y>\t120\t3";
        assert_eq!(link(id_in_overview(line).and_then(usable_id).unwrap(), false).unwrap(), "./a%2Fb$1@h");
        assert_eq!(id_in_overview(b"7\ta\tb\tc\tlocal.group").and_then(usable_id), None);
        assert_eq!(id_in_overview(b"7\t<x@y>"), None);
    }
}
