//! Finds the documents whose different texts have become one, as under a maintenance or login page.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::sql::values;
use crate::store::write::{Transaction, ids};
use crate::store::{PackedContent, Result, Text, Visited, stable_hash};

/// A text that is larger when packed is alike only to its exact copies, which spares unpacking it.
const MAX_NOTICE_BYTES: usize = 8 << 10;
/// A word with so many digits is a time, or the number of a request.
const DIGITS_OF_A_STAMP: usize = 5;
/// How many earlier texts are read to tell whether a group differed.
const SAMPLE: usize = 8;

/// The checksums of a document's text, before and after a visit.
type Replacement = (u32, u32);

/// Of the documents with a new text, the `rec_id` and likeness of each that has lost its own.
pub async fn lookalikes(
    transaction: &mut Transaction<'_>,
    outcomes: &[&Visited],
) -> Result<BTreeMap<i64, i64>> {
    let mut groups = BTreeMap::<i64, Vec<&Visited>>::new();
    let mut latest = BTreeMap::new();
    for &visited in outcomes {
        let Text::Replaced { content, fingerprint, .. } = &visited.text else { continue };
        let server = visited.document.server_id;
        let hash = if content.bytes() > MAX_NOTICE_BYTES { *fingerprint as i64 } else { body_hash(content)? };
        groups.entry(hash ^ server).or_default().push(visited);
        latest.insert(server, replacement(visited));
    }
    let earlier = swap_latest(transaction, &latest).await?;
    let likenesses: Vec<i64> = groups.keys().copied().collect();
    let sql = "SELECT DISTINCT likeness FROM poisk_loss WHERE likeness IN";
    let staged: HashSet<i64> = ids(transaction.query_ids(sql, &likenesses).await?)?.into_iter().collect();

    let mut lost = BTreeMap::new();
    for (likeness, group) in groups {
        if staged.contains(&likeness)
            || are_copies(&group, earlier.get(&group[0].document.server_id))
            || group.len() > 1 && used_to_differ(transaction, &group).await?
        {
            lost.extend(group.iter().map(|visited| (visited.document.id.rec_id, likeness)));
        }
    }
    Ok(lost)
}

fn replacement(visited: &Visited) -> Replacement {
    (visited.document.visit.checksum, visited.visit.checksum)
}

/// Leaves out the words in which one notice differs from page to page: addresses and stamps.
fn body_hash(content: &PackedContent) -> Result<i64> {
    let content = content.unpack()?;
    let varies = |word: &str| {
        word.contains('/') || word.bytes().filter(u8::is_ascii_digit).count() >= DIGITS_OF_A_STAMP
    };
    let words = content.body().map_or("", |body| &body.text).split(' ').filter(|word| !varies(word));
    Ok(words.fold(0, |hash: i64, word| hash.wrapping_mul(31) ^ stable_hash(word)))
}

/// Keeps each server's latest replacement, for a twin that comes in a later batch or run.
async fn swap_latest(
    transaction: &mut Transaction<'_>,
    latest: &BTreeMap<i64, Replacement>,
) -> Result<BTreeMap<i64, Replacement>> {
    let sql = "SELECT server_id, old_checksum, new_checksum FROM poisk_source WHERE server_id IN";
    let earlier = transaction.query_ids(sql, &Vec::from_iter(latest.keys().copied())).await?;
    let rows: Vec<_> = latest.iter().flat_map(|(&server, &(old, new))| values![server, old, new]).collect();
    transaction.update("poisk_source", "server_id, old_checksum, new_checksum", &rows).await?;
    earlier.iter().map(|row| Ok((row.int(0)?, (row.int(1)? as u32, row.int(2)? as u32)))).collect()
}

/// Whether at most half as many different texts are left as there were.
fn are_copies(group: &[&Visited], earlier: Option<&Replacement>) -> bool {
    let (mut old, new): (HashSet<u32>, HashSet<u32>) = group.iter().map(|it| replacement(it)).unzip();
    old.extend(earlier.filter(|(_, twin)| new.contains(twin)).map(|(was, _)| was));
    old.len() >= 2 * new.len()
}

/// Documents that never had a body, or that always differed only in stamps, lose nothing by being alike.
async fn used_to_differ(transaction: &mut Transaction<'_>, group: &[&Visited]) -> Result<bool> {
    let sample: Vec<i64> = group.iter().take(SAMPLE).map(|visited| visited.document.id.rec_id).collect();
    let mut hashes = HashSet::default();
    for row in transaction.query_ids("SELECT content FROM poisk_content WHERE url_id IN", &sample).await? {
        // A damaged text must not stand in the way of its replacement.
        hashes.extend(body_hash(&PackedContent(row.blob(0)?)).ok());
    }
    Ok(2 * hashes.len() > sample.len())
}
