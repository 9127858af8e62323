//! Creating, editing and deleting sources. Each is one file of ordinary commands, with one `Archive`.

mod addresses;
mod commands;
mod database;
mod editor;
mod form;
mod kind;
mod login;
mod reach;
mod settings;

use std::path::PathBuf;

use askama::Template;
pub use form::SECRET;
use kind::{KINDS, Kind};

use super::archive::Heading;
use super::{Failure, Question, Reply, Route, Tab, Visit, link};
use crate::config::{ArchiveSettings, Config, Draft, Managed, Origin};

pub const ROUTES: &[Route] = &[
    Route::get("new-source", choose_kind),
    Route::get("create-source", editor::blank),
    Route::get("source-settings", settings),
    Route::post("save-source", editor::submit),
    Route::post("delete-source", delete),
];

#[derive(Template)]
#[template(path = "panel/new_source.html")]
struct KindsPage {
    /// `indexer.conf`, if it doesn't read the panel's files.
    unprepared: Option<PathBuf>,
}

#[derive(Template)]
#[template(path = "panel/by_hand.html")]
struct ByHandPage<'a> {
    heading: Heading<'a>,
    file: PathBuf,
    /// As written, but for passwords.
    lines: Vec<&'a Origin>,
}

fn folder(visit: &Visit) -> PathBuf {
    visit.own_dir().join("sources")
}

/// The name must be an archive's, which is safe in a path.
fn file(visit: &Visit, name: &str) -> PathBuf {
    folder(visit).join(format!("{name}.conf"))
}

/// The commands of an archive, if the panel wrote them and nobody has edited them.
pub fn own_commands(visit: &Visit, archive: &ArchiveSettings) -> Result<Option<Draft>, Failure> {
    let file = file(visit, &archive.name);
    Ok(match Managed::read(&file)? {
        Managed::Own(draft) if *archive.origin.file == file => Some(draft),
        _ => None,
    })
}

fn not_own() -> Failure {
    Failure::refused("This source was written or edited by hand, so the panel leaves its file alone.")
}

fn choose_kind(visit: &Visit) -> Reply {
    let is_included = visit.panel.check().config.included_patterns.contains(&file(visit, "*"));
    let page = KindsPage { unprepared: (!is_included).then(|| visit.panel.indexer_conf()) };
    visit.page(Tab::Overview, "Add a source", &page)
}

/// It works also while the configuration has errors, which it may mend.
fn settings(visit: &Visit) -> Reply {
    let config = visit.panel.check().config;
    let archive = visit.archive_in(&config)?;
    if let Some(draft) = own_commands(visit, archive)? {
        return editor::stored(visit, &config, archive, &draft);
    }
    let file = if archive.id == 0 { visit.panel.indexer_conf() } else { archive.origin.file.to_path_buf() };
    let page = ByHandPage {
        heading: Heading::new(archive, "source-settings"),
        file,
        lines: lines_of(&config, archive),
    };
    visit.page(Tab::Overview, &archive.name, &page)
}

/// An archive's block; for the default one, its servers.
fn lines_of<'c>(config: &'c Config, archive: &ArchiveSettings) -> Vec<&'c Origin> {
    if archive.id == 0 {
        return config.servers_of(archive).map(|server| &server.origin).collect();
    }
    let in_file = config.statements.iter().filter(|it| it.origin.file == archive.origin.file);
    let block = in_file.skip_while(|it| it.origin != archive.origin);
    let block = block.take_while(|it| it.origin == archive.origin || !it.command.name.ends_with("Archive"));
    block.map(|statement| &statement.origin).collect()
}

fn delete(visit: &Visit) -> Reply {
    let _turn = visit.turn_to_edit();
    let (archive, contents) = visit.archive_to_empty()?;
    let name = &archive.settings().name;
    own_commands(visit, archive.settings())?.ok_or_else(not_own)?;
    visit.confirm(Question {
        title: format!("Delete {name}?"),
        text: format!("Its settings are deleted, and its {contents}"),
        action: "Delete the source",
        back: link("source", &[("name", name)]),
    })?;
    visit.wait(archive.reset())?;
    std::fs::remove_file(file(visit, name))?;
    visit.redirect("./", &format!("{name} is deleted."))
}
