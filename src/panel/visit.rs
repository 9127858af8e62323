//! One request, as a page sees it.

use std::cell::RefCell;
use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, MutexGuard};
use std::time::SystemTime;

use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Redirect, Response};
use percent_encoding::{CONTROLS, utf8_percent_encode};
use subtle::ConstantTimeEq;

use super::fields::Fields;
use super::password::State;
use super::sessions::random_key;
use super::{Failure, OWN_DIR, Panel, Reply, locked};
use crate::config::Config;

pub const TOKEN_FIELD: &str = "csrf";
pub const CONFIRMED_FIELD: &str = "confirmed";

pub struct Visit {
    pub panel: Arc<Panel>,
    pub peer: IpAddr,
    pub fields: Fields,
    key: RefCell<Key>,
    is_logged_in: bool,
}

/// The value of the browser's cookie.
struct Key {
    text: String,
    /// The browser doesn't have it yet.
    is_new: bool,
}

/// The hidden field that every form which posts must have. It prints as HTML.
#[derive(Clone)]
pub struct Csrf(String);

/// What is asked before data is destroyed.
pub struct Question {
    pub title: String,
    pub text: String,
    /// The label of the button.
    pub action: &'static str,
    /// Where "Cancel" leads.
    pub back: String,
}

impl Visit {
    pub fn new(panel: Arc<Panel>, peer: IpAddr, headers: &HeaderMap) -> Self {
        let lines =
            headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let sent = lines.into_iter().find_map(|line| {
            let mut cookies = line.split(';').filter_map(|cookie| cookie.trim().split_once('='));
            cookies.find(|(name, _)| *name == panel.sessions.cookie_name).map(|(_, key)| key.to_owned())
        });
        let key = Key { is_new: sent.is_none(), text: sent.unwrap_or_else(random_key) };
        let is_logged_in = matches!(panel.password.state(),
            Ok(State::Set(hash)) if panel.sessions.renew(&key.text, &hash, SystemTime::now()));
        Self { panel, peer, fields: Fields::default(), key: key.into(), is_logged_in }
    }

    /// A field of the form or the query; empty if there is none.
    pub fn value(&self, name: &str) -> &str {
        self.values(name).next().unwrap_or_default()
    }

    pub fn values<'v>(&'v self, name: &str) -> impl Iterator<Item = &'v str> {
        self.fields.pairs.iter().filter(move |(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.value(name).trim().parse().ok()
    }

    /// `indexer.conf` as it is now.
    pub fn config(&self) -> Result<Config, Failure> {
        Ok(self.panel.config()?)
    }

    /// The folder of `indexer.conf` and `search.htm`.
    pub fn dir(&self) -> &Path {
        &self.panel.dir
    }

    pub fn own_dir(&self) -> PathBuf {
        self.dir().join(OWN_DIR)
    }

    /// The public search page.
    pub fn search_url(&self) -> Option<&str> {
        self.panel.search_url.as_deref()
    }

    /// To be held from reading a file until its changed text is saved.
    pub fn turn_to_edit(&self) -> MutexGuard<'_, ()> {
        locked(&self.panel.editing)
    }

    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        tokio::runtime::Handle::current().block_on(work)
    }

    pub fn csrf(&self) -> Csrf {
        Csrf(self.panel.sessions.form_token(&self.key.borrow().text))
    }

    /// Fails with a page that asks, and that sends the same form again if the answer is yes.
    pub fn confirm(&self, question: Question) -> Result<(), Failure> {
        if self.value(CONFIRMED_FIELD).is_empty() { Err(Failure::Unconfirmed(question)) } else { Ok(()) }
    }

    /// Leads to a page, which shows `notice` once unless it is empty.
    pub fn redirect(&self, to: &str, notice: &str) -> Reply {
        if !notice.is_empty() {
            self.panel.sessions.replace_notice(&self.key.borrow().text, Some(notice.into()));
        }
        Ok(Redirect::to(&utf8_percent_encode(to, CONTROLS).to_string()).into_response())
    }

    pub fn take_notice(&self) -> Option<String> {
        self.panel.sessions.replace_notice(&self.key.borrow().text, None)
    }

    pub fn is_logged_in(&self) -> bool {
        self.is_logged_in
    }

    pub fn log_in(&self, password_hash: String) {
        self.log_out();
        self.key
            .replace(Key { text: self.panel.sessions.open(password_hash, SystemTime::now()), is_new: true });
    }

    pub fn log_out(&self) {
        self.panel.sessions.close(&self.key.borrow().text);
    }

    pub fn set_cookie(&self, response: &mut Response) {
        let (key, public) = (self.key.borrow(), self.panel.public_url.as_ref());
        // A shared cache may keep the style sheet, and would hand out its cookie.
        if !key.is_new || response.headers().contains_key(header::CACHE_CONTROL) {
            return;
        }
        // With no `Path`, it holds for the folder under which the browser sees the panel.
        let secure = if public.is_some_and(|url| url.scheme() == "https") { "; Secure" } else { "" };
        let cookie =
            format!("{}={}; HttpOnly; SameSite=Lax{secure}", self.panel.sessions.cookie_name, key.text);
        response.headers_mut().extend(HeaderValue::try_from(cookie).map(|value| (header::SET_COOKIE, value)));
    }
}

impl Csrf {
    pub fn is(&self, sent: &str) -> bool {
        self.0.as_bytes().ct_eq(sent.as_bytes()).into()
    }
}

impl fmt::Display for Csrf {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, r#"<input type="hidden" name="{TOKEN_FIELD}" value="{}">"#, self.0)
    }
}

impl askama::filters::HtmlSafe for Csrf {}
