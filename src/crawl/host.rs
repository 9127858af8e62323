//! Politeness: how many requests a host gets at a time, how far apart, and when it is left alone.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use foldhash::HashMap;
use tokio::time::{Instant, sleep_until};

use super::rules::Server;
use super::status::Class;
use crate::source::reach::literal_address;
use crate::source::{Failure, Reply};
use crate::store::now;
use crate::url::{Scheme, Url};

/// A remote host's most connections. Small servers on loopback drop connections beyond it, too.
const FEW: usize = 4;
/// For a server on loopback that waits rather than computes: even its best reply takes [`WAITING`].
const MANY: usize = 32;
const WAITING: Duration = Duration::from_millis(10);
/// A reply that takes this long, and several times the host's best, shows that it is under strain.
const SLOW: Duration = Duration::from_secs(1);
/// The run waits this long for a host at most. A longer pause leaves its documents to a later run.
const MAX_PAUSE: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// Nobody can put a host off for longer.
const LONGEST_WAIT: Duration = Duration::from_hours(30 * 24);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Remote,
    Loopback,
    Files,
    Programs,
    Database,
}

/// One scheme, host and port; or the files, programs or database of one server.
pub struct Host {
    pub id: usize,
    pub kind: Kind,
    /// Requests at a time, when nothing is wrong.
    widest: Cell<usize>,
    /// The operator chose `widest`.
    fixed: bool,
    window: Cell<usize>,
    fastest: Cell<Duration>,
    /// Of the replies that say "unchanged", which may be all that a recrawl gets.
    fastest_check: Cell<Duration>,
    next_request: Cell<Instant>,
    /// The pause after the last 429, while they keep coming.
    pause: Cell<Duration>,
    closed_until: Cell<Option<Instant>>,
    failures_in_a_row: Cell<u32>,
}

/// Why a host is not asked.
pub enum Closed {
    /// `MaxNetErrors` was reached.
    Failing,
    /// It wants to be left alone for this long.
    For(Duration),
}

#[derive(Default)]
pub struct Hosts {
    /// `CrawlerThreads`, if it is given.
    requests: Option<usize>,
    known: RefCell<HashMap<(String, usize), Rc<Host>>>,
}

impl Hosts {
    pub fn new(requests: Option<usize>) -> Self {
        Self { requests, ..Self::default() }
    }

    /// The host that `url` is really fetched from.
    pub fn get(&self, url: &Url, server: &Server) -> Rc<Host> {
        let key = (url.origin().to_owned(), if url.scheme().is_network() { 0 } else { server.index });
        let mut known = self.known.borrow_mut();
        let id = known.len();
        Rc::clone(known.entry(key).or_insert_with(|| Rc::new(Host::new(id, Kind::of(url), self.requests))))
    }
}

impl Kind {
    fn of(url: &Url) -> Self {
        match url.scheme() {
            Scheme::File => Self::Files,
            Scheme::Exec | Scheme::Cgi | Scheme::Plugin => Self::Programs,
            Scheme::Htdb => Self::Database,
            _ if literal_address(url.host()).is_some_and(|address| address.is_loopback()) => Self::Loopback,
            _ => Self::Remote,
        }
    }
}

impl Host {
    fn new(id: usize, kind: Kind, requests: Option<usize>) -> Self {
        let widest = requests.unwrap_or(match kind {
            Kind::Remote | Kind::Loopback | Kind::Programs => FEW,
            Kind::Files => 64,
            // Its rows are read many to a query.
            Kind::Database => 512,
        });
        Self {
            id,
            kind,
            widest: widest.into(),
            fixed: requests.is_some(),
            window: widest.into(),
            fastest: Duration::MAX.into(),
            fastest_check: Duration::MAX.into(),
            next_request: Instant::now().into(),
            pause: Duration::ZERO.into(),
            closed_until: None.into(),
            failures_in_a_row: 0.into(),
        }
    }

    /// How many of its documents may be in hand.
    pub fn window(&self) -> usize {
        self.window.get()
    }

    /// Waits until the host may be asked, and keeps the next request `delay` away.
    pub async fn turn(&self, delay: Duration, max_failures: u32) -> Result<(), Closed> {
        loop {
            let now = Instant::now();
            if (1..=self.failures_in_a_row.get()).contains(&max_failures) {
                return Err(Closed::Failing);
            }
            if let Some(until) = self.closed_until.get().filter(|&until| until > now) {
                return Err(Closed::For(until - now));
            }
            if self.next_request.get() <= now {
                self.keep_away(delay);
                return Ok(());
            }
            sleep_until(self.next_request.get()).await;
        }
    }

    pub fn keep_away(&self, delay: Duration) {
        if !delay.is_zero() {
            self.next_request.set(self.next_request.get().max(Instant::now() + delay.min(LONGEST_WAIT)));
        }
    }

    /// Does as the site asks.
    pub fn leave_alone(&self, time: Duration) {
        if time > MAX_PAUSE {
            self.closed_until.set(self.closed_until.get().max(Some(Instant::now() + time)));
        } else {
            self.keep_away(time);
        }
    }

    /// Learns from the answer to a request that took `time`.
    pub fn note(&self, answer: &Result<Reply, Failure>, time: Duration, server: &Server) {
        let status = answer.as_ref().map_or_else(|failure| failure.status, |reply| reply.status);
        let class = Class::under(server.settings, status);
        let failures = if class == Class::Temporary { self.failures_in_a_row.get() + 1 } else { 0 };
        self.failures_in_a_row.set(failures);

        let asked_pause = answer.as_ref().ok().and_then(retry_after);
        if status == 429 || asked_pause.is_some() {
            self.pause.set((self.pause.get() * 2).clamp(FIRST_PAUSE, MAX_PAUSE));
            self.leave_alone(asked_pause.unwrap_or(self.pause.get()));
            self.window.set(1);
        } else if class != Class::Temporary {
            self.pause.set(Duration::ZERO);
            self.adapt_window(time, class);
        }
    }

    fn adapt_window(&self, time: Duration, class: Class) {
        match class {
            Class::Content => self.fastest.update(|best| best.min(time)),
            Class::NotModified => self.fastest_check.update(|best| best.min(time)),
            _ => {}
        }
        let best =
            [self.fastest.get(), self.fastest_check.get()].into_iter().find(|&best| best < Duration::MAX);
        if self.kind == Kind::Loopback && !self.fixed {
            self.widest.set(if best.is_some_and(|best| best >= WAITING) { MANY } else { FEW });
        }
        let strained = self.kind == Kind::Remote && time > SLOW && time / 4 > self.fastest.get();
        let window = if strained { self.window.get() / 2 } else { self.window.get() + 1 };
        self.window.set(window.clamp(1, self.widest.get()));
    }
}

/// How long a failing server asks to be left alone.
pub fn retry_after(reply: &Reply) -> Option<Duration> {
    let value = reply.header("Retry-After").filter(|_| Class::of(reply.status) == Class::Temporary)?;
    let until_date = || Some((reply.date("Retry-After")? - now()).max(0) as u64);
    value.trim().parse().ok().or_else(until_date).map(|it| Duration::from_secs(it).min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_host_gets_fewer_requests_while_it_is_slow() {
        let host = Host::new(0, Kind::Remote, None);
        let mut windows = Vec::new();
        for milliseconds in [100, 2000, 2000, 2000, 100, 100, 100, 100] {
            host.adapt_window(Duration::from_millis(milliseconds), Class::Content);
            windows.push(host.window());
        }
        assert_eq!(windows, [4, 2, 1, 1, 2, 3, 4, 4]);
    }

    #[test]
    fn a_waiting_server_on_loopback_gets_many_requests() {
        for (class, milliseconds, window) in [
            (Class::Content, 1, FEW),
            (Class::Content, 50, MANY),
            (Class::NotModified, 50, MANY),
            (Class::Gone, 50, FEW),
        ] {
            let host = Host::new(0, Kind::Loopback, None);
            (0..MANY).for_each(|_| host.adapt_window(Duration::from_millis(milliseconds), class));
            assert_eq!(host.window(), window);
        }
    }
}
