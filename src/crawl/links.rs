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

/// The public URL and server of each link that one thread met lately; `None` is a refusal.
type Verdicts = HashMap<Url, Option<(Url, usize)>>;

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
        let mut verdicts = lock(&self.spare_verdicts).pop().unwrap_or_default();
        let mut followed = Vec::with_capacity(links.len());
        let mut kept = 0;
        links.retain_mut(|link| {
            let Ok(url) = base.join(&link.url) else { return false };
            let verdict = verdicts.entry(url).or_insert_with_key(|url| {
                let admitted = self.rules.admit(url.clone()).inspect_err(|refusal| log(url, refusal));
                admitted.ok().map(|(url, server)| (url, server.index))
            });
            let Some((url, server)) = verdict else { return false };
            match page.may_lead_to(url, &self.rules.servers()[*server]) {
                Ok(()) => followed.push((kept, self.hasher.hash_one(url.as_str()), *server)),
                Err(refusal) => log(url, &refusal),
            }
            link.url.clear();
            link.url.push_str(url.as_str());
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

    /// The same for bare addresses, relative to the page.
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
        let waiting = std::mem::take(&mut lock(&self.found).waiting);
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

fn log(url: &Url, refusal: &Refusal) {
    tracing::debug!("{url} is not queued: {refusal}");
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
