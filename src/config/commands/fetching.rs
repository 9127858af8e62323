//! Form logins, certificates and fetching plugins.

use std::sync::Arc;

use super::{Command, Line, Scope, command};
use crate::config::PatternKind::Regex;
use crate::config::loading::Loading;
use crate::config::value::{Value, keyword, put, set};
use crate::config::{BadValue, FormLogin, Pattern, Plugin, Problem, Secret};
use crate::url::Url;

#[rustfmt::skip]
pub(super) const LOGINS: &[Command] = &[
    command("LoginForm", "[GET|POST] URL", "", "Logs in by sending a form there, by default with `POST`, and keeps the cookies.")
        .line(Scope::Next, login_form),
    command("LoginField", "NAME VALUE", "", "A field of that form, such as the user name or the password.")
        .line(Scope::Next, login_field).secret(),
    command("LoginPage", "URL...", "wherever the form is found", "Pages to visit before, for their cookies and the form's hidden fields.")
        .line(Scope::Next, login_pages),
    command("LoginMaxAge", "PERIOD", "until it lapses", "Logs in again after this time.")
        .line(Scope::Next, |loading, line| Ok(put(&mut login(loading).max_age, line.word(0))?)),
    command("LoginLapsed", "REGEX", "", "A further sign, in a page or a redirect's target, that the login has lapsed.")
        .line(Scope::Next, |loading, line| Ok(set(&mut login(loading).lapsed, Some(Pattern::new(Regex, line.word(0), true)?))?)),
    command("ClientCertificate", "FILE [KEYFILE]", "", "The certificate and private key, as PEM, that a TLS server is shown.")
        .line(Scope::Next, client_certificate),
    command("CACertificate", "[FILE]", "none", "Certificate authorities, as PEM, to trust beside the system's.")
        .line(Scope::Forward, authorities),
];

#[rustfmt::skip]
pub(super) const PLUGINS: &[Command] = &[
    command("FetchPlugin", "NAME SCHEMES|like PROGRAM|OTHER [KEY=VALUE...]", "", "Names a program that fetches these schemes, such as `http,https`, or a variant of another plugin.")
        .line(Scope::Here, define_plugin).secret(),
    command("UsePlugin", "[NAME...]", "none", "The plugins that fetch documents.")
        .line(Scope::Forward, use_plugins),
];

fn login<'l>(loading: &'l mut Loading) -> &'l mut FormLogin {
    Arc::make_mut(loading.server_settings().form_login.get_or_insert_default())
}

fn web_url(text: &str) -> Result<Url, BadValue> {
    let url = Url::read(text)?;
    let is_web = matches!(url.scheme_name(), "http" | "https");
    if is_web { Ok(url) } else { Err(BadValue::is_not(url.as_str(), "an http: or https: URL")) }
}

fn login_form(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let (method, url) =
        if line.words.len() == 2 { (line.word(0), line.word(1)) } else { ("POST", line.word(0)) };
    let uses_get = keyword(method, &[("GET", true), ("POST", false)]);
    login(loading).uses_get = uses_get.ok_or_else(|| BadValue::is_not(method, "GET or POST"))?;
    login(loading).action = Some(web_url(url)?);
    Ok(())
}

fn login_field(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    login(loading).fields.push((line.word(0).into(), Secret::new(line.word(1))));
    Ok(())
}

fn login_pages(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    for word in line.words {
        login(loading).pages.push(web_url(word)?);
    }
    Ok(())
}

/// The text of PEM files, which must have a block of each kind.
fn pem(loading: &mut Loading, files: &[&str], kinds: &[&str]) -> Result<Secret, Problem> {
    let mut text = String::new();
    for file in files {
        let (path, bytes) = loading.use_file(file, |path| std::fs::read(path))?;
        loading.config.secret_files.extend(memchr::memmem::find(&bytes, b"PRIVATE KEY").map(|_| path));
        text.extend([&*encoding_rs::UTF_8.decode(&bytes).0, "\n"]);
    }
    let has =
        |kind: &&&str| text.lines().any(|line| line.starts_with("-----BEGIN ") && line.contains(**kind));
    if text.contains("ENCRYPTED") {
        Err(BadValue("the key is encrypted; save it without a passphrase, with `openssl pkey`".into()).into())
    } else if let Some(kind) = kinds.iter().find(|kind| !has(kind)) {
        Err(BadValue(format!("there is no {kind} in PEM form in '{}'", files.join("' or '"))).into())
    } else {
        Ok(Secret::new(text))
    }
}

fn client_certificate(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let identity = pem(loading, line.words, &["CERTIFICATE", "PRIVATE KEY"])?;
    loading.server_settings().client_certificate = Some(Arc::new(identity));
    Ok(())
}

fn authorities(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let text = (!line.word(0).is_empty()).then(|| pem(loading, line.words, &["CERTIFICATE"])).transpose()?;
    loading.server_settings().authorities = text.map(Arc::new);
    Ok(())
}

fn plugin(loading: &Loading, name: &str) -> Result<Plugin, BadValue> {
    let found = loading.config.plugins.iter().rfind(|plugin| plugin.name.eq_ignore_ascii_case(name));
    found.cloned().ok_or_else(|| BadValue::is_not(name, "the name of a FetchPlugin above this line"))
}

fn define_plugin(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let name = line.word(0).to_owned();
    let mut defined = if line.word(1).eq_ignore_ascii_case("like") {
        Plugin { name, ..plugin(loading, line.word(2))? }
    } else {
        let schemes = line.word(1).split(',').map(scheme).collect::<Result<_, _>>()?;
        let (program, _) = loading.use_file(line.word(2), |path| path.metadata())?;
        Plugin { name, schemes, program, parameters: Vec::new() }
    };
    for word in &line.words[3..] {
        let is_name =
            |key: &str| !key.is_empty() && key.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        let Some((key, value)) = word.split_once('=').filter(|(key, _)| is_name(key)) else {
            return Err(BadValue(
                "write each parameter as KEY=VALUE, with letters, digits and _ in KEY".into(),
            )
            .into());
        };
        defined.parameters.push((key.to_ascii_uppercase(), Secret::new(value)));
    }
    loading.config.plugins.push(defined);
    Ok(())
}

fn scheme(word: &str) -> Result<String, BadValue> {
    match Url::parse_with(&format!("{}://localhost/", word.trim_end_matches(':')), |_| true) {
        Ok(url) if !url.scheme().is_local() => Ok(url.scheme_name().to_owned()),
        _ => {
            Err(BadValue::is_not(word, "a scheme that a plugin may fetch, such as https or one of your own"))
        }
    }
}

fn use_plugins(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let plugins = line.words.iter().map(|name| plugin(loading, name)).collect::<Result<_, _>>()?;
    loading.server_settings().plugins = plugins;
    Ok(())
}
