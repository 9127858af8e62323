//! A due document with the rules that apply to it, and what a visit makes of its row.

use std::time::Duration;

use super::rules::{Page, Refusal, Rules, Server, Target};
use super::status::Class;
use crate::config::Method;
use crate::source::{Failure, Held, Part, Request};
use crate::store::{Aspect, Known, PackedLinks, Text, VARIANT, Visit, now};
use crate::url::Url;

#[derive(Clone)]
pub struct Task<'a> {
    pub known: Known,
    pub url: Url,
    pub server: &'a Server<'a>,
    pub method: Method,
    pub target: Result<Target<'a>, Failure>,
}

/// A task, or the document and its fate if the rules no longer cover it.
pub type Planned<'a> = Result<Task<'a>, Box<(Known, Fate)>>;

/// What becomes of a claimed document.
#[expect(clippy::large_enum_variant, reason = "nearly all are recorded, so a box would only add allocations")]
pub enum Fate {
    Recorded(Finding),
    /// The rules no longer cover it, for this reason.
    Deleted(String),
    /// The same, but by robots.txt.
    Forbidden(String),
    /// It stays as it is, for a later run.
    Left,
}

/// The result of a visit.
pub struct Finding {
    pub server: usize,
    pub visit: Visit,
    /// `None` if nothing was asked of its source.
    pub class: Option<Class>,
    pub text: Text,
    pub links: Option<PackedLinks>,
    /// The document of which this one says that it is a variant.
    pub canonical: Option<String>,
    /// The document to which it redirects.
    pub redirect: Option<String>,
    pub undecodable: bool,
    /// Its line of `CustomLog`, if that was filled in while its sections were at hand.
    pub log_line: Option<String>,
}

impl<'a> Task<'a> {
    pub fn plan(rules: &'a Rules<'a>, known: Known) -> Planned<'a> {
        let decide = || {
            let url = rules.url(&known.url)?;
            let server = rules.server(&url)?;
            Ok((rules.method(server, &url)?, server, url))
        };
        match decide() {
            Ok((method, server, url)) => {
                Ok(Self { target: rules.target(server, &url), known, url, server, method })
            }
            Err(Refusal::Unresolved) => Err(Box::new((known, Fate::Left))),
            Err(refusal) => Err(Box::new((known, Fate::Deleted(refusal.to_string())))),
        }
    }

    /// Where it is fetched from; the public URL if its alias failed.
    pub fn fetched_url(&self) -> &Url {
        self.target.as_ref().map_or(&self.url, |target| &target.url)
    }

    pub fn page(&self) -> Page<'_> {
        Page { url: &self.url, server: self.server, method: self.method, hops: self.known.hops }
    }

    /// What tells whether its recorded text is current. A document without one is always read.
    pub fn held(&self) -> Option<Held<'_>> {
        let keeps_text =
            self.server.settings.index && !matches!(self.method, Method::HrefOnly | Method::CheckOnly);
        let Visit { modified, validator, .. } = &self.known.visit;
        // A side file or an imported section may have changed though its document hasn't.
        let is_supplemented = self.has_side_file() || self.server.settings.sql_import_section.is_some();
        let can_tell = validator != VARIANT && !is_supplemented;
        (self.known.has_text && keeps_text && can_tell)
            .then_some(Held { modified: *modified, tag: validator })
    }

    /// Whether one is looked for.
    pub fn has_side_file(&self) -> bool {
        let scheme = self.fetched_url().scheme();
        self.server.settings.side_files
            && (scheme.has_files() || !scheme.is_local())
            && !scheme.has_messages()
    }

    /// All that follows from a status alone.
    pub fn finding(&self, status: u16, reason: impl Into<String>) -> Finding {
        let settings = self.server.settings;
        let (class, earlier) = (self.class(status), &self.known.visit);
        let bad_since = match class {
            Class::Gone | Class::Temporary
                if earlier.bad_since > 0 && self.class(earlier.status) == class =>
            {
                earlier.bad_since
            }
            Class::Gone | Class::Temporary => now(),
            _ => 0,
        };
        let wait = if class == Class::Temporary { settings.net_error_delay } else { settings.period };
        let mut finding = self.put_off(wait);
        finding.visit = Visit { status, fetched: now(), bad_since, reason: reason.into(), ..finding.visit };
        finding.class = Some(class);
        finding.visit.decided_by = match self.method {
            Method::CheckOnly | Method::CheckMp3Only | Method::ImportOnly => Aspect::Method,
            _ if status == 415 => Aspect::Types,
            _ => Aspect::Body,
        };
        if matches!(class, Class::Redirect | Class::Gone) {
            finding.text = Text::Removed;
            finding.links = Some(PackedLinks::default());
        }
        finding
    }

    /// Outside the web a 401 is about the whole login, even an anonymous one, and not about this document.
    fn class(&self, status: u16) -> Class {
        let scheme = self.fetched_url().scheme();
        match status {
            401 if scheme.is_network() && !scheme.is_web() => Class::Temporary,
            _ => Class::under(self.server.settings, status),
        }
    }

    pub fn failed(&self, failure: Failure) -> Finding {
        self.finding(failure.status, failure.reason)
    }

    /// Nothing changes, but that it is due again after `wait`.
    pub fn put_off(&self, wait: Duration) -> Finding {
        Finding {
            server: self.server.index,
            visit: Visit { next_index_time: after(wait), ..self.known.visit.clone() },
            class: None,
            text: Text::Kept,
            links: None,
            canonical: None,
            redirect: None,
            undecodable: false,
            log_line: None,
        }
    }
}

/// The Unix time when `wait` is over.
pub fn after(wait: Duration) -> i64 {
    now().saturating_add_unsigned(wait.as_secs())
}

/// A plain request for all of a public URL of `server`.
pub fn request<'r>(
    rules: &Rules,
    server: &'r Server,
    url: &'r Url,
    target: &'r Target,
    limit: usize,
) -> Request<'r> {
    let with_credentials = rules.shares_credentials(server, url);
    Request {
        url: &target.url,
        public_url: url,
        settings: server.settings,
        plugin: None,
        reader: None,
        part: Part::Whole,
        limit,
        held: None,
        language: None,
        login: target.login.as_ref().or(server.settings.login.as_ref().filter(|_| with_credentials)),
        with_credentials,
        named_host: rules.names_target(url, target),
    }
}
