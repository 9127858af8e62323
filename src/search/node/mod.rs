//! Cluster nodes: other search programs, asked all at once.

mod answer;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

pub(super) use self::answer::Answer;
use super::error::NodeError;
use super::fetch::{Bounds, fetch_all};
use super::{Engine, Error, Request};
use crate::config::{Backend, Node};

/// What is escaped in a parameter's value.
const VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// What would end a query string or its request line.
const QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'#');
/// A node's answer may always be this long, as it holds every result up to the page's end.
const MIN_ANSWER_BYTES: usize = 32 << 20;

impl Engine {
    /// The nodes, each with its `dbnum`.
    pub(super) fn nodes(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.config.databases.iter().enumerate().filter_map(|(number, address)| match &address.backend {
            Backend::Node(node) => Some((number, node)),
            _ => None,
        })
    }

    /// The answers of `nodes`, by `dbnum`. One that fails is left out, unless that leaves nothing to search.
    pub(super) fn ask(
        &self,
        nodes: &[(usize, &Node)],
        query_string: &str,
        request: &Request,
    ) -> Result<Vec<(usize, Answer)>, Error> {
        let urls: Vec<_> =
            nodes.iter().map(|(_, node)| address(node, query_string, request.variable)).collect();
        let valid = urls
            .iter()
            .zip(nodes)
            .filter_map(|(url, (_, node))| Some((url.as_ref().ok()?, node.login.as_ref())));
        let bounds = Bounds::of(&self.config);
        let bounds = Bounds { bytes: bounds.bytes.max(MIN_ANSWER_BYTES), ..bounds };
        let mut bodies = fetch_all(&valid.collect::<Vec<_>>(), bounds).into_iter();
        let charset = self.config.local_charset.as_ref().map_or(encoding_rs::UTF_8, |it| it.encoding);
        let (mut answers, mut failure) = (Vec::new(), None);
        for (url, &(number, _)) in urls.into_iter().zip(nodes) {
            let answer = url.map_err(NodeError::from).and_then(|_| {
                let body = bodies.next().expect("each valid address was fetched")?;
                Answer::parse(&charset.decode(&body).0)
            });
            match answer {
                Ok(answer) => answers.push((number, answer)),
                Err(error) => {
                    tracing::warn!("DBAddr {} is left out: {error}", self.config.databases[number]);
                    failure = Some(error);
                }
            }
        }
        match failure {
            Some(error) if answers.is_empty() && self.databases.is_empty() => Err(Error::Nodes(error)),
            _ => Ok(answers),
        }
    }
}

fn address(
    node: &Node,
    query_string: &str,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Url, url::ParseError> {
    let url = node.url.fill(|name| {
        if name.eq_ignore_ascii_case("NODE_QUERY_STRING") {
            return Some(utf8_percent_encode(query_string, QUERY).to_string());
        }
        let value = &variable(&name.to_ascii_lowercase())?;
        Some(utf8_percent_encode(value, VALUE).to_string()).filter(|_| !leaves_folder(value))
    });
    Url::parse(&url)
}

/// Whether a value could climb out of a path. Escaping doesn't help, since the other side decodes it.
fn leaves_folder(value: &str) -> bool {
    value.split(['/', '\\']).any(|part| part == "..")
}

/// A raw query string less the parameters `dropped`, and with those of `added` at its end.
pub(super) fn query_string(raw: &str, dropped: &[&str], added: &[(&str, &[u8])]) -> String {
    let replaced = || dropped.iter().chain(added.iter().map(|(name, _)| name));
    let kept = pairs(raw).filter(|pair| !replaced().any(|name| has_name(pair, name)));
    let added = added
        .iter()
        .map(|(name, value)| format!("{name}={}", percent_encoding::percent_encode(value, VALUE)));
    kept.map(String::from).chain(added).collect::<Vec<_>>().join("&")
}

/// A raw query string less the first value of a parameter. A later one is meant for the node.
pub(super) fn without_first(raw: &str, name: &str) -> String {
    let first = pairs(raw).position(|pair| has_name(pair, name));
    let kept = pairs(raw).enumerate().filter_map(|(place, pair)| (Some(place) != first).then_some(pair));
    kept.collect::<Vec<_>>().join("&")
}

fn pairs(raw: &str) -> impl Iterator<Item = &str> {
    raw.split('&').map(|pair| pair.strip_prefix("amp;").unwrap_or(pair)).filter(|pair| !pair.is_empty())
}

fn has_name(pair: &str, name: &str) -> bool {
    pair.split('=').next().is_some_and(|given| given.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Fillable;

    #[test]
    fn paging_is_replaced_and_the_rest_stays_as_sent() {
        let sent = "q=a+%26+b&amp;NP=2&ps=5&&offs=1&x";
        assert_eq!(query_string(sent, &["np", "offs"], &[("ps", b"15")]), "q=a+%26+b&x&ps=15");
    }

    #[test]
    fn a_variable_stays_within_its_place() {
        let url = Fillable::with_variables("http://h/${a}/${up}x?${NODE_QUERY_STRING}&b=${a}");
        let given: crate::search::Parameters = [("a", "1/2?&"), ("up", "../")].into_iter().collect();
        let variable = |name: &str| given.get(name).map(String::from);
        let url = address(&Node { url, login: None }, "q=a b#c", &variable).unwrap();
        assert_eq!(url.as_str(), "http://h/1%2F2%3F%26/x?q=a%20b%23c&b=1%2F2%3F%26");
    }
}
