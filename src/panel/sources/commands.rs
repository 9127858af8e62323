//! From a source's form to its commands, and back.
//!
//! Each part of the form has a module with a `write` and a `read`, of which one undoes the other.

use std::path::Path;

use super::form::{Form, Problem};
use super::{Kind, addresses, database, login, reach, settings};
use crate::config::{Config, Draft, Loader, Program, is_archive_name};

/// Commands, each with the field that it comes from.
#[derive(Default)]
pub struct Commands {
    pub draft: Draft,
    fields: Vec<&'static str>,
}

impl Commands {
    pub fn add(&mut self, field: &'static str, command: &'static str, arguments: &[&str]) {
        self.draft.command(command, arguments.iter().copied());
        self.fields.push(field);
    }

    /// `config` says what the operator allows.
    pub fn of(form: &Form, config: &Config, indexer_conf: &Path) -> Result<Self, Vec<Problem>> {
        let mut out = Self::default();
        let allowed = reach::Allowed { config, indexer_conf };
        let mut problems = Vec::from_iter(write_name(form, &mut out).err());
        problems.extend(settings::write(form, config, &mut out));
        if form.kind == Kind::Sql {
            problems.extend(database::write(form, allowed, &mut out));
        }
        problems.extend(addresses::write(form, allowed, &mut out));
        if problems.is_empty() { Ok(out) } else { Err(problems) }
    }

    /// The whole configuration as it will be with these commands in `file`, if the loader accepts them.
    pub fn load(&self, indexer_conf: &Path, file: &Path) -> Result<Config, Vec<Problem>> {
        let loader = Loader::new(Program::Indexer);
        let earlier: Vec<_> =
            loader.check_file(indexer_conf).errors.iter().map(ToString::to_string).collect();
        let text = self.draft.text();
        let checked = loader.draft(file, &text).check_file(indexer_conf);
        // The file's first line is a comment.
        let field_at = |line: usize| self.fields.get(line.wrapping_sub(2)).copied().unwrap_or_default();
        let problems = checked.errors.iter().filter_map(|error| match *error.origin.file == *file {
            true => Some(Problem::new(field_at(error.origin.line), &error.problem)),
            false => (!earlier.contains(&error.to_string())).then(|| Problem::new("", error)),
        });
        let problems: Vec<_> = problems.collect();
        if problems.is_empty() { Ok(checked.config) } else { Err(problems) }
    }
}

fn write_name(form: &Form, out: &mut Commands) -> Result<(), Problem> {
    if !is_archive_name(form.required("name")?) {
        return Err(Problem::new("name", "Use up to 64 small letters, digits, - and _, and not “default”."));
    }
    let words = [form.get("name"), form.get("description")];
    out.add("name", "Archive", &words[..1 + usize::from(form.has("description"))]);
    Ok(())
}

/// The form that gave these commands.
pub fn read(draft: &Draft) -> Form {
    let server = draft.commands().find(|(command, _)| *command == "Server");
    let mut form =
        Form::new(Kind::of_address(server.and_then(|(_, words)| words.last()).map_or("", |url| url)));
    form.set("login", "");
    let mut servers = 0;
    for (command, words) in draft.commands() {
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        if let ("Archive", [name, description @ ..]) = (command, &words[..]) {
            form.set("name", *name);
            form.set("description", description.concat());
        }
        settings::read(&mut form, command, &words);
        database::read(&mut form, command, &words);
        addresses::read(&mut form, command, &words);
        // The login is repeated for each server.
        if servers == 0 {
            login::read(&mut form, command, &words);
        }
        servers += usize::from(command == "Server");
    }
    form
}
