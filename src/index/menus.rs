//! Leaves out menus, headers and footers: those that the markup names, and the text that most pages
//! of a site repeat.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::areas::Area;
use super::error::Result;
use crate::document::{Content, Role, Section};
use crate::store::{PackedContent, SamplePlace, Store};

const SAMPLE_PAGES: usize = 48;
/// Fewer pages show no pattern. A folder needs more, since its pages may well be alike.
const MIN_SITE_PAGES: usize = 4;
const MIN_FOLDER_PAGES: usize = 12;
/// The share of pages that makes a block a repeated one, and the lower one that keeps it so.
const REPEATED_SHARE: f32 = 0.6;
const STILL_REPEATED_SHARE: f32 = 0.4;
/// A short repeated block counts only near a page's edge, within so many bytes of the page's own
/// text: further in it is a label such as "Returns", and part of the text.
const EDGE_BYTES: usize = 120;
const SHORT_BLOCK_BYTES: usize = 80;

/// The checksums of the blocks that the pages under one prefix repeat.
type Repeated = Arc<BTreeSet<u32>>;

/// What is repeated around one page: across its site, and across its folder.
#[derive(Clone, Debug, Default)]
pub struct Menus([Repeated; 2]);

impl Menus {
    /// For each block of a body, whether it is left out. A page is never left empty.
    pub fn find(&self, content: &Content, body: &Section) -> Vec<bool> {
        let marked: Vec<bool> = body.blocks.iter().map(|block| block.role == Role::Menu).collect();
        let mut dropped = marked.clone();
        if is_guessable(content) && self.0.iter().any(|repeated| !repeated.is_empty()) {
            let blocks = body.spans().enumerate().filter(|&(at, _)| !marked[at]).map(|(at, (span, _))| {
                let checksum = crc32fast::hash(body.text[span.clone()].as_bytes());
                (at, span.len(), self.0.iter().any(|repeated| repeated.contains(&checksum)))
            });
            let blocks: Vec<_> = blocks.collect();
            let own_bytes: usize =
                blocks.iter().filter(|(.., repeated)| !repeated).map(|(_, bytes, _)| bytes).sum();
            let mut before = 0;
            for (at, bytes, repeated) in blocks {
                let at_edge = before.min(own_bytes - before) <= EDGE_BYTES;
                dropped[at] = repeated && (at_edge || bytes > SHORT_BLOCK_BYTES);
                before += if repeated { 0 } else { bytes };
            }
        }
        let leaves_text = |dropped: &Vec<bool>| dropped.contains(&false);
        [dropped, marked].into_iter().find(leaves_text).unwrap_or_else(|| vec![false; body.blocks.len()])
    }
}

fn is_guessable(content: &Content) -> bool {
    content.media_type.contains("html") && !content.selected
}

/// What the index was built with. It is kept with the index.
#[derive(Default, Serialize, Deserialize)]
struct Learned {
    /// By URL prefix, as are the next.
    repeated: BTreeMap<String, BTreeSet<u32>>,
    /// A page after its sample's end can change nothing, which spares most updates a new sample.
    sample_ends: BTreeMap<String, SamplePlace>,
    /// The ids of the pages in those samples.
    sampled: BTreeSet<i64>,
}

/// Learns what is repeated under each prefix that an update touches, from a sample of its pages.
pub struct Learner {
    learned: Learned,
    /// The prefixes sampled in this update.
    fresh: HashMap<String, Repeated>,
    /// Prefixes whose pages need indexing again, where SQL can't be told so.
    outdated: Vec<String>,
    rebuilding: bool,
    changed: bool,
}

impl Learner {
    /// If what was saved is lost, all is learned again, and the pages concerned are indexed again.
    pub fn new(saved: &[u8], rebuilding: bool) -> Self {
        let learned = if rebuilding { None } else { postcard::from_bytes(saved).ok() }.unwrap_or_default();
        Self { learned, fresh: HashMap::new(), outdated: Vec::new(), rebuilding, changed: rebuilding }
    }

    /// Notes that a page is gone. Any other may take its place in a sample.
    pub fn forget(&mut self, id: i64) {
        if self.learned.sampled.contains(&id) {
            self.learned.sampled.clear();
            self.learned.sample_ends.clear();
            self.changed = true;
        }
    }

    /// Where the menus have changed, it gives the pages around new change numbers.
    pub async fn menus(&mut self, store: &Store, url: &str, area: Area<'_>) -> Result<Menus> {
        let of_site = self.repeated(store, url, area.root, MIN_SITE_PAGES).await?;
        if area.folder == area.root {
            return Ok(Menus([of_site, Repeated::default()]));
        }
        Ok(Menus([of_site, self.repeated(store, url, area.folder, MIN_FOLDER_PAGES).await?]))
    }

    async fn repeated(
        &mut self,
        store: &Store,
        url: &str,
        prefix: &str,
        min_pages: usize,
    ) -> Result<Repeated> {
        if let Some(repeated) = self.fresh.get(prefix) {
            return Ok(repeated.clone());
        }
        let earlier = self.learned.repeated.get(prefix).cloned().unwrap_or_default();
        if self.learned.sample_ends.get(prefix).is_some_and(|end| SamplePlace::of(url) > *end) {
            return Ok(Arc::new(earlier));
        }
        let sample = store.sample(prefix, SAMPLE_PAGES).await?;
        let repeated = repeated_in(&sample.contents, min_pages, &earlier);
        if repeated != earlier {
            match (self.rebuilding, store.is_read_only()) {
                (true, _) => {}
                (false, true) => self.outdated.push(prefix.to_owned()),
                (false, false) => store.touch(prefix).await?,
            }
            self.learned.repeated.insert(prefix.to_owned(), repeated.clone());
            self.changed = true;
        }
        self.changed |= self.learned.sample_ends.remove(prefix) != sample.end;
        if let Some(end) = sample.end {
            self.learned.sample_ends.insert(prefix.to_owned(), end);
            self.learned.sampled.extend(sample.ids);
        }
        Ok(self.fresh.entry(prefix.to_owned()).or_insert(Arc::new(repeated)).clone())
    }

    pub fn next_outdated(&mut self) -> Option<String> {
        self.outdated.pop()
    }

    /// What to save, if it has changed.
    pub fn news(&self) -> Result<Option<Vec<u8>>> {
        Ok(self.changed.then(|| postcard::to_stdvec(&self.learned)).transpose()?)
    }
}

fn repeated_in(sample: &[PackedContent], min_pages: usize, earlier: &BTreeSet<u32>) -> BTreeSet<u32> {
    if sample.len() < min_pages {
        return BTreeSet::new();
    }
    // A set, so that copies of one page count once.
    let mut pages = HashSet::new();
    for content in sample.iter().filter_map(|packed| packed.unpack().ok()).filter(is_guessable) {
        let Some(body) = content.body() else { continue };
        let unmarked = body.spans().filter(|(_, block)| block.role != Role::Menu);
        pages.insert(
            unmarked.map(|(span, _)| crc32fast::hash(body.text[span].as_bytes())).collect::<BTreeSet<_>>(),
        );
    }
    let mut counts = foldhash::HashMap::<u32, usize>::default();
    pages.iter().flatten().for_each(|&block| *counts.entry(block).or_default() += 1);
    let is_repeated = |(block, count): &(u32, usize)| {
        let share = if earlier.contains(block) { STILL_REPEATED_SHARE } else { REPEATED_SHARE };
        *count >= min_pages && *count as f32 >= share * pages.len() as f32
    };
    counts.into_iter().filter(is_repeated).map(|(block, _)| block).collect()
}
