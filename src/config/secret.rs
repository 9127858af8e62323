//! Passwords, kept so that they can't be printed by accident.

use std::borrow::Cow;
use std::fmt;

use percent_encoding::percent_decode_str;

/// Text that has no `Display`, and whose `Debug` is `***`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The text, to be sent to the one it is meant for.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("***")
    }
}

/// A user name and its password, which may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Login {
    pub user: String,
    pub password: Secret,
}

impl Login {
    /// Reads `USER[:PASSWORD]`.
    pub fn new(text: &str) -> Self {
        let (user, password) = text.split_once(':').unwrap_or((text, ""));
        Self { user: user.into(), password: Secret::new(password) }
    }

    /// Reads `USER[:PASSWORD]` as a URL has it.
    pub(super) fn percent_decoded(text: &str) -> Self {
        let Self { user, password } = Self::new(text);
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Self { user: decode(&user), password: Secret(decode(password.expose())) }
    }

    /// Splits a URL into the rest of it and its login.
    pub fn take_from(url: &str) -> (String, Option<Self>) {
        let split = url.split_once("://").and_then(|(scheme, rest)| {
            let authority = rest.find(['/', '?', '#']).map_or(rest, |end| &rest[..end]);
            let at = authority.rfind('@')?;
            Some((format!("{scheme}://{}", &rest[at + 1..]), Some(Self::percent_decoded(&rest[..at]))))
        });
        split.unwrap_or_else(|| (url.into(), None))
    }
}

/// `text` with `***` for the password of each URL in it, even one that should have been escaped.
pub fn without_passwords(text: &str) -> Cow<'_, str> {
    if !text.contains('@') {
        return text.into();
    }
    text.split_inclusive(char::is_whitespace).map(without_password).collect::<String>().into()
}

/// The same for one argument, whose password may have spaces.
pub(super) fn without_password(word: &str) -> Cow<'_, str> {
    let masked = || {
        let start = word.find("://").map_or(0, |scheme| scheme + 3);
        let (user, rest) = word[start..].split_once(':')?;
        let (password, host) = rest.rsplit_once('@')?;
        let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        let is_scheme = start == 0 && (user == "mailto" || password.starts_with('/'));
        (!user.contains(['/', '[', ' ']) && !is_port && !is_scheme)
            .then(|| format!("{}{user}:***@{host}", &word[..start]))
    };
    masked().map_or(word.into(), Cow::from)
}

/// Whether a command's arguments spell out a password, rather than take it from `$(…)`.
pub(super) fn spells_password(command: &str, words: &[&str]) -> bool {
    let first = || words.first().map(|word| word.to_ascii_lowercase()).unwrap_or_default();
    let has_one = match command {
        "AuthBasic" | "ProxyAuthBasic" => first().contains(':'),
        "LoginField" => first().contains("pass") || first().contains("pwd"),
        "HTTPHeader" => first().starts_with("authorization") || first().starts_with("cookie"),
        _ => words.iter().any(|word| word.contains('@') && without_password(word) != *word),
    };
    has_one && !words.iter().any(|word| word.contains("$(") || word.contains("$%("))
}

/// Whether a space in a URL's password seems to have split it over several arguments.
pub(super) fn splits_password(words: &[&str]) -> bool {
    let starts = |word: &&str| {
        word.split_once("://").is_some_and(|(_, rest)| rest.contains(':') && !rest.contains(['@', '/']))
    };
    let mut later = words.iter().copied().skip_while(|word| !starts(word)).skip(1);
    later.any(|word| word.contains('@') && !word.contains("://"))
}

#[cfg(test)]
mod tests {
    use super::{Login, without_passwords};

    #[test]
    fn passwords_in_urls_are_masked() {
        assert_eq!(
            without_passwords("DBAddr mysql://ann:a@b/c?@db/find/"),
            "DBAddr mysql://ann:***@db/find/"
        );
        assert_eq!(without_passwords("Proxy ann:pw@proxy:3128"), "Proxy ann:***@proxy:3128");
        for harmless in ["http://h:8080/@ann", "http://h/a:b@c", "htdb:/a@b", "pgsql://ann@db:5432/find"] {
            assert_eq!(without_passwords(harmless), harmless);
        }
    }

    #[test]
    fn a_login_leaves_its_url_and_is_never_shown() {
        let (url, login) = Login::take_from("ftp://ann:p%40ss@h/a@b");
        assert_eq!(url, "ftp://h/a@b");
        assert_eq!(login.as_ref().unwrap().password.expose(), "p@ss");
        assert!(!format!("{login:?}").contains("p@ss"));
    }
}
