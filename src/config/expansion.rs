//! `$(NAME)` in arguments: variables, the environment and files that hold a secret.

use std::borrow::Cow;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::loading::Loading;
use super::{BadValue, Problem, Program, ValuePart};

/// Starts of the names of environment variables that hold what a visitor sent.
const FROM_VISITOR: &[&str] = &[
    "HTTP_",
    "CONTENT_",
    "REQUEST_",
    "PATH_INFO",
    "PATH_TRANSLATED",
    "ORIG_PATH_",
    "QUERY_STRING",
    "SCRIPT_UR",
    "DOCUMENT_URI",
    "SERVER_NAME",
    "SERVER_PROTOCOL",
    "AUTH_TYPE",
    "REMOTE_USER",
    "REMOTE_IDENT",
    "SSL_CLIENT_",
    "SSL_TLS_SNI",
];

impl Loading<'_> {
    /// An argument with each `$(NAME)` replaced, and each `$%(NAME)` replaced as a part of a URL.
    pub fn expand<'w>(&mut self, word: &'w str) -> Result<Cow<'w, str>, Problem> {
        if !word.contains('$') {
            return Ok(word.into());
        }
        let (mut expanded, mut rest) = (String::new(), word);
        while let Some((before, after)) = rest.split_once("$%(") {
            let name;
            (name, rest) = after.split_at(after.find(')').map_or(after.len(), |end| end + 1));
            expanded += &self.expand_plain(before)?;
            expanded.extend(utf8_percent_encode(&self.expand_plain(&format!("$({name}"))?, NON_ALPHANUMERIC));
        }
        Ok((expanded + &self.expand_plain(rest)?).into())
    }

    fn expand_plain(&mut self, text: &str) -> Result<String, Problem> {
        let parts = self.expand_for_requests(text)?.into_iter().map(|part| match part {
            ValuePart::Text(text) => Ok(text),
            ValuePart::Request(name) => match after(&name, "FILE:") {
                Some(file) => self.secret(file),
                None => Ok(self.operator_environment(&name).unwrap_or_default()),
            },
        });
        parts.collect()
    }

    /// The first line of a file. Only a command that acts gets here, so the web server's user needs
    /// no access to the crawler's passwords.
    fn secret(&mut self, file: &str) -> Result<String, Problem> {
        let (path, text) = self.use_file(file, |path| std::fs::read_to_string(path))?;
        let line = text.trim_start_matches('\u{feff}').split(['\r', '\n']).next().unwrap_or_default();
        if line.is_empty() {
            return Err(BadValue(format!("the first line of {} is empty", path.display())).into());
        }
        self.config.secret_files.push(path);
        Ok(line.into())
    }

    /// An argument with the variables replaced that commands have set. The rest is left for a request.
    pub fn expand_for_requests(&self, word: &str) -> Result<Vec<ValuePart>, BadValue> {
        let mut parts = self.config.variables.expand(word)?;
        for part in &mut parts {
            let folder = match part {
                ValuePart::Request(name) if name.eq_ignore_ascii_case("ConfDir") => &self.config.conf_dir,
                ValuePart::Request(name) if name.eq_ignore_ascii_case("VarDir") => &self.config.var_dir,
                ValuePart::Request(name) if let Some(c) = character(name) => {
                    *part = ValuePart::Text(c.into());
                    continue;
                }
                _ => continue,
            };
            *part = ValuePart::Text(folder.display().to_string());
        }
        Ok(parts)
    }

    /// The value of `ENV.NAME`, unless it is a visitor's text.
    fn operator_environment(&mut self, variable: &str) -> Option<String> {
        let name = after(variable, "ENV.")?;
        if self.program() == Program::Search && is_from_visitor(name) {
            return None;
        }
        let mut read = |name: String| {
            let value = self.environment(&name);
            self.config.environment.push((name, value.clone()));
            value
        };
        read(name.into()).or_else(|| read(name.to_ascii_uppercase()))
    }

    pub fn environment(&self, name: &str) -> Option<String> {
        (self.loader.environment)(name)
    }
}

/// What a name such as `U+0022` stands for.
pub(super) fn character(name: &str) -> Option<char> {
    char::from_u32(u32::from_str_radix(name.strip_prefix("U+")?, 16).ok()?)
}

/// What follows `start`, in any letter case.
fn after<'n>(name: &'n str, start: &str) -> Option<&'n str> {
    name.split_at_checked(start.len())
        .filter(|(found, _)| found.eq_ignore_ascii_case(start))
        .map(|(_, rest)| rest)
}

/// Whether a web server fills this environment variable with a visitor's text.
fn is_from_visitor(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    // After an internal redirect, Apache repeats each variable under a prefix.
    let original = name.trim_start_matches("REDIRECT_");
    name.ends_with("REDIRECT_URL") || FROM_VISITOR.iter().any(|start| original.starts_with(start))
}
