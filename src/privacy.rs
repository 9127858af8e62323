//! Closes the files that hold restricted documents to the other users of this machine, but not to
//! the web server's.
//!
//! Everything here goes by path: closing a handle on a SQLite file would drop the process's locks.

use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Mode, XattrFlags, fchmod, fstat, getxattr, setxattr};
use rustix::process::getegid;

use crate::config::{Backend, Config, Server};

/// The groups that web servers run in, on Debian, Red Hat, Arch and the BSDs.
const WEB_GROUPS: [&str; 5] = ["www-data", "apache", "nginx", "http", "www"];

const OTHERS: u32 = 0o007;

/// Where Linux keeps a file's access control list, and the tags of its entries (acl(5)).
const ACL: &str = "system.posix_acl_access";
const ACL_VERSION: u32 = 2;
const ACL_OWNER: u16 = 0x01;
const ACL_OWN_GROUP: u16 = 0x04;
const ACL_GROUP: u16 = 0x08;
const ACL_MASK: u16 = 0x10;
const ACL_OTHERS: u16 = 0x20;
const ACL_NO_ID: u32 = u32::MAX;

/// Whether only some may read its documents, or it needs a login and has no `Access public`.
fn is_restricted(server: &Server) -> bool {
    let settings = &server.settings;
    let has_login = settings.has_credentials() || server.alias.as_ref().is_some_and(|it| it.contains('@'));
    !settings.access.is_empty() || (has_login && !settings.has_access_line)
}

/// Closes the SQLite files, indexes and mirrors of a configuration with restricted documents.
pub fn close_files(config: &Config) {
    if !config.servers.iter().any(is_restricted) {
        return;
    }
    let mirrors = config.servers.iter().filter(|it| is_restricted(it)).map(|it| &it.settings.mirror);
    let mut paths: Vec<PathBuf> =
        mirrors.flat_map(|mirror| mirror.root.iter().chain(&mirror.headers_root)).cloned().collect();
    for address in &config.databases {
        paths.push(address.index_dir(&config.var_dir));
        if let Backend::Sqlite(file) = &address.backend {
            paths.extend(logs_of(file).chain([file.clone()]).filter(|file| file.exists()));
        }
    }
    for path in paths {
        if let Err(cause) = close(&path) {
            let path = path.display();
            tracing::warn!("{path} holds restricted documents, and can't be closed to other users: {cause}");
        }
    }
}

/// Makes a missing folder, so that it is never open. The files within need no more.
fn close(path: &Path) -> io::Result<()> {
    let was_in_use = match fs::metadata(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => fs::create_dir_all(path).map(|()| false)?,
        found => found?.is_dir(),
    };
    if !is_open_to_all(path) {
        return Ok(());
    }
    let file = fs::metadata(path)?;
    // A group or a list that the operator has chosen stays.
    let is_chosen = file.gid() != getegid().as_raw() || acl_of(path).is_some();
    fs::set_permissions(path, Permissions::from_mode(file.mode() & !OTHERS))?;
    let is_shared = is_chosen || web_group().is_some_and(|group| admit(path, &file, group).is_ok());
    if was_in_use || (file.is_dir() && !is_shared) {
        tracing::warn!(
            "{} holds restricted documents, so it is now closed to other users; \
             poisk check --user NAME tells whether the web server's user can still search",
            path.display()
        );
    }
    Ok(())
}

/// Lets `group` read. Only root and its members may give a file to a group, but any owner may list it.
fn admit(path: &Path, file: &Metadata, group: u32) -> io::Result<()> {
    let (mode, reading) = (file.mode(), if file.is_dir() { 0o5 } else { 0o4 });
    if chown(path, None, Some(group)).is_ok() {
        return fs::set_permissions(path, Permissions::from_mode(mode & !0o077 | reading << 3));
    }
    let entries = [
        (ACL_OWNER, mode >> 6, ACL_NO_ID),
        (ACL_OWN_GROUP, mode >> 3, ACL_NO_ID),
        (ACL_GROUP, reading, group),
        (ACL_MASK, mode >> 3 | reading, ACL_NO_ID),
        (ACL_OTHERS, 0, ACL_NO_ID),
    ];
    let mut list = ACL_VERSION.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        list.extend(
            [&tag.to_le_bytes()[..], &(rights as u16 & 0o7).to_le_bytes(), &id.to_le_bytes()].concat(),
        );
    }
    Ok(setxattr(path, ACL, &list, XattrFlags::empty())?)
}

fn acl_of(path: &Path) -> Option<Vec<u8>> {
    let mut list = [0; 1024];
    let length = getxattr(path, ACL, &mut list).ok()?;
    Some(list[..length].to_vec())
}

/// The groups that a file's access control list names, each with its permission bits.
pub fn listed_groups(path: &Path) -> Vec<(u32, u32)> {
    let list = acl_of(path).unwrap_or_default();
    let entries = list.get(size_of_val(&ACL_VERSION)..).unwrap_or_default().as_chunks::<8>().0.iter();
    let groups = entries.filter(|entry| entry.starts_with(&ACL_GROUP.to_le_bytes()));
    groups.map(|&[_, _, rights, _, id @ ..]| (u32::from_le_bytes(id), rights.into())).collect()
}

fn web_group() -> Option<u32> {
    let groups = fs::read_to_string("/etc/group").ok()?;
    let id_of = |name: &str| {
        let line = groups.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        line.split(':').nth(1)?.parse().ok()
    };
    WEB_GROUPS.into_iter().find_map(id_of)
}

/// Whether every user may read or enter it, and get through the folders above it.
pub fn is_open_to_all(path: &Path) -> bool {
    let allows = |path: &Path, bits: u32| path.metadata().is_ok_and(|file| file.mode() & bits != 0);
    path.canonicalize().is_ok_and(|real| {
        allows(&real, if real.is_dir() { 0o005 } else { 0o004 })
            && real.ancestors().skip(1).all(|folder| allows(folder, 0o001))
    })
}

fn logs_of(database: &Path) -> impl Iterator<Item = PathBuf> {
    ["-wal", "-shm"]
        .into_iter()
        .map(|ending| OsString::from_iter([database.as_os_str(), ending.as_ref()]).into())
}

/// SQLite gives its log files the database's mode, but neither its group nor its list.
pub fn share_logs(database: &Path) {
    let (Ok(file), list) = (database.metadata(), acl_of(database)) else { return };
    // They may be another indexer's, which has done this.
    for log in logs_of(database) {
        let _ = chown(&log, None, Some(file.gid()));
        let _ = list.as_ref().map(|list| setxattr(&log, ACL, list, XattrFlags::empty()));
    }
}

/// Closes the file that the shell has opened for a dump of restricted documents.
pub fn close_output(config: &Config, output: impl AsFd) -> io::Result<()> {
    let mode = fstat(&output)?.st_mode;
    if FileType::from_raw_mode(mode).is_file() && config.servers.iter().any(is_restricted) {
        fchmod(output, Mode::from_raw_mode(mode) - Mode::RWXO)?;
    }
    Ok(())
}
