//! Archives: named groups of servers, with what is kept of their documents, when and where.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::commands::Line;
use super::loading::Loading;
use super::{
    BadValue, Config, DbAddr, Error, Origin, Problem, Schedule, Server, ServerKind, ServerSettings, access,
    did_you_mean,
};

/// The archive of the lines that stand in no other.
pub const DEFAULT_ARCHIVE: &str = "default";
const MAX_NAME_LENGTH: usize = 64;
/// The headers that an archive inherits. Any other may carry a key that is meant for another host.
const HARMLESS_HEADERS: [&str; 5] = ["User-Agent", "From", "Accept", "Accept-Language", "Accept-Charset"];

/// An `Archive` line and the commands that apply to that archive as a whole.
#[derive(Clone, Debug, Default)]
pub struct ArchiveSettings {
    /// What SQL and the index know it by. It follows from the name, and is 0 for the default archive.
    pub id: i64,
    pub name: String,
    pub description: String,
    pub origin: Origin,
    /// Empty if it shares the main ones.
    pub databases: Vec<DbAddr>,
    pub keep_originals: bool,
    pub keep_versions: bool,
    pub run: RunLimits,
    pub schedule: Option<Schedule>,
    pub collect_versions: Bounds,
    pub collect_documents: Bounds,
}

/// What ends a run early.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunLimits {
    pub documents: Option<u64>,
    pub bytes: Option<u64>,
    pub time: Option<Duration>,
}

/// How much garbage collection leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub age: Option<Duration>,
    pub count: Option<u64>,
    pub size: Option<u64>,
}

impl ArchiveSettings {
    pub(super) fn unnamed() -> Self {
        Self { name: DEFAULT_ARCHIVE.into(), ..Self::default() }
    }
}

/// Whether an `Archive` line may have this name. Such a name is safe in a path and in a URL.
pub fn is_archive_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_-".contains(&byte);
    (1..=MAX_NAME_LENGTH).contains(&name.len())
        && name.bytes().all(is_plain)
        && !name.starts_with('-')
        && name != DEFAULT_ARCHIVE
}

/// The archive being read, with what is put back at its end.
pub(super) struct Block {
    /// How deep its file is included.
    depth: usize,
    next_server: Arc<ServerSettings>,
    variables: super::Variables,
}

pub(super) fn begin(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    if loading.block.is_some() {
        end(loading, line)?;
    }
    let name = line.word(0).to_ascii_lowercase();
    let id = i64::from(crc32fast::hash(name.as_bytes()) >> 1).max(1);
    let taken = loading.config.archives.iter().find(|other| other.id == id).map(|it| it.origin.clone());
    let problem = match taken {
        _ if !is_archive_name(&name) => {
            Some(BadValue::is_not(&name, "a name of letters, digits, _ and -, other than default"))
        }
        Some(origin) => Some(BadValue(format!("the archive at {origin} has this name; choose another"))),
        None => None,
    };
    // A faulty block is still a block, so that its lines cause no further errors.
    let (next_server, variables) = (loading.next_server.clone(), loading.config.variables.clone());
    loading.block = Some(Block { depth: loading.depth, next_server, variables });
    let settings = loading.server_settings();
    settings.archive = id;
    settings.drop_credentials();
    settings.headers.retain(|header| HARMLESS_HEADERS.iter().any(|it| it.eq_ignore_ascii_case(&header.name)));
    settings.htdb.database = None;
    let (description, origin) = (line.word(1).into(), line.origin.clone());
    loading.config.archives.push(ArchiveSettings { id, name, description, origin, ..Default::default() });
    problem.map_or(Ok(()), |problem| Err(problem.into()))
}

pub(super) fn end(loading: &mut Loading, _: &Line) -> Result<(), Problem> {
    match loading.end_archive() {
        true => Ok(()),
        false if loading.block.is_some() => {
            Err(BadValue("an archive includes this file, and must end in its own".into()).into())
        }
        false => Err(BadValue("no Archive stands above this line".into()).into()),
    }
}

impl Loading<'_> {
    /// The archive that the present line belongs to.
    pub fn archive(&mut self) -> &mut ArchiveSettings {
        let place = if self.block.is_some() { self.config.archives.len() - 1 } else { 0 };
        &mut self.config.archives[place]
    }

    /// Ends the archive that began in the present file, and says whether there was one.
    pub fn end_archive(&mut self) -> bool {
        let Some(block) = self.block.take_if(|block| block.depth == self.depth) else { return false };
        self.errors.extend(access::misplaced(self));
        (self.next_server, self.config.variables) = (block.next_server, block.variables);
        true
    }

    /// The settings of a server on the present line. An inherited proxy login goes only to the proxy that it was given for.
    pub fn settings_to_bind(&self) -> Arc<ServerSettings> {
        let own = &self.next_server;
        match self.block.as_ref().map(|block| &block.next_server) {
            Some(outer) if own.proxy_login == outer.proxy_login && own.proxy != outer.proxy => {
                Arc::new(ServerSettings { proxy_login: None, ..ServerSettings::clone(own) })
            }
            _ => Arc::clone(own),
        }
    }

    /// Refuses a command that would reach beyond the archive that it stands in.
    pub fn check_place(&self, line: &Line) -> Result<(), BadValue> {
        if self.block.is_none() || line.command.fits_archive() {
            return Ok(());
        }
        Err(BadValue(format!("{} applies to every archive; move it out of this one", line.command.name)))
    }
}

impl Config {
    /// The archive of that name, in any letter case.
    pub fn archive(&self, name: &str) -> Option<&ArchiveSettings> {
        self.archives.iter().find(|archive| archive.name.eq_ignore_ascii_case(name))
    }

    /// As [`Self::archive`], for a name that the operator gave.
    pub fn require_archive(&self, name: &str) -> Result<&ArchiveSettings, BadValue> {
        self.archive(name).ok_or_else(|| {
            let advice = did_you_mean(name, self.archives.iter().map(|archive| &*archive.name));
            let advice = if advice.is_empty() { "; 'poisk archive list' lists them" } else { &advice };
            BadValue(format!("there is no archive '{name}'{advice}"))
        })
    }

    /// The archive that a server belongs to.
    pub fn archive_of(&self, server: &ServerSettings) -> &ArchiveSettings {
        self.archives.iter().find(|archive| archive.id == server.archive).unwrap_or(&self.archives[0])
    }

    /// All but a default archive that has no server.
    pub fn archives_in_use(&self) -> impl Iterator<Item = &ArchiveSettings> {
        self.archives.iter().filter(|archive| archive.id != 0 || self.servers_of(archive).next().is_some())
    }

    pub fn servers_of(&self, archive: &ArchiveSettings) -> impl Iterator<Item = &Server> + use<'_> {
        let id = archive.id;
        self.servers.iter().filter(move |server| server.settings.archive == id)
    }

    /// The configuration of an archive's database: that is its main one, and it has no archive that is kept elsewhere.
    pub fn for_archive(&self, archive: &ArchiveSettings) -> Cow<'_, Self> {
        if self.archives.iter().all(|other| other.databases.is_empty()) {
            return Cow::Borrowed(self);
        }
        let neighbours = self.archives.iter().filter(|other| self.share_database(archive, other));
        let mut archives: Vec<_> =
            neighbours.map(|it| ArchiveSettings { databases: Vec::new(), ..it.clone() }).collect();
        let is_here = |id: i64| archives.iter().any(|archive| archive.id == id);
        let mut config = Self { databases: self.databases_of(archive).to_vec(), ..self.clone() };
        config.servers.retain(|server| is_here(server.settings.archive));
        config.start_urls.retain(|start| is_here(start.archive));
        if !is_here(0) {
            archives.insert(0, ArchiveSettings::unnamed());
        }
        Cow::Owned(Self { archives, ..config })
    }

    /// [`Self::for_archive`] for each database, the main one first.
    pub fn by_database(&self) -> impl Iterator<Item = Cow<'_, Self>> {
        let is_first = |archive: &&ArchiveSettings| self.first_in_database(archive) == archive.id;
        self.archives.iter().filter(is_first).map(|archive| self.for_archive(archive))
    }

    fn databases_of<'c>(&'c self, archive: &'c ArchiveSettings) -> &'c [DbAddr] {
        if archive.databases.is_empty() { &self.databases } else { &archive.databases }
    }

    /// One database may be spelled in several ways, but has one index.
    fn share_database(&self, one: &ArchiveSettings, other: &ArchiveSettings) -> bool {
        let indexes = |archive| self.databases_of(archive).iter().map(|it| it.index_dir(&self.var_dir));
        indexes(one).any(|index| indexes(other).any(|theirs| theirs == index))
    }

    fn first_in_database(&self, archive: &ArchiveSettings) -> i64 {
        self.archives.iter().find(|other| self.share_database(archive, other)).unwrap_or(archive).id
    }

    /// A database has each URL once, so a second archive of one source would silently replace the first.
    pub(super) fn archive_errors(&self) -> Vec<Error> {
        if self.archives.len() == 1 {
            return Vec::new();
        }
        let homes: HashMap<_, _> =
            self.archives.iter().map(|it| (it.id, self.first_in_database(it))).collect();
        let mut owners = HashMap::new();
        let errors = self.servers.iter().filter_map(|server| {
            let source = match &server.kind {
                ServerKind::Url { url, .. } => server.extent.prefix_of(url),
                ServerKind::Realm(pattern) | ServerKind::Subnet(pattern) => pattern.text(),
            };
            let first = *owners.entry((homes.get(&server.settings.archive), source)).or_insert(server);
            (first.settings.archive != server.settings.archive).then(|| {
                let (name, origin) = (&self.archive_of(&first.settings).name, &first.origin);
                let text = format!(
                    "the archive {name} has this source too, at {origin}; give one of the two a database of its own, with DBAddr"
                );
                Error { origin: server.origin.clone(), problem: BadValue(text).into() }
            })
        });
        errors.collect()
    }
}
