//! Whether a pattern or an alias names a host, or merely lets it through. Only a named host may be a
//! private one, and gets a login.

use std::net::IpAddr;

use crate::config::Pattern;
use crate::source::reach::{is_internal_name, is_public, literal_address};
use crate::url::Url;

/// Under a country's name these are open to anyone, as `co.uk` is.
const OPEN_DOMAINS: &[&str] = &["ac", "co", "com", "edu", "gov", "ne", "net", "or", "org"];

/// A realm names a host if it would not take the same path on one that a stranger could register.
pub fn realm_names(realm: &Pattern, url: &Url) -> bool {
    let moved = |host| url.as_str().replacen(&format!("://{}", url.host()), &format!("://{host}"), 1);
    let takes = |host: String| realm.matches(&moved(host));
    realm.matches(url.as_str()) && !strangers(url.host()).into_iter().any(takes)
}

/// Hosts that look as much like `host` as those of another owner can.
fn strangers(host: &str) -> Vec<String> {
    let mut hosts = vec!["unnamed.invalid".to_owned()];
    if literal_address(host).is_some() || is_internal_name(host) {
        return hosts;
    }
    let mut labels: Vec<&str> = host.split('.').collect();
    let owner = match labels[..] {
        [.., _, open, country] if country.len() == 2 && OPEN_DOMAINS.contains(&open) => labels.len() - 3,
        _ => host.trim_end_matches('.').matches('.').count() - 1,
    };
    labels[owner] = "unnamed";
    hosts.push(labels.join("."));
    hosts
}

/// A subnet names a host by its private addresses. Any name's owner can add a second address to it.
pub fn subnet_names(subnet: &Pattern, addresses: &[String]) -> bool {
    let is_private = |address: &&String| address.parse::<IpAddr>().is_ok_and(|address| !is_public(address));
    let private = || addresses.iter().filter(is_private);
    // A subnet is written for one family, and a host may well have both.
    let strays =
        |inside: &String| private().any(|it| it.contains(':') == inside.contains(':') && !subnet.matches(it));
    !subnet.is_negated()
        && !subnet.matches("unnamed")
        && private().any(|it| subnet.matches(it) && !strays(it))
}

/// An alias names the host of its `result` if that ends in text of its own, rather than a link's.
pub fn alias_names(alias: &str, result: &str) -> bool {
    let own_parts = host_in(alias).split('$').enumerate().map(|(place, part)| match place {
        0 => part,
        _ => part.trim_start_matches(|c: char| c.is_ascii_digit()),
    });
    own_parts.filter(|part| !part.is_empty()).last().is_some_and(|end| host_in(result).ends_with(end))
}

fn host_in(url: &str) -> &str {
    let authority = url.split_once("://").and_then(|(_, rest)| rest.split(['/', '\\', '?', '#']).next());
    let place = authority.and_then(|authority| authority.rsplit('@').next()).unwrap_or_default();
    place.rsplit_once(':').filter(|(_, port)| !port.contains(']')).map_or(place, |(host, _)| host)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::PatternKind;

    fn wildcard(text: &str) -> Pattern {
        Pattern::new(PatternKind::Wildcard, text, true).unwrap()
    }

    #[test]
    fn a_realm_names_only_hosts_of_one_owner() {
        for (realm, url, is_named) in [
            ("http://*.shop.example/*", "http://wiki.shop.example/", true),
            ("http://*.shop.co.uk/*", "http://wiki.shop.co.uk/", true),
            ("http://*.lan/*", "http://wiki.lan/", true),
            ("http://10.*", "http://10.0.0.1/", true),
            ("http://wiki*", "http://wiki/", true),
            ("http://*.shop.example/*", "http://other.example/a.shop.example/", false),
            ("http://*.example/*", "http://other.example/", false),
            ("http://*.co.uk/*", "http://www.other.co.uk/", false),
            ("http://*", "http://t/", false),
            ("http://www.*", "http://www.other.example./", false),
            ("http://shop.example*", "http://shop.example.other.example/", false),
        ] {
            assert_eq!(realm_names(&wildcard(realm), &Url::parse(url).unwrap()), is_named, "{realm} {url}");
        }
    }

    #[test]
    fn a_subnet_names_no_host_with_a_private_address_outside_it() {
        for (subnet, addresses, is_named) in [
            ("10.*", "10.0.0.1 fd00::1 203.0.113.1", true),
            ("10.*", "10.0.0.1 127.0.0.1", false),
            ("203.0.113.*", "203.0.113.1 127.0.0.1", false),
            ("*", "127.0.0.1", false),
        ] {
            let addresses: Vec<String> = addresses.split(' ').map(String::from).collect();
            assert_eq!(subnet_names(&wildcard(subnet), &addresses), is_named, "{subnet} {addresses:?}");
        }
    }

    #[test]
    fn an_alias_names_no_host_that_a_link_fills_in() {
        for (alias, result, is_named) in [
            ("http://ann:pw@[::1]:81/", "http://ann:pw@[::1]:81/a@b", true),
            ("http://$1.lan/$2", "http://wiki.lan/a", true),
            ("http://back$1", "http://back/a", true),
            ("http://back", "http://back@10.0.0.1/", false),
            ("http://$1:81/", "http://wiki:81/", false),
            ("http://", "http://wiki/", false),
        ] {
            assert_eq!(alias_names(alias, result), is_named, "{alias} {result}");
        }
    }
}
