//! The variables that the web server gives a request.

use std::borrow::Cow;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use super::groups;
use crate::config;
use crate::index::Visitor;
use crate::web::Request;

/// A request's variables, and behind them the process's.
#[derive(Clone, Copy)]
pub(super) struct Environment<'r>(pub &'r Request);

impl<'r> Environment<'r> {
    /// An empty variable counts as unset.
    pub fn get(self, name: &str) -> Option<Cow<'r, [u8]>> {
        self.find(name).filter(|value| !value.is_empty())
    }

    /// A variable as a command reads it.
    pub fn text(self, name: &str) -> Option<String> {
        match &self.0.conf_dir {
            Some(conf_dir) if name == "UDM_CONF_DIR" => Some(conf_dir.to_string_lossy().into()),
            _ => self.find(name).map(|value| String::from_utf8_lossy(&value).into()),
        }
    }

    /// A variable as a template reads it: by its name in any letter case.
    pub fn in_any_case(self, name: &str) -> Option<Cow<'r, [u8]>> {
        let given = self.0.variables.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        given.map(|(_, value)| value.into()).or_else(|| {
            let (_, value) = std::env::vars_os().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
            Some(value.into_vec().into())
        })
    }

    fn find(self, name: &str) -> Option<Cow<'r, [u8]>> {
        self.0.variable(name).map(Cow::from).or_else(|| Some(std::env::var_os(name)?.into_vec().into()))
    }

    pub fn conf_dir(self) -> PathBuf {
        let named = || Some(std::ffi::OsString::from_vec(self.get("UDM_CONF_DIR")?.into()).into());
        self.0.conf_dir.clone().or_else(named).unwrap_or_else(config::conf_dir)
    }

    /// `$(self)`.
    pub fn own_address(self) -> Vec<u8> {
        let mut address = match self.get("UDMSEARCH_SELF").or_else(|| self.get("REQUEST_URI")) {
            Some(uri) => uri.iter().copied().take_while(|byte| *byte != b'?').collect(),
            None => match self.get("SCRIPT_NAME") {
                Some(script) => [script, self.get("PATH_INFO").unwrap_or_default()].concat(),
                None => b"search.cgi".to_vec(),
            },
        };
        // A visitor's `//host/…` would send the form to that host.
        let slashes = address.iter().take_while(|byte| b"/\\".contains(byte)).count();
        if slashes > 1 && self.get("UDMSEARCH_SELF").is_none() {
            address.splice(..slashes, *b"/");
        }
        address
    }

    /// The scheme, host and port that the request was sent to.
    pub fn own_origin(self) -> Option<String> {
        let is =
            |name, value: &str| self.get(name).is_some_and(|it| it.eq_ignore_ascii_case(value.as_bytes()));
        let secure =
            is("HTTPS", "on") || is("REQUEST_SCHEME", "https") || is("HTTP_X_FORWARDED_PROTO", "https");
        let host = self.text("HTTP_HOST").or_else(|| {
            let port = self.text("SERVER_PORT").filter(|port| port != "80" && port != "443");
            Some(self.text("SERVER_NAME")? + &port.map(|port| format!(":{port}")).unwrap_or_default())
        })?;
        Some(format!("{}://{host}", if secure { "https" } else { "http" }))
    }

    /// The system groups that list `REMOTE_USER`.
    pub fn remote_groups(self) -> Vec<String> {
        self.text("REMOTE_USER").map(|user| groups::of(&user)).unwrap_or_default()
    }

    /// Whom the web server has logged in for this very request: a server's own environment doesn't count.
    pub fn visitor(self) -> Visitor {
        let user = self.0.variable("REMOTE_USER").and_then(|name| str::from_utf8(name).ok());
        Visitor::new(user.filter(|name| !name.is_empty()).map(String::from), groups::of)
    }
}
