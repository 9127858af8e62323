//! `smb://HOST/SHARE/PATH`: Windows and Samba shares, over SMB 2 and 3.

use std::time::UNIX_EPOCH;

use foldhash::HashMap;
use smb2::{ClientConfig, ErrorKind, SmbClient, Tree};

use super::dialer::Dialer;
use super::names::{file_path, link};
use super::stat::{Plan, Stat};
use super::wire::ENTRY_COST;
use super::{BUSY, missing, refused};
use crate::config::Login;
use crate::source::{Failure, MAX_LIST, Reply, Request, list_too_long};

/// The library doesn't set the capability by which Samba tells that a client can encrypt.
const NO_ENCRYPTION: &str = "requires encryption, which Poisk can't agree on with it; mount the share and \
    crawl it as file:, or set Samba's \"server smb encrypt\" to desired";

pub struct Smb {
    client: SmbClient,
    shares: HashMap<String, Tree>,
}

impl Smb {
    /// A user may be written `DOMAIN\NAME` or `DOMAIN;NAME`. Without a login it is the guest.
    pub async fn open(dialer: &Dialer, login: Option<&Login>) -> Result<Self, Failure> {
        let (user, password) = login.map_or(("", ""), |it| (&it.user, it.password.expose()));
        let (domain, user) = user.split_once(['\\', ';']).unwrap_or(("", user));
        let config = ClientConfig {
            addr: dialer.checked_authority().await?,
            timeout: dialer.timeout,
            response_timeout: Some(dialer.timeout),
            domain: domain.to_owned(),
            username: user.to_owned(),
            password: password.to_owned(),
            ..ClientConfig::default()
        };
        let client = SmbClient::connect(config).await.map_err(|error| match error.kind() {
            // A wrong password has a status of its own.
            ErrorKind::AccessDenied if login.is_some() => {
                Failure::new(401, format_args!("the server {NO_ENCRYPTION} ({error})"))
            }
            ErrorKind::AccessDenied => {
                Failure::new(401, format_args!("the server wants a login, or {NO_ENCRYPTION} ({error})"))
            }
            _ => session_failure(&error, login),
        })?;
        Ok(Self { client, shares: HashMap::default() })
    }

    pub async fn fetch(&mut self, request: &Request<'_>) -> Result<Reply, Failure> {
        let path = String::from_utf8(file_path(request.url)?).map_err(|_| missing("file"))?;
        if path.is_empty() {
            let shares = self.client.list_shares().await.map_err(|it| session_failure(&it, request.login))?;
            return Ok(Reply::list(shares.iter().filter_map(|it| link(it.name.as_bytes(), true)).collect()));
        }
        let (share, path) = path.split_once('/').unwrap_or((&path, ""));
        // A copy, since following a DFS link points a tree at another share.
        let tree = self.share(share, request.login).await?;
        if request.url.path().ends_with('/') {
            return self.list(tree, path, request).await;
        }
        let info = self.client.stat(&mut tree.clone(), path).await.map_err(failure)?;
        if info.is_directory {
            return if request.lacks_slash() {
                Ok(request.redirect_to_folder())
            } else {
                self.list(tree, path, request).await
            };
        }
        let modified = info.modified.to_system_time().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let stat = Stat { size: Some(info.size), modified: modified.map(|time| time.as_nanos() as i128) };
        let (start, length) = match stat.plan(request) {
            Plan::Answer(reply) => return Ok(reply),
            Plan::Read { start, length } => (start, length),
        };
        let file = self.client.open_file_reader(&tree, path).await.map_err(failure)?;
        Ok(stat.reply(file.read_at(start, length as u64).await.map_err(failure)?))
    }

    async fn share(&mut self, name: &str, login: Option<&Login>) -> Result<Tree, Failure> {
        if let Some(tree) = self.shares.get(name) {
            return Ok(tree.clone());
        }
        match self.client.connect_share(name).await {
            Ok(tree) => Ok(self.shares.entry(name.to_owned()).or_insert(tree).clone()),
            // A share whose disk is not mounted is "not found" too, but is still listed.
            Err(error) if error.kind() == ErrorKind::NotFound && self.is_unlisted(name).await => {
                Err(missing("share"))
            }
            // The server gives one answer for both.
            Err(error) if error.kind() == ErrorKind::AccessDenied && !self.has_cipher() => Err(Failure::new(
                401,
                format_args!("the share is closed to this user, or {NO_ENCRYPTION} ({error})"),
            )),
            Err(error) => Err(session_failure(&error, login)),
        }
    }

    fn has_cipher(&self) -> bool {
        self.client.params().is_some_and(|agreed| agreed.cipher.is_some())
    }

    async fn is_unlisted(&mut self, name: &str) -> bool {
        let (shares, name) = (self.client.list_shares().await, name.to_lowercase());
        shares.is_ok_and(|shares| shares.iter().all(|share| share.name.to_lowercase() != name))
    }

    async fn list(&mut self, mut tree: Tree, path: &str, request: &Request<'_>) -> Result<Reply, Failure> {
        let mut folder = self.client.open_directory_reader(&mut tree, path).await.map_err(failure)?;
        let (mut links, mut size) = (Vec::new(), 0);
        while let Some(entries) = folder.next_batch().await.map_err(failure)? {
            size += entries.iter().map(|entry| ENTRY_COST + entry.name.len()).sum::<usize>();
            if size > MAX_LIST {
                return Err(list_too_long());
            }
            let wanted = entries.iter().filter(|entry| request.settings.follow_symlinks || !entry.is_link());
            links.extend(wanted.filter_map(|entry| link(entry.name.as_bytes(), entry.is_directory)));
        }
        Ok(Reply::list(links))
    }
}

/// Being kept out of a server or a whole share says nothing about its documents.
fn session_failure(error: &smb2::Error, login: Option<&Login>) -> Failure {
    match error.kind() {
        ErrorKind::AuthRequired | ErrorKind::AccessDenied | ErrorKind::GuestSessionRefused => {
            refused(login, &error.to_string())
        }
        ErrorKind::TimedOut => Failure::too_slow(),
        _ => Failure::unavailable(error),
    }
}

fn failure(error: smb2::Error) -> Failure {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidName => missing("file or folder"),
        ErrorKind::AccessDenied => Failure::new(403, error),
        ErrorKind::SharingViolation => Failure::new(BUSY, "another program has it locked"),
        ErrorKind::TimedOut => Failure::too_slow(),
        _ => Failure::unavailable(error),
    }
}
