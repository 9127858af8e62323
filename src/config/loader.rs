//! The ways to load a configuration.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use super::loading::Loading;
use super::{Command, Config, Error, Origin, Problem, syntax};

/// Whose file is read. Each accepts the other's commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Indexer,
    Search,
}

/// A command where it stands.
#[derive(Clone, Debug)]
pub struct Statement {
    pub command: &'static Command,
    pub origin: Origin,
    /// The id of the archive that it stands in.
    pub archive: i64,
}

impl Statement {
    /// Whether its author seems to have put a comment after the arguments, where it is none.
    pub fn has_trailing_comment(&self) -> bool {
        let text = &*self.origin.text;
        text.split_ascii_whitespace().any(|word| word == "#") && syntax::arguments(text).contains(&"#")
    }
}

/// Every error of a configuration, and what its other commands say.
#[derive(Debug)]
pub struct Checked {
    pub config: Config,
    pub errors: Vec<Error>,
}

impl Checked {
    fn or_first_error(self) -> Result<Config, Error> {
        self.errors.into_iter().next().map_or(Ok(self.config), Err)
    }
}

/// Gives the value of an environment variable.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What a file is read with.
#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub(super) program: Program,
    pub(super) environment: Environment<'a>,
    pub(super) variables: &'a [(String, String)],
    pub(super) draft: Option<(&'a Path, &'a str)>,
}

impl<'a> Loader<'a> {
    pub fn new(program: Program) -> Self {
        Self { program, environment: &process_environment, variables: &[], draft: None }
    }

    /// Stands in for the process's environment.
    pub fn environment(self, environment: Environment<'a>) -> Self {
        Self { environment, ..self }
    }

    /// Sets variables before the file is read.
    pub fn variables(self, variables: &'a [(String, String)]) -> Self {
        Self { variables, ..self }
    }

    /// Reads `text` in place of an included file, which a wildcard then finds even if it doesn't exist.
    pub fn draft(self, path: &'a Path, text: &'a str) -> Self {
        Self { draft: Some((path, text)), ..self }
    }

    pub fn load_file(self, path: &Path) -> Result<Config, Error> {
        self.check_file(path).or_first_error()
    }

    /// Loads the command blocks of a template, each given with the number of its first line.
    pub fn load_blocks(self, path: &Path, blocks: &[(usize, &[u8])]) -> Result<Config, Error> {
        self.check_blocks(path, blocks).or_first_error()
    }

    pub fn check_file(self, path: &Path) -> Checked {
        match std::fs::read(path) {
            Ok(bytes) => self.check_blocks(path, &[(1, &bytes)]),
            Err(cause) => {
                let origin = Origin { file: path.into(), ..Origin::default() };
                let errors = vec![Error { origin, problem: Problem::Unreadable(cause) }];
                Checked { errors, ..self.check_blocks(path, &[]) }
            }
        }
    }

    pub fn check_blocks(self, path: &Path, blocks: &[(usize, &[u8])]) -> Checked {
        let read = |charset: &'static Encoding| {
            let mut loading = Loading::new(self, charset);
            blocks.iter().for_each(|(first_line, bytes)| loading.read(path, *first_line, bytes));
            loading
        };
        // The file names its own charset, on any line.
        let first = read(UTF_8);
        first.other_charset().map_or(first, read).finish()
    }

    pub(super) fn conf_dir(&self) -> PathBuf {
        self.folder("UDM_CONF_DIR", "/etc/poisk")
    }

    pub(super) fn var_dir(&self) -> PathBuf {
        self.folder("UDM_VAR_DIR", "/var/lib/poisk")
    }

    fn folder(&self, variable: &str, installed: &str) -> PathBuf {
        let named = (self.environment)(variable).and_then(|folder| std::path::absolute(folder).ok());
        named.unwrap_or_else(|| installed.into())
    }
}

impl Config {
    /// Loads an `indexer.conf`.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Loader::new(Program::Indexer).load_file(path)
    }

    /// Loads commands that are in no file.
    pub fn parse(text: &str, program: Program) -> Result<Self, Error> {
        Loader::new(program).load_blocks(Path::new("text"), &[(1, text.as_bytes())])
    }
}

/// The folder of `indexer.conf` and `search.htm`.
pub fn conf_dir() -> PathBuf {
    Loader::new(Program::Indexer).conf_dir()
}

fn process_environment(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}
