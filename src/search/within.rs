//! Searching within results. A `qid` holds the earlier searches themselves, so nothing is stored
//! and nothing goes stale. It is signed, or a visitor could choose what the operator has fixed.

use std::hash::{DefaultHasher, Hash, Hasher};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::interpret::Wording;
use super::{Parameters, Role};

/// The longest chain of searches within searches.
const MAX_STEPS: usize = 10;
/// A link with a longer token would be more than web servers take.
const MAX_TOKEN_LENGTH: usize = 6000;

/// The parameters of a search that decided what it found.
pub(super) fn step(parameters: &Parameters, wording: &Wording) -> Parameters {
    let is_replaced = |name: &str| ["q", "m", "pqid"].iter().any(|it| it.eq_ignore_ascii_case(name));
    let deciding = parameters.of_role(Role::Query).chain(parameters.of_role(Role::Limit));
    let worded = [("q", wording.text.as_str()), ("m", wording.mode.name())];
    worded.into_iter().chain(deciding.filter(|(name, _)| !is_replaced(name))).collect()
}

/// `None` if the chain is too long for a token.
pub(super) fn encode(steps: &[Parameters], key: impl Hash) -> Option<String> {
    let mut bytes = serde_json::to_vec(steps).ok()?;
    bytes.extend(signature(&bytes, key));
    Some(URL_SAFE_NO_PAD.encode(bytes))
        .filter(|token| steps.len() <= MAX_STEPS && token.len() <= MAX_TOKEN_LENGTH)
}

/// `None` if [`encode`] didn't make the token with this key.
pub(super) fn decode(token: &str, key: impl Hash) -> Option<Vec<Parameters>> {
    let bytes = URL_SAFE_NO_PAD.decode(token).ok()?;
    let (steps, signed) = bytes.split_last_chunk()?;
    (*signed == signature(steps, key)).then(|| serde_json::from_slice(steps).ok())?
}

fn signature(bytes: &[u8], key: impl Hash) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    (&key, bytes, &key).hash(&mut hasher);
    hasher.finish().to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::query::Mode;

    fn search(text: &str) -> Parameters {
        let parameters =
            [("Q", "x"), ("ul", "/a/"), ("np", "2"), ("pqid", "y"), ("own", "z")].into_iter().collect();
        step(&parameters, &Wording { text: text.into(), mode: Mode::Any })
    }

    #[test]
    fn a_token_gives_back_what_decided_the_results() {
        let token = encode(&[search("a & ü")], "key").unwrap();
        assert!(token.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_'));
        let expected: Parameters = [("q", "a & ü"), ("m", "any"), ("ul", "/a/")].into_iter().collect();
        assert_eq!(decode(&token, "key"), Some(vec![expected]));
    }

    #[test]
    fn other_tokens_are_unknown() {
        let token = encode(&[search("a")], "another key").unwrap();
        for token in [&token, "", "1-2", "!"] {
            assert_eq!(decode(token, "key"), None);
        }
    }

    #[test]
    fn a_chain_is_bounded() {
        assert_eq!(encode(&vec![search("a"); MAX_STEPS + 1], "key"), None);
        assert_eq!(encode(&[search(&"a".repeat(MAX_TOKEN_LENGTH))], "key"), None);
    }
}
