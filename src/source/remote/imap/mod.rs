//! `imap:` and `imaps:` (RFC 3501). A folder is `/NAME/`, and a message `/NAME/;UID=NUMBER`.
//!
//! Folders are opened with `EXAMINE` and messages read with `BODY.PEEK`, so no flag changes.

mod syntax;

use base64::prelude::{BASE64_STANDARD, Engine};

use self::syntax::{Folder, Response, decode_name, encode_name, quoted};
use super::dialer::Dialer;
use super::names::{link, names};
use super::wire::{ENTRY_COST, Wire, number};
use super::{denied, message, missing, refused, unexpected};
use crate::config::Login;
use crate::source::{Failure, MAX_LIST, Part, Reply, Request, list_too_long};

/// One command is under way at a time, so one tag will do.
const TAG: &str = "P";

pub struct Imap {
    wire: Wire,
    /// Between the names of a folder and of one within it; empty if folders don't nest.
    delimiter: String,
    examined: Option<Examined>,
}

struct Examined {
    name: String,
    /// When it changes, the UIDs mean other messages.
    validity: u64,
    is_empty: bool,
}

/// What was picked from a command's responses, or the server's objection.
type Outcome<T> = Result<Vec<T>, String>;

impl Imap {
    pub async fn open(dialer: &Dialer, login: Option<&Login>) -> Result<Self, Failure> {
        let mut imap = Self { wire: dialer.connect().await?, delimiter: String::new(), examined: None };
        let greeting = Response::read(&mut imap.wire, 0).await?;
        if greeting.is(1, "OK") {
            if dialer.wants_tls(&imap.wire) {
                let [offered] = imap.offers(["STARTTLS"]).await?;
                let agreed = offered && imap.ask("STARTTLS", 0, |_| None::<()>).await?.is_ok();
                dialer.upgrade(&mut imap.wire, agreed).await?;
            }
            imap.log_in(login.ok_or_else(|| refused(None, "it is a mailbox"))?).await?;
        } else if !greeting.is(1, "PREAUTH") {
            return Err(unexpected(&greeting.text()));
        } else if login.is_some() && dialer.wants_tls(&imap.wire) {
            // STARTTLS can't follow it, so anyone on the way could use it to keep TLS off.
            return Err(Failure::unavailable(
                "the server skips both TLS and the login; use imaps, or no login",
            ));
        }
        imap.delimiter = imap.folders("").await?.pop().map(|root| root.delimiter).unwrap_or_default();
        Ok(imap)
    }

    /// Which of `names` the server offers.
    async fn offers<const N: usize>(&mut self, names: [&str; N]) -> Result<[bool; N], Failure> {
        let pick = |it: Response| it.is(1, "CAPABILITY").then(|| names.map(|name| it.has(name)));
        Ok(self.demand("CAPABILITY", 0, pick).await?.pop().unwrap_or([false; N]))
    }

    async fn log_in(&mut self, login: &Login) -> Result<(), Failure> {
        let (user, password) = (&login.user, login.password.expose());
        let [has_plain, lacks_login] = self.offers(["AUTH=PLAIN", "LOGINDISABLED"]).await?;
        let last_line = if has_plain {
            self.be_invited(&format!("{TAG} AUTHENTICATE PLAIN"), login).await?;
            BASE64_STANDARD.encode(format!("\0{user}\0{password}"))
        } else if lacks_login {
            return Err(refused(Some(login), "the server takes no password on this connection"));
        } else if user.is_ascii() && password.is_ascii() {
            format!("{TAG} LOGIN {} {}", quoted(user), quoted(password))
        } else {
            // Only a literal may hold other characters.
            self.be_invited(&format!("{TAG} LOGIN {{{}}}", user.len()), login).await?;
            self.be_invited(&format!("{user} {{{}}}", password.len()), login).await?;
            password.to_owned()
        };
        self.wire.send(&[last_line.as_bytes()]).await?;
        self.outcome(0, |_| None::<()>).await?.map(drop).map_err(|text| denied(login, &text))
    }

    /// Sends a line of a login, and waits to be asked for the next. Untagged news may come first.
    async fn be_invited(&mut self, line: &str, login: &Login) -> Result<(), Failure> {
        self.wire.send(&[line.as_bytes()]).await?;
        loop {
            let response = Response::read(&mut self.wire, 0).await?;
            if !response.is(0, "*") {
                return if response.is(0, "+") { Ok(()) } else { Err(denied(login, &response.text())) };
            }
        }
    }

    pub async fn fetch(&mut self, request: &Request<'_>) -> Result<Reply, Failure> {
        let mut names = names(request.url)?;
        let is_folder = request.url.path().ends_with('/');
        let uid = names.last().filter(|_| !is_folder).and_then(|last| number(last.strip_prefix(b";UID=")?));
        names.pop_if(|_| uid.is_some());
        // This one name ignores case, and listings have it in capitals.
        if let Some(inbox) = names.first_mut().filter(|name| name.eq_ignore_ascii_case(b"INBOX")) {
            inbox.make_ascii_uppercase();
        }
        let names: Result<Vec<_>, _> =
            names.iter().map(|name| str::from_utf8(name).map(encode_name)).collect();
        let folder = names.map_err(|_| missing("folder"))?.join(&self.delimiter);
        match uid {
            Some(uid) => self.message(&folder, uid, request).await,
            None if request.lacks_slash() => Ok(request.redirect_to_folder()),
            None => self.list(&folder).await.map(Reply::list),
        }
    }

    async fn list(&mut self, name: &str) -> Result<Vec<String>, Failure> {
        let mut links = self.subfolders(name).await?;
        if name.is_empty() {
            return Ok(links);
        }
        match self.examine(name).await {
            Ok(Examined { is_empty: true, .. }) => {}
            Ok(_) => {
                let pick = |response: Response| Some(format!("./;UID={}", response.fetched_uid()?));
                links.extend(self.demand("UID FETCH 1:* (UID)", 0, pick).await?);
            }
            Err(Failure { status: 404, .. }) if !links.is_empty() => {}
            Err(failure) => return Err(failure),
        }
        Ok(links)
    }

    async fn subfolders(&mut self, name: &str) -> Result<Vec<String>, Failure> {
        let prefix = match (name, &*self.delimiter) {
            ("", _) => String::new(),
            (_, "") => return Ok(Vec::new()),
            (name, delimiter) => [name, delimiter].concat(),
        };
        let folders = self.folders(&format!("{prefix}%")).await?;
        let own_names = folders.iter().filter_map(|folder| decode_name(folder.name.strip_prefix(&prefix)?));
        Ok(own_names.filter_map(|name| link(name.as_bytes(), true)).collect())
    }

    async fn folders(&mut self, pattern: &str) -> Result<Vec<Folder>, Failure> {
        self.demand(&format!("LIST \"\" {}", quoted(pattern)), 0, Response::into_folder).await
    }

    async fn examine(&mut self, name: &str) -> Result<&Examined, Failure> {
        let pick = |it: Response| Some((it.number_after("UIDVALIDITY"), it.is(1, "0") && it.is(2, "EXISTS")));
        let examined = match self.examined.take().filter(|examined| examined.name == name) {
            Some(examined) => examined,
            None => match self.ask(&format!("EXAMINE {}", quoted(name)), 0, pick).await? {
                Ok(facts) => Examined {
                    name: name.to_owned(),
                    validity: facts.iter().find_map(|&(validity, _)| validity).unwrap_or(0),
                    is_empty: facts.iter().any(|&(_, is_empty)| is_empty),
                },
                // The same NO may mean that its disk has failed.
                Err(text) if self.exists(name).await? => return Err(unexpected(&text)),
                Err(_) => return Err(missing("folder")),
            },
        };
        Ok(self.examined.insert(examined))
    }

    async fn exists(&mut self, name: &str) -> Result<bool, Failure> {
        let folders = self.folders(name).await?;
        Ok(folders.iter().any(|folder| folder.has_messages && folder.name.eq_ignore_ascii_case(name)))
    }

    async fn message(&mut self, folder: &str, uid: u32, request: &Request<'_>) -> Result<Reply, Failure> {
        let tag = format!("\"{:x}\"", self.examine(folder).await?.validity);
        let is_own = |response: &Response| response.fetched_uid() == Some(uid.into());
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
        self.wire.send(&[TAG.as_bytes(), b" ", command.as_bytes()]).await?;
        self.outcome(limit, pick).await
    }

    async fn outcome<T>(
        &mut self,
        limit: usize,
        pick: impl Fn(Response) -> Option<T>,
    ) -> Result<Outcome<T>, Failure> {
        let (mut picked, mut size) = (Vec::new(), 0);
        while size <= MAX_LIST.saturating_add(limit) {
            let response = Response::read(&mut self.wire, limit).await?;
            if response.is(0, TAG) {
                return Ok(if response.is(1, "OK") { Ok(picked) } else { Err(response.text()) });
            }
            size += response.size() + ENTRY_COST;
            picked.extend(pick(response));
        }
        Err(list_too_long())
    }
}
