//! Transactions, and the writing and removal of documents' texts.
//!
//! A database has one writer at a time: each transaction first locks the row of `poisk_state`. So
//! changes are numbered in the order of their commits, and writers never deadlock.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use super::archive::counts::Tally;
use super::clones::CloneKey;
use super::crawled::stored_bytes;
use super::session::Session;
use super::sql::{Connection, Row, values};
use super::{PackedContent, PackedLinks, PackedOriginal, Result, Store, now};
use crate::document::Stored;

/// Dropped without a commit, it is rolled back when the connection is next used, or closed.
pub struct Transaction<'a> {
    session: Session<'a>,
    last_change: i64,
    /// The number of the run that began last.
    pub last_run: i64,
}

/// A document's words and sections, to be written.
pub struct NewText<'a> {
    pub content: &'a PackedContent,
    pub stored: &'a [Stored],
    /// Only under `DetectClones`.
    pub clone_key: Option<CloneKey>,
    pub original: Option<&'a PackedOriginal>,
    pub archive: i64,
    /// It is the earlier text read anew, and keeps its date of gathering.
    pub is_same_version: bool,
}

impl<'a> NewText<'a> {
    /// One that comes from elsewhere. The next crawl finds its archive.
    pub fn loaded(content: &'a PackedContent, stored: &'a [Stored], clone_key: Option<CloneKey>) -> Self {
        Self { content, stored, clone_key, original: None, archive: 0, is_same_version: false }
    }
}

impl Store {
    pub(super) async fn begin(&self) -> Result<Transaction<'_>> {
        let mut session = self.session().await?;
        let dialect = session.dialect();
        session.set_in_transaction(true);
        session.run(dialect.begin()).await?;
        let sql = format!("SELECT last_change, last_run FROM poisk_state{}", dialect.for_update());
        let state = session.query(&sql, &[]).await?.pop().ok_or(super::Error::Damaged)?;
        Ok(Transaction { session, last_change: state.int(0)?, last_run: state.int(1)? })
    }
}

impl Deref for Transaction<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.session
    }
}

impl DerefMut for Transaction<'_> {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.session
    }
}

/// The first column of each row.
pub fn ids(rows: Vec<Row>) -> Result<Vec<i64>> {
    rows.iter().map(|row| Ok(row.int(0)?)).collect()
}

impl Transaction<'_> {
    pub async fn commit(mut self) -> Result<()> {
        self.run("COMMIT").await?;
        self.session.set_in_transaction(false);
        Ok(())
    }

    /// Takes `count` change numbers, and returns the first.
    pub async fn take_numbers(&mut self, count: usize) -> Result<i64> {
        let first = self.last_change + 1;
        if count > 0 {
            self.last_change += count as i64;
            self.session.query("UPDATE poisk_state SET last_change = ?", &values![self.last_change]).await?;
        }
        Ok(first)
    }

    /// Has the index read these documents again.
    pub async fn touch(&mut self, documents: &[i64]) -> Result<()> {
        let first = self.take_numbers(documents.len()).await?;
        let rows: Vec<_> =
            documents.iter().zip(first..).flat_map(|(&id, number)| values![id, number]).collect();
        Ok(self.update("poisk_change", "url_id, number", &rows).await?)
    }

    /// Replaces documents' texts; `None` removes one.
    pub async fn set_texts(&mut self, texts: &BTreeMap<i64, Option<NewText<'_>>>) -> Result<()> {
        let documents: Vec<i64> = texts.keys().copied().collect();
        let (mut tally, mut dates) = (Tally::default(), BTreeMap::new());
        let sql = "SELECT url_id, gathered, archive, bytes FROM poisk_change WHERE url_id IN";
        for row in self.query_ids(sql, &documents).await? {
            dates.insert(row.int(0)?, row.int(1)?);
            tally.text(row.int(2)?, -row.int(3)?);
        }
        let earlier: Vec<i64> = dates.keys().copied().collect();
        let keys: Vec<(i64, CloneKey)> =
            texts.iter().filter_map(|(&id, text)| Some((id, text.as_ref()?.clone_key?))).collect();
        self.set_clone_keys(&earlier, &keys).await?;
        for table in ["poisk_change", "poisk_content", "urlinfo"] {
            self.query_ids(&format!("DELETE FROM {table} WHERE url_id IN"), &earlier).await?;
        }
        self.query_ids("DELETE FROM poisk_original WHERE owner IN", &earlier).await?;

        let (first, now) = (self.take_numbers(texts.len()).await?, now());
        let (mut changes, mut contents, mut sections, mut originals) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for ((&id, text), number) in texts.iter().zip(first..) {
            if let Some(text @ NewText { content, stored, archive, .. }) = text {
                let gathered =
                    dates.get(&id).filter(|&&time| text.is_same_version && time > 0).unwrap_or(&now);
                let bytes = stored_bytes(content, stored, text.original);
                changes.extend(values![id, number, bytes, *archive, *gathered]);
                tally.text(*archive, bytes as i64);
                originals.extend(text.original.map(|original| (id, original)));
                contents.extend(values![id, &content.0[..]]);
                sections.extend(stored.iter().flat_map(|section| values![id, &section.name, &section.value]));
            } else if dates.contains_key(&id) {
                changes.extend(values![id, number, 0_i64, 0_i64, 0_i64]);
            }
        }
        self.insert("poisk_change", "url_id, number, bytes, archive, gathered", &changes).await?;
        self.add_originals(&originals).await?;
        self.count(tally).await?;
        self.insert("poisk_content", "url_id, content", &contents).await?;
        Ok(self.insert("urlinfo", "url_id, sname, sval", &sections).await?)
    }

    /// Deletes documents from every table.
    pub async fn delete_documents(&mut self, documents: &[i64]) -> Result<()> {
        let no_links = PackedLinks::default();
        self.set_texts(&documents.iter().map(|&id| (id, None)).collect()).await?;
        self.set_outlinks(&documents.iter().map(|&id| (id, (&no_links, true))).collect()).await?;
        self.tally(documents, -1).await?;
        self.query_ids("DELETE FROM poisk_loss WHERE url_id IN", documents).await?;
        for (table, column) in
            [("urlinfo", "url_id"), ("dict", "url_id"), ("links", "ot"), ("links", "k"), ("url", "rec_id")]
        {
            self.query_ids(&format!("DELETE FROM {table} WHERE {column} IN"), documents).await?;
        }
        Ok(())
    }
}
