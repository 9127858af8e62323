//! Turns what pages link to into new URLs for the queue. Nearly all links are repeats, and stop here.

use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use tokio::sync::Notify;

use super::rules::{Page, Refusal, Rules};
use crate::document::Link;
use crate::store::{DocumentId, NewUrl};
use crate::url::Url;

/// With this many URLs waiting, it is time to write them, and a list waits for that.
const MAX_WAITING: usize = 8192;
const MAX_REMEMBERED: usize = 1 << 16;
/// Then they are forgotten. SQL still knows the repeats, and at worst a deleted URL is asked for once more.
const MAX_SEEN: usize = 1_500_000;
/// What the links of one page or sitemap may take once they are resolved: about a million usual ones.
const MAX_LINK_BYTES: usize = 128 << 20;

/// What the rules said about the URLs that one thread met lately, by their hashes.
type Verdicts = HashMap<u64, Verdict>;

enum Verdict {
    Refused,
    Admitted { server: usize },
    Rewritten { url: Box<Url>, server: usize },
}

pub struct Links<'a> {
    rules: &'a Rules<'a>,
    spare_verdicts: Mutex<Vec<Verdicts>>,
    hasher: foldhash::quality::RandomState,
    found: Mutex<Found>,
    filled: Notify,
    emptied: Notify,
}

#[derive(Default)]
struct Found {
    /// The hashes of the URLs that the queue has, or is about to have.
    seen: HashSet<u64>,
    waiting: Vec<NewUrl>,
}

impl<'a> Links<'a> {
    pub fn new(rules: &'a Rules<'a>) -> Self {
        Self {
            rules,
            spare_verdicts: Mutex::default(),
            hasher: Default::default(),
            found: Mutex::default(),
            filled: Notify::new(),
            emptied: Notify::new(),
        }
    }

    /// Queues the links that pass the rules. Returns those that lead to a document, made canonical.
    pub fn follow(&self, page: Page, id: Option<DocumentId>, base: &Url, mut links: Vec<Link>) -> Vec<Link> {
        keep_what_fits(page.url, base, &mut links);
        let mut verdicts = lock(&self.spare_verdicts).pop().unwrap_or_default();
        let mut followed = Vec::with_capacity(links.len());
        let mut kept = 0;
        links.retain_mut(|link| {
            let Some((url, hash, server)) = self.admit(&mut verdicts, base, &link.url) else { return false };
            let leads_there = page.may_lead_to(&url, &self.rules.servers()[server]);
            match leads_there.and_then(|()| self.rules.check_port(page.url, &url)) {
                Ok(()) => followed.push((kept, hash, server)),
                Err(refusal) => log(&url, &refusal),
            }
            link.url = url.into();
            kept += 1;
            true
        });
        if verdicts.len() < MAX_REMEMBERED {
            lock(&self.spare_verdicts).push(verdicts);
        }

        let mut found = lock(&self.found);
        for (place, hash, server) in followed {
            if found.seen.insert(hash) {
                let url = links[place].url.clone();
                found.waiting.push(NewUrl { url, hops: page.hops + 1, referrer: id, server });
            }
        }
        if found.waiting.len() >= MAX_WAITING {
            self.filled.notify_one();
        }
        links
    }

    /// A link's public URL, the hash of that, and its server.
    fn admit(&self, verdicts: &mut Verdicts, base: &Url, link: &str) -> Option<(Url, u64, usize)> {
        let url = base.join(link).ok()?;
        let hash = self.hasher.hash_one(url.as_str());
        let judge = || match self.rules.admit(url.clone()) {
            Ok((public, server)) if public == url => Verdict::Admitted { server: server.index },
            Ok((public, server)) => Verdict::Rewritten { url: Box::new(public), server: server.index },
            Err(refusal) => {
                log(&url, &refusal);
                Verdict::Refused
            }
        };
        match verdicts.entry(hash).or_insert_with(judge) {
            Verdict::Refused => None,
            Verdict::Admitted { server } => Some((url, hash, *server)),
            Verdict::Rewritten { url, server } => {
                Some((Url::clone(url), self.hasher.hash_one(url.as_str()), *server))
            }
        }
    }

    /// Follows bare addresses, relative to the page.
    pub fn follow_urls(&self, page: Page, id: Option<DocumentId>, urls: Vec<String>) -> Vec<Link> {
        self.follow(page, id, page.url, urls.into_iter().map(|url| Link { url, ..Link::default() }).collect())
    }

    /// Notes URLs that the queue has, so that no link brings one back after this run has deleted it.
    pub fn know<'u>(&self, urls: impl Iterator<Item = &'u str>) {
        lock(&self.found).seen.extend(urls.map(|url| self.hasher.hash_one(url)));
    }

    pub fn any_waiting(&self) -> bool {
        !lock(&self.found).waiting.is_empty()
    }

    pub fn is_full(&self) -> bool {
        lock(&self.found).waiting.len() >= MAX_WAITING
    }

    pub fn take_waiting(&self) -> Vec<NewUrl> {
        let mut found = lock(&self.found);
        if found.seen.len() > MAX_SEEN {
            found.seen.clear();
        }
        let waiting = std::mem::take(&mut found.waiting);
        self.emptied.notify_waiters();
        waiting
    }

    pub async fn until_filled(&self) {
        self.filled.notified().await;
    }

    /// Only the crawl's own thread takes URLs, so none can go between the look and the wait.
    pub async fn until_room(&self) {
        while self.is_full() {
            self.emptied.notified().await;
        }
    }
}

/// A short link may resolve to a long URL, so a page's size says little about that of its links.
fn keep_what_fits(page: &Url, base: &Url, links: &mut Vec<Link>) {
    let mut bytes = 0;
    let overflows = |link: &Link| {
        bytes += base.as_str().len() + link.url.len() + size_of::<Link>();
        bytes > MAX_LINK_BYTES
    };
    if let Some(count) = links.iter().position(overflows) {
        tracing::warn!("{page} has {} links; only the first {count} are followed", links.len());
        links.truncate(count);
        links.shrink_to_fit();
    }
}

fn log(url: &Url, refusal: &Refusal) {
    tracing::debug!("{url} is not queued: {refusal}");
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
