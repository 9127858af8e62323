//! Decides for each source whether its staged losses are applied.

use std::collections::BTreeMap;

use super::{HeldBack, Loss, Outset, held_back};
use crate::sql::values;
use crate::store::known::{KNOWN_COLUMNS, known};
use crate::store::servers::Servers;
use crate::store::write::ids;
use crate::store::{Databases, Error, Outcome, PAGE, Result, Store, Visited, now, record};

/// A smaller source is never held back.
const MIN_DOCUMENTS: u64 = 100;
/// Fewer losses than this say nothing about their source.
const FEW: u64 = 10;

/// A source's documents with words, counted from the first of its staged losses.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    documents: u64,
    lost: u64,
    /// Found in order.
    alive: u64,
    /// Due, but not visited: they may be lost too.
    unseen: u64,
    /// Removed on trust since the source was last found in order.
    trusted: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    /// The source is in order.
    Apply,
    /// Too little was visited to tell, but the loss is small.
    Trust,
    /// A later run will have seen enough.
    Wait,
    Hold,
}

impl Tally {
    fn verdict(self, max_share: u32, names_urls: bool) -> Verdict {
        let Self { lost, alive, unseen, trusted, .. } = self;
        let documents = self.documents + trusted;
        let is_large = |part: u64, whole: u64| part * 100 > whole * u64::from(max_share);
        let seems_large = is_large(lost, lost + alive);
        let is_slight =
            if names_urls { lost + trusted <= documents / 10 } else { lost + trusted < FEW && unseen == 0 };
        if documents < MIN_DOCUMENTS || !seems_large && !is_large(lost + unseen, documents) {
            Verdict::Apply
        } else if is_large(lost, documents) {
            Verdict::Hold
        } else if is_slight {
            Verdict::Trust
        } else if seems_large && lost >= FEW {
            Verdict::Hold
        } else {
            Verdict::Wait
        }
    }
}

/// Judges the sources in which a run has seen losses, and returns those that it holds back.
/// `names_urls` is whether the operator has pointed at the documents to visit.
pub async fn settle(
    databases: &Databases,
    servers: &Servers,
    outsets: &[Outset],
    names_urls: bool,
) -> Result<Vec<HeldBack>> {
    let stores = || databases.stores().iter().zip(outsets.iter().copied());
    let mut tallies = BTreeMap::new();
    for (store, outset) in stores() {
        let sql = "SELECT DISTINCT server_id FROM poisk_loss CROSS JOIN url WHERE rec_id = url_id AND last_run >= ?";
        let sources = ids(store.session().await?.query(sql, &values![outset.run]).await?)?;
        tallies.extend(sources.into_iter().map(|source| (source, Tally::default())));
    }
    if tallies.is_empty() {
        return Ok(Vec::new());
    }
    for (store, outset) in stores() {
        count(store, outset, &mut tallies).await?;
    }

    let (mut judged, mut applied) = (Vec::new(), BTreeMap::new());
    for (&source, tally) in &tallies {
        let Some(server) = servers.place(source) else { continue };
        let Some(limit) = servers.row(server).loss_limit else { continue };
        let verdict = tally.verdict(limit.share, names_urls);
        match verdict {
            Verdict::Apply | Verdict::Trust => _ = applied.insert(source, server),
            Verdict::Wait => {
                let source = &servers.row(server).url;
                tracing::info!("{} removals wait until more of {source} has been visited", tally.lost);
            }
            Verdict::Hold => {}
        }
        judged.push((source, *tally, verdict));
    }
    for (database, (store, outset)) in stores().enumerate() {
        note(store, &judged).await?;
        apply(store, database, outset, servers, &applied).await?;
    }
    let mut held = held_back(databases).await?;
    Ok(judged.iter().filter_map(|(source, ..)| held.remove(source)).collect())
}

/// Adds one database's documents to the tallies, in one pass.
async fn count(store: &Store, outset: Outset, tallies: &mut BTreeMap<i64, Tally>) -> Result<()> {
    let sql = "SELECT url.server_id, COUNT(*), COUNT(loss.url_id), \
               COUNT(CASE WHEN loss.url_id IS NULL AND last_run >= COALESCE(since_run, ?) \
                     AND bad_since_time = 0 THEN 1 END), \
               COUNT(CASE WHEN loss.url_id IS NULL AND last_run < COALESCE(since_run, ?) \
                     AND next_index_time <= ? THEN 1 END) \
               FROM url JOIN poisk_change ON poisk_change.url_id = rec_id \
               LEFT JOIN poisk_loss AS loss ON loss.url_id = rec_id \
               LEFT JOIN (SELECT server_id, MIN(first_run) AS since_run, MIN(newest) AS up_to \
                          FROM poisk_loss CROSS JOIN url WHERE rec_id = url_id GROUP BY server_id) AS doubt \
                    ON doubt.server_id = url.server_id \
               WHERE poisk_change.bytes > 0 AND (rec_id <= COALESCE(up_to, ?) OR loss.url_id IS NOT NULL) \
               GROUP BY url.server_id";
    let mut session = store.session().await?;
    for row in session.query(sql, &values![outset.run, outset.run, now(), outset.newest]).await? {
        let Some(tally) = tallies.get_mut(&row.int(0)?) else { continue };
        tally.documents += row.int(1)? as u64;
        tally.lost += row.int(2)? as u64;
        tally.alive += row.int(3)? as u64;
        tally.unseen += row.int(4)? as u64;
    }
    for row in session.query("SELECT server_id, trusted FROM poisk_source WHERE trusted > 0", &[]).await? {
        if let Some(tally) = tallies.get_mut(&row.int(0)?) {
            tally.trusted = row.int(1)? as u64;
        }
    }
    Ok(())
}

/// Keeps the verdicts, for later runs and for [`Databases::held_back`].
async fn note(store: &Store, judged: &[(i64, Tally, Verdict)]) -> Result<()> {
    let mut transaction = store.begin().await?;
    for &(source, tally, verdict) in judged {
        let (trusted, held_of) = match verdict {
            Verdict::Apply => (0, 0),
            Verdict::Trust => (tally.trusted + tally.lost, 0),
            Verdict::Wait => (tally.trusted, 0),
            Verdict::Hold => (tally.trusted, tally.documents),
        };
        let sql = "UPDATE poisk_source SET trusted = ? WHERE server_id = ?";
        transaction.query(sql, &values![trusted, source]).await?;
        let sql = "UPDATE poisk_loss SET held_of = ? WHERE held_of <> ? \
                   AND (SELECT server_id FROM url WHERE rec_id = url_id) = ?";
        transaction.query(sql, &values![held_of, held_of, source]).await?;
    }
    transaction.commit().await
}

/// Records the losses that this run has seen in `sources`, but for those that another is checking.
async fn apply(
    store: &Store,
    database: usize,
    outset: Outset,
    servers: &Servers,
    sources: &BTreeMap<i64, usize>,
) -> Result<()> {
    let sql = format!(
        "SELECT {KNOWN_COLUMNS}, outcome FROM poisk_loss AS loss CROSS JOIN url \
         WHERE rec_id = loss.url_id AND loss.url_id > ? AND last_run >= ? AND held_of = 0 \
         AND NOT EXISTS (SELECT 1 FROM poisk_claim WHERE poisk_claim.url_id = rec_id) \
         ORDER BY loss.url_id LIMIT {PAGE}"
    );
    let mut after = (!sources.is_empty()).then_some(i64::MIN);
    while let Some(last) = after.take() {
        let mut transaction = store.begin().await?;
        let mut outcomes = Vec::new();
        for row in transaction.query(&sql, &values![last, outset.run]).await? {
            let document = known(&row, database)?;
            after = Some(document.id.rec_id);
            let Some(&server) = sources.get(&document.server_id) else { continue };
            outcomes.push(
                match postcard::from_bytes(&row.blob(row.width() - 1)?).or(Err(Error::Damaged))? {
                    Loss::Deleted => Outcome::Deleted(document.id),
                    Loss::Visited { visit, text, links } => {
                        Outcome::Visited(Visited { document, server, visit, text, links })
                    }
                },
            );
        }
        let documents: Vec<i64> = outcomes.iter().map(|outcome| outcome.id().rec_id).collect();
        transaction.query_ids("DELETE FROM poisk_loss WHERE url_id IN", &documents).await?;
        record::outcomes(&mut transaction, servers, &Vec::from_iter(&outcomes)).await?;
        transaction.commit().await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn verdict(documents: u64, [lost, alive, unseen, trusted]: [u64; 4], names_urls: bool) -> Verdict {
        Tally { documents, lost, alive, unseen, trusted }.verdict(33, names_urls)
    }

    #[test]
    fn a_whole_crawl_may_lose_a_third() {
        assert_eq!(verdict(100, [33, 67, 0, 0], false), Apply);
        assert_eq!(verdict(100, [34, 66, 0, 0], false), Hold);
        assert_eq!(verdict(99, [99, 0, 0, 0], false), Apply);
    }

    #[test]
    fn a_part_of_a_crawl_waits_for_the_rest() {
        assert_eq!(verdict(1000, [1, 0, 999, 0], false), Wait);
        assert_eq!(verdict(1000, [10, 90, 900, 0], false), Wait);
        assert_eq!(verdict(1000, [10, 0, 990, 0], false), Hold);
        assert_eq!(verdict(1000, [10, 690, 300, 0], false), Apply);
    }

    #[test]
    fn trust_runs_out_and_never_makes_a_source_small() {
        assert_eq!(verdict(100, [5, 0, 0, 0], false), Trust);
        assert_eq!(verdict(95, [5, 0, 0, 5], false), Wait);
        assert_eq!(verdict(1000, [100, 0, 900, 0], true), Trust);
        assert_eq!(verdict(900, [100, 0, 800, 100], true), Hold);
    }
}
