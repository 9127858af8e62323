//! Loading what was kept elsewhere: in a dump, or in mnoGoSearch's tables.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::{Captures, Regex};

use super::clones::CloneKey;
use super::servers::site_id;
use super::sql::{Value, values};
use super::write::{NewText, Transaction, ids};
use super::{
    MAX_URL_LENGTH, PackedContent, PackedLinks, PackedOriginal, Result, Store, Tracked, record, seed_of,
    tracking,
};
use crate::config::Config;
use crate::document::{Content, Role, Section, Stored};

/// The columns of `url` that travel with a document, besides `pop_rank`.
pub const TEXT_COLUMNS: [&str; 7] =
    ["url", "doc_tag", "doc_category", "doc_access", "reason", "validator", "referrer_url"];
pub const NUMBER_COLUMNS: [&str; 13] = [
    "docsize",
    "status",
    "hops",
    "crc32",
    "last_mod_time",
    "seed",
    "next_index_time",
    "bad_since_time",
    "server_id",
    "site_id",
    "shows",
    "fetch_time",
    "archive",
];

const DOCUMENTS_A_TRANSACTION: usize = 256;

/// A document, earlier version, category or query, with what belongs to it.
#[derive(Default)]
pub struct Restored {
    /// By their names in lower case. Any may be missing.
    pub columns: HashMap<String, String>,
    /// A document's sections, or a query's parameters.
    pub stored: Vec<Stored>,
    /// Without one, [`Store::make_provisional_texts`] makes it from the stored sections.
    pub content: Option<PackedContent>,
    /// Only under `DetectClones`.
    pub fingerprint: Option<i64>,
    pub gathered: Option<i64>,
    pub original: Option<PackedOriginal>,
    pub links: PackedLinks,
    /// It had rows in the table `links`.
    pub collects_links: bool,
}

impl Restored {
    pub fn text(&self, column: &str) -> &str {
        self.columns.get(column).map_or("", String::as_str)
    }

    pub fn query(&self) -> Tracked {
        Tracked {
            ip: self.text("ip").into(),
            words: self.text("qwords").into(),
            time: self.number("qtime"),
            milliseconds: self.number("wtime") as u64,
            found: self.number("found") as u64,
            parameters: self.stored.iter().map(|it| (it.name.clone(), it.value.clone())).collect(),
        }
    }

    pub fn number(&self, column: &str) -> i64 {
        match (column, self.text(column).parse()) {
            ("site_id", _) => site_id(self.text("url")),
            (_, Ok(number)) => number,
            ("seed", Err(_)) => seed_of(self.text("url")).into(),
            (_, Err(_)) => 0,
        }
    }
}

impl Store {
    /// Returns each document's `rec_id`; `None` if its URL is known already, empty or too long.
    pub(super) async fn restore(&self, documents: &[Restored]) -> Result<Vec<Option<i64>>> {
        let mut transaction = self.begin().await?;
        let mut taken: HashSet<String> = ids_by_url(&mut transaction, documents).await?.into_keys().collect();
        let mut accept =
            |url: &str| (1..=MAX_URL_LENGTH).contains(&url.len()) && taken.insert(url.to_owned());
        let is_new: Vec<bool> = documents.iter().map(|document| accept(document.text("url"))).collect();

        let mut rows = Vec::new();
        for (document, _) in documents.iter().zip(&is_new).filter(|(_, is_new)| **is_new) {
            rows.extend(TEXT_COLUMNS.map(|column| Value::Text(document.text(column))));
            rows.extend(NUMBER_COLUMNS.map(|column| Value::Int(document.number(column))));
            rows.push(Value::Real(
                document.text("pop_rank").parse().ok().filter(|rank: &f64| rank.is_finite()).unwrap_or(0.0),
            ));
        }
        let columns = format!("{},{},pop_rank", TEXT_COLUMNS.join(","), NUMBER_COLUMNS.join(","));
        transaction.insert("url", &columns, &rows).await?;

        let by_url = ids_by_url(&mut transaction, documents).await?;
        let id_of = |(document, is_new): (&Restored, bool)| {
            by_url.get(document.text("url")).copied().filter(|_| is_new)
        };
        let new_ids: Vec<Option<i64>> = documents.iter().zip(is_new).map(id_of).collect();
        let (mut texts, mut sections, mut dates) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (document @ Restored { stored, content, fingerprint, .. }, id) in documents.iter().zip(&new_ids) {
            match (*id, content) {
                (Some(id), Some(content)) => {
                    let clone_key = fingerprint.map(|it| CloneKey::new(it, document.text("doc_access")));
                    let (original, archive) = (document.original.as_ref(), document.number("archive"));
                    let text = NewText { original, archive, ..NewText::loaded(content, stored, clone_key) };
                    texts.insert(id, Some(text));
                    dates.extend(document.gathered.into_iter().flat_map(|time| values![id, time]));
                }
                (Some(id), None) => {
                    sections.extend(stored.iter().flat_map(|it| values![id, &it.name, &it.value]))
                }
                (None, _) => {}
            }
        }
        transaction.set_texts(&texts).await?;
        let links = documents.iter().zip(&new_ids).filter_map(|(document, &id)| {
            Some((id?, (&document.links, document.text("doc_access").is_empty())))
        });
        transaction.set_outlinks(&links.collect()).await?;
        transaction.update("poisk_change", "url_id, gathered", &dates).await?;
        transaction.insert("urlinfo", "url_id, sname, sval", &sections).await?;
        // The next crawl finds the documents' servers.
        transaction.query("UPDATE poisk_state SET servers_hash = 0", &[]).await?;
        transaction.commit().await?;
        Ok(new_ids)
    }

    /// Makes the rows of the table `links` for these pages, once all their targets are there.
    pub(super) async fn restore_link_rows(&self, pages: &[i64]) -> Result<()> {
        for pages in pages.chunks(DOCUMENTS_A_TRANSACTION) {
            let mut transaction = self.begin().await?;
            let mut links = BTreeMap::new();
            for row in transaction
                .query_ids("SELECT url_id, links FROM poisk_outlinks WHERE url_id IN", pages)
                .await?
            {
                links.insert(row.int(0)?, PackedLinks(row.blob(1)?));
            }
            record::collect_links(&mut transaction, &links.iter().map(|(&id, links)| (id, links)).collect())
                .await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Each replaces any other of its path. Returns how many differ in that.
    pub(super) async fn restore_categories(&self, categories: &[Restored]) -> Result<u64> {
        let by_path: BTreeMap<_, _> = categories.iter().rev().map(|row| (row.text("path"), row)).collect();
        let rows = by_path.iter().flat_map(|(&path, row)| values![path, row.text("link"), row.text("name")]);
        let paths = Vec::from_iter(by_path.keys().map(|&path| Value::Text(path)));
        let mut transaction = self.begin().await?;
        transaction.query_in("DELETE FROM categories WHERE path IN", &paths).await?;
        transaction.insert("categories", "path, link, name", &Vec::from_iter(rows)).await?;
        transaction.commit().await.map(|()| by_path.len() as u64)
    }

    pub(super) async fn restore_queries(&self, queries: &[Restored]) -> Result<()> {
        let mut transaction = self.begin().await?;
        tracking::insert(&mut transaction, &Vec::from_iter(queries.iter().map(Restored::query))).await?;
        transaction.commit().await
    }

    /// Indexes the documents that have only stored sections from those, and makes them due.
    pub(super) async fn make_provisional_texts(&self, config: &Config) -> Result<()> {
        let sql = format!(
            "SELECT DISTINCT url_id FROM urlinfo WHERE url_id > ? AND NOT EXISTS \
             (SELECT 1 FROM poisk_change WHERE poisk_change.url_id = urlinfo.url_id AND bytes > 0) \
             ORDER BY url_id LIMIT {DOCUMENTS_A_TRANSACTION}"
        );
        let mut after = i64::MIN;
        loop {
            let mut transaction = self.begin().await?;
            let documents = ids(transaction.query(&sql, &values![after]).await?)?;
            let Some(&last) = documents.last() else { return transaction.commit().await };
            let stored = super::changes::stored_sections(&mut transaction, &documents).await?;
            let contents: Vec<_> =
                stored.values().map(|stored| PackedContent::new(&content_of(stored, config))).collect();
            let texts = stored
                .iter()
                .zip(&contents)
                .map(|((&id, stored), content)| (id, Some(NewText::loaded(content, stored, None))));
            let texts = texts.collect();
            transaction.query_ids("DELETE FROM urlinfo WHERE url_id IN", &documents).await?;
            transaction.set_texts(&texts).await?;
            transaction.follow_archives(&documents).await?;
            transaction
                .query_ids("UPDATE poisk_change SET provisional = 1 WHERE url_id IN", &documents)
                .await?;
            transaction.query_ids("UPDATE url SET next_index_time = 0 WHERE rec_id IN", &documents).await?;
            if config.servers.iter().any(|server| !server.settings.access.is_empty()) {
                // Nobody sees them until a crawl has found their servers.
                transaction
                    .query_ids(
                        "UPDATE url SET doc_access = '(unknown)' WHERE doc_access = '' AND rec_id IN",
                        &documents,
                    )
                    .await?;
                transaction.query("UPDATE poisk_state SET servers_hash = 0", &[]).await?;
                transaction.forget_census().await?;
            }
            transaction.commit().await?;
            after = last;
        }
    }
}

async fn ids_by_url(
    transaction: &mut Transaction<'_>,
    documents: &[Restored],
) -> Result<HashMap<String, i64>> {
    let urls: Vec<Value<'_>> = documents.iter().map(|document| document.text("url").into()).collect();
    let rows = transaction.query_in("SELECT url, rec_id FROM url WHERE url IN", &urls).await?;
    rows.iter().map(|row| Ok((row.text(0)?, row.int(1)?))).collect()
}

fn content_of(stored: &[Stored], config: &Config) -> Content {
    let mut content = Content::default();
    for Stored { name, value } in stored {
        let first_part =
            |ends: &[char]| value.split(ends).next().unwrap_or_default().trim().to_ascii_lowercase();
        match name.to_ascii_lowercase().as_str() {
            "content-type" => content.media_type = first_part(&[';']),
            "content-language" => content.language = first_part(&[',', '-', '_']),
            "charset" | "cachedcopy" => {}
            _ => {
                let Some(declared) = config.section(name).filter(|section| section.number > 0) else {
                    continue;
                };
                let (name, number, decimal) = (declared.name.clone(), declared.number, declared.decimal);
                let mut section = Section { name, number, decimal, ..Section::default() };
                section.push(&value.split_whitespace().collect::<Vec<_>>().join(" "), Role::Text, None);
                if !section.text.is_empty() && content.sections.iter().all(|other| other.name != section.name)
                {
                    content.sections.push(section);
                }
            }
        }
    }
    content
}

/// Poisk's dumps are in UTF-8, and mnoGoSearch's text in `LocalCharset`, which is Latin-1 by default.
pub fn decode<'a>(bytes: &'a [u8], config: &Config) -> Cow<'a, str> {
    let local = config.local_charset.as_ref().map_or(encoding_rs::WINDOWS_1252, |charset| charset.encoding);
    str::from_utf8(bytes).map_or_else(|_| local.decode_without_bom_handling(bytes).0, Cow::Borrowed)
}

/// mnoGoSearch stores markup characters, and those that its charset lacks, as entities.
pub fn without_entities(text: &str) -> String {
    static ENTITY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("&(#[0-9]{1,7}|amp|lt|gt|quot);").expect("a valid expression"));
    let character =
        |entity: &Captures<'_>| quick_xml::escape::unescape(&entity[0]).unwrap_or_default().into_owned();
    ENTITY.replace_all(text, character).into_owned()
}
