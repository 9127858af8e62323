//! `file:` documents, and folders as lists. Reading blocks, so it belongs on the thread that parses.

use std::ffi::OsString;
use std::fs::{self, DirEntry, File, Metadata, ReadDir};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use futures_util::{StreamExt, stream};
use percent_encoding::percent_decode_str;

use super::reply::LINKS_PER_CHUNK;
use super::{Body, Failure, List, Part, Reply, Request, http_date};
use crate::config::Config;
use crate::url::{Url, escape_name};

pub fn fetch(config: &Config, request: &Request) -> Result<Reply, Failure> {
    let path = local_path(request.url)?;
    let failure = |error| io_failure(&path, &error);
    if let Some(root) = &request.settings.file_root
        && !path.canonicalize().map_err(failure)?.starts_with(root)
    {
        return Err(Failure::new(403, "its real path is outside FileRoot"));
    }
    let metadata = fs::metadata(&path).map_err(failure)?;
    if metadata.is_file() {
        return read(&path, &metadata, request).map_err(failure);
    }
    if !metadata.is_dir() {
        return Err(Failure::new(403, "it is a device, pipe or socket"));
    }
    if request.lacks_slash() {
        return Ok(request.redirect_to_folder());
    }
    let folder = Folder {
        entries: fs::read_dir(&path).map_err(failure)?,
        follow_symlinks: request.settings.follow_symlinks,
        cvs_ignore: config.indexer.cvs_ignore,
    };
    Ok(Reply::new(200, Body::List(folder.into_list())))
}

/// The decoded path of a `file:`, `exec:` or `cgi:` URL.
pub(super) fn local_path(url: &Url) -> Result<PathBuf, Failure> {
    let path = PathBuf::from(OsString::from_vec(percent_decode_str(url.path()).collect()));
    // A canonical URL can only have these as `..%2F`, which no rule has seen through.
    if path.components().any(|part| part == Component::ParentDir) {
        return Err(Failure::new(403, "its path hides a .. behind escapes"));
    }
    Ok(path)
}

pub(super) fn io_failure(path: &Path, error: &io::Error) -> Failure {
    use ErrorKind::*;
    let status = match error.kind() {
        NotFound | NotADirectory | InvalidInput | InvalidFilename => 404,
        _ if error.raw_os_error() == Some(libc::ELOOP) => 404,
        PermissionDenied => 403,
        _ => 503,
    };
    Failure::new(status, format_args!("{path:?}: {error}"))
}

fn read(path: &Path, metadata: &Metadata, request: &Request) -> io::Result<Reply> {
    let size = metadata.len();
    let tag = format!("\"{:x}.{:x}-{size:x}\"", metadata.mtime(), metadata.mtime_nsec());
    if request.holds(&tag) {
        return Ok(Reply::new(304, Body::None));
    }
    let mut file = File::open(path)?;
    let mut reply = Reply::new(200, Body::None).with_header("Content-Length", size.to_string());
    reply.headers.extend(http_date(metadata.mtime()).map(|date| ("Last-Modified".to_owned(), date)));
    reply = reply.with_header("ETag", tag);
    let length = match request.part {
        Part::Headers => return Ok(reply),
        Part::Whole => request.limit,
        Part::First(length) => length,
        Part::Last(length) => {
            file.seek(SeekFrom::Start(size.saturating_sub(length as u64)))?;
            length
        }
    };
    let length = size.min(length as u64);
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut bytes)?;
    Ok(Reply { status: if length < size { 206 } else { 200 }, body: Body::Bytes(bytes), ..reply })
}

struct Folder {
    entries: ReadDir,
    follow_symlinks: bool,
    cvs_ignore: bool,
}

impl Folder {
    fn into_list(self) -> List {
        let next = |folder: Option<Self>| async {
            let Some(mut folder) = folder else { return Ok(None) };
            let chunk = tokio::task::spawn_blocking(move || {
                let links = folder.next_links().map_err(Failure::unavailable)?;
                let rest = (links.len() == LINKS_PER_CHUNK).then_some(folder);
                Ok(Some((links, rest)))
            });
            chunk.await.map_err(Failure::unavailable)?
        };
        stream::try_unfold(Some(self), next).boxed()
    }

    fn next_links(&mut self) -> io::Result<Vec<String>> {
        let mut links = Vec::new();
        while links.len() < LINKS_PER_CHUNK
            && let Some(entry) = self.entries.next()
        {
            links.extend(self.link(&entry?));
        }
        Ok(links)
    }

    fn link(&self, entry: &DirEntry) -> Option<String> {
        let is_folder = match entry.file_type().ok()? {
            kind if !kind.is_symlink() => kind.is_dir(),
            _ if self.follow_symlinks => entry.path().is_dir(),
            _ => return None,
        };
        let name = entry.file_name();
        let ending = if is_folder { "/" } else { "" };
        (!self.cvs_ignore || name != "CVS").then(|| escape_name(name.as_bytes()) + ending)
    }
}
