//! The ways into an index in OpenSearch.

use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::fetched::{Listing, Shelf};
use super::limits::one_of;
use super::matching::terms;
use super::search::search;
use super::view::{View, count};
use crate::config::IndexAddr;
use crate::index::backend::Reader;
use crate::index::commit::Commit;
use crate::index::entry::copy_of;
use crate::index::error::Result;
use crate::index::opensearch::cluster::Cluster;
use crate::index::opensearch::schema::{WINDOW, attribute_field};
use crate::index::{Attribute, Document, Found, Hit, Request, Visitor};
use crate::text::Analyzer;

/// Keeps its connections between requests.
pub struct Index {
    address: IndexAddr,
    cluster: OnceLock<Arc<Cluster>>,
}

impl Index {
    pub fn new(address: &IndexAddr) -> Self {
        Self { address: address.clone(), cluster: OnceLock::new() }
    }

    pub fn searcher(&self, visitor: &Visitor) -> Result<Searcher> {
        let cluster = match self.cluster.get() {
            Some(cluster) => cluster,
            None => {
                let cluster = Arc::new(Cluster::new(&self.address)?);
                self.cluster.get_or_init(|| cluster)
            }
        };
        let view = View::new(cluster.clone(), visitor)?;
        let documents = view.state.commit.public_rows + view.restricted_shown()?;
        Ok(Searcher { view: Arc::new(view), shelf: Arc::default(), documents })
    }
}

/// It holds no commit: each of its questions is answered from the latest.
#[derive(Clone)]
pub struct Searcher {
    pub(super) view: Arc<View>,
    pub(super) shelf: Arc<Shelf>,
    documents: u64,
}

impl Searcher {
    /// For each query, its first few documents.
    fn first(&self, queries: impl Iterator<Item = Value>, most: usize) -> Result<Vec<Vec<Hit>>> {
        let listing = |query| {
            let query = self.view.among_shown(json!({ "constant_score": { "filter": query, "boost": 0 } }));
            Listing { query, order: &[], ranks: 0..most }
        };
        let listings: Vec<_> = queries.map(listing).collect();
        let answers = self.view.ask(listings.iter().map(|listing| listing.search(true)).collect())?;
        let fetched = listings.iter().zip(answers).map(|(listing, answer)| listing.fetched(answer.rows()));
        fetched.map(|all| Ok(all?.into_iter().map(|fetched| self.shelf.keep(fetched)).collect())).collect()
    }
}

fn at_address(url: &str) -> Value {
    one_of(&Attribute::Url, &[url.to_owned()])
}

impl Reader for Searcher {
    fn documents(&self) -> u64 {
        self.documents
    }

    fn commit(&self) -> &Commit {
        &self.view.state.commit
    }

    fn analyzer(&self) -> &Analyzer {
        &self.view.analyzer
    }

    fn depth(&self) -> usize {
        WINDOW
    }

    fn is_partial(&self) -> bool {
        self.view.is_partial()
    }

    fn search(&self, request: &Request) -> Result<Found> {
        search(self, request)
    }

    fn document(&self, hit: &Hit) -> Result<Document> {
        self.shelf.read(&self.view, hit, |packed| Ok(packed.entry()?.card.document(hit)))
    }

    fn attribute(&self, hit: &Hit, attribute: &Attribute) -> Result<String> {
        if let Some((_, value)) = self.shelf.get(hit).attributes.iter().find(|(known, _)| known == attribute)
        {
            return Ok(value.clone());
        }
        let (query, field) = (self.view.among_shown(terms("id", &[hit.id])), attribute_field(attribute));
        let search = json!({ "query": query, "stored_fields": "_none_", "docvalue_fields": [field] });
        Ok(self.view.ask_one(search)?.rows().pop().unwrap_or_default().text(&field).to_owned())
    }

    fn find_url(&self, url: &str) -> Result<Option<Hit>> {
        Ok(self.first([at_address(url)].into_iter(), 1)?.into_iter().flatten().next())
    }

    fn hides(&self, url: &str) -> Result<bool> {
        if !self.view.state.summary.has_restricted {
            return Ok(false);
        }
        let answers =
            self.view.ask(vec![count(at_address(url)), count(self.view.among_shown(at_address(url)))])?;
        // A missing shard may be the one that has it.
        Ok(answers[1].total() == 0 && (answers[0].total() > 0 || answers[0].is_partial()))
    }

    fn cached_copy(&self, hit: &Hit) -> Result<Option<String>> {
        self.shelf.read(&self.view, hit, |packed| Ok(copy_of(packed.entry()?.cached_copy)))
    }

    /// Those of the following hits are sought in the same round trip.
    fn clones(&self, hit: &Hit, most: usize) -> Result<Vec<Document>> {
        let fetched = self.shelf.get(hit);
        if fetched.clones.get().is_none() {
            self.shelf.read(&self.view, hit, |_| Ok(()))?;
            let (mut originals, mut queries) = (Vec::new(), Vec::new());
            for original in self.shelf.starting_at(hit).into_iter().filter(|it| it.clones.get().is_none()) {
                let Some(packed) = original.packed() else { continue };
                queries.push(json!({ "term": { "clone": packed.entry()?.card.crc32.to_string() } }));
                originals.push(original);
            }
            for (original, clones) in originals.iter().zip(self.first(queries.into_iter(), most)?) {
                original.clones.get_or_init(|| clones);
            }
        }
        fetched.clones.get().into_iter().flatten().map(|clone| self.document(clone)).collect()
    }
}
