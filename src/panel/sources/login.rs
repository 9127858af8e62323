//! How a source logs in, and when its stored password may be used again.

use std::collections::BTreeSet;
use std::path::Path;

use super::Kind;
use super::addresses::with_scheme;
use super::commands::Commands;
use super::form::{Form, Problem, SECRET};
use super::reach::Allowed;
use crate::url::Url;

/// It binds to the next server alone.
pub fn write(form: &Form, allowed: Allowed, out: &mut Commands) -> Result<(), Problem> {
    match form.get("login") {
        chosen if !form.kind.logins().iter().any(|(key, _)| *key == chosen) => {
            return Err(Problem::new("login", "Choose one of these."));
        }
        "basic" if form.get("user").contains(':') => {
            return Err(Problem::new("user", "It can’t have a colon."));
        }
        "basic" => {
            out.add("user", "AuthBasic", &[&format!("{}:{}", form.required("user")?, form.required(SECRET)?)])
        }
        "token" => {
            out.add(SECRET, "HTTPHeader", &["Authorization:", &format!("Bearer {}", form.required(SECRET)?)])
        }
        "certificate" => {
            let file = allowed.path("certificate", form.required("certificate")?, Path::is_file)?;
            out.add("certificate", "ClientCertificate", &[&file.to_string_lossy()]);
        }
        "form" => write_form(form, out)?,
        _ => {}
    }
    Ok(())
}

fn write_form(form: &Form, out: &mut Commands) -> Result<(), Problem> {
    let method = if form.get("form_method") == "GET" { "GET" } else { "POST" };
    out.add("form_url", "LoginForm", &[method, form.required("form_url")?]);
    out.add("user", "LoginField", &[form.required("user_field")?, form.required("user")?]);
    out.add(SECRET, "LoginField", &[form.required("password_field")?, form.required(SECRET)?]);
    for line in form.lines("form_fields") {
        let pair =
            line.split_once('=').ok_or_else(|| Problem::new("form_fields", "Write each as name=value."))?;
        out.add("form_fields", "LoginField", &[pair.0, pair.1]);
    }
    form.lines("form_pages").for_each(|page| out.add("form_pages", "LoginPage", &[page]));
    if form.has("form_minutes") {
        out.add("form_minutes", "LoginMaxAge", &[&format!("{}M", form.get("form_minutes"))]);
    }
    Ok(())
}

pub fn read(form: &mut Form, command: &str, words: &[&str]) {
    let mut set = |fields: &[(&str, &str)]| fields.iter().for_each(|(name, value)| form.set(name, *value));
    match (command, words) {
        ("AuthBasic", [login]) if let Some((user, password)) = login.split_once(':') => {
            set(&[("login", "basic"), ("user", user), (SECRET, password)]);
        }
        ("HTTPHeader", ["Authorization:", value]) if let Some(token) = value.strip_prefix("Bearer ") => {
            set(&[("login", "token"), (SECRET, token)]);
        }
        ("ClientCertificate", [file]) => set(&[("login", "certificate"), ("certificate", file)]),
        ("LoginForm", [method, url]) => set(&[("login", "form"), ("form_method", method), ("form_url", url)]),
        ("LoginMaxAge", [period]) => set(&[("form_minutes", period.trim_end_matches('M'))]),
        ("LoginPage", [page]) => form.add_line("form_pages", page),
        ("LoginField", [name, value]) => {
            match [("user_field", "user"), ("password_field", SECRET)].into_iter().find(|it| !form.has(it.0))
            {
                Some((name_field, value_field)) => {
                    form.set(name_field, *name);
                    form.set(value_field, *value);
                }
                None => form.add_line("form_fields", &format!("{name}={value}")),
            }
        }
        _ => {}
    }
}

pub fn needs_secret(form: &Form) -> bool {
    match form.kind {
        Kind::Sql => form.get("engine") != "sqlite3",
        _ => matches!(form.get("login"), "basic" | "token" | "form"),
    }
}

/// Gives a form whose password is blank the stored one, unless that would then go somewhere new.
pub fn keep_secret(form: &mut Form, stored: &Form) -> Result<(), Problem> {
    if form.has(SECRET) || !stored.has(SECRET) || !needs_secret(form) {
        return Ok(());
    }
    if !recipients(form).is_subset(&recipients(stored)) {
        return Err(Problem::new(SECRET, "Type it again, since it would now be sent to another place."));
    }
    form.set(SECRET, stored.get(SECRET));
    Ok(())
}

/// All that decides who gets the password. A form might show it again if it came in another field.
fn recipients(form: &Form) -> BTreeSet<(&'static str, String)> {
    let fields: &[&str] = match (form.kind, form.get("login")) {
        (Kind::Sql, _) => &["engine", "host", "database"],
        (_, "form") => &["login", "form_url", "form_method", "form_pages", "password_field"],
        _ => &["login", "plugin", "shown_at"],
    };
    let origin = |typed| {
        let address = with_scheme(form.kind, typed);
        ("addresses", Url::parse_with(&address, |_| true).map_or(address.clone(), |url| url.origin().into()))
    };
    let origins = form.lines("addresses").map(origin);
    fields.iter().map(|field| (*field, form.get(field).into())).chain(origins).collect()
}
