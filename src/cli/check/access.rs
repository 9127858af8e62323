//! Whether the index is there, and whether the web server's user can read all that a search reads.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Loaded, Report};
use crate::config::{Backend, Origin, TrackQuery};
use crate::privacy::listed_groups;
use crate::store::spool_dir;

const READ: u32 = 0o4;
const WRITE: u32 = 0o2;
const ENTER: u32 = 0o1;

/// A Unix user.
pub(in crate::cli) struct User {
    name: String,
    id: u32,
    groups: Vec<u32>,
}

impl User {
    /// Asks `id`, which also knows the users of LDAP and the like.
    pub fn named(name: &str) -> io::Result<Self> {
        let numbers = |flag| -> io::Result<Vec<u32>> {
            let answer = Command::new("id").args([flag, "--", name]).output()?.stdout;
            Ok(String::from_utf8_lossy(&answer).split_whitespace().flat_map(str::parse).collect())
        };
        let id =
            numbers("-u")?.pop().ok_or_else(|| io::Error::other(format!("there is no user '{name}'")))?;
        Ok(Self { name: name.into(), id, groups: numbers("-G")? })
    }

    /// Goes by the permission bits, and the groups in an access control list.
    fn may(&self, wanted: u32, path: &Path, file: &Metadata) -> bool {
        let shift = match () {
            () if file.uid() == self.id => 6,
            () if self.groups.contains(&file.gid()) => 3,
            () => 0,
        };
        // With such a list, the group's bits cap all its entries.
        let admits = |&(group, bits): &(u32, u32)| {
            self.groups.contains(&group) && bits & file.mode() >> 3 & wanted == wanted
        };
        self.id == 0 || file.mode() >> shift & wanted == wanted || listed_groups(path).iter().any(admits)
    }

    /// The first folder on the way to `path`, or thing in it, that keeps the user out.
    fn obstacle(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let (named, real) = (std::path::absolute(path)?, path.canonicalize()?);
        let folders = named.ancestors().skip(1).chain(real.ancestors().skip(1));
        match folders.filter(|folder| folder.metadata().is_ok_and(|it| !self.may(ENTER, folder, &it))).last()
        {
            Some(folder) => Ok(Some(folder.into())),
            None => self.unreadable(real),
        }
    }

    fn unreadable(&self, path: PathBuf) -> io::Result<Option<PathBuf>> {
        let metadata = match path.symlink_metadata() {
            // An indexer may be at work.
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        if !self.may(if metadata.is_dir() { READ | ENTER } else { READ }, &path, &metadata) {
            return Ok(Some(path));
        }
        let entries = metadata.is_dir().then(|| fs::read_dir(&path)).transpose()?;
        entries
            .into_iter()
            .flatten()
            .find_map(|entry| entry.and_then(|it| self.unreadable(it.path())).transpose())
            .transpose()
    }

    fn check(&self, path: &Path, place: &Origin, report: &mut Report) {
        let text = match self.obstacle(path) {
            Ok(None) => return,
            Ok(Some(obstacle)) => {
                let (mode, obstacle) = (if obstacle.is_dir() { "g+rx" } else { "g+r" }, obstacle.display());
                format!(
                    "{} can't read {obstacle}; give it the user's group, and run chmod {mode} on it",
                    self.name
                )
            }
            Err(cause) => format!("can't examine {}: {cause}", path.display()),
        };
        report.problem(place, text);
    }
}

pub(super) fn check(template: &Loaded, user: Option<&User>, report: &mut Report) {
    let config = &template.config;
    let mut read: Vec<_> =
        config.files.iter().chain([&template.path]).filter(|file| file.exists()).cloned().collect();
    for address in
        config.databases.iter().filter(|it| it.index.is_none() && !matches!(it.backend, Backend::Node(_)))
    {
        let index = address.index_dir(&config.var_dir);
        match index.try_exists() {
            Ok(false) => report.note(
                &template.place_of("DBAddr"),
                format_args!("there is no index at {} yet; run indexer", index.display()),
            ),
            _ => read.push(index),
        }
    }
    if let Some(user) = user {
        read.iter().for_each(|path| user.check(path, &template.place(0), report));
    }
    if config.search.track_query == TrackQuery::Anonymous
        && let Some(address) = config.databases.iter().find(|it| !matches!(it.backend, Backend::Node(_)))
    {
        check_spool(&spool_dir(address, &config.var_dir), user, &template.place_of("TrackQuery"), report);
    }
}

/// These are notes, since searches work without the folder.
fn check_spool(spool: &Path, user: Option<&User>, place: &Origin, report: &mut Report) {
    let (folder, name) = (spool.metadata().ok(), spool.display());
    if folder.as_ref().is_some_and(|folder| folder.mode() & (READ | WRITE | ENTER) != 0) {
        report.note(place, format_args!("every user can get at visitors' queries; run chmod o= {name}"));
    }
    let Some(user) = user else { return };
    let advice = match &folder {
        Some(folder) if user.may(WRITE | ENTER, spool, folder) => return,
        Some(_) => format!("chown {} {name}", user.name),
        None => format!("install -d -m 2770 -o {} -g INDEXERS_GROUP {name}", user.name),
    };
    report.note(
        place,
        format_args!("{} can't record queries for the reports; as root, run {advice}", user.name),
    );
}
