//! Takes the losses out of a batch of outcomes, before it is recorded.

use std::collections::BTreeMap;

use super::edits::{Aspect, Edits};
use super::likeness::lookalikes;
use super::{Loss, Outset};
use crate::sql::{Row, values};
use crate::store::servers::Servers;
use crate::store::write::Transaction;
use crate::store::{Known, Outcome, Result, Text, VARIANT, Visit, Visited, now};

/// How an outcome would take a document's words or links.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    /// Its status says that it is gone or has moved.
    Status,
    NoText,
    Forbidden,
    Variant,
    Lookalike(i64),
}

/// What SQL has of a document in doubt.
struct Standing {
    has_words: bool,
    is_staged: bool,
    server_id: i64,
    last_run: i64,
}

/// Stages each loss, and puts in its place an outcome that changes nothing. Without an `outset`,
/// losses are accepted. Either way, what was staged for the other documents is forgotten.
pub async fn stage(
    transaction: &mut Transaction<'_>,
    servers: &Servers,
    outset: Option<Outset>,
    outcomes: &mut [&mut Outcome],
) -> Result<()> {
    let mut doubts =
        if outset.is_some() { doubts(transaction, servers, outcomes).await? } else { BTreeMap::new() };
    let standings = standings(transaction, &Vec::from_iter(doubts.keys().copied())).await?;
    let edits = Edits::of(transaction, standings.values().map(|standing| standing.server_id)).await?;
    let (mut cleared, mut staged) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        let id = outcome.id().rec_id;
        match doubts.remove(&id).zip(standings.get(&id)) {
            Some(((cause, server), standing))
                if is_loss(outcome, cause, standing) && !was_asked_for(outcome, cause, standing, &edits) =>
            {
                let likeness = if let Cause::Lookalike(likeness) = cause { likeness } else { 0 };
                staged.extend(withhold(outcome, cause, server).map(|loss| (id, standing, likeness, loss)));
            }
            _ => cleared.push(id),
        }
    }
    if transaction.number("SELECT 1 FROM poisk_loss LIMIT 1", &[]).await? == 1 {
        transaction.query_ids("DELETE FROM poisk_loss WHERE url_id IN", &cleared).await?;
    }

    let Some(Outset { run, newest }) = outset else { return Ok(()) };
    let (mut new, mut again) = (Vec::new(), Vec::new());
    for (id, standing, likeness, loss) in &staged {
        let row = values![*id, standing.has_words, *likeness, &loss[..]];
        if standing.is_staged {
            again.extend(row);
        } else {
            new.extend(row.into_iter().chain(values![run, newest]));
        }
    }
    transaction.insert("poisk_loss", "url_id, has_words, likeness, outcome, first_run, newest", &new).await?;
    Ok(transaction.update("poisk_loss", "url_id, has_words, likeness, outcome", &again).await?)
}

/// The outcomes that may be losses, by `rec_id`, each with its server. A first visit is never one.
async fn doubts(
    transaction: &mut Transaction<'_>,
    servers: &Servers,
    outcomes: &[&mut Outcome],
) -> Result<BTreeMap<i64, (Cause, usize)>> {
    let (mut doubts, mut replaced) = (BTreeMap::new(), Vec::new());
    for outcome in outcomes {
        let Some((document, visit)) = visit_of(outcome).filter(|(known, _)| known.visit.status != 0) else {
            continue;
        };
        let (server, cause) = match &**outcome {
            Outcome::Visited(visited) => (Some(visited.server), cause_of(visited)),
            _ if is_readable(visit.status) => (servers.place(document.server_id), Some(Cause::Forbidden)),
            _ => (servers.place(document.server_id), Some(Cause::Status)),
        };
        let Some(server) = server.filter(|&server| servers.row(server).loss_limit.is_some()) else {
            continue;
        };
        match (cause, &**outcome) {
            (Some(cause), _) => _ = doubts.insert(document.id.rec_id, (cause, server)),
            (None, Outcome::Visited(visited)) if visit.checksum != document.visit.checksum => {
                replaced.push(visited);
            }
            (None, _) => {}
        }
    }
    let alike = lookalikes(transaction, &replaced).await?;
    doubts.extend(replaced.iter().filter_map(|Visited { document, server, .. }| {
        Some((document.id.rec_id, (Cause::Lookalike(*alike.get(&document.id.rec_id)?), *server)))
    }));
    Ok(doubts)
}

fn visit_of(outcome: &Outcome) -> Option<(&Known, &Visit)> {
    match outcome {
        Outcome::Visited(Visited { document, visit, .. }) | Outcome::Withdrawn { document, visit } => {
            Some((document, visit))
        }
        Outcome::Deleted(_) => None,
    }
}

fn cause_of(Visited { document, visit, text, .. }: &Visited) -> Option<Cause> {
    let is_removed = matches!(text, Text::Removed);
    match (document.visit.validator == VARIANT, visit.validator == VARIANT) {
        // 415 is the crawler's own word for a type that it has no parser for.
        _ if is_removed && !is_readable(visit.status) && visit.status != 415 => Some(Cause::Status),
        (true, true) => None,
        _ if is_removed => Some(Cause::NoText),
        (false, true) => Some(Cause::Variant),
        _ => None,
    }
}

fn is_readable(status: u16) -> bool {
    matches!(status, 200 | 206 | 304)
}

async fn standings(transaction: &mut Transaction<'_>, documents: &[i64]) -> Result<BTreeMap<i64, Standing>> {
    let sql = "SELECT rec_id, poisk_change.bytes, first_run, last_run, server_id FROM url \
               LEFT JOIN poisk_change ON poisk_change.url_id = rec_id \
               LEFT JOIN poisk_loss ON poisk_loss.url_id = rec_id WHERE rec_id IN";
    let standing = |row: &Row| {
        let (has_words, is_staged) = (row.int(1)? > 0, row.int(2)? > 0);
        Ok((row.int(0)?, Standing { has_words, is_staged, last_run: row.int(3)?, server_id: row.int(4)? }))
    };
    transaction.query_ids(sql, documents).await?.iter().map(standing).collect()
}

fn is_loss(outcome: &Outcome, cause: Cause, standing: &Standing) -> bool {
    // A list has no words, but must be read again as soon as its documents are.
    let loses_links = matches!(cause, Cause::Status | Cause::Forbidden)
        && visit_of(outcome).is_some_and(|(document, _)| is_readable(document.visit.status));
    standing.has_words || loses_links
}

/// Whether an edit since the document's last visit explains its loss. None confirms an earlier one.
fn was_asked_for(outcome: &Outcome, cause: Cause, standing: &Standing, edits: &Edits) -> bool {
    let Some((document, visit)) = visit_of(outcome).filter(|_| !standing.is_staged) else { return false };
    let has_changed = |aspect| edits.has_changed(standing.server_id, aspect, standing.last_run);
    match cause {
        Cause::Status | Cause::Variant => false,
        Cause::Forbidden => has_changed(Aspect::Robots),
        Cause::NoText | Cause::Lookalike(_) => {
            // A header can change a type or ask for `noindex`, and leave the size as it was.
            let is_same_reply = matches!(visit.decided_by, Aspect::Body | Aspect::Filters)
                && visit.size == document.visit.size;
            has_changed(visit.decided_by) || is_same_reply && has_changed(Aspect::Reading)
        }
    }
}

/// Leaves an outcome that only notes the reason and keeps the document due. Returns the packed loss.
fn withhold(outcome: &mut Outcome, cause: Cause, server: usize) -> Option<Vec<u8>> {
    let (document, visit) = visit_of(outcome)?;
    let reason = match cause {
        Cause::Lookalike(_) => "held back: it now has the same text as other documents".to_owned(),
        Cause::Variant => "held back: it now names another address as canonical".to_owned(),
        _ if !visit.reason.is_empty() => format!("held back: {}", visit.reason),
        Cause::Status => format!("held back: status {}", visit.status),
        Cause::NoText | Cause::Forbidden => "held back: it has no text".to_owned(),
    };
    let visit = Visit { reason, next_index_time: now(), ..document.visit.clone() };
    let kept = Visited { document: document.clone(), server, visit, text: Text::Kept, links: None };
    let loss = match std::mem::replace(outcome, Outcome::Visited(kept)) {
        Outcome::Visited(Visited { visit, mut text, links, .. }) => {
            if let Text::Replaced { original, .. } = &mut text {
                // A loss is one row, and the next visit fetches an original that is missing.
                original.take_if(|original| !original.fits_a_row());
            }
            Loss::Visited { visit, text, links }
        }
        Outcome::Withdrawn { .. } | Outcome::Deleted(_) => Loss::Deleted,
    };
    Some(postcard::to_stdvec(&loss).expect("numbers, texts and bytes always serialise"))
}
