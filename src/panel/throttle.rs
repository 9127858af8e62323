//! Slows down whoever guesses at the password.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

const FREE_FAILURES: u32 = 5;
const FIRST_WAIT: Duration = Duration::from_secs(15);
const LONGEST_WAIT: Duration = Duration::from_mins(5);
const MEMORY: Duration = Duration::from_hours(1);

/// For each network, its failures in a row and the time of the last.
#[derive(Default)]
pub struct Throttle(HashMap<IpAddr, (u32, Instant)>);

impl Throttle {
    /// How long this peer must wait before its next try.
    pub fn wait(&self, peer: IpAddr, now: Instant) -> Option<Duration> {
        let &(failures, last) = self.0.get(&network(peer))?;
        let doublings = failures.checked_sub(FREE_FAILURES)?;
        let wait = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(doublings)).min(LONGEST_WAIT);
        (last + wait).checked_duration_since(now)
    }

    pub fn fail(&mut self, peer: IpAddr, now: Instant) {
        self.0.retain(|_, (_, last)| now < *last + MEMORY);
        let (failures, last) = self.0.entry(network(peer)).or_insert((0, now));
        (*failures, *last) = (*failures + 1, now);
    }

    pub fn forgive(&mut self, peer: IpAddr) {
        self.0.remove(&network(peer));
    }
}

/// One machine has all of loopback to choose from, or a whole /64.
fn network(peer: IpAddr) -> IpAddr {
    match peer.to_canonical() {
        address if address.is_loopback() => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_a_limit_for_the_whole_network() {
        let address = |text: &str| text.parse::<IpAddr>().unwrap();
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        let waits = (1..=60).map(|host| {
            throttle.fail(address(&format!("2001:db8::{host}")), now);
            throttle.wait(address("2001:db8::ffff"), now).map_or(0, |wait| wait.as_secs())
        });
        let waits: Vec<_> = waits.collect();
        assert_eq!((&waits[..7], waits[59]), (&[0, 0, 0, 0, 15, 30, 60][..], 300));
        assert_eq!(throttle.wait(address("2001:db8:1::1"), now), None);
        assert_eq!(throttle.wait(address("2001:db8::1"), now + MEMORY), None);
    }
}
