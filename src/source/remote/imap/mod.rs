//! `imap:` and `imaps:` (RFC 3501, 9051). A folder is `/NAME/`, and a message `/NAME/;UID=NUMBER`.
//!
//! Folders are opened with `EXAMINE` and messages read with `BODY.PEEK`, so no flag changes.

mod address;
mod syntax;

use std::num::NonZeroU32;

use self::address::Address;
use self::syntax::{Folder, Response, decode_name, encode_name, quoted};
use super::dialer::Dialer;
use super::names::link_without_parameters;
use super::wire::{ENTRY_COST, Wire};
use super::{credentials, denied, message, missing, plain, takes_no_password, unexpected};
use crate::config::Login;
use crate::source::{Failure, MAX_LIST, Part, Reply, Request, list_too_long};

pub struct Imap {
    wire: Wire,
    /// How many commands have been sent, which makes each one's tag.
    commands: u64,
    /// Folders' names are UTF-8, since the server speaks only IMAP4rev2.
    has_plain_names: bool,
    /// The top folder that was last used, and what separates the names within it; nothing if they don't nest.
    hierarchy: Option<(String, String)>,
    examined: Option<Examined>,
}

struct Examined {
    name: String,
    /// When it changes, the UIDs mean other messages.
    validity: u64,
    was_empty: bool,
}

/// What was picked from a command's responses, or the server's objection.
type Outcome<T> = Result<Vec<T>, String>;

impl Imap {
    pub async fn open(dialer: &Dialer, login: Option<&Login>) -> Result<Self, Failure> {
        let wire = dialer.connect().await?;
        let mut imap = Self { wire, commands: 0, has_plain_names: false, hierarchy: None, examined: None };
        let greeting = imap.response(0).await?;
        let is_logged_in = greeting.is(1, "PREAUTH");
        if !is_logged_in && !greeting.is(1, "OK") {
            return Err(unexpected(&greeting.text()));
        }
        if is_logged_in && login.is_some() && dialer.wants_tls(&imap.wire) {
            // STARTTLS can't follow it, so anyone on the way could use it to keep TLS off.
            return Err(Failure::unavailable(
                "the server skips both TLS and the login; use imaps, or no login",
            ));
        }
        let mut offered = imap.capabilities().await?;
        if !is_logged_in {
            if dialer.wants_tls(&imap.wire) {
                let agreed =
                    offered.has("STARTTLS") && imap.ask("STARTTLS", 0, |_| None::<()>).await?.is_ok();
                dialer.upgrade(&mut imap.wire, agreed).await?;
                if agreed {
                    offered = imap.capabilities().await?;
                }
            }
            imap.log_in(login, &offered).await?;
        }
        imap.has_plain_names = offered.has("IMAP4rev2") && !offered.has("IMAP4rev1");
        Ok(imap)
    }

    async fn capabilities(&mut self) -> Result<Response, Failure> {
        let pick = |response: Response| Some(response).filter(|it| it.is(1, "CAPABILITY"));
        Ok(self.demand("CAPABILITY", 0, pick).await?.pop().unwrap_or_default())
    }

    async fn log_in(&mut self, login: Option<&Login>, offered: &Response) -> Result<(), Failure> {
        let (user, password) = credentials(login);
        // The server invites each line after the first.
        let lines = if login.is_none() && offered.has("AUTH=ANONYMOUS") {
            vec!["AUTHENTICATE ANONYMOUS".into(), String::new()]
        } else if login.is_some() && offered.has("AUTH=PLAIN") {
            vec!["AUTHENTICATE PLAIN".into(), plain(user, password)]
        } else if offered.has("LOGINDISABLED") {
            return Err(takes_no_password());
        } else if user.is_ascii() && password.is_ascii() {
            vec![format!("LOGIN {} {}", quoted(user), quoted(password))]
        } else {
            // Only a literal may hold other characters.
            vec![
                format!("LOGIN {{{}}}", user.len()),
                format!("{user} {{{}}}", password.len()),
                password.into(),
            ]
        };
        self.begin(&lines[0]).await?;
        for line in &lines[1..] {
            self.be_invited(login).await?;
            self.wire.send(&[line.as_bytes()]).await?;
        }
        self.outcome(0, |_| None::<()>).await?.map(drop).map_err(|text| denied(login, &text))
    }

    /// Untagged news may come first.
    async fn be_invited(&mut self, login: Option<&Login>) -> Result<(), Failure> {
        loop {
            let response = self.response(0).await?;
            if !response.is(0, "*") {
                return if response.is(0, "+") { Ok(()) } else { Err(denied(login, &response.text())) };
            }
        }
    }

    pub async fn fetch(&mut self, request: &Request<'_>) -> Result<Reply, Failure> {
        let Address { mut folders, validity, uid } = Address::of(request.url)?;
        if uid.is_none() && request.lacks_slash() {
            return Ok(request.redirect_to_folder());
        }
        if !self.has_plain_names {
            folders.iter_mut().for_each(|name| *name = encode_name(name));
        }
        let Some(top) = folders.first() else {
            return if uid.is_some() {
                Err(missing("message"))
            } else {
                self.subfolders("").await.map(Reply::list)
            };
        };
        let delimiter = self.delimiter(top).await?;
        let folder = folders.join(&delimiter);
        if let Some(validity) = validity
            && self.examine(&folder).await?.validity != validity
        {
            return Err(missing("folder"));
        }
        match uid {
            Some(uid) => self.message(&folder, uid, request).await,
            None => self.list(&folder, &delimiter).await.map(Reply::list),
        }
    }

    /// Each top folder may have its own. One that only holds others may not be listed by itself.
    async fn delimiter(&mut self, top: &str) -> Result<String, Failure> {
        if let Some((_, delimiter)) = self.hierarchy.as_ref().filter(|(known, _)| known == top) {
            return Ok(delimiter.clone());
        }
        let folder = match self.listed(top).await? {
            Some(folder) => Some(folder),
            None => self.folders("").await?.pop(),
        };
        let delimiter = folder.map(|folder| folder.delimiter).unwrap_or_default();
        self.hierarchy = Some((top.to_owned(), delimiter.clone()));
        Ok(delimiter)
    }

    async fn list(&mut self, name: &str, delimiter: &str) -> Result<Vec<String>, Failure> {
        let mut links = match delimiter {
            "" => Vec::new(),
            _ => self.subfolders(&[name, delimiter].concat()).await?,
        };
        // It may have filled or emptied since, and `1:*` is an error in an empty one.
        self.examined = None;
        match self.examine(name).await {
            Ok(Examined { was_empty: true, .. }) => {}
            Ok(_) => {
                let pick = |response: Response| Some(format!("./;UID={}", response.fetched_uid()?));
                links.extend(self.demand("UID FETCH 1:* (UID)", 0, pick).await?);
            }
            Err(Failure { status: 404, .. }) if !links.is_empty() => {}
            Err(failure) => return Err(failure),
        }
        Ok(links)
    }

    async fn subfolders(&mut self, prefix: &str) -> Result<Vec<String>, Failure> {
        let folders = self.folders(&format!("{prefix}%")).await?;
        // The server may ignore case, and takes a `*` or `%` in the prefix for a wildcard.
        let own_name = |Folder { name, delimiter, .. }: &Folder| {
            let (start, own) = name.split_at_checked(prefix.len())?;
            let is_child =
                start.eq_ignore_ascii_case(prefix) && (delimiter.is_empty() || !own.contains(delimiter));
            is_child.then(|| if self.has_plain_names { Some(own.to_owned()) } else { decode_name(own) })?
        };
        let names = folders.iter().filter_map(own_name);
        Ok(names.filter_map(|name| link_without_parameters(name.as_bytes(), true)).collect())
    }

    async fn folders(&mut self, pattern: &str) -> Result<Vec<Folder>, Failure> {
        self.demand(&format!("LIST \"\" {}", quoted(pattern)), 0, Response::into_folder).await
    }

    async fn listed(&mut self, name: &str) -> Result<Option<Folder>, Failure> {
        Ok(self.folders(name).await?.into_iter().find(|folder| folder.name.eq_ignore_ascii_case(name)))
    }

    async fn examine(&mut self, name: &str) -> Result<&Examined, Failure> {
        let pick = |response: Response| Some((response.validity(), response.message_count()));
        let examined = match self.examined.take().filter(|examined| examined.name == name) {
            Some(examined) => examined,
            None => match self.ask(&format!("EXAMINE {}", quoted(name)), 0, pick).await? {
                Ok(facts) => Examined {
                    name: name.to_owned(),
                    validity: facts.iter().rev().find_map(|&(validity, _)| validity).unwrap_or(0),
                    was_empty: facts.iter().rev().find_map(|&(_, count)| count) == Some(0),
                },
                // The same NO may mean that its disk has failed.
                Err(text) if self.listed(name).await?.is_some_and(|folder| folder.has_messages) => {
                    return Err(unexpected(&text));
                }
                Err(_) => return Err(missing("folder")),
            },
        };
        Ok(self.examined.insert(examined))
    }

    async fn message(
        &mut self,
        folder: &str,
        uid: NonZeroU32,
        request: &Request<'_>,
    ) -> Result<Reply, Failure> {
        let tag = format!("\"{:x}\"", self.examine(folder).await?.validity);
        let is_own = |response: &Response| response.fetched_uid() == Some(uid.get().into());
        if request.held.is_some() || request.part == Part::Headers {
            let command = format!("UID FETCH {uid} (UID)");
            self.demand(&command, 0, |it| is_own(&it).then_some(()))
                .await?
                .pop()
                .ok_or_else(|| missing("message"))?;
        }
        let length = request.limit.saturating_add(1).min(u32::MAX as usize);
        let read = async {
            let command = format!("UID FETCH {uid} (BODY.PEEK[]<0.{length}>)");
            let pick = |response: Response| Some(response).filter(is_own)?.into_body();
            self.demand(&command, length, pick).await?.pop().ok_or_else(|| missing("message"))
        };
        message(request, &tag, read).await
    }

    /// A command that must succeed.
    async fn demand<T>(
        &mut self,
        command: &str,
        limit: usize,
        pick: impl Fn(Response) -> Option<T>,
    ) -> Result<Vec<T>, Failure> {
        self.ask(command, limit, pick).await?.map_err(|text| unexpected(&text))
    }

    /// `limit` is the length of the message that is expected, if one is.
    async fn ask<T>(
        &mut self,
        command: &str,
        limit: usize,
        pick: impl Fn(Response) -> Option<T>,
    ) -> Result<Outcome<T>, Failure> {
        self.begin(command).await?;
        self.outcome(limit, pick).await
    }

    async fn begin(&mut self, command: &str) -> Result<(), Failure> {
        self.commands += 1;
        self.wire.send(&[self.tag().as_bytes(), b" ", command.as_bytes()]).await
    }

    fn tag(&self) -> String {
        format!("P{}", self.commands)
    }

    /// `BYE` may come at any time, and says why the server is about to hang up.
    async fn response(&mut self, limit: usize) -> Result<Response, Failure> {
        let response = Response::read(&mut self.wire, limit).await?;
        if response.is(0, "*") && response.is(1, "BYE") {
            Err(unexpected(&response.text()))
        } else {
            Ok(response)
        }
    }

    async fn outcome<T>(
        &mut self,
        limit: usize,
        pick: impl Fn(Response) -> Option<T>,
    ) -> Result<Outcome<T>, Failure> {
        let (mut picked, mut size, tag) = (Vec::new(), 0, self.tag());
        while size <= MAX_LIST.saturating_add(limit) {
            let response = self.response(limit).await?;
            if response.is(0, &tag) {
                return Ok(if response.is(1, "OK") { Ok(picked) } else { Err(response.text()) });
            }
            size += response.size() + ENTRY_COST;
            picked.extend(pick(response));
        }
        Err(list_too_long())
    }
}
