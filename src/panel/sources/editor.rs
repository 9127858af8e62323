//! The page on which a source is created or edited, tested and saved.

use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;

use super::commands::{self, Commands};
use super::form::{Form, Problem, SECRET};
use super::reach::Allowed;
use super::{Kind, addresses, database, file, login, not_own, own_commands, settings};
use crate::config::{ArchiveSettings, Config, Draft, ServerKind, is_archive_name};
use crate::panel::archive::Heading;
use crate::panel::jobs::Task;
use crate::panel::{Csrf, Failure, Question, Reply, Tab, Visit, link};
use crate::why::{self, Report, Verdict};

#[derive(Template)]
#[template(path = "panel/edit_source.html")]
struct EditorPage<'a> {
    form: &'a Form,
    kind: Kind,
    /// `None` for a new source.
    heading: Option<Heading<'a>>,
    has_stored_secret: bool,
    plugins: Vec<(&'a str, &'a str)>,
    /// Which files may be named.
    reach: String,
    tested: Option<Report>,
    csrf: Csrf,
}

/// A form on its way through the editor.
struct Editor<'a> {
    visit: &'a Visit,
    /// As it is now, with or without errors.
    config: &'a Config,
    form: Form,
    stored: Option<(&'a ArchiveSettings, Form)>,
}

fn chosen_kind(visit: &Visit) -> Result<Kind, Failure> {
    Kind::from_key(visit.value("kind")).ok_or_else(|| Failure::not_found("There is no such type of source."))
}

pub fn blank(visit: &Visit) -> Reply {
    let (config, form) = (&visit.panel.check().config, Form::new(chosen_kind(visit)?));
    Editor { visit, config, form, stored: None }.page(None)
}

pub fn stored(visit: &Visit, config: &Config, archive: &ArchiveSettings, draft: &Draft) -> Reply {
    let form = commands::read(draft);
    Editor { visit, config, stored: Some((archive, form.clone())), form }.page(None)
}

pub fn submit(visit: &Visit) -> Reply {
    let _turn = visit.turn_to_edit();
    let config = &visit.panel.check().config;
    let mut editor =
        Editor { visit, config, form: Form::sent(chosen_kind(visit)?, &visit.fields.pairs), stored: None };
    if editor.form.has("stored") {
        let archive = visit.archive_in(config)?;
        let stored = commands::read(&own_commands(visit, archive)?.ok_or_else(not_own)?);
        // A change to either would strand the documents.
        ["name", "own_database"].iter().for_each(|field| editor.form.set(field, stored.get(field)));
        editor.stored = Some((archive, stored));
    }
    let is_test = visit.value("do") == "test";
    match editor.check(is_test) {
        Ok((_, config)) if is_test => editor.test(&config),
        Ok((commands, _)) => editor.save(&commands.draft),
        Err(problems) => {
            editor.form.problems = problems;
            Ok((StatusCode::BAD_REQUEST, editor.ask_for_secret().page(None)?).into_response())
        }
    }
}

impl Editor<'_> {
    /// The form's commands and the configuration that they make, if nothing is wrong with them.
    fn check(&mut self, is_test: bool) -> Result<(Commands, Config), Vec<Problem>> {
        let mut form = self.form.clone();
        if !form.has("name") {
            form.set("name", self.free_name());
        }
        if is_test {
            // A test logs in nowhere.
            form.set(SECRET, "unused");
        } else if let Some((_, stored)) = &self.stored {
            login::keep_secret(&mut form, stored).map_err(|problem| vec![problem])?;
        }
        let (name, indexer_conf) = (form.get("name"), self.visit.panel.indexer_conf());
        let commands = Commands::of(&form, self.config, &indexer_conf)?;
        if self.stored.is_none() && self.is_taken(name) {
            return Err(vec![Problem::new("name", "Another source has this name.")]);
        }
        let config = commands.load(&indexer_conf, &file(self.visit, name))?;
        check_effect(&config, name).map_err(|problem| vec![problem])?;
        self.form.set("name", name);
        Ok((commands, config))
    }

    fn is_taken(&self, name: &str) -> bool {
        !is_archive_name(name) || self.config.archive(name).is_some() || file(self.visit, name).exists()
    }

    /// A name made of the host, folder or database.
    fn free_name(&self) -> String {
        let (form, kind) = (&self.form, self.form.kind);
        let place =
            addresses::with_scheme(kind, form.lines("addresses").next().unwrap_or(form.get("database")));
        let mut parts = place.split('/').skip(2).filter(|part| !part.is_empty());
        let part = if matches!(kind, Kind::Folder | Kind::Sql) { parts.last() } else { parts.next() };
        let part = part.unwrap_or_default().trim_start_matches("www.").to_ascii_lowercase();
        let words = part.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem = Some(Vec::from_iter(words).join("-")).filter(|stem| (1..50).contains(&stem.len()));
        let stem = stem.unwrap_or(kind.about().key.into());
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        [stem.clone()].into_iter().chain(numbered).find(|name| !self.is_taken(name)).unwrap_or_default()
    }

    fn test(mut self, config: &Config) -> Reply {
        let url = self.form.required("test_url");
        let archive = Some(self.form.get("name"));
        match url.and_then(|url| why::rules(config, url, archive).map_err(|it| Problem::new("test_url", it)))
        {
            Ok(report) => self.ask_for_secret().page(Some(report)),
            Err(problem) => {
                self.form.problems.push(problem);
                self.ask_for_secret().page(None)
            }
        }
    }

    fn save(&self, draft: &Draft) -> Reply {
        let (visit, name) = (self.visit, self.form.get("name"));
        let mut bounds = settings::COLLECTIONS.iter().flat_map(|(_, fields)| fields);
        if let Some((_, stored)) = &self.stored
            && bounds.any(|field| self.form.has(field) && self.form.get(field) != stored.get(field))
        {
            visit.confirm(Question {
                title: format!("Collect the garbage of {name}?"),
                text: "After each run, whatever is beyond the new bounds will be deleted for good.".into(),
                action: "Save these bounds",
                back: link("source-settings", &[("name", name)]),
            })?;
        }
        draft.save(&file(visit, name), login::needs_secret(&self.form))?;
        if visit.value("do") == "gather" {
            visit.panel.jobs.start(name, Task::Gather)?;
        }
        visit.redirect(&link("source", &[("name", name)]), "The source is saved.")
    }

    /// A password that was typed is not sent back, so it must be typed again.
    fn ask_for_secret(mut self) -> Self {
        if self.form.has(SECRET) && login::needs_secret(&self.form) {
            self.form.problems.push(Problem::new(SECRET, "Type it again: a password is never shown."));
        }
        self
    }

    fn page(&self, tested: Option<Report>) -> Reply {
        let (form, kind) = (&self.form, self.form.kind);
        let fits = |schemes: &[String]| {
            kind == Kind::Other || schemes.iter().any(|it| kind.about().schemes.contains(&&**it))
        };
        let plugins = self.config.plugins.iter().filter(|plugin| fits(&plugin.schemes));
        let page = EditorPage {
            form,
            kind,
            heading: self.stored.as_ref().map(|(archive, _)| Heading::new(archive, "source-settings")),
            has_stored_secret: self.stored.as_ref().is_some_and(|(_, stored)| stored.has(SECRET)),
            plugins: [("", "None")].into_iter().chain(plugins.map(|it| (&*it.name, &*it.name))).collect(),
            reach: Allowed { config: self.config, indexer_conf: &self.visit.panel.indexer_conf() }.advice(),
            tested,
            csrf: self.visit.csrf(),
        };
        self.visit.page(
            Tab::Overview,
            if self.stored.is_some() { form.get("name") } else { "Add a source" },
            &page,
        )
    }
}

/// Refuses a source that would be saved and then gather nothing.
fn check_effect(config: &Config, name: &str) -> Result<(), Problem> {
    let unread =
        || Problem::new("", "Add the line “Include panel/sources/*.conf” at the end of indexer.conf first.");
    let archive = config.archive(name).ok_or_else(unread)?;
    for server in config.servers_of(archive) {
        if let ServerKind::Url { url, .. } = &server.kind
            && let Ok(Report { verdict: Verdict::Elsewhere(other), .. }) =
                why::rules(config, url.as_str(), Some(name))
        {
            let advice = "To gather it twice, give this one a database of its own.";
            return Err(Problem::new(
                "addresses",
                format!("The source “{other}” covers {url} already. {advice}"),
            ));
        }
    }
    Ok(())
}
