//! `poisk check`: everything that is wrong with a set-up, rather than the first thing.

mod access;
mod agreement;
mod clusters;
mod effect;
mod programs;
mod report;
mod secrets;
mod servers;

use std::path::{Path, PathBuf};

pub(super) use access::User;
use report::Report;
pub(super) use servers::require_effective_access;

use super::Error;
use crate::config::{self, Checked, Config, Loader, Origin, Program};
use crate::search::check_synonyms;
use crate::template::{Charset, Template, command_blocks};

/// A file, as far as it loads.
struct Loaded {
    path: PathBuf,
    program: Program,
    config: Config,
}

impl Loaded {
    /// The last line with this command; else the file as a whole.
    fn place_of(&self, command: &str) -> Origin {
        self.line_of(command).cloned().unwrap_or_else(|| self.place(0))
    }

    fn line_of(&self, command: &str) -> Option<&Origin> {
        self.config.statements.iter().rfind(|it| it.command.name == command).map(|it| &it.origin)
    }

    fn place(&self, line: usize) -> Origin {
        Origin { file: self.path.as_path().into(), line, ..Origin::default() }
    }
}

/// Checks the files that `paths` name; a folder stands for its `indexer.conf` and `search.htm`.
pub(super) fn check(paths: &[PathBuf], user: Option<&User>) -> Report {
    let mut report = Report::default();
    let conf_dir = paths.iter().find(|path| path.is_dir()).cloned().unwrap_or_else(config::conf_dir);
    let files: Vec<_> =
        files(paths, &conf_dir).into_iter().filter_map(|path| load(path, &conf_dir, &mut report)).collect();
    let of = |program| files.iter().filter(move |file| file.program == program);
    for file in &files {
        report.checked(&file.path);
        effect::check(file, &files, &mut report);
        clusters::check(file, &files, &mut report);
        secrets::check_files(file, &mut report);
    }
    for indexer in of(Program::Indexer) {
        indexer.config.by_database().for_each(|config| servers::check(&config, &mut report));
        secrets::check_environment(indexer, &mut report);
        programs::check(indexer, &mut report);
    }
    for template in of(Program::Search) {
        agreement::check(template, &of(Program::Indexer).collect::<Vec<_>>(), &mut report);
        access::check(template, user, &mut report);
    }
    report
}

/// The files named and, if they are all for one program, the other's usual file beside them.
fn files(paths: &[PathBuf], conf_dir: &Path) -> Vec<PathBuf> {
    let usual = [(Program::Indexer, "indexer.conf"), (Program::Search, "search.htm")];
    let mut files: Vec<_> = paths.iter().filter(|path| !path.is_dir()).cloned().collect();
    let folder = files
        .first()
        .filter(|_| files.len() == paths.len())
        .and_then(|file| file.parent())
        .unwrap_or(conf_dir);
    let missing = usual.iter().filter(|(program, _)| !files.iter().any(|file| program_of(file) == *program));
    let beside: Vec<_> = missing.map(|(_, name)| folder.join(name)).filter(|path| path.exists()).collect();
    files.extend(beside);
    if files.is_empty() {
        files.extend(usual.map(|(_, name)| conf_dir.join(name)));
    }
    files
}

fn program_of(file: &Path) -> Program {
    let is_template = |bytes: Vec<u8>| {
        bytes.split(|&byte| byte == b'\n').any(|line| line.trim_ascii().starts_with(b"<!--"))
    };
    if std::fs::read(file).is_ok_and(is_template) { Program::Search } else { Program::Indexer }
}

fn load(path: PathBuf, conf_dir: &Path, report: &mut Report) -> Option<Loaded> {
    let program = program_of(&path);
    let bytes = match std::fs::read(&path) {
        Ok(bytes) => bytes,
        Err(cause) => {
            let origin = Origin { file: path.as_path().into(), ..Origin::default() };
            report.problem(&origin, config::Problem::Unreadable(cause));
            return None;
        }
    };
    let environment = |name: &str| match name {
        "UDM_CONF_DIR" => Some(conf_dir.display().to_string()),
        _ => std::env::var(name).ok(),
    };
    let blocks = if program == Program::Search { command_blocks(&bytes) } else { vec![(1, &bytes[..])] };
    let Checked { config, errors } =
        Loader::new(program).environment(&environment).check_blocks(&path, &blocks);
    errors.iter().for_each(|error| report.problem(&error.origin, &error.problem));
    let mut file = Loaded { path, program, config };
    match program {
        Program::Search => check_template(&file, &bytes, report),
        Program::Indexer => check_server_tables(&mut file, report),
    }
    Some(file)
}

fn check_template(template: &Loaded, bytes: &[u8], report: &mut Report) {
    for fault in Template::parse(bytes, Charset::UTF_8).faults() {
        report.problem(&template.place(fault.line), fault.message);
    }
    for fault in check_synonyms(&template.config) {
        report.problem(&template.place(0), fault);
    }
}

fn check_server_tables(file: &mut Loaded, report: &mut Report) {
    match super::indexer::load_server_tables(&mut file.config) {
        Ok(()) => {}
        Err(Error::Config(error)) => report.problem(&error.origin, &error.problem),
        Err(error) => report.problem(&file.place(0), error),
    }
}
