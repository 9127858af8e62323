//! `poisk init` and `poisk try`: from a site's address to a working search.

mod files;
mod folder;
mod site;
mod trial;

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use files::init_without_site;
pub use files::{Written, init};
pub(crate) use site::folder_url;
pub use trial::{DEFAULT_LISTEN, Trial};

use crate::web::transport;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not a folder; give a folder, or an address that starts with https:// or http://", .0.display())]
    NoSuchSite(PathBuf),
    #[error("the site's address is not valid: {0}")]
    BadAddress(#[from] url::ParseError),
    #[error("--url must be an address such as https://www.example.org/docs/, with no query or password")]
    BadPublicUrl,
    #[error("--url is for a folder; the pages of a site keep their own addresses")]
    NeedlessPublicUrl,
    #[error("{} is there already, and nothing was changed; edit it, or choose another folder", .0.display())]
    Exists(PathBuf),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Serve(#[from] transport::Error),
}

impl Error {
    fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write { path: path.into(), source }
    }
}
