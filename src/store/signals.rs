//! What the links to a document say about it: how many pages they come from, and their texts.
//!
//! There is no row for each link. A page's links are one blob, and so is a target's summary. When a
//! page's links change, the blob that was counted is set aside until the difference is applied.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::packed::{pack_counts, unpack_counts};
use super::sql::{Connection, Row, Value, values};
use super::write::{Transaction, ids};
use super::{PackedLinks, Result, Store, stable_hash};

/// How many texts a summary keeps.
const MAX_TEXTS: usize = 64;

/// How many targets and texts are gathered before they are applied: about 100 MB. Targets lie all over
/// the tables, so each round rewrites most of their pages.
const MAX_GATHERED: usize = 800_000;
/// How many targets' rows are in memory at a time.
const TARGETS_AT_A_TIME: usize = 4096;

/// The links to a document from other pages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inlinks {
    pub pages: u32,
    /// The commonest texts first, each with the number of pages that use it.
    pub texts: Vec<(String, u32)>,
}

/// `url.pop_rank`, from 0 to 1, of a document that so many pages link to.
pub fn popularity(pages: u32) -> f64 {
    let weight = f64::from(pages).ln_1p();
    weight / (weight + 3.0)
}

impl Inlinks {
    fn changed_by(&self, difference: Difference) -> Self {
        let mut counts = difference.texts;
        for (text, count) in &self.texts {
            *counts.entry(text.clone()).or_default() += *count as i32;
        }
        let mut texts: Vec<(String, u32)> = counts
            .into_iter()
            .filter(|&(_, count)| count > 0)
            .map(|(text, count)| (text, count as u32))
            .collect();
        texts.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        texts.truncate(MAX_TEXTS);
        Self { pages: self.pages.saturating_add_signed(difference.pages), texts }
    }

    fn ranks_like(&self, other: &Self) -> bool {
        self.texts.len() == other.texts.len() && self.outline() == other.outline()
    }

    /// Equal for summaries that rank alike. Counts are taken in steps of about 40%.
    fn outline(&self) -> (Option<u32>, BTreeMap<&str, Option<u32>>) {
        let step = |count: u32| u64::from(count).pow(2).checked_ilog2();
        (step(self.pages), self.texts.iter().map(|(text, count)| (text.as_str(), step(*count))).collect())
    }
}

#[derive(Default)]
struct Difference {
    pages: i32,
    texts: HashMap<String, i32>,
}

/// A target whose summary has changed.
struct Relinked {
    url: String,
    pages: u32,
    /// By enough to change its rank.
    is_noticeable: bool,
}

/// Differences by the target's URL.
#[derive(Default)]
struct Gathered {
    targets: HashMap<String, Difference>,
    size: usize,
}

impl Gathered {
    fn add(&mut self, links: &PackedLinks, sign: i32) -> Result<()> {
        links.for_each(|url, texts| {
            let is_new = with_entry(&mut self.targets, url, |target| {
                target.pages += sign;
                for text in texts {
                    self.size += usize::from(with_entry(&mut target.texts, text, |count| *count += sign));
                }
            });
            self.size += usize::from(is_new);
        })
    }
}

/// Changes an entry, allocating its key only if it is new, and says whether it was.
fn with_entry<V: Default>(map: &mut HashMap<String, V>, key: &str, change: impl FnOnce(&mut V)) -> bool {
    if let Some(value) = map.get_mut(key) {
        change(value);
        return false;
    }
    change(map.entry(key.to_owned()).or_default());
    true
}

impl Transaction<'_> {
    /// Replaces pages' links. Only those of a public page are counted.
    pub async fn set_outlinks(&mut self, pages: &BTreeMap<i64, (&PackedLinks, bool)>) -> Result<()> {
        let all: Vec<i64> = pages.keys().copied().collect();
        let mut earlier = HashMap::default();
        for row in self
            .query_ids("SELECT url_id, links, is_public FROM poisk_outlinks WHERE url_id IN", &all)
            .await?
        {
            earlier.insert(row.int(0)?, (PackedLinks(row.blob(1)?), row.int(2)? == 1));
        }
        let is_changed = |id: &i64| match earlier.get(id) {
            Some((links, is_public)) => (links, *is_public) != pages[id],
            None => pages[id].0.bytes() > 0,
        };
        let mut changed: Vec<i64> = all.into_iter().filter(is_changed).collect();
        let no_links = PackedLinks::default();
        let edit = |id| [earlier.get(id).map_or(&no_links, |(links, _)| links), pages[id].0];
        self.note_link_edits(&changed.iter().map(edit).collect::<Vec<_>>()).await?;

        let linking = changed.iter().map(|id| (*id, pages[id])).filter(|(_, (links, _))| links.bytes() > 0);
        let rows: Vec<_> =
            linking.flat_map(|(id, (links, is_public))| values![id, is_public, &links.0[..]]).collect();
        let replaced: Vec<i64> = changed.iter().copied().filter(|id| earlier.contains_key(id)).collect();
        self.query_ids("DELETE FROM poisk_outlinks WHERE url_id IN", &replaced).await?;
        self.insert("poisk_outlinks", "url_id, is_public, links", &rows).await?;

        let counted =
            |id| earlier.get(id).filter(|(_, is_public)| *is_public).map_or(&[][..], |(links, _)| &links.0);
        let mut waiting =
            ids(self.query_ids("SELECT url_id FROM poisk_counted_links WHERE url_id IN", &changed).await?)?;
        waiting.sort_unstable();
        changed.retain(|id| waiting.binary_search(id).is_err());
        let rows: Vec<_> = changed.iter().flat_map(|id| values![*id, counted(id)]).collect();
        Ok(self.insert("poisk_counted_links", "url_id, links", &rows).await?)
    }

    /// Starts or stops counting the links of these pages, after a change to who may see them.
    pub async fn recount_outlinks(&mut self, pages: &[i64]) -> Result<()> {
        let sql = "SELECT url_id, links, is_public FROM poisk_outlinks JOIN url ON rec_id = url_id \
               WHERE (is_public = 1) <> (doc_access = '') AND url_id IN";
        let turned = |row: Row| Ok((row.int(0)?, PackedLinks(row.blob(1)?), row.int(2)? == 0));
        let turned: Vec<_> =
            self.query_ids(sql, pages).await?.into_iter().map(turned).collect::<Result<_>>()?;
        self.set_outlinks(&turned.iter().map(|(id, links, is_public)| (*id, (links, *is_public))).collect())
            .await
    }

    /// Takes the differences of pages whose links changed, until memory is used or none is left.
    async fn gather_links(&mut self) -> Result<Gathered> {
        let sql = "SELECT counted.url_id, counted.links, present.links FROM poisk_counted_links AS counted \
                   LEFT JOIN poisk_outlinks AS present ON present.url_id = counted.url_id AND is_public = 1 \
                   WHERE counted.url_id > ? ORDER BY counted.url_id LIMIT 256";
        let (mut gathered, mut last) = (Gathered::default(), i64::MIN);
        while gathered.size < MAX_GATHERED {
            let rows = self.query(sql, &values![last]).await?;
            if rows.is_empty() {
                break;
            }
            for row in rows {
                last = row.int(0)?;
                gathered.add(&PackedLinks(row.blob(1)?), -1)?;
                gathered.add(&PackedLinks(row.blob(2)?), 1)?;
            }
        }
        self.query("DELETE FROM poisk_counted_links WHERE url_id <= ?", &values![last]).await?;
        Ok(gathered)
    }

    /// Changes the summaries of targets, which come in the order of their keys.
    async fn apply_links(&mut self, differences: Vec<(i64, String, Difference)>) -> Result<Vec<Relinked>> {
        let targets: Vec<i64> = differences.iter().map(|&(target, ..)| target).collect();
        let mut summaries = inlinks(self, &targets).await?;
        let earlier: Vec<i64> = targets.into_iter().filter(|target| summaries.contains_key(target)).collect();
        let (mut linked, mut relinked) = (Vec::new(), Vec::new());
        for (target, url, difference) in differences {
            let before = summaries.remove(&target).unwrap_or_default();
            let after = before.changed_by(difference);
            if after.pages > 0 {
                linked.push((target, after.pages, pack_counts(&after.texts)));
            }
            relinked.push(Relinked { url, pages: after.pages, is_noticeable: !after.ranks_like(&before) });
        }
        let rows: Vec<_> =
            linked.iter().flat_map(|(target, pages, texts)| values![*target, *pages, &texts[..]]).collect();
        self.query_ids("DELETE FROM poisk_inlinks WHERE target IN", &earlier).await?;
        self.insert("poisk_inlinks", "target, pages, texts", &rows).await?;
        Ok(relinked)
    }

    /// Sets the documents' `pop_rank`, and has the index read again those whose rank may change.
    async fn rerank(&mut self, mut relinked: Vec<Relinked>) -> Result<()> {
        // Each table is met in its own order, so that its pages are read once.
        relinked.sort_unstable_by(|a, b| a.url.cmp(&b.url));
        let mut documents = Vec::new();
        for chunk in relinked.chunks(TARGETS_AT_A_TIME) {
            let urls: Vec<Value<'_>> = chunk.iter().map(|it| Value::Text(&it.url)).collect();
            for row in self.query_in("SELECT rec_id, url FROM url WHERE url IN", &urls).await? {
                let url = row.text(1)?;
                if let Ok(place) = chunk.binary_search_by(|it| it.url.cmp(&url)) {
                    documents.push((row.int(0)?, &chunk[place]));
                }
            }
        }
        documents.sort_unstable_by_key(|&(id, _)| id);
        for chunk in documents.chunks(TARGETS_AT_A_TIME) {
            let ranks: Vec<_> =
                chunk.iter().flat_map(|(id, it)| values![*id, popularity(it.pages)]).collect();
            let noticeable: Vec<_> =
                chunk.iter().filter(|(_, it)| it.is_noticeable).map(|&(id, _)| id).collect();
            self.update("url", "rec_id, pop_rank", &ranks).await?;
            self.touch(&noticeable).await?;
        }
        Ok(())
    }
}

impl Store {
    /// Counts the links that changed, at a cost that follows their number.
    pub(super) async fn refresh_link_signals(&self) -> Result<()> {
        while self.session().await?.number("SELECT 1 FROM poisk_counted_links LIMIT 1", &[]).await? == 1 {
            let mut transaction = self.begin().await?;
            let mut targets = transaction.gather_links().await?.targets;
            targets.retain(|_, target| target.pages != 0 || target.texts.values().any(|&count| count != 0));
            let mut differences: Vec<_> =
                targets.into_iter().map(|(url, difference)| (stable_hash(&url), url, difference)).collect();
            differences.sort_unstable_by_key(|&(target, ..)| target);
            differences.dedup_by_key(|&mut (target, ..)| target);
            let (mut differences, mut relinked) = (differences.into_iter(), Vec::new());
            while differences.len() > 0 {
                let chunk = differences.by_ref().take(TARGETS_AT_A_TIME).collect();
                relinked.extend(transaction.apply_links(chunk).await?);
            }
            transaction.rerank(relinked).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}

/// The summaries of those targets that have one.
pub(super) async fn inlinks(connection: &mut Connection, targets: &[i64]) -> Result<HashMap<i64, Inlinks>> {
    let rows = connection
        .query_ids("SELECT target, pages, texts FROM poisk_inlinks WHERE target IN", targets)
        .await?;
    rows.into_iter()
        .map(|row| {
            Ok((row.int(0)?, Inlinks { pages: row.int(1)? as u32, texts: unpack_counts(&row.blob(2)?)? }))
        })
        .collect()
}
