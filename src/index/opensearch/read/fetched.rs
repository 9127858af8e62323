//! The documents that a searcher has found, and what has been read of them.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::answer::Row;
use super::limits::sort;
use super::matching::terms;
use super::view::View;
use crate::index::analysis::POPULARITY_SCALE;
use crate::index::entry::Entry;
use crate::index::error::{Error, Result};
use crate::index::opensearch::places::Places;
use crate::index::opensearch::schema::attribute_field;
use crate::index::{Attribute, Hit, Order, OrderKey};

/// So many documents are read in one go: with the search that finds them, or else when one is needed.
pub const READ_TOGETHER: usize = 64;

pub struct Fetched {
    pub hit: Hit,
    /// The address, and the keys of the order.
    pub attributes: Vec<(Attribute, String)>,
    packed: OnceLock<Packed>,
    pub clones: OnceLock<Vec<Hit>>,
}

pub struct Packed {
    entry: Vec<u8>,
    places: Vec<u8>,
}

impl Packed {
    /// `None` if the search didn't ask for it.
    fn of(row: &Row) -> Result<Option<Self>> {
        let decode =
            |field| BASE64_STANDARD.decode(row.text(field)).map_err(|it| Error::Damaged(it.to_string()));
        let packed = Self { entry: decode("entry")?, places: decode("places")? };
        Ok((!packed.entry.is_empty()).then_some(packed))
    }

    pub fn entry(&self) -> Result<Entry<'_>> {
        Ok(postcard::from_bytes(&self.entry)?)
    }

    pub fn places(&self) -> Result<Places<'_>> {
        Ok(postcard::from_bytes(&self.places)?)
    }
}

/// Some ranks of a query's documents in an order.
pub struct Listing<'a> {
    pub query: Value,
    pub order: &'a [Order],
    pub ranks: std::ops::Range<usize>,
}

impl Listing<'_> {
    fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        let keys = self
            .order
            .iter()
            .filter_map(|it| if let OrderKey::Attribute(key) = &it.key { Some(key) } else { None });
        keys.filter(|&key| *key != Attribute::Url).chain([&Attribute::Url])
    }

    /// With `is_read`, it brings the documents along.
    pub fn search(&self, is_read: bool) -> Value {
        let columns = ["id", "site", "modified", "popularity"].map(String::from).into_iter();
        json!({
            "query": self.query, "from": self.ranks.start, "size": self.ranks.len(),
            "sort": sort(self.order), "track_scores": true, "track_total_hits": true,
            "docvalue_fields": columns.chain(self.attributes().map(attribute_field)).collect::<Vec<_>>(),
            "stored_fields": if is_read { json!(["entry", "places"]) } else { json!("_none_") },
        })
    }

    pub fn fetched(&self, rows: Vec<Row>) -> Result<Vec<Fetched>> {
        let fetched = |row: Row| {
            let hit = Hit {
                id: row.number("id"),
                site_id: row.number("site"),
                modified: row.number("modified"),
                popularity: row.number("popularity") as f32 / POPULARITY_SCALE,
                score: row.score.unwrap_or_default(),
                ..Hit::default()
            };
            let attributes =
                self.attributes().map(|it| (it.clone(), row.text(&attribute_field(it)).to_owned()));
            let packed = Packed::of(&row)?.map_or_else(OnceLock::new, OnceLock::from);
            Ok(Fetched { hit, attributes: attributes.collect(), packed, clones: OnceLock::new() })
        };
        rows.into_iter().map(fetched).collect()
    }
}

impl Fetched {
    pub fn packed(&self) -> Option<&Packed> {
        self.packed.get()
    }
}

/// A hit's number is its place here.
#[derive(Default)]
pub struct Shelf(Mutex<Vec<Arc<Fetched>>>);

impl Shelf {
    fn lock(&self) -> MutexGuard<'_, Vec<Arc<Fetched>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keep(&self, mut fetched: Fetched) -> Hit {
        let mut all = self.lock();
        fetched.hit.number = all.len() as u32;
        let hit = fetched.hit.clone();
        all.push(Arc::new(fetched));
        hit
    }

    pub fn get(&self, hit: &Hit) -> Arc<Fetched> {
        self.lock()[hit.number as usize].clone()
    }

    /// The hit's document, and those that are likely to be asked about next.
    pub fn starting_at(&self, hit: &Hit) -> Vec<Arc<Fetched>> {
        self.lock()[hit.number as usize..].iter().take(READ_TOGETHER).cloned().collect()
    }

    pub fn read<T>(&self, view: &View, hit: &Hit, then: impl FnOnce(&Packed) -> Result<T>) -> Result<T> {
        let fetched = self.get(hit);
        if fetched.packed().is_none() {
            read_all(view, self.starting_at(hit).iter().map(|it| &**it))?;
        }
        then(fetched.packed().ok_or_else(|| view.changed())?)
    }
}

/// Reads those that aren't read yet.
pub fn read_all<'f>(view: &View, documents: impl Iterator<Item = &'f Fetched>) -> Result<()> {
    let unread: Vec<_> = documents.filter(|it| it.packed().is_none()).collect();
    if unread.is_empty() {
        return Ok(());
    }
    let ids: Vec<_> = unread.iter().map(|it| it.hit.id).collect();
    let listing = Listing { query: view.among_shown(terms("id", &ids)), order: &[], ranks: 0..ids.len() };
    for row in view.ask_one(listing.search(true))?.rows() {
        for fetched in unread.iter().filter(|it| it.hit.id == row.number("id")) {
            Packed::of(&row)?.map(|packed| fetched.packed.get_or_init(|| packed));
        }
    }
    Ok(())
}
