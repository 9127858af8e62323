//! Keeps a link from leading to an address that only the operator may name.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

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

pub(super) fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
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
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_hosts_are_known_in_every_spelling() {
        for host in
            ["localhost.", "a.localhost", "0.0.0.0", "172.31.0.1", "[::1]", "[::ffff:a00:1]", "[fd00::1]"]
        {
            assert!(check_literal(host).is_err(), "{host}");
        }
        for host in ["shop.example", "172.32.0.1", "[2001:db8::1]", "[64:ff9b::cb00:7101]"] {
            assert!(check_literal(host).is_ok(), "{host}");
        }
    }

    #[tokio::test]
    async fn a_name_for_a_private_address_does_not_resolve() {
        let error = PublicResolver.resolve("localhost".parse().unwrap()).await.err().unwrap();
        assert!(error.is::<PrivateHost>());
    }
}
