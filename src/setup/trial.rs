//! `poisk try`: a set-up in a temporary folder, served while it is being indexed.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;

use axum::http::header;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use tempfile::TempDir;

use super::site::Site;
use super::{Error, files, folder};
use crate::index::{self, Index, Visitor};
use crate::web::page::failure;
use crate::web::transport::{Front, http};

pub const DEFAULT_LISTEN: &str = "127.0.0.1:8080";

/// A search page that is being served. Its files are removed when it ends.
pub struct Trial {
    server: http::Server,
    dir: TempDir,
    url: String,
}

impl Trial {
    /// Starts serving at once. Searches find what a crawl of [`Self::indexer_conf`] has committed.
    pub fn start(site: &OsStr, listen: &str) -> Result<Self, Error> {
        let mut site = Site::parse(site)?;
        let (listener, mut address) = http::bind(listen)?;
        let is_private = address.ip().is_loopback();
        let is_everywhere = address.ip().is_unspecified();
        if is_everywhere {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let url = format!("http://{address}/");

        let (mut root, mut commands) = (None, String::new());
        if let Site::Folder { path, .. } = &site {
            root = Some(path.clone());
            site = site.shown_at(&url)?;
            if is_everywhere {
                // Links must work under whichever name the visitor knows this host by.
                commands = format!("\nAlias {url} /");
            }
        }
        let dir = tempfile::Builder::new()
            .prefix("poisk-try-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .map_err(Error::writing(&std::env::temp_dir()))?;
        files::write(dir.path(), Some(&site), &commands)?;
        let index = Index::new(dir.path().join(files::INDEX));
        let pages = Showroom { front: Front::in_folder(dir.path().into()), index, root, is_private };
        Ok(Self { server: http::Server::start(listener, Arc::new(pages))?, dir, url })
    }

    /// The search page's address.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn indexer_conf(&self) -> PathBuf {
        self.dir.path().join(files::INDEXER_CONF)
    }

    /// Returns after SIGINT or SIGTERM, also one that came earlier.
    pub fn wait(self) -> Result<(), Error> {
        Ok(self.server.wait()?)
    }
}

/// The search page at `/`, and the folder's files around it, so that their links to `/style.css` hold.
struct Showroom {
    front: Front,
    index: Index,
    root: Option<PathBuf>,
    /// It listens on loopback only.
    is_private: bool,
}

impl http::Handler for Showroom {
    fn get(&self, request: &Parts, visitor: SocketAddr) -> Response {
        if self.is_private && !http::names_this_host(&request.headers, None) {
            return failure(403, "Open this page as localhost or 127.0.0.1").into_response();
        }
        let path = request.uri.path();
        let file = self.root.as_deref().filter(|_| path != "/").and_then(|root| folder::serve(root, path));
        if let Some(file) = file {
            return file;
        }
        if !(has_query(request)
            && matches!(self.index.searcher(&Visitor::default()), Err(index::Error::Missing)))
        {
            return self.front.get(request, visitor);
        }
        // The usual advice, to run `indexer`, would mislead: the first pages are on their way.
        let notice = failure(503, "The site is being indexed. Your results will appear here in a moment.");
        ([(header::REFRESH, "1")], notice).into_response()
    }
}

fn has_query(request: &Parts) -> bool {
    let mut pairs = request.uri.query().unwrap_or_default().split('&');
    pairs.any(|pair| pair.strip_prefix("q=").is_some_and(|words| !words.is_empty()))
}
