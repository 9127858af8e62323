//! Who is logged in. Every browser gets a random key as its cookie, and a new one when it logs in.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::locked;

const LONGEST_IDLE: Duration = Duration::from_hours(2);
const LONGEST: Duration = Duration::from_hours(24);

pub struct Sessions {
    /// Cookies know no ports, so each panel of a host has a name of its own.
    pub cookie_name: String,
    secret: String,
    /// By the digests of their keys, whose comparison gives nothing away.
    open: Mutex<HashMap<String, Session>>,
}

struct Session {
    /// A new password ends the sessions of the old one.
    password_hash: String,
    started: SystemTime,
    used: SystemTime,
    notice: Option<String>,
}

impl Session {
    fn is_live(&self, now: SystemTime) -> bool {
        now < self.started + LONGEST && now < self.used + LONGEST_IDLE
    }
}

impl Sessions {
    pub fn new(port: u16) -> Self {
        Self { cookie_name: format!("poisk-panel-{port}"), secret: random_key(), open: Mutex::default() }
    }

    /// Returns the new session's key.
    pub fn open(&self, password_hash: String, now: SystemTime) -> String {
        let key = random_key();
        let mut open = locked(&self.open);
        open.retain(|_, session| session.is_live(now));
        open.insert(digest(&[&key]), Session { password_hash, started: now, used: now, notice: None });
        key
    }

    /// Whether the key is that of a session under this password, which then counts as used.
    pub fn renew(&self, key: &str, password_hash: &str, now: SystemTime) -> bool {
        let mut open = locked(&self.open);
        let session = open.get_mut(&digest(&[key]));
        let session =
            session.filter(|session| session.is_live(now) && session.password_hash == password_hash);
        session.map(|session| session.used = now).is_some()
    }

    pub fn close(&self, key: &str) {
        locked(&self.open).remove(&digest(&[key]));
    }

    /// Returns the notice that was waiting for the session's next page.
    pub fn replace_notice(&self, key: &str, notice: Option<String>) -> Option<String> {
        std::mem::replace(&mut locked(&self.open).get_mut(&digest(&[key]))?.notice, notice)
    }

    /// What the forms of this key's browser must send.
    pub fn form_token(&self, key: &str) -> String {
        digest(&[key, &self.secret])
    }
}

pub fn random_key() -> String {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the system has random numbers");
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

pub fn digest(parts: &[&str]) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(parts.concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_ends_when_idle_or_old() {
        let (sessions, start) = (Sessions::new(1), SystemTime::UNIX_EPOCH);
        let (idle, busy) = (sessions.open("hash".into(), start), sessions.open("hash".into(), start));
        assert!(!sessions.renew(&idle, "hash", start + LONGEST_IDLE));
        let lasts = |hours: &u64| sessions.renew(&busy, "hash", start + Duration::from_hours(*hours));
        assert_eq!((1..48).take_while(lasts).last(), Some(23));
    }
}
