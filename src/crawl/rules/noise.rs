//! Links that do harm: session ids, tracking parameters, paths that grow for ever, and logging out.

use crate::url::Url;

/// Names that mean nothing else anywhere. `sid` and `s` often do, so `ReverseAlias` is for those.
const NOISE: &[&str] = &[
    "jsessionid",
    "phpsessid",
    "sessionid",
    "session_id",
    "sessid",
    "cfid",
    "cftoken",
    "oscsid",
    "zenid",
    "gclid",
    "dclid",
    "gbraid",
    "wbraid",
    "fbclid",
    "msclkid",
    "yclid",
    "igshid",
    "mc_cid",
    "mc_eid",
    "_ga",
    "_gl",
    "_hsenc",
    "_hsmi",
    "_openstat",
];
const NOISE_PREFIXES: &[&str] = &["utm_", "aspsessionid"];

/// A run of path parts may stand this many times in a row.
const MAX_ROUNDS: usize = 3;
/// And one part this many times in all, since several relative links can take turns.
const MAX_USES: usize = 4;
/// No site is deeper, and the search for repeats takes the square of this.
const MAX_PARTS: usize = 100;

pub fn without_noise(url: Url) -> Url {
    if !url.scheme().is_web() || (url.query().is_none() && !url.path().contains(';')) {
        return url;
    }
    let path: Vec<String> = url.path().split('/').map(segment_without_noise).collect();
    let query: Vec<&str> = url.query().unwrap_or_default().split('&').filter(|p| !is_noise(p)).collect();
    url.join(&format!("{}?{}", path.join("/"), query.join("&"))).unwrap_or(url)
}

fn segment_without_noise(segment: &str) -> String {
    let kept = segment.split(';').enumerate().filter(|&(index, part)| index == 0 || !is_noise(part));
    kept.map(|(_, part)| part).collect::<Vec<_>>().join(";")
}

fn is_noise(parameter: &str) -> bool {
    let Some((name, _)) = parameter.split_once('=') else { return false };
    let starts = |prefix: &&str| name.get(..prefix.len()).is_some_and(|s| s.eq_ignore_ascii_case(prefix));
    NOISE.iter().any(|noise| name.eq_ignore_ascii_case(noise)) || NOISE_PREFIXES.iter().any(starts)
}

/// Whether a part of the path, less its extension, or of the query is a word for logging out.
pub fn logs_out(url: &Url) -> bool {
    let text = url.path_and_query().to_ascii_lowercase().replace(['-', '_'], "");
    let words = ["logout", "logoff", "signout", "signoff", "userlogout"];
    text.split(['/', '.', '?', '&', '=', ':']).any(|part| words.contains(&part))
}

/// Whether the path keeps repeating its parts. Numbers may, as in `/1/1/1/1/`.
pub fn is_trap(url: &Url) -> bool {
    let is_word = |part: &&str| !part.bytes().all(|byte| byte.is_ascii_digit());
    let parts: Vec<&str> = url.path().split('/').filter(is_word).collect();
    let overused = |part: &&str| parts.iter().filter(|other| *other == part).count() > MAX_USES;
    let goes_round = |length: usize| {
        parts.windows(length * (MAX_ROUNDS + 1)).any(|run| run[length..] == run[..run.len() - length])
    };
    parts.len() > MAX_ROUNDS
        && (parts.len() > MAX_PARTS
            || parts.iter().any(overused)
            || (1..parts.len() / MAX_ROUNDS + 1).any(goes_round))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(path: &str) -> Url {
        Url::parse(&format!("http://h{path}")).unwrap()
    }

    #[test]
    fn only_well_known_parameters_are_dropped() {
        for (written, kept) in [
            ("/a;JSESSIONID=1F;v=2/b;jsessionid=2?x", "/a;v=2/b?x"),
            ("/?utm_source=a&id=7&PHPSESSID=0&&sid=3", "/?id=7&&sid=3"),
            ("/a?utm_medium=b", "/a"),
            ("/sessionid=1?q=utm_source=a", "/sessionid=1?q=utm_source=a"),
        ] {
            assert_eq!(without_noise(url(written)).path_and_query(), kept);
        }
    }

    #[test]
    fn a_path_that_goes_round_is_a_trap() {
        let deep: String = (0..=MAX_PARTS).map(|number| format!("/a{number}")).collect();
        for path in ["/x/a/a/a/a/", "/a/b/a/b/a/b/a/b/c.html", "/a/b/a/a/c/a/b/a/", &deep] {
            assert!(is_trap(&url(path)), "{path}");
        }
        for path in ["/doc/doc/doc/", "/1/1/1/1/1/1", "/java/a/java/b/java/c/java"] {
            assert!(!is_trap(&url(path)), "{path}");
        }
    }
}
