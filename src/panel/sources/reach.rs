//! Which of this machine's files the panel may name.

use std::path::{Path, PathBuf};

use super::form::Problem;
use crate::config::{Backend, Config};
use crate::panel::OWN_DIR;

#[derive(Clone, Copy)]
pub struct Allowed<'c> {
    pub config: &'c Config,
    pub indexer_conf: &'c Path,
}

impl Allowed<'_> {
    /// The real path of a folder or file, so that neither `..` nor a symbolic link leads out.
    pub fn path(
        self,
        field: &'static str,
        typed: &str,
        is_wanted: fn(&Path) -> bool,
    ) -> Result<PathBuf, Problem> {
        let folders = &self.config.panel_folders;
        let is_within =
            |path: &PathBuf| folders.iter().flat_map(|it| it.canonicalize()).any(|it| path.starts_with(it));
        let real = Path::new(typed).canonicalize().ok().filter(|path| is_within(path) && is_wanted(path));
        // One message, so that it doesn't tell what exists elsewhere.
        let real =
            real.filter(|_| typed.starts_with('/')).ok_or_else(|| Problem::new(field, self.advice()))?;
        if self.exposes_own_files(&real) {
            return Err(Problem::new(
                field,
                "Poisk’s own settings, passwords or data are in there. Choose another.",
            ));
        }
        Ok(real)
    }

    /// Whether naming `real` could publish a password, a restricted document or visitors' queries.
    fn exposes_own_files(self, real: &Path) -> bool {
        let config = self.config;
        let mut own = vec![self.indexer_conf.to_owned(), self.indexer_conf.with_file_name(OWN_DIR)];
        for address in config.databases.iter().chain(config.archives.iter().flat_map(|it| &it.databases)) {
            own.push(address.index_dir(&config.var_dir));
            if let Backend::Sqlite(file) = &address.backend {
                own.push(file.clone());
            }
        }
        // A certificate is secret too, and may still be named by itself.
        own.extend(config.secret_files.iter().filter(|_| real.is_dir()).cloned());
        let mut own = own.into_iter().map(|path| path.canonicalize().unwrap_or(path));
        own.any(|path| path.starts_with(real) || real.starts_with(path))
    }

    pub fn advice(self) -> String {
        let folders: Vec<_> =
            self.config.panel_folders.iter().map(|folder| folder.to_string_lossy()).collect();
        if folders.is_empty() {
            let file = self.indexer_conf.display();
            format!(
                "To let the panel read files of this server, add a line such as “PanelFolder /srv/documents” to {file}."
            )
        } else {
            format!("Give a whole path that exists, within {}.", folders.join(" or "))
        }
    }
}
