//! `pop3:` and `pop3s:` (RFC 1939, 2449, 2595, 5034). A message's address is its `UIDL`.
//!
//! A server changes a mailbox only on `QUIT`, so that is never sent.

use foldhash::HashMap;

use super::dialer::Dialer;
use super::names::{link, names};
use super::wire::{Capabilities, Wire, number, printable, words};
use super::{BUSY, denied, message, missing, plain, refused, unexpected};
use crate::config::Login;
use crate::source::{Failure, Reply, Request};

pub struct Pop3 {
    wire: Wire,
    has_top: bool,
    /// The messages' numbers in this session, by their lasting IDs.
    numbers: HashMap<Vec<u8>, u32>,
}

impl Pop3 {
    pub async fn open(dialer: &Dialer, login: Option<&Login>) -> Result<Self, Failure> {
        let login = login.ok_or_else(|| refused(None, "it is a mailbox"))?;
        let mut pop3 = Self { wire: dialer.connect().await?, has_top: false, numbers: HashMap::default() };
        pop3.answer().await?.map_err(|text| unexpected(&text))?;
        let mut offered = pop3.capabilities().await?;
        if dialer.wants_tls(&pop3.wire) {
            let agreed = offered.has("STLS") && pop3.ask(&[b"STLS"]).await?.is_ok();
            dialer.upgrade(&mut pop3.wire, agreed).await?;
            if agreed {
                offered = pop3.capabilities().await?;
            }
        }
        pop3.log_in(login, &offered).await?.map_err(|text| denied(Some(login), &text))?;
        pop3.has_top = pop3.capabilities().await?.has("TOP");
        let no_ids = |text| Failure::unavailable(format_args!("the server gives no UIDL ({text}); use IMAP"));
        pop3.ask(&[b"UIDL"]).await?.map_err(no_ids)?;
        pop3.numbers.extend(pop3.wire.dotted_list(id_and_number).await?);
        Ok(pop3)
    }

    async fn capabilities(&mut self) -> Result<Capabilities, Failure> {
        match self.ask(&[b"CAPA"]).await? {
            Ok(()) => self.wire.capabilities().await,
            Err(_) => Ok(Capabilities::default()),
        }
    }

    async fn log_in(&mut self, login: &Login, offered: &Capabilities) -> Result<Result<(), String>, Failure> {
        let (user, password) = (&login.user, login.password.expose());
        let [first, second] = if !offered.has("USER") && offered.has_with("SASL", "PLAIN") {
            ["AUTH PLAIN".to_owned(), plain(user, password)]
        } else {
            [format!("USER {user}"), format!("PASS {password}")]
        };
        match self.ask(&[first.as_bytes()]).await? {
            Ok(()) => self.ask(&[second.as_bytes()]).await,
            refusal => Ok(refusal),
        }
    }

    pub async fn fetch(&mut self, request: &Request<'_>) -> Result<Reply, Failure> {
        let number = match &names(request.url)?[..] {
            [] => return Ok(self.list()),
            [id] => self.numbers.get(id),
            _ => None,
        };
        let number = number.ok_or_else(|| missing("message"))?;
        // Some servers take RETR for reading, even without QUIT.
        let command = if self.has_top { format!("TOP {number} 99999999") } else { format!("RETR {number}") };
        let read = async {
            self.ask(&[command.as_bytes()]).await?.map_err(|text| Failure::new(BUSY, unexpected(&text)))?;
            self.wire.dotted_text(request.limit).await
        };
        message(request, "\"uidl\"", read).await
    }

    /// In the mailbox's order, in which it is quickest to read.
    fn list(&self) -> Reply {
        let mut messages: Vec<_> = self.numbers.iter().collect();
        messages.sort_unstable_by_key(|(_, number)| **number);
        Reply::list(messages.into_iter().filter_map(|(id, _)| link(id, false)).collect())
    }

    async fn ask(&mut self, command: &[&[u8]]) -> Result<Result<(), String>, Failure> {
        self.wire.send(command).await?;
        self.answer().await
    }

    /// The error within is the server's.
    async fn answer(&mut self) -> Result<Result<(), String>, Failure> {
        let line = self.wire.line().await?;
        // A `+` alone asks for the next line of a login.
        Ok(if line.starts_with(b"+") { Ok(()) } else { Err(printable(&line)) })
    }
}

fn id_and_number(line: &[u8]) -> Option<(Vec<u8>, u32)> {
    let mut words = words(line);
    let number = number(words.next()?)?;
    Some((words.next()?.to_vec(), number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_and_an_id_make_a_message() {
        let script = b"1 a/b\r\n2\r\n3;DELE c\r\n-4 d\r\n5  .e \r\n.\r\n";
        let listed = Wire::scripted(script, async |wire| wire.dotted_list(id_and_number).await).unwrap();
        assert_eq!(listed, [(b"a/b".to_vec(), 1), (b".e".to_vec(), 5)]);
    }
}
