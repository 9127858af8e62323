//! Where a source starts, and which addresses it takes.
//!
//! Only `Server` lines admit an address, and each is of the source's own type. A filter can only narrow
//! them, so no pattern leads to a file or a program.

use std::borrow::Cow;
use std::path::Path;

use percent_encoding::percent_decode_str;

use super::commands::Commands;
use super::form::{Form, Problem};
use super::reach::Allowed;
use super::{Kind, login};
use crate::config::Login;
use crate::setup::folder_url;
use crate::url::Url;

const ADDRESSES: &str = "addresses";
const SHOWN_AT: &str = "shown_at";

pub fn write(form: &Form, allowed: Allowed, out: &mut Commands) -> Vec<Problem> {
    let places = starts(form, allowed).and_then(|starts| Ok((shown_at(form, &starts)?, starts)));
    let (shown_at, starts) = match places {
        Ok(places) => places,
        Err(problem) => return vec![problem],
    };
    write_filters(form, shown_at.as_ref().map_or(&starts, std::slice::from_ref), out);
    let extent = ["site", "page"].into_iter().find(|it| form.kind == Kind::Web && form.get("extent") == *it);
    // `NoCase` heeds letter case, so that /srv/docs doesn't open /srv/Docs.
    let keyword = extent.or((form.kind == Kind::Folder).then_some("NoCase"));
    for start in &starts {
        // A page in the folder may link to a symbolic link.
        folder_of(start).iter().for_each(|folder| out.add(ADDRESSES, "FileRoot", &[folder]));
        if let Err(problem) = login::write(form, allowed, out) {
            return vec![problem];
        }
        out.add(
            ADDRESSES,
            "Server",
            &Vec::from_iter(keyword.into_iter().chain(shown_at.as_deref()).chain([&**start])),
        );
    }
    Vec::new()
}

fn starts(form: &Form, allowed: Allowed) -> Result<Vec<String>, Problem> {
    if form.kind == Kind::Sql {
        return Ok(vec![format!("htdb:/{}/", form.get("name"))]);
    }
    form.required(ADDRESSES)?;
    let start = |typed| match form.kind {
        Kind::Folder => {
            let url = Url::parse(&folder_url("file://", &allowed.path(ADDRESSES, typed, Path::is_dir)?));
            url.map(String::from).map_err(|cause| Problem::new(ADDRESSES, cause))
        }
        _ => remote(form, allowed, typed).map_err(|text| Problem::new(ADDRESSES, text)),
    };
    form.lines(ADDRESSES).map(start).collect()
}

/// An address as it was typed, with the scheme that its source's type gives it.
pub fn with_scheme(kind: Kind, typed: &str) -> String {
    match (typed.split_once("://"), kind.about().schemes) {
        (Some((scheme @ ("http" | "https"), rest)), _) if kind == Kind::WebDav => {
            format!("{}://{rest}", scheme.replace("http", "webdav"))
        }
        (None, _) if kind == Kind::Smb => {
            format!("smb://{}", typed.replace('\\', "/").trim_start_matches('/'))
        }
        (None, [usual, ..]) => format!("{usual}://{typed}"),
        _ => typed.into(),
    }
}

fn remote(form: &Form, allowed: Allowed, typed: &str) -> Result<String, String> {
    let (text, login) = Login::take_from(&with_scheme(form.kind, typed));
    if login.is_some() {
        return Err("Leave the user name and password out of the address, and give them under Login.".into());
    }
    let url = allowed.config.url(&text).map_err(|cause| format!("“{typed}” is not an address: {cause}."))?;
    let plugin = allowed.config.plugins.iter().rfind(|plugin| plugin.name == form.get("plugin"));
    let schemes: Vec<&str> = match (form.kind, plugin) {
        (Kind::Other, Some(plugin)) => plugin.schemes.iter().map(String::as_str).collect(),
        (Kind::Other, None) => return Err("Choose the plugin that fetches it.".into()),
        (kind, _) => kind.about().schemes.into(),
    };
    if !schemes.contains(&url.scheme_name()) {
        return Err(format!("Each address must start with {}://", schemes.join(":// or ")));
    }
    let is_folder = form.kind.has_folders() || form.kind == Kind::Mailbox;
    Ok(if is_folder { as_folder(&url) } else { url.into() })
}

fn folder_of(url: &str) -> Option<Cow<'_, str>> {
    Some(percent_decode_str(url.strip_prefix("file://")?).decode_utf8_lossy())
}

fn as_folder(url: &Url) -> String {
    format!("{}/", url.as_str().trim_end_matches('/'))
}

/// The address under which visitors find the documents, if that is not their own.
fn shown_at(form: &Form, starts: &[String]) -> Result<Option<String>, Problem> {
    if !form.kind.has_alias() || !form.has(SHOWN_AT) {
        return Ok(None);
    }
    if starts.len() > 1 {
        return Err(Problem::new(SHOWN_AT, "This works only for a source with one address."));
    }
    // Two mailboxes of one server differ only in this address.
    let is_fit =
        |url: &Url| url.scheme().is_web() || (form.kind == Kind::Mailbox && url.scheme().has_messages());
    let url = Url::parse(form.get(SHOWN_AT)).ok().filter(|url| is_fit(url) && url.query().is_none());
    let problem =
        || Problem::new(SHOWN_AT, "Give an address such as https://www.example.org/files/, with no query.");
    url.map(|url| Some(as_folder(&url))).ok_or_else(problem)
}

/// The operator's patterns have a keyword, and the panel's own have none.
fn write_filters(form: &Form, starts: &[String], out: &mut Commands) {
    let keyword = if form.has("regex") { "Regex" } else { "String" };
    if form.kind == Kind::Folder {
        starts
            .iter()
            .for_each(|start| out.add("", "Disallow", &[&format!("{start}.*"), &format!("{start}*/.*")]));
    }
    for (field, command) in [("exclude", "Disallow"), ("include", "Allow")] {
        form.lines(field).for_each(|pattern| out.add(field, command, &[keyword, pattern]));
    }
    if form.has("include") {
        // Without these, nothing would lead to the documents that match.
        starts.iter().for_each(|start| out.add("", "HrefOnly", &[start]));
        if form.kind != Kind::Web {
            out.add("", "HrefOnly", &["*/"]);
        }
        out.add("", "Disallow", &["*"]);
    }
}

pub fn read(form: &mut Form, command: &str, words: &[&str]) {
    match (command, words) {
        ("Allow" | "Disallow", [keyword @ ("String" | "Regex"), pattern]) => {
            form.add_line(if command == "Allow" { "include" } else { "exclude" }, pattern);
            form.set("regex", if *keyword == "Regex" { "yes" } else { "" });
        }
        ("Server", [before @ .., start]) => {
            for word in before.iter().filter(|word| **word != "NoCase") {
                form.set(if word.contains(':') { SHOWN_AT } else { "extent" }, *word);
            }
            form.add_line(ADDRESSES, &folder_of(start).unwrap_or(Cow::Borrowed(start)));
        }
        _ => {}
    }
}
