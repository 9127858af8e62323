//! The address of an index in an OpenSearch cluster.

use std::fmt;
use std::str::FromStr;

use super::commands::Line;
use super::loading::Loading;
use super::{Backend, BadValue, Login, Problem};

const MAX_NAME_LENGTH: usize = 100;
/// OpenSearch's own limit for an index.
const MAX_SHARDS: u32 = 1024;
const USUAL_PORT: u16 = 9200;

/// An `IndexAddr`. It prints without its login and options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexAddr {
    pub is_secure: bool,
    pub login: Option<Login>,
    /// Each as `HOST:PORT`; never empty.
    pub hosts: Vec<String>,
    /// The alias that searches use. It has no dots, so `NAME.*` is this index's alone.
    pub name: String,
    pub shards: Option<u32>,
    pub replicas: Option<u32>,
}

impl IndexAddr {
    /// Whether both lead to one index, though perhaps through different nodes.
    pub fn is_same(&self, other: &Self) -> bool {
        self.name == other.name && self.hosts.iter().any(|host| other.hosts.contains(host))
    }

    fn set_option(&mut self, option: &str) -> Option<()> {
        let (name, value) = option.split_once('=')?;
        let number = value.parse().ok()?;
        match name.to_ascii_lowercase().as_str() {
            "shards" if (1..=MAX_SHARDS).contains(&number) => self.shards = Some(number),
            "replicas" => self.replicas = Some(number),
            _ => return None,
        }
        Some(())
    }
}

impl FromStr for IndexAddr {
    type Err = BadValue;

    // A faulty address is not quoted: there is no telling which part of it is the password.
    fn from_str(text: &str) -> Result<Self, BadValue> {
        let malformed = || {
            BadValue("an index address is opensearch://[USER:PASSWORD@]HOST:PORT[,HOST:PORT…]/NAME".into())
        };
        let (url, login) = Login::take_from(text);
        let (scheme, rest) = url.split_once("://").ok_or_else(malformed)?;
        let is_secure = match scheme.to_ascii_lowercase().as_str() {
            "opensearch" => false,
            "opensearchs" => true,
            _ => return Err(malformed()),
        };
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, name) = place.split_once('/').ok_or_else(malformed)?;
        let hosts = hosts.split(',').map(host_and_port).collect::<Option<_>>().ok_or_else(malformed)?;
        let name = name.trim_end_matches('/').to_ascii_lowercase();
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if !name.starts_with(char::is_alphanumeric)
            || !name.bytes().all(is_plain)
            || name.len() > MAX_NAME_LENGTH
        {
            return Err(BadValue(format!(
                "an index's name is a letter or digit, then letters, digits, _ and -, {MAX_NAME_LENGTH} at most"
            )));
        }
        let mut address = Self { is_secure, login, hosts, name, shards: None, replicas: None };
        for option in options.split('&').filter(|option| !option.is_empty()) {
            address.set_option(option).ok_or_else(|| {
                BadValue(format!("an index's options are shards=1 to {MAX_SHARDS}, and replicas=NUMBER"))
            })?;
        }
        Ok(address)
    }
}

/// Gives the index to the `DBAddr` above the line.
pub(super) fn assign(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let address: IndexAddr = line.word(0).parse()?;
    let refused = |text: &str| Err(BadValue(text.into()).into());
    let (config, in_archive) = (&mut loading.config, loading.block.is_some());
    let others = config.archives.iter().flat_map(|archive| &archive.databases).chain(&config.databases);
    let owner = if in_archive {
        config.archives.last().and_then(|it| it.databases.last())
    } else {
        config.databases.last()
    };
    let mut others = others.filter(|other| owner.is_some_and(|owner| owner.backend != other.backend));
    if others.any(|other| other.index.as_ref().is_some_and(|index| index.is_same(&address))) {
        return refused("another database has this index; give each its own name");
    }
    let databases = if in_archive { &mut loading.archive().databases } else { &mut config.databases };
    match databases.last_mut() {
        Some(database) if matches!(database.backend, Backend::Node(_)) => {
            return refused("the DBAddr above is a cluster node, which has its own index");
        }
        Some(database) => database.index = Some(address),
        None if in_archive => return refused("an archive has its own index only after its own DBAddr"),
        None => loading.first_index = Some(address),
    }
    Ok(())
}

fn host_and_port(text: &str) -> Option<String> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, port.parse().ok()?),
        _ => (text, USUAL_PORT),
    };
    Some(format!("{}:{port}", url::Host::parse(host).ok()?))
}

impl fmt::Display for IndexAddr {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let scheme = if self.is_secure { "opensearchs" } else { "opensearch" };
        write!(out, "{scheme}://{}/{}", self.hosts.join(","), self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::IndexAddr;

    #[test]
    fn an_address_has_several_hosts_and_never_shows_its_password() {
        let address: IndexAddr = "OpenSearchS://ann:p%40ss@A,[::1]:9201/Site/?shards=4".parse().unwrap();
        assert_eq!(address.to_string(), "opensearchs://a:9200,[::1]:9201/site");
        assert_eq!((address.login.as_ref().unwrap().password.expose(), address.shards), ("p@ss", Some(4)));
        assert!(!format!("{address:?}").contains("p@ss"));
    }

    #[test]
    fn a_faulty_address_is_refused_without_being_quoted() {
        let places =
            ["h", "h/", "h,/n", "h:x/n", "h/a.b", "h/*", "h/_all", "h/a/b", "h/n?shards=0", "h/n?x=1"];
        let texts = places.map(|place| format!("opensearch://ann:hush@{place}"));
        for text in texts.iter().map(String::as_str).chain(["http://h/n", "opensearch://ann:hush/x@h/n"]) {
            assert!(!text.parse::<IndexAddr>().unwrap_err().0.contains("hush"), "{text}");
        }
    }
}
