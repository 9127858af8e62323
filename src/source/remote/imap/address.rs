//! What an `imap:` address names (RFC 5092): `/FOLDER[;UIDVALIDITY=NUMBER]/[;UID=NUMBER]`.

use std::num::NonZeroU32;

use crate::source::Failure;
use crate::source::remote::missing;
use crate::source::remote::names::{names_in, parameter};
use crate::source::remote::wire::number;
use crate::url::Url;

#[derive(Debug, PartialEq)]
pub struct Address {
    /// From the top down; none for the whole account.
    pub folders: Vec<String>,
    /// The address is stale unless the folder still has this one.
    pub validity: Option<u64>,
    pub uid: Option<NonZeroU32>,
}

impl Address {
    pub fn of(url: &Url) -> Result<Self, Failure> {
        let (path, uid) = numbered(url.path(), "UID")?;
        let (path, validity) = numbered(path.trim_end_matches('/'), "UIDVALIDITY")?;
        let folders: Result<Vec<_>, _> = names_in(url, path)?.into_iter().map(String::from_utf8).collect();
        let mut folders = folders.map_err(|_| missing("folder"))?;
        // This one name ignores case, and listings have it in capitals.
        if let Some(inbox) = folders.first_mut().filter(|name| name.eq_ignore_ascii_case("INBOX")) {
            inbox.make_ascii_uppercase();
        }
        Ok(Self { folders, validity, uid })
    }
}

/// Takes a parameter off the end of a path, if it is there.
fn numbered<'p, T: std::str::FromStr>(path: &'p str, name: &str) -> Result<(&'p str, Option<T>), Failure> {
    let Some((rest, digits)) = parameter(path, name) else { return Ok((path, None)) };
    Ok((rest, Some(number(digits.as_bytes()).ok_or_else(|| missing("folder or message"))?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(path: &str) -> Result<Address, Failure> {
        Address::of(&Url::parse(&format!("imap://h/{path}")).unwrap())
    }

    #[test]
    fn parameters_are_in_any_case_and_never_escaped() {
        let folders = vec!["INBOX".to_owned(), "a;UID=1".to_owned()];
        let message = Address { folders, validity: Some(7), uid: NonZeroU32::new(4) };
        assert_eq!(of("inbox/a%3BUID=1;uidvalidity=7/;uid=4").unwrap(), message);
        assert_eq!(of("inbox/a%3BUID=1").unwrap(), Address { validity: None, uid: None, ..message });
        assert_eq!(of("a/;UID=0").unwrap_err().status, 404);
    }
}
