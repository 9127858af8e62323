//! Documents that name another as canonical. They lose their words last, when it is known which have any.

use std::collections::{BTreeMap, HashSet};

use crate::store::{Databases, Error, Known, Outcome, Run, Text, Visit, Visited};

const MAX_CHAIN: usize = 8;
const RECORDED_AT_ONCE: usize = 1024;

/// By URL, so that of two that name each other the same one keeps its words in every run.
#[derive(Default)]
pub struct Variants(BTreeMap<String, Variant>);

struct Variant {
    canonical: String,
    server: usize,
    /// Before this run's visit.
    had_text: bool,
}

impl Variants {
    pub fn add(&mut self, document: &Known, server: usize, canonical: String) {
        self.0.insert(document.url.clone(), Variant { canonical, server, had_text: document.has_text });
    }

    /// Takes the words from each variant whose canonical document has some.
    pub async fn merge(&self, databases: &Databases, run: &Run) -> Result<(), Error> {
        let (mut merged, mut outcomes) = (HashSet::new(), Vec::new());
        for (url, &Variant { server, had_text, .. }) in &self.0 {
            let Some(original) = self.original(databases, url, &merged).await? else { continue };
            let Some(mut document) = databases.find(url).await? else { continue };
            // A text that it has had only during this run is no version to keep.
            document.has_text &= had_text;
            let reason = format!("its canonical address is {original}");
            let visit = Visit { reason, ..document.visit.clone() };
            outcomes.push(Outcome::Visited(Visited {
                document,
                server,
                visit,
                text: Text::Removed,
                links: None,
            }));
            merged.insert(url.as_str());
            if outcomes.len() == RECORDED_AT_ONCE {
                run.record(std::mem::take(&mut outcomes)).await?;
            }
        }
        run.record(outcomes).await
    }

    /// The first document that keeps its words along the chain of canonical addresses from `url`.
    async fn original(
        &self,
        databases: &Databases,
        url: &str,
        merged: &HashSet<&str>,
    ) -> Result<Option<&str>, Error> {
        let next = |url: &str| self.0.get(url).map(|variant| &*variant.canonical);
        for canonical in std::iter::successors(next(url), |url| next(url)).take(MAX_CHAIN) {
            if canonical != url
                && !merged.contains(canonical)
                && databases.find(canonical).await?.is_some_and(|it| it.has_text)
            {
                return Ok(Some(canonical));
            }
        }
        Ok(None)
    }
}
