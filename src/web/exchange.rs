//! A request and its answer, apart from how they travel.

use std::path::PathBuf;

/// A request as CGI describes one.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `QUERY_STRING`, `PATH_INFO`, `HTTP_COOKIE` and the rest. Other names are sought in the
    /// process's environment.
    pub variables: Vec<(String, Vec<u8>)>,
    /// The template that `-d` named.
    pub template: Option<PathBuf>,
    /// The folder of templates, in place of `UDM_CONF_DIR`.
    pub conf_dir: Option<PathBuf>,
    /// `--explain`: the parts of each score, in place of the page.
    pub explain: bool,
}

impl Request {
    pub fn variable(&self, name: &str) -> Option<&[u8]> {
        let found = self.variables.iter().find(|(key, _)| key == name);
        found.map(|(_, value)| value.as_slice())
    }
}

/// A whole answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    /// None at all under `ResultContentType none`.
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Response {
    /// Text in UTF-8.
    pub fn new(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Self::headers(format!("{media_type}; charset=UTF-8")), body: body.into() }
    }

    /// Those that every answer has.
    pub fn headers(content_type: String) -> Vec<(&'static str, String)> {
        vec![("Content-type", content_type), ("X-Content-Type-Options", "nosniff".into())]
    }
}
