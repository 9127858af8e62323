//! A template with its commands and databases, loaded once and kept until a file changes.

use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{Choice, Environment, start_log};
use crate::config::{self, Config, Loader, Program};
use crate::search::{self, Engine};
use crate::template::{self, Charset, Template};

const MAX_SETUPS: usize = 32;
/// The most that is read of a file whose name a visitor chose.
const MAX_CHOSEN_BYTES: u64 = 1 << 20;
/// File times advance in steps, so two edits this close may get the same.
const CLOCK_STEP: Duration = Duration::from_millis(20);

/// Why a template can't be used.
#[derive(Debug, thiserror::Error)]
pub(super) enum LoadError {
    #[error("Unable to open template {path:?}: {cause}")]
    Open { path: PathBuf, by_visitor: bool, cause: io::Error },
    #[error(transparent)]
    Commands(#[from] config::Error),
    #[error(transparent)]
    Synonyms(#[from] search::FileError),
}

impl LoadError {
    /// A visitor isn't told what else the folder holds.
    pub fn missing(choice: &Choice) -> Self {
        Self::open(choice, ErrorKind::NotFound.into())
    }

    fn open(choice: &Choice, cause: io::Error) -> Self {
        Self::Open { path: choice.path.clone(), by_visitor: choice.by_visitor, cause }
    }

    pub fn status(&self) -> u16 {
        if matches!(self, Self::Open { by_visitor: true, .. }) { 404 } else { 500 }
    }

    /// The message without any folder.
    pub fn for_visitor(&self) -> String {
        match self {
            Self::Open { path, by_visitor, cause } => {
                let name = path.file_name().unwrap_or_default().display();
                let hidden = *by_visitor || cause.kind() == ErrorKind::NotFound;
                let reason =
                    if hidden { "No such file or directory".into() } else { cause.kind().to_string() };
                format!("Unable to open template '{name}': {reason}")
            }
            Self::Commands(error) => error.for_visitor(),
            Self::Synonyms(error) => error.for_visitor(),
        }
    }
}

/// `UDM_CONF_DIR` and `UDM_VAR_DIR`, which a web server may set for each site.
type Folders = [Option<String>; 2];

fn folders(environment: Environment) -> Folders {
    ["UDM_CONF_DIR", "UDM_VAR_DIR"].map(|name| environment.text(name))
}

pub(super) struct Setup {
    pub path: PathBuf,
    pub file: Vec<u8>,
    pub charset: config::Charset,
    pub template: Template,
    pub config: Arc<Config>,
    pub engine: Engine,
    /// Those that it was loaded under.
    folders: Folders,
}

impl Setup {
    fn load(choice: &Choice, environment: Environment) -> Result<Self, LoadError> {
        let file = read(choice)?;
        let config = Loader::new(Program::Search)
            .environment(&|name: &str| environment.text(name))
            .load_blocks(&choice.path, &template::command_blocks(&file))?;
        start_log(&config.log, environment, 0);
        search::check_synonym_heads(&config)?;
        let charset = template::browser_charset(&file, &config);
        let template = Template::parse(&file, Charset::new(&charset));
        if choice.by_visitor && !template.has_sections() {
            return Err(LoadError::missing(choice));
        }
        let config = Arc::new(config);
        Ok(Self {
            path: choice.path.clone(),
            file,
            charset,
            template,
            engine: Engine::new(config.clone()),
            config,
            folders: folders(environment),
        })
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.path).chain(self.config.files.iter().filter(|file| **file != self.path))
    }

    fn suits(&self, choice: &Choice, environment: Environment) -> bool {
        self.path == choice.path
            && self.folders == folders(environment)
            && self.config.environment.iter().all(|(name, value)| environment.text(name) == *value)
    }
}

/// The folder of templates may also hold a database full of other people's text, and more.
fn read(choice: &Choice) -> Result<Vec<u8>, LoadError> {
    let is_small_file = |metadata: Metadata| metadata.is_file() && metadata.len() <= MAX_CHOSEN_BYTES;
    if choice.by_visitor && !choice.path.metadata().is_ok_and(is_small_file) {
        return Err(LoadError::missing(choice));
    }
    let file = std::fs::read(&choice.path).map_err(|cause| LoadError::open(choice, cause))?;
    if choice.by_visitor && file.contains(&0) { Err(LoadError::missing(choice)) } else { Ok(file) }
}

/// What tells one state of a file from another.
#[derive(PartialEq, Eq)]
struct Stamp {
    inode: u64,
    size: u64,
    changed: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let changed =
            Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
        Some(Self { inode: metadata.ino(), size: metadata.len(), changed: UNIX_EPOCH + changed })
    }
}

struct Kept {
    setup: Arc<Setup>,
    /// Of each of its files.
    stamps: Vec<Option<Stamp>>,
}

/// The setups in use, the latest first.
#[derive(Default)]
pub(super) struct Setups(Mutex<Vec<Arc<Kept>>>);

impl Setups {
    pub fn get(&self, choice: &Choice, environment: Environment) -> Result<Arc<Setup>, LoadError> {
        let kept = self.list().iter().find(|kept| kept.setup.suits(choice, environment)).cloned();
        if let Some(kept) = kept
            && kept.setup.files().zip(&kept.stamps).all(|(file, stamp)| Stamp::of(file) == *stamp)
        {
            return Ok(kept.setup.clone());
        }
        let start = SystemTime::now();
        let setup = Arc::new(Setup::load(choice, environment)?);
        let stamps: Vec<_> = setup.files().map(|file| Stamp::of(file)).collect();
        // A file that changed about when it was read may hold more than was read.
        let while_reading = start - CLOCK_STEP..SystemTime::now() + CLOCK_STEP;
        let is_settled = !stamps.iter().flatten().any(|stamp| while_reading.contains(&stamp.changed));
        let mut list = self.list();
        list.retain(|kept| !kept.setup.suits(choice, environment));
        if is_settled {
            list.insert(0, Arc::new(Kept { setup: setup.clone(), stamps }));
            list.truncate(MAX_SETUPS);
        }
        Ok(setup)
    }

    fn list(&self) -> MutexGuard<'_, Vec<Arc<Kept>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
