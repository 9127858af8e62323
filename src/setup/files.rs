//! Writes a working set-up into a folder, from the files in `etc/`.

use std::ffi::OsStr;
use std::fmt;
use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use super::Error;
use super::site::{Site, folder_url};
use crate::store::create_spool;

pub(super) const INDEXER_CONF: &str = "indexer.conf";
const DATABASE: &str = "poisk.db";
const SPOOL: &str = "poisk.db.spool";
pub(super) const INDEX: &str = "poisk.db.index";

const FILES: [(&str, &str); 4] = [
    (INDEXER_CONF, include_str!("../../etc/init/indexer.conf")),
    ("search.htm", include_str!("../../etc/search.htm-dist")),
    ("rss.xml", include_str!("../../etc/rss.xml-dist")),
    ("opensearch.xml", include_str!("../../etc/opensearch.xml-dist")),
];

/// The lines of those files that differ from one set-up to another.
const SAMPLE_DATABASE: &str = "DBAddr sqlite3:///var/lib/poisk/poisk.db/";
const SAMPLE_SERVER: &str = "Server https://www.example.org/";

/// What `init` did. It is displayed with the next steps.
pub struct Written {
    dir: PathBuf,
    /// Files that were there already.
    kept: Vec<&'static str>,
    has_local_links: bool,
}

/// Sets up `dir` to index `site`, an address or a folder. Nothing is overwritten.
pub fn init(dir: &Path, site: &OsStr, public_url: Option<&str>) -> Result<Written, Error> {
    let mut site = Site::parse(site)?;
    if let Some(address) = public_url {
        site = site.shown_at(address)?;
    }
    install(dir, Some(&site), public_url.is_none() && matches!(site, Site::Folder { .. }))
}

/// Sets up `dir` for sources that the panel will add.
pub(crate) fn init_without_site(dir: &Path) -> Result<(), Error> {
    install(dir, None, false).map(drop)
}

fn install(dir: &Path, site: Option<&Site>, has_local_links: bool) -> Result<Written, Error> {
    fs::create_dir_all(dir).map_err(Error::writing(dir))?;
    let dir = dir.canonicalize().map_err(Error::writing(dir))?;
    let kept = write(&dir, site, "")?;
    if let Some(program) = sibling_program("search-cgi") {
        // A convenience: the name may be taken, or the file system without links.
        let _ = symlink(program, dir.join("search.cgi"));
    }
    create_spool(&dir.join(SPOOL)).map_err(Error::writing(&dir.join(SPOOL)))?;
    Ok(Written { dir, kept, has_local_links })
}

/// Returns the templates that were there already. `commands` follow each `DBAddr` of a template.
pub(super) fn write(dir: &Path, site: Option<&Site>, commands: &str) -> Result<Vec<&'static str>, Error> {
    let database = format!("DBAddr {}", folder_url("sqlite3://", &dir.join(DATABASE)));
    let own_files: Vec<_> =
        FILES.iter().map(|(name, _)| *name).chain([DATABASE]).map(|name| dir.join(name)).collect();
    let mut kept = Vec::new();
    for (name, sample) in FILES {
        let is_conf = name == INDEXER_CONF;
        let text = if is_conf {
            let server = site.map_or_else(|| format!("#{SAMPLE_SERVER}"), |site| site.commands(&own_files));
            sample.replace(SAMPLE_SERVER, &server).replace(SAMPLE_DATABASE, &database)
        } else {
            sample.replace(SAMPLE_DATABASE, &format!("{database}{commands}"))
        };
        let path = dir.join(name);
        let mode = if is_conf && site.is_some_and(Site::has_password) { 0o600 } else { 0o666 };
        let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(&path);
        match file.and_then(|mut file| file.write_all(text.as_bytes())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && is_conf => {
                return Err(Error::Exists(path));
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => kept.push(name),
            written => written.map_err(Error::writing(&path))?,
        }
    }
    Ok(kept)
}

/// The program that was installed with this one. `PATH` may lack it, or lead to another `indexer`.
fn sibling_program(name: &str) -> Option<PathBuf> {
    Some(std::env::current_exe().ok()?.with_file_name(name)).filter(|path| path.is_file())
}

fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

impl fmt::Display for Written {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let program = |name| shell_word(&sibling_program(name).unwrap_or_else(|| name.into()));
        writeln!(out, "Poisk is set up in {}.", self.dir.display())?;
        for name in &self.kept {
            writeln!(out, "Your {name} was kept; give it the DBAddr line of {INDEXER_CONF}.")?;
        }
        if self.has_local_links {
            writeln!(
                out,
                "Browsers don't follow links to file: addresses; --url gives the pages public ones."
            )?;
        }
        writeln!(out, "\n1. Index the site, now and whenever it has changed:")?;
        writeln!(out, "     {} -d {}", program("indexer"), shell_word(&self.dir.join(INDEXER_CONF)))?;
        writeln!(out, "2. Serve the search page:")?;
        let (dir, search) = (shell_word(&self.dir), program("search-cgi"));
        writeln!(out, "     UDM_CONF_DIR={dir} {search} --http {}", super::DEFAULT_LISTEN)?;
        writeln!(out, "3. To put it behind nginx or Apache, see docs/deployment.md.")?;
        writeln!(out, "   Then let the web server's user record queries for the reports, as root:")?;
        write!(out, "     chown www-data {}", shell_word(&self.dir.join(SPOOL)))
    }
}
