//! The addresses that are linked to and can't be had, with the pages that link to them.
//!
//! Links have no rows to look a target up in, so the list is made when a run ends, in one pass over
//! them. It is kept in the first database, in the order in which it is shown.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::sql::{Row, Value, values};
use super::write::Transaction;
use super::{Databases, PAGE, PackedLinks, Result, Store, stable_hash};

/// How many broken addresses of a database are looked into.
const MAX_BROKEN: usize = 50_000;

/// How many of the pages that link to one are named.
const MAX_SOURCES: usize = 50;

/// With more pages changing their links at once, it is simply taken that the list is out of date.
const MAX_COMPARED_PAGES: usize = 16;

/// An address that gave an error, and has no text from an earlier visit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokenLink {
    /// Its place in the list, from 1.
    pub place: u64,
    pub url: String,
    pub status: u16,
    pub reason: String,
    /// When it began to fail.
    pub since: i64,
    /// How many pages link to it.
    pub pages: u64,
    /// The first of those pages.
    pub sources: Vec<Arc<str>>,
}

impl BrokenLink {
    fn of(row: &Row) -> Result<Self> {
        Ok(Self {
            place: row.int(0)? as u64,
            url: row.text(1)?,
            status: row.int(2)? as u16,
            reason: row.text(3)?,
            since: row.int(4)?,
            pages: row.int(5)? as u64,
            sources: row.text(6)?.lines().map(Arc::from).collect(),
        })
    }

    fn add_source(&mut self, page: &Arc<str>) {
        self.pages += 1;
        if self.sources.len() < MAX_SOURCES {
            self.sources.push(page.clone());
        }
    }
}

const COLUMNS: &str = "place, url, status, reason, since, pages, sources";

impl Databases {
    /// Up to `most` of the broken links after the place `after`. Those with the most pages come first.
    pub async fn broken_links(&self, after: u64, most: usize) -> Result<Vec<BrokenLink>> {
        let sql = format!("SELECT {COLUMNS} FROM poisk_broken WHERE place > ? ORDER BY place LIMIT ?");
        let rows = self.stores()[0].session().await?.query(&sql, &values![after, most]).await?;
        rows.iter().map(BrokenLink::of).collect()
    }

    pub async fn count_broken_links(&self) -> Result<u64> {
        Ok(self.stores()[0].session().await?.number("SELECT MAX(place) FROM poisk_broken", &[]).await? as u64)
    }

    /// Makes the list anew, unless the failures and the links to them are as they were.
    pub(super) async fn list_broken_links(&self) -> Result<()> {
        let (mut failures, mut state, mut has_links) = (Vec::new(), 0_i64, false);
        for store in self.stores() {
            failures.extend(store.failures().await?);
            state += store.session().await?.number("SELECT broken_edits FROM poisk_state", &[]).await?;
            has_links |=
                store.session().await?.number("SELECT 1 FROM poisk_outlinks LIMIT 1", &[]).await? == 1;
        }
        if has_links {
            failures.extend(self.dropped_failures(&failures).await?);
        }
        // Without recorded links, a failure's one source is its referrer.
        let source =
            |it: &BrokenLink| it.sources.first().filter(|_| !has_links).map_or(0, |url| stable_hash(url));
        let hashes =
            failures.iter().map(|it| stable_hash(&it.url).wrapping_mul(it.status.into()) ^ source(it));
        let state = if failures.is_empty() { 0 } else { hashes.fold(state, i64::wrapping_add) };
        let keeper = &self.stores()[0];
        if keeper.session().await?.number("SELECT broken_hash FROM poisk_state", &[]).await? == state {
            return Ok(());
        }
        // Where links aren't recorded, the first referrer is all that is known.
        if has_links && !failures.is_empty() {
            failures = self.with_linking_pages(failures).await?;
        }
        failures.retain(|link| !link.sources.is_empty());
        failures.sort_unstable_by(|a, b| (Reverse(a.pages), &a.url).cmp(&(Reverse(b.pages), &b.url)));
        keeper.keep_broken_links(&failures, state).await
    }

    /// Those of the last list whose rows `HoldBadHrefs` has dropped since. That mends no link.
    async fn dropped_failures(&self, failures: &[BrokenLink]) -> Result<Vec<BrokenLink>> {
        let failing: HashSet<&str> = failures.iter().map(|link| link.url.as_str()).collect();
        let mut dropped = Vec::new();
        for link in self.broken_links(0, MAX_BROKEN).await? {
            if !failing.contains(link.url.as_str()) && self.find(&link.url).await?.is_none() {
                dropped.push(link);
            }
        }
        Ok(dropped)
    }

    async fn with_linking_pages(&self, failures: Vec<BrokenLink>) -> Result<Vec<BrokenLink>> {
        let unlinked =
            |link: BrokenLink| (link.url.clone(), BrokenLink { pages: 0, sources: Vec::new(), ..link });
        let mut broken: HashMap<String, BrokenLink> = failures.into_iter().map(unlinked).collect();
        let sql = format!(
            "SELECT url_id, url, links FROM poisk_outlinks JOIN url ON rec_id = url_id WHERE url_id > ? \
             ORDER BY url_id LIMIT {PAGE}"
        );
        for store in self.stores() {
            let mut after = Some(i64::MIN);
            while let Some(last) = after.take() {
                for row in store.session().await?.query(&sql, &values![last]).await? {
                    after = Some(row.int(0)?);
                    let page = row.text(1)?.into();
                    PackedLinks(row.blob(2)?).for_each(|target, _| {
                        if let Some(link) = broken.get_mut(target) {
                            link.add_source(&page);
                        }
                    })?;
                }
            }
        }
        Ok(broken.into_values().collect())
    }
}

impl Transaction<'_> {
    /// Puts the list out of date, unless all that these pages drop or add leads to sound documents.
    /// Each has its earlier links and its new ones.
    pub async fn note_link_edits(&mut self, pages: &[[&PackedLinks; 2]]) -> Result<()> {
        if pages.len() > MAX_COMPARED_PAGES || !self.are_edits_sound(pages).await? {
            self.query("UPDATE poisk_state SET broken_edits = broken_edits + 1", &[]).await?;
        }
        Ok(())
    }

    async fn are_edits_sound(&mut self, pages: &[[&PackedLinks; 2]]) -> Result<bool> {
        let mut edited = HashSet::default();
        for [earlier, new] in pages {
            edited.extend(earlier.targets()?.symmetric_difference(&new.targets()?).cloned());
        }
        let urls: Vec<Value<'_>> = edited.iter().map(Value::from).collect();
        let sound = self.query_in("SELECT 1 FROM url WHERE status < 400 AND url IN", &urls).await?;
        Ok(sound.len() == urls.len())
    }
}

impl PackedLinks {
    fn targets(&self) -> Result<HashSet<String>> {
        let mut targets = HashSet::default();
        self.for_each(|url, _| _ = targets.insert(url.to_owned()))?;
        Ok(targets)
    }
}

impl Store {
    /// Each with its first referrer, which is kept by its URL if it is in another database.
    /// Status 415 is no failure of a link: the document is there, but can't be parsed.
    async fn failures(&self) -> Result<Vec<BrokenLink>> {
        let sql = format!(
            "SELECT url.rec_id, url.url, url.status, url.reason, url.bad_since_time, 1, \
             COALESCE(source.url, url.referrer_url) \
             FROM url LEFT JOIN url AS source ON source.rec_id = url.referrer WHERE url.status >= 400 \
             AND url.status <> 415 AND NOT EXISTS (SELECT 1 FROM poisk_change WHERE url_id = url.rec_id AND bytes > 0) \
             ORDER BY url.status, url.rec_id LIMIT {MAX_BROKEN}"
        );
        let rows = self.session().await?.query(&sql, &[]).await?;
        rows.iter().map(BrokenLink::of).collect()
    }

    async fn keep_broken_links(&self, links: &[BrokenLink], state: i64) -> Result<()> {
        let sources: Vec<String> = links.iter().map(|link| link.sources.join("\n")).collect();
        let mut rows = Vec::new();
        for ((link, sources), place) in links.iter().zip(&sources).zip(1_u64..) {
            rows.extend(values![
                place,
                &link.url,
                link.status,
                &link.reason,
                link.since,
                link.pages,
                sources
            ]);
        }
        let mut transaction = self.begin().await?;
        transaction.run("DELETE FROM poisk_broken").await?;
        transaction.insert("poisk_broken", COLUMNS, &rows).await?;
        transaction.query("UPDATE poisk_state SET broken_hash = ?", &values![state]).await?;
        transaction.commit().await
    }
}
