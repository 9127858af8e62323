//! What is to be indexed, and the commands that say so.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use url::Url;

use super::Error;

/// What would mean something in a path to a URL, a pattern, the loader or a template's comment.
const SPECIAL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'$')
    .add(b'%')
    .add(b'*')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'\\')
    .add(b'`');

pub enum Site {
    Remote(Url),
    Folder {
        path: PathBuf,
        /// Where visitors find it; ends in a slash.
        public: String,
    },
}

impl Site {
    pub fn parse(site: &OsStr) -> Result<Self, Error> {
        let mut path = PathBuf::from(site);
        if let Some(address) = site.to_str().filter(|text| text.contains("://")) {
            let url = Url::parse(address)?;
            match url.to_file_path() {
                Ok(local) if url.scheme() == "file" => path = local,
                _ => return Ok(Self::Remote(url)),
            }
        }
        let folder = path.canonicalize().ok().filter(|folder| folder.is_dir());
        let path = folder.ok_or(Error::NoSuchSite(path))?;
        Ok(Self::Folder { public: folder_url("file://", &path), path })
    }

    /// Shows a folder's pages under `address`.
    pub fn shown_at(self, address: &str) -> Result<Self, Error> {
        let Self::Folder { path, .. } = self else { return Err(Error::NeedlessPublicUrl) };
        let is_plain =
            |url: &Url| url.has_host() && url.password().or(url.query()).or(url.fragment()).is_none();
        let url = Url::parse(address).ok().filter(is_plain).ok_or(Error::BadPublicUrl)?;
        Ok(Self::Folder { path, public: format!("{}/", argument(&url).trim_end_matches('/')) })
    }

    pub fn has_password(&self) -> bool {
        matches!(self, Self::Remote(url) if url.password().is_some())
    }

    /// The lines for `indexer.conf`. `own_files` are the beginnings of Poisk's paths, which a folder
    /// may contain.
    pub fn commands(&self, own_files: &[PathBuf]) -> String {
        let (path, public) = match self {
            Self::Remote(url) => return format!("Server {}", argument(url)),
            Self::Folder { path, public } => (path, public),
        };
        let local = folder_url("file://", path);
        let alias = if *public == local { String::new() } else { format!(" {local}") };
        let mut lines = format!("Server {public}{alias}\n\n# Hidden files stay hidden.\n");
        lines += &format!("Disallow {public}.* {public}*/.*");
        for own in own_files.iter().filter_map(|own| own.strip_prefix(path).ok()) {
            lines += &format!("\nDisallow {public}{}*", escaped(own));
        }
        lines
    }
}

/// A URL that ends in a slash, and is one argument whatever the path holds.
pub fn folder_url(scheme: &str, path: &Path) -> String {
    format!("{scheme}{}/", escaped(path).trim_end_matches('/'))
}

fn escaped(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), SPECIAL).to_string()
}

/// The loader would take `$(` for a variable, and a last `\` for a continued line.
fn argument(url: &Url) -> String {
    url.as_str().replace("$(", "%24(").replace('\\', "%5C")
}
