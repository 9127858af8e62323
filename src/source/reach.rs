//! Keeps a link from leading to an address that only the operator may name.

use std::cell::RefCell;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use foldhash::HashMap;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use super::Failure;

/// The top-level names under which nobody outside can register a host.
const INTERNAL_DOMAINS: &[&str] =
    &["arpa", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "private"];

#[derive(Debug, thiserror::Error)]
#[error("{0} is a loopback or private host; to crawl it, name it in a Server, Realm or Subnet line")]
pub struct PrivateHost(pub String);

/// Resolves names to their public addresses alone, so the address that is checked is the one used.
pub(super) struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<SocketAddr> = addresses.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() {
                return Err(PrivateHost(name.as_str().to_owned()).into());
            }
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}

/// Judges the hosts that another program will connect to. Behind a proxy, outside names may not
/// resolve here, so only what is known to be private is refused.
#[derive(Default)]
pub(super) struct Screen {
    is_private: RefCell<HashMap<String, bool>>,
}

impl Screen {
    pub async fn check(&self, host: &str) -> Result<(), Failure> {
        let known = self.is_private.borrow().get(host).copied();
        let is_private = match (known, literal_address(host)) {
            (Some(is_private), _) => is_private,
            (None, Some(address)) => !is_public(address),
            (None, None) => is_internal_name(host) || has_private_address(host).await,
        };
        self.is_private.borrow_mut().insert(host.to_owned(), is_private);
        if is_private { Err(Failure::unavailable(PrivateHost(host.to_owned()))) } else { Ok(()) }
    }
}

async fn has_private_address(name: &str) -> bool {
    tokio::net::lookup_host((name, 0)).await.is_ok_and(|mut all| all.any(|address| !is_public(address.ip())))
}

/// Whether only a network's own name server can know the name.
pub fn is_internal_name(name: &str) -> bool {
    name.trim_end_matches('.').rsplit_once('.').is_none_or(|(_, top)| INTERNAL_DOMAINS.contains(&top))
}

/// The address of a canonical host that needs no look-up.
pub fn literal_address(host: &str) -> Option<IpAddr> {
    let name = host.trim_end_matches('.');
    if name == "localhost" || name.ends_with(".localhost") {
        return Some(Ipv4Addr::LOCALHOST.into());
    }
    name.trim_matches(['[', ']']).parse().ok()
}

/// Refuses a host that is private on its face.
pub fn check_literal(host: &str) -> Result<(), PrivateHost> {
    if literal_address(host).is_none_or(is_public) { Ok(()) } else { Err(PrivateHost(host.to_owned())) }
}

pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                // Azure gives each machine its settings from this one.
                | [168, 63, 129, 16]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0, _]
                | [198, 18 | 19, ..]
        ),
        IpAddr::V6(address) => match address.segments() {
            // IPv4 within IPv6: mapped, or behind NAT64.
            [0, 0, 0, 0, 0, 0xFFFF, ..] | [0x64, 0xFF9B, 0, 0, 0, 0, ..] => {
                is_public(Ipv4Addr::from_bits(address.to_bits() as u32).into())
            }
            // 6to4 and Teredo, which are tunnels to an IPv4 address.
            [0x2002, ..] => is_public(Ipv4Addr::from_bits((address.to_bits() >> 80) as u32).into()),
            [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::url::Url;

    #[test]
    fn private_hosts_are_known_in_every_spelling() {
        let private = "localhost. a.LOCALHOST 0 0.0.0.0 127.1 0x7f.1 0177.0.0.1 2130706433 %31%32%37.0.0.1 \
            ①②⑦。0。0。1 127.0.0.1. shop.example@10.0.0.1 100.64.0.1 169.254.0.1 172.31.0.1 192.168.0.1 \
            255.255.255.255 [::] [::1] [::127.0.0.1] [::ffff:a00:1] [64:ff9b::a00:1] [64:ff9b:1::1] \
            [2002:7f00:1::] [2001::1] [fd00::1] [fe80::1] [ff02::1]";
        let public = "shop.example 172.32.0.1 [2001:db8::1] [64:ff9b::cb00:7101] [2002:cb00:7101::]";
        for (hosts, is_allowed) in [(private, false), (public, true)] {
            for host in hosts.split(' ') {
                let url = Url::parse(&format!("http://{host}/")).unwrap();
                assert_eq!(check_literal(url.host()).is_ok(), is_allowed, "{host}");
            }
        }
    }

    #[tokio::test]
    async fn a_proxy_is_asked_for_no_host_that_is_known_to_be_private() {
        for host in ["wiki", "wiki.", "files.office.lan", "10.0.0.1"] {
            assert!(Screen::default().check(host).await.is_err(), "{host}");
        }
        assert!(Screen::default().check("203.0.113.1").await.is_ok());
        assert!(has_private_address("localhost").await);
    }

    #[tokio::test]
    async fn a_name_for_a_private_address_does_not_resolve() {
        let error = PublicResolver.resolve("localhost".parse().unwrap()).await.err().unwrap();
        assert!(error.is::<PrivateHost>());
    }
}
