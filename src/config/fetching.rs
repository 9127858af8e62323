//! The settings for sources that take more than a request: form logins and fetching plugins.

use std::path::PathBuf;
use std::time::Duration;

use super::{Config, Pattern, Secret, ServerSettings};
use crate::url::{self, Url};

/// How to log in to a site as a visitor with a browser would.
#[derive(Clone, Debug, Default)]
pub struct FormLogin {
    /// Where the form is sent. A server's login always has it.
    pub action: Option<Url>,
    pub uses_get: bool,
    /// Visited first, for their cookies and hidden fields.
    pub pages: Vec<Url>,
    pub fields: Vec<(String, Secret)>,
    pub max_age: Option<Duration>,
    /// Found in the text or redirect of a reply to someone who is not logged in.
    pub lapsed: Option<Pattern>,
}

/// A `FetchPlugin` line, with what it inherits.
#[derive(Clone, Debug)]
pub struct Plugin {
    pub name: String,
    /// In lower case.
    pub schemes: Vec<String>,
    pub program: PathBuf,
    /// Their names are in upper case. Of two with one name, the later counts.
    pub parameters: Vec<(String, Secret)>,
}

impl Plugin {
    fn serves(&self, scheme: &str) -> bool {
        self.schemes.iter().any(|own| own.eq_ignore_ascii_case(scheme))
    }

    /// The media type of the only documents that it fetches, if Poisk is to fetch the others.
    pub fn only(&self) -> Option<&str> {
        let (_, media_type) = self.parameters.iter().rfind(|(name, _)| name == "ONLY")?;
        Some(media_type.expose()).filter(|it| !it.is_empty())
    }
}

impl Config {
    /// As [`Url::parse`], but that the schemes of the plugins are known too.
    pub fn url(&self, text: &str) -> Result<Url, url::Error> {
        Url::parse_with(text, |scheme| self.plugins.iter().any(|plugin| plugin.serves(scheme)))
    }
}

impl ServerSettings {
    pub fn plugin_for(&self, url: &Url) -> Option<&Plugin> {
        self.plugins.iter().find(|plugin| plugin.serves(url.scheme_name()))
    }
}
