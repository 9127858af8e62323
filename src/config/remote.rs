//! What a `Server` line means where its scheme has no plain folders.

use super::{BadValue, Config, Extent, ServerKind, ServerSettings};
use crate::url::{Scheme, Url};

/// The URL and extent of a `Server` line, and the alias that its scheme implies.
pub(super) fn interpret(url: Url, extent: Extent) -> (Url, Extent, Option<String>) {
    let is_first_level = url.path().rfind('/') == Some(0);
    let as_folder = || url.join(&format!("{}/", url.path())).unwrap_or_else(|_| url.clone());
    match url.scheme() {
        // Else the line would cover the other folders, groups or shares too.
        Scheme::Imap | Scheme::Imaps if !url.file().starts_with(";UID=") => (as_folder(), extent, None),
        Scheme::Nntp | Scheme::Nntps | Scheme::Smb if is_first_level && !url.path().contains('@') => {
            (as_folder(), extent, None)
        }
        // An item's type or ID comes first in its path, so a menu or group is no prefix of its items.
        Scheme::Gopher | Scheme::News if extent == Extent::Path => (url, Extent::Site, None),
        _ => match url.over_http().filter(|_| extent != Extent::World) {
            Some(public) => (public, extent, Some(extent.prefix_of(&url).to_owned())),
            None => (url, extent, None),
        },
    }
}

/// A URL has no user in it, so a second mailbox at one address would silently replace the first.
pub(super) fn check_owner(config: &Config, url: &Url, settings: &ServerSettings) -> Result<(), BadValue> {
    let user = settings.login.as_ref().map(|login| &login.user);
    let mut earlier = config.servers.iter().take_while(|_| url.scheme().is_private());
    let other = earlier.find(|server| {
        matches!(&server.kind, ServerKind::Url { url: own, .. } if own == url)
            && server.settings.archive == settings.archive
            && server.settings.login.as_ref().map(|login| &login.user) != user
    });
    let Some(other) = other else { return Ok(()) };
    Err(BadValue(format!(
        "{} has this address under another login; give each its own, as in Server {}/NAME/ {url}",
        other.origin,
        url.origin()
    )))
}
