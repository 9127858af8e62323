//! The file that holds the hash of the password or, until there is one, of the link that sets it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};

use super::OWN_DIR;
use super::sessions::{digest, random_key};
use crate::config::replace_file;
use crate::store::now;

/// In characters.
pub const SHORTEST: usize = 10;
const LINK_SECONDS: i64 = 24 * 3600;

/// The file is read at each use, so that a reset reaches a panel that is running.
pub struct Password(PathBuf);

pub enum State {
    Unset,
    Invited { key_digest: String, until: i64 },
    Set(String),
}

impl Password {
    pub fn of(dir: &Path) -> Self {
        Self(dir.join(OWN_DIR).join("password"))
    }

    pub fn state(&self) -> io::Result<State> {
        let text = match std::fs::read_to_string(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => {
                read.map_err(|error| io::Error::other(format!("can't read {}: {error}", self.0.display())))?
            }
        };
        Ok(match text.split_whitespace().collect::<Vec<_>>()[..] {
            [hash] => State::Set(hash.into()),
            ["link", key, until] => {
                State::Invited { key_digest: key.into(), until: until.parse().unwrap_or(0) }
            }
            _ => State::Unset,
        })
    }

    /// Forgets the password, and returns the key that sets a new one.
    pub fn invite(&self) -> io::Result<String> {
        let key = random_key();
        replace_file(&self.0, &format!("link {} {}\n", digest(&[&key]), now() + LINK_SECONDS), true)?;
        Ok(key)
    }

    pub fn is_invited(&self, key: &str) -> io::Result<bool> {
        let State::Invited { key_digest, until } = self.state()? else { return Ok(false) };
        Ok(key_digest == digest(&[key]) && now() < until)
    }

    /// Returns the hash.
    pub fn set(&self, password: &str) -> io::Result<String> {
        let hash = Argon2::default().hash_password(password.as_bytes());
        let hash = hash.map_err(|error| io::Error::other(error.to_string()))?.to_string();
        replace_file(&self.0, &format!("{hash}\n"), true)?;
        Ok(hash)
    }

    /// The hash, if this is its password.
    pub fn verify(&self, password: &str) -> io::Result<Option<String>> {
        let State::Set(hash) = self.state()? else { return Ok(None) };
        let fits =
            |parsed: PasswordHash| Argon2::default().verify_password(password.as_bytes(), &parsed).is_ok();
        Ok(PasswordHash::new(&hash).is_ok_and(fits).then_some(hash))
    }
}
