//! `Include`: one file, or those of a folder that match a pattern.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::loading::Loading;
use super::{BadValue, Origin, Problem};
use crate::text::Wildcard;

const MAX_DEPTH: usize = 5;

impl Loading<'_> {
    pub fn include(&mut self, name: &str, origin: &Origin) -> Result<(), Problem> {
        if self.depth == MAX_DEPTH {
            let cause = format!("'{name}' is included more than {MAX_DEPTH} deep; does it include itself?");
            return Err(BadValue(cause).into());
        }
        let beside = origin.file.with_file_name("").join(name);
        let (folder, pattern) = name.rsplit_once('/').unwrap_or(("", name));
        if !pattern.contains(['*', '?']) {
            return self.include_file(if beside.exists() { beside } else { self.config.conf_dir.join(name) });
        }
        // Never in `ConfDir`: a folder that isn't there yet would bring in another set-up's files.
        let folder = origin.file.with_file_name("").join(folder);
        self.config.included_patterns.push(beside);
        let (folder, mut names) = self.use_path(folder, file_names)?;
        let draft = self.loader.draft.map(|(path, _)| path).filter(|path| path.parent() == Some(&folder));
        names.extend(draft.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned()));
        let pattern = Wildcard::glob(pattern, false);
        names.retain(|name| !name.starts_with('.') && pattern.matches(name));
        names.sort_unstable();
        names.dedup();
        names.iter().try_for_each(|name| self.include_file(folder.join(name)))
    }

    fn include_file(&mut self, path: PathBuf) -> Result<(), Problem> {
        let (path, bytes) = match self.loader.draft.filter(|(draft, _)| *draft == path) {
            Some((_, text)) => (path, text.into()),
            None => self.use_path(path, |path| std::fs::read(path))?,
        };
        self.depth += 1;
        self.read(&path, 1, &bytes);
        self.depth -= 1;
        Ok(())
    }
}

/// A folder that is missing has none.
fn file_names(folder: &Path) -> io::Result<Vec<String>> {
    match std::fs::read_dir(folder.join(".")) {
        Ok(entries) => entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect(),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}
