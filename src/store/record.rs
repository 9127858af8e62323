//! Recording what became of a batch of documents.

use std::collections::BTreeMap;

use super::clones::CloneKey;
use super::servers::{Servers, site_id};
use super::sql::{Value, values};
use super::write::{NewText, Transaction, ids};
use super::{DocumentId, Outcome, PackedLinks, Result, Text, Visit, Visited};

impl Outcome {
    pub(super) fn id(&self) -> DocumentId {
        match self {
            Self::Visited(visited) => visited.document.id,
            Self::Deleted(id) => *id,
            Self::Withdrawn { document, .. } => document.id,
        }
    }
}

/// What a batch changes, by `rec_id`. Of two outcomes for one document, the later counts.
#[derive(Default)]
struct Batch<'a> {
    visits: BTreeMap<i64, &'a Visit>,
    texts: BTreeMap<i64, Option<NewText<'a>>>,
    /// With whether the page is public.
    links: BTreeMap<i64, (&'a PackedLinks, bool)>,
    /// The pages under `CollectLinks`.
    collected: BTreeMap<i64, &'a PackedLinks>,
    /// Documents that keep their text, but not the size, date or checksum that the index has.
    touched: Vec<i64>,
    /// Documents that now belong to another server, or audience.
    moved: Vec<(i64, i64, usize)>,
    deleted: Vec<i64>,
    /// Documents whose text gives way to a different one, or to none.
    superseded: Vec<i64>,
}

impl<'a> Batch<'a> {
    fn add(&mut self, Visited { document, server, visit, text, links }: &'a Visited, servers: &Servers) {
        let (id, settings) = (document.id.rec_id, servers.row(*server));
        let indexed = |visit: &Visit| (visit.size, visit.modified, visit.checksum);
        self.visits.insert(id, visit);
        match text {
            Text::Replaced { content, stored, fingerprint, original } => {
                let clone_key =
                    settings.detect_clones.then(|| CloneKey::new(*fingerprint as i64, &settings.access));
                let is_same_version = document.has_text && visit.checksum == document.visit.checksum;
                self.superseded.extend((document.has_text && !is_same_version).then_some(id));
                let (archive, original) = (settings.archive, original.as_ref());
                self.texts.insert(
                    id,
                    Some(NewText { content, stored, clone_key, original, archive, is_same_version }),
                );
            }
            Text::Removed => {
                self.superseded.extend(document.has_text.then_some(id));
                self.texts.insert(id, None);
            }
            Text::Kept if document.has_text && indexed(visit) != indexed(&document.visit) => {
                self.touched.push(id)
            }
            Text::Kept => {}
        }
        if let Some(links) = links {
            self.links.insert(id, (links, settings.access.is_empty()));
            self.collected.extend(settings.collect_links.then_some((id, links)));
        }
        if document.server_id != servers.id(*server) || document.access != settings.access {
            self.moved.push((id, site_id(&document.url), *server));
        }
    }
}

pub(super) async fn outcomes(
    transaction: &mut Transaction<'_>,
    servers: &Servers,
    outcomes: &[&Outcome],
) -> Result<()> {
    let mut batch = Batch::default();
    for outcome in outcomes {
        match outcome {
            Outcome::Visited(visited) => batch.add(visited, servers),
            Outcome::Deleted(_) | Outcome::Withdrawn { .. } => batch.deleted.push(outcome.id().rec_id),
        }
    }
    let keeping = servers.iter().filter(|(_, server)| server.keep_versions).map(|(_, server)| server.archive);
    transaction.shelve(&[&batch.superseded[..], &batch.deleted].concat(), &Vec::from_iter(keeping)).await?;
    set_visits(transaction, &batch.visits).await?;
    transaction.set_texts(&batch.texts).await?;
    transaction.set_outlinks(&batch.links).await?;
    collect_links(transaction, &batch.collected).await?;
    transaction.touch(&batch.touched).await?;
    transaction.relabel(servers, &batch.moved).await?;
    transaction.delete_documents(&batch.deleted).await?;
    let documents: Vec<i64> = outcomes.iter().map(|outcome| outcome.id().rec_id).collect();
    transaction.query_ids("DELETE FROM poisk_claim WHERE url_id IN", &documents).await?;
    Ok(())
}

async fn set_visits(transaction: &mut Transaction<'_>, visits: &BTreeMap<i64, &Visit>) -> Result<()> {
    let mut rows = Vec::new();
    for (&id, visit) in visits {
        rows.extend(values![
            id,
            transaction.last_run,
            visit.status,
            visit.size,
            visit.modified,
            visit.checksum
        ]);
        rows.extend(values![
            visit.fetched,
            visit.next_index_time,
            visit.bad_since,
            &visit.reason,
            &visit.validator
        ]);
    }
    let columns = "rec_id, last_run, status, docsize, last_mod_time, crc32, fetch_time, next_index_time, bad_since_time, reason, validator";
    Ok(transaction.update("url", columns, &rows).await?)
}

/// Replaces the pages' rows in the table `links`.
pub(super) async fn collect_links(
    transaction: &mut Transaction<'_>,
    pages: &BTreeMap<i64, &PackedLinks>,
) -> Result<()> {
    let mut rows = Vec::new();
    for (&page, links) in pages {
        let mut urls = Vec::new();
        links.for_each(|url, _| urls.push(url.to_owned()))?;
        let urls: Vec<Value<'_>> = urls.iter().map(Value::from).collect();
        let targets = ids(transaction.query_in("SELECT rec_id FROM url WHERE url IN", &urls).await?)?;
        rows.extend(targets.iter().flat_map(|&target| values![page, target, 1.0 / targets.len() as f64]));
    }
    let pages: Vec<i64> = pages.keys().copied().collect();
    transaction.query_ids("DELETE FROM links WHERE ot IN", &pages).await?;
    Ok(transaction.insert("links", "ot, k, weight", &rows).await?)
}
