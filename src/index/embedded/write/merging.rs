//! Which segments to merge after a commit.

use std::cmp::Reverse;

use tantivy::index::{SegmentId, SegmentMeta};

/// Smaller segments are merged at once: that costs a few milliseconds.
const SMALL_DOCUMENTS: u32 = 200;
/// Beside a segment of this size a further one costs a search little, and merging costs much.
const LARGE_DOCUMENTS: u32 = 25_000;
/// So many large segments stay apart.
const LARGE_SEGMENTS: u64 = 24;

/// The smallest segments, from the first one on that the smaller ones outweigh, or that is much
/// deleted. A document is thus merged a logarithmic number of times.
pub fn worth_merging(mut segments: Vec<SegmentMeta>) -> Vec<SegmentId> {
    segments.sort_by_key(|segment| Reverse(segment.num_docs()));
    let starts_merge = |&at: &usize| {
        let (size, smaller) = (segments[at].num_docs(), &segments[at + 1..]);
        let weight: u64 = smaller.iter().map(|segment| u64::from(segment.num_docs())).sum();
        let factor = if size >= LARGE_DOCUMENTS { LARGE_SEGMENTS } else { 2 };
        let outweighed =
            !smaller.is_empty() && (size < SMALL_DOCUMENTS || weight >= factor * u64::from(size));
        outweighed || segments[at].num_deleted_docs() > size / 3
    };
    let first = (0..segments.len()).find(starts_merge).unwrap_or(segments.len());
    segments[first..].iter().map(SegmentMeta::id).collect()
}
