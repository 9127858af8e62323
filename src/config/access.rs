//! `Access`: who may find a server's documents. Whatever is unclear is an error, never public.

use super::commands::Line;
use super::loading::Loading;
use super::{BadValue, Config, Error, Origin, Problem, Server, ServerKind};

/// The schemes of mailboxes and file shares.
const PRIVATE_SCHEMES: &[&str] = &["pop3", "pop3s", "imap", "imaps", "smb", "webdav", "webdavs"];

pub(super) fn set(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let mut names = Vec::new();
    for word in line.words {
        if word.is_empty() {
            return Err(BadValue("a name is empty; is its variable set?".into()).into());
        }
        names.extend(word.split([',', '\n']).map(str::trim).filter(|name| !name.is_empty()));
    }
    names.sort_unstable();
    names.dedup();
    let is_public = |name: &str| name.eq_ignore_ascii_case("public");
    let is_faulty = |name: &str| {
        is_public(name) || name == "@" || name.starts_with('#') || name.contains(char::is_control)
    };
    let access = match (&names[..], names.iter().find(|name| is_faulty(name))) {
        ([], _) => return Err(line.command.too_few().into()),
        ([name], _) if is_public(name) => String::new(),
        (_, Some(name)) => {
            return Err(BadValue::is_not(name, "a user or a @group; write either public or names").into());
        }
        (_, None) => names.join("\n"),
    };
    let settings = loading.server_settings();
    (settings.access, settings.has_access_line) = (access, true);
    Ok(())
}

impl Server {
    /// Whether it is a mailbox, a share or a site behind a login form.
    pub fn needs_access(&self) -> bool {
        let own = match &self.kind {
            ServerKind::Url { url, .. } => url.as_str(),
            ServerKind::Realm(pattern) | ServerKind::Subnet(pattern) => pattern.text(),
        };
        self.settings.form_login.is_some() || [own].into_iter().chain(self.alias.as_deref()).any(is_private)
    }
}

/// Whether a URL, or those of a pattern, lead to documents that only some may read.
fn is_private(url: &str) -> bool {
    let scheme = url.trim_start_matches('^').split([':', '?', '*']).next().unwrap_or_default();
    PRIVATE_SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme))
}

impl Config {
    /// An error for each server that must have an `Access` and has none.
    pub(super) fn access_errors(&self) -> Vec<Error> {
        let lead = self.private_lead();
        let error = |server: &Server| {
            let cause = if server.needs_access() {
                "this source is private".into()
            } else {
                format!("{} may lead this server to a mailbox or share", lead?)
            };
            let text = format!(
                "{cause}; say above it who may find its documents: Access public, or users and @groups"
            );
            Some(Error { origin: server.origin.clone(), problem: BadValue(text).into() })
        };
        self.servers.iter().filter(|server| !server.settings.has_access_line).filter_map(error).collect()
    }

    /// An `Alias` or `URL` line that brings private documents to whichever server they fall under.
    fn private_lead(&self) -> Option<&Origin> {
        let aliases = self.aliases.iter().map(|alias| (alias.to.as_str(), &alias.origin));
        let mut leads =
            aliases.chain(self.start_urls.iter().map(|start| (start.url.as_str(), &start.origin)));
        leads.find(|(url, _)| is_private(url)).map(|(_, origin)| origin)
    }
}

/// An `Access` below the last server protects nothing, though its author may think so.
pub(super) fn misplaced(loading: &Loading) -> Option<Error> {
    let statements = &loading.config.statements;
    let below = &statements[statements.iter().rposition(|it| it.command.is_server())?..];
    let origin = below.iter().rfind(|it| it.command.name == "Access")?.origin.clone();
    let problem =
        BadValue("Access applies to the servers below it, and there is none; move it up".into()).into();
    (!loading.next_server.access.is_empty()).then_some(Error { origin, problem })
}
